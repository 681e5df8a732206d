"""Adding events to the end of the chain, inside a transaction that holds the write lock."""

import time
from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from ledger.store.chain import Head, commitment, links, salts
from ledger.store.inserts import Columns, columns_of
from ledger.store.names import LabelRow, NameRow, Names
from ledger.store.pages import BULK_FROM
from ledger.store.recorder import LogRow, LogRun
from ledger.store.upgrading import upgrade_of
from projections import events
from projections.events.codec import state_text
from projections.events.runs import Games, Newcomers
from projections.state.ledger_state import LedgerState


def now() -> int:
    return time.time_ns() // 1000


class BatchWriter:
    """Writes one batch. Its events share a recording time, later than any before, and that marks them as a batch."""

    def __init__(self, names: Names, head: Head, state: LedgerState, by: str, came: int | None) -> None:
        self.names = names
        self.by = by
        self._state = state
        self.position, self.hash, self.last_recorded = head
        self.now = came or now()
        self.recorded = max(self.now, head.recorded + 1)
        self.format = state.format
        self.written: list[events.Event] | None = []  # as they would be read back; None once they are many
        self._runs: list[LogRun] = []
        self._names: list[Columns] = []
        self._labels: list[LabelRow] = []
        self._has_savepoint = False

    @property
    def head(self) -> Head:
        return Head(self.position, self.hash, self.recorded)

    def add(self, event: events.Event) -> LogRow:
        """Any event but a game or a player."""
        self._upgrade(needs_event=not isinstance(event, events.Settings))
        if isinstance(event, events.Naming):
            event = self._committed_to_name(event)
        id = event.id or (None if event.sender == "ledger" else f"@{self.position + 1}")
        (row,) = self._chained([event], event.topic, event.pool, [id], [state_text(event)])
        return row

    def add_players(self, players: Newcomers) -> None:
        self._upgrade(needs_event=True)
        own_salts = salts(len(players))
        commitments = list(map(commitment, own_salts, players.names))
        states = players.state_texts(commitments)
        run = self._chained(players.each(commitments), events.Player.topic, "", [None] * len(players), states)
        self._names.append([run.positions, players.numbers, players.names, own_salts, players.guests])

    def add_games(self, games: Games) -> LogRun:
        self._upgrade(needs_event=True)
        return self._chained(games.each(), events.Game.topic, games.pool, games.ids, games.state_texts())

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

    def _chained(
        self, added: Iterable[events.Event], topic: str, pool: str, ids: Sequence[str | None], states: Sequence[str]
    ) -> LogRun:
        first = self.position + 1
        size = len(ids)
        hashes = links(self.hash, first, topic, pool, ids, self.recorded, self.by, states)
        positions = range(first, first + size)
        run = LogRun(
            [positions, [topic] * size, [pool] * size, ids, [self.recorded] * size, [self.by] * size, states, hashes]
        )
        self._runs.append(run)
        self.position, self.hash = positions[-1], hashes[-1]
        if self.written is not None and len(self.written) + size < BULK_FROM:
            for event, position, id in zip(added, positions, ids, strict=True):
                self.written.append(replace(event, position=position, recorded=self.recorded, by=self.by, id=id))
        else:
            self.written = None
        return run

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
        position = self.position + 1
        (salt,) = salts(1)
        if isinstance(event, events.Rename):
            guest = bool(self._state.players[event.player - 1]["guest"])
            self._names.append(columns_of([NameRow(position, event.player, event.name, salt, guest)]))
        else:
            self._labels.append(LabelRow(position, getattr(event, "player", None), event.name, salt))
        return replace(event, name="", commitment=commitment(salt, event.name))

    def _keep_savepoint(self) -> None:
        if not self._has_savepoint:
            self.names.session.savepoint()
            self._has_savepoint = True

    def _insert(self) -> None:
        for columns in self._names:
            self.names.add(columns)
        self.names.add_labels(self._labels)
        for run in self._runs:
            self.names.log.insert_events(run)
        self._runs, self._names, self._labels = [], [], []
