"""What the verdicts of the last weeks did to a player's ratings.

A statement replays the pool anew for each player. This uses the moves of the feed of corrections, which are worked out
once for everyone, so it also serves a busy pool and a published site.
"""

from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Literal
from weakref import WeakKeyDictionary

import numpy as np

from ledger.corrections.entries import FeedEntry, cause_of, entries_after
from ledger.corrections.moves import Moves, PoolMoves
from ledger.queries.parameters import MayReplay
from ledger.queries.question import question
from ledger.snapshots import Snapshots, names_in, person_of
from ledger.store.names import Names
from projections import events
from projections.days import day_number, start_of
from projections.recorded.decisions import Decisions, Replacement
from projections.recorded.positions import Positions
from projections.records import Array, spans
from projections.state.ledger_state import LedgerState
from projections.views.snapshot import Snapshot

RECENT_DAYS = 30
_MOST_BATCHES, _MOST_VERDICTS = 200, 5_000  # the latest
_BUSY_REPLAYS = 10_000_000  # entries times results. Above it, a visitor waits only for those that bear on the player


@dataclass(slots=True)
class RecentCorrection:
    pool: str
    category: str | None
    known: datetime
    before: float
    after: float
    cause: Literal["own result", "opponent", "rerating", "late result"]

    @property
    def change(self) -> float:
        return self.after - self.before


@dataclass
class _Recent:
    """The feed's entries of the last weeks. All visitors share it until the next decision or day."""

    since: int  # a moment
    entries: list[tuple[FeedEntry, int]]  # oldest first, each with the moment at which it was recorded
    is_busy: bool
    moves: dict[int, Moves] = field(default_factory=dict)  # by position, as far as they have been needed


_kept: WeakKeyDictionary[Decisions, _Recent] = WeakKeyDictionary()


@question("public")
def recent_corrections(
    snapshots: Snapshots, player: str, *, may_replay: MayReplay = False
) -> list[RecentCorrection] | None:
    """Those of a point or more, and any that changed the player's own results, oldest first.

    None if that takes a replay, and it may not.
    """
    with snapshots.take() as seen:
        recent = _recent(snapshots, seen)
        if not recent.entries:
            return []
        person = person_of(seen, player)
        entries = recent.entries
        if recent.is_busy and not seen.is_lasting:
            results, met = _results_and_players(seen, person)
            entries = [(entry, recorded) for entry, recorded in entries if _bears_on(entry, results, met)]
        if missing := [entry for entry, _ in entries if entry.position not in recent.moves]:
            if not may_replay:
                return None
            _work_out(snapshots, recent, missing)
        return [
            correction
            for entry, recorded in entries
            for pool in recent.moves[entry.position].pools
            if pool.pool in seen.state.pools
            for correction in _corrections_of(pool, person, entry, seen.time(recorded))
        ]


def start_of_recent_days(snapshots: Snapshots, snapshot: Snapshot) -> int:
    return start_of(day_number(snapshots.today()) - RECENT_DAYS, snapshot.state.zone)


def _recent(snapshots: Snapshots, seen: Snapshot) -> _Recent:
    state = seen.state
    since = start_of_recent_days(snapshots, seen)
    recent = _kept.get(state.decisions)
    if recent is None or recent.since != since:
        with replace(snapshots, lenses=()).take() as whole:
            entries = _entries_since(state, names_in(whole), since)
            results = sum(len(pool.timeline) for pool in whole.state.pools.values())
            _kept[state.decisions] = recent = _Recent(since, entries, len(entries) * results > _BUSY_REPLAYS)
    return recent


def _entries_since(state: LedgerState, names: Names, since: int) -> list[tuple[FeedEntry, int]]:
    positions = [decision.position for decision in state.decisions.all if cause_of(decision)][-_MOST_VERDICTS:]
    recorded = {position: stamp.recorded for position, stamp in names.stamps(positions).items()}
    batches = sorted({moment for moment in recorded.values() if moment >= since})[-_MOST_BATCHES:]
    if not batches:
        return []
    first = min(position for position, moment in recorded.items() if moment >= batches[0])
    return [(entry, recorded[entry.position]) for entry in entries_after(state, names.log, first - 1)]


def _work_out(snapshots: Snapshots, recent: _Recent, entries: list[FeedEntry]) -> None:
    with replace(snapshots, lenses=()).take() as whole:
        for entry in entries:
            recent.moves[entry.position] = snapshots.moves.of(entry, whole.state, names_in(whole), snapshots.progress)


def _results_and_players(snapshot: Snapshot, person: int) -> tuple[Array, set[int]]:
    """The positions of the person's results, struck or not, and everyone who had a seat in one."""
    accounts = np.array(snapshot.state.verdicts.accounts_of(person))
    positions = [np.zeros(0, int)]
    met = set(accounts.tolist())
    for pool in snapshot.state.pools.values():
        timeline = pool.timeline
        results = timeline.results.take(timeline.results_with(pool.seats_of(accounts)))
        positions.append(results["position"])
        met.update(timeline.seats.take(spans(results["first"], results["count"]))["player"].tolist())
    return np.concatenate(positions), met


def _bears_on(entry: FeedEntry, results: Array, met: set[int]) -> bool:
    """Whether it changes one of these results, or names one of these players. An undo or a re-rating always may."""
    struck = Positions()
    named = set[int]()
    for decision in entry.decisions:
        if isinstance(decision, events.Strike):
            struck.add(decision.first, decision.last)
        elif isinstance(decision, Replacement):
            struck.add(decision.target, decision.target)
            struck.add(decision.position, decision.position)
        else:
            named.update(events.players_in(decision))
    is_for_anyone = entry.cause.type in ("undo", "rerate")
    return is_for_anyone or not met.isdisjoint(named) or bool(struck.has_each(results).any())


def _corrections_of(pool: PoolMoves, person: int, entry: FeedEntry, known: datetime) -> list[RecentCorrection]:
    return [
        RecentCorrection(
            pool.pool,
            pool.system.category_name(category),
            known,
            pool.system_before.shown(before),
            pool.system.shown(after),
            "rerating" if entry.cause.type == "rerate" else "own result" if is_direct else "opponent",
        )
        for _, category, before, after, is_direct in pool.rows[pool.rows["player"] == person].tolist()
    ]
