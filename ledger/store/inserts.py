"""A transaction's inserts, which are held back until its next query or its commit."""

from collections import deque
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import Any

from sqlalchemy import Table

Columns = Sequence[Sequence[Any]]  # some rows of a table: for each of its columns, their values
_MANY = 1_000  # rows
_MOST_RUNNING = 16  # large inserts: enough for all that one chunk of a batch makes


def columns_of(rows: Sequence[Sequence[Any]]) -> Columns:
    return list(zip(*rows, strict=True))


class Inserts:
    """Small ones add up to one statement. A large one runs on another core, while its caller makes the next rows."""

    def __init__(self, insert: Callable[[Table, Columns], None]) -> None:
        self._insert = insert
        self._waiting: dict[Table, list[list[Any]]] = {}
        self._thread: ThreadPoolExecutor | None = None
        self._running: deque[Future[None]] = deque()

    def add(self, table: Table, columns: Columns) -> None:
        waiting = self._waiting.setdefault(table, [[] for _ in columns])
        for earlier, values in zip(waiting, columns, strict=True):
            earlier += values
        if len(waiting[0]) >= _MANY:
            self._wait(leaving=_MOST_RUNNING - 1)
            self._thread = self._thread or ThreadPoolExecutor(1, "inserts")
            self._running.append(self._thread.submit(self._run, self._take()))

    def finish(self) -> None:
        """Returns when every row is in, or raises the database's error."""
        self._wait()
        self._run(self._take())

    def close(self) -> None:
        """Once it returns, no other thread uses the connection."""
        if self._thread:
            self._thread.shutdown()

    def _take(self) -> Mapping[Table, Columns]:
        taken, self._waiting = self._waiting, {}
        return taken

    def _run(self, inserts: Mapping[Table, Columns]) -> None:
        for table, columns in inserts.items():
            self._insert(table, columns)

    def _wait(self, leaving: int = 0) -> None:
        while len(self._running) > leaving:
            if self._running[0].exception():
                wait(self._running)  # so that nothing else uses the connection when the caller hears of it
            self._running[0].result()
            self._running.popleft()
