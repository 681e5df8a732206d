"""The one write path: take the write lock, catch up, add batches, commit, and only then change memory."""

from collections.abc import Iterator
from contextlib import contextmanager

from ledger.store.batch_writer import BatchWriter, Tip
from ledger.store.chain import Head
from ledger.store.follower import Follower, advanced
from ledger.store.names import Names
from ledger.store.recorder import Recorder
from ledger.store.session import Session
from projections.errors import LedgerError
from projections.events import FORMAT_VERSION
from projections.progress import Progress
from projections.state.ledger_state import LedgerState


class Transaction:
    def __init__(self, session: Session, follower: Follower, progress: Progress) -> None:
        self.session, self.log, self.names = session, Recorder(session), Names(session)
        self._follower, self.progress = follower, progress
        self.first_head = follower.current(self.log)[1]
        # It lags behind the tip until someone needs ratings, so that batches share a replay, or need none.
        self.lagging_state = follower.base()
        self._image_hash = self.first_head.hash
        self.changed = False
        self.tip = Tip(self.first_head, self.lagging_state.day, len(self.lagging_state.players))

    def state(self) -> LedgerState:
        """With every batch that is complete."""
        self.adopt(self.fork(self.tip.head), self.tip.head)
        return self.lagging_state

    def fork(self, head: Head) -> LedgerState:
        return advanced(self.lagging_state, self.log, head.position, self.progress, own=True)

    def adopt(self, state: LedgerState, head: Head) -> None:
        self.lagging_state, self._image_hash = state, head.hash

    @contextmanager
    def batch(self, by: str, timezone: str = "UTC") -> Iterator[BatchWriter]:
        """All or nothing. The `timezone` matters only if this is the ledger's first batch."""
        scribe = BatchWriter(self.session, self.tip, by)
        try:
            if not scribe.position:
                scribe.add("ledger", {"format": FORMAT_VERSION, "timezone": timezone})
            yield scribe
        except LedgerError:
            scribe.take_back()
            raise
        scribe.finish()
        if scribe.position != self.tip.head.position:
            self.tip, self.changed = scribe.tip, True

    def commit(self) -> None:
        with self._follower.publishing(self.lagging_state, self._image_hash):
            self.session.commit()
