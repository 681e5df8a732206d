"""A standing's ratings in the contexts that it has played in, such as surfaces or maps."""

from dataclasses import dataclass

import numpy as np

from projections.records import Array
from projections.views.ratings import Ratings


@dataclass(slots=True)
class ContextRating:
    context: str
    rating: float
    deviation: float
    games: int
    offset: float  # by how much that rating is above the player's own


def context_ratings(ratings: Ratings, standings: Array) -> list[list[ContextRating]]:
    """Those of each standing, the strongest first."""
    found: list[list[ContextRating]] = [[] for _ in range(len(standings))]
    for index, name in enumerate(ratings.pool.rulebook.contexts):
        rows = np.flatnonzero(standings["context_games"][:, index])
        there = ratings.in_context(standings.take(rows), index)
        values, offsets = there[["rating", "deviation", "games"]].tolist(), there["offsets"][:, index].tolist()
        for row, (rating, deviation, games), offset in zip(rows.tolist(), values, offsets, strict=True):
            found[row].append(ContextRating(name, rating, deviation, games, offset))
    return [sorted(own, key=lambda each: -each.offset) for own in found]
