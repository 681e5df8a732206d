"""What the log and the table of names say of a chunk of commands, fetched in a query or two."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import filterfalse
from typing import Any

from ledger.admission.batch_state import BatchState
from ledger.store.errors import Damaged
from ledger.store.mapper import event_of
from ledger.store.names import Names
from ledger.store.recorder import LogRow
from projections import events
from projections.events.runs import Games

POOL_ID = "@pool"


class SharedLookups:
    """A commit may hold dozens of senders' games. This asks about them all at once, so that no batch need ask.

    It only spares queries: a batch looks up for itself whatever is not here.
    """

    def __init__(self, names: Names, sent: Iterable[Any], current: BatchState) -> None:
        players: set[str] = set()
        self.free_ids: defaultdict[str, set[str]] = defaultdict(set)  # by pool key. Each serves the first who asks
        for game in sent:
            match game:
                case {"type": "game", "pool": str(name), "id": id, "players": list(seats)} if _is_plain(id):
                    if pool := current.find_pool(name):
                        self.free_ids[pool.key].add(id)
                    players.update(seat["id"] for seat in seats if isinstance(seat, dict) and _is_plain(seat.get("id")))
        for key, ids in self.free_ids.items():
            ids.difference_update(row.id for row in names.log.with_ids(key, list(ids)))
        found = names.find(players)
        self.numbers = {name: known.player for name, known in found.items() if 1 <= known.player <= current.players}


def _is_plain(id: object) -> bool:
    """Whether a database can be asked about it, although its form has not been checked."""
    return isinstance(id, str) and id.isprintable()


class Lookups:
    """For one batch."""

    def __init__(self, names: Names, shared: SharedLookups, no_pool_key: str, *, has_players: bool) -> None:
        self._shared = shared
        self.names = names
        self.log = names.log
        self._no_pool_key = no_pool_key
        self._has_players = has_players  # from before the batch. A ledger's first import need look up no name
        # By pool key and id: those that the chunk names or adds.
        self.rows: defaultdict[str, dict[str | None, LogRow]] = defaultdict(dict)
        self.numbers: dict[str, int] = {}  # of the players that the batch has named so far
        self.labels: dict[int, str] = {}

    def fetch(self, commands: Sequence[Any], current: BatchState) -> None:
        """The events of the chunk before need not be in the database yet. All earlier ones must be."""
        ids: dict[str, list[str]] = defaultdict(list)
        players: list[str] = []
        named: list[str] = []
        for command in commands:
            if type(command) is Games:
                players += command.players
                ids[command.pool] += command.ids
                continue
            players += events.players_in(command)
            if type(command) is events.DisplayName:
                named.append(command.player)
            if id := POOL_ID if type(command) is events.NewPool else command.id:
                ids[command.pool].append(id)
        self._fetch_rows(ids, current)
        if self._has_players:
            self._fetch_numbers(players, current)
        if named:
            stored = self.names.labels_of([self.numbers.get(name, 0) for name in named])
            self.labels = {row.player or 0: row.name for row in stored} | self.labels

    def note(self, event: events.Event, row: LogRow) -> None:
        """Lets later commands refer to an event that has been admitted."""
        self.rows[row.pool][row.id] = row
        if type(event) is events.DisplayName:
            self.labels[event.player] = event.name

    def note_games(self, games: Games, rows: Sequence[LogRow]) -> None:
        self.rows[games.pool].update(zip(games.ids, rows, strict=True))

    def row_with_id_of(self, event: events.Event | Games) -> LogRow | None:
        """The stored event that has this one's id. The games of a longer run are known to be new."""
        id = event.ids[0] if isinstance(event, Games) else event.id
        return self.rows[event.pool].get(id) if id else None

    def stored(self, key: str, id: str) -> events.Event | None:
        row = self.rows[key].get(id) or self.log.with_id(key, id)
        return event_of(row) if row else None

    def _fetch_rows(self, ids: dict[str, list[str]], current: BatchState) -> None:
        before = self.rows
        self.rows = defaultdict(dict)
        for name, own in ids.items():
            for key in self._keys_of(name, current) if own else ():
                free = self._shared.free_ids[key]
                if not free.issuperset(own):
                    self.rows[key] = {row.id: row for row in self.log.with_ids(key, own)}
                if free:
                    free.difference_update(own)
                self.rows[key] |= {id: before[key][id] for id in before[key].keys() & own}

    def _keys_of(self, name: str, current: BatchState) -> Iterable[str]:
        if not name:
            return [self._no_pool_key]
        pool = current.find_pool(name)
        return {pool.key if pool else name, *current.undone_keys(name)}

    def _fetch_numbers(self, players: list[str], current: BatchState) -> None:
        if shared := self._shared.numbers:
            self.numbers.update((name, shared[name]) for name in players if name in shared)
        wanted = set(filterfalse(self.numbers.__contains__, players))
        for name, (player, guest) in self.names.find(wanted).items():
            if 1 <= player <= current.players:
                self.numbers[name] = player
            elif guest is not None:  # an event that named such a number would stay for good
                raise Damaged(f"the table of names gives {name!r} a number that no player has")
