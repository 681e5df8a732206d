"""Rebuilt tables into Parquet or CSV files, which are moved into place once all are complete."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from hashlib import file_digest
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl
from xxhash import xxh3_128

from ledger.text import for_spreadsheet
from projections.errors import NotFound, Problem, Refused, Unavailable

FORMATS = ("parquet", "csv")
# A CSV has no room for a mark, so each folder lists the checksums of the files that rebuilds put there.
CHECKSUMS = ".rating-ledger-rebuild"


class FileTarget:
    def __init__(self, paths: Mapping[str, Path], stage: Path) -> None:
        self.paths, self.stage = paths, stage

    def write(self, table: str, frames: Iterable[pl.DataFrame]) -> str:
        path = self.paths[table]
        try:
            (_write_csv if path.suffix.lower() == ".csv" else _write_parquet)(self.stage / path.name, frames)
        except pl.exceptions.ComputeError as error:  # how Polars reports a full disk
            raise Unavailable(f"{path} cannot be written: {error}") from error
        return str(path)


@contextmanager
def into_files(paths: Mapping[str, Path]) -> Iterator[FileTarget]:
    """All of the paths are in one folder."""
    folder = next(iter(paths.values())).parent
    if not folder.parent.is_dir():
        raise NotFound(f"there is no folder {folder.parent}")
    if folder.exists() and not folder.is_dir():
        raise Refused(Problem(f"{folder} is a file, not a folder", "into"))
    _own_checksums(folder, paths.values())
    is_new = not folder.exists()
    folder.mkdir(exist_ok=True)
    try:
        with TemporaryDirectory(dir=folder, prefix=f"{CHECKSUMS}-") as name:
            stage = Path(name)
            yield FileTarget(paths, stage)
            old = _own_checksums(folder, paths.values())  # again, since the files took time
            new = {_checksum(stage / path.name) for path in paths.values()}
            # The list comes first, and has both versions, so that a run which is killed here can be repeated.
            listed = _listed(folder) | new
            _list(folder, stage, listed)
            for path in paths.values():
                (stage / path.name).replace(path)
            _list(folder, stage, listed - old | new)
    finally:
        if is_new:
            with suppress(OSError):  # it stays if it has files
                folder.rmdir()


def _checksum(path: Path) -> str:
    """Of the name as well, since a copy that someone has put aside is theirs."""
    with path.open("rb") as file:
        return file_digest(file, lambda: xxh3_128(bytes(Path(path.name)))).hexdigest()


def _listed(folder: Path) -> set[str]:
    return set((folder / CHECKSUMS).read_text("latin-1").split()) if (folder / CHECKSUMS).exists() else set()


def _list(folder: Path, stage: Path, checksums: set[str]) -> None:
    (stage / CHECKSUMS).write_text("".join(f"{checksum}\n" for checksum in sorted(checksums)), "latin-1")
    (stage / CHECKSUMS).replace(folder / CHECKSUMS)


def _own_checksums(folder: Path, paths: Iterable[Path]) -> set[str]:
    """Of those paths that exist. Refuses any that is not exactly as a rebuild left it."""
    listed, found = _listed(folder), set()
    for path in paths:
        if path.exists() or path.is_symlink():
            if path.is_symlink() or not path.is_file() or (checksum := _checksum(path)) not in listed:
                cause = f"{path} exists, and rebuild did not make it, or it was edited; remove it, or name another"
                raise Refused(Problem(cause, "into"))
            found.add(checksum)
    return found


def _write_parquet(path: Path, frames: Iterable[pl.DataFrame]) -> None:
    # Polars cannot append to a Parquet file, but it can stream several files into one.
    with TemporaryDirectory(dir=path.parent) as folder:
        parts = []
        for number, frame in enumerate(frames):
            parts.append(Path(folder, str(number)))
            frame.write_parquet(parts[-1], compression="lz4")
        with path.open("wb") as file:
            pl.scan_parquet(parts, glob=False, hive_partitioning=False).sink_parquet(file)


def _write_csv(path: Path, frames: Iterable[pl.DataFrame]) -> None:
    with path.open("wb") as file:
        for number, frame in enumerate(frames):
            safe = frame.with_columns(_as_text(column) for column in frame if column.dtype == pl.String)
            safe.write_csv(file, include_header=number == 0, datetime_format="%FT%T%.fZ")


def _as_text(column: pl.Series) -> pl.Series:
    doubtful = column.filter(column.str.contains(r"^\W")).unique()
    return column.replace(doubtful, [for_spreadsheet(text) for text in doubtful]) if len(doubtful) else column
