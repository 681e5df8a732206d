"""A Kalman filter with time, margins and experience, and Thurstone's model for a bare win."""

import math
from typing import Any

import numpy as np

from projections.engine.compiling import compiled
from projections.engine.contexts import NO_CONTEXT, offset_variance
from projections.records import Array, Record
from projections.systems.base import Past, Rules, System, Table, normal_below, outcome
from projections.systems.gaussian import begin, open_standing, scale_of_luck
from projections.systems.params import OUTNUMBER, PROTECTION, RETIRE_DAYS, Param, advantage, listing, points
from projections.systems.sides import gap_between, part_of, weigh_sides

_MOST_SURPRISE = 5.0  # deviations; one freak score must not move a rating without bound
_FAR_TAIL = -30.0  # further out, Φ soon underflows
_LEAST_VARIANCE = 1e-12
_LEAST_WEIGHT = 1e-100  # a weight may be so near to 0 that dividing by it overflows


@compiled
def age(standing: Record, days: Any, rules: Rules) -> None:
    variance = standing.deviation * standing.deviation
    if rules.half_life:
        kept = np.exp2(-days / rules.half_life)
        standing.rating += (kept - 1.0) * (standing.rating - rules.start)
        drifted = rules.drift * rules.drift * (1.0 - kept * kept) * rules.half_life / math.log(4.0)
        later = kept * kept * variance + drifted
    else:
        later = variance + rules.drift * rules.drift * days
    most = np.maximum(variance, rules.start_deviation * rules.start_deviation)
    standing.deviation = np.sqrt(np.minimum(later, most))


@compiled
def weigh(table: Table, rules: Rules) -> None:
    weigh_sides(table, rules.outnumber)
    for side in table.sides:
        side.variance = _spread(table, side, 1.0, rules)  # with the weight taken as 1
        side.luck = 0.0
        for seat in range(side.first, side.end if rules.weight_power else 0):
            side.luck += (part_of(table, side, seat) * rules.luck) ** 2


@compiled
def expect(sides: Array, own: int, other: int, game: Record, rules: Rules) -> float:
    gap = gap_between(sides, own, other, game, rules)
    variance = sides[own].variance + sides[other].variance
    if rules.weight_power:  # a longer match leaves less to luck
        variance += (sides[own].luck + sides[other].luck) * (max(game.weight, _LEAST_WEIGHT) ** -rules.weight_power - 1)
    return normal_below(gap / math.sqrt(variance))


@compiled
def step(table: Table, game: Record, rules: Rules, past: Past) -> None:
    weigh(table, rules)
    for side in table.sides:
        side.spread = side.variance if game.weight == 1.0 else _spread(table, side, game.weight, rules)
        if table.context != NO_CONTEXT:
            _add_offsets(table, side, rules)
    opponents = len(table.sides) - 1
    for own, side in enumerate(table.sides):
        if side.skipped:
            continue
        score = expected = 0.0
        for other, rival in enumerate(table.sides):
            if other != own:
                rival.chance = expect(table.sides, own, other, game, rules)  # of beating this rival
                score += outcome(side.score, rival.score)
                expected += rival.chance
                if game.weight != 1.0:  # which the expected score need not take in full
                    gap = gap_between(table.sides, own, other, game, rules)
                    rival.chance = normal_below(gap / math.sqrt(side.spread + rival.spread))
        slope, curvature = _all_evidence(table, own, game, rules)
        for seat in range(side.first, side.end):
            after = table.after[seat]
            variance = after.deviation * after.deviation
            gain = part_of(table, side, seat) * variance
            learnt = rules.learning * 0.05 * 0.95**after.games if rules.learning else 0.0
            after.rating += gain * slope + learnt
            after.deviation = math.sqrt(max(variance - gain * gain * curvature, _LEAST_VARIANCE))
            after.score = score / opponents
            after.expected = expected / opponents
            if table.context != NO_CONTEXT:
                _move_offset(after, table.context, part_of(table, side, seat), slope, curvature, rules)


@compiled
def _add_offsets(table: Table, side: Record, rules: Rules) -> None:
    """In a context, a player is as strong as their rating and their offset together, and as unsure as both."""
    for seat in range(side.first, side.end):
        member = table.before[seat]
        part = part_of(table, side, seat)
        variance = part * part * offset_variance(member, table.context, rules)
        side.rating += part * member.offsets[table.context]
        side.variance += variance
        side.spread += variance


@compiled
def _move_offset(standing: Record, context: int, part: float, slope: float, curvature: float, rules: Rules) -> None:
    variance = offset_variance(standing, context, rules)
    gain = part * variance
    standing.offsets[context] += gain * slope
    standing.offset_variances[context] = max(variance - gain * gain * curvature, 0.0)
    standing.context_games[context] += 1


@compiled
def begin_season(standing: Record, season: Rules) -> None:
    for context in range(len(standing.offsets)):
        standing.offsets[context] -= standing.offsets[context] * season.lost / season.of


@compiled
def _spread(table: Table, side: Record, weight: float, rules: Rules) -> float:
    spread = 0.0
    luck = rules.luck * rules.luck / max(weight, _LEAST_WEIGHT)
    for seat in range(side.first, side.end):
        part = part_of(table, side, seat)
        deviation = table.before[seat].deviation
        spread += part * part * (deviation * deviation + luck)
    return spread


@compiled
def _all_evidence(table: Table, own: int, game: Record, rules: Rules) -> tuple[float, float]:
    """The slope and the curvature of all of a side's comparisons."""
    sides, side = table.sides, table.sides[own]
    # A game's margin is read as a measurement of the gap. Places have none, unless the game gives its own.
    is_measured = rules.margin_points > 0.0 and not (table.seats[0].place and math.isnan(game.margin))
    if len(sides) == 2:
        return _evidence(sides, own, 1 - own, is_measured, game, rules)
    all_closeness = 0.0
    for other, rival in enumerate(sides):
        all_closeness += _closeness(rival, is_measured, rules) if other != own else 0.0
    slope = curvature = steepest = 0.0
    wins = losses = 0
    for other, rival in enumerate(sides):
        if other != own:
            g, h = _evidence(sides, own, other, is_measured, game, rules)
            others_closeness = all_closeness - _closeness(rival, is_measured, rules)
            counts = 1.0 / (1.0 + others_closeness * side.spread / (side.spread + rival.spread))  # they share its luck
            slope += counts * g
            curvature += counts * h
            steepest = max(steepest, abs(g))
            wins += side.score > rival.score
            losses += side.score < rival.score
    if rules.revision == 1:
        return slope, curvature
    if abs(slope) > 2.0 * steepest:
        curvature *= 2.0 * steepest / abs(slope)
        slope = math.copysign(2.0 * steepest, slope)
    elif not is_measured and max(wins, losses) == len(sides) - 1:  # beating more players must not pay less
        slope = math.copysign(max(abs(slope), steepest), wins - losses)
    return slope, min(curvature, 1.0 / side.spread)


@compiled
def _closeness(rival: Record, is_measured: bool, rules: Rules) -> float:
    """How open a comparison was, from 0 to 1."""
    return 1.0 if is_measured or rules.revision == 1 else float(4.0 * rival.chance * (1.0 - rival.chance))


@compiled
def _evidence(sides: Array, own: int, other: int, is_measured: bool, game: Record, rules: Rules) -> tuple[float, float]:
    """The slope and the curvature of one comparison."""
    side, rival = sides[own], sides[other]
    gap, c = gap_between(sides, own, other, game, rules), math.sqrt(side.spread + rival.spread)
    score = outcome(side.score, rival.score)
    if is_measured:
        lead = side.score - rival.score
        if not math.isnan(game.margin):
            lead = game.margin if own == 0 else -game.margin
        return _measured(math.copysign(abs(lead) ** rules.margin_power * rules.margin_points, lead), gap, c)
    if score == 1.0:
        return _bare_win(gap, c, rival.chance)
    if score == 0.5 and len(sides) > 2:  # all who lost to one winner tie, so among several a tie says nothing
        return 0.0, 0.0
    if score == 0.5 and rules.revision == 1:
        return _measured(0.0, gap, c)
    rivals_slope, rivals_curvature = _bare_win(-gap, c, normal_below(-gap / c))
    if score == 0.0:
        return -rivals_slope, rivals_curvature
    slope, curvature = _bare_win(gap, c, rival.chance)
    return (slope - rivals_slope) / 2.0, (curvature + rivals_curvature) / 2.0


@compiled
def _measured(seen: float, gap: float, c: float) -> tuple[float, float]:
    return min(max((seen - gap) / c, -_MOST_SURPRISE), _MOST_SURPRISE) / c, 1.0 / (c * c)


@compiled
def _bare_win(gap: float, c: float, chance: float) -> tuple[float, float]:
    """The winner's slope and curvature. Its `chance` was Φ(gap ÷ c)."""
    u = gap / c
    if u > _FAR_TAIL:
        q = math.exp(-u * u / 2.0) / math.sqrt(2.0 * math.pi) / chance
        excess = q + u
    else:  # Laplace's continued fraction for φ ÷ Φ
        excess = 1.0 / (-u + 2.0 / (-u + 3.0 / (-u + 4.0 / (-u + 5.0 / -u))))
        q = excess - u
    return q / c, q * excess / (c * c)


BAYES = System(
    name="bayes",
    summary="A Gaussian filter with time, margins and experience",
    params=(
        points("start", 1500, "a new player's rating"),
        Param("start_deviation", 200, 1, 1000, "a new player's deviation"),
        Param("luck", 200, 1, 10_000, "how far one game's performance strays from the rating"),
        Param("drift", 4, 0, 1000, "how far strength strays in one idle day"),
        Param("half_life", 0, 0, 1_000_000, "the idle days that take a rating halfway back to the start; 0 is never"),
        Param("margin_points", 0, 0, 10_000, "the gap that winning by one suggests; 0 leaves margins out"),
        Param("margin_power", 0.65, 0.01, 2, "how that gap grows with the margin", step=0.25),
        Param("learning", 0, -10_000, 10_000, "the points that experience brings over a career", step=200),
        Param(
            "context_deviation", 60, 0, 1000, "how far strength in one of the pool's contexts strays from the rating"
        ),
        Param("weight_power", 0, 0, 1, "how far a game's weight makes its forecast surer; it moves no rating", step=1),
        advantage(0),
        OUTNUMBER,
        Param("revision", 2, 1, 2, "1 is the arithmetic of release 0.2.0, for its stored pools", whole=True),
        PROTECTION,
        *listing(min_games=5),
        RETIRE_DAYS,
    ),
    has_deviation=True,
    rates_teams=True,
    rates_leavers=True,
    rates_shares=True,
    has_contexts=True,
    scale=scale_of_luck,
    tuned=(
        "advantage",
        "outnumber",
        "start_deviation",
        "drift",
        "half_life",
        "margin_points",
        "margin_power",
        "learning",
        "context_deviation",
        "weight_power",
    ),
    step=step,
    weigh=weigh,
    expect=expect,
    begin=begin,
    open=open_standing,
    age=age,
    begin_season=begin_season,
    decays=lambda rules: bool(rules.half_life),
)
