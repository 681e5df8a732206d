"""Where a ledger is, and sessions on it."""

import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager

from sqlalchemy import URL

from ledger.store import schema
from ledger.store.errors import NoLedger
from ledger.store.session import Driver, Session
from ledger.store.urls import NEEDS_POSTGRES, shown, sqlite_file, url_of
from projections.errors import LedgerError

DEFAULT_PATH = "ledger.db"
LOCK_TIMEOUT = 30.0  # seconds


def _driver_for(url: URL, lock_timeout: float) -> Driver:
    """Only the driver that is needed is imported."""
    if url.get_backend_name() == "sqlite":
        from ledger.store.sqlite import SQLite

        return SQLite(*sqlite_file(url), lock_timeout)
    if url.get_backend_name() == "postgresql":
        try:
            from ledger.store.postgres import Postgres
        except ImportError:
            raise LedgerError(NEEDS_POSTGRES) from None
        return Postgres(url, lock_timeout)
    raise LedgerError(f"a ledger is a SQLite file or a PostgreSQL database, and {shown(url)} is neither")


class Database:
    def __init__(self, target: str | os.PathLike[str] | None = None, lock_timeout: float = LOCK_TIMEOUT) -> None:
        self.driver = _driver_for(url_of(target or os.environ.get("RATING_LEDGER_DB") or DEFAULT_PATH), lock_timeout)
        self.path = self.driver.path
        self.lock_timeout = lock_timeout
        self._has_ledger = False

    def __str__(self) -> str:
        return str(self.driver)

    def exists(self) -> bool:
        if not self._has_ledger and (self.path is None or self.path.exists()):
            self._has_ledger = Session(self.driver).has_table(schema.EVENTS)
        return self._has_ledger

    def require(self) -> None:
        if not self.exists():
            message = f"there is no ledger at {self}; the first append or import creates it"
            raise NoLedger(message, "nothing has been recorded yet")

    def session(self) -> Session:
        """Each of its statements stands alone, so it holds nothing open and any thread may use it. That is enough for
        most reads: events never change, and a read names the last position that it wants."""
        self.require()
        return Session(self.driver)

    def frozen(self) -> AbstractContextManager[Session]:
        """A transaction whose reads all see the same moment."""
        self.require()
        return self.driver.frozen()

    @contextmanager
    def writing(self) -> Iterator[Session]:
        """Holds the write lock, and creates the tables if need be. Without `commit`, it leaves no trace."""
        if self.exists():
            with self.driver.writing() as session, closing(session.inserts):
                yield session
            return
        with self.driver.creating() as session, closing(session.inserts):
            if not session.has_table(schema.EVENTS):
                for table in schema.TABLES:
                    schema.create(session, table)
            yield session

    def close(self) -> None:
        self.driver.connections.close()
