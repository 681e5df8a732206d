"""Why a rating is what it is: results, decay and corrections, in the order in which they became known.

The ledger is rewound to just before and just after each event that disturbed the past. What a rating differs by
between the two is that event's correction.
"""

import math
from dataclasses import dataclass, field
from datetime import datetime
from itertools import pairwise
from typing import Annotated, Literal, Unpack

from ledger.arguments import check_page, pool_name
from ledger.queries.fair_play.verdicts import VerdictRow, describe
from ledger.queries.parameters import Limit, OnePlayer, OnlyPool
from ledger.queries.players.disturbances import OTHERS, RULING, Disturbance, accounts_ever_of, disturbances
from ledger.queries.players.rewinding import Sight, rewind
from ledger.queries.question import Param, question
from ledger.snapshots import AsOf, Snapshots, number_of
from projections import events
from projections.recorded.timeline import KINDS, PLAYED
from projections.views.printing import Printed
from projections.views.ratings import Drift, Ratings, drifts
from projections.views.snapshot import PlayerId, Snapshot

_NOTHING = 1e-9  # points: a difference this small is left by adding floats in another order
_CAUSES = {
    "rules": "a change of rules",
    "rerate": "the pool was rated anew",
    "season": "a season was dated before recorded results",
    "clock": "the ledger's clock was repaired",
}


@dataclass(slots=True)
class StatementRow:
    pool: str
    category: str | None
    kind: str  # start, brought_forward, game, tournament, opening, guest_left, decay, season or correction
    before: float
    after: float
    change: float
    at: datetime | None = None  # when it happened
    known: datetime | None = None  # when it was recorded
    position: int | None = None
    event: str | None = None
    score: float | None = None  # of a result, like `expected`
    expected: float | None = None
    cause: str | None = None  # of a correction; or a season's name
    verdict: VerdictRow | None = None
    removed: list[int] = field(default_factory=list)  # the positions of the player's results that it took away
    added: list[int] = field(default_factory=list)  # and of those that it brought back, or in from another account
    through: Literal["opponent", "category"] | None = None  # whose rating passed it on, if it touched no result here

    @property
    def what(self) -> str:
        kind = self.kind.replace("_", " ")
        return f"{kind}: {self.cause}" if self.cause else f"{kind} {self.event or ''}".strip()


@dataclass(slots=True)
class Total:
    pool: str
    category: str | None
    rating: float


@dataclass(slots=True, repr=False)
class Statement(Printed):
    player: PlayerId
    as_of: datetime | None
    position: int
    folded_up_to: int  # corrections up to this position are included in the results' own lines; 0 if none are
    totals: list[Total]
    rows: list[StatementRow]


@dataclass
class _Account:
    """One standing's lines, and the rating and day that they have reached."""

    now: Ratings
    category: int
    rating: float = 0.0
    day: int | None = None  # None while there is no standing, and so nothing to decay
    played: int = 0  # the moment of the last result
    seasons: set[int] = field(default_factory=set)  # the positions of those that have a line
    overdue: int | None = None  # the position of a result that came after its day's decay was shown
    rows: list[tuple[int, StatementRow]] = field(default_factory=list)

    def post(
        self, kind: str, after: float, order: int, position: int | None = None, at: int | None = None
    ) -> StatementRow:
        system, when = self.now.system, None if at is None else self.now.snapshot.time(at)
        place = self.now.pool.name, system.category_name(self.category)
        amounts = system.shown(self.rating), system.shown(after), system.shown(after - self.rating)
        order = max(order, self.rows[-1][0]) if self.rows else order  # within a batch, lines keep the order of play
        self.rows.append((order, StatementRow(*place, kind, *amounts, at=when, position=position)))
        self.rating = after
        return self.rows[-1][1]

    def drifts_to(self, day: int, moment: int, seen: Sight) -> list[Drift]:
        if self.day is None:
            return []
        book = seen.rulebook
        begun = range(book.season_at(self.played) + 1, book.season_at(moment) + 1)
        seasons = [number for number in begun if book.seasons[number].position not in self.seasons]
        return drifts(self.now.snapshot, book, self.rating, self.day, day, seasons)

    def drift_to(self, day: int, moment: int, seen: Sight, order: int) -> None:
        for drift in self.drifts_to(day, moment, seen):
            if drift.season:
                self.post("season", drift.after, order, drift.season.position, drift.at).cause = drift.season.name
                self.seasons.add(drift.season.position)
            else:
                self.post("decay", drift.after, order, at=drift.at)
        self.day = None if self.day is None else max(self.day, day)

    def latest(self, limit: int | None) -> list[tuple[int, StatementRow]]:
        if limit is None or len(self.rows) <= limit + 1:
            return self.rows
        order, last = self.rows[-limit - 1]
        forward = StatementRow(
            last.pool, last.category, "brought_forward", self.now.system.shown(0), last.after, last.after
        )
        return [(order, forward), *self.rows[len(self.rows) - limit :]]

    def follow(self, old: Sight, new: Sight, *, disturbed: bool) -> None:
        """Adds the lines for what was recorded between two sights."""
        if disturbed and (len(new.postings) or new.rating != old.rating):
            self.drift_to(old.day, old.moment, old, new.position)
        postings = new.postings[["before", "rating", "as_of", "score", "expected"]].tolist()
        results = new.results[["position", "kind", "at"]].tolist()
        for (before, after, day, score, expected), (position, kind, at) in zip(postings, results, strict=True):
            self._reach(before, day, at, new, position, disturbed=disturbed)
            in_order = abs(before - self.rating) <= _NOTHING
            row = self.post(KINDS[kind], after if in_order else self.rating + (after - before), position, position, at)
            if kind in PLAYED:
                row.score, row.expected = score, None if math.isnan(expected) else expected
        if self.day is None and new.exists:  # a standing that a verdict brought into being
            self._reach(old.rating, new.day, new.moment, new, new.position, disturbed=disturbed)
        drifted = [self.rating, *(drift.after for drift in self.drifts_to(new.day, new.moment, new))][-1]
        if self.day is not None and abs(new.rating - drifted) > _NOTHING:
            self.drift_to(new.day, new.moment, new, new.position)
            row = self.post("correction", new.rating, new.position, new.position if disturbed else self.overdue)
            if disturbed:
                row.removed, row.added = list(new.removed), list(new.added)
        self.day, self.overdue = self.day if new.exists else None, None

    def _reach(self, before: float, day: int, at: int, seen: Sight, position: int, *, disturbed: bool) -> None:
        """Adds the lines that lead to the rating which the player brought to a result."""
        if self.day is None:
            if not self.rows or before != self.rating:  # a start can move while it is not used, as a seed does
                self.post("start", before, position)
            self.day = day
        elif day < self.day:
            self.overdue = position
        else:
            self.drift_to(day, at, seen, position)
            if not disturbed and abs(before - self.rating) > _NOTHING:
                self.post("correction", before, position, self.overdue)
        self.played = at


@question("reader", route="/v1/players/{id}/statement", command="explain", lane="costly")
def statement(
    snapshots: Snapshots,
    player: OnePlayer,
    *,
    pool: OnlyPool = None,
    complete: Annotated[bool, Param("Itemise every correction, however slow.", is_local=True)] = False,
    limit: Limit = None,
    **when: Unpack[AsOf],
) -> Statement:
    """Why a rating is what it is: results, decay and corrections, in the order in which they became known.

    They sum to the rating. Only an admin is told whom a verdict names.
    """
    check_page(limit)
    with snapshots.take(**when) as snapshot:
        return statement_of(snapshot, number_of(snapshot, player), pool_name(pool), complete=complete, limit=limit)


def statement_of(snapshot: Snapshot, player: int, pool: str | None, *, complete: bool, limit: int | None) -> Statement:
    """`limit` keeps the latest lines of each standing, after one that brings the others forward."""
    state = snapshot.state
    person = state.verdicts.person_of(player)
    pools, accounts = state.pools.values() if pool is None else [state.pool(pool)], accounts_ever_of(snapshot, person)
    played = [each for each in pools if len(each.timeline.seats_of(accounts))]
    found, folded = disturbances(snapshot, person, played, complete=complete)
    ending_at = {each.last: each for each in found}
    stops = {state.position, *ending_at, *(each.first - 1 for each in found)}
    sights, cut_short = rewind(snapshot, person, played, stops, complete=complete)
    lines, totals = [], []
    for (name, category), series in sights.items():
        account = _Account(Ratings(snapshot, state.pools[name]), category)
        for old, new in pairwise([series[0], *series]):
            account.follow(old, new, disturbed=new is not old and new.position in ending_at)
        if account.rows:
            account.drift_to(snapshot.day, snapshot.moment, series[-1], state.position)
            if not series[-1].exists and abs(series[-1].rating - account.rating) > _NOTHING:
                account.post("start", series[-1].rating, state.position)  # no result is left, and the seed has moved
            lines += account.latest(limit)
            totals.append(Total(name, account.rows[0][1].category, account.now.system.shown(series[-1].rating)))
    rows = [row for _, row in sorted(lines, key=lambda line: line[0])]
    _label(snapshot, rows, ending_at)
    _trace(snapshot, rows, ending_at)
    return Statement(snapshot.player(player), snapshot.as_of, state.position, max(folded, cut_short), totals, rows)


def _label(snapshot: Snapshot, rows: list[StatementRow], ending_at: dict[int, Disturbance]) -> None:
    stamps = snapshot.labels.stamps({row.position for row in rows if row.position})
    corrected = {row.position for row in rows if row.kind == "correction"}
    rulings = [ruling for ruling in snapshot.state.decisions.rulings if ruling.position in corrected]
    verdicts = {verdict.position: verdict for verdict in describe(snapshot, rulings)}
    for row in rows:
        if row.position:
            row.known, row.event = snapshot.time(stamps[row.position].recorded), stamps[row.position].id
        if row.kind != "correction":
            continue
        if row.position is None:
            row.cause = "other corrections and late results"
        elif (run := ending_at.get(row.position)) and run.first < run.last and run.sort == RULING:
            row.cause, row.event = "a batch of verdicts", None  # a verdict's id may name the accused
        elif run and run.first < run.last:
            row.cause = "results that arrived late" + (f", up to {row.event}" if row.event else "")
        elif row.position in verdicts:
            row.verdict = verdicts[row.position]
            row.cause = row.verdict.nameless_subject
        elif stamps[row.position].type in _CAUSES:
            row.cause = _CAUSES[stamps[row.position].type]
        else:
            kind = stamps[row.position].type
            row.cause = f"the {kind} {row.event} arrived late" if row.event else f"a {kind} arrived late"


def _trace(snapshot: Snapshot, rows: list[StatementRow], ending_at: dict[int, Disturbance]) -> None:
    """Says how a verdict, or others' late results, reached a standing whose own results are as they were."""
    about_results = {position for position, run in ending_at.items() if run.sort == OTHERS}
    for ruling in snapshot.state.decisions.rulings:
        if not isinstance(ruling, events.Undo) or ruling.target in about_results:  # not the undo of a rule or a season
            about_results.add(ruling.position)
    direct = {(row.pool, row.position) for row in rows if row.removed or row.added}
    for row in rows:
        if row.kind == "correction" and row.position in about_results and not (row.removed or row.added):
            row.through = "category" if (row.pool, row.position) in direct else "opponent"
