"""The list of verdicts, and which of them are in force."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Unpack

from ledger.arguments import check_page
from ledger.corrections.consequences import in_force
from ledger.corrections.correction import Correction, correction
from ledger.queries.parameters import Limit
from ledger.queries.question import Input, question
from ledger.snapshots import AsOf, Snapshots, number_of
from projections import events
from projections.errors import NotFound
from projections.recorded.decisions import Decision, PoolRule, Replacement, Ruling
from projections.views.snapshot import PlayerId, Snapshot


@dataclass(slots=True)
class VerdictRow:
    position: int
    type: str  # ban, unban, void, unvoid, merge, unmerge, replace or undo
    id: str | None
    recorded: datetime
    by: str | None
    in_force: bool  # never for a verdict that only lifts another
    note: str | None = None
    player: PlayerId | None = None
    reason: str | None = None
    since: datetime | None = None
    keep_wins: bool = False
    into: PlayerId | None = None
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
        what = (self.player and self.player.in_full) or self.target or f"the batch that ends at {self.batch}"
        return f"{self.type} of {what}" + (f" into {self.into.in_full}" if self.into else "")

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
    total: int
    rows: list[VerdictRow]


@question("admin", route="/v1/verdicts", command="verdicts")
def verdicts(snapshots: Snapshots, **when: Unpack[AsOf]) -> VerdictList:
    """Every ban, void, merge, replacement and undo, oldest first, and whether it is in force."""
    with snapshots.take(**when) as snapshot:
        rows = describe(snapshot, snapshot.state.decisions.rulings)
        return VerdictList(snapshot.state.position, len(rows), rows)


VerdictPosition = Annotated[int, Input("As `verdicts` and `log` show.", "POSITION", least=1, most=2**31)]


@question("admin", route="/v1/verdicts/{position}", command="verdict", lane="desk")
def verdict(snapshots: Snapshots, position: VerdictPosition, *, limit: Limit = None) -> Correction:
    """What the verdict, season, re-rating or change of rules at this position did, when it was given.

    Verdicts that were given together, such as the bans of a ring, count as one: each standing has one net figure.
    """
    check_page(limit)
    with snapshots.take() as snapshot:
        state = snapshot.state
        decisions = {each.position: each for each in state.decisions.all if isinstance(each, Ruling | PoolRule)}
        if position not in decisions:
            stamp = snapshot.labels.stamps([position]).get(position) if 0 < position <= state.position else None
            what = f"that is a {stamp.type} event" if stamp else f"the log ends at {state.position}"
            raise NotFound(f"there is no verdict at position {position}; {what}")
        first = last = position
        while _are_given_together(decisions.get(first - 1), decisions[first]):
            first -= 1
        while _are_given_together(decisions[last], decisions.get(last + 1)):
            last += 1
        new = state.known_at(last)
        return correction(new.known_at(first - 1), new, snapshot.labels, dry_run=False, limit=limit)


@question("admin")
def ban_reasons(snapshots: Snapshots, player: str) -> list[events.Reason]:
    """The reasons for which this person's accounts are banned. Each is lifted by an `unban` of its own."""
    with snapshots.take() as snapshot:
        return sorted({ban.reason for ban in snapshot.state.verdicts.bans_of(number_of(snapshot, player))})


def _are_given_together(one: Decision | None, other: Decision | None) -> bool:
    """The events of a batch share their recording time."""
    return isinstance(one, events.Verdict) and isinstance(other, events.Verdict) and one.recorded == other.recorded


def describe(snapshot: Snapshot, rulings: Sequence[Ruling]) -> list[VerdictRow]:
    players, positions = set(), {ruling.position for ruling in rulings}
    for ruling in rulings:
        if isinstance(ruling, Replacement | events.Strike):
            positions.add(ruling.target if isinstance(ruling, Replacement) else ruling.first)
        else:
            players.update(events.players_in(ruling))
    names, stamps = snapshot.players(players), snapshot.labels.stamps(positions)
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
