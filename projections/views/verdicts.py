"""The list of verdicts, and which of them are in force."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from projections import events
from projections.recorded.decisions import Replacement, Ruling
from projections.recorded.positions import Positions
from projections.state.ledger_state import LedgerState
from projections.views.snapshot import Snapshot


@dataclass(slots=True)
class VerdictRow:
    position: int
    type: str  # ban, unban, void, unvoid, merge, unmerge, replace or undo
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
    undoes: int | None = None  # the position that an undo takes back
    taken_back: bool = False  # by an undo, or with its batch
    refund: bool = False

    @property
    def subject(self) -> str:
        """The verdict in a few words."""
        if self.undoes:
            return f"undo of the event at {self.undoes}"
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
        kept = "wins kept" if self.keep_wins else "opponents refunded" if self.refund else None
        return ", ".join(filter(None, (self.reason, since, kept, self.pool)))


@dataclass(slots=True)
class VerdictList:
    position: int
    rows: list[VerdictRow]


def verdicts(snapshot: Snapshot) -> VerdictList:
    return VerdictList(snapshot.state.position, describe(snapshot, snapshot.state.decisions.rulings))


def describe(snapshot: Snapshot, rulings: Sequence[Ruling]) -> list[VerdictRow]:
    players, positions = set(), {ruling.position for ruling in rulings}
    for ruling in rulings:
        if isinstance(ruling, Replacement | events.Strike):
            positions.add(ruling.target if isinstance(ruling, Replacement) else ruling.first)
        else:
            players.update(events.players_in(ruling))
    names, stamps = snapshot.labels.names(players), snapshot.labels.stamps(positions)
    holding, rows = in_force(snapshot.state), []
    for ruling in rulings:
        stamp = stamps[ruling.position]
        row = VerdictRow(ruling.position, stamp.type, stamp.id, snapshot.time(stamp.recorded), stamp.by, False)
        row.in_force = ruling.position in holding
        row.pool = stamp.pool or None
        row.note = snapshot.note(ruling)
        row.taken_back = ruling.position in snapshot.state.decisions.taken_back
        row.player, row.into = (names.get(getattr(ruling, name, 0)) for name in ("player", "into"))
        match ruling:
            case events.Ban():
                row.reason, row.keep_wins, row.refund = ruling.reason, ruling.keep_wins, ruling.refund
                row.since = None if ruling.since is None else snapshot.time(ruling.since)
            case events.Strike() if ruling.first == ruling.last:
                row.pool, row.target = stamps[ruling.first].pool, stamps[ruling.first].id
            case events.Strike():
                row.batch = ruling.last
            case events.Unban():
                row.reason = ruling.reason
            case events.Undo():
                row.undoes = ruling.target
            case Replacement():
                row.type, row.target = "replace", stamps[ruling.target].id
        rows.append(row)
    return rows


def in_force(state: LedgerState) -> set[int]:
    """The positions of the bans, merges, voids and replacements that hold."""
    verdicts = state.verdicts
    positions = {merge.position for merge in verdicts.merges.values()}
    for player, bans in verdicts.bans.items():
        positions |= {ban.position for ban in bans if ban.reason != "cheating" or ban is verdicts.governing(player)}
    lifted = Positions()  # by a later unvoid
    for decision in reversed(state.decisions.standing):
        match decision:
            case events.Unvoid(lifts=None):
                lifted.add(decision.first, decision.last)
            case events.Void() if not lifted.has_all(decision.first, decision.last):
                positions.add(decision.position)
            case Replacement():
                positions.add(decision.position)
    return positions
