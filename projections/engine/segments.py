"""An immutable sequence of NumPy records that can be forked at the cost of its tail."""

from bisect import bisect_right
from threading import Lock
from typing import Any
from weakref import WeakSet

import numpy as np

from projections.records import Array, Record, _raw, joined


class _Buffer:
    """Memory that several tapes share, and the tapes that are still looking at it."""

    def __init__(self, rows: Array) -> None:
        self.rows = rows
        self.tapes: WeakSet[Tape] = WeakSet()
        self.lock = Lock()


class Tape:
    """The rows `shared` with other tapes, then its own `tail`.

    Slices may be views of shared memory, so they are valid only as long as their tape is held.
    """

    def __init__(self, buffer: _Buffer, shared: int, tail: Array) -> None:
        self._buffer = buffer
        self.shared = buffer.rows[:shared]
        self.tail = tail
        with buffer.lock:
            buffer.tapes.add(self)

    @staticmethod
    def of(rows: Array) -> "Tape":
        return Tape(_Buffer(rows), len(rows), np.empty(0, rows.dtype))

    @staticmethod
    def empty(dtype: np.dtype[Any]) -> "Tape":
        return Tape.of(np.empty(0, dtype))

    @property
    def dtype(self) -> np.dtype[Any]:
        return self.tail.dtype

    def __len__(self) -> int:
        return len(self.shared) + len(self.tail)

    def __getitem__(self, index: int) -> Record:
        split = len(self.shared)
        return self.shared[index] if index < split else self.tail[index - split]

    def parts(self, start: int = 0, stop: int | None = None) -> tuple[Array, Array]:
        split, stop = len(self.shared), len(self) if stop is None else stop
        return self.shared[start:stop], self.tail[max(start - split, 0) : max(stop - split, 0)]

    def slice(self, start: int = 0, stop: int | None = None) -> Array:
        return joined(self.parts(start, stop))

    def column(self, name: str) -> Array:
        return np.concatenate([self.shared[name], self.tail[name]])

    def take(self, indices: Array) -> Array:
        own = indices >= len(self.shared)
        if own.all():
            return self.tail.take(indices - len(self.shared))
        rows = self.shared.take(indices, mode="clip")
        if own.any():
            rows[own] = self.tail.take(indices[own] - len(self.shared))
        return rows

    def count_up_to(self, name: str, value: int) -> int:
        """How many rows have at most this value, in a field that never falls."""
        if len(self.tail) and self.tail[name][0] <= value:
            return len(self.shared) + bisect_right(self.tail[name], value)
        return bisect_right(self.shared[name], value)

    def fork(self, keep: int, rows: Array | None = None) -> "Tape":
        """The first `keep` rows and then `rows`. This tape is unchanged."""
        shared, tail = self.parts(0, keep)
        return Tape(self._buffer, len(shared), tail if rows is None else joined([tail, rows]))

    def extended(self, rows: Array) -> "Tape":
        return self.fork(len(self), rows) if len(rows) else self

    def known_at(self, position: int) -> "Tape":
        """Of a tape in order of arrival, the rows recorded by then."""
        return self.fork(self.count_up_to("position", position))

    def settled(self) -> "Tape":
        """The same rows with no tail, so that the next fork is cheap. One thread at a time may settle.

        The tail overwrites the buffer's end. While another tape can still see that end, nothing happens.
        """
        buffer, split = self._buffer, len(self.shared)
        if not len(self.tail) and split < len(buffer.rows):
            return self
        no_tail = np.empty(0, self.dtype)
        if len(self) >= len(buffer.rows):
            # Unused room costs address space only, until it is written to.
            return Tape(_Buffer(joined(self.parts(), room=len(self) + 16)), len(self), no_tail)
        with buffer.lock:
            if any(len(tape.shared) > split for tape in buffer.tapes):
                return self
        _raw(buffer.rows[split : len(self)])[:] = _raw(self.tail)
        return Tape(buffer, len(self), no_tail)
