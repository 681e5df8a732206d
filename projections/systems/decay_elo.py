"""A Polish games site's Elo: whole points, series of games against one opponent, and daily decay."""

import math

from projections.days import MINUTE
from projections.engine.compiling import compiled
from projections.engine.journal import NONE, Past, posting_at
from projections.records import Record
from projections.systems.base import Epochs, Param, Rules, System, Table, elo_expected, outcome, points, rounded


@compiled
def decayed(rating: float, from_day: int, to_day: int, epochs: Epochs) -> float:
    """A rating after the start of each day that follows `from_day`, up to and including `to_day`."""
    day = from_day
    for epoch in range(len(epochs)):
        # The day on which the rules change has already decayed by the old ones.
        until = min(to_day, epochs[epoch + 1].from_day) if epoch + 1 < len(epochs) else to_day
        while day < until and rating > 0.0:
            loss = math.ceil(rating * rating / epochs[epoch].decay_divisor)
            days = until - day if loss == 1 else 1  # the loss never falls under 1
            rating = max(rating - loss * days, 0.0)
            day += days
    return rating


@compiled
def _last_meeting(table: Table, game: Record, rules: Rules, past: Past) -> int:
    """The first seat's posting of the pair's last game, if their series is still open."""
    since = game.at - rules.series_minutes * MINUTE
    own, other = past.head[table.before[0].player, 0], past.head[table.before[1].player, 0]
    # Both walks pass that game, so the one with fewer games in between finds it, or rules it out.
    while own != NONE and other != NONE:
        mine, theirs = posting_at(past, own), posting_at(past, other)
        if min(mine.at, theirs.at) < since or mine.opponent == 0 or theirs.opponent == 0:  # 0 is an opening
            break
        if mine.opponent == theirs.player and mine.result == theirs.result:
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
def step(table: Table, game: Record, rules: Rules, past: Past) -> None:
    first, second = table.before[0], table.before[1]
    last = _last_meeting(table, game, rules, past)
    if last != NONE:
        series = posting_at(past, last)
        games, total, gap, k = series.series_games, series.series_score, series.series_gap, series.series_k
    else:
        higher = max(first.rating, second.rating)
        k = rules.k_high if higher >= rules.high_from else rules.k_middle if higher >= rules.middle_from else rules.k
        games, total, gap = 0, 0.0, first.rating - second.rating
    score = outcome(table.seats[0].score, table.seats[1].score)
    pay = _series_total(games + 1, total + score, gap, k, rules) - _series_total(games, total, gap, k, rules)
    for seat in range(2):
        after, sign = table.after[seat], 1 - 2 * seat
        after.rating = max(after.rating + sign * pay, 0.0)
        after.score, after.expected = (score if seat == 0 else 1.0 - score), elo_expected(sign * gap, rules.scale)
        after.at, after.opponent = game.at, table.before[1 - seat].player
        after.series_games, after.series_gap, after.series_k = games + 1, sign * gap, k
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
    ),
    fields=[
        ("at", "i8"),
        ("opponent", "i4"),
        ("series_games", "i4"),
        ("series_score", "f4"),  # halves, which a short float holds exactly
        ("series_gap", "i4"),
        ("series_k", "i2"),
    ],
    max_seats=2,
    lowest=0,
    whole=True,
    step=step,
    decayed=decayed,
)
