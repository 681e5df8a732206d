"""Sealed segments on disk, which the processes of a machine share. They are part of the cache.

Each is a file that is named after the checksum of its bytes, and is checked whenever it is read. Nothing is mapped, so
nothing that is done to a file can change what a process has read. One that is lost is made again from the log.
"""

import os
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any

import numpy as np
from xxhash import xxh3_128_hexdigest

from projections.engine.segments import Segment
from projections.records import Array

_KEPT_IN_MEMORY = 64  # segments that were read lately, of up to a megabyte each
STAGING = ".staging-"


class NewSegment:
    """One that this process has made."""

    def __init__(self, rows: Array) -> None:
        self._rows, self._name = rows, ""

    def __call__(self) -> Array:
        return self._rows

    @property
    def name(self) -> str:
        self._name = self._name or xxh3_128_hexdigest(self._rows.view(np.uint8))  # type: ignore[arg-type]
        return self._name


class SavedSegment:
    """One that the cache names. `remake` gives its rows if its file is lost or damaged."""

    __slots__ = ("_dtype", "_folder", "_remake", "name")

    def __init__(self, folder: Path, name: str, dtype: np.dtype[Any], remake: Callable[[str], Array]) -> None:
        self._folder, self.name, self._dtype, self._remake = folder, name, dtype, remake

    def __call__(self) -> Array:
        try:
            return np.frombuffer(_read(self._folder, self.name), self._dtype)
        except OSError:
            return self._remake(self.name)


@lru_cache(_KEPT_IN_MEMORY)
def _read(folder: Path, name: str) -> bytes:
    data = (folder / name).read_bytes()
    if xxh3_128_hexdigest(data) != name:
        (folder / name).unlink()  # so that the next save writes it again
        raise OSError(f"the segment {name} is damaged")
    return data


def name_of(segment: Segment) -> str:
    assert isinstance(segment, NewSegment | SavedSegment)
    return segment.name


def save_segments(folder: Path, segments: Collection[Segment]) -> None:
    if segments:
        folder.mkdir(exist_ok=True)
        present = set(os.listdir(folder))  # noqa: PTH208
        for segment in segments:
            if name_of(segment) not in present:
                write_whole(folder / name_of(segment), [segment().view(np.uint8)])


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
    """Removes the segments that are not wanted, and the staging files of processes that were killed."""
    for file in files:
        if file.name not in wanted:
            with suppress(OSError):
                file.unlink()
