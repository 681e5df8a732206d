"""The events that may have changed a person's rating after they saw it: verdicts, late results and changes of rules."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from itertools import chain
from typing import NamedTuple

import numpy as np

from projections import events
from projections.recorded import segments
from projections.recorded.decisions import Decision, Ruling
from projections.recorded.timeline import Timeline
from projections.records import Array, joined, record_type, records, union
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


def disturbances(snapshot: Snapshot, seats: Mapping[Pool, Array], *, complete: bool) -> tuple[list[Disturbance], int]:
    """Those since a person's first result, in the pools in which they have these seats.

    It also returns the position of the latest that was left out, or 0.
    """
    pools = list(seats)
    orders = [_Order(pool.timeline, seats[pool], -number) for number, pool in enumerate(pools, 1)]
    first_known = min((order.first_known for order in orders), default=snapshot.state.position)
    rulings = _rulings(snapshot, pools, complete)
    late = [order.marks_of_late(first_known) for order in orders]
    arrivals = [_late_arrivals(pool, order.group) for pool, order in zip(pools, orders, strict=True)]
    notable = union(*(marks["position"][marks["group"] != _IN_ORDER] for marks in (rulings, *late, *arrivals)))
    others = [order.marks_of_others(first_known, notable) for order in orders]
    every = joined([rulings, *chain.from_iterable(zip(late, others, arrivals, strict=True))])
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


class _Order:
    """Which of a pool's results are late: those that one follows in time which was recorded before.

    It reads only the segments that may have some, or in which the person's results begin or end.
    """

    def __init__(self, timeline: Timeline, own_seats: Array, group: int) -> None:
        self.group = group
        self._timeline = timeline
        self._own_seats = own_seats
        self._last_own = int(timeline.results_with(own_seats[-1:])[0])
        self._summaries = timeline.summaries_with_tail()
        lowest_from = np.minimum.accumulate(self._summaries["lowest"][::-1])[::-1]
        self._lowest_after = np.append(lowest_from[1:], np.iinfo(np.int64).max)
        self._may_have_late = ~self._summaries["is_rising"] | (self._summaries["highest"] > self._lowest_after)
        self._may_have_late[self._last_own // segments.SEGMENT_ROWS + 1 :] = False

    @property
    def first_known(self) -> int:
        """The position of the person's result that was recorded first."""
        earliest = self._positions_of(self._own_seats[:1])[0]
        starts = np.append(self._timeline.results.heads["first"], self._timeline.results.tail["first"][:1])
        lowest = self._summaries["lowest"][starts.searchsorted(self._own_seats, "right") - 1]
        return int(self._positions_of(self._own_seats[lowest <= earliest]).min())

    def marks_of_late(self, after: int) -> Array:
        """For each result of the segments that may have a late one after this position."""
        return self._marks(self._may_have_late & (self._summaries["highest"] > after))

    def marks_of_others(self, after: int, notable: Array) -> Array:
        """The other results only part disturbances. So one mark stands for a segment, unless one falls within it."""
        lowest, highest = self._summaries["lowest"], self._summaries["highest"]
        is_other = ~self._may_have_late & (highest > after)
        is_parted = notable.searchsorted(lowest) != notable.searchsorted(highest, "right")
        whole = np.zeros((is_other & ~is_parted).sum(), _MARK)
        whole["position"] = whole["overtakes"] = highest[is_other & ~is_parted]
        return joined([self._marks(is_other & is_parted), whole])

    def _positions_of(self, seats: Array) -> Array:
        positions: Array = self._timeline.results.take(self._timeline.results_with(seats))["position"]
        return positions

    def _marks(self, is_wanted: Array) -> Array:
        return joined([np.zeros(0, _MARK), *map(self._marks_in, np.flatnonzero(is_wanted).tolist())])

    def _marks_in(self, segment: int) -> Array:
        start = segment * segments.SEGMENT_ROWS
        results = self._timeline.results.slice(start, start + segments.SEGMENT_ROWS)
        marks = np.zeros(len(results), _MARK)
        marks["position"] = positions = results["position"]
        marks["overtakes"] = np.minimum(np.minimum.accumulate(positions[::-1])[::-1], self._lowest_after[segment])
        late = positions > marks["overtakes"]
        late[max(self._last_own + 1 - start, 0) :] = False  # nothing after the person's last result can move them
        firsts = results["first"]
        own = self._own_seats.searchsorted(firsts) != self._own_seats.searchsorted(firsts + results["count"])
        marks["group"][late] = np.where(own, positions, self.group)[late]
        marks["sort"][own] = OWN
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
