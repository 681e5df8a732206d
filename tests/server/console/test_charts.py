"""The series behind the charts, and where they are drawn."""

from datetime import UTC, datetime

import numpy as np
import pytest

from ledger import NotFound
from ledger.pages.charts import histogram, rating_chart
from ledger.queries.boards.distribution import distribution
from ledger.queries.players.account import account
from ledger.queries.players.curve import STRETCHES, spread, thinned
from ledger.queries.players.profile import profile
from ledger.store import batch_writer
from projections.days import moment_of
from tests.support import loss, opening, pool, standing, win

HOUR = 3_600_000_000


def test_thinning_keeps_both_ends_and_a_lone_peak():
    ratings = np.random.default_rng(1).normal(1500, 10, 100_000)
    ratings[[31_337, 77_777]] = 2000, 1000
    kept = thinned(np.arange(100_000) * HOUR, ratings).tolist()
    assert len(kept) <= 4 * STRETCHES
    assert {0, 31_337, 77_777, 99_999} <= set(kept)


def test_results_of_one_moment_share_the_time_up_to_the_next_or_a_day():
    assert (spread(np.array([0, 0, 2, 100, 100, 100]) * HOUR) / HOUR).tolist() == [0, 1, 2, 100, 108, 116]


def test_a_rating_is_in_the_bin_of_the_number_that_is_shown():
    found = distribution(np.array([1399.4, 1399.5, 1450.0, 1800.0]))
    assert (found.low, found.width, found.counts) == (1300, 100, [1, 2, 0, 0, 0, 1])
    bars, _ = histogram(found)
    assert [(bar.low, bar.high, bar.height) for bar in bars[:3]] == [
        (1300, 1399, 50),
        (1400, 1499, 100),
        (1500, 1599, 0),
    ]
    assert distribution(np.array([-7.0, -7.0])).counts == [2]
    assert distribution(np.array([])) is None


def test_a_curve_follows_decay_between_results(ledger):
    ledger.append([pool("decay-elo"), opening("ana", 500, at="2024-03-01")])
    curve = ledger.ask(profile, "ana", at="2024-03-31").curve
    assert [point.rating for point in curve] == list(range(500, 439, -2))


def test_a_curves_floor_follows_the_peak(ledger):
    ledger.append([pool("csr"), *(opening(name, 1899, 50, category="blitz") for name in ("ana", "bo"))])
    ledger.append(win("ana", "bo", category="blitz"))
    assert [point.floor for point in ledger.ask(profile, "ana").curve] == [1400, 1500]


def test_a_correction_is_drawn_on_its_day_from_the_rating_that_was_seen_to_the_corrected_one(ledger, monkeypatch):
    monkeypatch.setattr(batch_writer, "now", lambda: moment_of(datetime(2024, 3, 21, tzinfo=UTC)))
    ledger.append([pool(), win("ana", "bo", "2024-03-01"), loss("ana", "cheat", "2024-03-11")])
    ledger.ban("cheat", reason="cheating")
    own = ledger.ask(account, "ana")
    assert [point.rating for point in own.shown] == pytest.approx([1500, 1516, 1499.264, 1499.264, 1516], abs=0.001)
    assert [point.at.day for point in own.shown] == [1, 1, 11, 21, 21]
    assert ledger.ask(account, "ana", at="2024-03-20").marks == []
    chart = rating_chart(ledger.ask(profile, "ana").curve, own)
    (jump,) = chart.jumps
    assert (jump.spot.x, jump.spot.y) == (100, chart.last.y)
    # The ratings from 1499.264 to 1516, with 5 points of margin on each side.
    assert (jump.spot.y, jump.from_y) == pytest.approx((100 * 5 / 26.736, 100 * 21.736 / 26.736), abs=0.01)
    assert [tick.label for tick in chart.dates] == ["1 Mar 2024", "8 Mar", "15 Mar"]
    ledger.unban("cheat")
    assert ledger.ask(account, "ana").marks == []


def test_a_verdicts_effect_stays_what_it_was(ledger):
    ledger.append([pool(), win("cheat", "ana")])
    position = ledger.ban("cheat", reason="cheating").position
    ledger.append(win("ana", "bo", "2024-03-02"))
    assert [(row.player, row.before, row.after) for row in ledger.verdict(position).rows] == [("ana", 1484, 1500)]
    with pytest.raises(NotFound):
        ledger.verdict(position + 1)


def test_a_curve_starts_with_the_deviation_that_was_brought_to_the_first_game(ledger):
    ledger.append([pool("csr"), opening("ana", 1800, 50, category="blitz", games=40)])
    seeded = standing(ledger, "ana", "rapid")
    ledger.append(win("ana", "bo", category="rapid"))
    ledger.append(opening("ana", 2200, 200, "2024-03-09", category="blitz"))
    assert ledger.ask(profile, "bo").curve[0][2:4] == (1500, 350)
    assert ledger.ask(profile, "ana", category="rapid").curve[0][2:4] == pytest.approx((1800, seeded.deviation))


@pytest.mark.parametrize("at", ["2024-03-01", "2024-03-02", "2024-03-10", "2024-03-11T09:00Z", "2025-07-01"])
def test_a_decaying_curve_and_its_plot_end_at_the_cards_rating(ledger, at):
    ledger.append([pool("decay-elo"), opening("ana", 500), win("ana", "bo", "2024-03-10")])
    own = ledger.ask(profile, "ana", at=at)
    assert own.curve[-1].rating == own.standing.rating
    assert ledger.plot_rating("ana", "r.svg", at=at)["rating"][-1] == own.standing.rating


def test_a_curve_steps_at_a_new_season(ledger):
    season = {"type": "season", "pool": "p", "name": "two", "at": "2024-04-01", "keep": 0.5}
    ledger.append([pool(), win("ana", "bo"), season])
    curve = ledger.ask(profile, "ana", at="2024-05-01").curve
    assert [(point.at.month, point.rating) for point in curve] == [(3, 1500), (3, 1516), (3, 1516), (4, 1508)]
