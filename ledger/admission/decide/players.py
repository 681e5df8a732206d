"""Players: their first appearance, whether they are guests, and their display names."""

import numpy as np

from ledger.admission.batch_state import BatchState
from ledger.admission.commands import refuse
from ledger.admission.resolve import Claim, Command, Decided
from ledger.store.names import PLACEHOLDER
from projections import events
from projections.events.runs import Newcomers


def enrol(current: BatchState, command: Command, field: str) -> list[Decided]:
    """Players need no signing up. A limited key cannot speak for other pools, so its guests are guests in its own."""
    if not (newcomers := command.newcomers):
        return []
    for name in filter(PLACEHOLDER.fullmatch, newcomers):
        refuse(field, f"{name!r} has the form that is kept for erased players")
    guests = [claim.name for claim in command.claims if claim.is_guest and claim.name in newcomers]
    per_pool = bool(command.origin.pools) or isinstance(command.sent, events.DisplayName | events.Adjustment)
    are_guests = [name in guests and not per_pool for name in newcomers]
    own_pools = list(filter(None, map(current.find_pool, command.origin.pools)))
    return [
        Newcomers(list(newcomers.values()), list(newcomers), are_guests, per_pool),
        *(events.Guest(pool=pool.key, player=newcomers[name]) for name in guests for pool in own_pools),
    ]


def contradictions(current: BatchState, command: Command) -> list[Claim]:
    """The known players of whom a game says that they are guests, or are not, and the ledger says otherwise."""
    found = []
    for claim in command.claims:
        if claim.player <= current.players and claim.is_guest != current.is_guest(claim.player, command.sent.pool):
            found.append(claim)
    return found


def new_guests(current: BatchState, command: Command) -> list[events.Event]:
    """Whether one is a guest is fixed when they first appear; for some, when they first appear in each pool."""
    guests: list[events.Event] = []
    for name, player, is_guest in contradictions(current, command):
        pool = current.state.pools[command.sent.pool]
        accounts = np.array(current.verdicts.accounts_of(player))
        is_open = current.state.players[player - 1]["per_pool"] and not len(pool.seats_of(accounts))
        if not (is_guest and is_open):
            refuse("players", f"{name!r} is {'not a guest' if is_guest else 'a guest'}, as when they first appeared")
        guests.append(events.Guest(pool=command.event.pool, player=player))
    return guests


def require_known(command: Command, *fields: str) -> None:
    for field in fields:
        if (name := getattr(command.sent, field)) in command.newcomers:
            refuse(field, f"there is no player {name!r}")


def guest_left(current: BatchState, command: Command) -> list[events.Event]:
    require_known(command, "player")
    if not current.is_guest_anywhere(command.event.player):
        refuse("player", f"{command.sent.player!r} is not a guest")
    return [command.event]


def display_name(current: BatchState, command: Command) -> list[Decided]:
    if PLACEHOLDER.fullmatch(command.sent.player):
        refuse("player", "an erased player cannot be given a name")
    if command.label == command.event.name:
        return []
    return [*enrol(current, command, "player"), command.event]
