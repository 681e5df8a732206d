"""Frames that are too large for memory."""

import mmap
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import pairwise
from tempfile import TemporaryFile

import polars as pl

MEMORY_ROWS = 1_000_000


def gathered(parts: Iterable[pl.DataFrame]) -> pl.DataFrame:
    """The parts as one frame. Whenever MEMORY_ROWS of them have come together, they go to disk."""
    spilled, held = [], list[pl.DataFrame]()
    for part in parts:
        held.append(part)
        if sum(map(len, held)) > MEMORY_ROWS:
            spilled.append(on_disk(pl.concat(held)))
            held = []
    return pl.concat([*spilled, *held])


def pieces_of(frame: pl.DataFrame) -> Iterator[pl.DataFrame]:
    """One or more, of about equal size."""
    count = max(2 * frame.height // MEMORY_ROWS, 1)
    return (frame[start:stop] for start, stop in pairwise(frame.height * piece // count for piece in range(count + 1)))


def by_pieces(frame: pl.DataFrame, column: Callable[[pl.DataFrame], pl.Series]) -> pl.Series:
    """A new column, in which each value depends on its own row alone."""
    return gathered(column(piece).to_frame() for piece in pieces_of(frame)).to_series()


def reordered(frame: pl.DataFrame, order: pl.Series) -> pl.DataFrame:
    return gathered(frame[piece.to_series()] for piece in pieces_of(order.to_frame()))


def on_disk(frame: pl.DataFrame) -> pl.DataFrame:
    """The same frame, mapped from a file, so that the system loads what is used and can drop it again.

    The file has no name, so nothing can overwrite it, and it goes with the frame. With nowhere to write, it stays.
    """
    import pyarrow  # Polars' own reader would copy the file into memory

    empty = {column.name: pl.lit(None, column.dtype) for column in frame if not column.count()}
    with suppress(OSError, pl.exceptions.ComputeError), TemporaryFile() as file:
        frame.drop(empty).write_ipc(file)
        data = pyarrow.py_buffer(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))
        mapped = pl.DataFrame(pyarrow.ipc.open_file(data).read_all().to_reader())
        return mapped.with_columns(**empty).select(frame.columns)
    return frame
