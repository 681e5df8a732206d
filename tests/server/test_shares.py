"""No caller can crowd out another. Slow work is held at a gate until the test opens it, so nothing here is timed."""

import json
from types import SimpleNamespace

import pytest

from ledger import Ledger
from ledger.server.lanes import SIZES
from tests.server.calls import begin, finish, metric, ok, post, problem
from tests.server.console.pages import signed_in, words
from tests.serving import Server, eventually, patched
from tests.support import pool, win

# A call that names `slow` notes that it began, and then waits for the file `open`.
GATE = """
import pathlib, time
from ledger.reader import Reader
from ledger.server import limits
from ledger.writer import Writer

def gated(plain):
    def method(self, *arguments, **options):
        is_first_step = not callable(arguments[0]) or arguments[0].__name__ in ("profile", "statement", "tournament")
        if is_first_step and "'slow'" in repr((arguments, options)):
            with open("begun", "a") as file:
                file.write("x")
            while not pathlib.Path("open").exists():
                time.sleep(0.01)
        return plain(self, *arguments, **options)
    return method

Reader.ask, Writer.append_each = gated(Reader.ask), gated(Writer.append_each)
limits.WAITING_WRITES, limits.WAITING_READS, limits.EVENTS = 120, 3, 2
"""
VOTERS = [{"id": f"v{number}", "agreement": number, "votes": 20, "wins": 1} for number in range(5)]


@pytest.fixture(scope="module")
def _site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shares")
    with Ledger(folder / "site.db") as ledger:
        ledger.append([pool(), pool("tsr", "turbo"), win("slow", "b")])
        ledger.append({"type": "tournament", "id": "slow", "pool": "turbo", "format": "5min", "players": VOTERS})
        keys = {name: ledger.create_key(name, "admin") for name in ("greedy", "other")}
        program = patched(f"import os; os.chdir({str(folder)!r})", GATE)
        with Server(ledger.database.path, "--public", program=program) as server:
            clients = {name: server.client(key) for name, key in (keys | {"nobody": None}).items()}
            yield SimpleNamespace(server=server, ledger=ledger, keys=keys, folder=folder, **clients)


@pytest.fixture
def site(_site):
    (_site.folder / "open").unlink(missing_ok=True)
    (_site.folder / "begun").write_text("")
    yield _site
    open_gate(_site)


def open_gate(site):
    (site.folder / "open").touch()


def begun(site):
    return len((site.folder / "begun").read_text())


def until_waiting(site, queue, count):
    eventually(lambda: metric(site.other, f'ledger_waiting{{queue="{queue}"}}') == count)


def crowd(site, key, line, queue, count, body=b""):
    calls = [begin(site.server, site.keys.get(key), line, body) for _ in range(count)]
    until_waiting(site, queue, count)
    return calls


@pytest.mark.parametrize(
    ("caller", "address"), [("nobody", "/player?id=slow&position=6"), ("greedy", "/v1/players/slow/statement")]
)
def test_a_caller_who_has_used_their_share_holds_up_nobody_else(site, caller, address):
    calls = crowd(site, caller, f"GET {address}", "costly", SIZES["costly"].calls)
    assert "too many calls" in problem(getattr(site, caller).get("/v1/pools?position=6"), 503)["detail"]
    ok(getattr(site, caller).get("/v1/players/b"))
    for path in ("/v1/players/b/statement", "/v1/pools?position=6", "/v1/changes", "/v1/audit", "/healthz"):
        ok(site.other.get(path))
    assert "Statement" in words(signed_in(site.server, site.keys["other"]).get("/player?id=b&tab=statement"))
    ok(post(site.other, win("c", "d")))
    open_gate(site)
    assert {finish(call)[0] for call in calls} == {200}


@pytest.mark.parametrize(
    ("caller", "line", "queue"),
    [
        ("nobody", "GET /player?id=slow&position=6", "costly"),
        ("greedy", "GET /v1/players/slow/statement", "costly"),
        ("greedy", "POST /v1/events?dry_run=true", "dry_run"),
    ],
)
def test_work_for_a_caller_who_has_gone_is_dropped(site, caller, line, queue):
    body = json.dumps(win("slow", "b")).encode() if line.startswith("POST") else b""
    calls = crowd(site, caller, line, queue, 20, body)
    eventually(lambda: begun(site) == 1)
    for call in calls:
        call.close()
    until_waiting(site, queue, 0)
    (last,) = crowd(site, caller, line, queue, 1, body)
    assert begun(site) == 1  # hanging up wins no second thread
    open_gate(site)
    assert (finish(last)[0], begun(site)) == (200, 2)


def test_tables_do_not_hold_up_plain_reads(site):
    calls = crowd(site, "nobody", "GET /v1/pools/turbo/tournaments/slow", "table", 20)
    ok(site.nobody.get("/v1/pools/p/leaderboard"))
    open_gate(site)
    assert {finish(call)[0] for call in calls} == {200}


def test_dry_runs_are_bounded_and_do_not_hold_up_writes(site):
    trial = win("slow", "b", "1800-01-01")
    line, most = "POST /v1/events?dry_run=true", SIZES["dry_run"].calls
    calls = crowd(site, "greedy", line, "dry_run", most, json.dumps(trial).encode())
    problem(post(site.greedy, trial, dry_run=True), 503)
    assert ok(post(site.greedy, win("c", "d")))["appended"] == 1
    open_gate(site)
    assert {finish(call)[0] for call in calls} == {200}


def test_keys_take_turns_to_write(site):
    start, game = site.ledger.position, win("slow", "b")
    calls = crowd(site, "greedy", "POST /v1/events", "write", 1, json.dumps(game).encode())
    eventually(lambda: begun(site) == 1)
    calls += [begin(site.server, site.keys["greedy"], "POST /v1/events", _game()) for _ in range(119)]
    until_waiting(site, "write", 120)
    assert "too many writes" in problem(post(site.greedy, win("c", "d")), 503)["detail"]
    calls.append(begin(site.server, site.keys["other"], "POST /v1/events", _game()))
    until_waiting(site, "write", 121)
    open_gate(site)
    assert {finish(call)[0] for call in calls} == {200}
    authors = [row["by"] for row in site.ledger.log(after=start, types=["game"]).rows]
    assert authors[:4] == ["greedy", "greedy", "other", "greedy"]


def _game():
    return json.dumps(win("c", "d")).encode()


def test_each_key_has_its_own_places_to_wait_for_news_until_it_hangs_up(site):
    path = f"/v1/changes?after={site.ledger.position}&wait="
    calls = crowd(site, "greedy", f"GET {path}60", "news", 3)
    problem(site.greedy.get(f"{path}1"), 503)
    ok(site.other.get(f"{path}0.05"))
    for call in calls:
        call.close()
    until_waiting(site, "news", 0)


def test_a_search_has_pages(site):
    site.ledger.append([win(f"many{number}", "b") for number in range(10, 80)])
    page = ok(site.other.get("/v1/players?q=many&limit=2&offset=3"))
    assert [row["player"] for row in page["rows"]] == ["many13", "many14"]
    first, second = (words(site.nobody.get(f"/search?q=many&page={number}")) for number in (1, 2))
    assert ("many69" in first and "Page 1 Next" in first, "many70" in first, "many70" in second) == (True, False, True)


def test_tables_pools_and_rules_have_pages(site):
    open_gate(site)
    site.ledger.append([{"type": "rules", "pool": "p", "params": {"k": k}} for k in range(1, 61)])
    for path, total in (("pools/turbo/tournaments/slow", 5), ("pools", 2), ("pools/p/rules", 61)):
        whole, page = (ok(site.nobody.get(f"/v1/{path}{query}")) for query in ("", "?limit=1&offset=1"))
        assert (page["total"], len(whole["rows"]), page["rows"]) == (total, total, whole["rows"][1:2])
    first, second = (words(site.nobody.get(f"/rules?pool=p&page={number}")) for number in (1, 2))
    assert ("k 59 → 60" in first, "The pool began" in first, "The pool began" in second) == (True, False, True)
