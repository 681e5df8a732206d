import math
from datetime import date, timedelta
from types import SimpleNamespace

import pytest
from pytest import approx

from projections.systems import glicko
from projections.systems.glicko2 import GLICKO2
from tests.support import draw, loss, match, opening, pool, ratings, standing, win

RULES = SimpleNamespace(**GLICKO2.defaults)


def test_glickmans_example():
    evidence, after = glicko.NO_EVIDENCE, SimpleNamespace()
    for rating, deviation, score in ((1400, 30, 1), (1550, 100, 0), (1700, 300, 0)):
        evidence = glicko.meet(evidence, 1500 - rating, deviation, score, 1, RULES)
    glicko.update(SimpleNamespace(rating=1500, deviation=200, volatility=0.06, day=0), after, evidence, 0, 1, RULES)
    assert (after.rating, after.deviation) == approx((1464.051, 151.517), abs=5e-4)
    assert after.volatility == approx(0.059996, abs=5e-7)


def test_glickmans_example_through_events(ledger):
    """A tournament is one step, and a field weight of 3 gives each of three comparisons the paper's weight of 1."""
    field = {"me": (1500, 200, 50), "a": (1400, 30, 10), "b": (1550, 100, 70), "c": (1700, 300, 90)}
    entrants = [{"id": name, "votes": 10, "agreement": agreement} for name, (*_, agreement) in field.items()]
    ledger.append([pool("tsr", field_weight=3), *(opening(name, *values[:2]) for name, values in field.items())])
    ledger.append(
        {"type": "tournament", "id": "t", "pool": "p", "format": "5min", "at": "2024-03-01", "players": entrants}
    )
    me = standing(ledger, "me")
    assert (me.rating, me.deviation) == approx((1464.051, 151.517), abs=5e-4)
    assert me.volatility == approx(0.059996, abs=5e-7)


IDLE = {60: (66, 83, 116, 152, 208, 288), 100: (104, 115, 141, 172, 223, 299)}


@pytest.mark.parametrize("deviation", IDLE)
def test_idle_growth(deviation):
    grown = [glicko.grown(deviation, 0.06, days, RULES) for days in (7, 30, 90, 180, 365, 730)]
    assert grown == approx(IDLE[deviation], abs=0.5)


@pytest.mark.parametrize(
    ("deviation", "days", "grown"), [(60, 7, 66), (60, 730, 288), (100, 90, 141), (100, 5000, 350)]
)
def test_an_idle_player_is_rated_like_an_active_one_with_the_grown_deviation(ledger, deviation, days, grown):
    then = date(2024, 3, 1) - timedelta(days)
    ledger.append(
        [pool("glicko2", period_days=1), opening("idle", 1500, deviation, at=then), opening("active", 1500, grown)]
    )
    ledger.append([win("idle", "x"), win("active", "y")])
    idle, active = standing(ledger, "idle"), standing(ledger, "active")
    assert (idle.rating, idle.deviation) == approx((active.rating, active.deviation), abs=0.5)


@pytest.mark.parametrize(("deviation", "games"), [(60, 10), (200, 14)])
def test_a_new_player_settles(ledger, deviation, games):
    ledger.append([pool("glicko2"), *(opening(f"o{n}", 1500, deviation) for n in range(games))])
    ledger.append([draw("new", f"o{n}") for n in range(games - 1)])
    assert standing(ledger, "new").rank is None
    assert "you are listed at ±110 or less" in standing(ledger, "new").unlisted
    ledger.append(draw("new", f"o{games - 1}"))
    assert standing(ledger, "new").rank == 1


def test_three_players_share_the_weight_of_one_game(ledger):
    ledger.append([pool("glicko2"), match({"a": 3, "b": 2, "c": 1}), win("x", "y")])
    board = ratings(ledger)
    assert (board["a"], board["b"], board["c"]) == approx((board["x"], 1500, board["y"]))


def is_sane(row):
    return math.isfinite(row.rating) and 45 <= row.deviation <= 350 and 0 < row.volatility <= 0.1


@pytest.mark.parametrize("giant", [8000, 1_000_000])
def test_an_impossible_upset_stays_finite(ledger, giant):
    ledger.append([pool("glicko2"), opening("giant", giant, 30), opening("small", 1500, 30), loss("giant", "small")])
    assert is_sane(standing(ledger, "giant"))
    assert is_sane(standing(ledger, "small"))
    assert giant - 20 < standing(ledger, "giant").rating < giant


def test_endless_upsets_stay_bounded(ledger):
    ledger.append([pool("glicko2"), opening("a", 2500, 30), opening("b", 1500, 30)])
    ledger.append(win(*("ab" if n % 2 else "ba")) for n in range(200_000))
    for row in (standing(ledger, "a"), standing(ledger, "b")):
        assert is_sane(row)
        assert 1400 < row.rating < 2600
        assert row.games == 200_000


@pytest.mark.parametrize(("params", "played"), [({}, "2024-05-30"), ({"period_days": 1}, "2024-03-04")])
def test_glicko2_counts_idle_time_in_periods_of_thirty_days(ledger, params, played):
    ledger.append([pool("glicko2", **params), opening("a", 1700, 60), opening("b", 1500, 150), win("a", "b", played)])
    row = standing(ledger, "a")
    assert (row.rating, row.deviation) == approx((1705.365, 62.860), abs=5e-4)
