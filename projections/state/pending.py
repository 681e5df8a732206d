"""A pool's journal, put off until it is read."""

from threading import Lock

import numpy as np

from projections.engine.by_key import key_of
from projections.engine.journal import Journal
from projections.engine.settled import Settled
from projections.recorded.timeline import Timeline
from projections.records import Array, union
from projections.state.replay import Inputs, replay

_POSTINGS_A_SEGMENT = 2  # following this many takes as long as reading a segment of seats


class PendingJournal:
    """A journal that is worked out when it is first read. It keeps what is still right of an earlier journal.

    So storing an event replays nothing, and a read replays only the pool that it asks about.
    """

    def __init__(self, journal: Journal, made_from: Inputs, same_results: int) -> None:
        self._known = journal, made_from, same_results  # how many results the two timelines begin with alike
        self._lock = Lock()
        self.replayed = 0  # seats

    def revised(self, same_results: int) -> "PendingJournal":
        journal, made_from, same = self._known
        return PendingJournal(journal, made_from, min(same, same_results))

    def offer(self, journal: Journal, made_from: Inputs, same_results: int) -> None:
        with self._lock:
            self._known = journal, made_from, same_results

    def start_for(self, inputs: Inputs) -> int:
        """The index of the first result that is still to be rated."""
        _, made_from, same = self._known
        return self.first_difference(made_from, inputs, same)

    @property
    def settled(self) -> Settled:
        """The settled standings that the next replay begins with."""
        return self._known[0].latest.settled

    def seats_of(self, players: Array, timeline: Timeline) -> Array:
        seats = self._few_seats_of(players, timeline)
        return timeline.seats_of(players) if seats is None else seats

    def first_with(self, players: Array, timeline: Timeline) -> int:
        """The index of the first result in which one of these players has a seat, or else the timeline's length."""
        if (seats := self._few_seats_of(players, timeline)) is None:
            return timeline.first_with(players)
        return int(timeline.results_with(seats[:1]).min(initial=len(timeline)))

    def _few_seats_of(self, players: Array, timeline: Timeline) -> Array | None:
        """By the postings of what is rated so far, and a scan of the rest. None if a scan of them all is quicker."""
        journal, made_from, same_results = self._known
        segments = len(timeline.seats.sealed)
        if len(players) > segments:
            return None
        categories = len(made_from.rulebook.system.categories) or 1
        persons = union(made_from.verdicts.accounts(players)["person"])
        standings = journal.latest.get(key_of(persons[:, None], np.arange(categories)).ravel())
        if standings["games"].sum() > _POSTINGS_A_SEGMENT * segments:
            return None
        unrated = (part["index"][np.isin(part["player"], players)] for part in journal.unrated.parts())
        seats = union(*(journal.chain(standing)["index"] for standing in standings), *unrated, np.zeros(0, int))
        known = timeline.first_seat(same_results)
        seats = seats[seats < known]
        if any(len(made_from.verdicts.accounts_of(person)) > 1 for person in persons.tolist()):
            seats = seats[np.isin(timeline.seats.take(seats)["player"], players)]
        return np.concatenate([seats, timeline.seats_of(players, known)])

    def of(self, inputs: Inputs) -> Journal:
        if self._known[1] is not inputs:
            with self._lock:
                if self._known[1] is not inputs:
                    journal = replay(inputs, self._known[0], start := self.start_for(inputs))
                    self.replayed = inputs.timeline.seats_from(start)
                    self._known = journal, inputs, len(inputs.timeline)
        return self._known[0]

    def first_difference(self, old: Inputs, new: Inputs, same_results: int) -> int:
        """The index of the first result that may be rated otherwise. `new` are the inputs of this journal's pool."""
        start = same_results
        if new.rulebook is not old.rulebook and (turn := new.rulebook.first_difference(old.rulebook)):
            start = min(start, new.timeline.index_of(turn))
        if new.verdicts is old.verdicts or not start:
            return start
        if len(players := new.verdicts.players_treated_otherwise(old.verdicts)):
            start = min(start, self.first_with(players, new.timeline))
        if positions := new.verdicts.positions_treated_otherwise(old.verdicts):
            for found in new.timeline.first(start).indices_among(positions):
                if len(found):
                    return int(found[0])
        return start
