"""Where sealed segments are kept: in memory, in a scratch file, or in the cache's folder, which processes share.

In that folder each is a file that is named after the checksum of its rows, and is checked whenever it is read. Nothing
is mapped, so nothing that is done to a file can change what a process has read. One that is lost is made again.
"""

import os
import weakref
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from functools import lru_cache, partial
from io import FileIO
from pathlib import Path
from tempfile import NamedTemporaryFile, TemporaryFile
from threading import RLock
from typing import Any, NamedTuple

import numpy as np

from ledger.store.file_access import FileAccess
from ledger.store.packing import name_of, packed, unpacked, unpacked_block
from projections.recorded.segments import BLOCK_ROWS, Segment, in_memory
from projections.records import Array

MEMORY_BYTES = 384 * 2**20  # of new segments; it holds a million games, and the rest goes to scratch files
_SCRATCH_BYTES = 256 * 2**20  # of one scratch file
_RECENTLY_READ = 40  # segments, of up to a megabyte each
_RECENT_BLOCKS = 128
_FEW_ROWS = 6  # for more, it is quicker to read the whole segment
STAGING = ".staging-"
Offsets = Array | slice | None
Remake = Callable[[str], Array]  # from a lost segment's name to its rows


class KeptSegment:
    """A segment that can move. Once it is saved in the cache, it lets go of its memory or scratch space."""

    __slots__ = ("__weakref__", "_fetch", "_name", "release")

    def __init__(self, fetch: Segment, name: str = "") -> None:
        self._fetch = fetch
        self._name = name
        self.release: Callable[[], object] | None = None  # set for as long as it is not saved

    def __call__(self, offsets: Offsets = None) -> Array:
        return self._fetch(offsets)

    @property
    def name(self) -> str:
        self._name = self._name or name_of(self())
        return self._name

    def packed(self) -> bytes:
        fetch = self._fetch
        return fetch.packed() if isinstance(fetch, _InScratch) else packed(fetch(), self.name)

    def rely_on(self, folder: Path, dtype: np.dtype[Any], remake: Remake) -> None:
        """From now on, its rows are read from the cache's folder."""
        self._fetch = partial(_saved_rows, folder, self.name, dtype, remake)
        if release := self.release:
            self.release = None
            release()


def saved_segment(folder: Path, name: str, dtype: np.dtype[Any], remake: Remake) -> KeptSegment:
    return KeptSegment(partial(_saved_rows, folder, name, dtype, remake), name)


def _saved_rows(folder: Path, name: str, dtype: np.dtype[Any], remake: Remake, offsets: Offsets = None) -> Array:
    with suppress(OSError):
        if (few := _few_rows(partial(_read_block, folder, name), dtype, offsets)) is not None:
            return few
    try:
        rows = np.frombuffer(_read(folder, name), dtype)
    except OSError:
        rows = remake(name)
    return in_memory(rows)(offsets)


def _few_rows(read_block: Callable[[int], bytes], dtype: np.dtype[Any], offsets: Offsets) -> Array | None:
    """These rows from their own blocks, or None if the whole segment is to be read."""
    if isinstance(offsets, slice):
        number, start = divmod(offsets.start, BLOCK_ROWS)
        return np.frombuffer(read_block(number), dtype)[start : start + offsets.stop - offsets.start]
    if offsets is None or len(offsets) > _FEW_ROWS:
        return None
    size = dtype.itemsize
    places = (divmod(offset, BLOCK_ROWS) for offset in offsets.tolist())
    return np.frombuffer(b"".join(read_block(number)[row * size : (row + 1) * size] for number, row in places), dtype)


def _opened(folder: Path, name: str) -> FileIO:
    return FileIO(f"{folder}/{name}")  # which is several times quicker than by a Path


@lru_cache(_RECENT_BLOCKS)
def _read_block(folder: Path, name: str, number: int) -> bytes:
    with _opened(folder, name) as file:
        return unpacked_block(partial(os.pread, file.fileno()), name, number)


@lru_cache(_RECENTLY_READ)
def _read(folder: Path, name: str) -> memoryview:
    try:
        with _opened(folder, name) as file:
            return unpacked(file.read(), name)
    except OSError:
        (folder / name).unlink(missing_ok=True)  # so that the next save writes it again
        raise


class _Scratch:
    """A file with no name, so nothing can overwrite it, and it goes with its last segment or with the process."""

    def __init__(self, folder: Path | None) -> None:
        self._file = TemporaryFile(dir=folder, buffering=0)  # noqa: SIM115
        self.process = os.getpid()
        self.size = 0
        weakref.finalize(self, self._file.close)

    def add(self, data: bytes) -> int:
        """Returns where it starts."""
        if os.pwrite(self._file.fileno(), data, self.size) != len(data):
            raise OSError("the disk is full")
        self.size += len(data)
        return self.size - len(data)

    def read(self, size: int, start: int) -> bytes:
        return os.pread(self._file.fileno(), size, start)


class _InScratch(NamedTuple):
    scratch: _Scratch
    start: int
    size: int
    name: str
    dtype: np.dtype[Any]

    def __call__(self, offsets: Offsets = None) -> Array:
        if (few := _few_rows(self._block, self.dtype, offsets)) is not None:
            return few
        rows = _read_scratch(weakref.ref(self.scratch), self.size, self.start, self.name)
        return in_memory(np.frombuffer(rows, self.dtype))(offsets)

    def packed(self) -> bytes:
        return self.scratch.read(self.size, self.start)

    def _block(self, number: int) -> bytes:
        return unpacked_block(lambda size, start: self.scratch.read(size, self.start + start), self.name, number)


@lru_cache(_RECENTLY_READ // 4)
def _read_scratch(reference: weakref.ref[_Scratch], size: int, start: int, name: str) -> memoryview:
    """It takes a weak reference, so that remembering the rows does not keep the file."""
    scratch = reference()
    assert scratch
    return unpacked(scratch.read(size, start), name)


def forget_recent_reads() -> None:
    _read.cache_clear()
    _read_block.cache_clear()
    _read_scratch.cache_clear()


class Shelves:
    """Finds room for each new segment of one ledger: in memory, or past a limit in a scratch file."""

    def __init__(self, folder: Path | None) -> None:
        self._folder = folder
        self._lock = RLock()  # the garbage collector may release a segment in the middle of a call
        self._scratch: Callable[[], _Scratch | None] = lambda: None
        self.in_memory = self.unsaved = 0  # bytes
        self.made = 0  # bytes of all the segments that it was ever given

    def __call__(self, rows: Array) -> Segment:
        segment = self._to_scratch(rows) if self.in_memory + rows.nbytes > MEMORY_BYTES else None
        held = 0 if segment else rows.nbytes
        self._count(held, rows.nbytes)
        self.made += rows.nbytes
        segment = segment or KeptSegment(in_memory(rows))
        segment.release = weakref.finalize(segment, self._count, -held, -rows.nbytes)
        return segment

    def _count(self, in_memory: int, unsaved: int) -> None:
        with self._lock:
            self.in_memory += in_memory
            self.unsaved += unsaved

    def _to_scratch(self, rows: Array) -> KeptSegment | None:
        data = packed(rows, name := name_of(rows))
        with suppress(OSError), self._lock:
            scratch = self._scratch()
            if scratch is None or scratch.size > _SCRATCH_BYTES or scratch.process != os.getpid():
                scratch = _Scratch(self._folder if self._folder and self._folder.is_dir() else None)
                self._scratch = weakref.ref(scratch)
            return KeptSegment(_InScratch(scratch, scratch.add(data), len(data), name, rows.dtype), name)
        return None


def kept(segment: Segment) -> KeptSegment:
    assert isinstance(segment, KeptSegment)
    return segment


def write_segment(folder: Path, segment: KeptSegment, access: FileAccess) -> None:
    """Unless it is there. One that this process cannot read, as another user may have left it, is replaced."""
    if not os.access(f"{folder}/{segment.name}", os.R_OK):
        access.make_folder(folder)
        write_whole(folder / segment.name, [segment.packed()], access)


def write_whole(path: Path, pieces: Iterable[Any], access: FileAccess) -> None:
    """Whoever opens the path gets the old file or the new one. A crash may tear it, which its checksum then shows."""
    with NamedTemporaryFile(dir=path.parent, prefix=path.name + STAGING, delete=False) as file:
        try:
            access.apply(file.fileno())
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
