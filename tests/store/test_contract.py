"""What every store does. Each test runs on SQLite and on PostgreSQL."""

import io
import re
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import date

import pytest

from ledger import Conflict, Ledger, LedgerError, NotFound, Refused, Unavailable
from ledger.store.pages import BULK_FROM
from ledger.store.recorder import Recorder
from ledger.writer import Batch
from tests.postgres import connect, execute
from tests.support import lines, match, pool, ratings, run, run_json, standing, win

AWKWARD = ["Żółć 🂡", "a'b\"c\\d", "100% ? %s", "{x,NULL}", "NULL", "\\N"]


@pytest.fixture
def ledger(db):
    with Ledger(db) as opened:
        yield opened


def together(*calls):
    """Each in a thread of its own, all released at one instant."""
    barrier = threading.Barrier(len(calls))

    def released(call):
        barrier.wait()
        try:
            return call()
        except Refused as refusal:
            return refusal

    with ThreadPoolExecutor(len(calls)) as threads:
        return list(threads.map(released, calls))


def positions(db):
    return [position for (position,) in execute(db, "SELECT position FROM ledger_events ORDER BY position")]


def unguard(db):
    on_postgres = "DROP TRIGGER ledger_no_change ON ledger_events"
    execute(db, *([on_postgres] if "://" in db else ["DROP TRIGGER ledger_no_update", "DROP TRIGGER ledger_no_delete"]))


def test_a_read_creates_nothing(ledger):
    with pytest.raises(NotFound, match="no ledger"):
        ledger.leaderboard()
    assert (ledger.exists(), ledger.position, ledger.api_keys.authenticate("rl_x")) == (False, 0, None)


def test_a_refused_first_write_creates_nothing(ledger):
    with pytest.raises(Refused):
        ledger.append([pool(), win("a", "a")])
    ledger.append(pool(), dry_run=True)
    assert not ledger.exists()
    assert ledger.init("Europe/Warsaw") == 1


def test_the_same_event_again_stores_nothing(ledger):
    events = [pool(), win("a", "b", at=None, id="g")]
    first, again = ledger.append(events), ledger.append(events, changes=True)
    assert (first.appended, again.appended, again.duplicates, again.position) == (2, 0, 2, first.position)
    assert [(change.player, change.after) for change in again.changes] == [("a", 1516), ("b", 1484)]
    with pytest.raises(Conflict):
        ledger.append(win("b", "a", id="g"))


def test_a_batch_is_all_or_nothing_and_leaves_no_gap(ledger, db):
    end = ledger.append(pool()).position
    with pytest.raises(Refused, match="line 2501"):  # past the first chunk, which was already inserted
        ledger.append([*(win(f"x{n}", "b") for n in range(2500)), win("a", "a")])
    ledger.append(win("c", "d"), dry_run=True)
    assert (ledger.position, ledger.player_names()) == (end, [])
    ledger.append(win("a", "b"))
    assert positions(db) == [1, 2, 3, 4, 5]  # the ledger, the pool, two players and the game


def test_batches_share_a_commit_and_fail_alone(ledger):
    ledger.append(pool())
    batches = [[win("a", "b", id="g")], [win("x", "y"), win("z", "z")], [win("b", "a", id="g")], [win("c", "d")]]
    outcomes = ledger.writer.append_each([Batch(events, by=f"key{n}") for n, events in enumerate(batches)])
    assert [type(outcome).__name__ for outcome in outcomes] == ["Receipt", "Refused", "Conflict", "Receipt"]
    assert ratings(ledger) == {"a": 1516, "b": 1484, "c": 1516, "d": 1484}
    assert [row["by"] for row in ledger.log(types=["game"]).rows] == ["key0", "key3"]
    assert ledger.audit().ok


@pytest.mark.parametrize("statement", ["UPDATE ledger_events SET author = 'x'", "DELETE FROM ledger_events"])
def test_the_log_cannot_be_edited(ledger, db, statement):
    ledger.append(pool())
    with pytest.raises(Exception, match="append-only"):
        execute(db, statement)
    assert ledger.audit().ok


def test_the_database_itself_keeps_ids_unique(ledger, db):
    ledger.append([pool(), win("a", "b", id="g")])
    with pytest.raises(Exception, match=r"(?i)unique"):
        execute(db, "INSERT INTO ledger_events VALUES (99, 'game', 'p', 'g', 0, 'x', '{}', '')")


def test_ids_are_looked_up_in_the_index_even_if_the_statistics_are_old(ledger, db):
    ledger.append([pool(name="old"), *(win("a", "b", pool="old") for _ in range(300))])
    execute(db, "ANALYZE")
    ledger.append([pool(), *(win("a", "b") for _ in range(3000))])
    explain, lookup = ("EXPLAIN", r"Index Cond: .*id = ANY") if "://" in db else ("EXPLAIN QUERY PLAN", r"\bid=\?")
    session, plans = ledger.database.session(), []
    plain = session.execute
    session.execute = lambda sql, values: plans.extend(plain(f"{explain} {sql}", values)) or []
    Recorder(session).with_ids("p", ["g", "h"])
    assert re.search(lookup, str(plans))


@pytest.mark.parametrize("repeats", [1, 20], ids=["a few rows", "many rows"])
def test_text_stays_text(ledger, repeats):
    name = AWKWARD[1]
    games = [win(player, f"{n}", pool=name, id=f"{player}{n}") for player in AWKWARD for n in range(repeats)]
    ledger.append([pool(name=name), *games])
    assert ledger.append(games).duplicates == len(games)
    assert [ledger.player(player).player for player in AWKWARD] == AWKWARD
    ledger.ban(AWKWARD[0], reason="abuse", note="a\x00b\n\t\\")
    assert ledger.verdicts().rows[0].note == "a\x00b\n\t\\"
    assert ledger.audit().ok


@pytest.mark.parametrize("shared", [True, False], ids=["one Ledger", "two Ledgers"])
def test_two_results_for_one_player_at_one_instant_both_count(ledger, db, shared):
    ledger.append(pool())
    with Ledger(db) as second:
        other = ledger if shared else second
        for n in range(10):
            together(lambda n=n: ledger.append(win(f"a{n}", f"b{n}")), lambda n=n: other.append(win(f"a{n}", f"c{n}")))
            # 1500 + 16, and then 32 × (1 − 1 ÷ (1 + 10^(−16 ÷ 400))) = 15.2637
            assert standing(other, f"a{n}").rating == pytest.approx(1531.2637, abs=1e-4)
    assert ledger.audit().ok


def test_of_two_threads_with_one_id_one_wins(ledger, db):
    ledger.append(pool())
    with Ledger(db) as other:
        same = together(*(lambda each=each: each.append(win("a", "b", id="g")) for each in (ledger, other)))
        clash = together(lambda: ledger.append(win("a", "b", id="h")), lambda: other.append(win("b", "a", id="h")))
    assert sorted(receipt.appended for receipt in same) == [0, 1]
    assert sorted(type(outcome).__name__ for outcome in clash) == ["Conflict", "Receipt"]


def test_simultaneous_first_writes_make_one_ledger(db):
    def first_write(n):
        with Ledger(db) as own:
            return own.append([pool(), win("a", f"b{n}")])

    receipts = together(*(lambda n=n: first_write(n) for n in range(6)))
    assert sorted(receipt.appended for receipt in receipts) == [1, 1, 1, 1, 1, 2]
    with Ledger(db) as ledger:
        assert standing(ledger, "a").games == 6
        assert ledger.audit().ok


def test_simultaneous_ticks_make_one_tick_and_one_seal(ledger, db):
    ledger.append([pool(), win("a", "b")])
    with Ledger(db) as other:
        together(lambda: ledger.tick("2024-03-02", seal=True), lambda: other.tick("2024-03-02", seal=True))
    assert [row["type"] for row in ledger.log(after=5).rows] == ["tick", "seal"]
    assert ledger.audit().seals == 1


def test_a_read_includes_what_another_process_stored(ledger, db):
    ledger.append([pool(), win("a", "b")])
    assert ratings(ledger) == {"a": 1516, "b": 1484}
    run("append", "-", "--db", db, stdin=lines(win("c", "d"), {"type": "ban", "player": "a", "reason": "cheating"}))
    assert ratings(ledger) == {"c": 1516, "d": 1484}
    assert run_json("audit", "--db", db)["ok"]


@pytest.mark.usefixtures("streaming")
def test_two_ledgers_in_one_process_stay_apart(ledger, new_db):
    with Ledger(new_db()) as other:

        def events():
            yield pool()
            other.append([pool(), win("x", "y")])  # inside the first ledger's transaction
            yield win("a", "b")

        ledger.init()
        ledger.append(events())
        assert (set(ratings(ledger)), set(ratings(other))) == ({"a", "b"}, {"x", "y"})


@pytest.mark.usefixtures("streaming")
def test_a_write_under_way_is_unseen_and_holds_up_only_writers(ledger, db):
    ledger.append([pool(), win("a", "b")])
    with Ledger(db, lock_timeout=0.05) as other:

        def events():
            yield from (win("x", "y") for _ in range(2001))
            assert set(ratings(other)) == {"a", "b"}
            with pytest.raises(Unavailable, match="lock") as locked:
                other.append(win("c", "d"))
            assert locked.value.brief == "the database is locked by another process"

        ledger.append(events())
        other.append(win("c", "d"))
        assert set(ratings(other)) == {"a", "b", "c", "d", "x", "y"}


def test_bulk_reading_equals_reading_a_few_at_a_time(ledger, db):
    def game(n):
        seats = {f"p{n % 97}": n % 3 / 2, f"q{n % 89}": 1 - n % 3 / 2}
        return match(seats, f"2024-03-{1 + n * 7 % 28:02}", pool=("p", "Żó ?")[n % 2], neutral=n > BULK_FROM)

    ledger.append([pool(advantage=30), pool("glicko2", "Żó ?")])
    for start in (0, BULK_FROM * 3 // 5):
        ledger.append([game(n) for n in range(start, start + BULK_FROM * 3 // 5)], changes=True)
    with Ledger(db, use_cache=False) as cold:
        for name in ("p", "Żó ?"):
            assert cold.leaderboard(name, all=True) == ledger.leaderboard(name, all=True)
        assert sum(row.games for row in cold.leaderboard("p").rows) == BULK_FROM * 6 // 5


def test_the_past_as_it_was_known(ledger):
    first = ledger.append([pool(), win("a", "b", id="g")]).position
    recorded = ledger.log(id="g").rows[0]["recorded"]
    ledger.void(batch=first)
    assert ratings(ledger) == {}
    assert ratings(ledger, position=first) == ratings(ledger, known_at=recorded) == {"a": 1516, "b": 1484}
    assert [row["type"] for row in ledger.log(player="b").rows] == ["player", "game", "void"]


def test_an_erased_name_is_gone_and_the_chain_holds(ledger, db):
    ledger.append([pool(), win("Maud Secret", "b")])
    before = ledger.position
    ledger.rename("Maud Secret", "Maud Hidden")
    assert ledger.erase("Maud Hidden").player == "[erased 1]"
    assert execute(db, "SELECT name FROM ledger_names") == [("b",)]
    assert b"Maud" not in b"".join(ledger.export())
    assert ratings(ledger) == {"[erased 1]": 1516, "b": 1484}
    assert [row.player for row in ledger.changes(before).rows] == ["[erased 1]"]
    assert ledger.audit().ok


@pytest.mark.parametrize(
    ("statement", "position"),
    [
        ("UPDATE ledger_events SET state = replace(state, '[1.0,0.0]', '[0.0,1.0]') WHERE position = 6", 6),
        ("DELETE FROM ledger_events WHERE position = 5", 5),
        ("UPDATE ledger_names SET name = 'z' WHERE name = 'a'", 3),
        ("DROP INDEX ledger_event_ids", None),
    ],
)
def test_an_audit_finds_tampering(ledger, db, statement, position):
    ledger.append([pool(), win("a", "b"), win("a", "b")])
    unguard(db)
    execute(db, statement)
    audit = ledger.audit()
    assert (audit.ok, audit.first_bad_position) == (False, position)


def test_a_ledger_moves_to_this_store_and_back(ledger, tmp_path):
    with Ledger(tmp_path / "from.db") as source, Ledger(tmp_path / "back.db") as back:
        source.init("Asia/Tokyo")
        source.append([pool(), *(win(name, f"x{n}") for name in AWKWARD for n in range(20))])
        source.append(match({}, players=[{"id": "g", "score": 1, "guest": True}, {"id": "x1", "score": 0}]))
        source.ban(AWKWARD[0], reason="cheating")
        source.erase("x3")
        source.tick(date(2024, 4, 1), seal=True)
        exported = b"".join(source.export())
        ledger.restore(io.BytesIO(exported))
        assert ledger.audit(source.audit().head).ok
        assert ledger.leaderboard() == source.leaderboard()
        back.restore(io.BytesIO(b"".join(ledger.export())))
        assert b"".join(back.export()) == exported
    with pytest.raises(LedgerError, match="not empty"):
        ledger.restore(io.BytesIO(exported))
    assert ledger.append(win("new", "x1")).appended == 1


def test_keys_are_hashed_and_revoked_everywhere_at_once(ledger, db):
    secret = ledger.create_key("site", "service", ["p"])
    with Ledger(db) as other:
        key = other.api_keys.authenticate(secret)
        token = other.api_keys.sign_in(key, 60)
        assert (key.name, key.role, key.pools, other.api_keys.signed_in(token)) == ("site", "service", ["p"], key)
        stored = repr([execute(db, f"SELECT * FROM ledger_{table}") for table in ("keys", "sign_ins", "events")])
        assert secret[3:] not in stored
        assert token not in stored
        assert other.api_keys.signed_in(other.api_keys.sign_in(key, -1)) is None
        ledger.revoke_key("site")
        assert (other.api_keys.authenticate(secret), other.api_keys.signed_in(token)) == (None, None)
    with pytest.raises(Refused, match="there is, or was"):
        ledger.create_key("site", "reader")


class TestPostgreSQL:
    def test_the_log_cannot_be_truncated(self, postgres):
        with Ledger(db := postgres.new_database()) as ledger:
            ledger.init()
        with pytest.raises(Exception, match="append-only"):
            execute(db, "TRUNCATE ledger_events")

    def test_the_servers_defaults_weaken_nothing(self, postgres):
        db = postgres.new_database()
        for setting in ("synchronous_commit = off", "default_transaction_isolation = serializable"):
            execute(db, f"ALTER DATABASE {db.rpartition('/')[2]} SET {setting}")
        with Ledger(db) as one, Ledger(db) as other:
            together(*(lambda each=each: each.append([pool(), win("a", "b")]) for each in (one, other) * 3))
            assert standing(one, "a").games == 6
            with one.database.writing() as session:
                assert session.execute("SHOW synchronous_commit") == [("on",)]

    def test_a_vacuum_holds_up_no_write(self, postgres):
        with Ledger(db := postgres.new_database(), lock_timeout=1) as ledger, connect(db) as vacuum:
            ledger.init()
            vacuum.execute("BEGIN; LOCK TABLE ledger_events IN SHARE UPDATE EXCLUSIVE MODE")
            assert ledger.append(pool()).appended == 1

    def test_an_encoding_that_cannot_hold_every_name_is_refused(self, postgres):
        with Ledger(postgres.new_database("ENCODING LATIN1 TEMPLATE template0")) as ledger:
            with pytest.raises(LedgerError, match="LATIN1"):
                ledger.init()
            assert not ledger.exists()

    def test_an_error_shows_no_password(self, postgres):
        url = postgres.url("absent").replace("ledger@", "ledger:hunter2@") + "?sslpassword=hunter2"
        message = run("pools", "--db", url, status=1).stderr
        assert 'database "absent" does not exist' in message
        assert "hunter2" not in message
