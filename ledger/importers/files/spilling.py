"""Frames that are too large for memory."""

import mmap
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import pairwise
from tempfile import TemporaryFile
from typing import IO, Any, NamedTuple

import polars as pl

MEMORY_ROWS = 1_000_000
_ALIGNMENT = 64  # bytes, as Arrow asks


def gathered(parts: Iterable[pl.DataFrame]) -> pl.DataFrame:
    """The parts as one frame. Whenever MEMORY_ROWS of them have come together, they go to disk."""
    spilled = []
    held = list[pl.DataFrame]()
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
    empty = {column.name: pl.lit(None, column.dtype) for column in frame if not column.count()}
    with suppress(OSError), TemporaryFile() as file:
        written = {column.name: list(_written(column, file)) for column in frame.drop(empty)}
        file.write(bytes(_ALIGNMENT))  # an empty file cannot be mapped
        file.flush()
        data = memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))
        columns = (pl.concat(pl.Series(name, chunk.over(data)) for chunk in own) for name, own in written.items())
        return pl.DataFrame(columns).with_columns(**empty).select(frame.columns)
    return frame


class _Chunk(NamedTuple):
    """An Arrow array whose buffers are in a file. Polars maps no files itself, but takes such an array as it is."""

    schema: Any
    length: int
    null_count: int
    offset: int
    buffers: list[slice | None]
    children: list["_Chunk"]

    def over(self, data: memoryview) -> Any:
        import nanoarrow

        buffers = [place and data[place] for place in self.buffers]
        children = [child.over(data) for child in self.children]
        return nanoarrow.c_array_from_buffers(
            self.schema, self.length, buffers, self.null_count, self.offset, children, "none"
        )


def _written(column: pl.Series, file: IO[bytes]) -> Iterator[_Chunk]:
    import nanoarrow

    # A piece of a column of text holds on to the whole column's buffers. Its copy has only its own.
    copy = pl.read_ipc(column.to_frame().write_ipc(None).getvalue()).to_series()
    return (_chunk(array, file) for array in nanoarrow.c_array_stream(copy))


def _chunk(array: Any, file: IO[bytes]) -> _Chunk:
    places: list[slice | None] = []
    for buffer, address in zip(array.view().buffers, array.buffers, strict=True):
        file.write(bytes(-file.tell() % _ALIGNMENT))
        start = file.tell()
        places.append(slice(start, start + file.write(buffer)) if address else None)
    children = [_chunk(child, file) for child in array.children]
    return _Chunk(array.schema.modify(), array.length, array.null_count, array.offset, places, children)
