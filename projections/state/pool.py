"""One pool: what was recorded for it, and the journal that follows from that."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from projections import events
from projections.engine.journal import Journal
from projections.events.columns import Layout
from projections.lazy import lazy
from projections.recorded.players import GUEST, Players
from projections.recorded.segments import BLOCK_ROWS, Rows, Shelf
from projections.recorded.timeline import (
    ADJUSTMENT,
    GAME,
    GUEST_LEFT,
    OPENING,
    PLAYED,
    TOURNAMENT,
    Results,
    Timeline,
    new_results,
    new_seats,
)
from projections.recorded.verdicts import Verdicts
from projections.records import Array, record_type, records, union
from projections.state.pending import PendingJournal
from projections.state.replay import Inputs, load_loop, pairs_of
from projections.state.revision import Revision
from projections.state.rulebook import Rulebook
from projections.systems.base import Intake, System

_LATEST_RESULTS = 32
_OPENINGS = Layout(events.Opening)
_ADJUSTMENTS = Layout(events.Adjustment)
OPENING_TERMS = record_type([("position", "i8"), *_OPENINGS.fields])


class Shared(NamedTuple):
    """What all pools of a state have in common."""

    verdicts: Verdicts
    players: Rows
    departures: Rows


@dataclass
class Arrivals:
    """What a page of the log brings to one pool."""

    games: list[Results] = field(default_factory=list)
    others: list[events.Event] = field(default_factory=list)


Reviser = Callable[["Pool", Revision], Timeline]  # a caller may know a quicker way to the same timeline


def plainly(pool: "Pool", revision: Revision) -> Timeline:
    return revision.applied()


@dataclass(frozen=True, eq=False)
class Pool:
    created: events.NewPool
    intake: Intake
    inputs: Inputs
    pending: PendingJournal
    departures: int = 0  # how many of the guests' leavings its timeline has: all, or none if it rates no guests

    @staticmethod
    def new(created: events.NewPool, shelf: Shelf, verdicts: Verdicts, everyone: Rows) -> "Pool":
        rulebook = Rulebook.of(created)
        intake = rulebook.system.intake.empty(shelf)
        timeline = Timeline.empty(intake.seat, shelf)
        players = Players(everyone, Rows.empty(GUEST, shelf))
        inputs = Inputs(timeline, Rows.empty(OPENING_TERMS, shelf), rulebook, verdicts, players)
        return Pool(created, intake, inputs, PendingJournal(Journal.empty(rulebook.posting, shelf), inputs, 0))

    @property
    def key(self) -> str:
        """The `pool` of its stored events: its name, with a suffix if an undone pool had that name before."""
        return self.created.pool

    @property
    def name(self) -> str:
        return events.pool_name(self.key)

    @property
    def system(self) -> System:
        return self.inputs.rulebook.system

    @property
    def rulebook(self) -> Rulebook:
        return self.inputs.rulebook

    @property
    def timeline(self) -> Timeline:
        return self.inputs.timeline

    @property
    def players(self) -> Players:
        return self.inputs.players

    @property
    def journal(self) -> Journal:
        """Read it through `views.ratings`."""
        return self.pending.of(self.inputs)

    @property
    def seats_to_replay(self) -> int:
        """How much work the first read of its ratings will take."""
        return self.timeline.seats_from(self.pending.start_for(self.inputs))

    def standings_to_fetch(self, seats: int) -> int:
        """About how many settled standings are read from their segments to rate this many seats."""
        settled = self.pending.settled
        return min(seats * BLOCK_ROWS, len(settled)) if settled.is_large else 0

    @property
    def standings_to_write(self) -> int:
        """About how many the next save will write anew, as it does when more results have become settled."""
        settled = self.pending.settled
        return len(settled) if settled.cut != self.timeline.settled_seats else 0

    def seats_of(self, players: Array) -> Array:
        """The indices of these players' seats, rated or not. It follows their postings, and takes no replay."""
        return self.pending.seats_of(players, self.timeline)

    def positions_with(self, players: Array) -> Array:
        """The positions of the results in which one of these players has a seat."""
        positions: Array = self.timeline.results.take(self.timeline.results_with(self.seats_of(players)))["position"]
        return positions

    def after(self, arrivals: Arrivals, rulebook: Rulebook, shared: Shared, revised: Reviser) -> "Pool":
        added = list(arrivals.games)
        openings = self.inputs.openings
        if opened := [event for event in arrivals.others if isinstance(event, events.Opening)]:
            terms = _terms_of(opened)
            added.append(self._openings_as_results(terms))
            openings = openings.extended(terms)
        if adjusted := [event for event in arrivals.others if isinstance(event, events.Adjustment)]:
            added.append(self._adjustments_as_results(adjusted))
        guests = [(event.position, event.player) for event in arrivals.others if isinstance(event, events.Guest)]
        players = Players(shared.players, self.players.own_guests.extended(records(guests, GUEST)))
        inputs = Inputs(self.timeline, openings, rulebook, shared.verdicts, players)
        return self._revised(self.intake.after(arrivals.others), inputs, added, np.zeros(0, int), shared, revised)

    def known_at(self, position: int, rulebook: Rulebook, shared: Shared) -> "Pool":
        players = Players(shared.players, self.players.own_guests.known_at(position))
        inputs = Inputs(self.timeline, self.inputs.openings.known_at(position), rulebook, shared.verdicts, players)
        dropped = self.timeline.recorded_after(position)
        return self._revised(self.intake.known_at(position), inputs, [], dropped, shared, plainly)

    def until(self, moment: int) -> "Pool":
        """The pool without its later results."""
        count = self.timeline.results.count_up_to("at", moment)
        return self._with(
            self.intake, self.inputs._replace(timeline=self.timeline.first(count)), count, self.departures
        )

    def rated_by(self, rulebook: Rulebook) -> "Pool":
        """The same results under other rules or another system: a what-if, whose journal is held in memory."""
        inputs = self.inputs._replace(rulebook=rulebook)
        return replace(self, inputs=inputs, pending=PendingJournal(Journal.empty(rulebook.posting), self.inputs, 0))

    def pairs(self) -> Iterator[Array]:
        """What was expected of each two sides that met, and what they scored. It is a replay of its own."""
        return pairs_of(self.inputs)

    def is_rated_like(self, other: "Pool") -> bool:
        """Whether the two pools are sure to have the same rules and ratings. It tells without a replay."""
        ours, theirs = self.inputs, other.inputs
        is_alike = ours.timeline is theirs.timeline and ours.rulebook == theirs.rulebook
        return is_alike and self.pending.first_difference(theirs, ours, len(self.timeline)) == len(self.timeline)

    def compile(self) -> None:
        """Loads the system's loop, which the first append would otherwise wait for."""
        load_loop(self.inputs)

    def rate(self) -> int:
        """Replays now what a read would otherwise wait for. Returns how many seats that replay rated."""
        self.pending.of(self.inputs)
        return self.pending.replayed

    def last_standing(self, verdicts: Verdicts, *kinds: int) -> Array:
        """Finds the latest result of these kinds that is not struck. The array is empty if there is none."""
        results = self.timeline.results
        for _, rows in results.parts_backwards(len(results)):
            if len(found := np.flatnonzero(np.isin(rows["kind"], kinds) & ~verdicts.are_struck(rows["position"]))):
                return rows[found[-1:]]
        return results.tail[:0]

    @lazy
    def latest_days(self) -> list[int]:
        """Those of the last few games and tournaments that stand, in order."""
        rows = self.timeline.results.slice(max(len(self.timeline) - _LATEST_RESULTS, 0))
        is_played = (rows["kind"] == GAME) | (rows["kind"] == TOURNAMENT)
        days: list[int] = rows["day"][is_played & ~self.inputs.verdicts.are_struck(rows["position"])].tolist()
        return days

    def has_standing_results(self) -> bool:
        verdicts = self.inputs.verdicts
        return bool(len(self.last_standing(verdicts, *PLAYED, OPENING, ADJUSTMENT)) or self.intake.last_days(verdicts))

    def last_day(self) -> int | None:
        """The latest day among its dated events that stand."""
        days = [event.day for event in self.rulebook.own_changes]
        days += [season.day for season in self.rulebook.season_starts if not season.scheduled]
        days += self.last_standing(self.inputs.verdicts, *PLAYED, OPENING, ADJUSTMENT)["day"].tolist()
        days += self.intake.last_days(self.inputs.verdicts)
        return max(days, default=None)

    def _revised(
        self, intake: Intake, inputs: Inputs, added: list[Results], dropped: Array, shared: Shared, revised: Reviser
    ) -> "Pool":
        recounted, turns = intake.recounted(self.intake, self.inputs.verdicts, inputs.verdicts)
        if turns:
            stale = [self.timeline.index_of(turn) for turn in turns if self.timeline.find(turn) is not None]
            dropped = np.concatenate([dropped, np.array(stale, int)])
        departures = len(shared.departures) if inputs.rulebook.system.rates_guests else 0
        if departures > self.departures:
            added = [*added, self._departures_as_results(shared.departures.slice(self.departures))]
        elif self.departures and not departures:
            dropped = union(dropped, self.timeline.results.indices_where(lambda rows: rows["kind"] == GUEST_LEFT))
        revision = Revision.of(self.timeline, [*added, *recounted], dropped)
        return self._with(intake, inputs._replace(timeline=revised(self, revision)), revision.start, departures)

    def _with(self, intake: Intake, inputs: Inputs, same_results: int, departures: int) -> "Pool":
        if inputs.rulebook.has_postings_like(self.rulebook):
            return Pool(self.created, intake, inputs, self.pending.revised(same_results), departures)
        blank = Journal.empty(inputs.rulebook.posting, self.timeline.results.shelf)
        return Pool(self.created, intake, inputs, PendingJournal(blank, self.inputs, 0), departures)

    def _openings_as_results(self, terms: Array) -> Results:
        return new_results(
            OPENING,
            new_seats(self.timeline.seats.dtype, player=terms["player"], score=terms["rating"]),
            **{name: terms[name] for name in ("position", "at", "day", "category")},
            count=1,
            opening=len(self.inputs.openings) + np.arange(len(terms)),
        )

    def _adjustments_as_results(self, adjustments: Sequence[events.Adjustment]) -> Results:
        columns = _ADJUSTMENTS.absent | _ADJUSTMENTS.of_events(adjustments)[0]
        seats = new_seats(self.timeline.seats.dtype, player=columns["player"], score=columns["points"])
        own = {name: columns[name] for name in ("position", "at", "day", "category")}
        return new_results(ADJUSTMENT, seats, **own, count=1)

    def _departures_as_results(self, departures: Array) -> Results:
        seats = new_seats(self.timeline.seats.dtype, player=departures["player"], score=0)
        return new_results(GUEST_LEFT, seats, **{name: departures[name] for name in ("position", "at", "day")}, count=1)


def _terms_of(openings: Sequence[events.Opening]) -> Array:
    terms = np.zeros(len(openings), OPENING_TERMS)
    for name, values in (_OPENINGS.absent | _OPENINGS.of_events(openings)[0]).items():
        terms[name] = values
    return terms
