"""This process's state of the ledger, kept up with the log."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from threading import Lock, RLock

from ledger.store.cache import Cache, Saved, path_for
from ledger.store.chain import FIRST_PREVIOUS_HASH, Head
from ledger.store.database import Database
from ledger.store.log_validation import check_coherence
from ledger.store.pages import read_page
from ledger.store.recorder import Recorder
from ledger.store.segments import Shelves, kept
from projections.background import made_ahead
from projections.errors import LedgerError, Unavailable
from projections.progress import Progress
from projections.recorded.segments import Segment
from projections.records import Array
from projections.state.ledger_state import LedgerState, Page
from projections.state.serialise import rows_in

PAGE_EVENTS = 200_000  # which bounds the memory that catching up takes
_UNSAVED_BYTES = 32 * 2**20  # of new segments, above which a long-lived process saves


def advanced(state: LedgerState, log: Recorder, last: int, progress: Progress) -> LedgerState:
    """A later state, which includes the log up to `last`."""
    for page in pages_between(log, state.position, last, progress):
        check_coherence(state, page)
        state = state.after(page)
    return state


def pages_between(log: Recorder, first: int, last: int, progress: Progress) -> Iterator[Page]:
    starts = range(first, last, PAGE_EVENTS)
    pages = (read_page(log, start, min(start + PAGE_EVENTS, last)) for start in starts)
    for start, page in zip(starts, made_ahead(pages, len(starts)), strict=True):
        if len(starts) > 1:
            progress("Reading the log", start - first, last - first)
        yield page


class Follower:
    def __init__(self, database: Database, progress: Progress, *, use_cache: bool) -> None:
        self._database = database
        self._progress = progress
        path = path_for(database)
        self._shelves = Shelves(path and path.parent)
        self.empty = LedgerState.empty(self._shelves)
        self.cache = Cache(path, self._shelves, self._remake, database.path) if path and use_cache else None
        self._published = Saved(self.empty, FIRST_PREVIOUS_HASH)
        self._cached_hash = FIRST_PREVIOUS_HASH
        self._remade: dict[str, Segment] = {}
        self._lock = RLock()
        self._remaking = Lock()
        self._made_at_last_look = self._made_at_last_rest = 0  # bytes of segments, for `tidy`
        self.rehearsing = Lock()  # a save in the meantime would sweep away the segments that a rehearsal writes ahead
        self.worth_saving = False  # a refusal or a dry run alone leaves not even a cache behind

    @property
    def has_read(self) -> bool:
        return self._published.state is not self.empty

    def current(self, log: Recorder) -> tuple[LedgerState, Head]:
        """A state that includes every event committed before the call, and the end of the log that it stands for."""
        published = self._published
        head = log.head()
        if published.hash == head.hash:
            return published.state, head
        with self._lock:
            head = log.head()
            if self._published.hash != head.hash:
                state = advanced(self._nearest(log, head), log, head.position, self._progress)
                self._published = Saved(state, head.hash)
            return self._published.state, head

    @contextmanager
    def publishing(self, state: LedgerState, hash: str) -> Iterator[None]:
        """Publishes a state once the block has committed its events. Readers wait for it, and so need no replay."""
        with self._lock:
            yield
            self._published = Saved(state, hash)
            self.worth_saving = True

    def save(self) -> None:
        published = self._published
        if self.cache and self.worth_saving and published.hash != self._cached_hash:
            # Another process may have saved a later state, whose segments this save would sweep away.
            other = self.cache.load() if self.cache.has_changed else None
            if other and other.state.position > published.state.position and self._is_of_this_log(other):
                return
            if self.cache.save(published):
                self._cached_hash, self._remade = published.hash, {}

    def tidy(self) -> bool:
        """Saves while much is unsaved, and again when a spell of long replays is over. Says if that freed memory."""
        if self.rehearsing.locked():
            return False
        made = self._shelves.made
        is_quiet = made == self._made_at_last_look
        self._made_at_last_look = made
        if is_quiet and made - self._made_at_last_rest > _UNSAVED_BYTES:
            self._made_at_last_rest = made
            self.save()
            self._database.driver.connections.shrink()
            return True
        before = self._shelves.unsaved
        if before > _UNSAVED_BYTES:
            self.save()
        return self._shelves.unsaved < before

    def _nearest(self, log: Recorder, head: Head) -> LedgerState:
        """The latest state of this log that there is, in this process or in the cache."""
        own = self._published.state if _belongs(self._published, log) else self.empty
        saved = self.cache.load() if self.cache and (own is self.empty or self.cache.has_changed) else None
        if saved and own.position < saved.state.position <= head.position and _belongs(saved, log):
            self._cached_hash = saved.hash
            return saved.state
        return own

    def _is_of_this_log(self, saved: Saved) -> bool:
        try:
            return _belongs(saved, Recorder(self._database.session()))
        except LedgerError:
            return False

    def _remake(self, position: int, name: str) -> Array:
        """A segment of the cache that was lost. Replay is deterministic, so the log gives the very same bytes again."""
        with self._remaking:
            remade = self._remade
            if name not in remade:
                remade = self._rewound_from_cache(position)
            if name not in remade:
                remade = _new_segments(
                    advanced(self.empty, Recorder(self._database.session()), position, self._progress)
                )
                self._cached_hash = FIRST_PREVIOUS_HASH
            self._remade = remade
            if name not in remade:  # the log was replaced too
                self._published = Saved(self.empty, FIRST_PREVIOUS_HASH)
                raise Unavailable("the ledger and its cache changed during the call")
            return remade[name]()

    def _rewound_from_cache(self, position: int) -> dict[str, Segment]:
        """A quicker way than the log, for a segment that went because another process saved a later state."""
        assert self.cache
        with suppress(_LostToo):
            later = Cache(self.cache.path, self._shelves, _give_up).load()
            if later and later.state.position > position and self._is_of_this_log(later):
                return _new_segments(later.state.known_at(position))
        return {}


class _LostToo(Exception):
    pass


def _give_up(position: int, name: str) -> Array:
    raise _LostToo


def _new_segments(state: LedgerState) -> dict[str, Segment]:
    """A state's segments that are not in the cache, by name."""
    segments = (kept(segment) for rows in rows_in(state) for segment in rows.sealed)
    return {segment.name: segment for segment in segments if segment.release}


def _belongs(saved: Saved, log: Recorder) -> bool:
    """Whether a state is of this log. It is not after a backup was put back, or for another ledger's cache."""
    head = log.head_at(saved.state.position)
    return head is not None and head.hash == saved.hash
