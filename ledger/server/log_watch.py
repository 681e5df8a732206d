"""One watch on the end of the log, for all the requests that wait for news, and for /healthz."""

import asyncio
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from ledger.application import Ledger
from ledger.server import limits
from ledger.server.logs import log
from ledger.store.keys import Key
from projections.errors import LedgerError, Unavailable

_POLL_SECONDS = 0.1  # while anyone waits; this server's own writes need no poll
_IDLE_POLL_SECONDS = 1.0
_SILENCE_SECONDS = 15.0  # after which a database that neither answers nor fails counts as down


class LogWatch:
    """For use on the event loop only."""

    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self.position = 0
        self.stopping = False
        self.waiters: dict[asyncio.Future[None], int] = {}
        self._waiting: Counter[str | None] = Counter()  # by key
        self._polled = time.monotonic()
        self._failing = False
        self.can_read_log = True

    @property
    def database_up(self) -> bool:
        return not self._failing and time.monotonic() - self._polled < _SILENCE_SECONDS

    async def wait(self, key: Key | None, after: int, seconds: float) -> None:
        """Returns once the log has passed `after`, the time is up, or the server stops."""
        name = key.name if key else None
        if self._waiting[name] >= limits.WAITING_READS:
            raise Unavailable("too many requests are waiting for news with this key")
        self._waiting[name] += 1
        self.waiters[woken := asyncio.get_running_loop().create_future()] = after
        try:
            with suppress(TimeoutError):
                await asyncio.wait_for(woken, seconds)
        finally:
            del self.waiters[woken]
            self._waiting[name] -= 1

    def announce(self, position: int) -> None:
        self.position = position
        for woken, after in self.waiters.items():
            if (position > after or self.stopping) and not woken.done():
                woken.set_result(None)

    def stop(self) -> None:
        self.stopping = True
        self.announce(self.position)

    async def watch(self) -> None:
        await asyncio.gather(self._watch_position(), self._watch_state())

    async def _watch_state(self) -> None:
        """A database that answers may hold a log that cannot be read. A slow catching up is no fault."""
        thread = ThreadPoolExecutor(1, "health")
        try:
            while True:
                await asyncio.sleep(_IDLE_POLL_SECONDS)
                cause = await asyncio.get_running_loop().run_in_executor(thread, self._why_unusable)
                if cause and self.can_read_log:
                    log.error("the ledger cannot be used", extra={"fields": {"error": cause}})
                self.can_read_log = cause is None
        finally:
            thread.shutdown(wait=False)

    def _why_unusable(self) -> str | None:
        try:
            self._ledger.writer.current()
        except Unavailable:  # the other watch reports that, and sees sooner when it is over
            return None
        except BaseException as error:  # a panic in Polars is no Exception
            return str(error) or repr(error)
        return None

    async def _watch_position(self) -> None:
        loop = asyncio.get_running_loop()
        thread = ThreadPoolExecutor(1, "news")
        try:
            while True:
                try:
                    self.announce(await loop.run_in_executor(thread, lambda: self._ledger.position))
                    self._note(None)
                except LedgerError as error:  # it may be damaged, as well as out of reach
                    self._note(error)
                await asyncio.sleep(_POLL_SECONDS)
                while not (self.waiters or self._failing) and time.monotonic() - self._polled < _IDLE_POLL_SECONDS:
                    await asyncio.sleep(_POLL_SECONDS)
        finally:
            thread.shutdown(wait=False)

    def _note(self, error: LedgerError | None) -> None:
        if error and not self._failing:
            log.error("the database is down", extra={"fields": {"error": str(error)}})
        elif self._failing and not error:
            log.info("the database is back")
        self._polled = time.monotonic()
        self._failing = error is not None
