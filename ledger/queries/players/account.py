"""One standing's statement for a reader: a page of its lines, and the course that the rating was seen to take."""

from dataclasses import dataclass, field, replace
from datetime import date, datetime
from itertools import accumulate, groupby
from typing import NamedTuple, Unpack

import numpy as np

from ledger.arguments import check_page, pool_name
from ledger.queries.players.bookkeeping import StatementRow
from ledger.queries.players.curve import Point, spread, thinned
from ledger.queries.players.history import MAX_OPPONENTS_NAMED
from ledger.queries.players.late_corrections import for_late_results, to_announce
from ledger.queries.players.recent_corrections import RecentCorrection, start_of_recent_days
from ledger.queries.players.statement import statement_of
from ledger.queries.question import question
from ledger.snapshots import AsOf, Snapshots, number_of
from projections.days import moment_of
from projections.recorded.timeline import side_numbers
from projections.views.ratings import Ratings
from projections.views.snapshot import PlayerId, Snapshot

LINES_DRAWN = 5_000  # the latest
MOST_MARKS = 20
LEAST_MARKED = 0.5  # points: a smaller correction hardly shows in a rating
SMALL_POINTS, SMALL_SHARE = 1, 0.1  # a correction is small under either; the share is of the largest beside it
MOST_LISTED = 200  # of the results that one correction touched


class Folded(NamedTuple):
    """One of the small corrections that share a line."""

    known: datetime | None
    change: float
    verdict: int | None  # its position


@dataclass(slots=True)
class Line:
    row: StatementRow
    opponents: list[PlayerId] = field(default_factory=list)
    opponent_count: int = 0
    partners: list[PlayerId] = field(default_factory=list)
    context: str | None = None
    struck: bool = False  # a later verdict took the result away from this player
    is_for_late_results: bool = False  # of a correction
    touched: list[StatementRow] = field(default_factory=list)  # the latest results that a correction removed or added
    folded: list[Folded] = field(default_factory=list)  # the latest first


@dataclass(slots=True)
class Mark:
    point: Point
    change: float
    line: int | None = None  # its index among all the lines of the statement


@dataclass(slots=True)
class Account:
    lines: list[Line]  # the latest first
    has_more: bool
    folded: bool  # some corrections are included in the results' own lines
    shown: list[Point]  # the rating as people saw it, up to the last correction that is marked
    marks: list[Mark]  # the largest corrections
    late: list[RecentCorrection]  # the recent ones that late results caused, oldest first


@question("public", lane="costly")
def account(
    snapshots: Snapshots,
    player: str,
    *,
    pool: str | None = None,
    category: str | None = None,
    limit: int = 25,
    offset: int = 0,
    **when: Unpack[AsOf],
) -> Account:
    """A page of a statement, from its latest line, and its corrections as a chart marks them.

    It is of the first standing that `pool` and `category` leave, even one that a verdict took off the card.
    """
    check_page(limit, offset)
    with snapshots.take(**when) as snapshot:
        since = start_of_recent_days(snapshots, snapshot)
        return _account(snapshot, number_of(snapshot, player), pool_name(pool), category, limit, offset, since)


def _account(
    snapshot: Snapshot, player: int, pool: str | None, category: str | None, limit: int, offset: int, recent_since: int
) -> Account:
    whole = statement_of(snapshot, player, pool, complete=False, limit=max(LINES_DRAWN, offset + limit))
    chosen = next(((each.pool, each.category) for each in whole.totals if category in (None, each.category)), None)
    rows = [row for row in whole.rows if (row.pool, row.category) == chosen]
    every = _with_small_ones_folded(rows[::-1])
    lines = every[offset : offset + limit]
    if lines:
        _name_players(snapshot, player, lines)
        _find_touched(lines, rows)
    shown, marks = _course(snapshot, rows, every)
    late = for_late_results(snapshot, rows)
    late_positions = {row.position for row in late}
    for line in lines:
        line.is_for_late_results = line.row.kind == "correction" and line.row.position in late_positions
    has_more = len(every) > offset + limit
    return Account(lines, has_more, bool(whole.folded_up_to), shown, marks, to_announce(late, recent_since))


def _with_small_ones_folded(latest_first: list[StatementRow]) -> list[Line]:
    """Each ban of a stranger moves a rating a little. In a row, those must not push a real correction out of sight."""
    lines: list[Line] = []
    for is_correction, group in groupby(latest_first, lambda row: row.kind == "correction"):
        rows = list(group)
        lines += _folded(rows) if is_correction else map(Line, rows)
    return lines


def _folded(corrections: list[StatementRow]) -> list[Line]:
    small = max(SMALL_POINTS, SMALL_SHARE * max(abs(row.change) for row in corrections))
    lines: list[Line] = []
    for through, group in groupby(corrections, lambda row: row.through if abs(row.change) < small else None):
        rows = list(group)
        if through is None or len(rows) == 1:
            lines += map(Line, rows)
            continue
        latest = rows[0]
        before = rows[-1].before
        total = StatementRow(latest.pool, latest.category, "correction", before, latest.after, latest.after - before)
        total.known, total.through = latest.known, through
        folded = [Folded(row.known, row.change, row.position if row.verdict else None) for row in rows]
        lines.append(Line(total, folded=folded))
    return lines


def _find_touched(lines: list[Line], rows: list[StatementRow]) -> None:
    results = {row.position: row for row in rows if row.kind in ("game", "tournament", "opening", "adjustment")}
    for line in lines:
        positions = sorted([*line.row.removed, *line.row.added], reverse=True)
        line.touched = [results[position] for position in positions[:MOST_LISTED] if position in results]


def _name_players(snapshot: Snapshot, player: int, lines: list[Line]) -> None:
    """From the seats as they were recorded, since a result that no longer counts has no postings."""
    pool = snapshot.state.pool(lines[0].row.pool)
    accounts = snapshot.state.verdicts.accounts_of(player)
    played = {line.row.position or 0: line for line in lines if line.row.kind in ("game", "tournament")}
    ratings = Ratings(snapshot, pool)
    games = snapshot.labels.games(position for position, line in played.items() if line.row.kind == "game")
    for position, game in games.items():
        played[position].context = game.context
    for result in pool.timeline.at_positions(np.array(list(played), int)):
        line = played[result.position]
        seats = pool.timeline.seats_at(result)
        sides = side_numbers(seats, np.array([len(seats)]))
        is_own = np.isin(seats["player"], accounts)
        beside = np.isin(sides, sides[is_own])
        people = ~is_own & ~seats["computer"]
        line.opponents = _names(snapshot, seats["player"][people & ~beside].tolist())
        line.partners = _names(snapshot, seats["player"][people & beside].tolist())
        line.opponent_count = int((people & ~beside).sum())
        line.struck = accounts[0] not in ratings.postings_at(result.first + np.arange(result.count))["player"]


def _names(snapshot: Snapshot, players: list[int]) -> list[PlayerId]:
    names = snapshot.players(players[:MAX_OPPONENTS_NAMED])
    return [names[player] for player in players[:MAX_OPPONENTS_NAMED]]


def _course(snapshot: Snapshot, rows: list[StatementRow], lines: list[Line]) -> tuple[list[Point], list[Mark]]:
    """A result is drawn at the time of its play, and a marked correction at the time when it was made."""
    opened = [row.kind for row in rows[:2]] == ["start", "opening"]  # nobody saw that start
    rows = _with_corrections_joined(rows[opened:])
    large = [index for index, row in enumerate(rows) if _is_worth_a_mark(snapshot, row)]
    marked = sorted(sorted(large, key=lambda index: -abs(rows[index].change))[:MOST_MARKS])
    first = next((moment_of(row.at) for row in rows if row.at), None)
    if not marked or first is None:
        return [], []
    times = [row.known if index in marked else row.at for index, row in enumerate(rows)]
    moments = np.array(list(accumulate((moment_of(time) if time else first for time in times), max)))
    places = spread(moments)
    ratings = np.array([row.after for row in rows])

    def point(index: int) -> Point:
        return Point(int(places[index]), snapshot.time(moments[index]), rows[index].after)

    shown = []
    for index in sorted({*thinned(places[: marked[-1]], ratings[: marked[-1]]).tolist(), *marked}):
        if index in marked or rows[index].kind == "season":  # the rating stood still until then
            shown.append(point(index)._replace(rating=rows[index].before))
        shown.append(point(index))
    return shown, [Mark(point(index), rows[index].change, _line_of(rows[index], lines)) for index in marked]


def _is_worth_a_mark(snapshot: Snapshot, row: StatementRow) -> bool:
    """The chart of a past day ends before a later correction."""
    is_later = snapshot.at is not None and row.known is not None and moment_of(row.known) > snapshot.at
    return row.kind == "correction" and abs(row.change) >= LEAST_MARKED and not is_later


def _line_of(correction: StatementRow, latest_first: list[Line]) -> int | None:
    for index, line in enumerate(latest_first):
        times = [line.row.known, *(each.known for each in line.folded)]
        if line.row.kind == "correction" and correction.known in times:
            return index
    return None


def _with_corrections_joined(rows: list[StatementRow]) -> list[StatementRow]:
    """Corrections of one day with no result between them share a mark. A ban that is undone at once leaves none."""
    joined: list[StatementRow] = []
    for row in rows:
        if joined and row.kind == joined[-1].kind == "correction" and _day_known(row) == _day_known(joined[-1]):
            joined[-1] = replace(row, before=joined[-1].before, change=joined[-1].change + row.change)
        else:
            joined.append(row)
    return joined


def _day_known(row: StatementRow) -> date | None:
    return row.known.date() if row.known else None
