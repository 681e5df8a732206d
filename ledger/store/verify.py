"""Checks of a log that need no replay: positions, hashes, ids and the directory. An audit and a restore share them."""

from collections.abc import Iterable
from dataclasses import dataclass

from ledger.store.chain import Head, commitment, link
from ledger.store.directory import NameRow
from ledger.store.log import MAPPER, Entry
from ledger.store.states import Damaged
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
    """Give it each entry in order, and then the directory."""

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

    def check(self, entry: Entry) -> None:
        position, previous, row = entry.id, self.head, entry.row
        if position != previous.position + 1:
            self.fail(previous.position + 1, f"the event is missing: the next one is at {position}")
        elif link(previous.hash, *row[:-1]) != entry.hash or entry.event_id == "":
            self.fail(position, "the hash does not match the event and the one before it")
        elif "\n" in f"{entry.pool}{entry.event_id}{entry.by}":
            self.fail(position, "a field holds a line feed, so the hash could stand for another event")
        elif not isinstance(entry.recorded, int) or entry.recorded < previous.recorded:
            self.fail(position, "it was recorded before the event that it follows")
        elif entry.topic not in events.TOPICS or (entry.topic == "ledger") != (position == 1):
            self.fail(position, f"an event of type {entry.topic!r} cannot be here")
        self.head = Head(position, entry.hash, entry.recorded if isinstance(entry.recorded, int) else 0)
        if entry.topic in _READ_IN_FULL:
            try:
                self._note(MAPPER.to_domain_event(entry))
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

    def check_directory(self, rows: Iterable[NameRow]) -> None:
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
