"""Checks of a log that need no replay: positions, hashes, ids and the directory. An audit and a restore share them."""

from collections.abc import Iterable
from dataclasses import dataclass

from ledger.store.chain import Head, commitment, link
from ledger.store.errors import Damaged
from ledger.store.log import event_of
from ledger.store.names import NameRow
from ledger.store.recorder import LogRow, checked_row
from projections import events
from projections.errors import LedgerError

MAX_FAULTS = 100
_READ_IN_FULL = {"ledger", "player", "rename", "erase", "seal"}


@dataclass(frozen=True, slots=True)
class Fault:
    position: int | None
    problem: str

    def __str__(self) -> str:
        return self.problem if self.position is None else f"position {self.position}: {self.problem}"


class Verifier:
    """Give it each row in order, and then the names."""

    def __init__(self) -> None:
        self.head = Head()
        self.faults: list[Fault] = []
        self.seals: list[events.Seal] = []
        self.guests: dict[int, bool] = {}
        self._namings: list[events.Player | events.Rename] = []
        self._erased_at: dict[int, int] = {}

    def fail(self, position: int | None, problem: str) -> None:
        if len(self.faults) < MAX_FAULTS:
            self.faults.append(Fault(position, problem))

    def check(self, row: LogRow) -> None:
        position, previous = row.position, self.head
        fields = (position, row.topic, row.pool, row.id, row.recorded, row.by, row.state)
        if position != previous.position + 1:
            self.fail(previous.position + 1, f"the event is missing: the next one is at {position}")
        elif link(previous.hash, *fields) != row.hash or row.id == "":
            self.fail(position, "the hash does not match the event and the one before it")
        elif "\n" in f"{row.pool}{row.id}{row.by}":
            self.fail(position, "a field holds a line feed, so the hash could stand for another event")
        elif not isinstance(row.recorded, int) or row.recorded < previous.recorded:
            self.fail(position, "it was recorded before the event that it follows")
        elif row.topic not in events.TOPICS or (row.topic == "ledger") != (position == 1):
            self.fail(position, f"an event of type {row.topic!r} cannot be here")
        self.head = Head(position, row.hash, row.recorded if isinstance(row.recorded, int) else 0)
        if row.topic in _READ_IN_FULL:
            try:
                self._note(event_of(checked_row(row)))
            except LedgerError as error:
                self.fail(position, error.what if isinstance(error, Damaged) else str(error))

    def _note(self, event: events.Event) -> None:
        if isinstance(event, events.Player):
            self.guests[event.player] = event.guest
        if isinstance(event, events.Player | events.Rename):
            self._namings.append(event)
        elif isinstance(event, events.Erase):
            self._erased_at |= dict.fromkeys(event.players, event.position)
        elif isinstance(event, events.Seal):
            self.seals.append(event)

    def check_names(self, rows: Iterable[NameRow]) -> None:
        unclaimed = {row.position: row for row in rows}
        for event in self._namings:
            row = unclaimed.pop(event.position, None)
            if event.position < self._erased_at.get(event.player, 0):
                if row:
                    self.fail(event.position, f"player {event.player} was erased, but still has a name")
            elif row is None:
                self.fail(event.position, f"the name of player {event.player} is missing, and was not erased")
            elif (row.player, row.guest, commitment(row.salt, row.name)) != (
                event.player,
                self.guests.get(event.player),
                event.commitment,
            ):
                self.fail(event.position, f"the directory's entry for player {event.player} is not the one recorded")
        for position in unclaimed:
            self.fail(position, "the directory has a name that no event records")
