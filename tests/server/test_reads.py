"""Reading over HTTP."""

from urllib.parse import quote

import pytest

from tests.server.calls import metric, ok, post, problem
from tests.support import opening, pool, run_json, win


@pytest.mark.parametrize(
    ("path", "command"),
    [
        ("pools/chess/leaderboard?all=true&category=blitz", "leaderboard --pool chess --all --category blitz"),
        ("pools/club/rules", "rules show --pool club"),
        ("pools/turbo/tournaments/t1", "tournament t1 --pool turbo"),
        ("players/ana?at=2024-03-02", "player ana --at 2024-03-02"),
        ("players/ana/history?position=10", "history ana --position 10"),
        ("players/bo/statement?pool=club", "explain bo --pool club"),
    ],
)
def test_a_route_answers_as_its_command_does(closed_site, path, command):
    answer = ok(closed_site.admin.get(f"/v1/{path}"))
    assert answer["rows"]
    assert answer == run_json(*command.split(), "--db", closed_site.server.db)


def test_ranks_and_ties_hold_across_pages(closed_site, own_pool):
    ratings = {"te": 1600, "td": 1700, "tc": 1700, "tb": 1700, "ta": 1500, "tf": 1800, "tg": 1600}
    ok(post(closed_site.admin, [opening(name, rating, pool=own_pool) for name, rating in ratings.items()]))

    def page(**query):
        rows = ok(closed_site.reader.get(f"/v1/pools/{own_pool}/leaderboard", params=query))["rows"]
        return [f"{row['rank']} {row['player']}" for row in rows]

    pages = [page(limit=2, offset=offset) for offset in range(0, 10, 2)]
    assert pages == [["1 tf", "2 tb"], ["2 tc", "2 td"], ["5 te", "5 tg"], ["7 ta"], []]
    assert page(limit=3, around="td") == ["2 tc", "2 td", "5 te"]


@pytest.mark.parametrize("name", ["a/b?c#d", "..", ".", "x/history", "50%25 + ½", " spaced ", "/", "Żółć"])
def test_any_id_can_be_asked_for(closed_site, name):
    ok(post(closed_site.admin, [pool(name=name), win(name, "x", pool=name)]))
    encoded = quote(name, safe="").replace(".", "%2E")
    assert ok(closed_site.reader.get(f"/v1/players/{encoded}"))["status"] == "active"
    assert ok(closed_site.reader.get(f"/v1/players/{encoded}/history"))["player"] == name
    assert ok(closed_site.reader.get("/v1/players/-", params={"player": name}))["player"] == name
    assert ok(closed_site.reader.get(f"/v1/pools/{encoded}/leaderboard"))["rows"][0]["player"] == name


def test_both_kinds_of_time(closed_site, own_pool):
    first = ok(post(closed_site.service, win("early", "b", "2024-03-01T10:00Z", pool=own_pool, id="g")))["position"]
    recorded = closed_site.ledger.log(pool=own_pool, id="g").rows[0]["recorded"]
    ok(post(closed_site.service, win("late", "c", "2024-02-01", pool=own_pool)))

    def players(query):
        return {
            row["player"] for row in ok(closed_site.reader.get(f"/v1/pools/{own_pool}/leaderboard?{query}"))["rows"]
        }

    assert players("at=2024-02-29") == players("at=2024-03-01T10:30:00+01:00") == {"late", "c"}
    assert players(f"position={first}") == players(f"known_at={recorded.isoformat()}") == {"early", "b"}


def test_predict_and_versus(closed_site, own_pool):
    ok(post(closed_site.service, win("ana", "bo", pool=own_pool)))
    ana, _ = ok(closed_site.reader.get(f"/v1/pools/{own_pool}/predict?first=ana&second=bo"))["rows"]
    # 1516 against 1484: 1 ÷ (1 + 10^(−32 ÷ 400)) = 0.54592, and a win pays 32 × 0.45408.
    assert (ana["expected"], ana["win"]) == pytest.approx((0.54592, 14.5305), abs=1e-4)
    (record,) = ok(closed_site.reader.get(f"/v1/players/bo/versus?opponent=ana&pool={own_pool}"))["rows"]
    assert (record["games"], record["losses"], record["change"]) == (1, 1, -16)


def test_search(closed_site, own_pool):
    ok(post(closed_site.service, win("MacQuux", "quux", pool=own_pool)))
    assert ok(closed_site.reader.get("/v1/players?q=QUU"))["rows"] == [
        {"player": id, "name": None} for id in ("quux", "MacQuux")
    ]


@pytest.mark.parametrize(
    ("path", "status", "cause"),
    [
        ("/v1/players/absent", 404, "no player 'absent'"),
        ("/v1/players/%00", 422, "control character"),
        ("/v1/players/a/b", 404, "write / as %2F"),
        ("/v1/pools/clubb/leaderboard", 404, "did you mean 'club'"),
        ("/v1/pools/chess/leaderboard?category=bliz", 404, "did you mean 'blitz'"),
        ("/v1/pools/club/leaderboard?limit=10001", 422, "limit: must be less than or equal to 10000"),
        ("/v1/pools/club/leaderboard?at=yesterday", 422, "at: 'yesterday' is not an ISO 8601 time"),
        ("/v1/pools/club/leaderboard?know_at=2024-01-01", 422, "did you mean 'known_at'"),
        ("/v1/pools/club/leaderboard?limit=1&limit=2", 422, "limit: is given twice"),
        ("/v1/pools/club/leaderboard?position=99999999", 422, "the end of the log"),
        ("/v1/changes?after=99999999", 422, "after: must be from 0"),
        ("/v1/changes?wait=61", 422, "wait: must be less"),
        ("/v1/changes?wait=nan", 422, "wait: must be"),
    ],
)
def test_a_wrong_call_is_told_its_cause(closed_site, path, status, cause):
    assert cause in problem(closed_site.reader.get(path), status)["detail"]


def test_a_wrong_method_is_told_the_right_ones(closed_site):
    response = closed_site.admin.delete("/v1/events")
    problem(response, 405)
    assert {"GET", "POST"} <= set(response.headers["allow"].split(", "))


def test_metrics_tell_the_consoles_pages_apart(closed_site):
    name = 'ledger_request_seconds_count{method="GET",route="/sign-in",status="200"}'
    before = metric(closed_site.reader, name)
    closed_site.nobody.get("/sign-in")
    assert metric(closed_site.reader, name) == before + 1


def test_metrics_count_events_and_requests(closed_site, own_pool):
    names = [f'ledger_events_total{{outcome="{outcome}"}}' for outcome in ("appended", "duplicate", "refused")]
    names.append('ledger_request_seconds_count{method="POST",route="/v1/events",status="200"}')
    before = [metric(closed_site.reader, name) for name in names]
    games = [win("a", "b", pool=own_pool) for _ in range(3)]
    for events, dry_run in ((games, True), (games, False), (games[:2], False), (win("a", "b", pool="none"), False)):
        post(closed_site.service, events, dry_run=dry_run)
    assert [metric(closed_site.reader, name) - was for name, was in zip(names, before, strict=True)] == [3, 2, 1, 3]
