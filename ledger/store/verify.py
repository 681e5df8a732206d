"""Checks of a log that need no replay: positions, hashes, ids and names. An audit and a restore share them."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import groupby
from operator import attrgetter

from msgspec.structs import replace

from ledger.store.chain import FIRST_PREVIOUS_HASH, Head, commitment, links
from ledger.store.errors import Damaged
from ledger.store.mapper import event_of
from ledger.store.names import LabelRow, NameRow
from ledger.store.recorder import LogRow, checked_row
from projections import events
from projections.errors import LedgerError

MAX_FAULTS = 100
_READ_IN_FULL = {"ledger", "player", "rename", "name", "import", "erase", "seal", "clock"}


@dataclass(frozen=True, slots=True)
class Fault:
    position: int | None
    problem: str

    def __str__(self) -> str:
        return self.problem if self.position is None else f"position {self.position}: {self.problem}"


class Verifier:
    """Collects a log's faults. Give it the rows in order, and then the names."""

    def __init__(self) -> None:
        self._last = LogRow(0, "", "", None, 0, "", "", FIRST_PREVIOUS_HASH)
        self.faults: list[Fault] = []
        self.seals: list[events.Seal] = []
        self.guests: dict[int, bool] = {}
        self._namings: list[events.Naming] = []
        self._erased_imports: set[int] = set()
        self._erased_at: dict[int, int] = {}

    @property
    def head(self) -> Head:
        return Head(self._last.position, self._last.hash, self._last.recorded)

    def fail(self, position: int | None, problem: str) -> None:
        if len(self.faults) < MAX_FAULTS:
            self.faults.append(Fault(position, problem))

    def check(self, rows: Iterable[LogRow]) -> None:
        """A batch's rows of one type are checked together, and one by one only if something is wrong with them."""
        for _, alike in groupby(rows, attrgetter("topic", "pool", "recorded", "by")):
            run = list(alike)
            if not (fault := self._fault_in(run)):
                self._accept(run)
            elif len(run) == 1:
                self.fail(*fault)
                self._accept(run)
            else:
                for row in run:
                    self.check([row])

    def _fault_in(self, run: list[LogRow]) -> tuple[int, str] | None:
        row = run[0]
        previous = self._last
        position = row.position
        ids = [each.id for each in run]
        states = [each.state for each in run]
        if [each.position for each in run] != list(range(previous.position + 1, previous.position + 1 + len(run))):
            return previous.position + 1, f"the event is missing: the next one is at {position}"
        hashes = links(previous.hash, position, row.topic, row.pool, ids, row.recorded, row.by, states)
        if hashes != [each.hash for each in run] or "" in ids:
            return position, "the hash does not match the event and the one before it"
        if "\n" in "".join(map(str, [row.pool, row.by, *ids])):
            return position, "a field holds a line feed, so the hash could stand for another event"
        if not isinstance(row.recorded, int) or (row.recorded < previous.recorded and row.topic != "clock"):
            return position, "it was recorded before the event that it follows"
        if row.topic not in events.TOPICS or (position == 1 and row.topic != "ledger"):
            return position, f"an event of type {row.topic!r} cannot be here"
        return None

    def _accept(self, run: list[LogRow]) -> None:
        self._last = run[-1] if isinstance(run[-1].recorded, int) else replace(run[-1], recorded=0)
        for row in run if run[0].topic in _READ_IN_FULL else ():
            try:
                self._note(event_of(checked_row(row)))
            except LedgerError as error:
                self.fail(row.position, error.what if isinstance(error, Damaged) else str(error))

    def _note(self, event: events.Event) -> None:
        if isinstance(event, events.Player):
            self.guests[event.player] = event.guest
        if isinstance(event, events.Naming):
            self._namings.append(event)
        elif isinstance(event, events.Erase):
            self._erased_at |= dict.fromkeys(event.players, event.position)
            self._erased_imports.update(event.imports)
        elif isinstance(event, events.Seal):
            self.seals.append(event)

    def check_names(self, names: Iterable[NameRow], labels: Iterable[LabelRow]) -> None:
        unclaimed: dict[tuple[bool, int], NameRow | LabelRow] = {(True, row.position): row for row in names}
        unclaimed |= {(False, row.position): row for row in labels}
        for event in self._namings:
            player = getattr(event, "player", None)
            whose = f"player {player}" if player else "the import"
            row = unclaimed.pop((isinstance(event, events.Player | events.Rename), event.position), None)
            if event.position < self._erased_at.get(player or 0, 0) or event.position in self._erased_imports:
                if row:
                    self.fail(event.position, f"{whose} was erased, but still has a name")
            elif row is None:
                self.fail(event.position, f"the name of {whose} is missing, and was not erased")
            elif not self._is_recorded(row, player, event.commitment):
                self.fail(event.position, f"the directory's entry for {whose} is not the one recorded")
        for _, position in unclaimed:
            self.fail(position, "the directory has a name that no event records")

    def _is_recorded(self, row: NameRow | LabelRow, player: int | None, committed: str) -> bool:
        if isinstance(row, NameRow) and row.guest != self.guests.get(row.player):
            return False
        return row.player == player and commitment(row.salt, row.name) == committed
