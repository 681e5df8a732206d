"""The bans, voids, replacements and merges that are in force: which seats count, and for whom."""

from collections.abc import Iterable

import numpy as np

from projections import events
from projections.lazy import lazy
from projections.recorded.decisions import Decision, Replacement
from projections.recorded.positions import Positions
from projections.records import Array, find, record_type, records, union

NEVER, ALWAYS = np.iinfo(np.int64).max, np.iinfo(np.int64).min
ACCOUNT = record_type(
    [
        ("player", "i4"),
        ("person", "i4"),  # the account that is rated for this one's results
        ("dropped_since", "i8"),
        ("keep_wins", "?"),
        ("refund", "?"),
        ("guest", "?"),  # this and `row` are for a replay to fill in
        ("row", "i4"),
    ]
)


class Verdicts:
    """The combined effect of the bans, voids and merges that stand.

    Call `enter` only on a fresh copy, since the lazy attributes are not worked out again.
    """

    def __init__(self) -> None:
        self.bans: dict[int, tuple[events.Ban, ...]] = {}
        self.merges: dict[int, events.Merge] = {}
        self.clearings: dict[int, events.Clear] = {}  # the latest that covers each account
        self.void = Positions()
        self.replaced = Positions()
        self._merged_into: dict[int, tuple[int, ...]] = {}  # `merges`, the other way round

    def copy(self) -> "Verdicts":
        copy = Verdicts()
        copy.bans = dict(self.bans)
        copy.merges = dict(self.merges)
        copy.clearings = dict(self.clearings)
        copy._merged_into = dict(self._merged_into)
        copy.void = self.void.copy()
        copy.replaced = self.replaced.copy()
        return copy

    def after(self, decisions: Iterable[Decision]) -> "Verdicts":
        verdicts = self.copy()
        for decision in decisions:
            verdicts.enter(decision)
        return verdicts

    def enter(self, decision: Decision) -> None:
        match decision:
            case events.Ban():
                self.bans[decision.player] = (*self.bans.get(decision.player, ()), decision)
            case events.Unban():
                for account in self.accounts_of(decision.player):
                    bans = self.bans.pop(account, ())
                    if kept := tuple(ban for ban in bans if decision.reason not in (None, ban.reason)):
                        self.bans[account] = kept
            case events.Merge() if self.can_merge(decision.player, decision.into):
                self.merges[decision.player] = decision
                self._merged_into[decision.into] = (*self._merged_into.get(decision.into, ()), decision.player)
            case events.Unmerge() if decision.player in self.merges:
                into = self.merges.pop(decision.player).into
                self._merged_into[into] = tuple(each for each in self._merged_into[into] if each != decision.player)
            case events.Clear():  # an account that is merged in later has not been looked at
                self.clearings |= dict.fromkeys(self.accounts_of(decision.player), decision)
            case events.Void():
                self.void.add(decision.first, decision.last)
                for edit in decision.edits:
                    self.void.add(edit, edit)
            case events.Unvoid(lifts=None):
                self.void.remove(decision.first, decision.last)
            case Replacement():
                self.replaced.add(decision.target, decision.target)

    def can_merge(self, player: int, into: int) -> bool:
        return player not in self.merges and self.person_of(into) != player

    def is_struck(self, position: int) -> bool:
        return position in self.void or position in self.replaced

    def are_struck(self, positions: Array) -> Array:
        struck: Array = self.void.has_each(positions) | self.replaced.has_each(positions)
        return struck

    def person_of(self, player: int) -> int:
        """The account that is rated for this one's results."""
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
        bans: list[events.Ban] = []
        for account in self.accounts_of(player):
            bans += self.bans.get(account, ())
        return sorted(bans, key=lambda ban: ban.position)

    def governing(self, player: int) -> events.Ban | None:
        """The person's latest ban for cheating, which is the one that ratings follow."""
        return next((ban for ban in reversed(self.bans_of(player)) if ban.reason == "cheating"), None)

    @lazy
    def closed(self) -> Array:
        """The persons whose accounts are closed."""
        return np.array(sorted({self.person_of(player) for player in self.bans}), np.int32)

    def accounts(self, players: Array) -> Array:
        """A new ACCOUNT for each of these players."""
        accounts = np.zeros(len(players), ACCOUNT)
        accounts["player"] = players
        accounts["person"] = players
        accounts["dropped_since"] = NEVER
        if self.bans or self.merges:
            found, indices = find(players, self.touched_players)
            accounts[found] = self._touched[indices]
        return accounts

    def players_treated_otherwise(self, other: "Verdicts") -> Array:
        players = union(self.touched_players, other.touched_players)
        differing: Array = players[self.accounts(players) != other.accounts(players)]
        return differing

    def positions_treated_otherwise(self, other: "Verdicts") -> Positions:
        return self._struck ^ other._struck

    @lazy
    def _struck(self) -> Positions:
        struck = self.void.copy()
        edges = self.replaced.edges
        for first, end in zip(edges[::2], edges[1::2], strict=True):
            struck.add(first, end - 1)
        return struck

    @lazy
    def _touched(self) -> Array:
        """The ACCOUNTs that a ban or a merge touches, in order."""
        rows = []
        for person in {self.person_of(player) for player in (*self.bans, *self.merges)}:
            ban = self.governing(person)
            terms = (NEVER, False, False)
            if ban is not None:
                terms = (ALWAYS if ban.since is None else ban.since, ban.keep_wins, ban.refund)
            rows += [(player, person, *terms, False, 0) for player in self.accounts_of(person)]
        return records(sorted(rows), ACCOUNT)

    @lazy
    def touched_players(self) -> Array:
        """All whom a ban or a merge touches, in order."""
        return np.ascontiguousarray(self._touched["player"])
