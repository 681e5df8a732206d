"""What the verdicts of the last weeks did to a player's ratings.

A statement replays the pool anew for each player. This uses the moves of the feed of corrections, which are worked out
once for everyone, so it also serves a busy pool and a published site.
"""

import time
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
_SECONDS_FOR_OTHERS = 1  # of one call, on verdicts that touched none of the player's own results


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
        if len(recent.moves) < len(recent.entries):
            if not may_replay:
                return None
            _work_out(snapshots, seen, recent, person)
        return [
            correction
            for entry, recorded in recent.entries
            for pool in (recent.moves[entry.position].pools if entry.position in recent.moves else ())
            if pool.pool in seen.state.pools
            for correction in _corrections_of(pool, person, entry, seen.time(recorded))
        ]


def _recent(snapshots: Snapshots, seen: Snapshot) -> _Recent:
    state = seen.state
    since = start_of(day_number(snapshots.today()) - RECENT_DAYS, state.zone)
    recent = _kept.get(state.decisions)
    if recent is None or recent.since != since:
        with replace(snapshots, lenses=()).take() as whole:
            _kept[state.decisions] = recent = _Recent(since, _entries_since(state, names_in(whole), since))
    return recent


def _entries_since(state: LedgerState, names: Names, since: int) -> list[tuple[FeedEntry, int]]:
    positions = [decision.position for decision in state.decisions.all if cause_of(decision)][-_MOST_VERDICTS:]
    recorded = {position: stamp.recorded for position, stamp in names.stamps(positions).items()}
    batches = sorted({moment for moment in recorded.values() if moment >= since})[-_MOST_BATCHES:]
    if not batches:
        return []
    first = min(position for position, moment in recorded.items() if moment >= batches[0])
    return [(entry, recorded[entry.position]) for entry in entries_after(state, names.log, first - 1)]


def _work_out(snapshots: Snapshots, seen: Snapshot, recent: _Recent, person: int) -> None:
    """Each entry costs a replay. A visitor waits for those that bear on the player, and a little for the others."""
    missing = [entry for entry, _ in reversed(recent.entries) if entry.position not in recent.moves]
    results, met = _results_and_players(seen, person)
    deadline = time.monotonic() + _SECONDS_FOR_OTHERS
    with replace(snapshots, lenses=()).take() as whole:
        for entry in missing:
            if seen.is_lasting or time.monotonic() < deadline or _bears_on(entry, results, met):
                moves = snapshots.moves.of(entry, whole.state, names_in(whole), snapshots.progress)
                recent.moves[entry.position] = moves


def _results_and_players(snapshot: Snapshot, person: int) -> tuple[Array, set[int]]:
    """The positions of the person's results, struck or not, and everyone who had a seat in one."""
    accounts = np.array(snapshot.state.verdicts.accounts_of(person))
    positions = [np.zeros(0, int)]
    met = set[int]()
    for pool in snapshot.state.pools.values():
        timeline = pool.timeline
        results = timeline.results.take(timeline.results_with(pool.seats_of(accounts)))
        positions.append(results["position"])
        met.update(timeline.seats.take(spans(results["first"], results["count"]))["player"].tolist())
    return np.concatenate(positions), met


def _bears_on(entry: FeedEntry, results: Array, met: set[int]) -> bool:
    """An undo or a re-rating may bear on anyone."""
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
