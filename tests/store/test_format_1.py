"""A ledger that the first release stored, and what that release answered. See tests/fixtures/README.md."""

import io
import json
import platform
from pathlib import Path

import pytest
from pytest import approx
from xxhash import xxh3_128

from ledger import Conflict, EventLog, Ledger
from tests.postgres import execute
from tests.store.released import FIXTURES, load
from tests.support import ratings, win

EXPORT = (FIXTURES / "format-1-verdicts.jsonl").read_bytes()
RELEASE = json.loads((FIXTURES / "format-1-verdicts.json").read_text())
POSITIONS = RELEASE["positions"]
END = len(RELEASE["boards"])
TABLES = ["ledger_events", "ledger_names", "ledger_keys"]
# Where the release made its answers, every bit must be the same. Another C library may round `exp` otherwise.
TOLERANCE = 0 if RELEASE["platform"] == [platform.machine(), *platform.libc_ver()] else 1e-12


@pytest.fixture
def old(db):
    return load(db, "format-1-verdicts.sql", "format-1-postgres-tables.sql")


@pytest.fixture
def ledger(old):
    with Ledger(old) as opened:
        yield opened


def stored(db):
    """Every row, and the names of the tables."""
    listing = "pg_tables WHERE schemaname = 'public'" if "://" in db else "sqlite_master"
    names = execute(db, f"SELECT {'tablename' if '://' in db else 'name'} FROM {listing} ORDER BY 1")
    return {"names": names} | {table: execute(db, f"SELECT * FROM {table} ORDER BY 1") for table in TABLES}


def boards(ledger, position=None):
    found = {}
    for info in ledger.pools(position=position):
        board = ledger.leaderboard(info.pool, all=True, position=position)
        found["day"] = board.as_of and board.as_of.date().isoformat()
        found[info.pool] = [[r.player, r.category, r.rating, r.deviation, r.games, r.rank, r.level] for r in board.rows]
    return found


def released_boards(position):
    """The file has only what changed at each position."""
    expected = {}
    for earlier in range(1, position + 1):
        expected |= RELEASE["boards"][str(earlier)]
    for pool in expected.keys() - {"day"}:
        expected[pool] = [list(map(exactly, row)) for row in expected[pool]]
    return expected


def exactly(value):
    return approx(value, rel=TOLERANCE, abs=0) if isinstance(value, float) else value


def check_every_position(ledger):
    for position in range(1, END + 1):
        assert boards(ledger, position) == released_boards(position), position


def test_it_answers_as_the_release_did_and_no_read_changes_it(old, ledger):
    before = stored(old)
    check_every_position(ledger)
    audit = ledger.audit()
    assert (audit.problems, audit.head, audit.seals) == ([], RELEASE["head"], RELEASE["seals"])
    assert b"".join(ledger.export()) == EXPORT
    for name in ledger.player_names():
        assert ledger.player(name).rows
        assert ledger.history(name).rows
        ledger.explain(name)
    assert ledger.verdicts().rows
    assert ledger.changes(0).rows
    assert ledger.search("cy") == ["cyril"]
    assert len(ledger.log(limit=END).rows) == END
    with EventLog(env={"RATING_LEDGER_DB": old}) as log:
        events = [log.mapper.to_domain_event(each) for each in log.recorder.select_notifications(1, END)]
    assert [event.position for event in events] == list(range(1, END + 1))
    ledger.append({"type": "name", "player": "ana", "name": "Ana"}, dry_run=True)
    ledger.close()
    assert stored(old) == before


FIRST_WRITES = {
    "game": lambda ledger: ledger.append(win("ana", "new", "2024-04-01", pool="elo")),
    "name": lambda ledger: ledger.append({"type": "name", "player": "ana", "name": "Ana"}),
    "seal": lambda ledger: ledger.seal(),
    "midnight": lambda ledger: ledger.tick("2024-04-01", seal=True),
    "erase": lambda ledger: ledger.erase("guest"),
}


@pytest.mark.parametrize("write", FIRST_WRITES)
def test_its_first_write_upgrades_it_by_one_event(old, ledger, write):
    before = stored(old)["ledger_events"]
    FIRST_WRITES[write](ledger)
    ledger.append({"type": "name", "player": "bo", "name": "Bo"})
    after = stored(old)["ledger_events"]
    assert after[:END] == before
    upgrades = [(position, json.loads(state)) for position, topic, *_, state, _ in after[END:] if topic == "ledger"]
    assert upgrades == [(END + 1, {"format": 3, "timezone": "Europe/Warsaw"})]
    assert ledger.audit(RELEASE["head"]).problems == []
    with Ledger("copy.db") as copy:
        copy.restore(io.BytesIO(b"".join(ledger.export())))
        assert boards(copy) == boards(ledger)


def test_its_events_keep_their_meaning_after_the_upgrade(old, ledger):
    """An undo makes the ledger work out anew what each old verdict does."""
    ledger.undo(ledger.ban("ana", reason="cheating").position)
    ledger.close()
    for use_cache in (True, False):
        with Ledger(old, use_cache=use_cache) as upgraded:
            assert boards(upgraded) == released_boards(END)
            check_every_position(upgraded)


def test_active_days_of_0_meant_the_same_day_and_now_means_no_limit(ledger):
    def listed(**when):
        return {row.player for row in ledger.leaderboard("linear", **when).rows}

    ledger.set_rules({"k": 30}, pool="linear", at="2024-03-10")
    assert (listed(at="2024-03-08"), listed()) == ({"ana", "di"}, set())
    ledger.set_rules({"active_days": 0}, pool="linear", at="2024-03-11")
    assert listed() == {"ana", "bo", "di"}


def test_its_export_restores(db):
    with Ledger(db) as copy:
        assert copy.restore(io.BytesIO(EXPORT)) == END
        assert b"".join(copy.export()) == EXPORT
        assert boards(copy) == released_boards(END)
        FIRST_WRITES["name"](copy)
        assert copy.audit(RELEASE["head"]).problems == []


def test_its_keys_work(ledger):
    for write in FIRST_WRITES["game"], FIRST_WRITES["seal"]:
        key = ledger.api_keys.authenticate(RELEASE["keys"]["site"])
        assert (key.name, key.role, list(key.pools)) == ("site", "service", ["elo"])
        assert ledger.api_keys.signed_in(ledger.api_keys.sign_in(key, 60)) == key
        assert ledger.api_keys.authenticate(RELEASE["keys"]["old"]) is None  # it was revoked
        write(ledger)


def test_retries_of_its_events_are_duplicates(ledger):
    for end in END, END + 2:
        receipt = ledger.append(RELEASE["sent"])
        assert (receipt.appended, receipt.duplicates, ledger.position) == (0, len(RELEASE["sent"]), end)
        ledger.seal()
    with pytest.raises(Conflict):
        ledger.create_pool("elo", "elo", {"k": 33})


def test_a_tick_counts_until_it_is_undone(ledger):
    assert boards(ledger)["day"] == "2024-03-25"  # although the game that brought it is void
    ledger.undo(POSITIONS["tick that a game brought"])
    assert boards(ledger) == released_boards(POSITIONS["unmerge"])
    assert ledger.audit().problems == []


def test_undoing_a_bare_unban_brings_back_both_bans(ledger):
    ledger.undo(POSITIONS["bare unban of two bans"])
    assert ledger.player("bo").reason == "cheating"
    ledger.unban("bo", reason="cheating")
    assert ledger.player("bo").reason == "underage"


def test_undoing_a_milder_ban_leaves_the_first_in_force(ledger):
    assert len(ledger.history("ana", pool="nsa").rows[0].opponents) == 2
    ledger.undo(POSITIONS["milder second ban"])
    assert ratings(ledger, "nsa") == {"ana": 1015, "bo": 985}


def test_its_voids_and_unvoids_of_batches_can_be_undone(ledger):
    def games_of(player):
        return {row.event for row in ledger.history(player, pool="elo").rows}

    assert games_of("di") == {"e6", "e7"}  # the void of e4b's batch did not bring e4 back
    ledger.undo(POSITIONS["void of a batch with a replacement"])
    assert games_of("di") == {"e4b", "e6", "e7"}
    ledger.undo(POSITIONS["unvoid of a batch"])
    assert games_of("di") == {"e4b"}
    assert ledger.audit().problems == []


def test_the_first_release_takes_todays_cache_for_damaged():
    """It parses any file that begins with the plain checksum of the rest, and would then fail at every command."""
    with Ledger("ledger.db") as ledger:
        ledger.restore(io.BytesIO(EXPORT))
        ledger.leaderboard("elo")
    cache = Path("ledger.db-cache").read_bytes()
    assert cache[:16] != xxh3_128(cache[16:]).digest()


def test_a_new_system_has_todays_defaults_but_retires_nobody(ledger):
    ledger.rerate("elo", system="glicko2")
    params = ledger.rules("elo").params
    assert (params["period_days"], params["retire_days"]) == (30, 0)
