"""Opening a ledger, and the two doors that everything else goes through: a snapshot and a transaction."""

import getpass
import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from threading import Lock
from types import TracebackType
from typing import TYPE_CHECKING, Self, TypedDict, Unpack
from zoneinfo import ZoneInfo

from ledger.admission.text import When, id_for, moment_to_read
from ledger.store import cache
from ledger.store.chain import head_of, position_known_at
from ledger.store.database import LOCK_TIMEOUT, Database
from ledger.store.directory import Directory
from ledger.store.follower import Follower, advanced
from ledger.store.sessions import Session
from ledger.store.transaction import Transaction
from projections.errors import NotFound, Problem, Refused, Unavailable
from projections.progress import Progress, silent
from projections.state.ledger_state import LedgerState
from projections.views.snapshot import Snapshot

if TYPE_CHECKING:
    from ledger.store.log import EventLog


class AsOf(TypedDict, total=False):
    """The two kinds of time, which every read takes. A bare date is the end of that day."""

    at: When | None  # the ratings as they stood then, with all that is known now
    known_at: When | None  # only what had been recorded by then
    position: int | None  # only the events up to this one


def directory_of(snapshot: Snapshot) -> Directory:
    """A view sees a snapshot's Labels. The Ledger may also look names up in them."""
    assert isinstance(snapshot.labels, Directory)
    return snapshot.labels


class Core:
    def __init__(
        self,
        db: str | os.PathLike[str] | None = None,
        *,
        by: str | None = None,
        progress: Progress = silent,
        use_cache: bool = True,
        lock_timeout: float = LOCK_TIMEOUT,
    ) -> None:
        """Opens the ledger at a path or URL: by default RATING_LEDGER_DB, or ledger.db. The first write creates it.

        `by` is recorded with each event, and defaults to the system's user. Any number of threads may share a Ledger.
        """
        self.database = Database(db, lock_timeout)
        self.progress = progress
        self._by = by
        self._follower = Follower(cache.path_for(self.database) if use_cache else None, progress)
        self._write_lock = Lock()
        self._used = False  # a refusal or a dry run alone leaves not even a cache behind

    def close(self) -> None:
        if self._used:
            self._follower.save()
        self.database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, error: BaseException | None, _: TracebackType | None) -> None:
        self.close()

    def exists(self) -> bool:
        return self.database.exists()

    @property
    def position(self) -> int:
        """The end of the log. It needs no replay."""
        if not self.exists():
            return 0
        with self.database.session() as session:
            return head_of(session).position

    @property
    def timezone(self) -> ZoneInfo:
        if not self.exists():
            return ZoneInfo("UTC")
        return ZoneInfo(self._log.genesis().timezone)

    def warm(self) -> None:
        """Does now what the first reads and writes of a long-lived process would otherwise wait for."""
        with self.snapshot() as snapshot:
            for pool in snapshot.state.pools.values():
                pool.compile(snapshot.state.roll)
        del snapshot
        self._follower.save()
        self._follower.settle()

    @contextmanager
    def snapshot(self, *, from_log: bool = False, **when: Unpack[AsOf]) -> Iterator[Snapshot]:
        """A Snapshot that includes every write acknowledged so far. `from_log` replays it afresh, with no cache."""
        with self.database.session() as session:
            state, head = (LedgerState(), head_of(session)) if from_log else self._follower.current(session)
            self._used |= not from_log
            zone = self.timezone if from_log else state.zone
            position = self._position_for(session, head.position, zone, when)
            at = None if (asked := when.get("at")) is None else moment_to_read("at", asked, zone)
            state = advanced(state, session, position, self.progress) if from_log else state.known_at(position)
            yield Snapshot(state, Directory(session), at)

    def number_of(self, snapshot: Snapshot, player: str) -> int:
        """The number of the player with this name or alias."""
        name = id_for("player", player)
        known = directory_of(snapshot).find([name]).get(name)
        if known is None or known.player > len(snapshot.state.players):
            raise NotFound(f"there is no player {name!r}" + (" at that point of the log" if known else ""))
        return known.player

    def _person(self, snapshot: Snapshot, player: str) -> int:
        """The account that is rated for this player's results."""
        return snapshot.state.verdicts.docket.person_of(self.number_of(snapshot, player))

    @staticmethod
    def _position_for(session: Session, last: int, zone: ZoneInfo, when: AsOf) -> int:
        position, known_at = when.get("position"), when.get("known_at")
        if known_at is not None:
            if position is not None:
                raise Refused(Problem("give either known_at or position, not both", "position"))
            if not (position := position_known_at(session, moment_to_read("known_at", known_at, zone), last)):
                raise NotFound(f"nothing had been recorded by {known_at}; `at` gives the ratings of a past date")
        if position is not None and not 1 <= position <= last:
            raise Refused(Problem(f"must be from 1 to {last}, the end of the log", "position"))
        return position or last

    @contextmanager
    def _transaction(self, *, dry_run: bool = False) -> Iterator[Transaction]:
        """Commits at the end of the block, if anything was added."""
        if not self._write_lock.acquire(timeout=self.database.lock_timeout):
            raise Unavailable("the ledger is busy with another write")
        try:
            with self.database.writing() as session:
                yield (transaction := Transaction(session, self._follower, self.progress))
                if not dry_run and transaction.changed:
                    transaction.commit()
                    self._used = True
        finally:
            self._write_lock.release()

    def _author(self, by: str | None) -> str:
        return id_for("by", by or self._by or self._system_user)

    @cached_property
    def _system_user(self) -> str:
        try:
            return getpass.getuser()
        except (KeyError, OSError):  # a container's user may have no name
            return "unknown"

    @cached_property
    def _log(self) -> "EventLog":
        from ledger.store.log import EventLog  # a warm read does without it

        return EventLog(self.database)
