import pytest
from pytest import approx

from projections.systems.csr import TrainingRating, training_rating
from tests.support import draw, loss, opening, pool, ratings, standing, win

BLITZ = {"category": "blitz"}


@pytest.fixture(autouse=True)
def _pool(ledger):
    ledger.append(pool("csr"))


def outcome(ledger, player):
    row = ledger.history(player).rows[-1]
    return row.expected, row.after, row.deviation


def test_two_new_players(ledger):
    ledger.append(win("white", "black", **BLITZ))
    assert outcome(ledger, "white") == approx((0.534, 1651.602, 290.525), abs=5e-4)
    assert outcome(ledger, "black") == approx((0.466, 1348.398, 290.525), abs=5e-4)


def test_a_draw_after_an_idle_day(ledger):
    ledger.append([opening("white", 1843, 60, **BLITZ), opening("black", 1700, 80, **BLITZ)])
    ledger.append(draw("white", "black", "2024-03-02", **BLITZ))
    assert outcome(ledger, "white") == approx((0.730, 1838.220, 61.073), abs=5e-4)
    assert outcome(ledger, "black") == approx((0.268, 1708.348, 79.710), abs=5e-4)


def test_a_win_on_the_same_day_raises_the_peak_to_the_rating_as_shown(ledger):
    ledger.append(
        [opening("white", 1843, 50, **BLITZ), opening("black", 1600, 60, **BLITZ), win("white", "black", **BLITZ)]
    )
    assert outcome(ledger, "white")[:2] == approx((0.828, 1845.506), abs=5e-4)
    assert standing(ledger, "white", "blitz").peak == 1846


def test_a_neutral_game_has_no_first_move(ledger):
    ledger.append(draw("a", "b", neutral=True, **BLITZ))
    assert outcome(ledger, "a")[:2] == (0.5, 1500)


def test_categories(ledger):
    clocks = {
        "bullet": [(1, 0), (1, 1), (1, 2), (2, 1)],
        "blitz": [(3, 0), (5, 0)],
        "rapid": [(8, 0), (10, 0), (15, 0), (25, 0)],
        "classical": [(25, 1), (30, 0), (30, 20)],
    }
    every = [{"base": 60 * minutes, "increment": seconds} for own in clocks.values() for minutes, seconds in own]
    ledger.append(win("a", "b", clock=clock) for clock in [*every, {"days": 3}])
    expected = [category for category, own in clocks.items() for _ in own]
    assert [row.category for row in ledger.history("a").rows] == [*expected, "correspondence"]


@pytest.mark.parametrize(("variant", "games"), [("chess960", 0), ("standard", 1), ("Standard", 1)])
def test_only_standard_chess_is_rated(ledger, variant, games):
    ledger.append(win("a", "b", variant=variant, **BLITZ))
    assert len(ledger.history("a").rows) == games


def test_seeds(ledger):
    known = {"blitz": (1900, 60, 40), "rapid": (1800, 90, 12), "correspondence": (1600, 120, 6)}
    ledger.append(opening("a", rating, rd, games=games, category=name) for name, (rating, rd, games) in known.items())
    for category, seed in (("bullet", 1868), ("classical", 1800)):
        row = standing(ledger, "a", category)
        assert (row.rating, row.deviation, row.games, row.seeded) == (approx(seed, abs=0.5), 250, 0, True)
    assert ("a", "bullet") not in ratings(ledger)
    ledger.append(win("a", "b", category="bullet"))
    assert ledger.history("a").rows[-1].before == approx(1868, abs=0.5)


def test_a_seed_needs_five_games_and_follows_the_rating_until_it_is_used(ledger):
    ledger.append(opening("a", 1900, 60, games=4, **BLITZ))
    assert [row.category for row in ledger.player("a").rows] == ["blitz"]
    ledger.append(win("a", "b", **BLITZ))
    assert standing(ledger, "a", "rapid").rating == approx(standing(ledger, "a", "blitz").rating)
    assert standing(ledger, "a", "rapid").rating > 1900


@pytest.mark.parametrize(
    ("peak", "floor"), [(1450, 1000), (1843, 1400), (2000, 1600), (2399, 1900), (2400, 2000), (300, 100)]
)
def test_floors(ledger, peak, floor):
    ledger.append(opening("a", peak, 60, **BLITZ))
    assert (standing(ledger, "a").peak, standing(ledger, "a").floor) == (peak, floor)


def test_a_provisional_rating_sets_no_peak(ledger):
    ledger.append([opening("a", 2000, 111, **BLITZ), win("b", "c", **BLITZ)])
    assert {(standing(ledger, name).peak, standing(ledger, name).floor) for name in "ab"} == {(None, 100)}


@pytest.mark.parametrize(("before", "after"), [(1602, 1600), (1550, 1550)])
def test_the_floor_stops_a_fall_and_lifts_nobody(ledger, before, after):
    ledger.append([opening("a", before, 100, peak=2000, **BLITZ), loss("a", "b", **BLITZ)])
    assert standing(ledger, "a").rating == after


def test_the_training_rating_is_the_same_step_against_a_deviation_of_45(ledger):
    ledger.append([opening("a", 1700, 80, **BLITZ), opening("engine", 1800, 45, **BLITZ)])
    ledger.append(win("a", "engine", "2024-03-04", **BLITZ))
    rated = standing(ledger, "a")
    trained = training_rating(TrainingRating(1700, 80), 1800, 1, idle_days=3, white=True)
    assert trained == approx((rated.rating, rated.deviation, rated.volatility))
    assert training_rating(TrainingRating(), 1500, 0.5).rating == 1500
    with pytest.raises(ValueError, match="score"):
        training_rating(TrainingRating(), 1500, 2)
