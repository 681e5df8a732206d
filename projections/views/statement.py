"""Why a rating is what it is: results, decay and corrections, in the order in which they became known.

The ledger is rewound to just before and just after each event that disturbed the past. What a rating differs by
between the two is that event's correction.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import datetime
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from projections.days import start_of
from projections.image import Image
from projections.pool import Pool
from projections.tape import Array
from projections.timeline import GAME, KINDS, TOURNAMENT
from projections.views.docket import VerdictRow, describe
from projections.views.history import track_of
from projections.views.reading import Reading
from projections.views.standings import Standings

# Each disturbance costs a replay. Unless a complete statement is asked for, older ones are folded into the results.
MAX_DISTURBANCES = 100  # of each sort: verdicts, the player's own late results, and other late results
MAX_REPLAYED = 20_000_000  # seats


@dataclass(slots=True)
class StatementRow:
    pool: str
    category: str | None
    kind: str  # start, brought_forward, game, tournament, opening, guest_left, decay or correction
    before: float
    after: float
    change: float
    at: datetime | None = None  # when it happened
    known: datetime | None = None  # when it was recorded
    position: int | None = None
    event: str | None = None
    score: float | None = None  # of a result, like `expected`
    expected: float | None = None
    cause: str | None = None  # of a correction
    verdict: VerdictRow | None = None

    @property
    def what(self) -> str:
        kind = self.kind.replace("_", " ")
        return f"{kind}: {self.cause}" if self.cause else f"{kind} {self.event or ''}".strip()


@dataclass(slots=True)
class Total:
    pool: str
    category: str | None
    rating: float


@dataclass(slots=True)
class Statement:
    player: str
    as_of: datetime | None
    position: int
    folded_up_to: int  # corrections up to this position are included in the results' own lines; 0 if none are
    totals: list[Total]
    rows: list[StatementRow]


class _View(NamedTuple):
    """One standing at one position."""

    position: int
    day: int
    rating: float  # a newcomer's, if there is no standing
    exists: bool
    postings: Array  # those recorded since the view before
    results: Array


@dataclass
class _Account:
    """One standing's lines, and the rating and day that they have reached."""

    now: Standings
    category: int
    rating: float = 0.0
    day: int = 0
    rows: list[tuple[int, StatementRow]] = field(default_factory=list)

    def post(
        self, kind: str, after: float, order: int, position: int | None = None, at: int | None = None
    ) -> StatementRow:
        system, when = self.now.system, None if at is None else self.now.reading.time(at)
        place = self.now.pool.name, system.category_name(self.category)
        amounts = system.shown(self.rating), system.shown(after), system.shown(after - self.rating)
        self.rows.append((order, StatementRow(*place, kind, *amounts, at=when, position=position)))
        self.rating = after
        return self.rows[-1][1]

    def decay_to(self, day: int, order: int) -> None:
        if (after := self.now.decayed(self.rating, self.day, day)) != self.rating:
            self.post("decay", after, order, at=start_of(day, self.now.reading.image.zone))
        self.day = max(self.day, day)

    def latest(self, limit: int | None) -> list[tuple[int, StatementRow]]:
        if limit is None or len(self.rows) <= limit + 1:
            return self.rows
        order, last = self.rows[-limit - 1]
        forward = StatementRow(
            last.pool, last.category, "brought_forward", self.now.system.shown(0), last.after, last.after
        )
        return [(order, forward), *self.rows[len(self.rows) - limit :]]

    def follow(self, old: _View, new: _View, *, disturbed: bool) -> None:
        """Adds the lines for what was recorded between two views."""
        fields = (
            new.postings[["before", "rating", "day", "score", "expected"]].tolist(),
            new.results[["position", "kind", "at"]].tolist(),
        )
        for (before, after, day, score, expected), (position, kind, at) in zip(*fields, strict=True):
            if not self.rows:
                self.day = day
                self.post("start", before, position)
            self.decay_to(old.day if disturbed else day, position)
            if not disturbed and before != self.rating and day >= self.day:
                self.post("correction", before, position)
            in_order = before == self.rating
            row = self.post(KINDS[kind], after if in_order else self.rating + (after - before), position, position, at)
            if kind in (GAME, TOURNAMENT):
                row.score, row.expected = score, None if np.isnan(expected) else expected
        if not self.rows and new.exists:  # a standing that a verdict brought into being
            self.day = new.day
            self.post("start", old.rating, new.position)
        if self.rows and abs(new.rating - self.now.decayed(self.rating, self.day, new.day)) > 1e-9:
            self.decay_to(new.day, new.position)
            self.post("correction", new.rating, new.position, new.position if disturbed else None)


def statement(reading: Reading, player: int, pool: str | None, *, complete: bool, limit: int | None) -> Statement:
    """`limit` keeps the latest lines of each standing, after one that brings the others forward."""
    image = reading.image
    person = image.verdicts.docket.person_of(player)
    pools = list(image.pools.values()) if pool is None else [image.pool(pool)]
    accounts = np.array(image.verdicts.docket.accounts_of(player))
    pools = [each for each in pools if len(each.timeline.seats_of(accounts))]
    disturbances, folded = _disturbances(image, pools, accounts, complete)
    stops = sorted({image.position, *disturbances, *disturbances.values()}, reverse=True)
    views, cut_short = _rewind(
        replace(reading, image=replace(image, pools={p.name: p for p in pools})), person, stops, complete
    )
    lines, totals = [], []
    for (name, category), series in views.items():
        account = _Account(Standings(reading, image.pools[name]), category)
        nothing = series[0]._replace(position=0)
        for old, new in pairwise([nothing, *series]):
            account.follow(old, new, disturbed=disturbances.get(new.position) == old.position)
        if account.rows:
            account.decay_to(reading.day, image.position)
            lines += account.latest(limit)
            totals.append(Total(name, account.rows[0][1].category, account.now.system.shown(series[-1].rating)))
    rows = [row for _, row in sorted(lines, key=lambda line: line[0])]
    _label(reading, rows, disturbances)
    return Statement(reading.name(player), reading.as_of, image.position, max(folded, cut_short), totals, rows)


def _disturbances(image: Image, pools: list[Pool], accounts: Array, complete: bool) -> tuple[dict[int, int], int]:
    """The last position of each disturbance, with the position before it; and the latest one that was left out."""
    own: list[tuple[int, int]] = []
    others: list[tuple[int, int]] = []
    first_known = image.position
    for pool in pools:
        results = pool.timeline.results
        positions = results.column("position")
        mine = np.searchsorted(results.column("first"), pool.timeline.seats_of(accounts), "right") - 1
        first_known = min(first_known, int(positions[mine].min()))
        # A result is late if one that follows it in time was recorded before it.
        late = positions > np.minimum.accumulate(positions[::-1])[::-1]
        own += [(position, position - 1) for position in np.unique(positions[mine][late[mine]]).tolist()]
        late[mine], late[mine[-1] :] = False, False
        others += _runs(positions, late)
        others += [(position, position - 1) for position in _late_tallies(pool)]
    rulings = [(ruling.position, ruling.position - 1) for ruling in image.verdicts.rulings]
    sorts = [sorted(pair for pair in sort if pair[0] > first_known) for sort in (others, own, rulings)]
    cut = 0 if complete else -MAX_DISTURBANCES
    left_out = max((pair[0] for sort in sorts for pair in sort[:cut]), default=0)
    return dict(pair for sort in sorts for pair in sort[cut:]), left_out


def _runs(positions: Array, late: Array) -> Iterator[tuple[int, int]]:
    """Late results that were recorded one after another, as in an import, are one disturbance."""
    order = np.argsort(positions)
    edges = np.flatnonzero(np.diff(late[order], prepend=False, append=False))
    return zip(positions[order[edges[1::2] - 1]].tolist(), (positions[order[edges[::2]]] - 1).tolist(), strict=True)


def _late_tallies(pool: Pool) -> list[int]:
    closed = dict(pool.ballots.closings.slice()[["key", "position"]].tolist())
    tallies = pool.ballots.tallies.slice()[["key", "position"]].tolist()
    return [position for key, position in tallies if position > closed.get(key, position)]


def _rewind(
    reading: Reading, person: int, stops: list[int], complete: bool
) -> tuple[dict[tuple[str, int], list[_View]], int]:
    """Each standing at each stop, oldest first; and the stop at which the replays ran over their limit, or 0."""
    views: dict[tuple[str, int], list[_View]] = {}
    image, pools, replayed = reading.image, reading.image.pools, 0
    for stop, earlier in pairwise([*stops, 0]):
        image = image.known_at(stop)
        replayed += sum(len(pool.journal.postings.tail) for pool in image.pools.values())
        is_last = not earlier or (replayed > MAX_REPLAYED and not complete)
        then = Reading(image, reading.labels, reading.at if stop == reading.image.position else None)
        if reading.at is not None and reading.at < then.moment:
            then = replace(then, at=reading.at)
        for name, pool in pools.items():
            standings = Standings(then, pool.among(image.pools))
            for category in standings.categories():
                views.setdefault((name, category), []).append(
                    _view(standings, person, category, 0 if is_last else earlier)
                )
        if is_last:
            break
    return {key: series[::-1] for key, series in views.items()}, stop if earlier else 0


def _view(standings: Standings, person: int, category: int, since: int) -> _View:
    _, _, postings, results = track_of(standings, person, category)
    last = postings[-1] if len(postings) else standings.start(person, category)
    rating, new = standings.decayed(float(last["rating"]), int(last["day"])), results["position"] > since
    reading = standings.reading
    return _View(reading.image.position, reading.day, rating, len(postings) > 0, postings[new], results[new])


def _label(reading: Reading, rows: list[StatementRow], disturbances: dict[int, int]) -> None:
    stamps = reading.labels.stamps({row.position for row in rows if row.position})
    corrected = {row.position for row in rows if row.kind == "correction"}
    rulings = [ruling for ruling in reading.image.verdicts.rulings if ruling.position in corrected]
    verdicts = {verdict.position: verdict for verdict in describe(reading, rulings)}
    for row in rows:
        if row.position:
            row.known, row.event = reading.time(stamps[row.position].recorded), stamps[row.position].id
        if row.kind != "correction":
            continue
        if row.position is None:
            row.cause = "other corrections and late results"
        elif row.position in verdicts:
            row.verdict = verdicts[row.position]
            row.cause = row.verdict.subject
        elif disturbances[row.position] < row.position - 1:
            row.cause = f"results that arrived late, up to {row.event}"
        else:
            row.cause = f"the {stamps[row.position].type} {row.event} arrived late"
