"""A pool of a driver's connections."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Lock
from typing import Any

from projections.errors import LedgerError

_MOST_IDLE = 16


class Connections(ABC):
    driver_error: type[Exception]

    def __init__(self) -> None:
        self._idle: list[Any] = []
        self._lock = Lock()

    @abstractmethod
    def connect(self) -> Any: ...

    @abstractmethod
    def explained(self, error: Exception) -> LedgerError:
        """The driver's error, in words for the user."""

    def is_alive(self, connection: Any) -> bool:
        return True

    @contextmanager
    def borrowed(self) -> Iterator[Any]:
        """A connection for this thread alone. What is not committed at the end of the block is rolled back."""
        try:
            connection = self._take()
            try:
                yield connection
            except self.driver_error:
                connection.close()  # the next call starts afresh, so a fault that passes needs no restart
                raise
            except BaseException:
                self._give_back(connection)
                raise
            self._give_back(connection)
        except self.driver_error as error:
            raise self.explained(error) from error

    def close(self) -> None:
        """Closes those that are idle. The next use connects again."""
        with self._lock:
            idle, self._idle = self._idle, []
        for connection in idle:
            connection.close()

    def _take(self) -> Any:
        with self._lock:
            while self._idle:
                connection = self._idle.pop()
                if self.is_alive(connection):
                    return connection
                connection.close()
        return self.connect()

    def _give_back(self, connection: Any) -> None:
        try:
            connection.rollback()
        except self.driver_error:
            connection.close()
            return
        with self._lock:
            if len(self._idle) < _MOST_IDLE:
                self._idle.append(connection)
                return
        connection.close()
