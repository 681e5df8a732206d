"""Adding results to a timeline, and dropping others from it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from projections.recorded.timeline import Results, Timeline, Turn
from projections.records import Array

_MERGED_AT_ONCE = 65_536  # results


class Revision(NamedTuple):
    """A change to a timeline that is planned, so that its cost is known before it is applied."""

    timeline: Timeline
    new: Results  # in replay order
    dropped: Array  # indices, in order
    start: int  # the first index at which it makes a difference

    @staticmethod
    def of(timeline: Timeline, added: Sequence[Results], dropped: Array) -> "Revision":
        none = Results(timeline.results.tail[:0], timeline.seats.tail[:0])
        new = Results.joined([none, *added]).in_turn()
        dropped = np.sort(dropped)
        start = int(dropped[0]) if len(dropped) else len(timeline)
        if len(new.rows):
            start = min(start, timeline.index_of(Turn.of(new.rows[0])))
        return Revision(timeline, new, dropped, start)

    @property
    def seats_to_move(self) -> int:
        return self.timeline.seats_from(self.start)

    def applied(self) -> Timeline:
        return self.applied_after(self.timeline.first(self.start))

    def applied_after(self, done: Timeline) -> Timeline:
        """Continues `done`, the new timeline up to `start`. It merges a stretch at a time, to use little memory."""
        timeline = self.timeline
        new = self.new
        dropped = self.dropped
        keeps_any = len(dropped) < len(timeline) - self.start
        for first in range(self.start, len(timeline), _MERGED_AT_ONCE) if keeps_any else ():
            old = timeline.slice(first, first + _MERGED_AT_ONCE)
            earlier, new = new.split_at(Turn.of(old.rows[-1]))
            if len(own := dropped[dropped.searchsorted(first) : dropped.searchsorted(first + len(old.rows))]):
                old = old.picked(np.delete(np.arange(len(old.rows)), own - first))
            done = done.extended(Results.joined([old, earlier]).in_turn() if len(earlier.rows) else old)
        return done.extended(new)

    def split_at(self, index: int) -> tuple[Results, "Revision"]:
        """The new results that come before the old one at this index, and all that is left to do from there."""
        if index <= self.start:
            return self.new.first(0), self
        early, late = self.new.split_at(Turn.of(self.timeline.results[index - 1]))
        return early, Revision(self.timeline, late, self.dropped[self.dropped >= index], index)
