"""The one write path: take the write lock, catch up, add batches, commit, and only then change memory."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from ledger.store.batch_writer import BatchWriter
from ledger.store.follower import Follower, pages_between
from ledger.store.names import Names
from ledger.store.rehearsal import Attempt, Rehearsal
from ledger.store.session import Session
from projections import events
from projections.errors import LedgerError
from projections.progress import Progress
from projections.state.ledger_state import LedgerState, Page


class Transaction:
    def __init__(self, session: Session, follower: Follower, progress: Progress, rehearsal: Rehearsal) -> None:
        self.session = session
        self.names = Names(session)
        self.log = self.names.log
        self.progress = progress
        self._follower = follower
        # The state lags behind the head until someone needs it, so that batches share one new state, or need none.
        self.lagging_state, self.first_head = follower.current(self.log)
        self.head = self._lagging_head = self.first_head
        self.attempt = Attempt(self.lagging_state, rehearsal)
        self.changed = False
        self._unread: list[events.Event] | None = []  # all that follows the lagging state, unless that is much
        self._format = self.lagging_state.format
        self._with_open_batch: LedgerState | None = None

    def state(self) -> LedgerState:
        """The state with every batch that is complete."""
        state = self._after(self.lagging_state, self._unread, self.head.position)
        self._reach(state)
        return state

    def later_state(self) -> Callable[[], LedgerState]:
        """The same, for a dry run to work out when it has let go of the write lock."""
        if unread := self._unread:
            return lambda: self.lagging_state.after(Page.of(unread))
        state = self.state()
        return lambda: state

    def state_with(self, writer: BatchWriter) -> LedgerState:
        """The state with what the open batch has so far."""
        writer.flush()
        state = self._with_open_batch or self.state()
        unread = writer.written and writer.written[state.position - self.head.position :]
        self._with_open_batch = self._after(state, unread, writer.position)
        return self._with_open_batch

    def _reach(self, state: LedgerState) -> None:
        """Keeps a state that has everything up to the head."""
        self.lagging_state = state
        self._lagging_head = self.head
        self._unread = []

    def _after(self, state: LedgerState, unread: list[events.Event] | None, last: int) -> LedgerState:
        """Events that are too many to have been kept are read back from the log."""
        if unread:
            return self.attempt.after(state, Page.of(unread))
        for page in pages_between(self.log, state.position, last, self.progress):
            state = self.attempt.after(state, page)
        return state

    @contextmanager
    def batch(self, by: str, came: int | None = None) -> Iterator[BatchWriter]:
        """All or nothing. `came` is the moment at which it did, by default now."""
        self._with_open_batch = None
        writer = BatchWriter(self.names, self.head, self.lagging_state, by, came)
        writer.format = self._format
        try:
            yield writer
            if not writer.position:  # even a first write that adds nothing begins the log
                writer.add(events.Settings(format=events.FORMAT_VERSION, timezone="UTC"))
        except LedgerError:
            writer.take_back()
            raise
        writer.finish()
        if writer.position == self.head.position:
            return
        self.head = writer.head
        self._format = writer.format
        self.changed = True
        if self._with_open_batch and self._with_open_batch.position == writer.position:
            self._reach(self._with_open_batch)
        elif self._unread is not None and writer.written is not None:
            self._unread += writer.written
        else:
            self._unread = None

    def commit(self) -> None:
        with self._follower.publishing(self.lagging_state, self._lagging_head.hash):
            self.session.commit()
