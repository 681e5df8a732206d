"""The replay loop. A live append, a ban, a rebuild and a what-if all run this and nothing else.

For each result: find who is seated, bring their standings forward, take the system's step, and post. Leavers and
protection come around the step, in the few games that have them.
"""

from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

from projections.engine.by_key import NOBODY, NONE
from projections.engine.compiling import compiled, compiled_for, prefetch
from projections.engine.contexts import context_of
from projections.engine.forecasting import note_pairs_in
from projections.engine.forward import Calendar, forward_in
from projections.engine.leavers import Trials, has_leavers, rate_leavers_in, settle_leavers
from projections.engine.protection import NOT_SPARED, may_need_protection, protect_in
from projections.engine.seating import (
    RATED,
    STANDS_IN,
    drop_cheaters,
    drop_twins,
    form_sides,
    sort_seats,
)
from projections.engine.system import UNRATED, Past, Rules, System, Table, rounded
from projections.recorded.timeline import ADJUSTMENT, GAME, GUEST_LEFT, OPENING, TOURNAMENT
from projections.records import Array, Record


class Stretch(NamedTuple):
    """A run of a timeline, which is to be rated."""

    results: Array
    seats: Array
    struck: Array  # for each result
    openings: Array  # the terms of each of its openings, in order
    contexts: Array  # the codes of those that the pool lists
    past: Past  # it ends in a blank posting for each seat, or is empty if nobody will read them
    first_result: int
    first_seat: int
    most_seats: int  # of one result


class Held(NamedTuple):
    """The standings of those who have a seat. Most players have few of the categories, so only those take up room."""

    postings: Array  # the first stays blank
    slots: Array  # by an account's `row` and the category, the index of its posting, or 0 if it has none
    used: Array  # one number: how many of the postings are
    rated: Array  # one number: how many seats of this stretch have been


class Scratch(NamedTuple):
    """Working room for the largest result, since the loop cannot allocate."""

    roles: Array
    is_twin: Array
    chosen: Array
    order: Array
    others: Array  # one player's standings in every category
    blank: Array
    table: Table
    trials: Trials


class Now(NamedTuple):
    """Where a result stands in the pool's calendar, and among its contexts."""

    day: int
    season: int
    context: int
    rules: Rules
    calendar: Calendar


# (stretch, accounts, calendar, standings, scratch, room for pairs).
# A backtest gives it room in which to note what was expected of each pair of sides. It returns how many it noted.
Loop = Callable[[Stretch, Array, Calendar, Held, Scratch, Array], int]
_AHEAD = 3  # results


def loop_for(system: System) -> Loop:
    # The system's functions are closed over, because a function that is passed in defeats Numba's disk cache.
    step = system.step
    category_of = system.category_of
    note_pairs = note_pairs_in(system)
    seat = seat_in(system)
    bring_to_table = _bring_to_table_in(system)
    set_standing = _set_standing_in(system)
    rates_leavers = system.rates_leavers
    rate_leavers = rate_leavers_in(system)
    protect = protect_in(system)

    def rate(
        stretch: Stretch,
        accounts: Array,
        calendar: Calendar,
        standings: Held,
        scratch: Scratch,
        pairs: Array,
    ) -> int:
        past = stretch.past
        epoch = 0
        season = 0
        opening = -1
        noted = 0
        for index in range(len(stretch.results)):
            result = stretch.results[index]
            epoch = in_force(result, calendar.epochs, epoch)
            season = in_force(result, calendar.seasons, season)
            now = Now(result.day, season, context_of(result, stretch.contexts), calendar.epochs[epoch], calendar)
            opening += result.kind == OPENING
            if index + 3 * _AHEAD < len(stretch.results):
                soon = category_of(stretch.results[index + _AHEAD], now.rules)
                _look_ahead(stretch, index, soon, accounts, standings)
            category = category_of(result, now.rules)
            if category == UNRATED or result.unrated or stretch.struck[index]:
                continue
            if not 0 <= category < standings.slots.shape[1]:
                raise ValueError("the system's category_of gave a category that the system does not have")
            first = result.first - stretch.first_seat
            seats = stretch.seats[first : first + result.count]

            sides = seat(result, seats, accounts, now.rules, scratch)
            if sides == 0:
                continue
            table = bring_to_table(seats, sides, category, now, accounts, standings, scratch)
            if is_played(result):
                is_unusual = may_need_protection(table, accounts)
                some_left = is_unusual and rates_leavers and has_leavers(table)
                if some_left:
                    rate_leavers(table, result, now.rules, past, scratch.trials)
                step(table, scratch.trials.game[0] if some_left else result, now.rules, past)
                if len(pairs):
                    noted += note_pairs(table, result, stretch.first_result + index, now.rules, pairs[noted:])
                if some_left:
                    settle_leavers(table, scratch.trials)
                if is_unusual:
                    protect(table, result, accounts, now.rules)
            elif not set_standing(table, result, stretch.openings, opening, now, scratch):
                continue
            _post(table, result, stretch.first_result + index, accounts, standings, past, scratch)
        return noted

    return rate


@compiled
def _look_ahead(stretch: Stretch, index: int, category: int, accounts: Array, standings: Held) -> None:
    """Each player's standing is somewhere else in memory, and waiting for it would take a third of the time."""
    for seat in _seats_of(stretch, index + 3 * _AHEAD):
        prefetch(accounts, stretch.seats[seat].player)
    for seat in _seats_of(stretch, index + 2 * _AHEAD):
        prefetch(standings.slots, accounts[stretch.seats[seat].player].row)
    if 0 <= category < standings.slots.shape[1]:
        for seat in _seats_of(stretch, index + _AHEAD):
            prefetch(standings.postings, standings.slots[accounts[stretch.seats[seat].player].row, category])


@compiled
def _seats_of(stretch: Stretch, index: int) -> range:
    first = stretch.results[index].first - stretch.first_seat
    return range(first, first + stretch.results[index].count)


@compiled
def in_force(result: Record, dated_rules: Sequence[Rules] | Array, known: int) -> int:
    """The index of the epoch or season in which a result was played, searched for from an earlier one."""
    while known + 1 < len(dated_rules):
        following = dated_rules[known + 1]
        if following.from_at > result.at or (following.from_at == result.at and following.from_order > result.order):
            break
        known += 1
    return known


@compiled
def is_played(result: Record) -> bool:
    return bool(result.kind == GAME or result.kind == TOURNAMENT)


@cache
def seat_in(system: System) -> Callable[[Record, Array, Array, Rules, Scratch], int]:
    qualifies = system.qualifies
    rates_guests = system.rates_guests
    rates_teams = system.rates_teams
    max_seats = system.max_seats

    @compiled_for(system.name)
    def seat(result: Record, seats: Array, accounts: Array, rules: Rules, scratch: Scratch) -> int:
        """Chooses the seats that count. Returns the number of sides, or 0 if the result cannot be rated."""
        roles = scratch.roles
        has_verdict = False
        for place in range(len(seats)):
            account = accounts[seats[place].player]
            counts = not seats[place].computer and (rates_guests or not account.guest)
            counts = counts and (not is_played(result) or qualifies(seats[place], rules))
            roles[place] = RATED if counts else STANDS_IN
            has_verdict |= account.person != account.player or result.at >= account.dropped_since
        if has_verdict:
            drop_cheaters(accounts, result, seats, roles)
            drop_twins(accounts, seats, roles, scratch.is_twin)
        sides = form_sides(seats, roles, scratch.chosen, scratch.table.sides)
        if sides < (2 if is_played(result) else 1):
            return 0
        size = scratch.table.sides[sides - 1].end
        # Only a what-if brings a system games that it cannot rate.
        return sides if size <= max_seats and (rates_teams or size == sides) else 0

    return seat


def _bring_to_table_in(system: System) -> Callable[[Array, int, int, Now, Array, Held, Scratch], Table]:
    begin = system.begin
    seed = system.seed
    bring_forward = forward_in(system, system.age)

    @compiled_for(system.name)
    def bring_to_table(
        seats: Array, sides: int, category: int, now: Now, accounts: Array, standings: Held, scratch: Scratch
    ) -> Table:
        """Gives each chosen seat its standing as of now, or a newcomer's."""
        size = scratch.table.sides[sides - 1].end
        brought = scratch.table.before
        for place in range(size):
            account = accounts[seats[scratch.chosen[place]].player]
            is_rated = scratch.roles[scratch.chosen[place]] == RATED
            brought[place] = standings.postings[standings.slots[account.row, category] if is_rated else 0]
            standing = brought[place]
            if standing.player != NOBODY:
                standing.previous = standing["index"]
                standing.spared = 0.0
                standing.spared_for = NOT_SPARED
                bring_forward(standing, standing.as_of, standing.season, now.day, now.season, now.calendar)
            else:
                standing.previous = NONE
                standing.category = category
                standing.day = now.day
                standing.season = now.season
                begin(standing, now.rules)
                if is_rated:
                    standing.player = account.person
                    for other in range(len(scratch.others)):
                        scratch.others[other] = standings.postings[standings.slots[account.row, other]]
                        known = scratch.others[other]
                        if known.player != NOBODY:
                            bring_forward(known, known.as_of, known.season, now.day, now.season, now.calendar)
                    seed(standing, scratch.others, now.rules)
            standing.before = standing.rating
        return _lay_table(seats, size, sides, now.context, accounts, scratch)

    return bring_to_table


@compiled
def _lay_table(seats: Array, size: int, sides: int, context: int, accounts: Array, scratch: Scratch) -> Table:
    room = scratch.table
    if size == sides and size > 2:
        _sort_lone_players(seats, size, scratch)
    for place in range(size):
        room.seats[place] = seats[scratch.chosen[place]]
        room.after[place] = room.before[place]
        room.guests[place] = accounts[room.seats[place].player].guest
    for side in range(sides):
        room.sides[side].score = room.seats[room.sides[side].first].score
    return Table(size, room.seats, room.guests, room.before, room.after, room.sides[:sides], context)


@compiled
def _sort_lone_players(seats: Array, size: int, scratch: Scratch) -> None:
    room = scratch.table
    order = scratch.order
    for place in range(size):
        order[place] = place
        room.after[place] = room.before[place]
    sort_seats(order, size, seats, scratch.chosen, room.after)
    for place in range(size):
        room.before[place] = room.after[order[place]]
        order[place] = scratch.chosen[order[place]]
    for place in range(size):
        scratch.chosen[place] = order[place]


def _set_standing_in(system: System) -> Callable[[Table, Record, Array, int, Now, Scratch], bool]:
    begin = system.begin
    open_standing = system.open
    whole = system.whole
    lowest = float(system.lowest)

    @compiled_for(system.name)
    def set_standing(table: Table, result: Record, openings: Array, opening: int, now: Now, scratch: Scratch) -> bool:
        """Applies an opening, an adjustment or a guest's leaving, and says whether there is anything to post.

        The opening or the leaving of a merged account must not wipe out the person's results.
        """
        before = table.before[0]
        is_own_account = table.seats[0].player == before.player
        has_standing = before.previous != NONE
        if result.kind == ADJUSTMENT:
            points = rounded(table.seats[0].score) if whole else table.seats[0].score  # a what-if may bring fractions
            table.after[0].rating = max(before.rating + points, min(lowest, before.rating))
            table.after[0].score = table.after[0].expected = 0.0  # as in an opening's posting
            return bool(has_standing)
        if result.kind == GUEST_LEFT:
            begin(table.after[0], now.rules)
            return bool(is_own_account and has_standing and table.guests[0])
        table.after[0] = scratch.blank[0]
        after = table.after[0]
        after.player = before.player
        after.category = before.category
        after.previous = before.previous
        after.day = now.day
        after.season = now.season
        after.season_games = before.season_games
        after.before = before.rating
        after.rating = openings[opening].rating
        after.games = openings[opening].games
        open_standing(after, openings[opening], now.rules)
        return bool(is_own_account or not has_standing)

    return set_standing


@compiled
def _post(
    table: Table, result: Record, index: int, accounts: Array, standings: Held, past: Past, scratch: Scratch
) -> None:
    for place in range(table.size):
        after = table.after[place]
        if after.player != NOBODY:
            after["index"] = result.first + scratch.chosen[place]
            after.result = index
            after.as_of = result.day
            after.sides = len(table.sides)
            if result.kind != ADJUSTMENT:
                after.day = result.day
            after.games += is_played(result)
            after.season_games += is_played(result)
            if len(past.postings):
                past.postings[after["index"] - past.first] = after
            row = accounts[table.seats[place].player].row
            if standings.slots[row, after.category] == 0:
                standings.slots[row, after.category] = standings.used[0]
                standings.used[0] += 1
            standings.postings[standings.slots[row, after.category]] = after
            standings.rated[0] += 1
