"""Posting events."""

import json
import socket
from concurrent.futures import ThreadPoolExecutor

import pytest

from ledger.server import limits
from tests.server.calls import begin, finish, ok, post, problem
from tests.support import DAY, match, opening, pool, win


def moves(answer):
    return [(row["player"], row["before"], row["after"]) for row in answer["changes"]]


def test_a_result_is_answered_with_the_new_ratings_and_so_is_its_retry(closed_site):
    game = win("new1", "new2", None, pool="chess", clock={"base": 300, "increment": 0})
    first, again = (ok(post(closed_site.service, game)) for _ in range(2))
    assert [(row["player"], row["pool"], row["category"], row["before"], row["after"]) for row in first["changes"]] == [
        ("new1", "chess", "blitz", 1500, pytest.approx(1651.602, abs=1e-3)),
        ("new2", "chess", "blitz", 1500, pytest.approx(1348.398, abs=1e-3)),
    ]
    assert (first["appended"], first["duplicates"], first["position"]) == (1, 0, closed_site.ledger.position)
    assert again == first | {"appended": 0, "duplicates": 1, "outliers": []}
    assert closed_site.ledger.log(id=game["id"]).rows[0]["by"] == "service"


def test_a_conflict_is_409_and_a_refusal_422_and_neither_stores_anything(closed_site, own_pool):
    end = ok(post(closed_site.service, win("a", "b", pool=own_pool, id="g")))["position"]
    good = win("c", "d", pool=own_pool)
    assert (
        "other content"
        in problem(post(closed_site.service, [good, win("b", "a", pool=own_pool, id="g")]), 409)["detail"]
    )
    refusal = problem(post(closed_site.service, [good, win("a", "b", pool=own_pool, ratde=False)]), 422)
    assert refusal["errors"] == [{"line": 2, "field": "ratde", "cause": "unknown field; did you mean 'rated'?"}]
    assert closed_site.ledger.position == end


def test_a_dry_run_answers_alike_and_stores_nothing(closed_site, own_pool):
    game, end = win("a", "b", pool=own_pool), closed_site.ledger.position
    trial = ok(post(closed_site.service, game, dry_run=True))
    assert "did you mean 'dry_run'" in problem(post(closed_site.service, game, dryrun=True), 422)["detail"]
    assert trial["position"] == closed_site.ledger.position == end
    assert moves(trial) == moves(ok(post(closed_site.service, game))) == [("a", 1500, 1516), ("b", 1500, 1484)]


def test_a_verdict_is_answered_with_whom_it_moves(closed_site, own_pool):
    ok(post(closed_site.service, [win("cheat1", "v1", pool=own_pool), win("cheat1", "v2", pool=own_pool)]))
    ban = {"type": "ban", "player": "cheat1", "reason": "cheating"}
    cut = ok(post(closed_site.admin, ban, dry_run=True, limit=1))
    assert moves(cut) == [("v1", 1484, 1500)]
    assert (cut["correction"]["moved"], cut["correction"]["gained"], cut["correction"]["lost"]) == (2, 2, 0)
    assert moves(ok(post(closed_site.admin, ban))) == [("v1", 1484, 1500), ("v2", pytest.approx(1484.7363), 1500)]


def test_results_at_one_instant_all_count_and_a_refusal_fails_alone(closed_site, own_pool):
    games = [win("hub", f"x{n}", None, pool=own_pool if n % 4 else "nowhere") for n in range(40)]
    with ThreadPoolExecutor(20) as threads:
        answers = list(threads.map(lambda game: post(closed_site.service, game), games))
    assert [answer.status_code for answer in answers] == [422, 200, 200, 200] * 10
    steps = sorted(moves(answer.json())[0][1:] for answer in answers if answer.is_success)
    assert [before for before, _ in steps] == [1500, *(after for _, after in steps[:-1])]
    assert ok(closed_site.reader.get("/v1/players/hub"))["rows"][0]["rating"] == steps[-1][1]


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (b"", "not valid JSON"),
        (b'{"type": "game"', "not valid JSON"),
        (b'{"id": "\xff"}', "not valid JSON"),
        (b'{"type": "ban", "player": "ana", "reason": "abuse", "note": "\\ud800"}', "not valid JSON"),
        (b"[" * 100_000, "recursion limit"),
        (b"[[]]", "must be a JSON object"),
        (b"null", "must be a JSON object"),
        (b'{"type": ["game"]}', "unknown type"),
        (b'{"type": "tick"}', "unknown type"),
        (json.dumps(match({"a": float("nan"), "b": 0}, pool="club")), "players[0].score: must be a finite number"),
        (json.dumps(win("a" * 201, "b", pool="club")), "longer than 200"),
        (json.dumps(match({f"p{n}": n for n in range(1001)}, pool="club")), "at most 1,000"),
        (json.dumps({"type": "ban", "player": "ana", "reason": "abuse", "note": "x" * 2001}), "at most 2,000"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 50 else "",
)
def test_a_bad_body_is_refused_with_its_cause(closed_site, body, cause):
    assert cause in problem(closed_site.admin.post("/v1/events", content=body), 422)["detail"]


def test_a_body_saved_on_windows_is_taken(closed_site, own_pool):
    body = json.dumps(win("a", "b", pool=own_pool), indent=1).replace("\n", "\r\n").encode("utf-8-sig")
    assert ok(closed_site.service.post("/v1/events", content=body))["appended"] == 1


def test_a_batch_may_reach_the_limit_but_not_pass_it(closed_site, own_pool):
    games = [win("a", "b", pool=own_pool, rated=False) for _ in range(limits.EVENTS + 1)]
    assert "10,000" in problem(post(closed_site.service, games), 413)["detail"]
    assert ok(post(closed_site.service, games[1:], dry_run=True))["appended"] == limits.EVENTS


@pytest.mark.parametrize(("key", "status"), [("service", 413), ("reader", 403), ("unknown", 401)])
def test_a_large_body_is_refused_before_it_is_sent(closed_site, key, status):
    call = begin(closed_site.server, closed_site.keys.get(key, "x"), "POST /v1/events", length=limits.BODY_BYTES + 1)
    assert finish(call)[0] == status


def test_a_large_body_of_unstated_length_is_cut_off(closed_site):
    chunks = (b" " * 2**20 for _ in range(9))
    assert "8 MiB" in problem(closed_site.service.post("/v1/events", content=chunks), 413)["detail"]


def test_headers_without_end_are_cut_off(closed_site):
    connection = socket.create_connection(("127.0.0.1", closed_site.server.port), timeout=60)
    connection.sendall(b"GET /healthz HTTP/1.1\r\nX-Long: ".ljust(limits.HEADER_BYTES + 1, b"x"))
    status, text = finish(connection)
    assert (status, "at most 64 KiB" in text) == (400, True)


def test_the_consoles_forms_have_a_limit_too(closed_site):
    assert finish(begin(closed_site.server, "x", "POST /sign-in", length=limits.FORM_BYTES + 1))[0] == 413


def test_an_admin_is_told_all_that_a_verdict_does_and_can_ask_again_later(closed_site, own_pool):
    admin, games = closed_site.admin, [win("told-x", "told-y", at, pool=own_pool, id=at) for at in (DAY, "2014-01-01")]
    ok(post(closed_site.service, games[0]))
    assert ok(post(closed_site.service, games[1]))["outliers"] == [
        {"event": "2014-01-01", "pool": own_pool, "day": "2014-01-01"}
    ]
    ban = {"type": "ban", "player": "told-x", "reason": "cheating"}
    banned = ok(post(admin, ban))
    (position,), consequences = banned["undoable"], banned["correction"]["consequences"]
    assert [each["kind"] for each in consequences] == ["strikes", "strikes", "closes", "leaves", "leaves"]
    assert ok(post(admin, ban))["correction"]["duplicate"]
    later = ok(admin.get(f"/v1/verdicts/{position}"))
    assert (later["consequences"], later["rows"]) == (consequences, banned["changes"])
    assert ok(post(admin, {"type": "undo", "target": position}))["correction"]["lost"] == 1


def test_a_service_is_told_only_the_moves_of_a_late_tally(closed_site):
    closed_site.ledger.append(pool("tsr", "late-votes"))
    tally = {"type": "tally", "pool": "late-votes", "tournament": "t", "played": "e4", "votes": {"v": "e4", "w": "d4"}}
    closing = {"type": "tournament", "id": "t", "pool": "late-votes", "format": "5min", "players": []}
    openings = [opening(name, 1500, 50, None, pool="late-votes") for name in "vw"]
    closed_site.ledger.append([*openings, *(tally | {"id": f"m{number}"} for number in range(9)), closing])
    closed_site.ledger.set_rules({"min_games": 1}, pool="late-votes")
    for role, kinds in (("admin", ["joins"]), ("service", [])):
        correction = ok(post(getattr(closed_site, role), tally | {"id": "m9"}, dry_run=True))["correction"]
        assert (correction["moved"], [each["kind"] for each in correction["consequences"]]) == (2, kinds)
