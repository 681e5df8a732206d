"""Algorithm 4, Plackett-Luce, of Weng and Lin's "A Bayesian Approximation Method for Online Ranking" (2011)."""

import math

from projections.engine.compiling import compiled
from projections.records import Array, Record
from projections.systems.base import Past, Rules, System, Table, normal_below, outcome
from projections.systems.gaussian import begin, open_standing, scale_of_luck
from projections.systems.params import PROTECTION, RETIRE_DAYS, Param, listing, points

_KAPPA = 0.0001  # the least part of its variance that a game leaves


@compiled
def weigh(table: Table, rules: Rules) -> None:
    """Gives each side the sums of its members' ratings and variances."""
    for side in table.sides:
        side.rating = side.variance = 0.0
        for seat in range(side.first, side.end):
            side.rating += table.before[seat].rating
            side.variance += _variance(table.before[seat], rules)


@compiled
def expect(sides: Array, own: int, other: int, game: Record, rules: Rules) -> float:
    """From the deviations as they were shown, and so without the drift that `weigh` adds."""
    side, rival = sides[own], sides[other]
    players = side.end - side.first + rival.end - rival.first
    luck = players * (rules.luck * rules.luck - rules.game_drift * rules.game_drift)
    return normal_below((side.rating - rival.rating) / math.sqrt(side.variance + rival.variance + luck))


@compiled
def step(table: Table, game: Record, rules: Rules, past: Past) -> None:
    weigh(table, rules)
    c_squared = 0.0
    for side in table.sides:
        c_squared += side.variance + rules.luck * rules.luck
    c = math.sqrt(c_squared)
    _sum_fields(table, c)
    for own, side in enumerate(table.sides):
        if side.skipped:
            continue
        omega = delta = 0.0
        for other, rival in enumerate(table.sides):
            if rival.score >= side.score:
                chance = math.exp(side.rating / c - rival.spread)  # of being the best of the rival's field
                omega += ((1.0 if other == own else 0.0) - chance) / rival.ties
                delta += chance * (1.0 - chance) / rival.ties
        gamma = math.sqrt(side.variance) / c
        score, expected = _mean_outcomes(table, own, game, rules)
        for seat in range(side.first, side.end):
            after = table.after[seat]
            variance = _variance(table.before[seat], rules)
            after.rating += variance / c * omega
            after.deviation = math.sqrt(variance * max(1.0 - gamma * variance / (c * c) * delta, _KAPPA))
            after.score = score
            after.expected = expected


@compiled
def _variance(standing: Record, rules: Rules) -> float:
    return float(standing.deviation * standing.deviation + rules.game_drift * rules.game_drift)


@compiled
def _sum_fields(table: Table, c: float) -> None:
    """A side's field is all that did no better. `spread` becomes ln Σ e^(rating ÷ c) over it, with no overflow."""
    for side in table.sides:
        best = side.rating
        total = 0.0
        side.ties = 0.0
        for rival in table.sides:
            if rival.score <= side.score:
                best = max(best, rival.rating)
        for rival in table.sides:
            if rival.score <= side.score:
                total += math.exp((rival.rating - best) / c)
                side.ties += rival.score == side.score
        side.spread = best / c + math.log(total)


@compiled
def _mean_outcomes(table: Table, own: int, game: Record, rules: Rules) -> tuple[float, float]:
    """A side's score and expected score against the others."""
    side = table.sides[own]
    score = 0.0
    expected = 0.0
    for other, rival in enumerate(table.sides):
        if other != own:
            score += outcome(side.score, rival.score)
            expected += expect(table.sides, own, other, game, rules)
    return score / (len(table.sides) - 1), expected / (len(table.sides) - 1)


WENG_LIN = System(
    name="weng-lin",
    summary="Weng and Lin's Plackett-Luce rule, as in OpenSkill",
    params=(
        points("start", 1500, "a new player's rating"),
        Param("start_deviation", 500, 1, 1000, "a new player's deviation"),
        Param("luck", 250, 1, 10_000, "how far one game's performance strays from the rating (β)"),
        Param("game_drift", 5, 0, 1000, "how far strength strays from game to game (τ)"),
        PROTECTION,
        *listing(),
        RETIRE_DAYS,
    ),
    has_deviation=True,
    rates_teams=True,
    rates_leavers=True,
    scale=scale_of_luck,
    tuned=("start_deviation", "game_drift"),
    step=step,
    weigh=weigh,
    expect=expect,
    begin=begin,
    open=open_standing,
)
