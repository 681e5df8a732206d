"""Adding events to the end of the chain, inside a transaction that holds the write lock."""

import secrets
import time

from msgspec.structs import replace

from ledger.store.chain import Head, commitment, link
from ledger.store.names import LabelRow, NameRow, Names
from ledger.store.pages import BULK_FROM
from ledger.store.recorder import LogRow
from projections import events
from projections.events.codec import state_text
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
        self._has_savepoint = False

    @property
    def head(self) -> Head:
        return Head(self.position, self.hash, self.recorded)

    def add(self, event: events.Event) -> LogRow:
        if self.format < events.FORMAT_VERSION:
            self._upgrade(needs_event=not isinstance(event, events.Settings))
        self.position = position = self.position + 1
        if type(event) is not events.Game and isinstance(event, events.Naming):  # the first test is the quicker
            event = self._committed_to_name(event)
        topic, pool, state = event.topic, event.pool, state_text(event)
        id = event.id or (None if event.sender == "ledger" else f"@{position}")
        self.hash = link(self.hash, position, topic, pool, id, self.recorded, self.by, state)
        self._rows.append(row := LogRow(position, topic, pool, id, self.recorded, self.by, state, self.hash))
        if self.written is not None:
            self.written.append(replace(event, position=position, recorded=self.recorded, by=self.by, id=id))
            self.written = self.written if len(self.written) < BULK_FROM else None
        return row

    def fall_back_to_now(self) -> None:
        """For a repair of the clock, which is the one event at which the recording time may fall."""
        if self.format < events.FORMAT_VERSION:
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

    def _upgrade(self, *, needs_event: bool) -> None:
        """A ledger's first event, and its first in a new format, says so. No earlier row or hash changes."""
        self.format = events.FORMAT_VERSION
        self._keep_savepoint()
        self.names.create_labels_table()
        if needs_event:
            self.add(events.Settings(format=self.format, timezone=self._state.timezone))

    def _committed_to_name(self, event: events.Naming) -> events.Event:
        salt = secrets.token_hex(16)
        if isinstance(event, events.Player):
            self._names.append(NameRow(self.position, event.player, event.name, salt, event.guest))
        elif isinstance(event, events.Rename):
            guest = bool(self._state.players[event.player - 1]["guest"])
            self._names.append(NameRow(self.position, event.player, event.name, salt, guest))
        else:
            self._labels.append(LabelRow(self.position, getattr(event, "player", None), event.name, salt))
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
