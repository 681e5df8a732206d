"""Adding events to the end of the chain, inside a transaction that holds the write lock."""

import secrets
import time
from typing import Any, NamedTuple

import orjson

from ledger.store.chain import Head, commitment, link
from ledger.store.names import NameRow, Names
from ledger.store.recorder import LogRow, Recorder
from ledger.store.session import Session
from projections.errors import LedgerError

MAX_POSITION = 2**31 - 1  # the columns in memory hold positions in 32 bits


def now() -> int:
    return time.time_ns() // 1000


class Tip(NamedTuple):
    """What the next event builds on."""

    head: Head
    day: int | None
    players: int


class BatchWriter:
    """Writes one batch. Its events share a recording time, later than any before, and that marks them as a batch."""

    def __init__(self, session: Session, tip: Tip, by: str) -> None:
        self.session, self.by = session, by
        self.position, self.hash, self.day, self.players = tip.head.position, tip.head.hash, tip.day, tip.players
        self.now = now()
        self.recorded = max(self.now, tip.head.recorded + 1)
        self._rows: list[LogRow] = []
        self._names: list[NameRow] = []
        self._has_savepoint = False

    @property
    def tip(self) -> Tip:
        return Tip(Head(self.position, self.hash, self.recorded), self.day, self.players)

    def add(self, topic: str, state: dict[str, Any], pool: str = "", id: str | None = None) -> LogRow:
        self.position = position = self.position + 1
        text = orjson.dumps(state).decode()
        self.hash = digest = link(self.hash, position, topic, pool, id, self.recorded, self.by, text)
        self._rows.append(row := LogRow(position, topic, pool, id, self.recorded, self.by, text, digest))
        return row

    def open_day(self, day: int) -> None:
        if self.day is None or day > self.day:
            self.day = day
            self.add("tick", {"day": day})

    def enrol(self, name: str, guest: bool) -> int:
        self.players += 1
        self.commit_to_name("player", self.players, name, guest, {"guest": True} if guest else {})
        return self.players

    def commit_to_name(self, topic: str, player: int, name: str, guest: bool, state: dict[str, Any]) -> None:
        salt = secrets.token_hex(16)
        self.add(topic, {"player": player, "commitment": commitment(salt, name), **state})
        self._names.append(NameRow(self.position, player, name, salt, guest))

    def flush(self) -> None:
        """Inserts what there is so far, so that queries see it, in a way that `take_back` can undo."""
        if not self._has_savepoint:
            self.session.savepoint()
            self._has_savepoint = True
        self._insert()

    def take_back(self) -> None:
        if self._has_savepoint:
            self.session.roll_back_to_savepoint()

    def finish(self) -> None:
        """Most batches insert nothing until here, and so need no savepoint."""
        self._insert()
        if self._has_savepoint:
            self.session.release_savepoint()

    def _insert(self) -> None:
        if self.position > MAX_POSITION:
            raise LedgerError(f"a ledger holds at most {MAX_POSITION:,} events")
        Recorder(self.session).insert(self._rows)
        Names(self.session).add(self._names)
        self._rows, self._names = [], []
