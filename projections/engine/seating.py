"""Inside the replay loop: which seats of a result count, for whom, on which side, and in what order.

`accounts` has an ACCOUNT at the number of each player who has a seat.
"""

from projections.engine.compiling import compiled
from projections.recorded.timeline import ADJUSTMENT, GAME, NO_TEAM, OPENING
from projections.records import Array, Record

# What becomes of a seat.
RATED = 0
STANDS_IN = 1  # a guest, a computer, or a voter with too few votes: not rated, but no harm to their side
DROPPED = 2  # with its whole side


@compiled
def are_teammates(seats: Array, one: int, other: int) -> bool:
    return bool(one == other or (seats[one].team != NO_TEAM and seats[one].team == seats[other].team))


@compiled
def is_banned(accounts: Array, result: Record, seats: Array, seat: int) -> bool:
    """Whether a ban for cheating drops this one of a result's seats."""
    account = accounts[seats[seat].player]
    if result.at < account.dropped_since:
        return False
    if not (account.keep_wins or account.refund):
        return True
    if result.kind != GAME:  # the games that are kept were played against the rating that openings and adjustments gave
        return bool(result.kind != OPENING and result.kind != ADJUSTMENT)
    rival = _only_rival(seats, seat)
    return not (rival >= 0 and (account.refund or seats[seat].score < seats[rival].score))


@compiled
def _only_rival(seats: Array, seat: int) -> int:
    """A seat of the other side, or -1 if the game was recorded with more than two."""
    rival = -1
    for other in range(len(seats)):
        if not are_teammates(seats, seat, other):
            if rival >= 0 and not are_teammates(seats, rival, other):
                return -1
            rival = other
    return rival


@compiled
def drop_cheaters(accounts: Array, result: Record, seats: Array, roles: Array) -> None:
    for seat in range(len(seats)):
        if roles[seat] != DROPPED and is_banned(accounts, result, seats, seat):
            drop_side(seats, seat, roles)


@compiled
def drop_side(seats: Array, seat: int, roles: Array) -> None:
    roles[seat] = DROPPED
    if seats[seat].team != NO_TEAM:
        for other in range(len(seats)):
            if are_teammates(seats, seat, other):
                roles[other] = DROPPED


@compiled
def drop_twins(accounts: Array, seats: Array, roles: Array, is_twin: Array) -> None:
    """Drops the sides of a person who, through a merge, would be rated in several seats."""
    for seat in range(len(seats)):
        is_twin[seat] = False
    for seat in range(len(seats)):
        person = accounts[seats[seat].player].person
        if roles[seat] == RATED and person != seats[seat].player:
            for other in range(len(seats)):
                if other != seat and roles[other] == RATED and accounts[seats[other].player].person == person:
                    is_twin[seat] = is_twin[other] = True
    for seat in range(len(seats)):
        if is_twin[seat]:
            drop_side(seats, seat, roles)


@compiled
def form_sides(seats: Array, roles: Array, chosen: Array, sides: Array) -> int:
    """Fills `chosen` with the seats of each side that has a rated member, side by side. Returns how many there are."""
    size = count = 0
    for seat in range(len(seats)):
        if not _is_first_of_side(seats, seat):
            continue
        first = size
        is_rated = False
        for other in range(seat, seat + 1 if seats[seat].team == NO_TEAM else len(seats)):
            if are_teammates(seats, seat, other):
                chosen[size] = other
                size += 1
                is_rated |= roles[other] == RATED
        if is_rated:
            sides[count].first = first
            sides[count].end = size
            count += 1
        else:
            size = first
    return count


@compiled
def _is_first_of_side(seats: Array, seat: int) -> bool:
    if seats[seat].team != NO_TEAM:
        for other in range(seat - 1, -1, -1):  # teammates are usually listed together
            if seats[other].team == seats[seat].team:
                return False
    return True


@compiled
def sort_seats(order: Array, size: int, seats: Array, chosen: Array, standings: Array) -> None:
    """Sorts `order` by score, rating and deviation. A Shell sort, since the loop cannot allocate."""
    stride = size // 2
    while stride:
        for end in range(stride, size):
            moving = order[end]
            place = end
            key = _sort_key(moving, seats, chosen, standings)
            while place >= stride and _sort_key(order[place - stride], seats, chosen, standings) > key:
                order[place] = order[place - stride]
                place -= stride
            order[place] = moving
        stride = 1 if stride == 2 else stride * 5 // 11


@compiled
def _sort_key(index: int, seats: Array, chosen: Array, standings: Array) -> tuple[float, float, float]:
    return seats[chosen[index]].score, standings[index].rating, standings[index].deviation
