"""A connection to either database, and all the ways in which the two differ.

SQLAlchemy gives the URL, the pool and the schema. Statements go to the driver itself, which is several times faster.
They are written with `?`, and values are always bound.
"""

import sqlite3
import time
from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from typing import Any

import orjson

from projections.errors import LedgerError, Unavailable

Row = tuple[Any, ...]


class Session(ABC):
    one_of: str  # SQL: the value on the left is in the bound `listing`
    lines_of: str  # SQL: an aggregate of a column's values, a line each, as bytes

    def __init__(self, connection: Any, lock_timeout: float) -> None:
        self.connection, self.lock_timeout = connection, lock_timeout

    @abstractmethod
    def run(self, sql: str, *values: Any) -> list[Row]: ...

    @abstractmethod
    def listing(self, values: Collection[Any]) -> Any: ...

    @abstractmethod
    def insert(self, table: str, rows: Sequence[Row]) -> None: ...

    @abstractmethod
    def has_ledger(self) -> bool: ...

    @abstractmethod
    def begin_snapshot(self) -> None: ...

    @abstractmethod
    def begin_creating(self) -> None:
        """Begins a transaction that holds the write lock, though there may be no tables yet."""

    @abstractmethod
    def begin_writing(self) -> None: ...

    @abstractmethod
    def scrub(self) -> None:
        """Rewrites whatever files may still hold deleted names."""

    @abstractmethod
    def index_faults(self) -> list[str]:
        """What the database says is wrong with the id index."""


class SQLiteSession(Session):
    one_of = "IN (SELECT value FROM json_each(?))"
    lines_of = "CAST(group_concat({}, char(10)) AS BLOB)"

    def run(self, sql: str, *values: Any) -> list[Row]:
        rows: list[Row] = self.connection.execute(sql, values).fetchall()
        return rows

    def listing(self, values: Collection[Any]) -> str:
        return orjson.dumps(list(values)).decode()

    def insert(self, table: str, rows: Sequence[Row]) -> None:
        self.connection.executemany(f"INSERT INTO {table} VALUES ({','.join('?' * len(rows[0]))})", rows)

    def has_ledger(self) -> bool:
        return bool(self.run("SELECT 1 FROM sqlite_master WHERE name = 'ledger_events'"))

    def begin_snapshot(self) -> None:
        self.run("BEGIN")

    def begin_creating(self) -> None:
        if self.run("SELECT 1 FROM sqlite_master") and not self.has_ledger():
            raise LedgerError("that file is a database, but not a ledger")
        deadline = time.monotonic() + self.lock_timeout
        while True:
            try:
                self.run("PRAGMA journal_mode = WAL")
                break
            except sqlite3.OperationalError as error:  # this one statement does not wait for a lock by itself
                if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                    raise
                time.sleep(0.01)
        self.begin_writing()

    def begin_writing(self) -> None:
        self.run("BEGIN IMMEDIATE")

    def scrub(self) -> None:
        self.run("VACUUM")
        if self.run("PRAGMA wal_checkpoint(TRUNCATE)")[0][0]:
            raise Unavailable("another process is reading the write-ahead log")

    def index_faults(self) -> list[str]:
        faults = [fault for (fault,) in self.run("PRAGMA integrity_check(ledger_events)") if fault != "ok"]
        unique = "SELECT 1 FROM pragma_index_list('ledger_events') WHERE name = 'ledger_event_ids' AND \"unique\""
        return faults if self.run(unique) else [*faults, "the unique index of ids is missing"]


class PostgresSession(Session):
    one_of = "= ANY(?)"
    lines_of = r"convert_to(string_agg({}::text, E'\n' ORDER BY position), 'UTF8')"
    _CREATION_LOCK = 0x4C6564676572  # any number that other programs are unlikely to use
    _COPY_FROM = 50  # rows; fewer are quicker as plain inserts

    def run(self, sql: str, *values: Any) -> list[Row]:
        cursor = self.connection.execute(sql.replace("?", "%s"), values or None)
        return list(cursor.fetchall()) if cursor.description else []

    def listing(self, values: Collection[Any]) -> list[Any]:
        return list(values)

    def insert(self, table: str, rows: Sequence[Row]) -> None:
        cursor = self.connection.cursor()
        if len(rows) < self._COPY_FROM:
            cursor.executemany(f"INSERT INTO {table} VALUES ({','.join(['%s'] * len(rows[0]))})", rows)
            return
        with cursor.copy(f"COPY {table} FROM STDIN") as copy:
            for row in rows:
                copy.write_row(row)

    def has_ledger(self) -> bool:
        # A query, since to_regclass answers from a cache that may predate another process's creation.
        return bool(self.run("SELECT 1 FROM pg_class WHERE relname = 'ledger_events' AND pg_table_is_visible(oid)"))

    def begin_snapshot(self) -> None:
        self.run("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")

    def begin_creating(self) -> None:
        self.run(f"{self._begin()}; SELECT pg_advisory_xact_lock({self._CREATION_LOCK})")
        if self.has_ledger():
            self.run("LOCK TABLE ledger_events IN EXCLUSIVE MODE")

    def begin_writing(self) -> None:
        self.run(f"{self._begin()}; LOCK TABLE ledger_events IN EXCLUSIVE MODE")

    def _begin(self) -> str:
        # Whatever the server's defaults, each statement must see what was committed while it waited for the lock.
        return f"BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL lock_timeout = {int(self.lock_timeout * 1000)}"

    def scrub(self) -> None:
        self.run("VACUUM FULL ledger_names")

    def index_faults(self) -> list[str]:
        index = (
            "SELECT 1 FROM pg_index WHERE indexrelid = to_regclass('ledger_event_ids') AND indisunique AND indisvalid"
        )
        return [] if self.run(index) else ["the unique index of ids is missing"]
