"""Where a ledger is, and transactions on it."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from sqlalchemy import URL, create_engine, event, make_url
from sqlalchemy.exc import ArgumentError, SQLAlchemyError

from ledger.store.sessions import PostgresSession, Session, SQLiteSession
from projections.errors import LedgerError, NotFound, Unavailable

DEFAULT_PATH = "ledger.db"
LOCK_TIMEOUT = 30.0  # seconds
_SQLITE_CACHE_KIB = 32_768
_POOL: dict[str, Any] = {"isolation_level": "AUTOCOMMIT", "pool_size": 16, "max_overflow": 48, "pool_use_lifo": True}
# So that a host which vanishes is noticed in half a minute, not in the hours that TCP takes. The URL may set others.
_LIBPQ = {
    "connect_timeout": "10",
    "keepalives_idle": "10",
    "keepalives_interval": "5",
    "keepalives_count": "4",
    "tcp_user_timeout": "30000",
    "application_name": "rating-ledger",
}


class Located(LedgerError):
    """Its message says where the database is. `brief` does not, and may be told to strangers."""

    def __init__(self, message: str, brief: str) -> None:
        super().__init__(message)
        self.brief = brief


class NoLedger(Located, NotFound):
    pass


class DatabaseFault(Located, Unavailable):
    pass


def url_of(target: str | os.PathLike[str]) -> URL:
    """A path or a URL as a URL. PostgreSQL is always reached through psycopg 3."""
    if "://" not in str(target):
        try:
            return URL.create("sqlite", database=str(Path(target).expanduser().absolute()))
        except RuntimeError:
            raise LedgerError(f"there is no home folder {Path(target).parts[0]}") from None
    try:
        url = make_url(str(target))
    except (ArgumentError, ValueError):
        raise LedgerError("the database URL cannot be read; one looks like postgresql://user@host/name") from None
    return url.set(drivername="postgresql+psycopg") if url.get_backend_name() in ("postgres", "postgresql") else url


class Database:
    def __init__(self, target: str | os.PathLike[str] | None = None, lock_timeout: float = LOCK_TIMEOUT) -> None:
        self.url = url_of(target or os.environ.get("RATING_LEDGER_DB") or DEFAULT_PATH)
        self.lock_timeout, self._has_ledger = lock_timeout, False
        self.path: Path | None = None
        if self.url.get_backend_name() == "sqlite" and self.url.database not in (None, "", ":memory:"):
            self.path = Path(str(self.url.database)).absolute()
            try:
                self.engine = create_engine(self.url, connect_args={"timeout": lock_timeout}, **_POOL)
            except (ArgumentError, ValueError):
                raise LedgerError("the database URL cannot be read; one looks like sqlite:///ledger.db") from None
            event.listen(self.engine, "connect", _configure_sqlite)
        elif self.url.get_backend_name() == "postgresql":
            url = self.url.set(query=_LIBPQ | dict(self.url.query) | {"client_encoding": "utf8"})
            try:
                self.engine = create_engine(url, pool_pre_ping=True, use_native_hstore=False, **_POOL)
            except ImportError:
                raise LedgerError("PostgreSQL needs the extra [postgres] of this package") from None
            event.listen(self.engine, "connect", self._configure_postgres)
        else:
            raise LedgerError(f"a ledger is a SQLite file or a PostgreSQL database, and {self} is neither")

    def __str__(self) -> str:
        return str(self.path or self.url.set(query={}).render_as_string(hide_password=True))

    def exists(self) -> bool:
        if not self._has_ledger and (self.path is None or self.path.exists()):
            with self._connected() as session:
                self._has_ledger = session.has_ledger()
        return self._has_ledger

    def require(self) -> None:
        if not self.exists():
            message = f"there is no ledger at {self}; the first append or import creates it"
            raise NoLedger(message, "nothing has been recorded yet")

    @contextmanager
    def session(self, *, snapshot: bool = False) -> Iterator[Session]:
        """Each statement stands alone. Events never change, so most reads need no `snapshot`: they name the last
        position that they want."""
        self.require()
        with self._connected() as session:
            if snapshot:
                session.begin_snapshot()
            yield session

    @contextmanager
    def writing(self) -> Iterator[Session]:
        """Holds the write lock, and creates the tables if need be. What the caller does not COMMIT is rolled back."""
        if self.path and not self.path.parent.is_dir():
            raise NotFound(f"there is no folder {self.path.parent}")
        exists = self.exists()
        with self._connected() as session:
            if exists:
                session.begin_writing()
            else:
                from ledger.store import schema  # it loads every dialect's code, which reads do without

                session.begin_creating()
                for statement in [] if session.has_ledger() else schema.statements(self.engine.dialect):
                    session.run(statement)
            yield session

    @contextmanager
    def _connected(self) -> Iterator[Session]:
        driver, pooled = self.engine.dialect.loaded_dbapi, None
        kind = SQLiteSession if self.path else PostgresSession
        try:
            pooled = self.engine.raw_connection()
            yield kind(pooled.driver_connection, self.lock_timeout)
        except (driver.Error, SQLAlchemyError) as error:
            if pooled is not None:
                pooled.invalidate()  # the next call starts afresh, so a fault that passes needs no restart
            fault = getattr(error, "orig", None) or error
            message = f"the database {self} cannot be used: {' '.join(str(fault).split())}"
            if getattr(fault, "sqlite_errorname", None) == "SQLITE_READONLY_DIRECTORY":
                message = (
                    f"the folder of {self} is read-only, and SQLite writes beside a file even to read it; use a copy"
                )
            raise DatabaseFault(message, kind.in_brief(fault)) from error
        finally:
            if pooled is not None:
                pooled.close()  # which rolls back

    def close(self) -> None:
        self.engine.dispose()

    def _configure_postgres(self, connection: Any, _: object) -> None:
        connection.execute(f"SET lock_timeout = {max(int(self.lock_timeout * 1000), 1)}")
        # Every query has its index. A plan that was made while the tables were small would go on scanning them.
        connection.execute("SET enable_seqscan = off; SET jit = off")
        # Off would acknowledge what a crash can lose. Any stricter setting of the server's stands.
        if connection.execute("SHOW synchronous_commit").fetchone() == ("off",):
            connection.execute("SET synchronous_commit = on")


def _configure_sqlite(connection: Any, _: object) -> None:
    for pragma in ("synchronous = FULL", "fullfsync = ON", f"cache_size = -{_SQLITE_CACHE_KIB}"):
        connection.execute(f"PRAGMA {pragma}")
