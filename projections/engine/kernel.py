"""The replay loop. A live append, a ban, a rebuild and a what-if all run this and nothing else."""

from collections.abc import Callable
from threading import Lock
from typing import NamedTuple

from projections.engine.compiling import compile_loop, compiled, prefetch, source_digest
from projections.engine.journal import NONE, Past, posting_at
from projections.engine.seating import Roll, is_banned, is_guest, is_struck, person_of, sort_seats, without_twins
from projections.records import Array, Record
from projections.state.rulebook import epoch_of
from projections.state.timeline import GUEST_LEFT, OPENING
from projections.systems.base import UNRATED, System, Table


class Stretch(NamedTuple):
    """The end of a timeline, which is to be rated."""

    results: Array
    seats: Array
    first_result: int
    first_seat: int
    openings: Array
    epochs: Array


class Scratch(NamedTuple):
    """Working room for the largest result, since the loop cannot allocate."""

    chosen: Array
    twins: Array
    order: Array
    seats: Array
    guests: Array
    before: Array
    after: Array
    blank: Array


Loop = Callable[[Stretch, Roll, Past, Scratch], None]
_loops: dict[System, Loop] = {}
_building = Lock()
_AHEAD = 3  # results


def loop_of(system: System) -> Loop:
    with _building:
        if system not in _loops:
            _loops[system] = compile_loop(_build(system), system.name, source_digest(system.step.__module__))
        return _loops[system]


def _build(system: System) -> Loop:
    # Closed over, not passed in: a function that is passed as an argument defeats Numba's disk cache.
    step, category_of, seated, begin = system.step, system.category_of, system.seated, system.begin
    open_standing, decayed, rates_guests, max_seats = system.open, system.decayed, system.rates_guests, system.max_seats

    def loop(stretch: Stretch, roll: Roll, past: Past, scratch: Scratch) -> None:
        seats, chosen, epoch = stretch.seats, scratch.chosen, 0
        for index in range(len(stretch.results)):
            result = stretch.results[index]
            epoch = epoch_of(result, stretch.epochs, epoch)
            rules = stretch.epochs[epoch]
            if index + 2 * _AHEAD < len(stretch.results):
                _look_ahead(stretch, index, category_of(stretch.results[index + _AHEAD], rules), past)
            played = result.kind != OPENING and result.kind != GUEST_LEFT
            category = 0 if result.kind == GUEST_LEFT else category_of(result, rules)
            if category == UNRATED or result.unrated or is_struck(roll, result):
                continue

            size, first = 0, result.first - stretch.first_seat
            for seat in range(first, first + result.count):
                if (
                    not seats[seat].computer
                    and (rates_guests or not is_guest(roll, person_of(roll, seats[seat].player)))
                    and (not played or seated(seats[seat], rules))
                    and not is_banned(roll, result, seats, first, seat)
                ):
                    chosen[size] = seat
                    size += 1
            size = without_twins(roll, seats, chosen, size, scratch.twins)
            if size < (2 if played else 1) or size > max_seats:
                continue

            for place in range(size):
                person = person_of(roll, seats[chosen[place]].player)
                previous = past.head[person, category]
                scratch.after[place] = scratch.blank[0] if previous == NONE else posting_at(past, previous)
                standing = scratch.after[place]
                if previous == NONE:
                    standing.player, standing.category, standing.day = person, category, result.day
                    begin(standing, past, rules)
                standing.rating = decayed(standing.rating, standing.day, result.day, stretch.epochs)
                standing.previous, standing.before = previous, standing.rating

            sort_seats(scratch.order, size, seats, chosen, scratch.after)
            table = _lay_table(scratch, size, seats, roll)
            if played:
                step(table, result, rules, past)
            elif not _applies(table, result):
                continue
            elif result.kind == OPENING:
                open_standing(_opened(table, result, stretch, scratch), stretch.openings[result.opening], rules)
            else:
                begin(table.after[0], past, rules)

            for place in range(size):
                after, posting = table.after[place], stretch.first_seat + chosen[scratch.order[place]]
                after.result, after.day, after.games = stretch.first_result + index, result.day, after.games + played
                past.tail[posting - len(past.shared)] = after
                past.head[after.player, category] = posting

    return loop


@compiled
def _look_ahead(stretch: Stretch, index: int, category: int, past: Past) -> None:
    """Each player's last posting is somewhere else in memory, and waiting for it would take a third of the time."""
    soon, later = stretch.results[index + _AHEAD], stretch.results[index + 2 * _AHEAD]
    for seat in range(min(later.count, 2)):
        prefetch(past.head, stretch.seats[later.first - stretch.first_seat + seat].player)
    for seat in range(min(soon.count, 2)):
        posting = past.head[stretch.seats[soon.first - stretch.first_seat + seat].player, max(category, 0)]
        prefetch(past.tail, posting - len(past.shared))  # an address outside the array is harmless


@compiled
def _lay_table(scratch: Scratch, size: int, seats: Array, roll: Roll) -> Table:
    for place in range(size):
        scratch.before[place] = scratch.after[scratch.order[place]]
        scratch.seats[place] = seats[scratch.chosen[scratch.order[place]]]
        scratch.guests[place] = is_guest(roll, scratch.before[place].player)
    for place in range(size):
        scratch.after[place] = scratch.before[place]
    return Table(size, scratch.seats, scratch.guests, scratch.before, scratch.after)


@compiled
def _applies(table: Table, result: Record) -> bool:
    """Whether an opening or a guest's leaving counts. A merged account's must not wipe out the person's results."""
    own_account, has_standing = table.seats[0].player == table.before[0].player, table.before[0].previous != NONE
    return bool((own_account or not has_standing) if result.kind == OPENING else (own_account and has_standing))


@compiled
def _opened(table: Table, result: Record, stretch: Stretch, scratch: Scratch) -> Record:
    table.after[0] = scratch.blank[0]
    before, after = table.before[0], table.after[0]
    after.player, after.category, after.previous = before.player, before.category, before.previous
    after.before, after.rating, after.day = before.rating, table.seats[0].score, result.day
    after.games = stretch.openings[result.opening].games
    return after
