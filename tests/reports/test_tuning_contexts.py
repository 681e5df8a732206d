"""`tune` tries a pool with and without its contexts. The games are simulated."""

import random
from datetime import date, timedelta
from math import log
from statistics import mean

import pytest

from ledger.importers.options import ImportOptions, Upload
from tests.support import pool, run, run_json, win


def games(specialists_win):
    """Each of eight players is at home on clay or on grass, and wins this share there against one who is not."""
    rng = random.Random(1)
    for number in range(400):
        surface = rng.choice(["clay", "grass", "clay"])
        players = [f"{home}{rng.randrange(4)}" for home in (surface, "grass" if surface == "clay" else "clay")]
        winner, loser = players if rng.random() < specialists_win else players[::-1]
        yield date(2024, 1, 1) + timedelta(number // 4), winner, loser, surface


def fill(ledger, created, specialists_win):
    ledger.append([created, *(win(a, b, str(day), context=surface) for day, a, b, surface in games(specialists_win))])


def test_contexts_that_tell_are_listed_and_adopted(ledger):
    fill(ledger, pool("elo"), 0.9)
    options = "--system", "bayes", "--param", "context_deviation"
    assert run("tune", *options).stdout.rstrip().endswith("--context clay --context grass")
    found = run_json("tune", *options, "--adopt")
    true_chances = [0.9 if winner.startswith(surface) else 0.1 for _, winner, _, surface in list(games(0.9))[-80:]]
    assert found["rows"][1]["log_loss"] == pytest.approx(-mean(map(log, true_chances)), abs=0.04)
    assert found["contexts"] == ledger.rules().contexts == ["clay", "grass"]


def test_contexts_that_tell_nothing_are_not_listed(ledger):
    fill(ledger, pool("bayes"), 0.5)
    about = ledger.tune(params="context_deviation").about
    assert (about["contexts"], about["params"]) == (None, {})
    assert about["notes"][0].startswith("With 2 contexts, the log loss of bayes in tuning is")


def test_contexts_stay_as_they_are_where_their_parameter_is_not_searched(ledger):
    fill(ledger, pool("bayes"), 0.9)
    about = ledger.tune(params="drift").about
    assert (about["contexts"], about["notes"]) == (None, [])


def test_an_import_that_chooses_its_rules_rates_by_contexts_that_tell(ledger):
    rows = "".join(f"{day},{winner},{loser},{surface}\n" for day, winner, loser, surface in games(0.9))
    file = Upload("games.csv", f"Date,Winner,Loser,Surface\n{rows}".encode())
    ledger.import_files([file], ImportOptions(pool="p", system="auto"))
    rules = ledger.rules()
    assert (rules.system, rules.contexts) == ("bayes", ["clay", "grass"])
    assert rules.params["context_deviation"] > 60
