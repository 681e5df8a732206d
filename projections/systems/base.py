"""What a rating system is written with: the types that the engine gives it, and some common arithmetic."""

import math

from projections.engine.compiling import compiled
from projections.engine.system import UNRATED, Intake, ListingRule, Past, Rules, System, Table, outcome, rounded

__all__ = [
    "UNRATED",
    "Intake",
    "ListingRule",
    "Past",
    "Rules",
    "System",
    "Table",
    "elo_expected",
    "logistic",
    "normal_below",
    "outcome",
    "rounded",
]


@compiled
def logistic(x: float) -> float:
    return 1.0 / (1.0 + math.exp(min(-x, 700.0)))  # e^710 overflows


@compiled
def elo_expected(gap: float, scale: float) -> float:
    """1 ÷ (1 + 10^(−gap ÷ scale))."""
    return logistic(gap * math.log(10.0) / scale)


@compiled
def normal_below(x: float) -> float:
    """Φ, the normal distribution."""
    return 0.5 * math.erfc(-x / math.sqrt(2.0))
