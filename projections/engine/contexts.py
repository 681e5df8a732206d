"""A player's offsets, in a pool that lists contexts such as surfaces or maps. Each posting holds all of them."""

from typing import Any

from projections.engine.compiling import compiled
from projections.records import Array, Fields, Record

NO_CONTEXT = -1
_ROOMS = (0, 4, 8, 16, 32)  # each takes a compilation of its own


def room_for(contexts: int) -> int:
    """How many offsets a posting has room for, in a pool that lists this many contexts."""
    return next(room for room in _ROOMS if room >= contexts)


def context_fields(room: int) -> Fields:
    """A variance means nothing until there is a game in that context."""
    return [("offsets", f"({room},)f8"), ("offset_variances", f"({room},)f8"), ("context_games", f"({room},)i4")]


@compiled
def context_of(game: Record, codes: Array) -> int:
    """The index of a game's context among those that its pool lists."""
    for context in range(len(codes)):
        if game.context == codes[context]:
            return context
    return NO_CONTEXT


@compiled
def offset_variance(standing: Record, context: int, rules: Any) -> float:
    if standing.context_games[context]:
        return float(standing.offset_variances[context])
    return float(rules.context_deviation * rules.context_deviation)
