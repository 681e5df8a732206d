"""Who may do what."""

import json

import pytest

from tests.server.calls import ok, post, problem
from tests.serving import eventually
from tests.support import match, pool, run, run_json, win

CALLERS = ("nobody", "reader", "service", "admin")
# Each route, a call to it, and the least caller: on a closed server, and on a public one.
ROUTES = {
    "GET /healthz": ("", "nobody", "nobody"),
    "GET /metrics": ("", "reader", "reader"),
    "POST /v1/events": ("", "service", "service"),
    "GET /v1/events": ("", "admin", "admin"),
    "GET /v1/changes": ("", "reader", "reader"),
    "GET /v1/corrections": ("", "reader", "reader"),
    "GET /v1/systems": ("", "reader", "reader"),
    "GET /v1/verdicts": ("", "admin", "admin"),
    "GET /v1/verdicts/{position}": ("/v1/verdicts/2", "admin", "admin"),
    "GET /v1/players/{id}/struck": ("/v1/players/ana/struck", "admin", "admin"),
    "GET /v1/cases": ("", "admin", "admin"),
    "GET /v1/players/{id}/case": ("/v1/players/ana/case", "admin", "admin"),
    "POST /v1/players/{id}/void": ("/v1/players/ana/void?opponent=bo&dry_run=true", "admin", "admin"),
    "POST /v1/verdicts/{position}/undo": ("/v1/verdicts/1/undo", "admin", "admin"),
    "GET /v1/pools/{pool}/suspects": ("/v1/pools/club/suspects", "admin", "admin"),
    "GET /v1/club": ("", "reader", "nobody"),
    "GET /v1/audit": ("", "admin", "admin"),
    "GET /v1/site": ("", "admin", "admin"),
    "GET /v1/imports": ("", "admin", "admin"),
    "POST /v1/players/{id}/rename": ("/v1/players/ana/rename?to=anna&dry_run=true", "admin", "admin"),
    "POST /v1/players/{id}/erase": ("/v1/players/ana/erase?dry_run=true", "admin", "admin"),
    "GET /v1/pools/{pool}/seasons": ("/v1/pools/club/seasons", "reader", "nobody"),
    "GET /v1/pools": ("", "reader", "nobody"),
    "GET /v1/pools/{pool}/rules": ("/v1/pools/club/rules", "reader", "nobody"),
    "GET /v1/pools/{pool}/leaderboard": ("/v1/pools/club/leaderboard", "reader", "nobody"),
    "GET /v1/pools/{pool}/games": ("/v1/pools/club/games", "reader", "nobody"),
    "GET /v1/pools/{pool}/games/{id}": ("/v1/pools/club/games/g1", "reader", "nobody"),
    "GET /v1/pools/{pool}/tournaments": ("/v1/pools/turbo/tournaments", "reader", "nobody"),
    "GET /v1/pools/{pool}/tournaments/{id}": ("/v1/pools/turbo/tournaments/t1", "reader", "nobody"),
    "GET /v1/pools/{pool}/predict": ("/v1/pools/club/predict?first=ana&second=bo", "reader", "reader"),
    "GET /v1/pools/{pool}/ratings": ("/v1/pools/club/ratings?player=ana&player=bo", "reader", "reader"),
    "GET /v1/pools/{pool}/hindsight": ("/v1/pools/club/hindsight", "reader", "nobody"),
    "GET /v1/pools/{pool}/diff": ("/v1/pools/club/diff?from=2024-01-01", "reader", "reader"),
    "GET /v1/pools/{pool}/what-if": ("/v1/pools/club/what-if?param=k=10", "admin", "admin"),
    "GET /v1/pools/{pool}/backtest": ("/v1/pools/club/backtest?param=k=10,20", "admin", "admin"),
    "GET /v1/pools/{pool}/tune": ("/v1/pools/series/tune?param=k", "admin", "admin"),
    "POST /v1/pools/{pool}/predict": ("/v1/pools/club/predict", "reader", "reader"),
    "POST /v1/pools/{pool}/balance": ("/v1/pools/club/balance", "reader", "reader"),
    "GET /v1/players/{id}/versus": ("/v1/players/ana/versus", "reader", "reader"),
    "GET /v1/players/{id}/partners": ("/v1/players/ana/partners", "reader", "reader"),
    "GET /v1/players": ("/v1/players?q=a", "reader", "reader"),
    "GET /v1/players/{id}": ("/v1/players/ana", "reader", "nobody"),
    "GET /v1/players/{id}/history": ("/v1/players/ana/history", "reader", "nobody"),
    "GET /v1/players/{id}/statement": ("/v1/players/ana/statement", "reader", "reader"),
}
BODIES = {
    "POST /v1/events": [],
    "POST /v1/pools/{pool}/predict": {"games": []},
    "POST /v1/pools/{pool}/balance": {"players": ["ana", "bo"]},
}


def test_the_table_has_every_route(closed_site):
    paths = ok(closed_site.nobody.get("/openapi.json"))["paths"]
    assert {f"{method.upper()} {path}" for path in paths for method in paths[path]} == set(ROUTES)


@pytest.mark.parametrize("route", ROUTES)
def test_each_route_with_no_key_and_with_each_role(closed_site, public_site, route):
    (method, pattern), (path, *least) = route.split(), ROUTES[route]
    for site, first in zip((closed_site, public_site), least, strict=True):
        for caller in CALLERS:
            response = getattr(site, caller).request(method, path or pattern, json=BODIES.get(route))
            if CALLERS.index(caller) >= CALLERS.index(first):
                assert response.status_code == (404 if pattern.endswith("/undo") else 200), (caller, response.text)
            else:
                problem(response, 401 if caller == "nobody" else 403)
        if pattern != "/healthz":
            wrong = site.nobody.request(method, path or pattern, headers={"Authorization": "Bearer rl_wrong"})
            assert (wrong.status_code, wrong.headers["www-authenticate"]) == (401, "Bearer")


def test_the_key_is_checked_before_the_request_is(closed_site):
    for path in ("/v1/players/absent", "/v1/pools/absent/leaderboard?limit=x", "/v1/pools?absent=1"):
        problem(closed_site.nobody.get(path), 401)


@pytest.mark.parametrize(
    "event",
    [
        pool(name="mine"),
        {"type": "rules", "pool": "club", "params": {"k": 1}},
        {"type": "opening", "pool": "club", "player": "new", "rating": 3000},
        {"type": "ban", "player": "ana", "reason": "abuse"},
        {"type": "unban", "player": "ana"},
        {"type": "clear", "player": "ana"},
        {"type": "void", "pool": "club", "target": "g1"},
        {"type": "unvoid", "pool": "club", "target": "g1"},
        {"type": "merge", "player": "ana", "into": "bo"},
        {"type": "unmerge", "player": "ana"},
        win("bo", "ana", pool="club", replaces="g1"),
    ],
    ids=lambda event: event["type"],
)
def test_a_service_sends_only_results(closed_site, event):
    end = closed_site.ledger.position
    for dry_run in (False, True):
        refusal = problem(post(closed_site.service, [win("x", "y", pool="club"), event], dry_run=dry_run), 403)
        assert refusal["errors"][0]["line"] == 2
    assert closed_site.ledger.position == end


def test_a_revoked_key_stops_at_once(closed_site):
    db = closed_site.server.db
    secret = run_json("key", "create", "short-lived", "--role", "service", "--db", db)["key"]
    others = [closed_site.server.client(closed_site.ledger.create_key(f"brief{n}", "service")) for n in range(3)]
    clients = [closed_site.server.client(secret), *others]
    for client in clients:
        ok(post(client, []))
    run("key", "revoke", "short-lived", "--db", db)
    for n in range(3):
        closed_site.ledger.revoke_key(f"brief{n}")
    end = closed_site.ledger.position
    problem(post(clients[0], win("x", "y", pool="club")), 401)
    problem(post(clients[1], pool()), 401)
    problem(clients[2].post("/v1/events", content="{"), 401)
    problem(clients[3].get("/v1/pools"), 401)
    assert closed_site.ledger.position == end
    listed = run("key", "list", "--db", db, "--format", "json").stdout
    assert secret not in listed
    assert next(key["revoked"] for key in json.loads(listed)["rows"] if key["name"] == "short-lived")


class TestALimitedKey:
    @pytest.fixture
    def limited(self, closed_site, own_pool):
        return closed_site.server.client(closed_site.ledger.create_key(own_pool, "service", [own_pool, "chess2"]))

    def test_it_writes_to_its_own_pools_only(self, limited, own_pool):
        assert {row["pool"] for row in ok(post(limited, win("ana", "bo", pool=own_pool)))["changes"]} == {own_pool}
        there, absent = (problem(post(limited, win("ana", "bo", pool=name)), 403) for name in ("club", "clubs"))
        assert there == absent
        assert "chess'" not in problem(post(limited, win("ana", "bo", pool="chess2")), 422)["detail"]

    def test_it_reads_as_if_there_were_no_other_pools(self, closed_site, limited, own_pool):
        ok(post(limited, win("ana", "bo", pool=own_pool)))
        for path in (
            "pools",
            "changes",
            "players/ana",
            "players/ana/history",
            "players/ana/statement",
            "players/ana/versus",
        ):
            assert {row["pool"] for row in ok(limited.get(f"/v1/{path}"))["rows"]} == {own_pool}, path
        for path in ("pools/club/leaderboard", "pools/club/rules?position=9", "players/ana?pool=club"):
            assert "did you mean" not in problem(limited.get(f"/v1/{path}"), 404)["detail"]
        assert len({row["pool"] for row in ok(closed_site.reader.get("/v1/players/ana"))["rows"]}) > 1

    def test_a_guest_leaves_only_if_it_has_every_pool_with_guests(self, closed_site, limited):
        seats = [{"id": "visitor", "score": 1, "guest": True}, {"id": "host", "score": 0}]
        ok(post(closed_site.service, match({}, pool="lobby", players=seats)))
        leaving = {"type": "guest_left", "player": "visitor"}
        assert "lobby" not in problem(post(limited, leaving), 403)["detail"]
        lobby = closed_site.server.client(closed_site.ledger.create_key("lobby", "service", ["lobby"]))
        assert [(row["before"], row["after"]) for row in ok(post(lobby, leaving))["changes"]] == [(1580, 1500)]


def test_the_public_cannot_tell_why_an_account_was_closed(public_site):
    ledger = public_site.ledger
    ledger.append([win(name, "victim", pool="club") for name in ("one", "two")])
    ledger.ban("one", reason="cheating", note="engine use")
    ledger.ban("two", reason="underage", note="a child")
    for page in ("", "/history"):
        one, two = (ok(public_site.nobody.get(f"/v1/players/{name}{page}")) for name in ("one", "two"))
        assert one | {"player": "two"} == two
    card = ok(public_site.nobody.get("/v1/players/two"))
    assert (card["status"], card["reason"]) == ("closed", None)
    assert ok(public_site.reader.get("/v1/players/two"))["reason"] == "underage"
    assert "engine use" not in public_site.reader.get("/v1/players/victim/statement").text
    assert "engine use" in public_site.admin.get("/v1/players/victim/statement").text


def test_logs_are_json_and_hold_neither_keys_nor_players(closed_site):
    secret = closed_site.ledger.create_key("watched", "reader")
    client = closed_site.server.client(secret)
    client.get(f"/v1/players/Maud?key={secret}")
    client.get(f"/{secret}")
    client.get("/v1/pools", headers={"Authorization": f"Bearer {secret}x"})
    client.get("/v1/systems")

    def own_lines():
        lines = [line for line in map(json.loads, closed_site.server.log.splitlines()) if line.get("by") == "watched"]
        return len(lines) == 2 and [(line["route"], line["status"]) for line in lines]

    assert eventually(own_lines) == [("/v1/players/{id}", 422), ("/v1/systems", 200)]
    for text in (closed_site.server.log, client.get("/metrics").text):
        assert not any(word in text for word in ("Maud", secret, *closed_site.keys.values()))
