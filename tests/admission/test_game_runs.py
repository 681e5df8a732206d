"""Many games in a row are read as one run. They must come out as they would one by one."""

from datetime import date
from decimal import Decimal
from types import MappingProxyType
from zoneinfo import ZoneInfo

import numpy as np
import pytest

from ledger import Refused
from ledger.admission.commands import Clock, read_command
from ledger.admission.reading import read_run
from tests.support import pool, ratings, win

CLOCK = Clock(1_700_000_000_000_000, ZoneInfo("Europe/Oslo"))
UNUSUAL = [
    {"at": None},
    {"at": "2024-03-31T23:30:00Z"},
    {"at": "2024-10-27T02:30"},
    {"at": date(2024, 3, 1)},
    {"id": 7},
    {"context": np.str_("clay"), "clock": MappingProxyType({"days": 3})},
    {"clock": {"base": 300}},
    {"rated": False, "variant": "Standard"},
    {"players": [{"id": 5, "place": 2}, {"id": "Zoe\u0308", "place": 1}, {"id": "a", "place": 3, "guest": True}]},
]


def games(count):
    return [win(f"a{number}", f"b{number}", "2024-03-01", id=f"g{number}") for number in range(count)]


def test_a_run_has_the_games_that_were_sent():
    sent = [game | other for game, other in zip(games(22), [{}, *UNUSUAL, {}] * 2, strict=True)]
    assert list(read_run(sent, CLOCK).each()) == [read_command(game, CLOCK) for game in sent]


@pytest.mark.parametrize(
    ("fault", "field"),
    [
        ({"at": "yesterday"}, "at"),
        ({"id": " "}, "id"),
        ({"id": True}, "id"),
        ({"weight": float("nan")}, "weight"),
        ({"weight": "1"}, "weight"),
        ({"weight": 10**30}, "weight"),
        ({"players": [{"id": "a", "score": True}, {"id": "b", "score": 0}]}, "players[0].score"),
        ({"players": [{"id": "a", "score": 1}, {"score": 0}]}, "players[1].id"),
        ({"players": [{"id": "a", "score": 1}, {"id": "a", "score": 0}]}, "players"),
        ({"players": ["a", "b"]}, "players[0]"),
    ],
)
def test_a_fault_within_a_run_is_refused_at_its_line(ledger, fault, field):
    sent = games(20)
    sent[16]["weight"] = Decimal(1)
    sent[17] |= fault
    with pytest.raises(Refused) as refusal:
        ledger.append([pool(), *sent])
    assert [(problem.line, problem.field) for problem in refusal.value.problems] == [(19, field)]


@pytest.mark.parametrize("dry_run", [False, True])
def test_a_long_run_of_newcomers_is_rated_and_its_receipt_names_what_is_not(ledger, dry_run):
    sent = games(1_200)
    sent[1_100]["rated"] = False
    receipt = ledger.append([pool(), *sent], dry_run=dry_run)
    assert (receipt.appended, [game.event for game in receipt.unrated]) == (1_201, ["g1100"])
    if not dry_run:
        rated = ratings(ledger)
        assert (len(rated), rated["a1199"], rated["b0"]) == (2_398, 1516, 1484)
        assert ledger.audit().ok
