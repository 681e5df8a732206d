import math
from random import Random
from statistics import NormalDist

import pytest
from pytest import approx

from tests.support import DAY, draw, match, opening, pool, standing, win

TWO = [opening("a", 1700, 60), opening("b", 1500, 150)]
AFTER_100_DAYS = "2024-06-09"


def standings(ledger, players="ab", **when):
    rows = [standing(ledger, player, **when) for player in players]
    return [approx((row.rating, row.deviation), abs=5e-4) for row in rows]


@pytest.mark.parametrize(
    ("revision", "after"),
    [(2, [(1695.728, 59.370), (1526.703, 139.862)]), (1, [(1693.214, 58.973), (1542.413, 133.149)])],
)
def test_a_draw_is_half_a_win_and_was_a_measurement_of_no_gap(ledger, revision, after):
    ledger.append([pool("bayes", revision=revision), *TWO, draw("a", "b")])
    assert standings(ledger) == after


def test_many_draws_leave_the_expected_score_at_the_score(ledger):
    scores = [1] * 1000 + [0.5] * 2800 + [0] * 200
    Random(1).shuffle(scores)
    ledger.append([pool("bayes", drift=0), *(match({"a": score, "b": 0.5}) for score in scores), draw("a", "b")])
    assert ledger.history("a").rows[-1].expected == approx(0.6, abs=0.01)


@pytest.mark.parametrize(("weak", "gain"), [("", 5.150), ("cde", 5.173)])
def test_beating_weak_players_as_well_pays_no_less(ledger, weak, gain):
    openings = [opening("a", 1900, 60), opening("b", 1700, 60), *(opening(name, 900, 60) for name in weak)]
    ledger.append([pool("bayes"), *openings, match({"a": 2, "b": 1} | dict.fromkeys(weak, 0))])
    assert standing(ledger, "a").rating - 1900 == approx(gain, abs=5e-4)


def test_one_upset_of_a_large_field_pays_at_most_two_upsets(ledger):
    field = [f"strong{number}" for number in range(50)]
    openings = [opening("a", 900, 200), *(opening(name, 2100, 200) for name in field)]
    ledger.append([pool("bayes"), *openings, match({"a": 1} | dict.fromkeys(field, 0))])
    assert standing(ledger, "a").rating - 900 == approx(656.620, abs=5e-4)


@pytest.mark.parametrize("results", [({"score": 2}, {"score": 1}), ({"place": 1}, {"place": 2})])
def test_a_games_own_margin_stands_for_the_lead(ledger, results):
    seats = [{"id": "b"} | results[0], {"id": "a"} | results[1]]
    ledger.append([pool("bayes", margin_points=200, advantage=100), *TWO, match({}, players=seats, margin=3)])
    assert standings(ledger) == [(1682.748, 58.973), (1607.828, 133.149)]


@pytest.mark.parametrize(("margin_points", "rating"), [(100, 1500 - 200**2 * 100 / 400**2), (0, 1579.788)])
def test_a_winner_with_a_negative_margin_falls_only_where_margins_count(ledger, margin_points, rating):
    ledger.append([pool("bayes", margin_points=margin_points), win("a", "b", margin=-1)])
    assert standing(ledger, "a").rating == approx(rating, abs=5e-4)


def test_a_margin_at_home(ledger):
    ledger.append([pool("bayes", margin_points=200, advantage=100), *TWO, match({"b": 3, "a": 0})])
    assert standings(ledger) == [(1682.748, 58.973), (1607.828, 133.149)]


def test_a_favourite_who_wins_too_narrowly_loses_points_and_a_freak_score_counts_five_deviations(ledger):
    ledger.append([pool("bayes", margin_points=100), *TWO, win("a", "b"), match({"c": 1e6, "d": 0})])
    assert standing(ledger, "a").rating == approx(1700 + 60**2 * (100 - 200) / (60**2 + 150**2 + 2 * 200**2))
    assert standing(ledger, "c").rating == approx(1500 + 200**2 * 5 / 400)


@pytest.mark.parametrize("learning", [0, 200])
def test_two_new_players_whose_places_have_no_margin(ledger, learning):
    places = [{"id": "a", "place": 1}, {"id": "b", "place": 9}]
    ledger.append([pool("bayes", learning=learning, margin_points=200), match({}, players=places)])
    assert standings(ledger) == [(1579.788 + learning / 20, 183.395), (1420.212 + learning / 20, 183.395)]


def test_experience_pays_less_with_each_game(ledger):
    ledger.append([pool("bayes", learning=200), opening("a", 1500, games=10), opening("b", 1500), draw("a", "b")])
    assert [standing(ledger, player).rating for player in "ab"] == approx([1500 + 10 * 0.95**10, 1510])


@pytest.mark.parametrize(("half_life", "after"), [(0, (1700, 72.111)), (100, (1600, 42.019))])
def test_idle_days_count_on_a_read_and_before_a_game(ledger, half_life, after):
    ledger.append([pool("bayes", half_life=half_life), *TWO])
    assert standings(ledger, "a", at=AFTER_100_DAYS) == [after]
    ledger.append(win("a", "new", AFTER_100_DAYS))
    game = ledger.history("a").rows[-1]
    spread = after[1] ** 2 + 3 * 200**2
    assert (game.before, game.expected) == approx((after[0], NormalDist().cdf((after[0] - 1500) / math.sqrt(spread))))


def test_each_idle_day_goes_by_its_own_rules(ledger):
    ledger.append([pool("bayes"), *TWO, {"type": "rules", "pool": "p", "params": {"drift": 10}, "at": "2024-03-11"}])
    assert standings(ledger, "a", at=AFTER_100_DAYS) == [(1700, math.sqrt(60**2 + 10 * 4**2 + 90 * 10**2))]


def test_time_never_takes_a_deviation_above_a_newcomers_or_above_what_it_was(ledger):
    ledger.append([pool("bayes", drift=50), opening("a", 1700, 60), opening("b", 1500, 300)])
    assert standings(ledger, at=AFTER_100_DAYS) == [(1700, 200), (1500, 300)]


def test_among_several_a_bare_tie_says_nothing(ledger):
    ledger.append([pool("bayes"), *TWO, match({"a": 1, "b": 1, "c": 1})])
    assert standings(ledger, "abc") == [(1700, 60), (1500, 150), (1500, 200)]


def test_it_lists_a_player_from_five_games(ledger):
    ledger.append([pool("bayes"), *(win("a", "b", DAY) for _ in range(4)), win("a", "c")])
    assert [row.player for row in ledger.leaderboard().rows] == ["a"]


@pytest.mark.parametrize("deviations", [29.9, 30.1, 50, 2000])
def test_an_upset_far_in_the_tail_follows_the_expansion_of_mills_ratio(ledger, deviations):
    ledger.append([pool("bayes"), opening("a", 1500, 200), opening("b", 1500 + 400 * deviations, 200), win("a", "b")])
    q = deviations + 1 / deviations - 2 / deviations**3 + 10 / deviations**5
    assert standings(ledger, "a") == [(1500 + 100 * q, 200 * math.sqrt(1 - q * (q - deviations) / 4))]


@pytest.mark.parametrize("power", [0, 0.5, 1])
def test_a_weight_makes_the_forecast_surer_by_weight_power_and_moves_ratings_alike(ledger, power):
    for name, params in (("p", {"weight_power": power}), ("plain", {})):
        ledger.append(pool("bayes", name, **params))
        ledger.append([opening("a", 1700, 100, pool=name), opening("b", 1500, 100, pool=name)])
    expected = NormalDist(0, (2 * 100**2 + 2 * 200**2 / 4**power) ** 0.5).cdf(200)
    forecast = ledger.forecast([{"sides": [["a"], ["b"]], "weight": 4}], pool="p")
    assert forecast.rows[0].expected[0] == pytest.approx(expected)
    ledger.append([win("a", "b", weight=4), win("a", "b", weight=4, pool="plain")])
    row, plain = (ledger.history("a", pool=name).rows[-1] for name in ("p", "plain"))
    assert (row.expected, row.after) == (pytest.approx(expected), plain.after)
