"""Adding events to the end of the chain, inside a transaction that holds the write lock."""

import time
from collections.abc import Iterable, Sequence
from itertools import count, repeat

from msgspec.structs import replace

from ledger.store.chain import Head, commitment, links, salts
from ledger.store.names import LabelRow, NameRow, Names
from ledger.store.pages import BULK_FROM
from ledger.store.recorder import LogRow
from ledger.store.upgrading import upgrade_of
from projections import events
from projections.events.codec import state_text
from projections.events.runs import Games
from projections.state.ledger_state import LedgerState


def now() -> int:
    return time.time_ns() // 1000


class BatchWriter:
    """Writes one batch. Its events share a recording time, later than any before, and that marks them as a batch."""

    def __init__(self, names: Names, head: Head, state: LedgerState, by: str) -> None:
        self.names, self.by, self._state = names, by, state
        self.position, self.hash, self.last_recorded = head
        self.now = now()
        self.recorded = max(self.now, head.recorded + 1)
        self.format = state.format
        self.written: list[events.Event] | None = []  # as they would be read back; None once they are many
        self._rows: list[LogRow] = []
        self._names: list[NameRow] = []
        self._labels: list[LabelRow] = []
        self._has_savepoint, self._salts = False, salts()

    @property
    def head(self) -> Head:
        return Head(self.position, self.hash, self.recorded)

    def add(self, event: events.Event) -> LogRow:
        """Any event but a game or a player."""
        self._upgrade(needs_event=not isinstance(event, events.Settings))
        if isinstance(event, events.Naming):
            event = self._committed_to_name(event)
        id = event.id or (None if event.sender == "ledger" else f"@{self.position + 1}")
        (row,) = rows = self._chained(event.topic, event.pool, [id], [state_text(event)])
        self._remember([event], rows)
        return row

    def add_players(self, players: Sequence[events.Player]) -> None:
        self._upgrade(needs_event=True)
        committed = []
        for position, player, salt in zip(count(self.position + 1), players, self._salts):
            self._names.append(NameRow(position, player.player, player.name, salt, player.guest))
            committed.append(replace(player, name="", commitment=commitment(salt, player.name)))
        states = list(map(state_text, committed))
        self._remember(committed, self._chained(events.Player.topic, "", [None] * len(players), states))

    def add_games(self, games: Games) -> list[LogRow]:
        self._upgrade(needs_event=True)
        rows = self._chained(events.Game.topic, games.pool, games.ids, games.state_texts())
        self._remember(map(games.game, range(len(games))), rows)
        return rows

    def fall_back_to_now(self) -> None:
        """For a repair of the clock, which is the one event at which the recording time may fall."""
        self._upgrade(needs_event=True)
        self.recorded = self.now

    def flush(self) -> None:
        """Inserts what there is so far, so that queries see it, in a way that `take_back` can undo."""
        self._keep_savepoint()
        self._insert()

    def flush_names(self) -> None:
        if self._names or self._labels:
            self.flush()

    def take_back(self) -> None:
        if self._has_savepoint:
            self.names.session.roll_back_to_savepoint()

    def finish(self) -> None:
        """Most batches insert nothing until here, and so need no savepoint."""
        self._insert()
        if self._has_savepoint:
            self.names.session.release_savepoint()

    def _chained(self, topic: str, pool: str, ids: Sequence[str | None], states: Sequence[str]) -> list[LogRow]:
        first, recorded, by = self.position + 1, self.recorded, self.by
        hashes = links(self.hash, first, topic, pool, ids, recorded, by, states)
        columns = count(first), repeat(topic), repeat(pool), ids, repeat(recorded), repeat(by), states, hashes
        rows = list(map(LogRow, *columns))
        self.position, self.hash = rows[-1].position, rows[-1].hash
        self._rows += rows
        return rows

    def _remember(self, added: Iterable[events.Event], rows: list[LogRow]) -> None:
        if self.written is None or len(self.written) + len(rows) >= BULK_FROM:
            self.written = None
            return
        for event, row in zip(added, rows, strict=True):
            self.written.append(replace(event, position=row.position, recorded=row.recorded, by=row.by, id=row.id))

    def _upgrade(self, *, needs_event: bool) -> None:
        """A ledger's first event, and its first in a new format, says so."""
        if self.format >= events.FORMAT_VERSION:
            return
        self.format = events.FORMAT_VERSION
        self._keep_savepoint()
        self.names.upgrade_tables()
        if needs_event or self.position:
            for event in upgrade_of(self._state):
                self.add(event)

    def _committed_to_name(self, event: events.Naming) -> events.Event:
        position, salt = self.position + 1, next(self._salts)
        if isinstance(event, events.Rename):
            guest = bool(self._state.players[event.player - 1]["guest"])
            self._names.append(NameRow(position, event.player, event.name, salt, guest))
        else:
            self._labels.append(LabelRow(position, getattr(event, "player", None), event.name, salt))
        return replace(event, name="", commitment=commitment(salt, event.name))

    def _keep_savepoint(self) -> None:
        if not self._has_savepoint:
            self.names.session.savepoint()
            self._has_savepoint = True

    def _insert(self) -> None:
        self.names.add(self._names)
        self.names.add_labels(self._labels)
        self.names.log.insert_events(self._rows)
        self._rows, self._names, self._labels = [], [], []
