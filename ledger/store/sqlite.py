"""A ledger in a SQLite file."""

import fcntl
import os
import sqlite3
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import cache
from itertools import chain, compress, count
from operator import not_
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import orjson
from sqlalchemy import Table
from sqlalchemy.dialects.sqlite.base import SQLiteDialect
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler

from ledger.store.connections import Connections
from ledger.store.errors import DOWN, FAILING, FULL, LOCKED, REPLACED, Damaged, DatabaseFault
from ledger.store.file_access import PRIVATE, FileAccess, create_private
from ledger.store.inserts import Columns
from ledger.store.schema import EVENTS
from ledger.store.session import Driver, ProcessLock, Row, Session
from ledger.store.statements import Lines, OneOf
from projections.errors import LedgerError, NotFound, Unavailable

_CACHE_KIB = 32_768
# Rows in one INSERT. A thread has to win back the interpreter's lock after each statement, so the fewer the better.
_GROUP_SIZES = (4_000, 1_000, 200, 40, 8, 1)
_RETRY_SECONDS = 0.01
_CAUSES = {sqlite3.SQLITE_BUSY: LOCKED, sqlite3.SQLITE_FULL: FULL, sqlite3.SQLITE_IOERR: FAILING}
_Identity = tuple[int, int] | None  # a file's device and inode, if there is such a file


@compiles(OneOf, "sqlite")
def _one_of(element: OneOf, compiler: SQLCompiler, **options: Any) -> str:
    column, values = (compiler.process(clause, **options) for clause in element.clauses)
    return f"{column} IN (SELECT value FROM json_each({values}))"


@compiles(Lines, "sqlite")
def _lines(element: Lines, compiler: SQLCompiler, **options: Any) -> str:
    column = compiler.process(element.clauses, **options)
    return f"CAST(group_concat({column}, '\n') AS BLOB)"  # char(10) would be worked out for each row


class SQLiteConnections(Connections):
    driver_error = sqlite3.Error

    def __init__(self, path: Path, options: str, lock_timeout: float) -> None:
        super().__init__()
        self.path = path
        self.options = options
        self.lock_timeout = lock_timeout
        self._files: dict[str, _Identity] = {}  # those that the open connections hold

    def connect(self) -> sqlite3.Connection:
        return self.connect_to(self.path)

    def connect_to(self, path: Path) -> sqlite3.Connection:
        uri = f"{path.as_uri()}?mode=rw&{self.options}"  # which never creates the file
        connection = sqlite3.connect(
            uri, timeout=self.lock_timeout, isolation_level=None, check_same_thread=False, uri=True
        )
        for pragma in ("synchronous = FULL", "fullfsync = ON", f"cache_size = -{_CACHE_KIB}"):
            connection.execute(f"PRAGMA {pragma}")
        return connection

    def check(self) -> None:
        """SQLite goes on writing to a file that has lost its name, and nobody would ever read those writes."""
        with self._lock:
            if not self._open:
                self._files = {}  # the last connection to close removes the write-ahead log
                return
            self._files = self._files or {str(_beside(self.path, ending)): None for ending in ("", "-wal", "-shm")}
            for file, held in self._files.items():
                present = _identity(file)
                if held is None:
                    self._files[file] = present
                elif present != held:
                    cause = f"{file} was deleted or replaced while the ledger was open"
                    raise DatabaseFault(f"{cause}; restart the server, or open the ledger again", REPLACED)

    def shrink(self) -> None:
        with self._lock:
            for connection in self._idle:
                connection.execute("PRAGMA shrink_memory")

    def explained(self, error: Exception) -> LedgerError:
        if str(error).startswith("Could not decode"):
            return Damaged("it holds text that is not UTF-8")
        code = getattr(error, "sqlite_errorcode", 0)
        message = f"the database {self.path} cannot be used: {error}"
        if code == sqlite3.SQLITE_READONLY_DIRECTORY:
            message = f"the folder of {self.path} is read-only, and SQLite writes beside a file even to read it"
            message += "; use a copy"
        return DatabaseFault(message, _CAUSES.get(code & 0xFF, DOWN))  # the low byte is the primary code


class _FileLock(ProcessLock):
    """On a file beside the ledger. Closing the ledger's own file would drop SQLite's locks on it."""

    def __init__(self, ledger: Path, ending: str) -> None:
        self._ledger = ledger
        self._path = _beside(ledger, ending)
        self._descriptor: int | None = None

    def hold(self) -> bool:
        if self._descriptor is None:
            try:
                self._descriptor = os.open(self._path, os.O_RDONLY | os.O_CREAT | os.O_NOFOLLOW, PRIVATE)
                FileAccess.like(self._ledger).apply(self._descriptor)
            except OSError as error:
                raise DatabaseFault(f"{self._path} cannot be opened: {error.strerror}", DOWN) from error
        if _locked(self._descriptor, self._path):
            return True
        self._close()
        return False

    def release(self) -> None:
        if self._descriptor is not None and _locked(self._descriptor, self._path):
            self._path.unlink(missing_ok=True)
        self._close()

    def _close(self) -> None:
        if self._descriptor is not None:
            os.close(self._descriptor)
            self._descriptor = None


class SQLite(Driver):
    dialect = SQLiteDialect(paramstyle="named")
    path: Path
    connections: SQLiteConnections

    def __init__(self, path: Path, options: str, lock_timeout: float) -> None:
        """`options` is the query of a `file:` URI."""
        self.path = path
        self.lock_timeout = lock_timeout
        self.connections = SQLiteConnections(path, options, lock_timeout)

    def __str__(self) -> str:
        return str(self.path)

    def execute(self, connection: Any, sql: str, values: dict[str, Any] | None) -> list[Row]:
        bound = {name: _bindable(value) for name, value in values.items()} if values else ()
        rows: list[Row] = connection.execute(sql, bound).fetchall()
        return rows

    def insert(self, connection: Any, table: Table, columns: Columns) -> None:
        done = 0
        for size in _GROUP_SIZES:
            while len(columns[0]) - done >= size:
                _insert_group(connection, table, [column[done : done + size] for column in columns])
                done += size

    def has_table(self, session: Session, table: Table) -> bool:
        return bool(session.execute("SELECT 1 FROM sqlite_master WHERE name = :name", {"name": table.name}))

    @contextmanager
    def frozen(self) -> Iterator[Session]:
        with self.connections.borrowed() as connection:
            connection.execute("BEGIN")
            yield Session(self, connection)

    @contextmanager
    def writing(self) -> Iterator[Session]:
        with self.connections.borrowed() as connection:
            self._use_wal(connection)
            connection.execute("BEGIN IMMEDIATE")
            yield Session(self, connection)

    @contextmanager
    def creating(self) -> Iterator[Session]:
        if not self.path.parent.is_dir():
            raise NotFound(f"there is no folder {self.path.parent}")
        if not self.path.exists():
            with self._turn_to_create():
                if not self.path.exists():
                    with self._first_write() as session:
                        yield session
                    return
        alone = Session(self)
        if alone.execute("SELECT 1 FROM sqlite_master") and not alone.has_table(EVENTS):
            raise LedgerError("that file is a database, but not a ledger")
        with self.writing() as session:
            yield session

    def sender_lock(self) -> ProcessLock:
        return _FileLock(self.path, "-sender")

    def scrub(self, tables: Sequence[Table]) -> None:
        with self.connections.borrowed() as connection:
            connection.execute("VACUUM")
            if connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
                raise Unavailable("another process is reading the write-ahead log")

    def back_up(self, path: Path) -> None:
        with TemporaryDirectory(dir=path.parent, prefix=f"{path.name}-new-") as folder:
            draft = Path(folder, path.name).absolute()
            create_private(draft)
            Session(self).execute("VACUUM INTO :file", {"file": str(draft)})  # as of one moment, while others write
            _sync(draft)
            _remove_journals(path)
            draft.rename(path)
        _sync(path.parent)

    def index_faults(self) -> list[str]:
        alone = Session(self)
        faults = [fault for (fault,) in alone.execute("PRAGMA integrity_check(ledger_events)") if fault != "ok"]
        unique = "SELECT 1 FROM pragma_index_list('ledger_events') WHERE name = 'ledger_event_ids' AND \"unique\""
        return faults if alone.execute(unique) else [*faults, "the unique index of ids is missing"]

    def _use_wal(self, connection: sqlite3.Connection) -> None:
        """A copy made by VACUUM INTO has lost the mode. In any other, a write would hold up every read."""
        deadline = time.monotonic() + self.lock_timeout
        while True:
            try:
                connection.execute("PRAGMA journal_mode = WAL").fetchall()
                return
            except sqlite3.OperationalError as error:  # this one statement does not wait for a lock by itself
                if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                    raise
                time.sleep(_RETRY_SECONDS)

    @contextmanager
    def _turn_to_create(self) -> Iterator[None]:
        """Those who would create the same file take turns, by a lock on a file that its holder removes."""
        path = _beside(self.path, "-lock")
        deadline = time.monotonic() + self.lock_timeout
        while True:
            with ExitStack() as stack:
                try:
                    file = stack.enter_context(path.open("ab"))
                except OSError as error:
                    raise _cannot_create(self.path, error) from error
                if _locked(file.fileno(), path):
                    stack.callback(fcntl.flock, file, fcntl.LOCK_UN)  # closing is not enough after a fork
                    stack.callback(path.unlink, missing_ok=True)
                    yield
                    return
            if time.monotonic() > deadline:
                raise DatabaseFault(f"the database {self.path} is locked by another process that creates it", LOCKED)
            time.sleep(_RETRY_SECONDS)

    @contextmanager
    def _first_write(self) -> Iterator[Session]:
        draft = _beside(self.path, "-new")
        _remove(draft)  # a creator that was killed leaves one
        try:
            create_private(draft)  # SQLite gives its side files the same mode
            with closing(self.connections.connect_to(draft)) as connection:
                connection.execute("PRAGMA journal_mode = MEMORY")  # a draft need not survive a crash
                connection.execute("BEGIN IMMEDIATE")
                yield _FirstWrite(self, connection, draft)
        except sqlite3.Error as error:
            raise self.connections.explained(error) from error
        finally:
            _remove(draft)


class _FirstWrite(Session):
    """It fills a draft of the file, which gets the ledger's name only once it is committed."""

    def __init__(self, driver: SQLite, connection: sqlite3.Connection, draft: Path) -> None:
        super().__init__(driver, connection)
        self._draft = draft
        self._path = driver.path.resolve()

    def commit(self) -> None:
        super().commit()
        self.execute("PRAGMA journal_mode = WAL")
        self.connection.close()
        if self._path.exists():
            raise DatabaseFault(f"another program created {self._path} meanwhile; nothing was stored", DOWN)
        try:
            _remove_journals(self._path)  # those of a deleted ledger would be taken for this one's
            self._draft.rename(self._path)
            _sync(self._path.parent)
        except OSError as error:
            raise _cannot_create(self._path, error) from error


def _insert_group(connection: sqlite3.Connection, table: Table, columns: Columns) -> None:
    """Binding is much of an insert's cost, so a value that all the rows share is bound once."""
    rows = len(columns[0])
    is_shared = tuple(rows > 1 and each[0] == each[-1] and each.count(each[0]) == rows for each in columns)
    shared = [column[0] for column in compress(columns, is_shared)]
    others = zip(*compress(columns, map(not_, is_shared)), strict=True)
    connection.execute(_group_sql(table.name, is_shared, rows), [*shared, *chain.from_iterable(others)])


@cache
def _group_sql(table: str, is_shared: tuple[bool, ...], rows: int) -> str:
    """Such as: INSERT OR FAIL INTO t SELECT column1, ?, column2 FROM (VALUES (?,?), (?,?), …)

    An error ends the whole transaction, so OR FAIL spares SQLite a journal with which to take back the one statement.
    """
    numbers = count(1)
    columns = ", ".join("?" if shared else f"column{next(numbers)}" for shared in is_shared)
    marks = f"({','.join('?' * is_shared.count(False))})"
    return f"INSERT OR FAIL INTO {table} SELECT {columns} FROM (VALUES {','.join([marks] * rows)})"


def _bindable(value: Any) -> Any:
    return orjson.dumps(value).decode() if type(value) is list else value


def _identity(file: str) -> _Identity:
    try:
        status = os.stat(file)  # noqa: PTH116 (a Path would double the cost, which every statement pays)
    except OSError:
        return None
    return status.st_dev, status.st_ino


def _beside(path: Path, ending: str) -> Path:
    return Path(f"{path.resolve()}{ending}")


def _locked(descriptor: int, path: Path) -> bool:
    """Whether this process now holds the lock, on a file that its last holder has not removed."""
    with suppress(BlockingIOError, FileNotFoundError):
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        return os.path.samestat(os.fstat(descriptor), path.stat())
    return False


def _remove(path: Path) -> None:
    path.unlink(missing_ok=True)
    _remove_journals(path)


def _remove_journals(path: Path) -> None:
    for ending in ("-wal", "-shm", "-journal"):
        _beside(path, ending).unlink(missing_ok=True)


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def _cannot_create(path: Path, error: OSError) -> DatabaseFault:
    return DatabaseFault(f"the database {path} cannot be created: {error.strerror}", DOWN)
