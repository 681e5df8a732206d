"""Step one: from the ids in a command to the log's numbers. It looks things up, and changes nothing."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import msgspec
from msgspec.structs import replace

from ledger.admission.batch_state import BatchState, Origin
from ledger.admission.commands import refuse
from ledger.admission.lookups import POOL_ID, Lookups
from ledger.store.mapper import event_of
from projections import events
from projections.events.codec import player_fields
from projections.events.runs import Games, Newcomers

VOIDABLE = ("game", "tally", "tournament", "opening", "adjustment")
Decided = events.Event | Games | Newcomers  # what a command leads to


class Claim(NamedTuple):
    """A game's word on whether one of its players is a guest."""

    name: str
    player: int
    is_guest: bool


class Command(msgspec.Struct, gc=False):
    """A command as it was sent and as it would be stored, with what it refers to."""

    sent: Any  # with ids, for messages
    event: Any  # with numbers, as it would be stored
    origin: Origin
    newcomers: dict[str, int]  # the ids that nobody has yet, with the next free numbers, which the event uses
    target: Any = None  # the stored event that it replaces, strikes or takes back
    label: str | None = None  # the display name that the player has now
    claims: Sequence[Claim] = ()


def no_pool_key(own_pools: Sequence[str]) -> str:
    """A limited key has ids of its own for events with no pool, so that it cannot take one that an admin may need."""
    return events.pool_key("", own_pools[0]) if own_pools else ""


def needs_its_own_turn(terms: events.Game[str]) -> bool:
    """Whether what such a game means depends on the games just before it."""
    return terms.replaces is not None or terms.guests is not None


class Resolver:
    """For one sender's commands, once `lookups` has fetched what they name."""

    def __init__(self, lookups: Lookups, origin: Origin) -> None:
        self.lookups = lookups
        self.log = lookups.log
        self.origin = origin

    def resolve(self, sent: Any, current: BatchState) -> Command:
        if type(sent) is Games:
            return self._games(sent, current)
        newcomers: dict[str, int] = {}
        changes: dict[str, Any] = {"pool": self._key(sent, current)}
        for field, is_many in player_fields(sent.__class__):
            named = getattr(sent, field)
            numbers = self._numbered(named if is_many else [named], newcomers, current)
            changes[field] = numbers if is_many else numbers[0]
        command = Command(sent, replace(sent, **changes), self.origin, newcomers)
        match command.event:
            case events.NewPool():
                command.event = replace(command.event, id=POOL_ID)
            case events.Tally() as tally:  # sorted, so that the order of a JSON object's keys is no part of the content
                votes = sorted(zip(tally.moves, tally.players, strict=True))
                command.event = replace(tally, moves=tuple(m for m, _ in votes), players=tuple(p for _, p in votes))
            case events.Strike():
                self._find_struck(command, current)
            case events.Undo():
                command.target = next(map(event_of, self.log.at_positions([sent.target])), None)
            case events.DisplayName():
                command.label = self.lookups.labels.get(command.event.player)
        return command

    def _games(self, sent: Games[str], current: BatchState) -> Command:
        newcomers: dict[str, int] = {}
        games = sent.numbered(current.pool(sent.pool).key, self._numbered(sent.players, newcomers, current))
        command = Command(sent, games, self.origin, newcomers)
        if needs_its_own_turn(sent.terms[0]):
            self._resolve_terms(command)
        return command

    def _resolve_terms(self, command: Command) -> None:
        """For a game that replaces another, or says who is a guest. It is alone in its run."""
        sent = command.sent.first()
        games = command.event
        seats = zip(sent.players, games.first().players, sent.guests or (), strict=False)
        command.claims = [Claim(*seat) for seat in seats if seat[-1] is not None]
        terms = replace(sent, guests=None)
        if sent.replaces is not None:
            command.target = old = self.lookups.stored(games.pool, sent.replaces)
            if not isinstance(old, events.Game):
                refuse("replaces", f"the pool {sent.pool!r} has no game {sent.replaces!r}")
            terms = replace(terms, replaces=old.position, order=old.order or old.position)
            if sent.undated:
                games.moments, games.days = [old.at], [old.day]
        games.terms = [terms]

    def _numbered(self, names: Sequence[str], newcomers: dict[str, int], current: BatchState) -> tuple[int, ...]:
        """Adds those that have no number to the newcomers."""
        first_free = current.players + 1
        known = zip(names, map(self.lookups.numbers.get, names), strict=True)
        return tuple([number or newcomers.setdefault(name, first_free + len(newcomers)) for name, number in known])

    def _key(self, sent: events.Event, current: BatchState) -> str:
        if not sent.pool:
            return no_pool_key(self.origin.pools)
        if isinstance(sent, events.NewPool) and not current.find_pool(sent.pool):
            undone = current.undone_keys(sent.pool)
            return events.pool_key(sent.pool, len(undone) + 1) if undone else sent.pool
        if isinstance(sent, events.Rerate) and (pool := current.find_pool(sent.pool)):
            return pool.key  # even if its plug-in is missing or has changed, since this is the way to mend that
        return current.pool(sent.pool).key

    def _find_struck(self, command: Command, current: BatchState) -> None:
        sent = command.sent
        strike = replace(command.event, target=None, batch=None)
        if sent.batch:
            if sent.pool or sent.target:
                refuse("batch", "give either `batch`, or `pool` and `target`")
            first, last = self._batch_with(sent.batch, current)
        else:
            if not sent.pool or not sent.target:
                refuse("target" if sent.pool else "pool", "is missing")
            if (target := self.lookups.stored(strike.pool, sent.target)) is None:
                refuse("target", f"the pool {sent.pool!r} has no event {sent.target!r}")
            command.target, first, last = target, target.position, target.position
        command.event = replace(strike, first=first, last=last)

    def _batch_with(self, position: int, current: BatchState) -> tuple[int, int]:
        """The batch's positions, from the first of those that a void can take back."""
        if position > (end := current.state.position):
            refuse("batch", f"the log ends at position {end}")
        first, last = self.log.batch_with(position, end, current.state.decisions.repairs)
        found = self.log.rows(first - 1, last, topics=(*VOIDABLE, "import", "void", "unvoid", "merge"), limit=1)
        if not self.log.rows(first - 1, last, topics=(*VOIDABLE, "import"), limit=1):
            cause = f"the batch of positions {first} to {last} has no result, opening or adjustment"
            refuse("batch", f"{cause}; `undo --batch` takes back a batch of verdicts")
        return found[0].position, last
