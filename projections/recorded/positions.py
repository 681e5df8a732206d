"""Sets of positions in the log, held as runs, since one void can strike millions."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable

import numpy as np

from projections.records import Array, union


class Positions:
    def __init__(self, edges: Iterable[int] = ()) -> None:
        self.edges = list(edges)  # rising: where a run begins, where it has ended, where the next begins, and so on
        self._as_array: Array | None = None

    @staticmethod
    def of(positions: Array) -> "Positions":
        distinct = union(positions)
        return Positions(np.setxor1d(distinct, distinct + 1, assume_unique=True).tolist())

    def __bool__(self) -> bool:
        return bool(self.edges)

    def __contains__(self, position: int) -> bool:
        return bisect_right(self.edges, position) % 2 == 1

    def __xor__(self, other: "Positions") -> "Positions":
        """The positions that are in one of the two, but not in both."""
        return Positions(sorted(set(self.edges) ^ set(other.edges)))

    def copy(self) -> "Positions":
        return Positions(self.edges)

    def has_each(self, positions: Array) -> Array:
        if not self.edges:
            return np.zeros(len(positions), bool)
        inside: Array = self._edges_up_to(positions) & 1 == 1
        return inside

    def has_any_of_each(self, firsts: Array, lasts: Array) -> Array:
        """Like `has_any`, for many runs at once."""
        touched: Array = self.has_each(firsts) | (self._edges_up_to(firsts) != self._edges_up_to(lasts))
        return touched

    def has_all(self, first: int, last: int) -> bool:
        return first in self and bisect_right(self.edges, first) == bisect_right(self.edges, last)

    def has_any(self, first: int, last: int) -> bool:
        return first in self or bisect_right(self.edges, first) != bisect_right(self.edges, last)

    def add(self, first: int, last: int) -> None:
        self._set(first, last, inside=True)

    def remove(self, first: int, last: int) -> None:
        self._set(first, last, inside=False)

    def _edges_up_to(self, positions: Array) -> Array:
        if self._as_array is None:
            self._as_array = np.array(self.edges, np.int64)
        counts: Array = self._as_array.searchsorted(positions, "right")
        return counts

    def _set(self, first: int, last: int, *, inside: bool) -> None:
        low, high = bisect_left(self.edges, first), bisect_right(self.edges, last + 1)
        edges = []
        if (low % 2 == 1) != inside:
            edges.append(first)
        if (high % 2 == 1) != inside:
            edges.append(last + 1)
        self.edges[low:high] = edges
        self._as_array = None
