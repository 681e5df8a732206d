"""The role `scorer`, and a service's key that may send more."""

import pytest

from projections.errors import Refused
from tests.server.calls import ok, post, problem
from tests.support import opening, ratings, run, run_json, win


def test_a_scorer_reads_and_sends_games_alone(closed_site, own_pool):
    scorer = closed_site.server.client(closed_site.ledger.create_key(own_pool, "scorer", [own_pool]))
    assert ok(post(scorer, win("s1", "s2", pool=own_pool, id="g")))["appended"] == 1
    assert len(ok(scorer.get(f"/v1/pools/{own_pool}/leaderboard"))["rows"]) == 2
    for event in (
        {"type": "name", "player": "s1", "name": "Rude"},
        {"type": "guest_left", "player": "s1"},
        win("s2", "s1", pool=own_pool, replaces="g"),
        win("s2", "s1", pool="club"),
    ):
        problem(post(scorer, event), 403)
    problem(scorer.get("/v1/verdicts"), 403)


def test_a_service_may_void_one_result_and_seed_an_account_in_its_own_pools(closed_site, own_pool):
    options = (
        "--role",
        "service",
        "--pool",
        own_pool,
        "--may",
        "void",
        "--may",
        "opening",
        "--db",
        closed_site.server.db,
    )
    service = closed_site.server.client(run_json("key", "create", own_pool, *options)["key"])
    end = ok(post(service, [opening("m1", 1700, pool=own_pool), win("m1", "m2", pool=own_pool, id="g")]))["position"]
    for event in (
        {"type": "void", "batch": end},
        {"type": "void", "pool": "club", "target": "g1"},
        {"type": "unvoid", "pool": own_pool, "target": "g"},
        opening("m3", 1700, pool="club"),
    ):
        problem(post(service, event), 403)
    assert ok(post(service, {"type": "void", "pool": own_pool, "target": "g"}))["correction"]["consequences"] == []
    assert ratings(closed_site.ledger, own_pool) == {"m1": 1700}
    assert "opening, void" in run("key", "list", "--db", closed_site.server.db).stdout


def test_a_service_may_adjust_only_if_its_key_says_so(closed_site, own_pool):
    allowed = closed_site.server.client(closed_site.ledger.create_key(own_pool, "service", may=["adjustment"]))
    ok(post(allowed, win("d1", "d2", pool=own_pool)))
    penalty = {"type": "adjustment", "pool": own_pool, "player": "d1", "points": -15, "note": "private-note"}
    problem(post(closed_site.service, penalty), 403)
    ok(post(allowed, penalty))
    assert ratings(closed_site.ledger, own_pool)["d1"] == 1501
    for page in ("history", "statement"):
        assert "private-note" not in str(ok(allowed.get(f"/v1/players/d1/{page}")))


@pytest.mark.parametrize(
    ("role", "may", "cause"), [("service", "ban", "opening, void, and not 'ban'"), ("scorer", "void", "only a service")]
)
def test_other_rights_cannot_be_given(ledger, role, may, cause):
    with pytest.raises(Refused, match=cause):
        ledger.create_key("k", role, may=[may])


def test_one_pool_or_right_need_not_be_in_a_list(ledger):
    ledger.create_key("k", "service", "arena", may="void")
    ledger.invite_scorer("s", "arena")
    keys = ledger.keys()
    assert [(key.pools, key.may) for key in keys] == [(["arena"], ["void"]), (["arena"], [])]
