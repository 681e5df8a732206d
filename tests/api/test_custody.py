import io
import json
import sqlite3
import subprocess
import sys
from contextlib import closing
from hashlib import sha256
from pathlib import Path

import pytest

from ledger import Ledger, LedgerError, Refused
from tests.support import pool, ratings, win

ROOT = Path(__file__).parents[2]
FIXTURES = ROOT / "tests/fixtures"
G1, G2, SEAL, G3 = 6, 8, 9, 10  # after the ledger, the pool, a, her display name and b; c is at 7
FORMAT_1_TOPICS = {"ledger", "player", "rename", "erase", "tick", "seal", "pool", "rules", "opening", "game", "tally"}
FORMAT_1_TOPICS |= {"tournament", "guest_left", "ban", "unban", "void", "unvoid", "merge", "unmerge"}


@pytest.fixture
def head(ledger):
    ledger.init("Europe/Warsaw")
    ledger.append(
        [pool(), {"type": "name", "player": "a", "name": "Ana"}, win("a", "b", id="g1"), win("b", "c", id="g2")]
    )
    ledger.seal()
    ledger.append(win("c", "a", id="g3"))
    audit = ledger.audit()
    assert (audit.ok, audit.position, audit.seals) == (True, G3, 1)
    return audit.head


def tamper(script, *, rehash=False):
    with closing(sqlite3.connect("ledger.db", isolation_level=None)) as db:
        db.executescript(f"DROP TRIGGER ledger_no_update; DROP TRIGGER ledger_no_delete; {script}")
        previous = "0" * 64
        for *fields, _ in db.execute("SELECT * FROM ledger_events").fetchall() if rehash else ():
            previous = sha256("\n".join(map(str, [previous, *(field or "" for field in fields)])).encode()).hexdigest()
            db.execute("UPDATE ledger_events SET hash = ? WHERE position = ?", (previous, fields[0]))


def change(assignment, position):
    return f"UPDATE ledger_events SET {assignment} WHERE position = {position};"


FLIP = "state = replace(state, '[1.0,0.0]', '[0.0,1.0]')"
TAMPERINGS = {
    "score": (change(FLIP, G2), G2),
    "time": (change("state = replace(state, '\"at\":17', '\"at\":16')", G1), G1),
    "recording time": (change("recorded = recorded + 1", G2), G2),
    "topic": (change("topic = 'tally'", G1), G1),
    "id": (change("id = 'other'", G1), G1),
    "author": (change("author = 'someone else'", G1), G1),
    "garbage": (change("state = x'ff00'", 3), 3),
    "time zone": (change("state = replace(state, 'Europe/Warsaw', 'UTC')", 1), 1),
    "deleted": (f"DELETE FROM ledger_events WHERE position = {G1}", G1),
    "deleted first": ("DELETE FROM ledger_events WHERE position = 1", 1),
    "swapped": (change("position = 99", G1) + change(f"position = {G1}", G2) + change(f"position = {G2}", 99), G1),
    "swapped names": ("UPDATE ledger_names SET name = CASE name WHEN 'a' THEN 'b' WHEN 'b' THEN 'a' ELSE name END", 3),
    "swapped numbers": ("UPDATE ledger_names SET player = 3 - player WHERE player < 3", 3),
    "deleted name": ("DELETE FROM ledger_names WHERE name = 'c'", 7),
    "added alias": (f"INSERT INTO ledger_names VALUES ({G3}, 1, 'z', 'salt', 0)", G3),
    "changed display name": ("UPDATE ledger_labels SET text = 'Eve'", 4),
    "dropped index": ("DROP INDEX ledger_event_ids", None),
}


@pytest.mark.parametrize("kind", TAMPERINGS)
def test_an_audit_names_the_first_bad_position(ledger, head, kind):
    script, position = TAMPERINGS[kind]
    tamper(script)
    audit = ledger.audit()
    assert (audit.ok, audit.first_bad_position) == (False, position)


def test_a_seal_catches_a_rewritten_chain(ledger, head):
    tamper(change(FLIP, G2), rehash=True)
    assert ledger.audit().problems == [f"position {SEAL}: the seal does not match a replay"]


@pytest.mark.parametrize(
    ("script", "fault"),
    [(change(FLIP, G3), "was rewritten"), (f"DELETE FROM ledger_events WHERE position = {G3}", f"ends at {SEAL}")],
)
def test_only_a_kept_head_catches_a_log_rewritten_or_cut_short(ledger, head, script, fault):
    tamper(script, rehash=True)
    assert ledger.audit().ok
    assert fault in ledger.audit(head).problems[0]


def test_a_kept_head_holds_as_the_log_grows(ledger, head):
    ledger.append(win("a", "c"))
    assert ledger.audit(head).ok
    with pytest.raises(Refused, match="POSITION:HASH"):
        ledger.audit("10")


def test_live_ratings_that_differ_from_the_log_fail(ledger, head):
    with ledger.snapshots.take() as snapshot:
        standings = snapshot.state.pools["p"].journal.latest.unsettled.rows
        standings.flags.writeable = True
        standings[0].rating += 1e-9
    assert "differ from a rebuild" in ledger.audit().problems[0]


def stranger_verifies(export):
    Path("export.jsonl").write_bytes(export)
    script = [sys.executable, "-I", "-S", ROOT / "scripts/verify_export.py", "export.jsonl"]
    return subprocess.run(script, capture_output=True, text=True).stdout.strip()


def test_a_restore_has_the_same_hashes_zone_and_ratings(ledger, head):
    export = b"".join(ledger.export())
    assert stranger_verifies(export) == head
    with Ledger("copy.db") as copy:
        assert copy.restore(io.BytesIO(export.replace(b"\n", b"\r\n"))) == G3
        assert (copy.audit().head, copy.timezone.key, ratings(copy)) == (head, "Europe/Warsaw", ratings(ledger))
        assert b"".join(copy.export()) == export
        with pytest.raises(LedgerError, match="not empty"):
            copy.restore(io.BytesIO(export))


DAMAGE = {
    "empty": lambda lines: [],
    "cut at a line": lambda lines: lines[:-1],
    "cut in a line": lambda lines: [*lines[:-2], lines[-2][:50]],
    "last event gone": lambda lines: [*lines[:-2], lines[-1]],
    "line gone": lambda lines: lines[:5] + lines[6:],
    "doubled": lambda lines: lines * 2,
    "score": lambda lines: [line.replace(b"[1.0,0.0]", b"[0.0,1.0]") for line in lines],
    "name": lambda lines: [line.replace(b'"name":"a"', b'"name":"z"') for line in lines],
    "name gone": lambda lines: [line.replace(b'"name":"a",', b"") for line in lines],
    "not an export": lambda lines: [b"[1]\n"],
}


@pytest.mark.parametrize("kind", DAMAGE)
def test_a_damaged_export_is_refused_whole(ledger, head, kind):
    export = b"".join(DAMAGE[kind](list(ledger.export())))
    with Ledger("copy.db") as copy, pytest.raises(Refused):
        copy.restore(io.BytesIO(export))
    assert not Path("copy.db").exists()
    assert stranger_verifies(export) == ""


def test_the_first_format_restores_audits_and_rates_as_it_did(ledger):
    export = (FIXTURES / "format-1.jsonl").read_bytes()
    ledger.restore(io.BytesIO(export))
    assert {row["type"] for row in ledger.log().rows} == FORMAT_1_TOPICS
    assert ledger.audit(stranger_verifies(export)).ok
    for name, expected in json.loads((FIXTURES / "format-1-ratings.json").read_text()).items():
        rows = ledger.leaderboard(name, all=True).rows
        assert {row.player: row.rating for row in rows} == pytest.approx(expected, abs=5e-4)


def test_a_database_of_the_first_format_opens_and_takes_writes():
    with closing(sqlite3.connect("ledger.db")) as db:
        db.executescript((FIXTURES / "format-1.sql").read_text())
    with Ledger() as ledger:
        assert b"".join(ledger.export()) == (FIXTURES / "format-1.jsonl").read_bytes()
        assert ledger.append(win("x", "y", "2024-04-01", pool="elo"), changes=True).changes[0].after == 1505
        assert ledger.api_keys.authenticate(ledger.create_key("site", "service")).name == "site"
        assert ledger.audit().ok


def test_a_newer_format_is_refused_by_name(head):
    tamper(change("state = replace(state, '\"format\":3', '\"format\":99')", 1), rehash=True)
    with Ledger(use_cache=False) as ledger, pytest.raises(LedgerError, match="format 99, which needs a newer"):
        ledger.leaderboard()


def rewrite(old, new, position):
    return change(f"state = replace(state, '{old}', '{new}')", position), position


def become(topic, state, position=G3):
    return change(f"topic = '{topic}', state = '{json.dumps(state)}'", position), position


NONSENSE = {
    "a player who never was": rewrite("[3,1]", "[3,900000000]", G3),
    "a negative player": rewrite("[3,1]", "[3,-5]", G3),
    "a player who comes later": rewrite("[1,2]", "[1,3]", G1),
    "a number given out of turn": rewrite('"player":3', '"player":7', 7),
    "no score": rewrite("[1.0,0.0]", "[1.0,null]", G3),
    "too many scores": rewrite("[1.0,0.0]", "[1,2,3]", G3),
    "a day past the calendar": rewrite('"day":', '"day":999', G1),
    "a parameter out of range": rewrite('"scale":400', '"scale":0', 2),
    "an unknown pool": (change("pool = 'other'", G3), G3),
    "a merge in a circle": become("merge", {"player": 1, "into": 1}),
    "an unmerge of nobody's merge": become("unmerge", {"player": 1}),
    "a ban of a name": become("ban", {"player": "a", "reason": "cheating"}),
    "a void of the future": become("void", {"first": 1, "last": 2_000_000_000}),
}


@pytest.mark.parametrize("kind", NONSENSE)
def test_a_log_with_right_hashes_and_no_sense_is_never_rated_or_restored(head, kind):
    script, position = NONSENSE[kind]
    tamper(script, rehash=True)
    with Ledger(use_cache=False) as ledger, Ledger("copy.db") as copy:
        with pytest.raises(LedgerError, match=f"damaged at position {position}:"):
            ledger.leaderboard()
        assert ledger.audit().first_bad_position == position
        with pytest.raises(Refused, match=f"line {position}: the export is damaged"):
            copy.restore(io.BytesIO(b"".join(ledger.export())))
        assert not copy.exists()


def test_an_unknown_time_zone_is_named(head):
    tamper(rewrite("Europe/Warsaw", "Mars/Olympus", 1)[0], rehash=True)
    with Ledger(use_cache=False) as ledger, pytest.raises(LedgerError, match="time zone, 'Mars/Olympus'"):
        ledger.leaderboard()


def test_a_damaged_directory_does_not_spread_to_the_log(ledger, head):
    tamper("UPDATE ledger_names SET player = 99 WHERE name = 'a'")
    with pytest.raises(LedgerError, match="a number that no player has"):
        ledger.append(win("a", "b"))
    assert ledger.position == G3


def test_a_path_in_nobodys_home_is_refused():
    with pytest.raises(LedgerError, match="no home folder ~nosuchuser"):
        Ledger("~nosuchuser/x.db")
