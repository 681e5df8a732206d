"""Fork a journal, then rate forward, a stretch at a time."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from projections.engine.compiling import compiled_loop
from projections.engine.forecasting import PAIR
from projections.engine.journal import NOBODY, Journal, key_of
from projections.engine.kernel import Scratch, Stretch, loop_for, seat_in
from projections.engine.seating import Roster
from projections.engine.segments import Rows
from projections.records import Array, Record, copied, read_only, union
from projections.state.players import Players
from projections.state.rulebook import Rulebook
from projections.state.timeline import GUEST_LEFT, OPENING, Timeline
from projections.state.verdicts import Verdicts
from projections.systems.base import SIDE, Past, System, Table

STRETCH_SEATS = 131_072  # which bounds the memory that a replay works in
STRETCH_PAIRS = 2_000_000  # and a backtest
_NO_PAIRS = np.empty(0, PAIR)


class Inputs(NamedTuple):
    """All that a pool's journal is a function of."""

    timeline: Timeline
    openings: Rows
    rulebook: Rulebook
    verdicts: Verdicts
    players: Players


def replay(inputs: Inputs, journal: Journal, start: int) -> Journal:
    """The journal of these inputs, from one that is right for the results before `start`, and which is not changed."""
    journal, season = journal.before(inputs.timeline.first_seat(start)), _season_of(inputs, start - 1)
    journal = journal.reopening(season) if len(journal.closings) else journal
    if start == len(inputs.timeline):
        return journal
    run = _Run(inputs, journal)
    for first, stop in _stretches(inputs, start):
        if (following := _season_of(inputs, first)) > season:
            run.closings, season = run.journal().closing(season).closings, following
        run.rate(first, stop)
    return run.journal()


def pairs_of(inputs: Inputs) -> Iterator[Array]:
    """Replays a whole timeline, and gives a PAIR for each two sides that met in a rated game, a stretch at a time."""
    run, counts = _Run(inputs, Journal.empty(inputs.rulebook.system.posting)), inputs.timeline.results.column("count")
    most_before = np.concatenate([[0], np.cumsum(counts * (counts - 1) // 2)])
    for start, stop in _stretches(inputs, 0):
        while start < stop:
            end = min(stop, int(most_before.searchsorted(most_before[start] + STRETCH_PAIRS, "right")) - 1)
            pairs = np.empty(most_before[end] - most_before[start], PAIR)
            yield pairs[: run.rate(start, end, pairs)]
            start = end


def load_loop(inputs: Inputs) -> None:
    """Rates nothing, so that the system's loop is compiled or loaded."""
    _Run(inputs._replace(timeline=inputs.timeline.first(0)), Journal.empty(inputs.rulebook.system.posting)).rate(0, 0)


def _season_of(inputs: Inputs, index: int) -> int:
    if index < 0 or not inputs.rulebook.season_starts:
        return 0
    return inputs.rulebook.season_at(inputs.timeline.results[index]["at"])


def _stretches(inputs: Inputs, start: int) -> Iterator[tuple[int, int]]:
    """Each lies within one season."""
    timeline, seasons = inputs.timeline, inputs.rulebook.seasons
    while start < len(timeline):
        stop = timeline.results.count_up_to("first", timeline.first_seat(start) + STRETCH_SEATS)
        if (following := _season_of(inputs, start) + 1) < len(seasons):
            stop = min(stop, timeline.results.count_up_to("at", seasons[following].from_at - 1))
        yield start, stop
        start = stop


class _Run:
    """One replay, from the end of a journal on. It works on a copy of the standings of those who still have a seat."""

    def __init__(self, inputs: Inputs, journal: Journal) -> None:
        self._inputs, self._begun_with, self._postings = inputs, journal, journal.postings
        self.closings = journal.closings
        players = inputs.timeline.players_from(len(journal.postings))
        self._roster, persons = _roster(players, inputs.verdicts, inputs.players)
        categories = np.arange(len(inputs.rulebook.system.categories) or 1)
        self._standings = journal.latest.get(key_of(persons[:, None], categories).ravel()).reshape(-1, len(categories))

    def rate(self, start: int, stop: int, pairs: Array = _NO_PAIRS) -> int:
        """Rates the next results, and returns how many pairs it noted."""
        rulebook, stretch = self._inputs.rulebook, _stretch(self._inputs, start, stop)
        past = _past(self._inputs, self._postings, stretch)
        scratch = _scratch(rulebook.system, stretch.seats.dtype, int(stretch.results["count"].max(initial=1)))
        loop = compiled_loop(loop_for, rulebook.system)
        noted = loop(stretch, self._roster, rulebook.records, self._standings, past, scratch, pairs)
        self._postings = self._postings.extended(past.postings[stretch.first_seat - past.first :])
        return noted

    def journal(self) -> Journal:
        standings, first_seat = self._standings.ravel(), len(self._begun_with.postings)
        posted = np.flatnonzero((standings["player"] != NOBODY) & (standings["index"] >= first_seat))
        return Journal(self._postings, self._begun_with.latest.updated(standings.take(posted)), self.closings)


def roster_of(seats: Array, verdicts: Verdicts, players: Players) -> tuple[Roster, Array]:
    """The roster of these seats, and the persons for whom they count, in order."""
    return _roster(union(seats["player"]), verdicts, players)


def _roster(numbers: Array, verdicts: Verdicts, players: Players) -> tuple[Roster, Array]:
    accounts = verdicts.accounts(numbers)
    persons = union(accounts["person"])
    accounts["row"] = persons.searchsorted(accounts["person"])
    accounts["guest"] = players.are_guests(accounts["person"])
    slots = np.empty(numbers.max(initial=0) + 1, np.int32)  # what is never written to costs no memory
    slots[numbers] = np.arange(len(numbers))
    return Roster(slots, accounts), persons


def roles_of(inputs: Inputs, result: Record) -> tuple[Array, int]:
    """What becomes of each seat of one result, and how many sides are rated. It runs the loop's seating uncompiled."""
    system, seats = inputs.rulebook.system, inputs.timeline.seats_at(result)
    roster, scratch = roster_of(seats, inputs.verdicts, inputs.players)[0], _scratch(system, seats.dtype, len(seats))
    return scratch.roles, seat_in(system)(result, seats, roster, inputs.rulebook.of_result(result), scratch)


def _stretch(inputs: Inputs, start: int, stop: int) -> Stretch:
    timeline = inputs.timeline
    results, first_seat = timeline.results.slice(start, stop), timeline.first_seat(start)
    seats = timeline.seats.slice(first_seat, timeline.first_seat(stop))
    # A void may span a whole batch, but it strikes only results and openings.
    struck = inputs.verdicts.are_struck(results["position"]) & (results["kind"] != GUEST_LEFT)
    openings = inputs.openings.take(results["opening"][results["kind"] == OPENING])
    return Stretch(results, seats, struck, read_only(openings), int(start), first_seat)


def _past(inputs: Inputs, postings: Rows, stretch: Stretch) -> Past:
    """Blank postings for the stretch, after as many earlier ones as the system's step may look at."""
    blank, looks_back = np.zeros(len(stretch.seats), postings.dtype), inputs.rulebook.system.looks_back
    if looks_back is None or not len(stretch.results):
        return Past(blank, stretch.first_seat)
    since = stretch.results[0]["at"] - max(map(looks_back, inputs.rulebook.epochs))
    first = inputs.timeline.first_seat(inputs.timeline.results.count_up_to("at", since - 1))
    return Past(copied(postings.slice(first), blank), first)


def _scratch(system: System, seat: np.dtype[Any], size: int) -> Scratch:
    table = Table(
        size=size,
        seats=np.empty(size, seat),
        guests=np.empty(size, bool),
        before=np.empty(size, system.posting),
        after=np.empty(size, system.posting),
        sides=np.empty(size, SIDE),
    )
    return Scratch(
        roles=np.empty(size, np.int8),
        is_twin=np.empty(size, bool),
        chosen=np.empty(size, np.int64),
        order=np.empty(size, np.int64),
        others=np.empty(len(system.categories) or 1, system.posting),
        blank=np.zeros(1, system.posting),
        table=table,
    )
