"""A whole board's decay at once. Taking each idle player through each day would cost players × days."""

from functools import cache

import numpy as np

from projections.records import Array
from projections.state.rulebook import Rulebook
from projections.systems.base import Rules, System

_SHORT = 8  # days; so few are quicker to count than to look up


def decayed_to(day: int, standings: Array, rulebook: Rulebook) -> Array:
    """The ratings of these standings on a later day."""
    ratings: Array = standings["rating"].copy()
    reached = standings["day"].astype(int)
    ends = [*(min(later.from_day, day) for later in rulebook.epochs[1:]), day]
    for rules, end in zip(rulebook.epochs, ends, strict=True):
        days = np.maximum(end - reached, 0)
        _decay(ratings, days, rulebook.system, rules)
        reached += days
    return ratings


def _decay(ratings: Array, days: Array, system: System, rules: Rules) -> None:
    """In leaps of a power of two. Ratings are whole, so many players share each leap."""

    @cache
    def leap(rating: float, length: int) -> float:
        if length <= _SHORT:
            return system.decayed(rating, 0, length, [rules])
        return leap(leap(rating, length // 2), length // 2)

    for length in (1 << bit for bit in reversed(range(int(days.max(initial=0)).bit_length()))):
        leaping = np.flatnonzero(days & length)
        distinct, places = np.unique(ratings[leaping], return_inverse=True)
        ratings[leaping] = np.array([leap(rating, length) for rating in distinct.tolist()])[places]
