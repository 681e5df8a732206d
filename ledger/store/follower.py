"""This process's memory image, kept up with the log."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import RLock
from typing import NamedTuple

from ledger.store import cache
from ledger.store.chain import FIRST_PREVIOUS_HASH, Head
from ledger.store.recorder import Recorder
from projections.progress import Progress
from projections.state.ledger_state import LedgerState


class Published(NamedTuple):
    state: LedgerState
    hash: str  # of the event at the image's position


def advanced(state: LedgerState, log: Recorder, last: int, progress: Progress, *, own: bool = False) -> LedgerState:
    """A fork of the image that includes the log up to `last`. This is the only way from the log to ratings.

    Events that are a transaction's `own` have just been admitted, and are not checked again.
    """
    if last == state.position:
        return state
    from ledger.store.coherence import check_coherence  # a warm read does without these
    from ledger.store.pages import read_page

    page = read_page(log, state.position, last, progress)
    if not own:
        check_coherence(state, page)
    return state.after(page)


class Follower:
    def __init__(self, cache_path: Path | None, progress: Progress) -> None:
        self._cache_path, self._progress = cache_path, progress
        self._published = Published(LedgerState(), FIRST_PREVIOUS_HASH)
        self._cached_hash = FIRST_PREVIOUS_HASH
        self._lock = RLock()
        self._forks = 0
        self.worth_saving = False  # a refusal or a dry run alone leaves not even a cache behind

    def current(self, log: Recorder) -> tuple[LedgerState, Head]:
        """An image that includes every event committed before the call, and the end of the log that it stands for."""
        published, head = self._published, log.head()
        if published.hash == head.hash:
            return published.state, head
        del published  # or it would keep its successor from settling
        with self._lock:
            head = log.head()
            if self._published.hash != head.hash:
                if not self._published.state.position or not _belongs(self._published, log):
                    self._published = self._from_cache(log, head)
                self._published = Published(advanced(self.base(), log, head.position, self._progress), head.hash)
            return self._published.state, head

    def base(self) -> LedgerState:
        """The published image, to fork from. Settling copies it once, which a process that forks once can spare."""
        with self._lock:
            self._forks += 1
            if self._forks > 2:
                self.settle()
            return self._published.state

    def settle(self) -> None:
        with self._lock:
            self._published = Published(self._published.state.settled(), self._published.hash)

    @contextmanager
    def publishing(self, state: LedgerState, hash: str) -> Iterator[None]:
        """Publishes a fork once the block has committed its events. Readers wait, where they would replay it again."""
        with self._lock:
            yield
            self._published = Published(state, hash)
            self.worth_saving = True

    def save(self) -> None:
        state, hash = self._published
        if self._cache_path and self.worth_saving and hash != self._cached_hash:
            cache.save(self._cache_path, state, hash)
            self._cached_hash = hash

    def _from_cache(self, log: Recorder, head: Head) -> Published:
        cached = cache.load(self._cache_path) if self._cache_path else None
        if cached and cached[0].position <= head.position and _belongs(Published(*cached), log):
            self._cached_hash = cached[1]
            return Published(*cached)
        return Published(LedgerState(), FIRST_PREVIOUS_HASH)


def _belongs(published: Published, log: Recorder) -> bool:
    """Whether an image is of this log. It is not after a backup was put back, or for another ledger's cache."""
    head = log.head_at(published.state.position)
    return head is not None and head.hash == published.hash
