"""Penalties and bonuses."""

import math

import pytest
from pytest import approx

from ledger import NotFound, Refused
from tests.support import DAY, opening, pool, ratings, run, run_json, seen, standing, win

AFTER_100_DAYS = "2024-06-09"


def adjustment(player, points, at=DAY, **fields):
    return {"type": "adjustment", "pool": "p", "player": player, "points": points, "at": at, **fields}


def test_it_adds_points_at_its_moment_and_can_be_voided(ledger):
    ledger.append([pool(), win("a", "b"), win("a", "c", "2024-03-03")])
    before = seen(ledger)
    (change,) = ledger.adjust("a", -16, at="2024-03-02", id="dodge").changes
    assert (change.before, change.after, change.current) == (1516, 1500, 1516)
    assert ratings(ledger) == {"a": 1516, "b": 1484, "c": 1484}
    assert [row.kind for row in ledger.history("a").rows] == ["game", "adjustment", "game"]
    assert ledger.adjust("a", -16, at="2024-03-02", id="dodge").duplicates == 1
    assert "the adjustment of a by -16" in ledger.void("dodge").subject
    assert seen(ledger) == before


def test_it_does_nothing_where_there_is_no_standing_until_an_earlier_game_arrives(ledger):
    ledger.append([pool(), adjustment("a", 50, "2024-03-02")])
    assert ratings(ledger) == {}
    ledger.append(win("a", "b"))
    assert ratings(ledger)["a"] == 1566
    with pytest.raises(NotFound):
        ledger.adjust("typo", 5)


def test_the_standing_is_first_brought_to_its_day_and_is_not_aged_twice(ledger):
    ledger.append([pool("bayes", half_life=100), opening("a", 1700, 60), adjustment("a", 40, AFTER_100_DAYS)])
    row = standing(ledger, "a")
    assert (row.rating, row.deviation, row.games) == approx((1640, 42.019, 0), abs=5e-4)
    assert standing(ledger, "a", at="2024-09-17").rating == approx(1570)
    lines = [(row.kind, round(row.after)) for row in ledger.history("a", at="2024-09-17").rows]
    assert lines == [("opening", 1700), ("decay", 1600), ("adjustment", 1640), ("decay", 1570)]
    assert [row.kind for row in ledger.explain("a").rows] == ["start", "opening", "decay", "adjustment"]


def test_it_leaves_idle_time_alone(ledger):
    ledger.append([pool("glicko2", active_days=30), opening("a", 1600, 60), opening("b", 1500, 150)])
    ledger.append(adjustment("a", 100, "2024-05-29"))
    assert standing(ledger, "a").unlisted.startswith("inactive since 2024-03-01")
    ledger.append(win("a", "b", "2024-05-30"))
    assert (standing(ledger, "a").rating, standing(ledger, "a").deviation) == approx((1705.365, 62.860), abs=5e-4)


def test_in_csr_it_moves_no_peak_and_passes_the_floor(ledger):
    blitz = {"category": "blitz"}
    ledger.append([pool("csr"), opening("a", 1843, 60, **blitz), adjustment("a", 300, **blitz)])
    ledger.append(adjustment("a", -1000.5, **blitz))
    row = standing(ledger, "a", "blitz")
    assert (row.rating, row.deviation, row.peak, row.floor) == (1142.5, 60, 1843, 1400)


def test_in_decay_elo_it_stops_at_0_and_ends_no_series(ledger):
    ledger.append([pool("decay-elo", start=100), win("a", "b"), adjustment("b", -500), win("a", "b")])
    assert ratings(ledger) == {"a": 124, "b": 0}


@pytest.mark.parametrize(
    ("system", "event", "message"),
    [
        ("nsa", adjustment("a", 1.5), "points: must be a whole number in nsa"),
        ("csr", adjustment("a", 1), "category: csr has several"),
        ("elo", adjustment("a", 1, category="blitz"), "category: elo has no categories"),
        ("elo", adjustment("a", math.inf), "points: must be a finite number"),
        ("elo", adjustment("a", None), "points: is missing"),
    ],
)
def test_refusals(ledger, system, event, message):
    with pytest.raises(Refused, match=message):
        ledger.append([pool(system), event])


def test_a_rerating_treats_it_like_an_opening(ledger):
    ledger.append([pool(), win("a", "b"), adjustment("a", 10, id="bonus")])
    ledger.rerate(params={"k": 20})
    assert ratings(ledger)["a"] == 1520
    with pytest.raises(Refused, match="the pool has adjustments, which would lose their meaning"):
        ledger.rerate(system="nsa")
    void = ledger.void("bonus").position
    ledger.rerate(system="nsa")
    with pytest.raises(Refused, match="adjustments would lose their meaning"):
        ledger.undo(void)


def test_the_commands(ledger):
    ledger.append([pool(), win("m", "a")])
    assert run_json("adjust", "a", "--points", "-15", "--note", "Left the lobby")["appended"] == 1
    run("ban", "m", "--reason", "cheating", "--refund")
    assert ratings(ledger) == {"a": 1485}
