"""Fork a journal, then rate forward."""

import numpy as np

from projections.engine.journal import NONE, Journal, Past
from projections.engine.kernel import Scratch, Stretch, loop_of
from projections.engine.seating import Roll
from projections.engine.segments import Tape
from projections.records import joined
from projections.state.rulebook import Rulebook
from projections.state.timeline import Timeline
from projections.systems.base import System


def empty_journal(system: System) -> Journal:
    return Journal(Tape.empty(system.posting), np.full((1, len(system.categories) or 1), NONE, np.int32))


def replay(journal: Journal, start: int, timeline: Timeline, openings: Tape, rulebook: Rulebook, roll: Roll) -> Journal:
    """The journal of `timeline`, given one that is right for the results before `start`, and which is not changed."""
    first_seat, system = timeline.first_seat(start), rulebook.system
    if start == len(timeline):
        return journal.cut(first_seat)
    results, seats = timeline.results.slice(start), timeline.seats.slice(first_seat)
    shared, kept = journal.postings.parts(0, first_seat)
    tail = np.zeros(len(kept) + len(seats), system.posting)
    if len(kept):
        tail = joined([kept, tail[len(kept) :]])
    head = journal.head_before(first_seat, len(roll.players))
    stretch = Stretch(results, seats, start, first_seat, openings.slice(), rulebook.table)
    rate(stretch, roll, Past(shared, tail, head), system)
    return Journal(journal.postings.fork(len(shared), tail), head)


def rate(stretch: Stretch, roll: Roll, past: Past, system: System) -> None:
    size = int(stretch.results["count"].max(initial=1))
    scratch = Scratch(
        chosen=np.empty(size, np.int64),
        twins=np.empty(size, bool),
        order=np.empty(size, np.int64),
        seats=np.empty(size, stretch.seats.dtype),
        guests=np.empty(size, bool),
        before=np.empty(size, system.posting),
        after=np.empty(size, system.posting),
        blank=np.zeros(1, system.posting),
    )
    loop_of(system)(stretch, roll, past, scratch)
