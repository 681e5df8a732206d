"""One standing's statement for a reader: a page of its lines, and the course that the rating was seen to take."""

from dataclasses import dataclass, field, replace
from itertools import accumulate

import numpy as np

from projections.days import moment_of
from projections.views.curve import Point, spread, thinned
from projections.views.history import MAX_OPPONENTS_NAMED
from projections.views.ratings import Ratings
from projections.views.snapshot import Snapshot
from projections.views.statement import StatementRow, statement

LINES_DRAWN = 5_000  # the latest
MOST_MARKS = 20
LEAST_MARKED = 0.5  # points: a smaller correction hardly shows in a rating


@dataclass(slots=True)
class Line:
    row: StatementRow
    opponents: list[str] = field(default_factory=list)
    opponent_count: int = 0
    struck: bool = False  # a later verdict took the result away from this player


@dataclass(slots=True)
class Mark:
    point: Point
    change: float


@dataclass(slots=True)
class Account:
    lines: list[Line]  # the latest first
    has_more: bool
    folded: bool  # some corrections are included in the results' own lines
    shown: list[Point]  # the rating as people saw it, up to the last correction that is marked
    marks: list[Mark]  # the largest corrections


def account(
    snapshot: Snapshot, player: int, pool: str | None, category: str | None, *, limit: int, offset: int
) -> Account:
    """Of the first standing that `pool` and `category` leave, even one that a verdict took off the card."""
    whole = statement(snapshot, player, pool, complete=False, limit=max(LINES_DRAWN, offset + limit))
    chosen = next(((each.pool, each.category) for each in whole.totals if category in (None, each.category)), None)
    rows = [row for row in whole.rows if (row.pool, row.category) == chosen]
    lines = [Line(row) for row in rows[::-1][offset : offset + limit]]
    if lines:
        _name_opponents(snapshot, player, lines)
    return Account(lines, len(rows) > offset + limit, bool(whole.folded_up_to), *_course(snapshot, rows))


def _name_opponents(snapshot: Snapshot, player: int, lines: list[Line]) -> None:
    """From the seats as they were recorded, since a result that no longer counts has no postings."""
    pool, accounts = snapshot.state.pool(lines[0].row.pool), snapshot.state.verdicts.accounts_of(player)
    played = {line.row.position: line for line in lines if line.row.kind in ("game", "tournament")}
    ratings, positions = Ratings(snapshot, pool), pool.timeline.results.column("position")
    for result in pool.timeline.results.take(np.flatnonzero(np.isin(positions, np.array(list(played), int)))):
        line, seats = played[result.position], pool.timeline.seats_at(result)
        rivals = seats["player"][~np.isin(seats["player"], accounts) & ~seats["computer"]].tolist()
        names = snapshot.labels.names(rivals[:MAX_OPPONENTS_NAMED])
        line.opponents, line.opponent_count = [names[rival] for rival in rivals[:MAX_OPPONENTS_NAMED]], len(rivals)
        line.struck = accounts[0] not in ratings.postings_at(result.first + np.arange(result.count))["player"]


def _course(snapshot: Snapshot, rows: list[StatementRow]) -> tuple[list[Point], list[Mark]]:
    """A correction has no time of play, so it is drawn after the latest result that was known before it."""
    opened = [row.kind for row in rows[:2]] == ["start", "opening"]  # nobody saw that start
    rows = _with_corrections_joined(rows[opened:])
    large = [index for index, row in enumerate(rows) if row.kind == "correction" and abs(row.change) >= LEAST_MARKED]
    marked = sorted(sorted(large, key=lambda index: -abs(rows[index].change))[:MOST_MARKS])
    first = next((moment_of(row.at) for row in rows if row.at), None)
    if not marked or first is None:
        return [], []
    moments = np.array(list(accumulate((moment_of(row.at) if row.at else first for row in rows), max)))
    places, ratings = spread(moments), np.array([row.after for row in rows])
    for index in marked:
        places[index] = places[index - 1]

    def point(index: int) -> Point:
        return Point(int(places[index]), rows[index].known or snapshot.time(moments[index]), rows[index].after)

    kept = thinned(places[: marked[-1] + 1], ratings[: marked[-1] + 1]).tolist()
    drawn = sorted({*kept, *marked, *(index - 1 for index in marked)})
    return [point(index) for index in drawn], [Mark(point(index), rows[index].change) for index in marked]


def _with_corrections_joined(rows: list[StatementRow]) -> list[StatementRow]:
    """Corrections with no result between them share a place on the chart. A ban and its undo leave no mark."""
    joined: list[StatementRow] = []
    for row in rows:
        if joined and row.kind == joined[-1].kind == "correction":
            joined[-1] = replace(row, before=joined[-1].before, change=joined[-1].change + row.change)
        else:
            joined.append(row)
    return joined
