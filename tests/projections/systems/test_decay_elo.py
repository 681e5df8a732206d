from datetime import date, timedelta

import pytest
from pytest import approx

from ledger import Ledger
from tests.support import draw, loss, opening, pool, ratings, standing, win


@pytest.fixture
def start(ledger):
    return lambda **starts: ledger.append([pool("decay-elo"), *(opening(*pair) for pair in starts.items())])


def day(after):
    return date(2024, 3, 1) + timedelta(after)


def afters(ledger, player):
    return [row.after for row in ledger.history(player).rows if row.kind == "game"]


@pytest.mark.parametrize(("gap", "expected"), [(0, 0.5), (100, 0.64), (200, 0.76), (400, 0.91), (800, 0.99)])
def test_expected_scores(ledger, start, gap, expected):
    start(a=500 + gap, b=500)
    ledger.append(win("a", "b"))
    assert ledger.history("a").rows[-1].expected == approx(expected, abs=0.005)


@pytest.mark.parametrize(("gap", "pay"), [(719, 1), (720, 0)])
def test_the_favourites_smallest_win(ledger, start, gap, pay):
    start(a=500 + gap, b=500)
    ledger.append(win("a", "b"))
    assert ratings(ledger) == {"a": 500 + gap + pay, "b": 500 - pay}


@pytest.mark.parametrize(("higher", "pay"), [(2099, 16), (2100, 12), (2399, 12), (2400, 8)])
def test_one_k_serves_both(ledger, start, higher, pay):
    start(a=higher - 1, b=higher)
    ledger.append(win("a", "b"))
    assert ratings(ledger) == {"a": higher - 1 + pay, "b": higher - pay}


def test_straight_wins_from_zero(ledger, start):
    start()
    ledger.append(win("a", "b") for _ in range(1200))
    assert afters(ledger, "a")[:5] == [16, 24, 28, 30, 31]
    assert ratings(ledger) == {"a": 32, "b": 0}


def test_a_series_whoever_is_listed_first(ledger, start):
    start(a=600, b=500)
    ledger.append([win("a", "b"), win("b", "a"), loss("b", "a")])
    assert afters(ledger, "a") == [612, 593, 601]
    assert afters(ledger, "b") == [488, 507, 499]


@pytest.mark.parametrize(("second", "total"), [("11:00:00", 24), ("11:00:01", 16 + 15)])
def test_a_series_ends_after_an_hour(ledger, start, second, total):
    start(a=500, b=500)
    ledger.append([win("a", "b", "2024-03-01T10:00"), win("a", "b", f"2024-03-01T{second}")])
    assert ratings(ledger)["a"] == 500 + total  # a new series at a gap of 32 pays round(32 × 0.454)


def test_a_series_spans_other_games_and_midnight(ledger, start):
    start(a=300, b=300, c=316, d=284)
    ledger.append(
        [
            win("a", "b", "2024-03-01T23:30"),
            draw("a", "c", "2024-03-01T23:40"),
            draw("d", "b", "2024-03-01T23:50"),
            win("a", "b", "2024-03-02T00:20"),
        ]
    )
    assert (ratings(ledger)["a"], ratings(ledger)["b"]) == (300 + 24 - 1, 300 - 24 - 1)


def test_a_days_cost(ledger, start):
    tops = (353, 500, 612, 707, 790, 866, 935, 1000)
    start(**{f"p{rating}": rating for top in tops for rating in (top, top + 1)})
    board = ratings(ledger, at=day(1))
    assert [top - board[f"p{top}"] for top in tops] == [1, 2, 3, 4, 5, 6, 7, 8]
    assert [top + 1 - board[f"p{top + 1}"] for top in tops] == [2, 3, 4, 5, 6, 7, 8, 9]


@pytest.mark.parametrize(("days", "rating"), [(30, 440), (425, 1), (426, 0), (900, 0)])
def test_idle_from_500_on_the_board_and_at_the_next_game(ledger, start, days, rating):
    start(a=500)
    assert ratings(ledger, at=day(days)) == {"a": rating}
    ledger.append(win("a", "b", day(days)))
    assert ledger.history("a").rows[-1].before == rating


def test_an_idle_player_sinks_with_each_tick(ledger, start):
    start(idle=354, steady=353)
    assert [row.rank for row in ledger.leaderboard().rows] == [1, 2]
    for after, rating in ((1, 352), (2, 351), (3, 350)):
        ledger.tick(day(after))
        assert (standing(ledger, "idle").rating, standing(ledger, "steady").rank) == (rating, 1)


def test_missed_ticks_change_nothing(ledger, start):
    start(a=500)
    ledger.tick(day(31))
    with Ledger("daily.db") as daily:
        daily.append([pool("decay-elo"), opening("a", 500)])
        assert [daily.tick(day(after)).appended for after in (*range(1, 32), 31, 5)] == [1] * 31 + [0, 0]
        assert ratings(daily) == ratings(ledger) == {"a": 438}


@pytest.mark.parametrize(
    ("eve", "offsets"), [(date(2024, 3, 30), ("+01:00", "+02:00")), (date(2024, 10, 26), ("+02:00", "+01:00"))]
)
def test_days_of_23_and_25_hours_decay_once(ledger, eve, offsets):
    ledger.init("Europe/Warsaw")
    ledger.append([pool("decay-elo"), opening("a", 300, at=eve)])
    odd, next_day = eve + timedelta(1), eve + timedelta(2)
    moments = (
        f"{eve}T23:59:59{offsets[0]}",
        f"{odd}T00:00{offsets[0]}",
        f"{odd}T23:59:59{offsets[1]}",
        f"{next_day}T00:00{offsets[1]}",
    )
    assert [ratings(ledger, at=moment)["a"] for moment in moments] == [300, 299, 299, 298]


def test_a_game_at_2330_utc_is_on_the_next_day_in_warsaw(ledger):
    ledger.init("Europe/Warsaw")
    ledger.append([pool("decay-elo"), opening("a", 300), opening("b", 300), win("a", "b", "2024-03-01T23:30:00Z")])
    assert ratings(ledger, at="2024-03-01") == {"a": 300, "b": 300}
    assert ratings(ledger) == {"a": 315, "b": 283}
    assert ledger.leaderboard().as_of.isoformat() == "2024-03-02T23:59:59.999999+01:00"


def test_history_has_a_line_for_each_idle_stretch_and_adds_up(ledger, start):
    start(a=500, b=500)
    ledger.append([win("a", "b", day(30)), draw("a", "b", day(30))])
    ledger.tick(day(35))
    rows = ledger.history("a").rows
    assert [(row.kind, row.after - row.before, row.days) for row in rows] == [
        ("opening", 500, None),
        ("decay", -60, 30),
        ("game", 16, None),
        ("game", -4, None),  # round(32 × 1.5 × 0.5 ÷ 2) = 12 in all
        ("decay", -10, 5),
    ]
    assert standing(ledger, "a").rating == 442


def test_the_day_of_a_change_decays_by_the_old_rules(ledger, start):
    start(a=300, b=300)
    ledger.set_rules({"decay_divisor": 10_000}, at=day(2))
    assert [ratings(ledger, at=day(after))["a"] for after in (1, 2, 3)] == [299, 298, 289]
    ledger.append(draw("a", "b", day(3)))
    assert ledger.history("a").rows[-1].before == 289


def test_a_board_decays_day_by_day_through_long_idleness_and_changes_of_rules(ledger):
    starts = {f"p{day}": (day, 40 + 97 * day) for day in range(1, 29)}
    ledger.append([pool("decay-elo"), *(opening(p, r, at=f"2022-01-{day:02}") for p, (day, r) in starts.items())])
    ledger.set_rules({"decay_divisor": 50_000}, at="2022-01-20")
    ledger.set_rules({"decay_divisor": 900_000}, at="2022-04-10")  # day 100 of the year

    def by_hand(since, rating):
        for day in range(since + 1, 366):
            rating -= -(-(rating**2) // (125_000 if day <= 20 else 50_000 if day <= 100 else 900_000))
        return rating

    assert ratings(ledger, at="2022-12-31") == {player: by_hand(*start) for player, start in starts.items()}
