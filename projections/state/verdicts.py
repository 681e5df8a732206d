"""Bans, voids, replacements and merges: which seats count, and for whom."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from projections import events
from projections.records import Array, record_type

NEVER, ALWAYS = np.iinfo(np.int64).max, np.iinfo(np.int64).min
VOID, REPLACED = 1, 2
ACCOUNT = record_type([("person", "i4"), ("dropped_since", "i8"), ("keep_wins", "?")])


@dataclass(frozen=True)
class Replacement:
    """A game that strikes another for good."""

    position: int
    target: int


Ruling = events.Verdict | Replacement


class Docket:
    """What is in force after a run of rulings. Only a batch that is being admitted sees one change."""

    def __init__(self) -> None:
        self.bans: dict[int, tuple[events.Ban, ...]] = {}
        self.merges: dict[int, events.Merge] = {}
        self._merged_into: dict[int, set[int]] = {}  # `merges`, the other way round
        self._marks: Array = np.zeros(0, np.uint8)

    def copy(self) -> "Docket":
        docket = Docket()
        docket.bans, docket.merges, docket._marks = dict(self.bans), dict(self.merges), self._marks.copy()
        docket._merged_into = {into: set(players) for into, players in self._merged_into.items()}
        return docket

    def enter(self, ruling: Ruling) -> None:
        match ruling:
            case events.Ban():
                self.bans[ruling.player] = (*self.bans.get(ruling.player, ()), ruling)
            case events.Unban():
                for account in self.accounts_of(ruling.player):
                    self.bans.pop(account, None)
            case events.Merge():
                self.merges[ruling.player] = ruling
                self._merged_into.setdefault(ruling.into, set()).add(ruling.player)
            case events.Unmerge():
                self._merged_into[self.merges.pop(ruling.player).into].remove(ruling.player)
            case events.Void():
                self._marks_to(ruling.last)[ruling.first :] |= VOID
            case events.Unvoid():
                self._marks_to(ruling.last)[ruling.first :] &= REPLACED
            case Replacement():
                self._marks_to(ruling.target)[ruling.target] |= REPLACED

    def _marks_to(self, last: int) -> Array:
        if last >= len(self._marks):
            self._marks = np.pad(self._marks, (0, last + last // 4 + 1 - len(self._marks)))
        return self._marks[: last + 1]

    @property
    def struck(self) -> Array:
        """VOID and REPLACED bits by position. Positions past its end are not struck."""
        return self._marks

    def mark_of(self, position: int) -> int:
        return int(self._marks[position]) if position < len(self._marks) else 0

    def person_of(self, player: int) -> int:
        """The account that is rated for this one's results. Admission refuses circles."""
        while player in self.merges:
            player = self.merges[player].into
        return player

    def accounts_of(self, player: int) -> list[int]:
        """All of this person's accounts, first the one that is rated."""
        accounts = [self.person_of(player)]
        for account in accounts:
            accounts += self._merged_into.get(account, ())
        return accounts

    def bans_of(self, player: int) -> list[events.Ban]:
        """The bans in force on any of this person's accounts, oldest first."""
        bans = [ban for account in self.accounts_of(player) for ban in self.bans.get(account, ())]
        return sorted(bans, key=lambda ban: ban.position)


class Verdicts:
    """Every ruling up to a position, and the tables that replay reads."""

    def __init__(self, rulings: Sequence[Ruling] = (), docket: Docket | None = None) -> None:
        self.rulings = rulings
        self.docket = docket or Docket()

    def after(self, rulings: Sequence[Ruling]) -> "Verdicts":
        if not rulings:
            return self
        docket = self.docket.copy()
        for ruling in rulings:
            docket.enter(ruling)
        return Verdicts((*self.rulings, *rulings), docket)

    def known_at(self, position: int) -> "Verdicts":
        if not self.rulings or self.rulings[-1].position <= position:
            return self
        return Verdicts().after([ruling for ruling in self.rulings if ruling.position <= position])

    @cached_property
    def closed(self) -> Array:
        """The persons whose accounts are closed."""
        return np.array(sorted({self.docket.person_of(player) for player in self.docket.bans}), np.int32)

    @cached_property
    def governing(self) -> dict[int, events.Ban]:
        """Each person's latest ban for cheating."""
        bans = sorted((ban for bans in self.docket.bans.values() for ban in bans), key=lambda ban: ban.position)
        return {self.docket.person_of(ban.player): ban for ban in bans if ban.reason == "cheating"}

    @cached_property
    def accounts(self) -> Array:
        """An ACCOUNT for each player number, as far as the last one that a verdict touches."""
        merges = self.docket.merges
        accounts = _plain_accounts(max((*self.governing, *merges), default=0) + 1)
        for person in self.governing.keys() | {merge.into for merge in merges.values() if merge.into not in merges}:
            ban = self.governing.get(person)
            terms = (NEVER, False) if ban is None else (ALWAYS if ban.since is None else ban.since, ban.keep_wins)
            for player in self.docket.accounts_of(person):
                if player < len(accounts):
                    accounts[player] = (person, *terms)
        return accounts

    def players_treated_otherwise(self, other: "Verdicts") -> Array:
        return _differences(
            (self.accounts, other.accounts), _plain_accounts(max(len(self.accounts), len(other.accounts)))
        )

    def positions_treated_otherwise(self, other: "Verdicts") -> Array:
        both = (self.docket.struck != 0, other.docket.struck != 0)
        return _differences(both, np.zeros(max(map(len, both)), bool))


def _plain_accounts(size: int) -> Array:
    accounts = np.zeros(size, ACCOUNT)
    accounts["person"], accounts["dropped_since"] = np.arange(size), NEVER
    return accounts


def _differences(tables: Iterable[Array], padding: Array) -> Array:
    one, other = (np.concatenate([table, padding[len(table) :]]) for table in tables)
    return np.flatnonzero(one != other)
