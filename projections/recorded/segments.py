"""A long run of NumPy records, as sealed segments and a small tail. What was read from it never changes."""

from bisect import bisect_right
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from projections.records import Array, Record, as_bytes, copied, groups, joined, read_only

SEGMENT_ROWS = 8_192  # an append copies the tail, which is shorter than this
_FIRST_PART_BACKWARDS = 128  # rows
BLOCK_ROWS = 1_024  # the least that is read of a segment on disk
_TAKEN_SINGLY = 16  # rows; more are fetched sooner by segment


class Segment(Protocol):
    """Fetches one full segment, from memory or from disk. Its rows never change."""

    def __call__(self, offsets: Array | slice | None = None) -> Array:
        """All of them, or those at these offsets. A slice is one block."""


Shelf = Callable[[Array], Segment]  # stores a full segment, and returns the way to fetch it


def in_memory(rows: Array) -> Segment:
    def segment(offsets: Array | slice | None = None) -> Array:
        if offsets is None:
            return rows
        return rows[offsets] if isinstance(offsets, slice) else rows.take(offsets)

    return segment


@dataclass(frozen=True, eq=False)
class Rows:
    """An immutable list of records. A changed copy shares the unchanged segments, so it costs only its new rows."""

    sealed: tuple[Segment, ...]
    heads: Array  # the first row of each, so that a search need not fetch any but the one that it ends in
    tail: Array
    shelf: Shelf = in_memory

    @staticmethod
    def empty(dtype: np.dtype[Any], shelf: Shelf = in_memory) -> "Rows":
        none = read_only(np.empty(0, dtype))
        return Rows((), none, none, shelf)

    @property
    def dtype(self) -> np.dtype[Any]:
        return self.tail.dtype

    def __len__(self) -> int:
        return len(self.sealed) * SEGMENT_ROWS + len(self.tail)

    def __getitem__(self, index: int) -> Record:
        number, offset = divmod(int(index), SEGMENT_ROWS)
        return self._part(number)[offset]

    def block(self, number: int) -> Array:
        """The rows from `number * BLOCK_ROWS` up to the next block."""
        segment, start = divmod(number * BLOCK_ROWS, SEGMENT_ROWS)
        fetch = self.sealed[segment] if segment < len(self.sealed) else in_memory(self.tail)
        return fetch(slice(start, start + BLOCK_ROWS))

    def parts(self, start: int = 0, stop: int | None = None) -> Iterator[Array]:
        """The rows from `start` to `stop`, a segment at a time."""
        stop = len(self) if stop is None else min(stop, len(self))
        while start < stop:
            number, offset = divmod(int(start), SEGMENT_ROWS)
            part = self._part(number)[offset : offset + stop - start]
            yield part
            start += len(part)

    def parts_backwards(self, stop: int) -> Iterator[tuple[int, Array]]:
        """The rows before `stop`, the last part first, each with its first index. The first parts are small."""
        size = _FIRST_PART_BACKWARDS
        while stop > 0:
            start = max(stop - size, (stop - 1) // SEGMENT_ROWS * SEGMENT_ROWS)
            yield start, next(self.parts(start, stop))
            stop = start
            size = min(size * 4, SEGMENT_ROWS)

    def slice(self, start: int = 0, stop: int | None = None) -> Array:
        return read_only(joined([self.tail[:0], *self.parts(start, stop)]))

    def column(self, name: str, start: int = 0, stop: int | None = None) -> Array:
        return np.concatenate([self.tail[name][:0], *(part[name].copy() for part in self.parts(start, stop))])

    def where(self, test: Callable[[Array], Array], start: int = 0) -> Iterator[Array]:
        """The indices of the rows that pass a test, a segment at a time."""
        for part in self.parts(start):
            yield start + np.flatnonzero(test(part))
            start += len(part)

    def indices_where(self, test: Callable[[Array], Array], start: int = 0) -> Array:
        return np.concatenate([np.zeros(0, int), *self.where(test, start)])

    def take(self, indices: Array) -> Array:
        if not self.sealed or not len(indices):
            return self.tail.take(indices)
        if len(indices) <= _TAKEN_SINGLY:
            return np.frombuffer(bytearray().join([self[index].tobytes() for index in indices.tolist()]), self.dtype)
        if indices.min() >= (first_of_tail := len(self.sealed) * SEGMENT_ROWS):
            return self.tail.take(indices - first_of_tail)
        numbers, offsets = np.divmod(indices, SEGMENT_ROWS)
        rows = np.empty(len(indices), self.dtype)
        for number, own in groups(numbers):
            segment = self.sealed[number] if number < len(self.sealed) else in_memory(self.tail)
            as_bytes(rows)[own] = as_bytes(segment(offsets[own]))
        return rows

    def count_up_to(self, name: str, value: int) -> int:
        """How many rows have at most this value, in a field that never falls."""
        number = len(self.sealed)
        of_tail = self.tail[name]
        if len(of_tail) and of_tail[-1] <= value:
            return len(self)
        if number and not (len(of_tail) and of_tail[0] <= value):
            number = max(bisect_right(self.heads[name], value) - 1, 0)
        return number * SEGMENT_ROWS + bisect_right(self._part(number)[name], value)

    def counts_up_to(self, name: str, values: Array) -> Array:
        """Like `count_up_to`, for many values at once."""
        heads = np.concatenate([self.heads[name], self.tail[name][:1]])
        numbers = np.maximum(heads.searchsorted(values, "right") - 1, 0)
        counts = np.empty(len(values), int)
        for number, own in groups(numbers):
            counts[own] = number * SEGMENT_ROWS + self._part(number)[name].searchsorted(values[own], "right")
        return counts

    def shared_with(self, other: "Rows") -> int:
        """Counts the rows at the start that are the same in both."""
        same = 0
        while same < min(len(self.sealed), len(other.sealed)) and self.sealed[same] is other.sealed[same]:
            same += 1
        same *= SEGMENT_ROWS
        for ours, theirs in zip(self.parts(same), other.parts(same), strict=False):
            size = min(len(ours), len(theirs))
            differing = ours[:size].view(np.uint8) != theirs[:size].view(np.uint8)
            if differing.any():
                return same + int(differing.argmax()) // ours.itemsize
            same += size
        return same

    def first(self, count: int) -> "Rows":
        if count >= len(self):
            return self
        number, offset = divmod(int(count), SEGMENT_ROWS)
        tail = self._part(number)[:offset] if offset else self.tail[:0]
        return Rows(self.sealed[:number], self.heads[:number], tail, self.shelf)

    def extended(self, rows: Array) -> "Rows":
        """Returns a copy with these rows added at the end. The caller must not change them afterwards."""
        if not len(rows):
            return self
        room = SEGMENT_ROWS - len(self.tail)
        tail = read_only(joined([self.tail, rows[:room]]))
        sealed = []
        heads = [self.heads]
        for start in range(room, len(rows) + 1, SEGMENT_ROWS):
            sealed.append(self.shelf(tail))
            heads.append(tail[:1])
            tail = read_only(rows[start : start + SEGMENT_ROWS])
        if not sealed:
            return Rows(self.sealed, self.heads, tail, self.shelf)
        tail = read_only(copied(tail))  # a view would keep all of `rows` in memory
        return Rows((*self.sealed, *sealed), copied(*heads), tail, self.shelf)

    def replaced(self, indices: Array, rows: Array) -> "Rows":
        """Returns a copy with other rows at these indices. Segments without any of them are shared."""
        sealed = list(self.sealed)
        heads = copied(self.heads)
        tail = self.tail
        numbers, offsets = np.divmod(indices, SEGMENT_ROWS)
        for number, own in groups(numbers):
            part = copied(self._part(number))
            as_bytes(part)[offsets[own]] = as_bytes(rows)[own]
            if number < len(sealed):
                sealed[number] = self.shelf(read_only(part))
                heads[number] = part[0]
            else:
                tail = read_only(part)
        return Rows(tuple(sealed), heads, tail, self.shelf)

    def known_at(self, position: int) -> "Rows":
        """Keeps the rows that were recorded up to this position. They must be in order of arrival."""
        return self.first(self.count_up_to("position", position))

    def _part(self, number: int) -> Array:
        return self.sealed[number]() if number < len(self.sealed) else self.tail
