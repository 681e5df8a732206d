"""A database that is locked, full or down; too many callers; and the stop."""

import json
import resource
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from ledger import Ledger
from tests.postgres import connect
from tests.server.calls import begin, finish, metric, ok, post, problem
from tests.serving import Server, eventually, patched
from tests.support import pool, run, win

WRITES = 'ledger_waiting{queue="write"}'


def admin_of(db):
    with Ledger(db) as ledger:
        ledger.append([pool(), win("a", "b")])
        return ledger.create_key("k", "admin")


def games_in(client):
    return [row["id"] for row in ok(client.get("/v1/events"))["rows"] if row["type"] == "game"][1:]


def locked(db):
    holder = connect(db)
    holder.execute("BEGIN; LOCK TABLE ledger_events IN EXCLUSIVE MODE" if "://" in str(db) else "BEGIN IMMEDIATE")
    return closing(holder)


def queued(server, key, client, event):
    """Returns once the write has its place in the queue."""
    before = metric(client, WRITES)
    call = begin(server, key, "POST /v1/events", json.dumps(event).encode())
    eventually(lambda: metric(client, WRITES) > before)
    return call


def test_a_locked_database_gives_503_and_heals(db):
    key = admin_of(db)
    with Server(db, "--lock-timeout=0.2") as server:
        client = server.client(key)
        with locked(db):
            refused = post(client, win("c", "d", id="g"))
            assert problem(refused, 503)["detail"] == "the database is locked by another process"
            assert refused.headers["retry-after"] == "1"
            ok(client.get("/healthz"))
            assert games_in(client) == []
        assert ok(post(client, win("c", "d", id="g")))["appended"] == 1


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="only Linux can limit another process's files")
def test_a_disk_with_no_room_gives_503_and_heals(tmp_path):
    key = admin_of(db := tmp_path / "ledger.db")
    with Server(db) as server:
        client, stored = server.client(key), []
        before = resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE)
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (200_000, before[1]))
        while (response := post(client, game := win("a", f"x{len(stored)}"))).is_success:
            stored.append(game["id"])
            assert len(stored) < 5_000
        assert problem(response, 503)["detail"] == "the database's disk is full or failing"
        assert games_in(client) == stored
        assert ok(client.get("/v1/players/a"))["rows"][0]["games"] == len(stored) + 1
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, before)
        assert ok(post(client, game))["appended"] == 1
        assert ok(client.get("/v1/audit"))["ok"]


def test_a_database_that_is_down_gives_503_and_heals(postgres):
    key = admin_of(db := postgres.new_database())
    with Server(db, "--public") as server:
        client = server.client(key)
        ok(post(client, []))
        postgres.crash()
        try:
            for response in (post(client, win("c", "d")), server.client().get("/v1/pools")):
                assert problem(response, 503)["detail"] == "the database cannot be used just now"
            eventually(lambda: client.get("/healthz").status_code == 503)
            assert "cannot be used" in run("serve", "--db", db, "--port", 0, status=1).stderr
        finally:
            postgres.start()
        assert ok(post(client, win("c", "d", id="g")))["appended"] == 1
        eventually(lambda: client.get("/healthz").is_success)
        assert games_in(client) == ["g"]


def test_waiting_writes_share_a_commit_and_are_bounded(tmp_path):
    key = admin_of(db := tmp_path / "ledger.db")
    program = patched("from ledger.server import limits", "limits.WAITING_WRITES = 19")
    with Server(db, "--lock-timeout=60", program=program) as server:
        client = server.client(key)
        with locked(db):
            games = [win("c", "d", id=f"g{n}", pool="absent" if n == 5 else "p") for n in range(19)]
            calls = [queued(server, key, client, game) for game in games]
            status, text = finish(begin(server, key, "POST /v1/events", length=100))  # the body is never sent
            assert (status, "retry-after: 1" in text, "too many writes" in text) == (503, True, True)
        assert [finish(call)[0] for call in calls] == [200] * 5 + [422] + [200] * 13
        assert games_in(client) == [f"g{n}" for n in range(19) if n != 5]
        assert metric(client, "ledger_commit_batches_count") == 2


def test_an_internal_error_fails_only_the_caller_who_caused_it(tmp_path):
    key = admin_of(db := tmp_path / "ledger.db")
    program = patched("from ledger import Unban; from ledger.admission import decide", "decide._HANDLERS[Unban] = None")
    with Server(db, "--lock-timeout=60", program=program) as server:
        client = server.client(key)
        events = [win("c", "d"), win("c", "d"), {"type": "unban", "player": "a"}, win("c", "d")]
        with locked(db):
            calls = [queued(server, key, client, event) for event in events]
        assert [finish(call)[0] for call in calls] == [200, 200, 500, 200]
        assert len(games_in(client)) == 3
        eventually(lambda: "TypeError" in server.log)


def test_no_reader_sees_half_a_correction(closed_site, own_pool):
    chain = [win(f"link{n % 50}", f"link{(n * 7 + 1) % 50}", pool=own_pool) for n in range(3000)]
    ok(post(closed_site.service, [win("first", "link0", pool=own_pool, id="first"), *chain]))

    def board():
        return str(ok(closed_site.reader.get(f"/v1/pools/{own_pool}/leaderboard"))["rows"])

    def flip(times):
        for kind in ("void", "unvoid") * times:
            ok(post(closed_site.admin, {"type": kind, "pool": own_pool, "target": "first"}))
            yield board()

    whole, seen = set(flip(1)), set()
    with ThreadPoolExecutor(1) as thread:
        flipping = thread.submit(set, flip(25))
        while not flipping.done():
            seen.add(board())
    assert len(whole) == 2
    assert seen | flipping.result() == whole


def test_sigterm_finishes_what_is_under_way_and_exits_with_0(tmp_path):
    key = admin_of(db := tmp_path / "ledger.db")
    with Server(db, "--lock-timeout=60") as server:
        client = server.client(key)
        assert "already in use" in run("serve", "--db", db, "--port", server.port, status=1).stderr
        waiter = begin(server, key, f"GET /v1/changes?wait=60&after={ok(client.get('/v1/changes'))['position']}")
        with locked(db):
            writes = [queued(server, key, client, win("c", "d")) for _ in range(2)]
            eventually(lambda: metric(client, 'ledger_waiting{queue="news"}') == 1)
            server.process.send_signal(signal.SIGTERM)
            assert '"rows":[]' in finish(waiter)[1]
        assert [finish(write)[0] for write in writes] == [200, 200]
        assert server.process.wait(60) == 0
        assert json.loads(server.log.splitlines()[-1])["message"] == "stopped"
    with Ledger(db) as ledger:
        assert ledger.player("c").rows[0].games == 2
