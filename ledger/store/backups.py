"""The files that a ledger can be restored from: an export, plain or compressed, and a copy that `backup` made."""

import gzip
import os
import zlib
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from itertools import count
from pathlib import Path
from shutil import copyfileobj
from tempfile import TemporaryDirectory
from typing import IO

from ledger.store.archive import Export
from ledger.store.database import Database
from ledger.store.file_access import create_private
from projections.errors import LedgerError, Problem, Refused

MAX_LINE = 64 << 20  # far more than the largest event
# Each line has a hash, so an export packs to a fifth or so. A file that unpacks to far more only costs time.
FREE_BYTES = 4 << 20
MAX_EXPANSION = 300
_PIECE = 1 << 18
_GZIP, _SQLITE = b"\x1f\x8b", b"SQLite format 3\0"
_JOURNAL_MODE, _WRITE_AHEAD = 18, b"\2"  # the place in a SQLite file's header, and what a ledger in use has there


def compressed(lines: Iterable[bytes]) -> Iterator[bytes]:
    """The pieces of a gzip file."""
    packer = zlib.compressobj(wbits=zlib.MAX_WBITS + 16)
    yield from filter(None, map(packer.compress, lines))
    yield packer.flush()


def save_compressed(database: Database, path: Path) -> int:
    """The file gets its name only once it is whole. Returns the end of the log in it."""
    export = Export(database)
    with TemporaryDirectory(dir=path.parent, prefix=f"{path.name}-new-") as folder:
        create_private(draft := Path(folder, path.name))
        with draft.open("wb") as file:
            file.writelines(compressed(export.lines()))
            file.flush()
            os.fsync(file.fileno())
        draft.rename(path)
    return export.head.position


@contextmanager
def private_copy(file: IO[bytes]) -> Iterator[Path]:
    """On disk, where it can be read twice and cannot change in between."""
    with TemporaryDirectory() as folder:
        path = Path(folder, "backup")
        with path.open("wb") as copy:
            copyfileobj(file, copy, _PIECE)
        yield path


def lines_in(path: Path) -> Iterator[bytes]:
    """The lines of the export that a file holds. Its first bytes say of which kind it is."""
    with path.open("rb") as file:
        beginning = file.read(_JOURNAL_MODE + 1)
        file.seek(0)
        if beginning.startswith(_SQLITE):
            if beginning[_JOURNAL_MODE:] == _WRITE_AHEAD:
                cause = "this is a ledger's own file, which may lack its latest results; make a backup, and use that"
                raise Refused(Problem(cause))
            yield from _lines_of_copy(path)
            return
        try:
            unpacked = gzip.GzipFile(fileobj=file) if beginning.startswith(_GZIP) else file
            yield from _within_limits(unpacked, os.fstat(file.fileno()).st_size)
        except EOFError:
            raise Refused(Problem("the backup is cut short: its end is missing")) from None
        except (gzip.BadGzipFile, zlib.error):
            raise Refused(Problem("the backup is damaged: it cannot be unpacked")) from None


def _within_limits(file: IO[bytes] | gzip.GzipFile, size: int) -> Iterator[bytes]:
    room = FREE_BYTES + MAX_EXPANSION * size
    for number in count(1):
        if not (line := file.readline(min(room, MAX_LINE) + 1)):
            return
        room -= len(line)
        if room < 0:
            raise Refused(Problem(f"this is no backup: it unpacks to over {MAX_EXPANSION} times its size"))
        if len(line) > MAX_LINE:
            raise Refused(Problem(f"this is no backup: it has a line of over {MAX_LINE >> 20} MiB", line=number))
        yield line


def _lines_of_copy(path: Path) -> Iterator[bytes]:
    try:
        with closing(Database(path)) as copy:
            yield from Export(copy).lines()
    except LedgerError:  # whose message would name the temporary file
        raise Refused(Problem("the backup is damaged, or is a database that holds no ledger")) from None
