"""A ledger in a PostgreSQL database."""

import re
import select
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from typing import Any

import psycopg
from sqlalchemy import URL, Table
from sqlalchemy.dialects.postgresql.base import PGDialect
from sqlalchemy.dialects.postgresql.psycopg import PGDialect_psycopg
from sqlalchemy.exc import ArgumentError
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler

from ledger.store.connections import Connections
from ledger.store.errors import DOWN, FAILING, FULL, LOCKED, DatabaseFault
from ledger.store.inserts import Columns
from ledger.store.schema import EVENTS
from ledger.store.session import Driver, ProcessLock, Row, Session
from ledger.store.statements import Lines, OneOf
from ledger.store.urls import shown
from projections.errors import LedgerError, Unavailable

# So that a host which vanishes is noticed in half a minute, not in the hours that TCP takes. The URL may set others.
_LIBPQ = {
    "connect_timeout": "10",
    "keepalives_idle": "10",
    "keepalives_interval": "5",
    "keepalives_count": "4",
    "tcp_user_timeout": "30000",
    "application_name": "rating-ledger",
}
_LOCKS = 0x4C656467  # any number that other programs are unlikely to use
# Whatever the server's defaults, each statement must see what was committed while it waited for the lock.
_BEGIN = "BEGIN ISOLATION LEVEL READ COMMITTED"
# Not LOCK TABLE: autovacuum holds a lock that conflicts with it, so each would keep stalling the other.
_WRITE_LOCK = f"SELECT pg_advisory_xact_lock({_LOCKS}, 'ledger_events'::regclass::oid::int)"
_SENDER_LOCK = f"SELECT pg_try_advisory_lock({_LOCKS + 1}, 'ledger_events'::regclass::oid::int)"
# So that the database, too, soon notices a host that has vanished, and frees its lock.
_KEEPALIVES = "SET tcp_keepalives_idle = 10; SET tcp_keepalives_interval = 5; SET tcp_keepalives_count = 4"
_COPY_FROM = 7  # rows. Fewer are quicker in one INSERT, but psycopg parses one of over 50 values afresh each time
_SCRUB_SECONDS = 5.0  # how long an erasure waits for older transactions to end
_CAUSES = {"55P03": LOCKED, "53100": FULL, "58030": FAILING}


@compiles(OneOf, "postgresql")
def _one_of(element: OneOf, compiler: SQLCompiler, **options: Any) -> str:
    column, values = (compiler.process(clause, **options) for clause in element.clauses)
    return f"{column} = ANY({values})"


@compiles(Lines, "postgresql")
def _lines(element: Lines, compiler: SQLCompiler, **options: Any) -> str:
    column = compiler.process(element.clauses, **options)
    return rf"convert_to(string_agg({column}::text, E'\n' ORDER BY position), 'UTF8')"


class PostgresConnections(Connections):
    driver_error = psycopg.Error

    def __init__(self, name: str, options: dict[str, Any], lock_timeout: float) -> None:
        super().__init__()
        self.name, self.options, self.lock_timeout = name, options, lock_timeout

    def connect(self) -> psycopg.Connection[Row]:
        connection = psycopg.connect(autocommit=True, **self.options)
        connection.execute(f"SET lock_timeout = {max(int(self.lock_timeout * 1000), 1)}")
        # Every query has its index. A plan that was made while the tables were small would go on scanning them.
        connection.execute("SET enable_seqscan = off; SET jit = off")
        # The timeout could strike just as a statement is sent. The setting came with PostgreSQL 14.
        connection.execute("SELECT set_config(name, '0', false) FROM pg_settings WHERE name = 'idle_session_timeout'")
        # Off would acknowledge what a crash can lose. Any stricter setting of the server's stands.
        if connection.execute("SHOW synchronous_commit").fetchone() == ("off",):
            connection.execute("SET synchronous_commit = on")
        return connection

    def check(self) -> None:
        with self._lock:
            while self._idle and _has_ended(self._idle[-1]):
                self._discard(self._idle.pop())

    def explained(self, error: Exception) -> LedgerError:
        message = f"the database {self.name} cannot be used: {' '.join(str(error).split())}"
        return DatabaseFault(message, _CAUSES.get(getattr(error, "sqlstate", ""), DOWN))


def _has_ended(connection: psycopg.Connection[Row]) -> bool:
    """A server has nothing to say to an idle connection but that it has ended it."""
    poll = select.poll()
    poll.register(connection, select.POLLIN)
    return bool(poll.poll(0))


class _SenderLock(ProcessLock):
    """An advisory lock that lasts as long as a connection of its own."""

    def __init__(self, connections: PostgresConnections) -> None:
        self._connections = connections
        self._connection: psycopg.Connection[Row] | None = None
        self._is_held = False

    def hold(self) -> bool:
        if self._connection and _has_ended(self._connection):
            self.release()
        try:
            if self._connection is None:
                self._connection = self._connections.connect()
                self._connection.execute(_KEEPALIVES)
            if not self._is_held:
                self._is_held = self._connection.execute(_SENDER_LOCK).fetchone() == (True,)
        except psycopg.Error as error:
            self.release()
            raise self._connections.explained(error) from error
        return self._is_held

    def release(self) -> None:
        if self._connection:
            self._connection.close()
        self._connection = None
        self._is_held = False


class Postgres(Driver):
    dialect = PGDialect(paramstyle="pyformat")  # type: ignore[no-untyped-call]
    connections: PostgresConnections

    def __init__(self, url: URL, lock_timeout: float) -> None:
        self.name = shown(url)
        self.lock_timeout = lock_timeout
        try:
            _, given = PGDialect_psycopg().create_connect_args(url)  # type: ignore[no-untyped-call]
        except ArgumentError:
            raise LedgerError(f"the hosts and ports of {self.name} cannot be read") from None
        self.connections = PostgresConnections(self.name, _LIBPQ | given | {"client_encoding": "utf8"}, lock_timeout)

    def __str__(self) -> str:
        return self.name

    def execute(self, connection: Any, sql: str, values: dict[str, Any] | None) -> list[Row]:
        cursor = connection.execute(sql, values)
        return list(cursor.fetchall()) if cursor.description else []

    def insert(self, connection: Any, table: Table, columns: Columns) -> None:
        rows = zip(*columns, strict=True)
        if (size := len(columns[0])) < _COPY_FROM:
            marks = f"({','.join(['%s'] * len(columns))})"
            connection.execute(f"INSERT INTO {table.name} VALUES {','.join([marks] * size)}", tuple(chain(*rows)))
            return
        with connection.cursor().copy(f"COPY {table.name} FROM STDIN (FORMAT binary)") as copy:
            copy.set_types([column.type.compile(self.dialect).lower() for column in table.columns])
            for row in rows:
                copy.write_row(row)

    def has_table(self, session: Session, table: Table) -> bool:
        # A query, since to_regclass answers from a cache that may predate another process's creation.
        sql = "SELECT 1 FROM pg_class WHERE relname = %(name)s AND pg_table_is_visible(oid)"
        return bool(session.execute(sql, {"name": table.name}))

    @contextmanager
    def frozen(self) -> Iterator[Session]:
        with self.connections.borrowed() as connection:
            connection.execute("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")
            yield Session(self, connection)

    @contextmanager
    def writing(self) -> Iterator[Session]:
        with self.connections.borrowed() as connection:
            connection.execute(f"{_BEGIN}; {_WRITE_LOCK}")
            yield Session(self, connection)

    @contextmanager
    def creating(self) -> Iterator[Session]:
        with self.connections.borrowed() as connection:
            session = Session(self, connection)
            if (encoding := session.execute("SHOW server_encoding")[0][0]) not in ("UTF8", "SQL_ASCII"):
                cause = f"that database's encoding is {encoding}, which cannot hold every name; it needs UTF8"
                raise LedgerError(cause)
            session.execute(f"{_BEGIN}; SELECT pg_advisory_xact_lock({_LOCKS}, 0)")
            if session.has_table(EVENTS):
                session.execute(_WRITE_LOCK)
            yield session

    def sender_lock(self) -> ProcessLock:
        return _SenderLock(self.connections)

    def scrub(self, tables: Sequence[Table]) -> None:
        for table in tables:
            deadline = time.monotonic() + min(self.lock_timeout, _SCRUB_SECONDS)
            pause = 0.05
            while self._rewrite(table):
                if time.monotonic() > deadline:
                    raise Unavailable(
                        "PostgreSQL keeps deleted rows while an older transaction is open in any of its databases,"
                        " or a replica needs them"
                    )
                time.sleep(pause)
                pause *= 2

    def _rewrite(self, table: Table) -> int:
        """Copies a table to new files, and returns how many deleted rows were copied with it.

        VACUUM succeeds whatever it has done, so its report is the only evidence. TRUNCATE would keep no deleted row,
        but a backup that began just before it would find the table empty.
        """
        details: list[str] = []

        def note(notice: psycopg.errors.Diagnostic) -> None:
            details.append(notice.message_detail or "")

        with self.connections.borrowed() as connection:
            connection.add_notice_handler(note)
            try:
                connection.execute(f"VACUUM (FULL, VERBOSE) {table.name}")
            finally:
                connection.remove_notice_handler(note)
        # "3 dead row versions cannot be removed yet", in the server's language. A table that is skipped has no detail.
        kept = re.search("[0-9]+", "".join(details))
        if kept is None:
            raise Unavailable(f"only the role that owns the table {table.name} can rewrite it")
        return int(kept[0])

    def index_faults(self) -> list[str]:
        sql = "SELECT 1 FROM pg_index WHERE indexrelid = to_regclass('ledger_event_ids') AND indisunique AND indisvalid"
        return [] if Session(self).execute(sql) else ["the unique index of ids is missing"]
