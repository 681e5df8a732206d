"""A clock that was wrong, and the ledger's time zone."""

import subprocess
import sys
import time
from datetime import date, datetime
from pathlib import Path

import pytest

from ledger import Ledger, LedgerError, Refused
from projections.days import moment_of
from tests.support import opening, pool, ratings, run, run_json, seen, win

VERIFIER = Path(__file__).parents[2] / "scripts" / "verify_export.py"
DISAGREE = "the clock and the log disagree"


@pytest.fixture
def set_clock(monkeypatch):
    def to(moment):
        monkeypatch.setattr(time, "time_ns", lambda: moment_of(datetime.fromisoformat(f"{moment}Z")) * 1000)

    return to


def test_one_repair_puts_right_all_that_a_clock_ten_years_ahead_did(ledger, set_clock):
    set_clock("2024-03-01T10:00")
    ledger.append([pool("decay-elo"), opening("a", 500)])
    ledger.tick(seal=True)
    before = seen(ledger)
    set_clock("2034-03-01T10:00")
    first = ledger.tick(seal=True).position
    set_clock("2024-03-01T11:00")
    assert ratings(ledger) == {"a": 0}
    assert (
        "the clock says 2024-03-01 11:00+00:00, and the last event was recorded at 2034-03-01" in ledger.clock_fault()
    )
    for refused in (ledger.tick, lambda: ledger.set_rules({"k": 20})):
        with pytest.raises(LedgerError, match=f"{DISAGREE}.*repair-clock"):
            refused()

    preview = ledger.repair_clock(dry_run=True)
    assert ledger.clock_fault()
    for repair in (preview, ledger.repair_clock()):
        assert (repair.first, repair.ticks, repair.day, repair.rows) == (first, 1, date(2024, 3, 1), [])
    assert (seen(ledger), ledger.clock_fault()) == (before, None)
    with pytest.raises(LedgerError, match="nothing to repair"):
        ledger.repair_clock()

    set_clock("2024-03-02T10:00")
    ledger.set_rules({"k": 20})
    assert ledger.tick(seal=True).appended == 1
    assert ratings(ledger, known_at="2024-03-02T10:01") == {"a": 498}
    assert ledger.leaderboard(known_at="2024-03-02T10:01").position == ledger.position
    assert ledger.leaderboard(known_at="2024-03-01T10:30").position == first - 1
    set_clock("2034-03-01T10:00")
    assert ledger.tick(seal=True).appended == 1
    assert (ledger.audit().ok, ledger.audit().seals) == (True, 4)

    Path("export.jsonl").write_bytes(b"".join(ledger.export()))
    subprocess.run([sys.executable, VERIFIER, "export.jsonl"], check=True)
    with Ledger("copy.db") as copy, Path("export.jsonl").open("rb") as file:
        copy.restore(file)
        assert seen(copy) == seen(ledger)


def test_the_repair_lists_what_the_wrong_clock_dated(ledger, set_clock):
    set_clock("2024-03-01T10:00")
    ledger.append([pool("decay-elo"), win("a", "b")])
    before = seen(ledger)
    set_clock("2034-03-01T10:00")
    batch = ledger.append([win("a", "c", None, id="misdated")]).position
    rules = ledger.set_rules({"k": 20}).position
    set_clock("2024-03-01T11:00")
    kept = ledger.append(win("x", "y", "2024-03-01T10:59", id="dated")).position
    repair = ledger.repair_clock()
    assert ([row["position"] for row in repair.rows], repair.day) == ([batch, rules], date(2034, 3, 1))
    ledger.undo(rules)
    ledger.void(batch=batch)
    assert set(ratings(ledger)) == set("abxy")
    ledger.void(batch=kept)
    assert seen(ledger) == before


def test_with_the_clock_set_back_a_game_with_no_time_is_refused(ledger, set_clock):
    set_clock("2024-03-01T10:00")
    ledger.append(pool())
    set_clock("2017-01-01T00:00")
    with pytest.raises(Refused, match=rf"at: is needed, since {DISAGREE}.*2017-01-01 00:00.*2024-03-01 10:00"):
        ledger.append(win("a", "b", None))


def test_every_command_says_that_clock_and_log_disagree_until_the_repair(ledger, monkeypatch):
    ledger.append([pool(), win("a", "b")])
    with monkeypatch.context() as patch:
        ahead = time.time_ns() + 10 * 365 * 86_400 * 10**9
        patch.setattr(time, "time_ns", lambda: ahead)
        ledger.tick()
        ledger.append(win("a", "b", None, id="misdated"))
    assert run("leaderboard", "--format", "json").stderr.count(f"Warning: {DISAGREE}") == 1
    assert run("tick", status=1).stderr.count(DISAGREE) == 1
    assert run_json("repair-clock", "--dry-run")["ticks"] == 1
    repaired = run("repair-clock")
    assert ("misdated" in repaired.stdout, DISAGREE in repaired.stderr) == (True, False)


def test_the_zone_is_set_until_the_first_result_whatever_ticks_and_seals_there_are(ledger, set_clock):
    set_clock("2024-03-01T19:00")
    ledger.create_key("site", "service")
    ledger.create_pool("p", "elo")
    ledger.tick(seal=True)
    tonight = win("a", "b", "2024-03-01T19:55")
    with pytest.raises(Refused, match="in the future; the ledger's time zone is UTC"):
        ledger.append(tonight)
    position = ledger.init("Europe/Berlin")
    assert ledger.init("Europe/Berlin") == position
    ledger.append(tonight)
    assert ledger.history("a").rows[0].at.isoformat() == "2024-03-01T19:55:00+01:00"
    assert ledger.audit().ok


@pytest.mark.parametrize(
    "first", [win("a", "b"), opening("a", 1500), {"type": "season", "pool": "p", "name": "s", "at": "2024-03-01"}]
)
def test_after_that_the_refusal_names_the_zone(ledger, first):
    ledger.init("Asia/Tokyo")
    ledger.append([pool(), first])
    with pytest.raises(Refused, match="its time zone, Asia/Tokyo, cannot change; `import --timezone`"):
        ledger.init("Europe/Berlin")
