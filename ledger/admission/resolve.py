"""Step one: from the ids in a command to the log's numbers. It looks things up, and changes nothing."""

from collections.abc import Sequence
from typing import Any

import msgspec
from msgspec.structs import replace

from ledger.admission.commands import refuse
from ledger.admission.facts import Facts, Sender
from ledger.admission.lookups import POOL_ID, Lookups
from ledger.store.mapper import event_of
from projections import events
from projections.events.codec import player_fields

VOIDABLE = ("game", "tally", "tournament", "opening")


class Command(msgspec.Struct, gc=False):
    """A command in both of its forms, with what it refers to."""

    sent: Any  # with ids, for messages
    event: Any  # with numbers, as it would be stored
    sender: Sender
    newcomers: Sequence[str] = ()  # ids that nobody has yet. The event has the next free numbers for them, in order
    target: Any = None  # the stored event that it replaces, strikes or takes back
    label: str | None = None  # the display name that the player has now


def no_pool_key(own_pools: Sequence[str]) -> str:
    """A limited key has ids of its own for events with no pool, so that it cannot take one that an admin may need."""
    return events.pool_key("", own_pools[0]) if own_pools else ""


class Resolver:
    """For one sender's commands, once `lookups` has fetched what they name."""

    def __init__(self, lookups: Lookups, sender: Sender) -> None:
        self.lookups, self.log, self.sender = lookups, lookups.log, sender

    def resolve(self, sent: Any, facts: Facts) -> Command:
        if type(sent) is events.Game:
            return self._game(sent, facts)
        newcomers: list[str] = []
        changes: dict[str, Any] = {"pool": self._key(sent, facts)}
        for field, is_many in player_fields(sent.__class__):
            named = getattr(sent, field)
            numbers = self._numbered(named if is_many else [named], newcomers, facts)
            changes[field] = numbers if is_many else numbers[0]
        command = Command(sent, replace(sent, **changes), self.sender, newcomers)
        match command.event:
            case events.NewPool():
                command.event = replace(command.event, id=POOL_ID)
            case events.Tally() as tally:  # sorted, so that the order of a JSON object's keys is no part of the content
                votes = sorted(zip(tally.moves, tally.players, strict=True))
                command.event = replace(tally, moves=tuple(m for m, _ in votes), players=tuple(p for _, p in votes))
            case events.Strike():
                self._find_struck(command, facts)
            case events.Undo():
                command.target = next(map(event_of, self.log.at_positions([sent.target])), None)
            case events.DisplayName():
                command.label = self.lookups.labels.get(command.event.player)
        return command

    def _game(self, sent: events.Game[str], facts: Facts) -> Command:
        newcomers: list[str] = []
        key = facts.pool(sent.pool).key
        game = replace(sent, pool=key, players=self._numbered(sent.players, newcomers, facts), guests=None)
        if sent.replaces is None:
            return Command(sent, game, self.sender, newcomers)
        old = self.lookups.stored(key, sent.replaces)
        if not isinstance(old, events.Game):
            refuse("replaces", f"the pool {sent.pool!r} has no game {sent.replaces!r}")
        game = replace(game, replaces=old.position, order=old.order or old.position)
        return Command(
            sent, replace(game, at=old.at, day=old.day) if sent.undated else game, self.sender, newcomers, old
        )

    def _numbered(self, names: Sequence[str], newcomers: list[str], facts: Facts) -> tuple[int, ...]:
        numbers = self.lookups.numbers
        try:
            return tuple(map(numbers.__getitem__, names))
        except KeyError:
            newcomers += dict.fromkeys(name for name in names if name not in numbers and name not in newcomers)
            free = {name: facts.players + place for place, name in enumerate(newcomers, 1)}
            return tuple(numbers.get(name) or free[name] for name in names)

    def _key(self, sent: events.Event, facts: Facts) -> str:
        if not sent.pool:
            return no_pool_key(self.sender.pools)
        if isinstance(sent, events.NewPool) and not facts.find_pool(sent.pool):
            undone = facts.undone_keys(sent.pool)
            return events.pool_key(sent.pool, len(undone) + 1) if undone else sent.pool
        return facts.pool(sent.pool).key

    def _find_struck(self, command: Command, facts: Facts) -> None:
        sent, strike = command.sent, replace(command.event, target=None, batch=None)
        if sent.batch:
            if sent.pool or sent.target:
                refuse("batch", "give either `batch`, or `pool` and `target`")
            first, last = self._batch_with(sent.batch, facts)
        else:
            if not sent.pool or not sent.target:
                refuse("target" if sent.pool else "pool", "is missing")
            if (target := self.lookups.stored(strike.pool, sent.target)) is None:
                refuse("target", f"the pool {sent.pool!r} has no event {sent.target!r}")
            command.target, first, last = target, target.position, target.position
        command.event = replace(strike, first=first, last=last)

    def _batch_with(self, position: int, facts: Facts) -> tuple[int, int]:
        """The batch's positions, from the first of those that a void can take back."""
        if position > (end := facts.state.position):
            refuse("batch", f"the log ends at position {end}")
        first, last = self.log.batch_with(position, end, facts.state.decisions.repairs)
        found = self.log.rows(first - 1, last, topics=(*VOIDABLE, "import", "void", "unvoid", "merge"), limit=1)
        if not self.log.rows(first - 1, last, topics=(*VOIDABLE, "import"), limit=1):
            refuse("batch", f"the batch of positions {first} to {last} has no result or opening")
        return found[0].position, last
