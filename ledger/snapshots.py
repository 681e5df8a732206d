"""The door that every read goes through: a snapshot of the ledger, now or at a moment of the past."""

from collections.abc import Callable, Collection, Hashable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from datetime import date
from typing import Any, TypedDict, TypeVar, Unpack
from zoneinfo import ZoneInfo

import numpy as np

from ledger.admission.batch_state import clock_fault
from ledger.admission.text import When, id_for, moment_to_read
from ledger.corrections.moves import KeptMoves
from ledger.kept import Kept, Worked
from ledger.store import batch_writer
from ledger.store.database import Database
from ledger.store.follower import Follower, advanced
from ledger.store.forking import no_fork
from ledger.store.mapper import event_of
from ledger.store.names import Names
from ledger.store.recorder import Recorder
from ledger.store.segments import forget_recent_reads
from projections import events
from projections.days import datetime_of
from projections.engine.forecasting import Forecaster
from projections.errors import NotFound, Problem, Refused, SharedName, UnknownPlayer
from projections.progress import Progress
from projections.state.ledger_state import LedgerState
from projections.systems.plugins import PluginFailed
from projections.views.ratings import NOBODY, Ratings
from projections.views.snapshot import Snapshot

T = TypeVar("T")
Lens = Callable[[Snapshot], Snapshot]


class AsOf(TypedDict, total=False):
    """The two kinds of time, which every read takes. A bare date is the end of that day."""

    at: When | None  # the ratings as they stood then, with all that is known now
    known_at: When | None  # only what had been recorded by then
    position: int | None  # only the events up to this one


@dataclass(frozen=True)
class Snapshots:
    database: Database
    follower: Follower
    progress: Progress
    lenses: tuple[Lens, ...] = ()  # each read sees its snapshot through these, in order
    kept: Kept = field(default_factory=Kept)
    moves: KeptMoves = field(default_factory=KeptMoves)

    @staticmethod
    def open(database: Database, progress: Progress, *, use_cache: bool = True) -> "Snapshots":
        return Snapshots(database, Follower(database, progress, use_cache=use_cache), progress)

    def close(self) -> None:
        """Saves the cache, and closes the connections."""
        if not no_fork.unsafe:
            with no_fork:
                self.follower.save()
                self.database.close()

    def ask(self, question: Callable[..., T], /, *args: Any, **kwargs: Any) -> T:
        with no_fork:
            return question(self, *args, **kwargs)

    def seen_through(self, lens: Lens) -> "Snapshots":
        return replace(self, lenses=(*self.lenses, lens))

    @contextmanager
    def take(self, *, from_log: bool = False, **when: Unpack[AsOf]) -> Iterator[Snapshot]:
        """A Snapshot that includes every write acknowledged so far. `from_log` replays it afresh, with no cache."""
        names = Names(self.database.session())
        log = names.log
        with no_fork:
            if from_log:
                state = advanced(
                    self.follower.empty, log, position_for(log, log.head().position, None, when), self.progress
                )
            else:
                state, head = self.follower.current(log)
                self.follower.worth_saving = True
                state = state.known_at(position_for(log, head.position, state, when))
        at = None if (asked := when.get("at")) is None else moment_to_read("at", asked, state.zone)
        snapshot = Snapshot(state, names, at)
        for lens in self.lenses:
            snapshot = lens(snapshot)
        yield snapshot

    def once(
        self,
        snapshot: Snapshot,
        topic: Hashable,
        work: Callable[[], T],
        when: AsOf,
        *,
        terms: Hashable = None,
        may_lag: bool = False,
    ) -> Worked[T]:
        """The result of slow work on a snapshot that was taken with `when`. It is kept: see ledger/kept.py.

        Every audience gets the same result, so it must have players' numbers, and no names. `terms` stands for any
        parameters that are not the usual ones. With `may_lag`, a busy ledger may give an earlier position's result.
        """
        log = Recorder(self.database.session())

        def hash_at(position: int) -> str | None:
            return head.hash if (head := log.head_at(position)) else None

        if terms is None and all(value is None for value in when.values()):
            may_lag = (may_lag or snapshot.is_public) and not snapshot.is_lasting
            return self.kept.usual(snapshot, topic, work, hash_at, may_lag)
        return self.kept.other(snapshot, topic, terms, work, hash_at(snapshot.state.position))

    def position(self) -> int:
        return Recorder(self.database.session()).head().position if self.database.exists() else 0

    @no_fork
    def warm(self) -> None:
        """Does now what the first reads and writes of a long-lived process would otherwise wait for."""
        with self.take() as snapshot:
            for pool in snapshot.state.pools.values():
                with suppress(PluginFailed):  # which is logged, and is no reason not to serve the other pools
                    pool.compile()
                    if pool.system.expect:
                        Forecaster(pool.system, np.asarray(pool.rulebook.records.epochs)).load()
                    Ratings(snapshot, pool).latest(np.array([NOBODY]))  # replays, and loads a small pool's standings
        self.follower.save()
        release_memory()

    @no_fork
    def tidy(self) -> None:
        """For a long-lived process to call now and then: it moves much that is new from memory into the cache."""
        self.moves.drop_old_bookmarks()
        if self.follower.tidy():
            release_memory()

    def timezone(self) -> ZoneInfo:
        if not self.database.exists():
            return ZoneInfo("UTC")
        return self.follower.current(Recorder(self.database.session()))[0].zone

    def today(self) -> date:
        """The date now, in the ledger's time zone."""
        return datetime_of(batch_writer.now(), self.timezone()).date()

    def clock_fault(self) -> str | None:
        """Says so, and what to do, if the log was last written later than this machine's clock now reads."""
        recorded = Recorder(self.database.session()).head().recorded if self.database.exists() else 0
        now = batch_writer.now()
        return clock_fault(now, recorded, self.timezone()) if recorded > now else None


def release_memory() -> None:
    """Forgets the segments that were read. The GNU C library keeps what is freed, unless it is asked for it back."""
    import ctypes

    forget_recent_reads()
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)


def only_pools(pools: Collection[str]) -> Lens:
    def lens(snapshot: Snapshot) -> Snapshot:
        visible = {name: pool for name, pool in snapshot.state.pools.items() if name in pools}
        state = replace(snapshot.state, pools=visible, undone_pools={})
        return replace(snapshot, state=state, only_pools=frozenset(pools))

    return lens


def names_in(snapshot: Snapshot) -> Names:
    """A view sees a snapshot's Labels. A read may also look up names in them, and rows of the log."""
    assert isinstance(snapshot.labels, Names)
    return snapshot.labels


def number_with_id(snapshot: Snapshot, player: str) -> int:
    """The number of the player with this id or former id."""
    id = id_for("player", player)
    known = names_in(snapshot).find([id]).get(id)
    if known is None:
        raise UnknownPlayer(id)
    if known.player > len(snapshot.state.players):
        raise NotFound(f"there is no player {id!r} at that point of the log")
    return known.player


def number_of(snapshot: Snapshot, player: str) -> int:
    """The same, or if nobody has that id, the number of the player with that display name."""
    try:
        return number_with_id(snapshot, player)
    except UnknownPlayer as unknown:
        bearers = names_in(snapshot).bearers([unknown.name])[unknown.name]
        numbers = [number for number in bearers if number <= len(snapshot.state.players)]
        persons = {snapshot.state.verdicts.person_of(number) for number in numbers}
        if len(persons) > 1:
            raise SharedName(unknown.name, sorted(snapshot.players(persons).values())) from None
        if not persons:
            raise
        return numbers[0] if len(numbers) == 1 else persons.pop()


def person_of(snapshot: Snapshot, player: str) -> int:
    """The account that is rated for this player's results."""
    return snapshot.state.verdicts.person_of(number_of(snapshot, player))


def position_for(log: Recorder, last: int, latest: LedgerState | None, when: AsOf) -> int:
    """With no state of the ledger at hand, the log itself says what its time zone and its repairs of the clock are."""
    position, known_at = when.get("position"), when.get("known_at")
    if known_at is not None:
        if position is not None:
            raise Refused(Problem("give either known_at or position, not both", "position"))
        stored = latest.decisions.all if latest else list(map(event_of, log.rows(topics=("ledger", "clock"))))
        zone = ZoneInfo([each.timezone for each in stored if isinstance(each, events.Settings)][-1])
        repairs = [each for each in stored if isinstance(each, events.ClockRepair)]
        if not (position := log.position_known_at(moment_to_read("known_at", known_at, zone), last, repairs)):
            raise NotFound(f"nothing had been recorded by {known_at}; `at` gives the ratings of a past date")
    if position is not None and not 1 <= position <= last:
        raise Refused(Problem(f"must be from 1 to {last}, the end of the log", "position"))
    return position or last
