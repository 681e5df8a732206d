"""What the log and the table of names say of a chunk of commands, fetched in a query or two."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from itertools import compress, repeat
from operator import not_
from typing import Any

import numpy as np

from ledger.admission.facts import Facts
from ledger.store.errors import Damaged
from ledger.store.mapper import event_of
from ledger.store.names import Names
from ledger.store.recorder import LogRow
from projections import events

POOL_ID = "@pool"
_SLOTS = 2**24


class Lookups:
    """For one batch, or for several short ones of one commit. It is of no use after any of them is refused."""

    def __init__(self, names: Names, no_pool_keys: Collection[str]) -> None:
        self.names, self.log, self._no_pool_keys = names, names.log, no_pool_keys
        # By pool key and id: those that the chunk names or adds.
        self.rows: defaultdict[str, dict[str | None, LogRow]] = defaultdict(dict)
        self.numbers: dict[str, int] = {}  # the same for players. A small table stays in the processor's cache
        self._all_numbers: dict[str, int] = {}
        self.labels: dict[int, str] = {}
        self._new_pools: set[str] = set()
        self._new_ids = _IdsMet()

    def fetch(self, commands: Sequence[Any], facts: Facts) -> None:
        """The events of the chunk before need not be in the database yet. All earlier ones must be."""
        ids: dict[str, list[str]] = defaultdict(list)
        players: list[str] = []
        named: list[str] = []
        for command in commands:
            if type(command) is events.Game:
                players += command.players
            else:
                players += events.players_in(command)
                if type(command) is events.DisplayName:
                    named.append(command.player)
            if id := POOL_ID if type(command) is events.NewPool else command.id:
                ids[command.pool].append(id)
        self._fetch_rows(ids, facts)
        self._fetch_numbers(players, facts)
        if named:
            stored = self.names.labels_of([self.numbers.get(name, 0) for name in named])
            self.labels = {row.player or 0: row.name for row in stored} | self.labels

    def note(self, event: events.Event, row: LogRow) -> None:
        """Lets later commands refer to an event that has been admitted."""
        self.rows[row.pool][row.id] = row
        if type(event) is events.Player:
            self.numbers[event.name] = self._all_numbers[event.name] = event.player
        elif type(event) is events.DisplayName:
            self.labels[event.player] = event.name

    def stored(self, key: str, id: str) -> events.Event | None:
        row = self.rows[key].get(id) or self.log.with_id(key, id)
        return event_of(row) if row else None

    def _fetch_rows(self, ids: dict[str, list[str]], facts: Facts) -> None:
        before, self.rows = self.rows, defaultdict(dict)
        for name, own in ids.items():
            if name and not facts.find_pool(name) and not facts.undone_keys(name):
                self._new_pools.add(name)
            doubtful = self._new_ids.meet(own) if name in self._new_pools else own
            for key in self._keys_of(name, facts) if doubtful else ():
                self.rows[key] = {row.id: row for row in self.log.with_ids(key, doubtful)}
                self.rows[key] |= {id: before[key][id] for id in before[key].keys() & doubtful}

    def _keys_of(self, name: str, facts: Facts) -> Iterable[str]:
        if not name:
            return self._no_pool_keys
        pool = facts.find_pool(name)
        return {pool.key if pool else name, *facts.undone_keys(name)}

    def _fetch_numbers(self, players: list[str], facts: Facts) -> None:
        numbers = list(map(self._all_numbers.get, players, repeat(0)))
        self.numbers = dict(compress(zip(players, numbers, strict=True), numbers))
        for name, (player, guest) in self.names.find(set(compress(players, map(not_, numbers)))).items():
            if 1 <= player <= facts.players:
                self.numbers[name] = self._all_numbers[name] = player
            elif guest is not None:  # an event that named such a number would stay for good
                raise Damaged(f"the table of names gives {name!r} a number that no player has")


class _IdsMet:
    """A Bloom filter with one hash. A new pool has only the ids that its batch gave it, so few need looking up."""

    def __init__(self) -> None:
        self._is_taken: np.ndarray[Any, Any] | None = None

    def meet(self, ids: list[str]) -> list[str]:
        """Returns those that it may have met before."""
        if self._is_taken is None:
            self._is_taken = np.zeros(_SLOTS, bool)
        slots = np.fromiter(map(hash, ids), np.int64, len(ids)) % _SLOTS
        doubtful = [ids[index] for index in np.flatnonzero(self._is_taken[slots])]
        self._is_taken[slots] = True
        return doubtful
