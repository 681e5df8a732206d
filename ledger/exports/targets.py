"""Where `rebuild` writes. A target takes all of its tables or none, and replaces only what a rebuild made."""

import os
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import NoReturn, Protocol
from urllib.parse import unquote, urlsplit

import polars as pl

from ledger.exports.file_target import FORMATS, into_files
from ledger.exports.holdings import HeldTable
from ledger.exports.sql_target import into_database
from ledger.exports.tables import SCHEMAS
from ledger.store import cache
from ledger.store.database import Database
from ledger.store.urls import url_of
from projections.errors import Problem, Refused

_DATABASE_SUFFIXES = (".db", ".sqlite", ".sqlite3")


class Target(Protocol):
    def held(self) -> list[HeldTable]:
        """The tables that earlier rebuilds left here."""

    def remove(self, held: HeldTable) -> None: ...

    def write(self, table: str, frames: Iterable[pl.DataFrame], state: str) -> str:
        """Returns where the table will be."""


def opened(
    into: str | os.PathLike[str], tables: Sequence[str], files: str | None, ledger: Database
) -> AbstractContextManager[Target]:
    """Nothing shows at the target until the block has ended without an error."""
    text = os.fspath(into)
    path = path_of(into)
    suffix = path.suffix.lower()
    is_folder = "://" not in text and (text.endswith(("/", os.sep)) or path.is_dir() or not suffix)
    if files is not None and (files not in FORMATS or not (is_folder or suffix == f".{files}")):
        raise Refused(Problem(f"must be {' or '.join(FORMATS)}, and is for a folder", "files"))
    if "://" in text or (suffix in _DATABASE_SUFFIXES and not is_folder):
        url = url_of(text)
        file = None
        if url.get_backend_name() == "sqlite":
            name = url.database or ""
            name = unquote(urlsplit(name).path) if "uri" in url.query and name.startswith("file:") else name
            if name in ("", ":memory:") or url.query.get("mode") == "memory":
                _refuse("a database in memory would be gone at once; name a file")
            spare_ledger(file := Path(name), ledger)
        return into_database(url, file, tables)
    spare_ledger(path, ledger)
    if is_folder:
        usual = {table: path / f"{table}.{files or 'parquet'}" for table in SCHEMAS}
        paths = {table: usual[table] for table in tables}
    elif suffix[1:] in FORMATS:
        usual = {table: path.with_stem(f"{path.stem}-{table}") for table in SCHEMAS}
        paths = {table: usual[table] for table in tables} | {tables[0]: path}
    else:
        _refuse(f"{text} is none of these: a .db, .parquet or .csv file, a folder/ or a database URL")
    for each in paths.values():
        spare_ledger(each, ledger)
    return into_files(paths, usual.values())


def path_of(into: str | os.PathLike[str]) -> Path:
    if not os.fspath(into):
        _refuse("is empty")
    try:
        (path := Path(into).expanduser()).resolve()
    except RuntimeError as error:  # an unknown user's home, or a loop of links
        _refuse(f"{into}: {error}")
    return path


def spare_ledger(path: Path, ledger: Database) -> None:
    """Refuses the ledger's own files, under any name or link."""
    own = [saved, cache.segments_folder(saved)] if (saved := cache.path_for(ledger)) else []
    if ledger.path:
        own += [Path(f"{ledger.path.resolve()}{ending}") for ending in ("", "-wal", "-shm", "-journal")]
    for file in own:
        if path.resolve() == file.resolve() or (path.exists() and file.exists() and path.samefile(file)):
            _refuse(f"{path} is the ledger, or one of its files; name another")


def _refuse(cause: str) -> NoReturn:
    raise Refused(Problem(cause, "into"))
