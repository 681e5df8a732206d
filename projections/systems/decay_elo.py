"""A Polish games site's Elo: whole points, series of games against one opponent, and daily decay."""

import math
from functools import cache
from types import SimpleNamespace

import numpy as np

from projections.days import MINUTE
from projections.engine.by_key import NONE
from projections.engine.compiling import compiled
from projections.records import Array, Record
from projections.systems.base import Past, Rules, System, Table, elo_expected, outcome, rounded
from projections.systems.params import Param, listing, points
from projections.systems.sides import weigh_lone_players

_SHORT_LEAP = 8  # days; so few are quicker to count than to look up


@compiled
def age(standing: Record, days: int, rules: Rules) -> None:
    while days > 0 and standing.rating > 0.0:
        loss = math.ceil(standing.rating * standing.rating / rules.decay_divisor)
        alike = days if loss == 1 else 1  # the loss never falls under 1
        standing.rating = max(standing.rating - loss * alike, 0.0)
        days -= alike


def age_board(standings: Record, days: Array, rules: Rules) -> None:
    """In leaps of a power of two, since a day at a time would cost players × days. Many players share each leap."""

    @cache
    def leap(rating: float, length: int) -> float:
        if length > _SHORT_LEAP:
            return leap(leap(rating, length // 2), length // 2)
        age(standing := SimpleNamespace(rating=rating), length, rules)
        return float(standing.rating)

    for power in reversed(range(int(days.max(initial=0)).bit_length())):
        leaping = np.flatnonzero(days & 2**power)
        distinct, places = np.unique(standings.rating[leaping], return_inverse=True)
        standings.rating[leaping] = np.array([leap(rating, 2**power) for rating in distinct.tolist()])[places]


@compiled
def longest_pause(rules: Rules) -> int:
    return int(rules.series_minutes * MINUTE)


@compiled
def _last_meeting(table: Table, game: Record, rules: Rules, past: Past) -> int:
    """The index of the first seat's posting of the pair's last game, if their series is still open."""
    since = game.at - longest_pause(rules)
    season = table.before[0].season
    own, other = table.before[0].previous, table.before[1].previous
    # Both walks pass that game, so the one with fewer games in between finds it, or rules it out.
    while min(own, other) >= past.first:
        mine, theirs = past.postings[own - past.first], past.postings[other - past.first]
        if min(mine.at, theirs.at) < since or min(mine.season, theirs.season) < season:
            break
        if mine.series_games == 0 or theirs.series_games == 0:  # an opening
            break
        if mine.result == theirs.result:
            return int(own)
        if mine.result > theirs.result:
            own = mine.previous
        else:
            other = theirs.previous
    return NONE


@compiled
def _series_total(games: int, score: float, gap: float, k: float, rules: Rules) -> float:
    if games == 0:
        return 0.0
    # Always worked out for the favourite, so that the listing cannot tip a rounding.
    favourite_score = score if gap >= 0.0 else games - score
    multiplier = 2.0 - math.ldexp(1.0, 1 - games)
    total = rounded(k * multiplier * (favourite_score - games * elo_expected(abs(gap), rules.scale)) / games)
    return total if gap >= 0.0 else -total


@compiled
def expect(sides: Array, own: int, other: int, game: Record, rules: Rules) -> float:
    """At the start of a series, which then keeps it."""
    return elo_expected(sides[own].rating - sides[other].rating, rules.scale)


@compiled
def step(table: Table, game: Record, rules: Rules, past: Past) -> None:
    first, second = table.before[0], table.before[1]
    last = _last_meeting(table, game, rules, past)
    if last != NONE:
        series = past.postings[last - past.first]
        games = series.series_games
        total = series.series_score
        gap = series.series_gap
        k = series.series_k
    else:
        higher = max(first.rating, second.rating)
        k = rules.k_high if higher >= rules.high_from else rules.k_middle if higher >= rules.middle_from else rules.k
        games = 0
        total = 0.0
        gap = first.rating - second.rating
    score = outcome(table.seats[0].score, table.seats[1].score)
    pay = _series_total(games + 1, total + score, gap, k, rules) - _series_total(games, total, gap, k, rules)
    for seat in range(2):
        after = table.after[seat]
        sign = 1 - 2 * seat
        after.rating = max(after.rating + sign * pay, 0.0)
        after.score = score if seat == 0 else 1.0 - score
        after.expected = elo_expected(sign * gap, rules.scale)
        after.at = game.at
        after.series_games = games + 1
        after.series_gap = sign * gap
        after.series_k = k
        after.series_score = total + score if seat == 0 else games + 1 - total - score


DECAY_ELO = System(
    name="decay-elo",
    summary="Elo in whole points, with series and daily decay",
    params=(
        points("start", 0, "a new player's rating", whole=True),
        Param("k", 32, 0, 1000, "K while the higher rating is under middle_from", whole=True),
        Param("k_middle", 24, 0, 1000, "K from middle_from", whole=True),
        Param("k_high", 16, 0, 1000, "K from high_from", whole=True),
        points("middle_from", 2100, "a rating", at_most="high_from"),
        points("high_from", 2400, "a rating"),
        Param("scale", 400, 10, 10_000, "the gap at which the odds are ten to one"),
        Param("series_minutes", 60, 0, 10_080, "the longest pause within a series", whole=True),
        Param("decay_divisor", 125_000, 1, 10**12, "each day costs the rating squared, divided by this"),
        *listing(),
    ),
    fields=[
        ("at", "i8"),
        ("series_games", "i4"),
        ("series_score", "f4"),  # halves, which a short float holds exactly
        ("series_gap", "i4"),
        ("series_k", "i2"),
    ],
    max_seats=2,
    lowest=0,
    whole=True,
    scale=lambda rules: rules.scale / math.log(10),
    tuned=("k", "decay_divisor"),
    step=step,
    weigh=weigh_lone_players,
    expect=expect,
    age=age,
    decays=lambda rules: True,
    age_board=age_board,
    looks_back=longest_pause,
)
