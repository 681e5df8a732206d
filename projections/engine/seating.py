"""Inside the replay loop: which seats of a result count, for whom, and in what order."""

from typing import NamedTuple

from projections.engine.compiling import compiled
from projections.records import Array, Record
from projections.state.timeline import GAME, GUEST_LEFT, OPENING


class Roll(NamedTuple):
    """What replay knows of the players and the verdicts."""

    players: Array  # by number less 1
    accounts: Array  # Verdicts.accounts
    struck: Array  # Docket.struck


@compiled
def is_struck(roll: Roll, result: Record) -> bool:
    """A void may span a whole batch, but it strikes only results and openings."""
    return bool(result.position < len(roll.struck) and roll.struck[result.position] != 0 and result.kind != GUEST_LEFT)


@compiled
def person_of(roll: Roll, player: int) -> int:
    return int(roll.accounts[player].person) if player < len(roll.accounts) else player


@compiled
def is_guest(roll: Roll, person: int) -> bool:
    return bool(roll.players[person - 1].guest)


@compiled
def is_banned(roll: Roll, result: Record, seats: Array, first: int, seat: int) -> bool:
    """Whether a ban for cheating drops this seat. The result's seats begin at `first`."""
    player = seats[seat].player
    if player >= len(roll.accounts) or result.at < roll.accounts[player].dropped_since:
        return False
    if not roll.accounts[player].keep_wins:
        return True
    if result.kind == OPENING:  # the games that are kept were played against this rating
        return False
    return not (result.kind == GAME and result.count == 2 and seats[seat].score < seats[2 * first + 1 - seat].score)


@compiled
def without_twins(roll: Roll, seats: Array, chosen: Array, size: int, twin: Array) -> int:
    """Drops from `chosen` every seat of a person who, through a merge, has several. Returns how many are left."""
    for own in range(size):
        twin[own] = False
    for own in range(size):
        person = person_of(roll, seats[chosen[own]].player)
        if person != seats[chosen[own]].player:
            for other in range(size):
                if other != own and person_of(roll, seats[chosen[other]].player) == person:
                    twin[own] = twin[other] = True
    left = 0
    for own in range(size):
        if not twin[own]:
            chosen[left] = chosen[own]
            left += 1
    return left


@compiled
def sort_seats(order: Array, size: int, seats: Array, chosen: Array, standings: Array) -> None:
    """Fills `order` as a Table wants it. A Shell sort, since the loop cannot allocate."""
    for place in range(size):
        order[place] = place
    stride = size // 2 if size > 2 else 0
    while stride:
        for end in range(stride, size):
            moving, place = order[end], end
            while place >= stride and _key(order[place - stride], seats, chosen, standings) > _key(
                moving, seats, chosen, standings
            ):
                order[place] = order[place - stride]
                place -= stride
            order[place] = moving
        stride = 1 if stride == 2 else stride * 5 // 11


@compiled
def _key(index: int, seats: Array, chosen: Array, standings: Array) -> tuple[float, float, float]:
    return seats[chosen[index]].score, standings[index].rating, standings[index].deviation
