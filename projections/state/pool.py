"""One pool: what was recorded for it, and the journal that follows from that."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from projections import events
from projections.engine.journal import Journal
from projections.engine.kernel import Stretch
from projections.engine.replay import empty_journal, rate, replay
from projections.engine.seating import Roll
from projections.engine.segments import Tape
from projections.records import Array, Record, record_type, records
from projections.state.rulebook import Rulebook
from projections.state.timeline import GUEST_LEFT, OPENING, RESULT, SEAT, Results, Timeline, new_results
from projections.systems import system_named
from projections.systems.base import System
from projections.systems.turbo.ballots import VOTER, Ballots

OPENING_ROW = record_type(
    [("position", "i4"), ("games", "i4"), ("deviation", "f8"), ("volatility", "f8"), ("peak", "f8")]
)


class Shift(NamedTuple):
    """The roll to rate by, and how its verdicts differ from those that a pool was last rated by."""

    roll: Roll
    players: Array
    positions: Array


@dataclass
class News:
    """A page's events for one pool."""

    games: list[Results] = field(default_factory=list)
    rules: list[events.RulesChange] = field(default_factory=list)
    openings: list[events.Opening] = field(default_factory=list)
    tallies: list[events.Tally] = field(default_factory=list)
    tournaments: list[events.Tournament] = field(default_factory=list)


@dataclass(frozen=True)
class Pool:
    created: events.NewPool
    rulebook: Rulebook
    openings: Tape
    ballots: Ballots
    timeline: Timeline
    journal: Journal

    @staticmethod
    def new(created: events.NewPool) -> "Pool":
        system = system_named(created.system)
        timeline = Timeline(Tape.empty(RESULT), Tape.empty(VOTER if system.rates_votes else SEAT))
        rulebook = Rulebook(system, created.params)
        return Pool(created, rulebook, Tape.empty(OPENING_ROW), Ballots(), timeline, empty_journal(system))

    def among(self, pools: Mapping[str, "Pool"]) -> "Pool":
        """This pool in an earlier image: an empty one, if it did not exist yet."""
        return pools.get(self.name) or Pool.new(self.created)

    @property
    def name(self) -> str:
        return self.created.pool

    @property
    def system(self) -> System:
        return self.rulebook.system

    def postings_of(self, result: Record) -> Array:
        """One for each of a result's seats, blank or not."""
        return self.journal.postings.slice(int(result["first"]), int(result["first"] + result["count"]))

    def after(self, news: News, departures: Array, shift: Shift) -> "Pool":
        added = list(news.games)
        openings = self.openings
        if news.openings:
            added.append(self._opening_results(news.openings))
            rows = ((o.position, o.games, o.deviation, o.volatility, o.peak) for o in news.openings)
            openings = openings.extended(records(rows, OPENING_ROW))
        if self.system.rates_guests and len(departures):
            added.append(self._departure_results(departures))
        ballots = self.ballots.after(news.tallies, news.tournaments)
        return self._revised(self.rulebook.after(news.rules), openings, ballots, added, [], shift)

    def known_at(self, position: int, shift: Shift) -> "Pool":
        return self._revised(
            self.rulebook.known_at(position),
            self.openings.known_at(position),
            self.ballots.known_at(position) if self.system.rates_votes else self.ballots,
            [],
            self.timeline.recorded_after(position),
            shift,
        )

    def compile(self, roll: Roll) -> None:
        """Rates nothing, so that the system's loop is loaded."""
        rate(
            Stretch(
                self.timeline.results.slice(0, 0),
                self.timeline.seats.slice(0, 0),
                0,
                0,
                self.openings.slice(),
                self.rulebook.table,
            ),
            roll,
            self.journal.past,
            self.system,
        )

    def rated_by(self, rulebook: Rulebook, roll: Roll) -> "Pool":
        """The same results under other rules, another system or other verdicts: a what-if."""
        journal = replay(empty_journal(rulebook.system), 0, self.timeline, self.openings, rulebook, roll)
        return replace(self, rulebook=rulebook, journal=journal)

    def _revised(
        self,
        rulebook: Rulebook,
        openings: Tape,
        ballots: Ballots,
        added: list[Results],
        dropped: Sequence[int] | Array,
        shift: Shift,
    ) -> "Pool":
        """Replays from the first result that any of the differences touches."""
        if len(ballots.closings) and len(closings := ballots.recounted(self.ballots, shift.positions)):
            added = [*added, ballots.results(closings, shift.roll.struck)]
            dropped = np.concatenate([dropped, self._indices_of(closings)]).astype(int)
        timeline, start = self.timeline.revised(added, dropped)
        if len(shift.players):
            start = min(start, timeline.first_with(shift.players))
        if len(shift.positions):
            start = min(start, timeline.first_of(shift.positions))
        fewer, more = sorted((rulebook.changes, self.rulebook.changes), key=len)
        for change in more[len(fewer) :]:
            start = min(start, timeline.index_of((change.at, change.position)))
        journal = replay(self.journal, start, timeline, openings, rulebook, shift.roll)
        return Pool(self.created, rulebook, openings, ballots, timeline, journal)

    def _indices_of(self, closings: Array) -> list[int]:
        """Where the timeline has these tournaments, if it does."""
        known = self.ballots.closings
        last = known[len(known) - 1]["position"] if len(known) else 0
        orders = [
            (at, position, position) for at, position in closings[["at", "position"]].tolist() if position <= last
        ]
        return [self.timeline.index_of(order) for order in orders]

    def _opening_results(self, openings: Sequence[events.Opening]) -> Results:
        return new_results(
            OPENING,
            self._lone_seats([o.player for o in openings], [o.rating for o in openings]),
            **{name: [getattr(o, name) for o in openings] for name in ("position", "at", "day")},
            count=1,
            opening=len(self.openings) + np.arange(len(openings)),
            category=[events.CATEGORIES.index(o.category or "classical") for o in openings],
        )

    def _departure_results(self, departures: Array) -> Results:
        columns = {name: departures[name] for name in ("position", "at", "day")}
        return new_results(GUEST_LEFT, self._lone_seats(departures["player"], 0), **columns, count=1)

    def _lone_seats(self, players: Sequence[int] | Array, scores: Any) -> Array:
        seats = np.zeros(len(players), self.timeline.seats.dtype)
        seats["player"], seats["score"] = players, scores
        return seats
