"""Following the log, and the standings that change."""

import json

import pytest

from tests.server.calls import begin, finish, metric, ok, post
from tests.serving import Server, eventually
from tests.support import opening, pool, win

WAITING = 'ledger_waiting{queue="news"}'


class Mirror:
    """A site's own copy of the ratings, kept as docs/api.md says."""

    def __init__(self, client, link):
        self.client, self.link, self.rows = client, link, {}

    def step(self):
        page = ok(self.client.get(self.link))
        for row in page["rows"]:
            key = row["number"], row["pool"], row["category"]
            self.rows.pop(key, None) if row["removed"] else self.rows.update({key: row})
        self.link = page["next"]
        return page["more"]

    def ratings(self):
        while self.step() or self.step():
            pass
        return {(row["pool"], row["player"]): row["rating"] for row in self.rows.values()}


def test_a_wait_for_corrections_outlasts_games_and_other_pools_and_ends_with_a_verdict(closed_site, own_pool):
    ledger = closed_site.ledger
    key = ledger.create_key("teller", "service", [own_pool])
    ledger.append([win("x", "y", pool=own_pool, id="mine"), win("x", "y", pool="club", id="theirs")])
    call = begin(closed_site.server, key, f"GET /v1/corrections?after={ledger.position}&wait=60&limit=1")
    eventually(lambda: metric(closed_site.reader, WAITING) == 1)
    ledger.void("theirs", pool="club")
    ledger.append(win("v", "w", pool=own_pool))
    position = ledger.void("mine", pool=own_pool).position
    page = json.loads(finish(call)[1].partition("\r\n\r\n")[2])
    assert ([row["player"] for row in page["rows"]], page["more"]) == (["x"], True)
    assert page["next"] == f"/v1/corrections?after={position - 1}&offset=1&limit=1&wait=60"
    page = ok(closed_site.server.client(key).get(page["next"]))
    assert [(row["player"], row["before"], row["after"]) for row in page["rows"]] == [("y", 1484, 1500)]
    assert (page["more"], page["next"]) == (False, f"/v1/corrections?after={position}&limit=1&wait=60")


def test_a_copy_stays_right_through_bans_late_results_decay_and_erasure(ledger):
    ledger.append([pool("elo", "e"), pool("decay-elo", "d"), opening("a", 500, pool="d")])
    key = ledger.create_key("site", "reader")
    # This server's day stays in the past, so that the test can move it on.
    stopped_clock = "import time; time.time_ns = lambda: 1709294400 * 10**9; import ledger.__main__ as m; m.start()"
    with Server(ledger.database.path, program=("-c", stopped_clock)) as server:
        mirror = Mirror(server.client(key), "/v1/changes?limit=2")

        def boards():
            rows = ((name, row) for name in "ed" for row in ledger.leaderboard(name, all=True).rows)
            return {(name, row.player): row.rating for name, row in rows}

        assert mirror.ratings() == {("d", "a"): 500}
        ledger.tick("2024-03-31")
        assert mirror.ratings() == {("d", "a"): 440}
        for change in (
            lambda: ledger.append([win(x, y, "2024-03-30", pool=p) for p in "ed" for x, y in ("ab", "bc", "cd", "xa")]),
            lambda: ledger.append(win("d", "a", "2024-03-05", pool="e", id="late")),
            lambda: ledger.ban("x", reason="cheating"),
            lambda: ledger.void("late", pool="e"),
            lambda: ledger.merge("d", into="b"),
            lambda: ledger.unban("x"),
            lambda: ledger.rename("a", "z"),
            lambda: ledger.tick("2024-04-09"),
            lambda: (ledger.rename("z", "y"), ledger.ban("x", reason="cheating"), mirror.step(), ledger.erase("y")),
        ):
            before = boards()
            change()
            mirror.step()  # the next change may come between two pages
            assert mirror.ratings() == boards() != before


def test_the_log_comes_in_pages(closed_site):
    link, rows, more = "/v1/events?limit=7", [], True
    while more:
        page = ok(closed_site.admin.get(link))
        rows, link, more = rows + page["rows"], page["next"], page["more"]
        assert len(page["rows"]) <= 7
    assert [row["position"] for row in rows] == list(range(1, closed_site.ledger.position + 1))
    assert ok(closed_site.admin.get(link))["rows"] == []


@pytest.mark.parametrize("feed", ["events", "changes"])
@pytest.mark.parametrize("source", ["this server", "another process"])
def test_waiters_get_the_news(closed_site, own_pool, feed, source):
    closed_site.ledger.append(pool(name=(name := own_pool.replace("test", "own"))))
    line = f"GET /v1/{feed}?after={closed_site.ledger.position}&wait=60"
    calls = [begin(closed_site.server, closed_site.keys["admin"], line) for _ in range(60)]  # more than any threads
    eventually(lambda: metric(closed_site.reader, WAITING) == 60)
    game = win("ana", "bo", pool=name)
    ok(post(closed_site.service, game)) if source == "this server" else closed_site.ledger.append(game)
    for status, text in map(finish, calls):
        assert (status, name in text) == (200, True)


def test_an_event_that_moves_nobody_is_no_news_and_a_wait_ends(closed_site, own_pool):
    end = closed_site.ledger.position
    call = begin(closed_site.server, closed_site.keys["reader"], f"GET /v1/changes?after={end}&wait=60")
    eventually(lambda: metric(closed_site.reader, WAITING) == 1)
    ok(post(closed_site.service, win("ana", "bo", pool=own_pool, rated=False)))
    quiet = ok(closed_site.reader.get(f"/v1/changes?after={end}&wait=0.3"))
    assert (quiet["rows"], quiet["next"]) == ([], f"/v1/changes?after={end + 1}&limit=1000&wait=0.3")
    ok(post(closed_site.service, win("ana", "bo", pool=own_pool)))
    assert '"rating":1516' in finish(call)[1]


def test_a_key_that_is_revoked_while_it_waits_gets_no_news(closed_site, own_pool):
    key = closed_site.ledger.create_key("waiting", "reader")
    call = begin(closed_site.server, key, f"GET /v1/changes?after={closed_site.ledger.position}&wait=60")
    eventually(lambda: metric(closed_site.reader, WAITING) == 1)
    closed_site.ledger.revoke_key("waiting")
    ok(post(closed_site.service, win("ana", "bo", pool=own_pool)))
    assert finish(call)[0] == 401
