"""A pool of a driver's connections."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from threading import RLock
from typing import Any

from ledger.store.forking import no_fork
from projections.errors import LedgerError

_MOST_IDLE = 16


class Connections(ABC):
    driver_error: type[Exception]

    def __init__(self) -> None:
        self._idle: list[Any] = []
        self._open: set[Any] = set()  # idle or borrowed
        self._lock = RLock()
        no_fork.watch(self)

    @abstractmethod
    def connect(self) -> Any: ...

    @abstractmethod
    def explained(self, error: Exception) -> LedgerError:
        """The driver's error, in words for the user."""

    @abstractmethod
    def check(self) -> None:
        """Before a connection is lent, and after a commit: drops connections that have ended, and raises if the
        others no longer lead to the ledger."""

    def shrink(self) -> None:  # noqa: B027
        """Lets go of what idle connections keep in memory."""

    @property
    def in_use(self) -> bool:
        return len(self._open) > len(self._idle)

    @contextmanager
    def borrowed(self) -> Iterator[Any]:
        """A connection for this thread alone. What is not committed at the end of the block is rolled back."""
        with no_fork:
            connection, failed = None, False
            try:
                connection = self._take()
                yield connection
            except self.driver_error as error:
                failed = True
                raise self.explained(error) from error
            finally:
                if connection is not None and not no_fork.unsafe:
                    self._give_back(connection, failed)

    def close(self) -> None:
        """Closes those that are idle. The next use connects again."""
        if no_fork.unsafe:
            return
        with self._lock:
            while self._idle:
                self._discard(self._idle.pop())

    def _take(self) -> Any:
        with self._lock:
            self.check()
            if self._idle:
                return self._idle.pop()
        connection = self.connect()
        with self._lock:
            self._open.add(connection)
            try:
                self.check()
            except LedgerError:
                self._discard(connection)
                raise
        return connection

    def _give_back(self, connection: Any, failed: bool) -> None:
        """After a failure the next call starts afresh, so a fault that passes needs no restart."""
        try:
            connection.rollback()
        except self.driver_error:
            failed = True
        with self._lock:
            if failed or len(self._idle) >= _MOST_IDLE:
                self._discard(connection)
            else:
                self._idle.append(connection)

    def _discard(self, connection: Any) -> None:
        self._open.discard(connection)
        connection.close()
