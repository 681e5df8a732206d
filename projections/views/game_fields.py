"""The plain fields of games, as histories and tables show them. A field that is added to `Game` appears by itself."""

from typing import TypeVar

import numpy as np

from projections.events import plain_fields
from projections.events.columns import NO_TEXT
from projections.events.fields import Field
from projections.records import Array
from projections.views.snapshot import Snapshot

# Answers have a `category` of their own: the one in which the game was rated.
SHOWN_FIELDS = tuple(each for each in plain_fields() if each.name != "category")

Row = TypeVar("Row", bound=type)


def with_game_fields(row: Row) -> Row:
    """Goes under `@dataclass`, and adds an optional attribute for each of SHOWN_FIELDS."""
    row.__annotations__ = row.__annotations__ | {each.name: each.kind | None for each in SHOWN_FIELDS}
    for each in SHOWN_FIELDS:
        setattr(row, each.name, None)
    return row


def values_of(snapshot: Snapshot, games: Array, declared: Field) -> tuple[list[object], Array]:
    """A field's distinct values among rows of a timeline, and the index of each row's. None is for no value."""
    distinct, firsts, indices = np.unique(games[declared.name], return_index=True, return_inverse=True)
    if declared.kind is str:  # a timeline has only a code for text, so one game with each code is read from the log
        positions = games["position"][firsts].tolist()
        stored = snapshot.labels.games(games["position"][firsts[distinct != NO_TEXT]].tolist())
        return [getattr(stored.get(position), declared.name, None) for position in positions], indices
    if declared.default is not None:
        return distinct.tolist(), indices
    is_absent = np.isnan(distinct) if declared.kind is float else distinct == 0
    return [None if absent else value for value, absent in zip(distinct.tolist(), is_absent, strict=True)], indices
