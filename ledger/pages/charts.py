"""Where things go on a chart, in percent of its width and height, so that one drawing fits any screen."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, time, timedelta
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np

from ledger.queries.boards.distribution import Distribution, round_step
from ledger.queries.hindsight.answers import CurveRow
from ledger.queries.players.account import LEAST_MARKED, Account, Mark
from ledger.queries.players.curve import Point, thinned
from ledger.queries.players.recent_corrections import RecentCorrection
from projections.days import moment_of

_PROBES = 48
_LABEL_WIDTH = 12  # percent
_MOST_REACH = 100  # points either side of the hindsight curve, for which its band is given room
_MARGIN = 0.06  # of the ratings' range, above and below


class AxisTick(NamedTuple):
    place: float
    label: str


class Spot(NamedTuple):
    x: float
    y: float
    point: Point


class Jump(NamedTuple):
    spot: Spot
    from_y: float
    change: float
    line: int | None  # of the statement
    has_label: bool


class Probe(NamedTuple):
    """A strip that shows its point's values under the pointer."""

    left: float
    width: float
    spot: Spot


class Bar(NamedTuple):
    x: float
    width: float
    height: float
    low: int
    high: int
    players: int


@dataclass(slots=True)
class RatingChart:
    line: str  # SVG points, like the next five
    band: str
    floor: str
    shown: str
    hindsight: str
    hindsight_band: str
    jumps: list[Jump]
    probes: list[Probe]
    last: Spot
    dates: list[AxisTick]
    ratings: list[AxisTick]
    seasons: list[AxisTick]  # where each began


@dataclass(slots=True)
class Scale:
    start: float
    end: float

    def __call__(self, value: float) -> float:
        return round(100 * (value - self.start) / (self.end - self.start or 1), 2)


def rating_chart(
    curve: Sequence[Point],
    account: Account | None,
    season_starts: Mapping[str, datetime] | None = None,
    hindsight: Sequence[CurveRow] = (),
    recent: Sequence[RecentCorrection] = (),
) -> RatingChart:
    """With no statement, it marks the `recent` corrections."""
    shown, marks = (account.shown, account.marks) if account else ([], _marks_of(recent))
    ring_ends = [mark.point._replace(rating=mark.point.rating - back) for mark in marks for back in (0, mark.change)]
    if marks and curve[-1].place < (latest := marks[-1].point).place:
        curve = [*curve, curve[-1]._replace(place=latest.place, at=latest.at)]
    first = min([*curve, *shown, *ring_ends], key=lambda point: point.place)
    last = curve[-1]
    x = Scale(first.place, last.place)
    y = _heights(curve, [*shown, *ring_ends], hindsight)

    def spot(point: Point) -> Spot:
        return Spot(x(point.place), y(point.rating), point)

    def jump(mark: Mark) -> Jump:
        """Of rings so near that their labels would overlap, the largest correction has one."""
        near = (other for other in marks if abs(x(other.point.place) - x(mark.point.place)) <= _LABEL_WIDTH)
        has_label = max(near, key=lambda other: abs(other.change)) is mark
        return Jump(spot(mark.point), y(mark.point.rating - mark.change), mark.change, mark.line, has_label)

    def drawn(pairs: Iterable[tuple[int, float]]) -> str:
        return " ".join(f"{x(place):g},{y(rating):g}" for place, rating in pairs)

    edges = [(p.place, p.rating + sign * p.deviation) for sign in (1, -1) for p in curve[::sign] if p.deviation]
    floors = [(p.place, a.floor) for a, b in pairwise(curve) for p in (a, b) if a.floor]
    strengths = _placed(hindsight, first)
    step = round_step((y.start - y.end) / 6)
    return RatingChart(
        drawn((point.place, point.rating) for point in curve),
        drawn(edges),
        drawn([*_corners(floors), (last.place, last.floor)] if last.floor and last.floor > y.end else []),
        drawn((point.place, point.rating) for point in shown),
        drawn((place, row.rating) for place, row in strengths),
        drawn(
            [*((place, row.high) for place, row in strengths), *((place, row.low) for place, row in strengths[::-1])]
        ),
        [jump(mark) for mark in marks],
        _probes([spot(point) for point in curve]),
        spot(last),
        [AxisTick(x(moment_of(day)), label) for day, label in _dates(first, last)],
        [AxisTick(y(value), str(value)) for value in range(math.ceil(y.end / step) * step, int(y.start) + 1, step)],
        [AxisTick(x(moment_of(at)), name) for name, at in (season_starts or {}).items() if first.at < at <= last.at],
    )


def _marks_of(recent: Sequence[RecentCorrection]) -> list[Mark]:
    """One for each day."""
    marks = []
    for _, group in groupby(recent, lambda each: each.known.date()):
        *earlier, last = group
        change = last.change + sum(each.change for each in earlier)
        if abs(change) >= LEAST_MARKED:
            marks.append(Mark(Point(moment_of(last.known), last.known, last.after), change))
    return marks


def _placed(hindsight: Sequence[CurveRow], first: Point) -> list[tuple[int, CurveRow]]:
    """Each day's strength at its noon. The first and the last span their day, so that a single day shows too."""
    if not hindsight:
        return []
    ends = (hindsight[0], time.min), (hindsight[-1], time.max)
    rows = [ends[0], *((row, time(12)) for row in hindsight), ends[1]]
    places = np.array([moment_of(datetime.combine(row.date, hour, first.at.tzinfo)) for row, hour in rows])
    kept = thinned(places, np.array([row.rating for row, _ in rows]))
    return [(int(places[index]), rows[index][0]) for index in kept.tolist()]


def _heights(curve: Sequence[Point], shown: Sequence[Point], hindsight: Sequence[CurveRow]) -> Scale:
    """Room for the ratings, the present floor, and the band once it has settled: a newcomer's would dwarf the rest."""
    reach = sorted(point.deviation or 0 for point in curve)[len(curve) // 2]
    values = [point.rating + side for point in curve for side in (-reach, reach)] + [point.rating for point in shown]
    values += [row.rating + side * min(row.high - row.rating, _MOST_REACH) for row in hindsight for side in (-1, 1)]
    if (floor := curve[-1].floor) and floor > min(values) - 500:
        values.append(floor)
    margin = max((max(values) - min(values)) * _MARGIN, 5)
    return Scale(max(values) + margin, min(values) - margin)


def _corners(steps: Sequence[tuple[int, int]]) -> list[tuple[int, int]]:
    """Without the points inside a level stretch."""
    return [p for i, p in enumerate(steps) if not (0 < i < len(steps) - 1 and steps[i - 1][1] == steps[i + 1][1])]


def _probes(spots: Sequence[Spot]) -> list[Probe]:
    chosen = list({round(spot.x * _PROBES / 100): spot for spot in spots}.values())
    edges = [0, *((a.x + b.x) / 2 for a, b in pairwise(chosen)), 100]
    return [Probe(round(a, 2), round(b - a, 2), spot) for a, b, spot in zip(edges, edges[1:], chosen, strict=False)]


def _dates(first: Point, last: Point) -> list[tuple[datetime, str]]:
    """Up to seven round dates between the two."""
    start = first.at.replace(hour=0, minute=0, second=0, microsecond=0)
    days = (last.place - moment_of(start)) // 86_400_000_000 + 1
    if days <= 70:
        step = next(step for step in (1, 2, 4, 7, 14) if days <= 5 * step)
        ticks = [(day := start + timedelta(n), f"{day.day} {day:%b}") for n in range(0, days, step)]
    else:
        step = next((step for step in (1, 2, 3, 6) if days <= 6 * 31 * step), 12 * round_step(days / 365 / 7))
        months = range(start.year * 12 // step * step, start.year * 12 + 12 + days // 28, step)
        starts = (start.replace(year=month // 12, month=month % 12 + 1, day=1) for month in months)
        ticks = [(day, f"{day:%Y}" if day.month == 1 else f"{day:%b}") for day in starts]
    inside = [(day, label) for day, label in ticks if first.place <= moment_of(day) <= last.place]
    inside = inside or [(first.at, f"{start.day} {start:%b}")]
    if not any(label.isdigit() for _, label in inside):
        inside[0] = (inside[0][0], f"{inside[0][1]} {inside[0][0]:%Y}")
    return inside


def histogram(spread: Distribution) -> tuple[list[Bar], list[AxisTick]]:
    low = spread.low
    width = spread.width
    high = spread.low + spread.width * len(spread.counts)
    x, y = Scale(low, high), Scale(0, max(spread.counts))
    bars = [
        Bar(x(start), x(low + width), max(y(count), 1.5 * bool(count)), start, start + width - 1, count)
        for start, count in zip(range(low, high, width), spread.counts, strict=True)
    ]
    step = round_step(max(width, (high - low) / 5))
    return bars, [AxisTick(x(value), str(value)) for value in range(-(-low // step) * step, high + 1, step)]
