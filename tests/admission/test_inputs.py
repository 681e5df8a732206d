"""Events that are given typed."""

import subprocess
import sys
from pathlib import Path

from ledger import inputs
from scripts import typed_inputs
from tests.support import ratings

MISTAKES = """
from inputs import Ban, Event, Game

right: list[Event] = [Game(type="game", id=1, pool="p", players=[{"id": "a", "score": 1}], clock={"base": 60})]
Game(type="game", id=1, pool="p", playrs=[])
Game(type="game", id=1, pool="p", players=[{"id": "a", "scor": 1}])
Ban(type="ban", player="a", reason="rudeness")
"""


def test_the_types_follow_the_declarations():
    assert typed_inputs.source() == typed_inputs.MODULE.read_text(encoding="utf-8"), "run `make docs`"


def test_typed_events_are_appended(ledger):
    seats = [inputs.GameSeat(id="a", score=1), inputs.GameSeat(id="b", score=0)]
    ledger.append(inputs.NewPool(type="pool", pool="p", system="elo"))
    ledger.append([inputs.Game(type="game", id=1, pool="p", players=seats)])
    assert ratings(ledger) == {"a": 1516, "b": 1484}


def test_a_checker_catches_each_mistake_and_nothing_else():
    Path("inputs.py").write_bytes(typed_inputs.MODULE.read_bytes())  # alone, or mypy would read the whole package
    Path("mine.py").write_text(MISTAKES)
    report = subprocess.run([sys.executable, "-m", "mypy", "mine.py"], capture_output=True, text=True).stdout
    assert {line.split(":")[1] for line in report.splitlines() if ": error:" in line} == {"5", "6", "7"}
    assert all(word in report for word in ("playrs", "scor", "rudeness"))
