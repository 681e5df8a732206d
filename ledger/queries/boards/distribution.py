"""How a board's ratings are spread."""

import itertools
from dataclasses import dataclass

import numpy as np

from projections.records import Array

MOST_BINS = 28


@dataclass(slots=True)
class Distribution:
    low: int  # where the first bin begins
    width: int
    counts: list[int]
    median: float


def distribution(ratings: Array) -> Distribution | None:
    """A histogram whose bins have a round width. Ratings count as they are shown, in whole points."""
    if not len(ratings):
        return None
    shown = np.trunc(ratings + np.copysign(0.5, ratings)).astype(int)
    bins = min(MOST_BINS, 6 + len(shown) // 4)
    width = round_step(int(shown.max() - shown.min()) / (bins - 1))
    first = int(shown.min()) // width
    return Distribution(first * width, width, np.bincount(shown // width - first).tolist(), float(np.median(ratings)))


def round_step(least: float) -> int:
    """The smallest of 1, 2, 5, 10, 20, 50… that is at least this."""
    steps = (digit * 10**power for power in itertools.count() for digit in (1, 2, 5))
    return int(next(step for step in steps if step >= least))
