"""Threads for blocking reads. Each kind has its own few, so that no kind can crowd out another, or the writer."""

import asyncio
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Literal, NamedTuple, TypeVar

from ledger.server import limits
from ledger.snapshots import AsOf
from projections.errors import LedgerError, Unavailable

T = TypeVar("T")
Lane = Literal["quick", "read", "feed", "costly", "desk", "audit"]


class Size(NamedTuple):
    threads: int
    calls: int  # running or waiting


SIZES: dict[Lane, Size] = {
    "quick": Size(4, 2_000),  # one query and no ratings, such as looking up a key
    "read": Size(2, 500),
    "feed": Size(2, limits.WAITING_READS),
    "costly": Size(1, 32),  # whatever may replay
    "desk": Size(1, 8),  # admins' work in the console, which the public must not be able to crowd out
    "audit": Size(1, 2),
}


def lane_for(when: AsOf) -> Lane:
    return "read" if all(value is None for value in when.values()) else "costly"


class Lanes:
    """For use on the event loop only."""

    def __init__(self) -> None:
        self._threads = {lane: ThreadPoolExecutor(size.threads, lane) for lane, size in SIZES.items()}
        self.calls: Counter[Lane] = Counter()

    async def run(self, lane: Lane, function: Callable[[], T]) -> T:
        if self.calls[lane] >= SIZES[lane].calls:
            raise Unavailable("too many reads of this kind are waiting")
        self.calls[lane] += 1
        try:
            return await asyncio.get_running_loop().run_in_executor(self._threads[lane], _call, function)
        finally:
            self.calls[lane] -= 1

    def close(self) -> None:
        for threads in self._threads.values():
            threads.shutdown(wait=False, cancel_futures=True)


def _call(function: Callable[[], T]) -> T:
    try:
        return function()
    except LedgerError as error:
        error.__traceback__ = None  # its frames hold an image, which would keep the next one from settling
        raise
