"""`--system auto`, and the offer to tune a pool."""

from datetime import date, timedelta
from random import Random

import pytest

from tests.support import run

HEADER = "date,home,away,result"


def season(games, home_wins, first_day=0):
    """Simulated games among eight equal teams, one a day."""
    random = Random(first_day)
    rows = []
    for day in range(first_day, first_day + games):
        home, away = random.sample("ABCDEFGH", 2)
        result = "1-0" if random.random() < home_wins else "0-1"
        rows.append(f"{date(2000, 1, 1) + timedelta(day)},{home},{away},{result}")
    return rows


def imported(write, rows, *options, name="r.csv"):
    return run("import", write(name, "\n".join([HEADER, *rows])), "--pool", "p", *options).stdout


def test_auto_creates_the_pool_with_rules_that_know_the_home_side_wins(ledger, write):
    said = imported(write, season(1000, 0.8), "--system", "auto")
    rules = ledger.rules()
    assert f"Chose {rules.system}, with advantage {rules.params['advantage']:g}" in said
    assert "On the last 200 games, which the search never saw" in said
    assert "tune --adopt" not in said
    assert rules.reratings == []
    assert ledger.predict("A", "B")["expected"][0] == pytest.approx(0.8, abs=0.07)
    assert ledger.predict("A", "B", neutral=True)["expected"][0] == pytest.approx(0.5, abs=0.1)
    end = ledger.position
    assert "keeps the rules that it has" in imported(write, season(1000, 0.8), "--system", "auto")
    assert ledger.position == end


@pytest.mark.parametrize("rows", [season(20, 0.8), [f"2024-01-01,A{n},B{n},1-0" for n in range(200)]])
def test_with_too_few_games_to_tell_auto_takes_the_usual_default(ledger, write, rows):
    assert "too few games to tell" in imported(write, rows, "--system", "auto", "--dry-run")
    assert ledger.position == 0
    assert "Chose elo, the usual default." in imported(write, rows, "--system", "auto")
    assert (ledger.rules().system, ledger.rules().params["k"]) == ("elo", 32)


def test_a_pool_of_a_thousand_games_on_its_default_rules_is_offered_tuning(ledger, write):
    assert "tune" not in imported(write, season(400, 0.7))
    later = season(600, 0.7, first_day=400)
    score = sum(row.endswith("1-0") for row in later) / 600
    (offer,) = (line for line in imported(write, later, name="later.csv").splitlines() if "tune" in line)
    assert f"The first side scored {score:.0%}" in offer
    assert offer.endswith("rating-ledger tune --adopt --pool p")
    ledger.set_rules({"min_games": 3}, at="2003-01-01")
    even = imported(write, season(200, 0.5, first_day=1200), name="even.csv")
    assert ("tune --adopt" in even, "first side" in even) == (True, False)
    ledger.rerate(params={"advantage": 100})
    assert "tune" not in imported(write, season(5, 0.5, first_day=1500), name="last.csv")
