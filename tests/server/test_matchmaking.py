"""The routes that a matchmaker calls."""

import math

from pytest import approx

from tests.server.calls import ok, problem
from tests.support import opening, win


def test_ratings_forecasts_and_a_split(closed_site, own_pool):
    ratings = {"m1": 1700, "m2": 1500, "m3": 1450}
    closed_site.ledger.append([opening(*pair, pool=own_pool) for pair in ratings.items()])
    client, path = closed_site.reader, f"/v1/pools/{own_pool}"
    assert ok(client.get(f"{path}/ratings", params={"player": ["m3", "a&b"]}))["rows"] == [
        {"player": "m3", "rating": 1450, "deviation": None, "games": 0, "closed": False},
        {"player": "a&b", "rating": 1500, "deviation": None, "games": 0, "closed": False},
    ]
    games = [{"sides": [["m1", "m2"], ["new", "other"]]}, {"sides": [["m2"], ["new"], ["other"]], "neutral": True}]
    two, three = ok(client.post(f"{path}/predict", json={"games": games}))["rows"]
    wins = 1 / (1 + 10**-0.25)
    assert (two.pop("first_chance"), three.pop("first_chance")) == (approx([wins, 1 - wins]), approx([1 / 3] * 3))
    assert two == {"expected": approx([wins, 1 - wins]), "chances": approx({"win": wins, "draw": 0, "loss": 1 - wins})}
    assert three == {"expected": [0.5] * 3, "chances": None}
    split = ok(client.post(f"{path}/balance", json={"players": [*ratings, "new"], "together": None}))
    assert (split["sides"], split["newcomers"]) == ([["m1", "m3"], ["m2", "new"]], ["new"])


def test_the_limits_are_served_and_one_more_is_refused(closed_site):
    client, ids = closed_site.reader, [f"{number:036}" for number in range(1001)]
    assert len(ok(client.get("/v1/pools/club/ratings", params={"player": ids[:1000]}))["rows"]) == 1000
    assert "at most 1,000" in problem(client.get("/v1/pools/club/ratings", params={"player": ids}), 422)["detail"]
    games = [{"sides": [ids[:5], ids[5:10]]}] * 10_001
    assert len(ok(client.post("/v1/pools/club/predict", json={"games": games[1:]}))["rows"]) == 10_000
    assert "at most 10,000" in problem(client.post("/v1/pools/club/predict", json={"games": games}), 422)["detail"]


def test_a_bad_body_is_refused_with_the_field(closed_site):
    def field(body):
        return problem(closed_site.reader.post("/v1/pools/club/balance", content=body), 422)["errors"][0]["field"]

    assert [field(body) for body in ("", "[]", "{}", '{"players": ["a", "b"], "pool": "x"}')] == [
        None,
        None,
        "players",
        "pool",
    ]


def test_a_key_that_was_revoked_forecasts_no_more(closed_site):
    client = closed_site.server.client(closed_site.ledger.create_key("matchmaker", "reader"))
    ok(client.post("/v1/pools/club/predict", json={"games": []}))
    closed_site.ledger.revoke_key("matchmaker")
    problem(client.post("/v1/pools/club/predict", json={"games": []}), 401)


def test_a_race_and_the_analyses_over_http(closed_site, own_pool):
    closed_site.ledger.append([win("r1", "r2", day, pool=own_pool) for day in ("2024-01-01", "2024-02-01")])

    def get(route, **query):
        return ok(closed_site.admin.get(f"/v1/pools/{own_pool}/{route}", params=query))

    race = get("predict", first="r1", second="r2", other=["r3", "r4"], newcomers=True, context="rain")
    assert (race["newcomers"], sum(row["first_chance"] for row in race["rows"])) == (["r3", "r4"], approx(1))
    moves = get("diff", limit=1, **{"from": "2024-01-15"})
    assert (moves["total"], [(row["player"], row["before"]) for row in moves["rows"]]) == (2, [("r1", 1516)])
    assert [row["what_if_rating"] for row in get("what-if", param="k=10", at="2024-01-15")["rows"]] == [1505, 1495]
    best, worst = get("backtest", param="k=0,32")["rows"]
    assert (best["k"], worst["log_loss"]) == (32, approx(math.log(2)))
    assert [(row["rules"], row["games"]) for row in get("tune", param="k")["rows"]] == [("current", 1), ("tuned", 1)]
    refusal = closed_site.admin.get(f"/v1/pools/{own_pool}/what-if", params={"param": "k"})
    assert "is not NAME=NUMBER" in problem(refusal, 422)["detail"]
