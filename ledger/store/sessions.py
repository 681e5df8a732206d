"""A connection to either database, and all the ways in which the two differ.

SQLAlchemy gives the URL, the pool and the schema. Statements go to the driver itself, which is several times faster.
They are written with `?`, and values are always bound.
"""

import sqlite3
import time
from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from itertools import chain
from typing import Any

import orjson

from projections.errors import LedgerError, Unavailable

Row = tuple[Any, ...]
_LOCKED = "the database is locked by another process"
_FULL = "the database's disk is full"
_FAILING = "the database's disk is full or failing"
_DOWN = "the database cannot be used just now"


class Session(ABC):
    one_of: str  # SQL: the value on the left is in the bound `listing`
    lines_of: str  # SQL: an aggregate of a column's values, a line each, as bytes

    def __init__(self, connection: Any, lock_timeout: float) -> None:
        self.connection, self.lock_timeout = connection, lock_timeout

    @staticmethod
    @abstractmethod
    def in_brief(error: BaseException) -> str:
        """The cause of a driver's error, with no path, host or user in it."""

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
    _ROWS_A_STATEMENT = 100  # a fifth quicker than one at a time

    @staticmethod
    def in_brief(error: BaseException) -> str:
        causes = {sqlite3.SQLITE_BUSY: _LOCKED, sqlite3.SQLITE_FULL: _FULL, sqlite3.SQLITE_IOERR: _FAILING}
        return causes.get(getattr(error, "sqlite_errorcode", 0) & 0xFF, _DOWN)  # the low byte is the primary code

    def run(self, sql: str, *values: Any) -> list[Row]:
        rows: list[Row] = self.connection.execute(sql, values).fetchall()
        return rows

    def listing(self, values: Collection[Any]) -> str:
        return orjson.dumps(list(values)).decode()

    def insert(self, table: str, rows: Sequence[Row]) -> None:
        insert, marks = f"INSERT INTO {table} VALUES ", f"({','.join('?' * len(rows[0]))})"
        size, whole = self._ROWS_A_STATEMENT, len(rows) - len(rows) % self._ROWS_A_STATEMENT
        if whole:
            groups = (tuple(chain(*rows[start : start + size])) for start in range(0, whole, size))
            self.connection.executemany(insert + ",".join([marks] * size), groups)
        self.connection.executemany(insert + marks, rows[whole:])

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
    _LOCKS = 0x4C656467  # any number that other programs are unlikely to use
    # Whatever the server's defaults, each statement must see what was committed while it waited for the lock.
    _BEGIN = "BEGIN ISOLATION LEVEL READ COMMITTED"
    # Not LOCK TABLE: autovacuum holds a lock that conflicts with it, so each would keep stalling the other.
    _WRITE_LOCK = f"SELECT pg_advisory_xact_lock({_LOCKS}, 'ledger_events'::regclass::oid::int)"
    _COPY_FROM = 50  # rows; fewer are quicker in one plain INSERT

    @staticmethod
    def in_brief(error: BaseException) -> str:
        return {"55P03": _LOCKED, "53100": _FULL, "58030": _FAILING}.get(getattr(error, "sqlstate", ""), _DOWN)

    def run(self, sql: str, *values: Any) -> list[Row]:
        cursor = self.connection.execute(sql.replace("?", "%s"), values or None)
        return list(cursor.fetchall()) if cursor.description else []

    def listing(self, values: Collection[Any]) -> list[Any]:
        return list(values)

    def insert(self, table: str, rows: Sequence[Row]) -> None:
        if len(rows) < self._COPY_FROM:
            places = ",".join([f"({','.join('?' * len(rows[0]))})"] * len(rows))
            self.run(f"INSERT INTO {table} VALUES {places}", *(value for row in rows for value in row))
            return
        with self.connection.cursor().copy(f"COPY {table} FROM STDIN") as copy:
            for row in rows:
                copy.write_row(row)

    def has_ledger(self) -> bool:
        # A query, since to_regclass answers from a cache that may predate another process's creation.
        return bool(self.run("SELECT 1 FROM pg_class WHERE relname = 'ledger_events' AND pg_table_is_visible(oid)"))

    def begin_snapshot(self) -> None:
        self.run("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")

    def begin_creating(self) -> None:
        if (encoding := self.run("SHOW server_encoding")[0][0]) not in ("UTF8", "SQL_ASCII"):
            raise LedgerError(f"that database's encoding is {encoding}, which cannot hold every name; it needs UTF8")
        self.run(f"{self._BEGIN}; SELECT pg_advisory_xact_lock({self._LOCKS}, 0)")
        if self.has_ledger():
            self.run(self._WRITE_LOCK)

    def begin_writing(self) -> None:
        self.run(f"{self._BEGIN}; {self._WRITE_LOCK}")

    def scrub(self) -> None:
        self.run("VACUUM FULL ledger_names")

    def index_faults(self) -> list[str]:
        index = (
            "SELECT 1 FROM pg_index WHERE indexrelid = to_regclass('ledger_event_ids') AND indisunique AND indisvalid"
        )
        return [] if self.run(index) else ["the unique index of ids is missing"]
