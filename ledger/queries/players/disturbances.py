"""The events that may have changed a person's rating after they saw it: verdicts, late results and changes of rules."""

from collections import Counter, defaultdict
from typing import NamedTuple

import numpy as np

from projections import events
from projections.recorded.decisions import Decision, Ruling
from projections.records import Array, joined, record_type, records
from projections.state.pool import Pool
from projections.views.snapshot import Snapshot

MAX_DISTURBANCES = 100  # of each sort, unless all are asked for
OTHERS, OWN, RULING = range(3)

# An event, and the earliest-recorded one that it goes behind. Neighbours of one group are one disturbance.
_MARK = record_type([("position", "i8"), ("overtakes", "i8"), ("group", "i8"), ("sort", "i1")])
_IN_ORDER = 0  # the group of results that disturb nothing


class Disturbance(NamedTuple):
    """One event, or a run of like ones. No two overlap."""

    first: int
    last: int
    sort: int


def disturbances(
    snapshot: Snapshot, person: int, pools: list[Pool], *, complete: bool
) -> tuple[list[Disturbance], int]:
    """Those in these pools since the person's first result; and the position of the latest that was left out, or 0."""
    accounts, first_known = accounts_ever_of(snapshot, person), snapshot.state.position
    marks = [_rulings(snapshot, pools, complete)]
    for number, pool in enumerate(pools, 1):
        own = pool.timeline.results_with(pool.timeline.seats_of(accounts))
        marks += [_results(pool, own, -number), _late_arrivals(pool, -number)]
        first_known = min(first_known, int(marks[-2]["position"][own].min()))
    every = joined(marks)
    found = _noticed(snapshot, _runs(every[every["position"] > first_known]))
    sorts = [[each for each in found if each.sort == sort] for sort in (OTHERS, OWN, RULING)]
    cut = 0 if complete else -MAX_DISTURBANCES
    left_out = max((each.last for sort in sorts for each in sort[:cut]), default=0)
    return [each for sort in sorts for each in sort[cut:]], left_out


def accounts_ever_of(snapshot: Snapshot, person: int) -> Array:
    """The accounts whose results count for this person, or once did."""
    merged_into = defaultdict(list)
    for ruling in snapshot.state.decisions.rulings:
        if isinstance(ruling, events.Merge):
            merged_into[ruling.into].append(ruling.player)
    accounts = [person]
    for account in accounts:
        accounts += merged_into.pop(account, ())
    return np.unique(accounts)


def _rulings(snapshot: Snapshot, pools: list[Pool], complete: bool) -> Array:
    """Those that can move a rating in these pools. A batch of more than can be itemised is one group."""
    positions = [decision.position for decision in snapshot.state.decisions.all if _moves_ratings(decision)]
    names = {"", *(pool.name for pool in pools)}
    batch_of = {p: stamp.recorded for p, stamp in snapshot.labels.stamps(positions).items() if stamp.pool in names}
    large = {batch for batch, size in Counter(batch_of.values()).items() if size > MAX_DISTURBANCES and not complete}
    return records(((p, 0, batch if batch in large else p, RULING) for p, batch in batch_of.items()), _MARK)


def _moves_ratings(decision: Decision) -> bool:
    if isinstance(decision, events.Clear):
        return False
    if isinstance(decision, events.Ban):
        return decision.reason == "cheating"
    return isinstance(decision, Ruling | events.RulesChange | events.Season | events.Rerate | events.ClockRepair)


def _results(pool: Pool, own: Array, group: int) -> Array:
    """A result is late if one that follows it in time was recorded before it."""
    marks = np.zeros(len(pool.timeline), _MARK)
    marks["position"] = positions = pool.timeline.results.column("position")
    marks["overtakes"] = np.minimum.accumulate(positions[::-1])[::-1]
    late = positions > marks["overtakes"]
    late[own[-1] + 1 :] = False  # nothing after the person's last result can move them
    marks["group"][late] = group
    marks["group"][own], marks["sort"][own] = np.where(late[own], positions[own], _IN_ORDER), OWN
    return marks


def _late_arrivals(pool: Pool, group: int) -> Array:
    return records(((*late, group, OTHERS) for late in pool.intake.late_arrivals()), _MARK)


def _runs(marks: Array) -> list[tuple[Disturbance, int]]:
    """Each disturbance, with what it overtakes. A replacement has two marks, and its first, as a ruling, counts."""
    if not len(marks):
        return []
    marks = marks.take(np.unique(marks["position"], return_index=True)[1])
    starts = np.flatnonzero(np.append(True, marks["group"][1:] != marks["group"][:-1]))
    firsts, lasts = marks.take(starts), marks.take(np.append(starts[1:], len(marks)) - 1)
    columns = (firsts["position"], lasts["position"], firsts["sort"], np.minimum.reduceat(marks["overtakes"], starts))
    runs = np.column_stack(columns)[firsts["group"] != _IN_ORDER].tolist()
    return [(Disturbance(first, last, sort), overtakes) for first, last, sort, overtakes in runs]


def _noticed(snapshot: Snapshot, runs: list[tuple[Disturbance, int]]) -> list[Disturbance]:
    """Nobody sees half of a batch, so one that is only out of order within itself disturbs nothing."""
    stamps = snapshot.labels.stamps({position for run, overtakes in runs for position in (run.last, overtakes)})
    batches = {
        stamps[run.last].recorded
        for run, overtakes in runs
        if run.sort == RULING or stamps[overtakes].recorded != stamps[run.last].recorded
    }
    return [run for run, _ in runs if stamps[run.last].recorded in batches]
