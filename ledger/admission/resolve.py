"""Step one: from the ids in a command to the log's numbers. It looks things up, and changes nothing."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

import msgspec
from msgspec.structs import replace

from ledger.admission.commands import refuse
from ledger.admission.facts import Facts, Sender
from ledger.store.errors import Damaged
from ledger.store.mapper import event_of
from ledger.store.names import Names
from ledger.store.recorder import LogRow
from projections import events
from projections.events.codec import player_fields

POOL_ID = "@pool"
VOIDABLE = ("game", "tally", "tournament", "opening")


class Command(msgspec.Struct, gc=False):
    """A command in both of its forms, with what it refers to."""

    sent: Any  # with ids, for messages
    event: Any  # with numbers, as it would be stored
    sender: Sender
    newcomers: Sequence[str] = ()  # ids that nobody has yet. The event has the next free numbers for them, in order
    target: Any = None  # the stored event that it replaces, strikes or takes back
    label: str | None = None  # the display name that the player has now


class Resolver:
    """Lookups for one batch. `prepare` fetches what a chunk of commands needs in a query or two."""

    def __init__(self, names: Names, sender: Sender) -> None:
        self.names, self.log, self.sender = names, names.log, sender
        self.rows: dict[tuple[str, str | None], LogRow] = {}  # by pool key and id: those that the chunk names or adds
        self.labels: dict[int, str] = {}
        self._numbers: dict[str, int] = {}
        # A limited key has ids of its own for events with no pool, so that it cannot take one that an admin may need.
        self._no_pool = events.pool_key("", sender.pools[0]) if sender.pools else ""

    def prepare(self, commands: Sequence[Any], facts: Facts) -> None:
        ids, players = defaultdict(list), set[str]()
        for command in commands:
            if id := POOL_ID if type(command) is events.NewPool else command.id:
                ids[command.pool].append(id)
            players.update(command.players if type(command) is events.Game else events.players_in(command))
        self.rows = {}
        for name, own in ids.items():
            for key in self._keys_of(name, facts):
                self.rows.update(((key, row.id), row) for row in self.log.with_ids(key, own))
        self._learn(players.difference(self._numbers), facts)
        if named := [
            self._numbers.get(command.player, 0) for command in commands if type(command) is events.DisplayName
        ]:
            self.labels = {row.player or 0: row.name for row in self.names.labels_of(named)}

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
                command.label = self.labels.get(command.event.player)
        return command

    def note(self, event: events.Event, row: LogRow) -> None:
        """Lets the rest of the batch refer to an event that has been admitted."""
        self.rows[row.pool, row.id] = row
        if isinstance(event, events.Player):
            self._numbers[event.name] = event.player
        elif isinstance(event, events.DisplayName):
            self.labels[event.player] = event.name

    def stored(self, key: str, id: str) -> events.Event | None:
        row = self.rows.get((key, id)) or self.log.with_id(key, id)
        return event_of(row) if row else None

    def _game(self, sent: events.Game[str], facts: Facts) -> Command:
        key, newcomers = facts.pool(sent.pool).key, list[str]()
        game = replace(sent, pool=key, players=self._numbered(sent.players, newcomers, facts), guests=None)
        if sent.replaces is None:
            return Command(sent, game, self.sender, newcomers)
        old = self.stored(key, sent.replaces)
        if not isinstance(old, events.Game):
            refuse("replaces", f"the pool {sent.pool!r} has no game {sent.replaces!r}")
        game = replace(game, replaces=old.position, order=old.order or old.position)
        return Command(
            sent, replace(game, at=old.at, day=old.day) if sent.undated else game, self.sender, newcomers, old
        )

    def _numbered(self, names: Sequence[str], newcomers: list[str], facts: Facts) -> tuple[int, ...]:
        try:
            return tuple(map(self._numbers.__getitem__, names))
        except KeyError:
            newcomers += dict.fromkeys(name for name in names if name not in self._numbers and name not in newcomers)
            free = {name: facts.players + place for place, name in enumerate(newcomers, 1)}
            return tuple(self._numbers.get(name) or free[name] for name in names)

    def _key(self, sent: events.Event, facts: Facts) -> str:
        if not sent.pool:
            return self._no_pool
        if isinstance(sent, events.NewPool) and not facts.find_pool(sent.pool):
            undone = facts.undone_keys(sent.pool)
            return events.pool_key(sent.pool, len(undone) + 1) if undone else sent.pool
        return facts.pool(sent.pool).key

    def _keys_of(self, name: str, facts: Facts) -> Iterable[str]:
        if not name:
            return [self._no_pool]
        pool = facts.find_pool(name)
        return {pool.key if pool else name, *facts.undone_keys(name)}

    def _learn(self, players: set[str], facts: Facts) -> None:
        for name, (player, guest) in self.names.find(players).items():
            if 1 <= player <= facts.players:
                self._numbers[name] = player
            elif guest is not None:  # an event that named such a number would stay for good
                raise Damaged(f"the table of names gives {name!r} a number that no player has")

    def _find_struck(self, command: Command, facts: Facts) -> None:
        sent, strike = command.sent, replace(command.event, target=None, batch=None)
        if sent.batch:
            if sent.pool or sent.target:
                refuse("batch", "give either `batch`, or `pool` and `target`")
            first, last = self._batch_with(sent.batch, facts)
        else:
            if not sent.pool or not sent.target:
                refuse("target" if sent.pool else "pool", "is missing")
            if (target := self.stored(strike.pool, sent.target)) is None:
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
