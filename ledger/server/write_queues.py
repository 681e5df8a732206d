"""Posted events, from their arrival to their commit. Whatever arrives during a commit shares the next one."""

import asyncio
import time
from collections import Counter, deque
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple

from ledger.application import Ledger
from ledger.server import limits
from ledger.server.log_watch import LogWatch
from ledger.server.metrics import Metrics
from ledger.writer import Batch, Postponed, Receipt
from projections.errors import Refused, Unavailable, without_frames


class Requester(NamedTuple):
    """A key's dry runs have a share of their own, so they never crowd out its writes."""

    key: str
    dry_run: bool


class WaitingRoom:
    """It bounds how much of each key's posted events the server holds at once. For use on the event loop only."""

    def __init__(self) -> None:
        self._calls: Counter[Requester] = Counter()
        self._bytes: Counter[Requester] = Counter()

    def check(self, requester: Requester, size: int) -> None:
        if (
            self._calls[requester] >= limits.WAITING_WRITES
            or self._bytes[requester] + size > limits.WAITING_BYTES
            or self._bytes.total() + size > limits.ALL_WAITING_BYTES
        ):
            raise Unavailable("too many writes are waiting, and this one was not stored")

    @contextmanager
    def place(self, requester: Requester, size: int) -> Iterator[None]:
        self.check(requester, size)
        self._calls[requester] += 1
        self._bytes[requester] += size
        try:
            yield
        finally:
            self._calls[requester] -= 1
            self._bytes[requester] -= size


class Revoked(Exception):
    """The write's key is no longer good."""


@dataclass(slots=True)
class TooSlow:
    """The write needs a long replay, and goes to the slow queue."""

    can_share_a_replay: bool


Outcome = Receipt | Exception
_MOST_TURNS = 8


@dataclass(slots=True)
class Write:
    batch: Batch
    events: int
    secret: str
    can_share_a_replay: bool = False
    queued: float = field(default_factory=time.monotonic)
    outcome: asyncio.Future[Outcome] = field(default_factory=asyncio.Future)


class WriteQueues:
    """Its queues belong to the event loop, and each has a thread that sees one group at a time.

    Verdicts and very late results go to the slow queue, so that their replays do not hold up the rest.
    """

    def __init__(self, ledger: Ledger, log_watch: LogWatch, metrics: Metrics) -> None:
        self._ledger, self._log_watch, self._metrics = ledger, log_watch, metrics
        self._thread = ThreadPoolExecutor(1, "writer")
        self._slow_thread = ThreadPoolExecutor(1, "slow-writer")
        self._slow: deque[Write] = deque()
        self._draining_slow: asyncio.Task[None] | None = None
        self._draining: asyncio.Task[None] | None = None
        self._waiting: dict[str, deque[Write]] = {}  # by key
        self.unanswered = 0  # waiting, or being stored

    async def submit(self, write: Write) -> Receipt:
        """Returns once the write is durable. It is stored even if its caller hangs up in the meantime."""
        self.unanswered += 1
        if write.batch.has_corrections:
            self._postpone(write)
        else:
            self._waiting.setdefault(write.secret, deque()).append(write)
            self._draining = self._draining or asyncio.create_task(self._drain())
        if isinstance(outcome := await write.outcome, Receipt):
            return outcome
        try:
            raise outcome
        finally:
            del outcome, write  # or this frame and the error would hold each other, and the whole batch

    async def close(self) -> None:
        if self._draining:
            await self._draining
        if self._draining_slow:
            await self._draining_slow
        self._thread.shutdown()
        self._slow_thread.shutdown()

    async def _drain(self) -> None:
        try:
            while self._waiting:
                await self._let_arrivals_in()
                if group := self._next_group():
                    await self._commit(group, self._thread)
        finally:
            self._draining = None

    def _postpone(self, write: Write) -> None:
        self._slow.append(write)
        self._draining_slow = self._draining_slow or asyncio.create_task(self._drain_slow())

    async def _drain_slow(self) -> None:
        try:
            while self._slow:
                await self._commit(self._next_slow_group(), self._slow_thread)
        finally:
            self._draining_slow = None

    def _next_slow_group(self) -> list[Write]:
        group = [self._slow.popleft()]
        events = group[0].events
        while self._slow and group[0].can_share_a_replay and self._slow[0].can_share_a_replay:
            if (events := events + self._slow[0].events) > limits.EVENTS:
                break
            group.append(self._slow.popleft())
        return group

    async def _commit(self, group: list[Write], thread: ThreadPoolExecutor) -> None:
        rehearse = thread is self._slow_thread
        self._answer(group, await asyncio.get_running_loop().run_in_executor(thread, self._store, group, rehearse))

    async def _let_arrivals_in(self) -> None:
        """Requests that are already at the door join this commit. A lone one waits for no timer."""
        for _ in range(_MOST_TURNS):
            waiting = self.unanswered
            for _ in range(3):  # one turn sends the last answers, one reads the sockets, and one runs the routes
                await asyncio.sleep(0)
            if self.unanswered == waiting:
                return

    def _next_group(self) -> list[Write]:
        """Keys take turns, so a long queue of one does not hold up another. Each key's writes keep their order."""
        group: list[Write] = []
        events = 0
        overdue = time.monotonic() - limits.QUEUE_SECONDS
        while self._waiting:
            secret, queue = next(iter(self._waiting.items()))
            if group and events + queue[0].events > limits.EVENTS:
                break
            write = self._waiting.pop(secret).popleft()
            if queue:
                self._waiting[secret] = queue  # at the back
            if write.queued < overdue:
                self._answer([write], [Unavailable("the write waited too long for its turn, and was not stored")])
            else:
                group.append(write)
                events += write.events
        return group

    def _store(self, group: list[Write], rehearse: bool) -> Sequence[Outcome | TooSlow]:
        failure: Exception | TooSlow
        try:
            return self._append(group, rehearse)
        except Postponed as postponed:
            failure = TooSlow(postponed.is_admitted)
        except Exception as error:
            failure = without_frames(error)
        if len(group) == 1 or isinstance(failure, Unavailable):
            return [failure] * len(group)
        # Nothing was committed, and whoever caused this is to fail or wait alone.
        return [self._store([write], rehearse)[0] for write in group]

    def _append(self, group: list[Write], rehearse: bool) -> list[Outcome]:
        # Keys are checked here, once for a group, which spares each request a query and a thread.
        good = {secret for secret in {write.secret for write in group} if self._ledger.api_keys.authenticate(secret)}
        batches = [write.batch for write in group if write.secret in good]
        stored = iter(self._ledger.writer.append_each(batches, rehearse=rehearse) if batches else ())
        self._metrics.commits.observe(len(batches))
        return [next(stored) if write.secret in good else Revoked() for write in group]

    def _answer(self, group: list[Write], outcomes: Sequence[Outcome | TooSlow]) -> None:
        appended = duplicates = refused = position = 0
        for write, outcome in zip(group, outcomes, strict=True):
            if isinstance(outcome, TooSlow):
                write.can_share_a_replay = outcome.can_share_a_replay
                self._postpone(write)
                continue
            self.unanswered -= 1
            if not write.outcome.cancelled():
                write.outcome.set_result(outcome)
            if isinstance(outcome, Receipt):
                appended, duplicates = appended + outcome.appended, duplicates + outcome.duplicates
                position = outcome.position
            elif isinstance(outcome, Refused):
                refused += write.events
        for name, count in (("appended", appended), ("duplicate", duplicates), ("refused", refused)):
            if count:
                self._metrics.events.labels(name).inc(count)
        if appended:
            self._log_watch.announce(position)
