"""Where sealed segments are kept: in memory, in a scratch file, or in the cache's folder, which processes share.

In that folder each is a file that is named after the checksum of its rows, and is checked whenever it is read. It
begins with a checksum for each block of rows, so that a few can be read without the rest. Nothing is mapped, so nothing
that is done to a file can change what a process has read. One that is lost is made again.
"""

import os
import weakref
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from functools import lru_cache, partial
from pathlib import Path
from tempfile import NamedTemporaryFile, TemporaryFile
from threading import RLock
from typing import Any, cast

import numpy as np
from xxhash import xxh3_64_digest, xxh3_128_hexdigest

from projections.engine.segments import SEGMENT_ROWS, Segment, in_memory
from projections.records import Array

MEMORY_BYTES = 384 * 2**20  # of new segments; it holds a million games, and the rest goes to scratch files
_SCRATCH_BYTES = 256 * 2**20  # of one scratch file
_RECENTLY_READ = 48  # segments, of up to a megabyte each
_BLOCK_ROWS = 64
_FEW_ROWS = 16  # for more, it is quicker to read the whole segment
_HEAD_BYTES = 8 * SEGMENT_ROWS // _BLOCK_ROWS
STAGING = ".staging-"
Remake = Callable[[str], Array]  # from a lost segment's name to its rows


class KeptSegment:
    """Its rows never change. Where they are kept does: once it is saved, it lets go of its memory or scratch space."""

    __slots__ = ("__weakref__", "_fetch", "_name", "release")

    def __init__(self, fetch: Segment, name: str = "") -> None:
        self._fetch, self._name = fetch, name
        self.release: Callable[[], object] | None = None  # set for as long as it is not saved

    def __call__(self, offsets: Array | None = None) -> Array:
        return self._fetch(offsets)

    @property
    def name(self) -> str:
        self._name = self._name or _name_of(self().view(np.uint8).data)
        return self._name

    def rely_on(self, folder: Path, dtype: np.dtype[Any], remake: Remake) -> None:
        self._fetch = partial(_saved_rows, folder, self.name, dtype, remake)
        if release := self.release:
            self.release = None
            release()


def saved_segment(folder: Path, name: str, dtype: np.dtype[Any], remake: Remake) -> KeptSegment:
    return KeptSegment(partial(_saved_rows, folder, name, dtype, remake), name)


def _saved_rows(folder: Path, name: str, dtype: np.dtype[Any], remake: Remake, offsets: Array | None = None) -> Array:
    if offsets is not None and len(offsets) <= _FEW_ROWS:
        with suppress(OSError):
            return np.frombuffer(_read_rows(folder, name, dtype.itemsize, offsets.tolist()), dtype)
    try:
        rows = np.frombuffer(_read(folder, name), dtype)
    except OSError:
        rows = remake(name)
    return in_memory(rows)(offsets)


@lru_cache(_RECENTLY_READ)
def _read(folder: Path, name: str) -> memoryview:
    data = memoryview((folder / name).read_bytes())[_HEAD_BYTES:]
    if _name_of(data) != name:
        (folder / name).unlink()  # so that the next save writes it again
        raise OSError(f"the segment {name} is damaged")
    return data


def _read_rows(folder: Path, name: str, size: int, offsets: list[int]) -> bytes:
    rows = []
    with open(f"{folder}/{name}", "rb", buffering=0) as file:  # noqa: PTH123 (a Path would double the cost)
        for number, place in (divmod(offset, _BLOCK_ROWS) for offset in offsets):
            block = os.pread(file.fileno(), _BLOCK_ROWS * size, _HEAD_BYTES + number * _BLOCK_ROWS * size)
            if _checksum(block, name, number) != os.pread(file.fileno(), 8, 8 * number):
                raise OSError(f"the segment {name} is damaged")
            rows.append(block[place * size : (place + 1) * size])
    return b"".join(rows)


def _name_of(rows: memoryview) -> str:
    return xxh3_128_hexdigest(rows, seed=_HEAD_BYTES)  # so a file of another layout has another name


def _checksum(block: bytes | memoryview, name: str, number: int) -> bytes:
    """It holds for one place of one segment alone."""
    return xxh3_64_digest(block, seed=int(name[:15], 16) + number)


class _Scratch:
    """A file with no name, so nothing can overwrite it, and it goes with its last segment or with the process."""

    def __init__(self, folder: Path | None) -> None:
        self._file = TemporaryFile(dir=folder, buffering=0)  # noqa: SIM115
        self.process, self.size = os.getpid(), 0
        weakref.finalize(self, self._file.close)

    def add(self, rows: Array) -> Segment:
        if os.pwrite(self._file.fileno(), cast(bytes, rows.view(np.uint8)), self.size) != rows.nbytes:
            raise OSError("the disk is full")
        self.size += rows.nbytes
        return partial(self._rows, self.size - rows.nbytes, rows.nbytes, rows.dtype)

    def _rows(self, start: int, size: int, dtype: np.dtype[Any], offsets: Array | None = None) -> Array:
        return in_memory(np.frombuffer(os.pread(self._file.fileno(), size, start), dtype))(offsets)


class Shelves:
    """Takes each new segment of one ledger. With nowhere to write, all stay in memory."""

    def __init__(self, folder: Path | None) -> None:
        self._folder = folder
        self._lock = RLock()  # the garbage collector may release a segment in the middle of a call
        self._scratch: Callable[[], _Scratch | None] = lambda: None
        self.in_memory = self.unsaved = 0  # bytes

    def __call__(self, rows: Array) -> Segment:
        with self._lock:
            fetch = self._to_scratch(rows) if self.in_memory + rows.nbytes > MEMORY_BYTES else None
            held = 0 if fetch else rows.nbytes
            self._count(held, rows.nbytes)
        segment = KeptSegment(fetch or in_memory(rows))
        segment.release = weakref.finalize(segment, self._count, -held, -rows.nbytes)
        return segment

    def _count(self, in_memory: int, unsaved: int) -> None:
        with self._lock:
            self.in_memory += in_memory
            self.unsaved += unsaved

    def _to_scratch(self, rows: Array) -> Segment | None:
        try:
            scratch = self._scratch()
            if scratch is None or scratch.size > _SCRATCH_BYTES or scratch.process != os.getpid():
                scratch = _Scratch(self._folder if self._folder and self._folder.is_dir() else None)
                self._scratch = weakref.ref(scratch)
            return scratch.add(rows)
        except OSError:
            return None


def kept(segment: Segment) -> KeptSegment:
    assert isinstance(segment, KeptSegment)
    return segment


def write_segment(folder: Path, segment: KeptSegment, present: Collection[str]) -> None:
    if segment.name not in present:
        folder.mkdir(exist_ok=True)
        rows = segment()
        data, size = rows.view(np.uint8).data, _BLOCK_ROWS * rows.itemsize
        blocks = enumerate(data[start : start + size] for start in range(0, len(data), size))
        head = b"".join(_checksum(block, segment.name, number) for number, block in blocks)
        write_whole(folder / segment.name, [head.ljust(_HEAD_BYTES), data])


def write_whole(path: Path, pieces: Iterable[Any]) -> None:
    """Whoever opens the path gets the old file or the new one. A crash may tear it, which its checksum then shows."""
    with NamedTemporaryFile(dir=path.parent, prefix=path.name + STAGING, delete=False) as file:
        try:
            file.writelines(pieces)
            file.close()
            Path(file.name).replace(path)
        finally:
            Path(file.name).unlink(missing_ok=True)


def sweep(files: Iterable[Path], wanted: Collection[str]) -> None:
    for file in files:
        if file.name not in wanted:
            with suppress(OSError):
                file.unlink()
