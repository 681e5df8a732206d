"""The one writer. Whatever arrives during a commit shares the next one."""

import asyncio
import time
from collections import deque
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

from ledger.application import Ledger
from ledger.rehearsal import may_replay_history
from ledger.server import limits
from ledger.server.log_watch import LogWatch
from ledger.server.metrics import Metrics
from ledger.writer import Batch, Receipt
from projections.errors import Refused, Unavailable


class Revoked(Exception):
    """The write's key is no longer good."""


Outcome = Receipt | Exception
_MOST_TURNS = 8


@dataclass(slots=True)
class Write:
    batch: Batch
    events: int
    secret: str
    queued: float = field(default_factory=time.monotonic)
    outcome: asyncio.Future[Outcome] = field(default_factory=asyncio.Future)


class Writer:
    """Its queue belongs to the event loop, and its thread sees one group at a time."""

    def __init__(self, ledger: Ledger, log_watch: LogWatch, metrics: Metrics) -> None:
        self._ledger, self._log_watch, self._metrics = ledger, log_watch, metrics
        self._thread = ThreadPoolExecutor(1, "writer")
        self._verdict_thread = ThreadPoolExecutor(1, "verdicts")  # their replays must not hold up the queue
        self._verdicts: set[asyncio.Task[None]] = set()
        self._draining: asyncio.Task[None] | None = None
        self._waiting: dict[str, deque[Write]] = {}  # by key
        self.unanswered = 0  # waiting, or being stored

    async def submit(self, write: Write) -> Receipt:
        """Returns once the write is durable. It is stored even if its caller hangs up in the meantime."""
        self.unanswered += 1
        if may_replay_history(write.batch):
            self._verdicts.add(task := asyncio.create_task(self._commit([write], self._verdict_thread)))
            task.add_done_callback(self._verdicts.discard)
        else:
            self._waiting.setdefault(write.secret, deque()).append(write)
            self._draining = self._draining or asyncio.create_task(self._drain())
        if isinstance(outcome := await write.outcome, Exception):
            raise outcome
        return outcome

    async def close(self) -> None:
        if self._draining:
            await self._draining
        await asyncio.gather(*self._verdicts)
        self._thread.shutdown()
        self._verdict_thread.shutdown()

    async def _drain(self) -> None:
        try:
            while self._waiting:
                await self._let_arrivals_in()
                if group := self._next_group():
                    await self._commit(group, self._thread)
        finally:
            self._draining = None

    async def _commit(self, group: list[Write], thread: ThreadPoolExecutor) -> None:
        self._answer(group, await asyncio.get_running_loop().run_in_executor(thread, self._store, group))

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
        events, overdue = 0, time.monotonic() - limits.QUEUE_SECONDS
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

    def _store(self, group: list[Write]) -> list[Outcome]:
        try:
            # Keys are checked here, once for a group, which spares each request a query and a thread.
            good = {secret for secret in {write.secret for write in group} if self._ledger.authenticate(secret)}
            batches = [write.batch for write in group if write.secret in good]
            stored = iter(self._ledger.append_each(batches) if batches else ())
        except Unavailable as error:
            return [error.with_traceback(None)] * len(group)
        except Exception as error:  # nothing was committed, and whoever caused this is to fail alone
            return [error] if len(group) == 1 else [self._store([write])[0] for write in group]
        self._metrics.commits.observe(len(batches))
        return [next(stored) if write.secret in good else Revoked() for write in group]

    def _answer(self, group: list[Write], outcomes: list[Outcome]) -> None:
        self.unanswered -= len(group)
        appended = duplicates = refused = position = 0
        for write, outcome in zip(group, outcomes, strict=True):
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
