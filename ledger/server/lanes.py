"""Threads for blocking work. Each kind of work has a lane of its own, and each caller a bounded share of each lane."""

import asyncio
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, Literal, NamedTuple, TypeVar

from ledger.store.keys import Key
from projections.errors import Unavailable, without_frames

T = TypeVar("T")
Lane = Literal[
    "quick",
    "read",
    "feed",
    "match",
    "table",
    "costly",
    "analysis",
    "dry_run",
    "desk",
    "audit",
    "publish",
    "form",
    "upload",
]


class Size(NamedTuple):
    threads: int
    running: int  # of one caller. The rest of their calls wait outside the threads' queue, so callers take turns
    calls: int  # of one caller, running or waiting


SIZES: dict[Lane, Size] = {
    "quick": Size(4, 3, 2_000),  # one query and no ratings, such as looking up a key
    "read": Size(4, 2, 500),
    "feed": Size(3, 2, 1_000),
    "match": Size(3, 2, 500),  # forecasts and splits; a split into several sides may take a second
    "table": Size(2, 1, 100),  # a tournament's, which may have 100,000 players to sort
    "costly": Size(2, 1, 32),  # whatever may replay
    "analysis": Size(1, 1, 8),  # what-ifs, backtests and tuning, which may replay a pool hundreds of times
    "dry_run": Size(1, 1, 100),
    "desk": Size(1, 1, 8),  # admins' work in the console
    "audit": Size(1, 1, 2),
    "publish": Size(1, 1, 2),
    "form": Size(2, 1, 32),  # what the club's pages write
    "upload": Size(1, 1, 4),
}


class _Share:
    def __init__(self, size: Size) -> None:
        self.calls = 0
        self.turns = asyncio.Semaphore(size.running)

    def end_turn(self, job: Future[Any]) -> None:
        """A thread cannot be stopped, so a caller who has gone keeps the turn until their job is done."""
        if job.done():
            self.turns.release()
        else:
            asyncio.wrap_future(job).add_done_callback(self._release)

    def _release(self, job: asyncio.Future[Any]) -> None:
        if not job.cancelled():
            job.exception()  # marks it as seen: nobody is left to be told
        self.turns.release()


class Lanes:
    """For use on the event loop only."""

    def __init__(self) -> None:
        self._threads = {lane: ThreadPoolExecutor(size.threads, lane) for lane, size in SIZES.items()}
        self._shares: dict[Lane, dict[str | None, _Share]] = {lane: {} for lane in SIZES}

    def calls(self, lane: Lane) -> int:
        return sum(share.calls for share in self._shares[lane].values())

    async def run(self, lane: Lane, key: Key | None, function: Callable[[], T]) -> T:
        """All callers with no key have one share between them. A call that is cancelled while it waits never runs."""
        share = self._share(lane, key.name if key else None)
        if share.calls >= SIZES[lane].calls:
            raise Unavailable(f"too many calls of this kind are waiting {'for this key' if key else 'with no key'}")
        share.calls += 1
        try:
            await share.turns.acquire()
            job = self._threads[lane].submit(_call, function)
            try:
                return await asyncio.wrap_future(job)
            finally:
                share.end_turn(job)
                del job  # its error would hold this frame, and only the cycle collector could free the two
        finally:
            share.calls -= 1

    def _share(self, lane: Lane, name: str | None) -> _Share:
        if name not in self._shares[lane]:
            self._shares[lane][name] = _Share(SIZES[lane])
        return self._shares[lane][name]

    def close(self) -> None:
        for threads in self._threads.values():
            threads.shutdown(wait=False, cancel_futures=True)


def _call(function: Callable[[], T]) -> T:
    try:
        return function()
    except Exception as error:
        without_frames(error)
        raise
