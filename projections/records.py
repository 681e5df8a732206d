"""NumPy records, and a few quick operations on arrays of them."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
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


def joined(parts: Sequence[Array]) -> Array:
    """Like np.concatenate, but it keeps the record type, and copies no lone part."""
    filled = [part for part in parts if len(part)] or parts[:1]
    return filled[0] if len(filled) == 1 else copied(*filled)


def copied(*parts: Array) -> Array:
    """A new array of these records. NumPy copies records field by field, and their bytes many times faster."""
    return np.concatenate([part.view(np.uint8) for part in parts]).view(parts[0].dtype)


def as_bytes(rows: Array) -> Array:
    """A view in which each record is plain bytes, which NumPy assigns many times faster."""
    return rows.view(f"V{rows.itemsize}")


def read_only(rows: Array) -> Array:
    view = rows.view()
    view.flags.writeable = False
    return view


def spans(firsts: Array, counts: Array) -> Array:
    """The indices of several runs, one after another."""
    ends = np.cumsum(counts)
    indices: Array = np.repeat(firsts - (ends - counts), counts)
    indices += np.arange(len(indices))
    return indices


def starts(counts: Array) -> Array:
    """Where each of several runs begins, if they follow one another."""
    firsts: Array = np.cumsum(counts) - counts
    return firsts


def runs(ordered: Array) -> tuple[Array, Array]:
    """Where each run of equal numbers begins, and how long it is. No number is negative."""
    firsts = np.flatnonzero(np.diff(ordered, prepend=-1))
    return firsts, np.diff(firsts, append=len(ordered))


def union(*numbers: Array) -> Array:
    """The distinct numbers, in order. It is several times quicker than np.unique."""
    ordered = np.sort(np.concatenate(numbers))
    is_new = np.ones(len(ordered), bool)
    is_new[1:] = ordered[1:] != ordered[:-1]
    return ordered[is_new]


def find(wanted: Array, among: Array) -> tuple[Array, Array]:
    """Which of the wanted numbers are among some that are in order, and at what indices those are."""
    indices = among.searchsorted(wanted)
    found = among.take(indices, mode="clip") == wanted if len(among) else np.zeros(len(wanted), bool)
    return found, indices[found]


def groups(numbers: Array) -> Iterator[tuple[int, Array]]:
    """Each distinct number, with the indices at which it stands."""
    order = np.argsort(numbers, kind="stable")
    edges = [0, *(np.flatnonzero(np.diff(numbers[order])) + 1).tolist(), len(numbers)] if len(numbers) else []
    for start, stop in pairwise(edges):
        yield int(numbers[order[start]]), order[start:stop]
