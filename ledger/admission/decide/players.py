"""Players: their first appearance, whether they are guests, and their display names."""

from collections import Counter

import numpy as np

from ledger.admission.commands import refuse
from ledger.admission.facts import Facts
from ledger.admission.resolve import Command
from ledger.store.names import PLACEHOLDER
from projections import events


def enrol(facts: Facts, command: Command, field: str) -> list[events.Event]:
    """Players need no signing up. A limited key cannot speak for other pools, so its guests are guests in its own."""
    if not command.newcomers:
        return []
    sent, own_pools = command.sent, command.sender.pools
    guests = {name for name, is_guest in zip(sent.players, sent.guests, strict=True) if is_guest} if _says(sent) else ()
    per_pool = bool(own_pools) or isinstance(sent, events.DisplayName)
    enrolled: list[events.Event] = []
    for number, name in enumerate(command.newcomers, facts.players + 1):
        if PLACEHOLDER.fullmatch(name):
            refuse(field, f"{name!r} has the form that is kept for erased players")
        enrolled.append(
            events.Player(player=number, name=name, guest=name in guests and not per_pool, per_pool=per_pool)
        )
        if name in guests:
            enrolled += [
                events.Guest(pool=pool.key, player=number) for pool in filter(None, map(facts.find_pool, own_pools))
            ]
    return enrolled


def _says(sent: events.Event) -> bool:
    return isinstance(sent, events.Game) and sent.guests is not None


def _contradictions(facts: Facts, command: Command) -> list[tuple[str, int, bool]]:
    """The known players of whom a game says that they are guests, or are not, and the ledger says otherwise."""
    seats = zip(command.sent.players, command.event.players, command.sent.guests, strict=True)
    said = [(name, player, guest) for name, player, guest in seats if guest is not None and player <= facts.players]
    return [(name, player, guest) for name, player, guest in said if guest != facts.is_guest(player, command.sent.pool)]


def claims_a_guest(facts: Facts, command: Command) -> bool:
    return bool(_contradictions(facts, command))


def new_guests(facts: Facts, command: Command) -> list[events.Event]:
    """Whether one is a guest is fixed when they first appear; for some, when they first appear in each pool."""
    guests: list[events.Event] = []
    for name, player, is_guest in _contradictions(facts, command):
        timeline, accounts = facts.state.pools[command.sent.pool].timeline, facts.verdicts.accounts_of(player)
        is_open = facts.state.players[player - 1]["per_pool"] and timeline.first_with(np.array(accounts)) == len(
            timeline
        )
        if not (is_guest and is_open):
            refuse("players", f"{name!r} is {'not a guest' if is_guest else 'a guest'}, as when they first appeared")
        guests.append(events.Guest(pool=command.event.pool, player=player))
    return guests


def refuse_twice(command: Command, field: str, cause: str) -> None:
    players, names = command.event.players, command.sent.players
    if len(set(players)) < len(players):
        name, seats = Counter(names).most_common(1)[0]
        refuse(field, f"{name!r} {cause}" if seats > 1 else f"a player, under an old name and the new one, {cause}")


def require_known(command: Command, *fields: str) -> None:
    for field in fields:
        if (name := getattr(command.sent, field)) in command.newcomers:
            refuse(field, f"there is no player {name!r}")


def guest_left(facts: Facts, command: Command) -> list[events.Event]:
    require_known(command, "player")
    if not facts.is_guest_anywhere(command.event.player):
        refuse("player", f"{command.sent.player!r} is not a guest")
    return [command.event]


def display_name(facts: Facts, command: Command) -> list[events.Event]:
    if PLACEHOLDER.fullmatch(command.sent.player):
        refuse("player", "an erased player cannot be given a name")
    if command.label == command.event.name:
        return []
    return [*enrol(facts, command, "player"), command.event]
