"""Reusing the work of a rehearsal. A draft is a pool as a slow write left it, in a trial that held no lock.

By the time the write is made for real, other events may have come. Its own events then get later positions, and its new
players higher numbers. Neither changes a rating, so the draft's rows are corrected, and only its end is replayed.
"""

from dataclasses import dataclass, replace

import numpy as np

from projections.engine.journal import Journal
from projections.lazy import lazy
from projections.recorded.timeline import Results, Timeline, Turn
from projections.records import Array, as_bytes, copied, find, spans, starts
from projections.state.pool import Pool
from projections.state.revision import Revision


class Draft:
    def __init__(self, pool: Pool, revision: Revision, position: int, players: int) -> None:
        """`pool` is what the revision gave. Before it the log ended at `position`, and had this many players."""
        self.pool = pool
        self.revision = revision
        self.position = position
        self.players = players
        results = pool.timeline.results
        positions = np.sort(revision.new.rows["position"])
        start = revision.start if len(positions) else len(results)
        self.indices = results.indices_where(lambda rows: find(rows["position"], positions)[0], start)
        self.placed = Results(results.take(self.indices), revision.new.seats)  # the new results, as they stand there

    def head_start(self, real: Revision) -> "HeadStart":
        """Finds how much of the draft can be kept: all up to where the real revision first differs from it."""
        same = real.timeline.shared_with(self.revision.timeline)
        same = int(np.setxor1d(real.dropped, self.revision.dropped).min(initial=same))
        size = min(len(real.new.rows), len(self.placed.rows))
        differing = (self._places(real.new.rows[:size]) != self._places(self.placed.rows[:size])).any(axis=0)
        alike = int(np.flatnonzero(differing).min(initial=size))
        for unlike in (*real.new.rows[alike : alike + 1], *self.placed.rows[alike : alike + 1]):
            same = min(same, real.timeline.index_of(Turn.of(unlike)))
        early, rest = real.split_at(same)
        results = same + len(early.rows) - len(real.dropped) + len(rest.dropped)
        return HeadStart(self, results, early, rest, has_changes=same > real.start)

    def _places(self, rows: Array) -> Array:
        """The keys by which new results are sorted among the old ones. Any new position comes after all old ones."""
        order, position = (np.minimum(rows[name], self.position + 1) for name in ("order", "position"))
        return np.array([rows["at"], order, position, rows["count"]])


@dataclass(frozen=True, eq=False)
class HeadStart:
    """The part of a draft that is still right, and the revision that remains to be applied after it."""

    draft: Draft
    results: int  # how many of the draft's are in the right places
    new: Results  # the real ones, for those among them that are new
    rest: Revision
    has_changes: bool  # or else those results are just the old ones

    def timeline(self) -> Timeline:
        if not self.has_changes:
            return self.rest.applied()
        drafted = self._drafted
        rows = copied(self.new.rows)
        rows["first"] = drafted.rows["first"]
        done = self.draft.pool.timeline.first(self.results)
        changed_rows = np.flatnonzero(as_bytes(rows) != as_bytes(drafted.rows))
        changed_seats = np.flatnonzero(as_bytes(self.new.seats) != as_bytes(drafted.seats))
        done = done.with_results(self.draft.indices[changed_rows], rows.take(changed_rows))
        seats = done.seats.replaced(self._seat_indices[changed_seats], self.new.seats.take(changed_seats))
        return self.rest.applied_after(replace(done, seats=seats))

    def offer_journal(self, real: Pool) -> None:
        """Lets the real pool replay from the draft's journal. That gives the same ratings, with less to replay."""
        theirs = self.draft.pool
        if not self._has_same_persons():
            return
        is_alike = self._are_rated_alike(real)
        results = int(self.draft.indices[: len(is_alike)][~is_alike].min(initial=self.results))
        journal = self._renumbered(theirs.journal, real.timeline.first_seat(results))
        real.pending.offer(journal, theirs.inputs._replace(timeline=real.timeline), results)

    @lazy
    def _drafted(self) -> Results:
        return self.draft.placed.first(len(self.new.rows))

    @lazy
    def _seat_indices(self) -> Array:
        return spans(self._drafted.rows["first"], self._drafted.rows["count"])

    @lazy
    def _numbers(self) -> Array:
        """For each player of the new results, in order: their number in the draft, and their real one."""
        return np.unique(np.column_stack([self._drafted.seats["player"], self.new.seats["player"]]), axis=0)

    def _has_same_persons(self) -> bool:
        """Whether only new players' numbers have changed, in the same order, and no verdict names one of them."""
        numbers = self._numbers
        newest = self.draft.players
        if not len(moved := numbers[numbers[:, 0] != numbers[:, 1]]):
            return True
        is_in_order = (np.diff(numbers, axis=0) > 0).all() and moved.min() > newest
        return bool(is_in_order and self.draft.pool.inputs.verdicts.touched_players.max(initial=0) <= newest)

    def _are_rated_alike(self, real: Pool) -> Array:
        """For each new result, whether a replay under the draft's verdicts sees no difference in it."""
        ours = self.new
        theirs = self._drafted
        draft = self.draft.pool
        are_struck = draft.inputs.verdicts.are_struck
        position = self.draft.position
        is_alike: Array = are_struck(ours.rows["position"]) == are_struck(theirs.rows["position"])
        is_alike &= _alike(ours.rows, theirs.rows, but=("position", "order", "replaces", "first", "opening"))
        # Among the results of its instant, a new rule holds for those that come after it.
        ties = [rules.from_at for rules in draft.rulebook.epochs if rules.from_order > position]
        is_alike &= (ours.rows["order"] == theirs.rows["order"]) | ~np.isin(ours.rows["at"], ties)
        seats_alike = _alike(ours.seats, theirs.seats, but=("player",))
        seats_alike &= real.players.are_guests(ours.seats["player"]) == draft.players.are_guests(theirs.seats["player"])
        is_alike &= np.logical_and.reduceat(seats_alike, starts(ours.rows["count"]))
        return is_alike

    def _renumbered(self, journal: Journal, seats: int) -> Journal:
        """Gives the new players their real numbers in the journal's first `seats` postings."""
        is_moved = self._drafted.seats["player"] != self.new.seats["player"]
        indices = self._seat_indices[is_moved & (self._seat_indices < seats)]
        return journal.before(seats).renumbered(indices, *self._numbers.T) if len(indices) else journal


def _alike(ours: Array, theirs: Array, *, but: tuple[str, ...]) -> Array:
    ours = copied(ours)
    for name in but:
        ours[name] = theirs[name]
    is_alike: Array = as_bytes(ours) == as_bytes(theirs)
    return is_alike
