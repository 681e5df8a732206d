"""The list of verdicts, and which of them are in force."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Literal, Unpack

from ledger.admission.batch import MoveFilter
from ledger.arguments import check_page
from ledger.corrections.consequences import in_force
from ledger.corrections.correction import Correction, correction
from ledger.queries.parameters import Limit, Offset
from ledger.queries.question import Input, question
from ledger.snapshots import AsOf, Snapshots, number_of
from projections import events
from projections.errors import NotFound
from projections.recorded.decisions import Decision, PoolRule, Replacement, Ruling
from projections.views.snapshot import PlayerId, Snapshot
from projections.views.wording import NOUNS, an_event, decisions_in_words, undo_chains, undone


@dataclass(slots=True)
class VerdictRow:
    position: int
    type: str  # ban, unban, clear, void, unvoid, merge, unmerge, replace or undo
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
    subject: str = ""  # the verdict in a few words. Only an admin's has the names of players and files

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
    """Every ban, clearing, void, merge, replacement and undo, oldest first, and whether it is in force."""
    with snapshots.take(**when) as snapshot:
        rows = describe(snapshot, snapshot.state.decisions.rulings)
        return VerdictList(snapshot.state.position, len(rows), rows)


VerdictPosition = Annotated[int, Input("As `verdicts` and `log` show.", "POSITION", least=1, most=2**31)]


@question("admin", route="/v1/verdicts/{position}", command="verdict", lane="desk")
def verdict(
    snapshots: Snapshots,
    position: VerdictPosition,
    *,
    name: Annotated[str | None, Input("Only the moves of players whose id or display name holds this text.")] = None,
    relation: Annotated[
        Literal["opponent", "teammate"] | None,
        Input("Only the moves of a cheater's opponents or teammates, those with the most games first."),
    ] = None,
    limit: Limit = None,
    offset: Offset = 0,
) -> Correction:
    """What the verdict, season, re-rating or change of rules at this position did, when it was given.

    Verdicts that were given together, such as the bans of a ring, count as one: each standing has one net figure.
    """
    check_page(limit, offset)
    with snapshots.take() as snapshot:
        together = _given_with(snapshot, position)
        new = snapshot.state.known_at(together[-1])
        old = new.known_at(together[0] - 1)
        among = MoveFilter(name, relation, offset)
        return correction(old, new, snapshot.labels, dry_run=False, limit=limit, among=among)


@question("admin")
def given_together(snapshots: Snapshots, position: int) -> list[int]:
    """The positions of this verdict and of those that were given with it, but for any that were taken back."""
    with snapshots.take() as snapshot:
        return [each for each in _given_with(snapshot, position) if each not in snapshot.state.decisions.taken_back]


def _given_with(snapshot: Snapshot, position: int) -> range:
    state = snapshot.state
    decisions = {each.position: each for each in state.decisions.all if isinstance(each, Ruling | PoolRule)}
    if position not in decisions:
        stamp = snapshot.labels.stamps([position]).get(position) if 0 < position <= state.position else None
        what = f"that is {an_event(stamp.type)}" if stamp else f"the log ends at {state.position}"
        raise NotFound(f"there is no verdict at position {position}; {what}")
    first = last = position
    while _are_given_together(decisions.get(first - 1), decisions[first]):
        first -= 1
    while _are_given_together(decisions[last], decisions.get(last + 1)):
        last += 1
    return range(first, last + 1)


@question("admin")
def ban_reasons(snapshots: Snapshots, player: str) -> list[events.Reason]:
    """The reasons for which this person's accounts are banned. Each is lifted by an `unban` of its own."""
    with snapshots.take() as snapshot:
        return sorted({ban.reason for ban in snapshot.state.verdicts.bans_of(number_of(snapshot, player))})


def _are_given_together(one: Decision | None, other: Decision | None) -> bool:
    """The events of a batch share their recording time."""
    return isinstance(one, events.Verdict) and isinstance(other, events.Verdict) and one.recorded == other.recorded


def describe(snapshot: Snapshot, rulings: Sequence[Ruling]) -> list[VerdictRow]:
    players = set()
    positions = {ruling.position for ruling in rulings}
    for ruling in rulings:
        if isinstance(ruling, Replacement | events.Strike):
            positions.add(ruling.target if isinstance(ruling, Replacement) else ruling.first)
        else:
            players.update(events.players_in(ruling))
    names = snapshot.players(players)
    stamps = snapshot.labels.stamps(positions)
    holding = in_force(snapshot.state)
    rows = []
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
    subjects = (
        _subjects(snapshot, rulings, rows) if snapshot.shows_notes else nameless_subjects(snapshot, rulings, rows)
    )
    for row, subject in zip(rows, subjects, strict=True):
        row.subject = subject
    return rows


def _subjects(snapshot: Snapshot, rulings: Sequence[Ruling], rows: Sequence[VerdictRow]) -> Iterator[str]:
    """An undo and the void of a batch have only a position in their rows, and so are spelt out."""
    indirect = [ruling for ruling, row in zip(rulings, rows, strict=True) if not (row.player or row.target)]
    spelt_out = iter(decisions_in_words(snapshot, indirect))
    for row in rows:
        if row.player:
            noun = NOUNS.get(row.type, row.type)
            yield f"{noun} of {row.player.in_full}" + (f" into {row.into.in_full}" if row.into else "")
        else:
            yield f"{row.type} of {row.target}" if row.target else next(spelt_out).removeprefix("the ")


def nameless_subjects(snapshot: Snapshot, rulings: Sequence[Ruling], rows: Sequence[VerdictRow]) -> Iterator[str]:
    """For a statement, which may go to a player. They never say who was accused, nor name a file, which might."""
    for row, (undos, first) in zip(rows, undo_chains(snapshot, rulings), strict=True):
        words = f"the {row.type} of {row.target}" if row.target else undone(_without_names(first), undos)
        yield words.removeprefix("the ")


def _without_names(decision: Decision) -> str:
    match decision:
        case events.Merge():
            return "the merge of two accounts"
        case events.Strike():
            return f"the {decision.topic} of {'a result' if decision.pool else 'several results'}"
        case Replacement():
            return "the replacement of a game"
        case events.Undo():
            return "the undo of a tick"
        case events.Verdict():
            return f"the {NOUNS.get(decision.topic, decision.topic)} of an account"
    return f"a {NOUNS.get(decision.topic, decision.topic)}"
