"""What the log and the table of names say of some commands, fetched in a query or two."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import filterfalse, repeat
from typing import Any

from ledger.admission.batch_state import BatchState
from ledger.store.errors import Damaged
from ledger.store.mapper import event_of
from ledger.store.names import Names
from ledger.store.recorder import LogRow, LogRun
from projections import events
from projections.events.runs import Games

POOL_ID = "@pool"
# For each id: its row, or the new run of games that has the row, or None if the id is known to be free.
RowsById = dict[str | None, LogRow | LogRun | None]


class Lookups:
    """The batches of a commit share one. It notes what they add, so it is of no more use once one is taken back."""

    def __init__(self, names: Names, current: BatchState) -> None:
        self.names = names
        self.log = names.log
        self._had_players = current.players > 0  # a ledger's first import need look up no name
        self.rows: defaultdict[str, RowsById] = defaultdict(dict)  # by pool key
        self.numbers: dict[str, int] = {}
        self.labels: dict[int, str] = {}

    def fetch(
        self, commands: Iterable[Any], current: BatchState, no_pool_key: str = "", *, forget_others: bool = False
    ) -> None:
        """Asks only for what it does not know yet. An event that it has noted need not be in the database.

        With `forget_others` it keeps only these commands' rows, so that a long batch takes no more memory than a chunk.
        """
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
        by_key = {key: own for name, own in ids.items() for key in (_keys_of(name, current) if name else [no_pool_key])}
        if forget_others:
            earlier, self.rows = self.rows, defaultdict(dict)
            for key, own in by_key.items():
                self.rows[key] = {id: earlier[key][id] for id in filter(earlier[key].__contains__, own)}
        for key, own in by_key.items():
            self._fetch_rows(key, own)
        if self._had_players:
            self._fetch_numbers(players, current)
        if named:
            stored = self.names.labels_of([self.numbers.get(name, 0) for name in named])
            self.labels = {row.player or 0: row.name for row in stored} | self.labels

    def note(self, event: events.Event, row: LogRow) -> None:
        """Lets later commands refer to an event that has been admitted."""
        self.rows[row.pool][row.id] = row
        if type(event) is events.DisplayName:
            self.labels[event.player] = event.name

    def note_games(self, games: Games, rows: LogRun) -> None:
        self.rows[games.pool].update(zip(games.ids, repeat(rows)))

    def row_with_id_of(self, event: events.Event | Games) -> LogRow | None:
        """The stored event that has this one's id. The games of a longer run are known to be new."""
        id = event.ids[0] if isinstance(event, Games) else event.id
        return self._row(event.pool, id) if id else None

    def are_free(self, key: str, ids: Sequence[str]) -> bool:
        """Whether they all differ, and no event has any of them."""
        return len(set(ids)) == len(ids) and not any(map(self.rows[key].get, ids))

    def stored(self, key: str, id: str) -> events.Event | None:
        row = self._row(key, id) or self.log.with_id(key, id)
        return event_of(row) if row else None

    def _row(self, key: str, id: str) -> LogRow | None:
        found = self.rows[key].get(id)
        return found.by_id[id] if isinstance(found, LogRun) else found

    def _fetch_rows(self, key: str, ids: list[str]) -> None:
        rows = self.rows[key]
        if wanted := list(filterfalse(rows.__contains__, ids)):
            rows.update(zip(wanted, repeat(None)))
            rows.update((row.id, row) for row in self.log.with_ids(key, wanted))

    def _fetch_numbers(self, players: list[str], current: BatchState) -> None:
        wanted = set(filterfalse(self.numbers.__contains__, players))
        for name, (player, guest) in self.names.find(wanted).items() if wanted else ():
            if 1 <= player <= current.players:
                self.numbers[name] = player
            elif guest is not None:  # an event that named such a number would stay for good
                raise Damaged(f"the table of names gives {name!r} a number that no player has")


def _keys_of(name: str, current: BatchState) -> set[str]:
    pool = current.find_pool(name)
    return {pool.key if pool else name, *current.undone_keys(name)}
