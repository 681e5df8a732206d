"""The moves that each entry of the feed tells of, and a process's memory of them.

An entry's moves are the difference between the ledger just before it and just after it. To rewind today's ledger to
each entry would replay all that later verdicts have touched, each time. So whoever follows the feed from far back
leaves a bookmark: the rated state after the entry that they reached. The next entry goes on from there. The whole feed
then costs one pass over the log, and what each verdict cost when it was given.
"""

import time
from contextlib import suppress
from dataclasses import dataclass, replace
from threading import Lock
from typing import NamedTuple

import numpy as np

from ledger.corrections.comparison import Comparison, may_be_rated_otherwise
from ledger.corrections.correction import either_side
from ledger.corrections.entries import FeedEntry, verdicts_after
from ledger.store.follower import advanced, pages_between
from ledger.store.names import Names
from ledger.store.recorder import Recorder
from projections.progress import Progress
from projections.recorded.verdicts import Verdicts
from projections.records import Array, record_type
from projections.state.ledger_state import LedgerState, Page
from projections.state.pool import Pool
from projections.systems.base import System
from projections.systems.plugins import PluginFailed
from projections.views.snapshot import Snapshot
from projections.views.standings import Standings

MOVE = record_type([("player", "i4"), ("category", "i1"), ("before", "f8"), ("after", "f8"), ("direct", "?")])
LEAST_INDIRECT = 1  # points
_KEPT_MOVES = 1_000_000  # about 24 MB
_KEPT_ENTRIES = 10_000
_BOOKMARKS = 3  # each may hold a whole journal
_BOOKMARK_SECONDS = 300


class PoolMoves(NamedTuple):
    pool: str
    system_before: System
    system: System
    rows: Array  # of MOVE, by player's number and category: an order that no last bit of a rating can change


@dataclass(frozen=True)
class Moves:
    """It has players' numbers and no names, and so is the same for everyone who asks."""

    pools: list[PoolMoves]
    unrated: list[str]  # the pools that may have moved, but whose plug-in of that time cannot be run

    @property
    def count(self) -> int:
        return sum(len(pool.rows) for pool in self.pools)


class _Bookmark(NamedTuple):
    state: LedgerState
    left_at: float


class KeptMoves:
    """Both are kept by the log's hash at an entry, since a backup may be put back. The oldest come first."""

    def __init__(self) -> None:
        self._moves: dict[str, Moves] = {}
        self._count = 0
        self._bookmarks: dict[str, _Bookmark] = {}  # under the hash of the verdict that comes next
        self._working = Lock()

    def of(self, entry: FeedEntry, latest: LedgerState, names: Names, progress: Progress) -> Moves:
        """`latest` is the whole ledger, since a verdict in one pool can move the day, and so ratings in another."""
        log = names.log
        hash = _hash_at(log, entry.position)
        if found := self._moves.get(hash):
            return found
        with self._working:
            if found := self._moves.get(hash):
                return found
            following = next(verdicts_after(latest, entry.position), None)
            bookmark = self._bookmarks.pop(_hash_at(log, entry.first), None)
            if bookmark and following:
                old = _rated(advanced(bookmark.state, log, entry.first - 1, progress))
                new = _rated(advanced(old, log, entry.position, progress))
            else:
                new = _rated(latest.known_at(entry.position))
                old = new.known_at(entry.first - 1)
            moves = _moves(entry, _with_other_events(old, entry, log, progress), new, names)
            if following:
                self._leave_bookmark(_hash_at(log, following.position), new)
            self._keep(hash, moves)
            return moves

    def drop_old_bookmarks(self) -> None:
        if self._bookmarks and self._working.acquire(blocking=False):
            since = time.monotonic() - _BOOKMARK_SECONDS
            self._bookmarks = {hash: mark for hash, mark in self._bookmarks.items() if mark.left_at > since}
            self._working.release()

    def _leave_bookmark(self, hash: str, state: LedgerState) -> None:
        self._bookmarks[hash] = _Bookmark(state, time.monotonic())
        self._bookmarks = dict(list(self._bookmarks.items())[-_BOOKMARKS:])

    def _keep(self, hash: str, moves: Moves) -> None:
        """The limits are on the others, so that even a huge entry is worked out once for all of its pages."""
        while self._count > _KEPT_MOVES or len(self._moves) > _KEPT_ENTRIES:
            self._count -= self._moves.pop(next(iter(self._moves))).count
        self._moves[hash] = moves
        self._count += moves.count


def _hash_at(log: Recorder, position: int) -> str:
    head = log.head_at(position)
    assert head
    return head.hash


def _rated(state: LedgerState) -> LedgerState:
    """A state that is made from a rated one replays only what differs between the two."""
    for pool in state.pools.values():
        with suppress(PluginFailed):
            pool.rate()
    return state


def _with_other_events(state: LedgerState, entry: FeedEntry, log: Recorder, progress: Progress) -> LedgerState:
    """Adds the events that lie between an entry's verdicts, so that what those did is not put down to it."""
    own = {decision.position for decision in entry.decisions}
    if len(own) > entry.position - entry.first:
        return state
    for page in pages_between(log, state.position, entry.position, progress):
        state = state.after(_without(page, own))
    return state


def _without(page: Page, positions: set[int]) -> Page:
    rest = replace(page, events=[event for event in page.events if event.position not in positions], games={})
    for pool, parts in page.games.items():
        for part in parts:
            if len(others := np.flatnonzero(~np.isin(part.rows["position"], list(positions)))):
                rest.games.setdefault(pool, []).append(part.picked(others))
    return rest


def _moves(entry: FeedEntry, old: LedgerState, new: LedgerState, names: Names) -> Moves:
    before, after = either_side(old, new, names, entry.decisions)
    withheld = _withheld(entry, old.verdicts, new.verdicts)
    moves = Moves([], [])
    for name, pool in sorted(new.pools.items()):
        old_pool = old.counterpart(pool)
        if not may_be_rated_otherwise(before, old_pool, after, pool):
            continue
        rows = _rows(before, old_pool, after, pool)
        if rows is None:
            moves.unrated.append(name)
        else:
            moves.pools.append(PoolMoves(name, old_pool.system, pool.system, rows[~np.isin(rows["player"], withheld)]))
    return moves


def _rows(before: Snapshot, old_pool: Pool, after: Snapshot, pool: Pool) -> Array | None:
    if pool.system.fault or old_pool.system.fault:
        return None
    try:
        pairs = Comparison(Standings(before, old_pool), Standings(after, pool), 0).pairs
    except PluginFailed:
        return None
    told = pairs[pairs["direct"] | (abs(pairs["after"] - pairs["before"]) >= LEAST_INDIRECT)]
    rows: Array = told[list(MOVE.names or ())].astype(MOVE)
    return rows


def _withheld(entry: FeedEntry, old: Verdicts, new: Verdicts) -> list[int]:
    """Those who get no row: accounts that are closed or merged away on either side, or that the same batch bans."""
    withheld: list[int] = []
    for verdicts in (old, new):
        withheld += [*verdicts.closed, *verdicts.merges, *map(verdicts.person_of, entry.banned)]
    return withheld
