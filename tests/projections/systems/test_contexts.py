"""Ratings by surface, map or mode."""

import math
from statistics import NormalDist

import pytest
from pytest import approx

from ledger import NotFound, Refused
from projections.views.standings import ContextStandings, Standings
from tests.support import match, opening, pool, ratings, seen, win

TWO = [opening("a", 1700, 60), opening("b", 1500, 150)]
SURFACES = pool("bayes", min_games=0) | {"contexts": ["clay", "grass"]}


def board(ledger, context, **when):
    with ledger.snapshots.take(**when) as snapshot:
        found = ContextStandings(Standings(snapshot, snapshot.state.pool("p")), context)
        rows = zip(found.rows, found.ranks, strict=True)
        return {snapshot.name(int(row.player)): (row.rating, row.deviation, row.games, rank) for row, rank in rows}


def offset(ledger, player, context="clay", **when):
    return board(ledger, context, **when)[player][0] - ratings(ledger, **when)[player]


def overall(ledger):
    return [value for row in ledger.ratings_of(["a", "b"]).rows for value in (row.rating, row.deviation)]


def test_a_game_in_a_listed_context_moves_the_rating_and_the_offset(ledger):
    ledger.append([SURFACES, *TWO, win("b", "a", context="clay")])
    assert overall(ledger) == approx([1687.052, 59.284, 1580.927, 138.438], abs=5e-4)
    assert board(ledger, "clay") == {
        "a": approx((1687.052 - 12.948, math.hypot(59.284, 59.284), 1, 1), abs=1e-3),
        "b": approx((1580.927 + 12.948, math.hypot(138.438, 59.284), 1, 2), abs=1e-3),
    }
    assert board(ledger, "grass") == {}
    ledger.append(win("b", "a", context="clay"))
    assert overall(ledger) == approx([1676.884, 58.629, 1636.370, 129.877], abs=5e-4)


def test_any_other_context_is_as_none(ledger):
    ledger.append([SURFACES, win("a", "b", context="ice")])
    assert overall(ledger) == approx([1579.788, 183.395, 1420.212, 183.395], abs=5e-4)
    with pytest.raises(NotFound, match="no ratings for the context 'ice'"):
        board(ledger, "ice")


def test_time_leaves_offsets_alone_a_season_shrinks_them_and_an_opening_clears_them(ledger):
    ledger.append([SURFACES | {"params": {"half_life": 10}}, *TWO, win("b", "a", context="clay")])
    ledger.start_season("next", at="2024-05-01", keep=0.25)
    assert [offset(ledger, "b", at=day) for day in ("2024-04-30", "2024-05-01")] == approx([12.948, 3.237], abs=5e-4)
    ledger.append([opening("a", 1600, at="2024-05-02", reset=True), win("b", "c", "2024-05-02")])
    assert set(board(ledger, "clay")) == {"b"}
    assert offset(ledger, "b") == approx(3.237, abs=5e-4)


def test_protection_gives_the_offset_back_too(ledger):
    seats = [{"id": "b", "score": 1}, {"id": "a", "score": 0, "protected": True}]
    ledger.append([SURFACES, *TWO, match({}, players=seats, context="clay")])
    assert board(ledger, "clay")["a"] == approx((1700, math.hypot(59.284, 59.284), 1, 1), abs=1e-3)


@pytest.mark.parametrize("others", [{}, {"c": 0}])
def test_a_backtest_expects_what_the_offsets_say(ledger, others):
    ledger.append([SURFACES, *TWO, win("b", "a", context="clay"), match({"a": 2, "b": 1} | others, context="clay")])
    with ledger.snapshots.take() as snapshot:
        (pairs,) = snapshot.state.pool("p").pairs()
    c = math.sqrt(3 * 59.284**2 + 138.438**2 + 2 * 200**2)
    chance = NormalDist().cdf((1687.052 - 1580.927 - 2 * 12.948) / c)
    assert any(approx(chance, abs=1e-5) in (pair.expected, pair.expected_back) for pair in pairs)


def test_a_rerating_lists_other_contexts_and_can_be_undone(ledger):
    ledger.append([pool("bayes"), *TWO, win("b", "a", context="clay")])
    plain = seen(ledger)
    position = ledger.rerate(contexts=["grass", "clay"]).position
    assert ledger.rerate(contexts=["grass", "clay"]).duplicate
    kept = ledger.rerate(params={"drift": 5}).position
    assert offset(ledger, "b") == approx(12.948, abs=5e-4)
    none = ledger.rerate(contexts=[], params={"drift": 4}).position
    assert seen(ledger) == plain
    ledger.undo(none)
    assert offset(ledger, "b") == approx(12.948, abs=5e-4)
    ledger.undo(kept, position)
    assert seen(ledger) == plain


@pytest.mark.parametrize(
    ("system", "contexts", "message"),
    [
        ("elo", ["clay"], "contexts: elo has no ratings by context"),
        ("bayes", ["clay", "clay"], "contexts: 'clay' is listed twice"),
        ("bayes", list(range(33)), "contexts: may have at most 32"),
        ("bayes", "clay", "contexts: must be an array"),
        ("bayes", ["clay", ""], r"contexts\[1\]: "),
    ],
)
def test_refusals(ledger, system, contexts, message):
    with pytest.raises(Refused, match=message):
        ledger.create_pool("p", system, contexts=contexts)
    ledger.create_pool("p", system)
    with pytest.raises(Refused, match=message):
        ledger.rerate(contexts=contexts)
