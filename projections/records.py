"""NumPy records, and a few quick operations on arrays of them."""

from collections.abc import Iterable, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Record: TypeAlias = Any  # one row of an Array, with its fields as attributes
Fields: TypeAlias = Sequence[tuple[str, str]]


class _Row(np.void):  # type: ignore[misc]
    """Fields as attributes, as compiled code has them. np.record gives that too, but slows every other use."""

    def __getattr__(self, name: str) -> Any:
        if name not in (self.dtype.names or ()):
            raise AttributeError(name)
        return self[name]

    def __setattr__(self, name: str, value: Any) -> None:
        self[name] = value


def record_type(fields: Fields) -> np.dtype[Any]:
    return np.dtype((_Row, list(fields)))


def records(rows: Iterable[tuple[Any, ...]], dtype: np.dtype[Any]) -> Array:
    return np.array(list(rows), dtype)


def joined(parts: Sequence[Array], room: int = 0) -> Array:
    """Like np.concatenate, but it keeps the record type, leaves `room` unused rows, and copies no lone part."""
    filled = [part for part in parts if len(part)] or parts[:1]
    if len(filled) == 1 and not room:
        return filled[0]
    whole = np.empty(sum(map(len, filled)) + room, parts[0].dtype)
    start = 0
    for part in filled:
        _raw(whole)[start : start + part.nbytes] = _raw(part)
        start += part.nbytes
    return whole


def spans(firsts: Array, counts: Array) -> Array:
    """The indices of several runs, one after another."""
    ends = np.cumsum(counts)
    indices: Array = np.repeat(firsts - (ends - counts), counts)
    indices += np.arange(len(indices))
    return indices


def union(*numbers: Array) -> Array:
    """Like np.union1d, and many times quicker for numbers that count up from 0."""
    present = np.zeros(max(part.max(initial=0) for part in numbers) + 1, bool)
    for part in numbers:
        present[part] = True
    return np.flatnonzero(present)


def _raw(rows: Array) -> Array:
    # Records are copied field by field; bytes are copied many times faster.
    return rows.view(np.uint8)
