"""Replaying a pool: cut its journal back to the first result that changed, and feed the rest to the engine."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from projections.background import made_ahead
from projections.engine.by_key import NOBODY, ByKey, key_of
from projections.engine.compiling import compiled_loop
from projections.engine.contexts import NO_CONTEXT, room_for
from projections.engine.forecasting import PAIR
from projections.engine.journal import UNRATED_SEAT, Journal
from projections.engine.kernel import Held, Scratch, Stretch, loop_for, seat_in
from projections.engine.leavers import Trials
from projections.engine.system import SIDE, Past, Table
from projections.recorded.players import Players
from projections.recorded.segments import Rows
from projections.recorded.timeline import GUEST_LEFT, OPENING, RESULT, Timeline
from projections.recorded.verdicts import Verdicts
from projections.records import Array, Record, as_bytes, read_only, union
from projections.state.rulebook import Rulebook
from projections.systems.plugins import blamed_for_errors

STRETCH_SEATS = 131_072  # which bounds the memory that a replay works in
STRETCH_PAIRS = 2_000_000  # and a backtest
_FETCHED_AT_ONCE = 32_768  # players
_NO_PAIRS = np.empty(0, PAIR)


class Inputs(NamedTuple):
    """All that a pool's journal is a function of."""

    timeline: Timeline
    openings: Rows
    rulebook: Rulebook
    verdicts: Verdicts
    players: Players


def replay(inputs: Inputs, journal: Journal, start: int) -> Journal:
    """Returns the journal of these inputs. The given one must be right for the results before `start`."""
    journal = journal.before(inputs.timeline.first_seat(start))
    season = _season_of(inputs, start - 1)
    journal = journal.reopening(season) if len(journal.closings) else journal
    if start == len(inputs.timeline):
        return journal
    run = _Run(inputs, journal)
    spans = list(_spans(inputs, start))
    for stretch in made_ahead((_stretch(inputs, *span) for span in spans), len(spans)):
        if (following := _season_of(inputs, stretch.first_result)) > season:
            run.closings = run.journal().closing(season).closings
            season = following
        run.rate(stretch)
        if stretch.first_result + len(stretch.results) == inputs.timeline.settled_results:
            run.settle()
    journal = run.journal()
    return journal.settled_at(max(inputs.timeline.settled_seats, journal.latest.settled.cut))


def pairs_of(inputs: Inputs) -> Iterator[Array]:
    """Replays a whole timeline, and gives a PAIR for each two sides that met in a rated game, a stretch at a time."""
    run = _Run(inputs, Journal.empty(inputs.rulebook.posting))
    for start, stop in _spans(inputs, 0):
        counts = inputs.timeline.results.column("count", start, stop)
        most_before = np.concatenate([[0], np.cumsum(counts * (counts - 1) // 2)])
        done = 0
        while done < len(counts):
            end = int(most_before.searchsorted(most_before[done] + STRETCH_PAIRS, "right")) - 1
            pairs = np.empty(most_before[end] - most_before[done], PAIR)
            yield pairs[: run.rate(_stretch(inputs, start + done, start + end, needs_postings=False), pairs)]
            done = end


def load_loop(inputs: Inputs) -> None:
    """Rates nothing, so that the system's loop is compiled or loaded."""
    inputs = inputs._replace(timeline=inputs.timeline.first(0))
    _Run(inputs, Journal.empty(inputs.rulebook.posting)).rate(_stretch(inputs, 0, 0))


def _season_of(inputs: Inputs, index: int) -> int:
    if index < 0 or not inputs.rulebook.season_starts:
        return 0
    return inputs.rulebook.season_at(inputs.timeline.results[index]["at"])


def _spans(inputs: Inputs, start: int) -> Iterator[tuple[int, int]]:
    """Where each stretch starts and stops. It lies within one season, and is all settled or not at all."""
    timeline = inputs.timeline
    seasons = inputs.rulebook.seasons
    while start < len(timeline):
        stop = timeline.results.count_up_to("first", timeline.first_seat(start) + STRETCH_SEATS)
        if (following := _season_of(inputs, start) + 1) < len(seasons):
            stop = min(stop, timeline.results.count_up_to("at", seasons[following].from_at - 1))
        if start < timeline.settled_results:
            stop = min(stop, timeline.settled_results)
        yield start, stop
        start = stop


class _Run:
    """One replay, from the end of a journal on. It works on a copy of the standings of those who still have a seat."""

    def __init__(self, inputs: Inputs, journal: Journal) -> None:
        self._inputs = inputs
        self._latest = journal.latest
        self._first_seat = len(journal.postings)  # that `_latest` leaves out
        self._postings = journal.postings
        self._unrated = journal.unrated
        self.closings = journal.closings
        players = inputs.timeline.players_from(done) if (done := len(journal.postings)) else inputs.timeline.players
        self._accounts, persons = accounts_of(players, inputs.verdicts, inputs.players)
        self._standings = _held(journal, persons, len(inputs.rulebook.system.categories) or 1)

    def rate(self, stretch: Stretch, pairs: Array = _NO_PAIRS) -> int:
        """Rates the next results, and returns how many pairs it noted."""
        rulebook = self._inputs.rulebook
        past = stretch.past
        earlier = stretch.first_seat - stretch.past.first
        if earlier:
            as_bytes(past.postings)[:earlier] = as_bytes(self._postings.slice(past.first))
        noted = self._standings.rated[0] = 0
        if not rulebook.system.fault:  # otherwise its postings stay blank
            scratch = _scratch(rulebook, stretch.seats.dtype, stretch.most_seats)
            loop = compiled_loop(loop_for, rulebook.system, room_for(len(rulebook.contexts)))
            with blamed_for_errors(rulebook.system):
                noted = loop(stretch, self._accounts, rulebook.records, self._standings, scratch, pairs)
        postings = past.postings[earlier:]
        self._postings = self._postings.extended(postings)
        if self._standings.rated[0] < len(postings):
            blank = np.flatnonzero(postings["player"] == NOBODY)
            unrated = np.empty(len(blank), UNRATED_SEAT)
            unrated["index"] = stretch.first_seat + blank
            unrated["player"] = stretch.seats["player"][blank]
            self._unrated = self._unrated.extended(unrated)
        return noted

    def settle(self) -> None:
        self._latest = self._latest.settling(self._posted(), len(self._postings))
        self._first_seat = len(self._postings)

    def journal(self) -> Journal:
        return Journal(self._postings, self._latest.updated(self._posted()), self.closings, self._unrated)

    def _posted(self) -> ByKey:
        """The standings that this run has posted to since it last settled."""
        postings, slots, (used,), _ = self._standings
        is_posted = postings["index"][:used] >= self._first_seat
        in_order = slots[slots != 0]
        return ByKey(read_only(postings.take(in_order[is_posted[in_order]])))


def _held(journal: Journal, persons: Array, categories: int) -> Held:
    """A copy of these persons' standings, with room for all that they lack."""
    postings = np.zeros(1 + len(persons) * categories, journal.postings.dtype)  # room costs no memory until it is used
    slots = np.zeros((len(persons), categories), np.int32)
    used = 1
    for start in range(0, len(persons), _FETCHED_AT_ONCE) if len(journal.postings) else ():
        keys = key_of(persons[start : start + _FETCHED_AT_ONCE, None], np.arange(categories))
        fetched = journal.latest.get(keys.ravel())
        present = np.flatnonzero(fetched["player"] != NOBODY)
        slots.ravel()[start * categories + present] = np.arange(used, used + len(present))
        as_bytes(postings)[used : used + len(present)] = as_bytes(fetched)[present]
        used += len(present)
    return Held(postings, slots, np.array([used]), np.array([0]))


def accounts_of(numbers: Array, verdicts: Verdicts, players: Players) -> tuple[Array, Array]:
    """An array with these players' ACCOUNTs at their numbers, and the persons for whom they count, in order."""
    accounts = verdicts.accounts(numbers)
    persons = union(accounts["person"])
    accounts["row"] = persons.searchsorted(accounts["person"])
    accounts["guest"] = players.are_guests(accounts["person"])
    by_number = np.empty(numbers.max(initial=0) + 1, accounts.dtype)  # what is never written to costs no memory
    as_bytes(by_number)[numbers] = as_bytes(accounts)
    return by_number, persons


def roles_of(inputs: Inputs, result: Record) -> tuple[Array, int]:
    """What becomes of each seat of one result, and how many sides are rated. It runs the loop's seating uncompiled."""
    system = inputs.rulebook.system
    seats = inputs.timeline.seats_at(result)
    accounts, _ = accounts_of(seats["player"], inputs.verdicts, inputs.players)
    scratch = _scratch(inputs.rulebook, seats.dtype, len(seats))
    return scratch.roles, seat_in(system)(result, seats, accounts, inputs.rulebook.of_result(result), scratch)


def _stretch(inputs: Inputs, start: int, stop: int, *, needs_postings: bool = True) -> Stretch:
    timeline = inputs.timeline
    results, seats = timeline.slice(start, stop)
    first_seat = timeline.first_seat(start)
    # A void may span a whole batch, but it strikes no guest's leaving.
    struck = inputs.verdicts.are_struck(results["position"])
    struck[struck] = results["kind"][struck] != GUEST_LEFT
    openings = inputs.openings.tail
    if len(inputs.openings):
        openings = inputs.openings.take(results["opening"][results["kind"] == OPENING])
    room = len(seats) if needs_postings or inputs.rulebook.system.looks_back else 0
    past = _blank_past(inputs, results, first_seat, room)
    most_seats = int(results["count"].max(initial=1))
    contexts = inputs.rulebook.context_codes
    return Stretch(results, seats, struck, read_only(openings), contexts, past, int(start), first_seat, most_seats)


def _blank_past(inputs: Inputs, results: Array, first_seat: int, seats: int) -> Past:
    """Room for a stretch's postings, after as many earlier ones as the system's step may look at."""
    system = inputs.rulebook.system
    first = first_seat
    if system.looks_back and len(results):
        since = results[0]["at"] - max(map(system.looks_back, inputs.rulebook.epochs))
        first = inputs.timeline.first_seat(inputs.timeline.results.count_up_to("at", since - 1))
    postings = np.empty(first_seat + seats - first, inputs.rulebook.posting)
    postings.view(np.uint8).fill(0)  # with np.zeros, the loop would wait for the system to hand over each page
    return Past(postings, first)


def _scratch(rulebook: Rulebook, seat: np.dtype[Any], size: int) -> Scratch:
    table = Table(
        size=size,
        seats=np.empty(size, seat),
        guests=np.empty(size, bool),
        before=np.empty(size, rulebook.posting),
        after=np.empty(size, rulebook.posting),
        sides=np.zeros(size, SIDE),
        context=NO_CONTEXT,
    )
    return Scratch(
        roles=np.empty(size, np.int8),
        is_twin=np.empty(size, bool),
        chosen=np.empty(size, np.int64),
        order=np.empty(size, np.int64),
        others=np.empty(len(rulebook.system.categories) or 1, rulebook.posting),
        blank=np.zeros(1, rulebook.posting),
        table=table,
        trials=Trials(np.empty(size, seat), np.empty(1, RESULT), np.empty(size, rulebook.posting)),
    )
