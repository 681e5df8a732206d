"""The standing that bayes and weng-lin share: a rating and a deviation."""

import math

from projections.engine.compiling import compiled
from projections.records import Record
from projections.systems.base import Rules


@compiled
def begin(standing: Record, rules: Rules) -> None:
    standing.rating = rules.start
    standing.deviation = rules.start_deviation


@compiled
def open_standing(standing: Record, opening: Record, rules: Rules) -> None:
    standing.deviation = opening.deviation


def scale_of_luck(rules: Rules) -> float:
    """Φ(x) is close to the logistic curve of 1.702 x, and two players' luck adds up to √2 times one's."""
    return float(rules.luck * math.sqrt(2) / 1.702)
