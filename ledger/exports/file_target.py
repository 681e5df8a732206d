"""Rebuilt tables into Parquet or CSV files, which are moved into place once all are complete."""

import fcntl
import os
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import partial
from hashlib import file_digest
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl
from xxhash import xxh3_128

from ledger.exports.holdings import HeldTable
from ledger.exports.tables import SCHEMAS, could_be
from ledger.store.file_access import keep_mode
from ledger.text import for_spreadsheet
from projections.errors import NotFound, Problem, Refused, Unavailable

FORMATS = ("parquet", "csv")
# A CSV has no room for a mark, so each folder lists the files that rebuilds put there: a checksum and a state a line.
CHECKSUMS = ".rating-ledger-rebuild"
_STAGE_PREFIX = f"{CHECKSUMS}-"


class FileTarget:
    def __init__(self, paths: Mapping[str, Path], beside: Iterable[Path], stage: Path) -> None:
        self.paths = paths
        self.stage = stage
        self.folder = stage.parent
        self._listed = _listed(self.folder)
        self._own = {path: own for path in (*paths.values(), *beside) if (own := self._own_checksum(path))}
        self._check(paths.values())
        self._written: dict[str, str] = {}  # each new file's state, by its checksum
        self._removed: list[Path] = []

    def held(self) -> list[HeldTable]:
        written = set(self.paths.values())
        found = []
        for path, checksum in self._own.items():
            columns = _scan(path).collect_schema().names()
            for table in (table for table in SCHEMAS if could_be(table, columns)):
                state = self._listed[checksum] or None
                found.append(HeldTable(table, str(path), state, path in written, partial(_pools_besides, path)))
        return found

    def remove(self, held: HeldTable) -> None:
        self._removed.append(Path(held.place))

    def write(self, table: str, frames: Iterable[pl.DataFrame], state: str) -> str:
        path = self.paths[table]
        try:
            (_write_csv if _is_csv(path) else _write_parquet)(self.stage / path.name, frames)
        except pl.exceptions.ComputeError as error:  # how Polars reports a full disk
            raise Unavailable(f"{path} cannot be written: {error}") from error
        self._written[_checksum(self.stage / path.name)] = state
        return str(path)

    def move_into_place(self) -> None:
        changing = [*self.paths.values(), *self._removed]
        self._check(changing)  # again, since the files took time
        # The list comes first, and has both versions, so that a run which is killed here can be repeated.
        self._list(self._listed | self._written)
        for path in self.paths.values():
            keep_mode(self.stage / path.name, path)
            (self.stage / path.name).replace(path)
        for path in self._removed:
            path.unlink(missing_ok=True)
        gone = {self._own.get(path) for path in changing}
        self._list({key: state for key, state in self._listed.items() if key not in gone} | self._written)

    def _own_checksum(self, path: Path) -> str | None:
        """None unless the file is exactly as a rebuild left it."""
        checksum = _checksum(path) if path.is_file() and not path.is_symlink() else None
        return checksum if checksum in self._listed else None

    def _check(self, paths: Iterable[Path]) -> None:
        for path in paths:
            if (path.exists() or path.is_symlink()) and not self._own_checksum(path):
                cause = f"{path} exists, and rebuild did not make it, or it was edited; remove it, or name another"
                raise Refused(Problem(cause, "into"))

    def _list(self, states: Mapping[str, str]) -> None:
        lines = "".join(f"{checksum} {state}\n" for checksum, state in sorted(states.items()))
        (self.stage / CHECKSUMS).write_text(lines, "latin-1")
        keep_mode(self.stage / CHECKSUMS, self.folder / CHECKSUMS)
        (self.stage / CHECKSUMS).replace(self.folder / CHECKSUMS)


@contextmanager
def into_files(paths: Mapping[str, Path], beside: Iterable[Path]) -> Iterator[FileTarget]:
    """All of the paths are in one folder. `beside` is where the target's other tables would be."""
    folder = next(iter(paths.values())).parent
    if not folder.parent.is_dir():
        raise NotFound(f"there is no folder {folder.parent}")
    if folder.exists() and not folder.is_dir():
        raise Refused(Problem(f"{folder} is a file, not a folder", "into"))
    is_new = not folder.exists()
    folder.mkdir(exist_ok=True)
    try:
        with _alone_in(folder), TemporaryDirectory(dir=folder, prefix=_STAGE_PREFIX) as stage:
            yield (target := FileTarget(paths, beside, Path(stage)))
            target.move_into_place()
    finally:
        if is_new:
            with suppress(OSError):  # it stays if it has files
                folder.rmdir()


@contextmanager
def _alone_in(folder: Path) -> Iterator[None]:
    """Waits for any other rebuild into the folder. Whatever is staged there then was left by one that was killed."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        for stage in folder.glob(f"{_STAGE_PREFIX}*"):
            shutil.rmtree(stage, ignore_errors=True)
        yield
    finally:
        os.close(descriptor)


def _checksum(path: Path) -> str:
    """Of the name as well, since a copy that someone has put aside is theirs."""
    with path.open("rb") as file:
        return file_digest(file, lambda: xxh3_128(bytes(Path(path.name)))).hexdigest()


def _listed(folder: Path) -> dict[str, str]:
    lines = (folder / CHECKSUMS).read_text("latin-1").splitlines() if (folder / CHECKSUMS).exists() else []
    return {checksum: state for checksum, _, state in (line.partition(" ") for line in lines)}


def _is_csv(path: Path) -> bool:
    return path.suffix.lower() == ".csv"


def _scan(path: Path) -> pl.LazyFrame:
    if _is_csv(path):
        return pl.scan_csv(path, glob=False, infer_schema=False)
    return pl.scan_parquet(path, glob=False, hive_partitioning=False)


def _pools_besides(path: Path, pool: str) -> list[str]:
    written = for_spreadsheet(pool) if _is_csv(path) else pool
    return _scan(path).select("pool").filter(pl.col("pool") != written).unique().collect().to_series().to_list()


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
