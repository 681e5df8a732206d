"""Contexts, such as surfaces or maps: which a pool knows, and a standing's ratings in those that it has played in."""

from dataclasses import dataclass

import numpy as np

from projections.events.columns import NO_TEXT, code_of
from projections.records import Array
from projections.state.pool import Pool
from projections.views.ratings import Ratings
from projections.views.snapshot import Snapshot

_RECENT_RESULTS = 100_000
_MOST_NAMED = 100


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


def has_context(pool: Pool, name: str) -> bool:
    """Whether the pool lists it, or any game was sent with it."""
    code = code_of(name)
    parts = pool.timeline.results.parts_backwards(len(pool.timeline))
    return name in pool.rulebook.contexts or any(code in results["context"] for _, results in parts)


def recent_contexts(snapshot: Snapshot, pool: Pool) -> list[str]:
    """Those that the pool lists, and the commonest of its latest games."""
    results = pool.timeline.results.slice(max(len(pool.timeline) - _RECENT_RESULTS, 0))
    played = commonest_contexts(snapshot, results["context"], results["position"], _MOST_NAMED)
    return [*pool.rulebook.contexts, *played]


def commonest_contexts(snapshot: Snapshot, codes: Array, positions: Array, most: int) -> list[str]:
    """Of the games that have these codes and positions, the most frequent first. Only the log has their text."""
    has_one = codes != NO_TEXT
    _, firsts, counts = np.unique(codes[has_one], return_index=True, return_counts=True)
    examples = positions[has_one][firsts[np.lexsort([firsts, -counts])[:most]]].tolist()
    games = snapshot.labels.games(examples)
    return [str(games[position].context) for position in examples]
