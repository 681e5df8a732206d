"""The list of verdicts, and which of them are in force."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

import numpy as np

from projections import events
from projections.state.verdicts import Replacement, Ruling
from projections.views.snapshot import Snapshot


@dataclass(slots=True)
class VerdictRow:
    position: int
    type: str  # ban, unban, void, unvoid, merge, unmerge or replace
    id: str | None
    recorded: datetime
    by: str | None
    in_force: bool  # never for a verdict that only lifts another
    note: str | None = None
    player: str | None = None
    reason: str | None = None
    since: datetime | None = None
    keep_wins: bool = False
    into: str | None = None
    pool: str | None = None
    target: str | None = None
    batch: int | None = None  # the last position of a batch that was struck whole

    @property
    def subject(self) -> str:
        """The verdict in a few words."""
        what = self.player or self.target or f"the batch that ends at {self.batch}"
        return f"{self.type} of {what}" + (f" into {self.into}" if self.into else "")

    @property
    def nameless_subject(self) -> str:
        """The same for a statement, which may go to a player, and so never says who was accused."""
        if self.into:
            return "merge of two accounts"
        return f"{self.type} of an account" if self.player else self.subject

    @property
    def terms(self) -> str:
        since = f"since {self.since.isoformat(' ', 'minutes')}" if self.since else None
        return ", ".join(filter(None, (self.reason, since, "wins kept" * self.keep_wins, self.pool)))


@dataclass(slots=True)
class VerdictList:
    position: int
    rows: list[VerdictRow]


def verdicts(snapshot: Snapshot) -> VerdictList:
    return VerdictList(snapshot.state.position, describe(snapshot, snapshot.state.verdicts.rulings))


def describe(snapshot: Snapshot, rulings: Sequence[Ruling]) -> list[VerdictRow]:
    names = snapshot.labels.names(
        {getattr(r, name) for r in rulings for name in ("player", "into") if hasattr(r, name)}
    )
    stamps = snapshot.labels.stamps(
        {getattr(r, name) for r in rulings for name in ("position", "target", "first") if hasattr(r, name)}
    )
    in_force, rows = _in_force(snapshot), []
    for ruling in rulings:
        stamp = stamps[ruling.position]
        row = VerdictRow(ruling.position, stamp.type, stamp.id, snapshot.time(stamp.recorded), stamp.by, False)
        row.in_force, row.pool, row.note = (
            ruling.position in in_force,
            stamp.pool or None,
            getattr(ruling, "note", None),
        )
        row.player, row.into = (names.get(getattr(ruling, name, 0)) for name in ("player", "into"))
        match ruling:
            case events.Ban():
                row.reason, row.keep_wins = ruling.reason, ruling.keep_wins
                row.since = None if ruling.since is None else snapshot.time(ruling.since)
            case events.Strike() if ruling.first == ruling.last:
                row.pool, row.target = stamps[ruling.first].pool, stamps[ruling.first].id
            case events.Strike():
                row.batch = ruling.last
            case Replacement():
                row.type, row.target = "replace", stamps[ruling.target].id
        rows.append(row)
    return rows


def _in_force(snapshot: Snapshot) -> set[int]:
    verdicts, docket = snapshot.state.verdicts, snapshot.state.verdicts.docket
    positions = {merge.position for merge in docket.merges.values()}
    positions |= {ban.position for ban in verdicts.governing.values()}
    positions |= {ban.position for bans in docket.bans.values() for ban in bans if ban.reason != "cheating"}
    lifted = np.zeros(len(docket.struck), bool)  # by a later unvoid
    for ruling in reversed(verdicts.rulings):
        if isinstance(ruling, events.Unvoid):
            lifted[ruling.first : ruling.last + 1] = True
        elif isinstance(ruling, Replacement) or (
            isinstance(ruling, events.Void) and not lifted[ruling.first : ruling.last + 1].all()
        ):
            positions.add(ruling.position)
    return positions
