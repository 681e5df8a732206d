"""This process's state of the ledger, kept up with the log."""

from collections.abc import Iterator
from contextlib import contextmanager
from threading import Lock, RLock

from ledger.store import cache
from ledger.store.cache import Saved
from ledger.store.chain import FIRST_PREVIOUS_HASH, Head
from ledger.store.coherence import check_coherence
from ledger.store.database import Database
from ledger.store.pages import read_page
from ledger.store.recorder import Recorder
from ledger.store.segments import NewSegment, name_of
from projections.engine.segments import Segment
from projections.errors import Unavailable
from projections.progress import Progress
from projections.records import Array
from projections.state.ledger_state import LedgerState
from projections.state.parts import rows_in

EMPTY = LedgerState.empty(NewSegment)


def advanced(state: LedgerState, log: Recorder, last: int, progress: Progress, *, own: bool = False) -> LedgerState:
    """A fork of the state that includes the log up to `last`.

    Events that are a transaction's `own` have just been admitted, and are not checked again.
    """
    if last == state.position:
        return state
    page = read_page(log, state.position, last, progress)
    if not own:
        check_coherence(state, page)
    return state.after(page)


class Follower:
    def __init__(self, database: Database, progress: Progress, *, use_cache: bool) -> None:
        self._database, self._progress = database, progress
        self._cache_path = cache.path_for(database) if use_cache else None
        self._published = Saved(EMPTY, FIRST_PREVIOUS_HASH)
        self._cached_hash = FIRST_PREVIOUS_HASH
        self._remade: dict[str, Segment] = {}
        self._lock, self._remaking = RLock(), Lock()
        self.worth_saving = False  # a refusal or a dry run alone leaves not even a cache behind

    def current(self, log: Recorder) -> tuple[LedgerState, Head]:
        """A state that includes every event committed before the call, and the end of the log that it stands for."""
        published, head = self._published, log.head()
        if published.hash == head.hash:
            return published.state, head
        with self._lock:
            head = log.head()
            if self._published.hash != head.hash:
                if not self._published.state.position or not _belongs(self._published, log):
                    self._published = self._from_cache(log)
                self._published = Saved(advanced(self._published.state, log, head.position, self._progress), head.hash)
            return self._published.state, head

    @contextmanager
    def publishing(self, state: LedgerState, hash: str) -> Iterator[None]:
        """Publishes a fork once the block has committed its events. Readers wait, where they would replay it again."""
        with self._lock:
            yield
            self._published = Saved(state, hash)
            self.worth_saving = True

    def save(self) -> None:
        state, hash = self._published
        if self._cache_path and self.worth_saving and hash != self._cached_hash:
            cache.save(self._cache_path, state, hash)
            self._cached_hash = hash

    def _from_cache(self, log: Recorder) -> Saved:
        saved = cache.load(self._cache_path, self._remake) if self._cache_path else None
        if saved and _belongs(saved, log):
            self._cached_hash = saved.hash
            return saved
        return Saved(EMPTY, FIRST_PREVIOUS_HASH)

    def _remake(self, position: int, name: str) -> Array:
        """A segment of the cache that was lost. Replay is deterministic, so the log gives the very same bytes again."""
        with self._remaking:
            if name not in self._remade:
                state = advanced(EMPTY, Recorder(self._database.session()), position, self._progress)
                self._remade = {name_of(segment): segment for rows in rows_in(state) for segment in rows.sealed}
                self._cached_hash = FIRST_PREVIOUS_HASH
            if name not in self._remade:  # the log was replaced too
                self._published = Saved(EMPTY, FIRST_PREVIOUS_HASH)
                raise Unavailable("the ledger and its cache changed during the call")
            return self._remade[name]()


def _belongs(saved: Saved, log: Recorder) -> bool:
    """Whether a state is of this log. It is not after a backup was put back, or for another ledger's cache."""
    head = log.head_at(saved.state.position)
    return head is not None and head.hash == saved.hash
