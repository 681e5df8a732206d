"""The Glicko-2 step that csr, tsr and glicko2 share. Step numbers are those of Glickman's "Example of the Glicko-2
system"."""

import math
from typing import NamedTuple

from projections.engine.compiling import compiled
from projections.records import Record
from projections.systems.base import ListingRule, Rules, logistic
from projections.systems.params import Param, points

PARAMS = (
    points("start", 1500, "a new player's rating"),
    Param("start_deviation", 350, 1, 1000, "a new player's deviation (RD)"),
    Param("start_volatility", 0.06, 0.0001, 1, "a new player's volatility", at_most="max_volatility"),
    Param("tau", 0.5, 0.01, 5, "how fast volatility may change"),
    Param("scale", 173.7178, 10, 10_000, "rating points in one unit of Glicko-2's scale"),
    Param("min_deviation", 45, 1, 1000, "the lowest RD after a result", at_most="max_deviation"),
    Param("max_deviation", 350, 1, 1000, "the highest RD"),
    Param("max_volatility", 0.1, 0.0001, 1, "the highest volatility"),
    Param("provisional_above", 110, 1, 1000, "a rating with a higher RD is provisional"),
    Param("tolerance", 0.000001, 1e-12, 0.01, "when the search for the new volatility stops"),
)


def _over_the_limit(deviation: float, rules: Rules) -> str:
    """In whole points, unless it would then seem to be within the limit."""
    whole = math.floor(deviation + 0.5)
    return f"±{whole}" if whole > rules.provisional_above else f"±{math.ceil(deviation * 10) / 10}"


PROVISIONAL = ListingRule(
    fails=lambda standings, day, rules: standings["deviation"] > rules.provisional_above,
    reason=lambda standing, rules: (
        f"your deviation is {_over_the_limit(standing['deviation'], rules)};"
        f" you are listed at ±{rules.provisional_above:g} or less, and each game lowers it"
    ),
    summary=lambda standings, rules: (
        f"a deviation above ±{rules.provisional_above:g}"
        f" (`provisional_above`; the lowest is {_over_the_limit(standings['deviation'].min(), rules)})"
    ),
)

DAILY = 1.0  # the days in a rating period, on the site whose systems are csr and tsr
_MAX_ITERATIONS = 100
# A result that was certain carries no information, and the paper divides by the information.
_LEAST_INFORMATION = 1e-12
_LEAST_VOLATILITY = 1e-6


class Evidence(NamedTuple):
    """The weighted sums over a player's results."""

    information: float  # 1 ÷ v, of step 3
    surprise: float  # the sum of steps 4 and 7
    score: float
    expected: float
    weight: float


NO_EVIDENCE = Evidence(0.0, 0.0, 0.0, 0.0, 0.0)


@compiled
def begin(standing: Record, rules: Rules) -> None:
    standing.rating = rules.start
    standing.deviation = rules.start_deviation
    standing.volatility = rules.start_volatility


@compiled
def open_standing(standing: Record, opening: Record, rules: Rules) -> None:
    standing.deviation = opening.deviation
    standing.volatility = rules.start_volatility if math.isnan(opening.volatility) else opening.volatility


@compiled
def grown(deviation: float, volatility: float, idle_periods: float, rules: Rules) -> float:
    """A player's own RD after some rating periods without a game."""
    drift = volatility * rules.scale
    return min(float(rules.max_deviation), math.sqrt(deviation * deviation + drift * drift * idle_periods))


@compiled
def _g(deviation: float, rules: Rules) -> float:
    phi = deviation / rules.scale
    return 1.0 / math.sqrt(1.0 + 3.0 / (math.pi * math.pi) * phi * phi)


@compiled
def expected_score(gap: float, deviation: float, rules: Rules) -> float:
    """Against an opponent who is `gap` points weaker, and has this RD."""
    return logistic(_g(deviation, rules) * (gap / rules.scale))


@compiled
def meet(so_far: Evidence, gap: float, deviation: float, score: float, weight: float, rules: Rules) -> Evidence:
    """Adds one result against an opponent who is `gap` points weaker, and whose RD is as stored."""
    g = _g(deviation, rules)
    expected = expected_score(gap, deviation, rules)
    return Evidence(
        so_far.information + weight * g * g * expected * (1.0 - expected),
        so_far.surprise + weight * g * (score - expected),
        so_far.score + weight * score,
        so_far.expected + weight * expected,
        so_far.weight + weight,
    )


@compiled
def update(before: Record, after: Record, evidence: Evidence, day: int, period_days: float, rules: Rules) -> None:
    phi = grown(before.deviation, before.volatility, max(day - before.day, 0) / period_days, rules) / rules.scale
    information = max(evidence.information, _LEAST_INFORMATION)
    v = 1.0 / information
    volatility = _new_volatility(before.volatility, phi * phi + v, v * evidence.surprise, rules)
    volatility = min(max(volatility, _LEAST_VOLATILITY), rules.max_volatility)
    variance = 1.0 / (1.0 / (phi * phi + volatility * volatility) + information)  # steps 6 and 7
    after.rating = before.rating + rules.scale * variance * evidence.surprise
    after.deviation = min(max(rules.scale * math.sqrt(variance), rules.min_deviation), rules.max_deviation)
    after.volatility = volatility
    after.score = evidence.score / evidence.weight
    after.expected = evidence.expected / evidence.weight


@compiled
def _new_volatility(volatility: float, spread: float, delta: float, rules: Rules) -> float:
    """Step 5, the Illinois search. `spread` is φ² + v. Here x is measured from the paper's a = ln σ²."""
    variance = volatility * volatility
    excess = delta * delta - spread
    stiffness = 1.0 / (rules.tau * rules.tau)
    a, f_a = 0.0, _f(0.0, variance, excess, spread, stiffness)
    if excess > 0.0:
        b = math.log(excess / variance)
        f_b = _f(b, excess, excess, spread, stiffness)
    else:
        b, f_b = 0.0, -1.0
        for _ in range(_MAX_ITERATIONS):
            b -= rules.tau
            f_b = _f(b, variance * math.exp(b), excess, spread, stiffness)
            if f_b >= 0.0:
                break
    for _ in range(_MAX_ITERATIONS):
        if abs(b - a) <= rules.tolerance or f_b == f_a:
            break
        c = a + (a - b) * f_a / (f_b - f_a)
        f_c = _f(c, variance * math.exp(c), excess, spread, stiffness)
        if f_c * f_b <= 0.0:
            a, f_a = b, f_b
        else:
            f_a /= 2.0
        b, f_b = c, f_c
    return volatility * math.exp(a / 2.0)


@compiled
def _f(x: float, variance: float, excess: float, spread: float, stiffness: float) -> float:
    """The paper's f, given the `variance` that x stands for."""
    return variance * (excess - variance) / (2.0 * (spread + variance) * (spread + variance)) - x * stiffness
