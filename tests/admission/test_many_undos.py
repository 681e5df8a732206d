"""A batch of undos means what they mean one by one, and makes a new state of the ledger only a few times."""

import pytest

from ledger import Refused
from projections.state.ledger_state import LedgerState
from tests.support import pool, ratings, win

PAIRS = 30
UNTOUCHED = {f"a{n}": 1516 for n in range(PAIRS)} | {f"b{n}": 1484 for n in range(PAIRS)}
KINDS = {
    "ban": lambda n: {"type": "ban", "player": f"a{n}", "reason": "cheating"},
    "void": lambda n: {"type": "void", "pool": "p", "target": f"g{n}"},
    "merge": lambda n: {"type": "merge", "player": f"a{n}", "into": f"b{n}"},
}


def undo(position):
    return {"type": "undo", "target": position}


@pytest.fixture
def states(ledger, monkeypatch):
    """Fills the ledger, and notes each state that is made from then on."""
    ledger.append([pool(), *(win(f"a{n}", f"b{n}", id=f"g{n}") for n in range(PAIRS))])
    made, after = [], LedgerState.after
    monkeypatch.setattr(LedgerState, "after", lambda *arguments: made.append(1) or after(*arguments))
    return made


@pytest.mark.parametrize("kind", KINDS)
def test_undos_and_their_undos(ledger, states, kind):
    positions = ledger.append([KINDS[kind](n) for n in range(PAIRS)]).undoable
    for expected in (UNTOUCHED, ratings(ledger), UNTOUCHED):
        states.clear()
        positions = ledger.append([undo(position) for position in positions]).undoable
        assert len(states) == 1
        assert ratings(ledger) == expected


def test_bans_that_are_each_undone_and_made_milder(ledger, states):
    positions = ledger.append([KINDS["ban"](n) for n in range(PAIRS)]).undoable
    states.clear()
    pairs = ((undo(position), KINDS["ban"](n) | {"since": "2024-04-01"}) for n, position in enumerate(positions))
    ledger.append([event for pair in pairs for event in pair])
    assert len(states) == 1
    assert ratings(ledger) == {f"b{n}": 1484 for n in range(PAIRS)}


@pytest.mark.parametrize("kind", KINDS)
def test_an_undo_sees_those_before_it_in_its_batch(ledger, states, kind):
    verdict = ledger.position + 1
    with pytest.raises(Refused, match=r"line 3: target: .* has already been taken back"):
        ledger.append([KINDS[kind](0), undo(verdict), undo(verdict)])
    ledger.append([KINDS[kind](0), undo(verdict)])
    ledger.append([undo(verdict + 1), undo(verdict), KINDS[kind](0), undo(verdict + 4)])
    assert ratings(ledger) == UNTOUCHED
