"""A pool's results as columns, in replay order."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from projections.engine.segments import Tape
from projections.records import Array, Record, joined, record_type, spans

GAME, TOURNAMENT, OPENING, GUEST_LEFT = range(4)
KINDS = ("game", "tournament", "opening", "guest_left")
NO_CATEGORY = -1

RESULT = record_type(
    [
        ("at", "i8"),
        ("place", "i4"),  # its position, or the place of the game that it replaces
        ("position", "i4"),
        ("known", "i4"),  # the highest position up to this row: it finds late results without a scan
        ("day", "i4"),
        ("first", "i4"),  # its first seat, and first posting
        ("count", "i4"),
        ("opening", "i4"),  # an opening's row among the pool's openings
        ("base", "f4"),  # NaN with no clock
        ("increment", "f4"),
        ("category", "i1"),
        ("kind", "i1"),
        ("unrated", "?"),
        ("variant", "?"),
        ("neutral", "?"),
        ("tournament_game", "?"),
    ]
)
SEAT_FIELDS = [("player", "i4"), ("score", "f8"), ("computer", "?")]
SEAT = record_type(SEAT_FIELDS)

# Replay order: when it happened, then when it was recorded. Nothing else orders results.
ORDER = ("at", "place", "position")


def order_of(result: Record) -> tuple[int, ...]:
    order: tuple[int, ...] = result.item()[: len(ORDER)]  # they are a result's first fields
    return order


class Results(NamedTuple):
    """Results in any order, and their seats in the same order."""

    rows: Array
    seats: Array

    @staticmethod
    def joined(parts: Sequence["Results"]) -> "Results":
        return Results(joined([part.rows for part in parts]), joined([part.seats for part in parts]))

    def picked(self, indices: Array) -> "Results":
        counts = self.rows["count"]
        firsts = np.cumsum(counts) - counts
        return Results(self.rows.take(indices), self.seats.take(spans(firsts[indices], counts[indices])))


def new_results(kind: int, seats: Array, **columns: Any) -> Results:
    """Results from their columns. A column that is left out is zero."""
    rows = np.zeros(len(columns["position"]), RESULT)
    for name, values in {"kind": kind, "place": columns["position"], **columns}.items():
        rows[name] = values
    return Results(rows, seats)


@dataclass(frozen=True)
class Timeline:
    results: Tape
    seats: Tape

    def __len__(self) -> int:
        return len(self.results)

    def first_seat(self, index: int) -> int:
        return int(self.results[index]["first"]) if index < len(self) else len(self.seats)

    def index_of(self, order: tuple[int, ...]) -> int:
        """Where a result with this `order_of` stands, or would stand."""
        high = self.results.count_up_to("at", order[0])
        if not high or (last := order_of(self.results[high - 1])) < order:
            return high
        if last == order:
            return high - 1
        low = self.results.count_up_to("at", order[0] - 1)
        return bisect_left(range(high), order, low, key=lambda index: order_of(self.results[index]))

    def recorded_after(self, position: int) -> Array:
        """The indices of the results that were recorded after this position."""
        start = self.results.count_up_to("known", position)
        positions = np.concatenate([part["position"] for part in self.results.parts(start)])
        return start + np.flatnonzero(positions > position)

    def seats_of(self, players: Array) -> Array:
        """The indices of these players' seats."""
        return np.flatnonzero(np.concatenate([np.isin(part["player"], players) for part in self.seats.parts()]))

    def positions_with(self, players: Array) -> Array:
        """The positions of the results in which one of these players has a seat."""
        indices = np.searchsorted(self.results.column("first"), self.seats_of(players), "right") - 1
        positions: Array = self.results.column("position")[indices]
        return positions

    def first_with(self, players: Array) -> int:
        """The index of the first result in which one of these players has a seat."""
        seats = self.seats_of(players)
        return self.results.count_up_to("first", int(seats[0])) - 1 if len(seats) else len(self)

    def find(self, order: tuple[int, ...]) -> Record | None:
        index = self.index_of(order)
        return self.results[index] if index < len(self) and order_of(self.results[index]) == order else None

    def first_of(self, positions: Array) -> int:
        found = np.isin(self.results.column("position"), positions)
        return int(found.argmax()) if found.any() else len(self)

    def revised(self, added: Sequence[Results], dropped: Sequence[int] | Array = ()) -> tuple["Timeline", int]:
        """This timeline with some results added and others dropped, and the first index at which the two differ."""
        added = [_in_order(Results.joined(added))] if any(len(part.rows) for part in added) else []
        if not added and not len(dropped):
            return self, len(self)
        start = int(np.min(dropped)) if len(dropped) else len(self)
        if added:
            start = min(start, self.index_of(order_of(added[0].rows[0])))
        first_seat = self.first_seat(start)
        if start == len(self):
            tail = added[0]
        else:
            old = Results(self.results.slice(start), self.seats.slice(first_seat))
            kept = np.delete(np.arange(len(old.rows)), np.asarray(dropped, int) - start)
            tail = _in_order(Results.joined([old.picked(kept), *added]))
        rows = joined([tail.rows], room=1)[:-1]  # a copy: the caller's rows stay as they are
        rows["first"] = first_seat + np.cumsum(rows["count"]) - rows["count"]
        known = self.results[start - 1]["known"] if start else 0
        rows["known"] = np.maximum(np.maximum.accumulate(rows["position"]), known)
        return Timeline(self.results.fork(start, rows), self.seats.fork(first_seat, tail.seats)), start


def _in_order(results: Results) -> Results:
    if len(results.rows) < 2:
        return results
    order = np.lexsort([results.rows[name] for name in reversed(ORDER)])
    return results if (order[1:] > order[:-1]).all() else results.picked(order)
