"""A suspect's rating with the games of the evidence marked, in percent of the chart's width and height.

It goes game by game and not by time, so that twenty games of one evening can be told apart.
"""

import math
from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

import numpy as np

from ledger.pages.charts import AxisTick, Scale
from ledger.queries.boards.distribution import round_step
from ledger.queries.fair_play.cases import EvidenceGame
from ledger.queries.players.careers import Career
from ledger.queries.players.curve import thinned
from projections.days import datetime_of

_MARGIN = 0.08  # of the ratings' range, above and below


class GameMark(NamedTuple):
    x: float
    y: float
    game: EvidenceGame


class EvidenceChart(NamedTuple):
    category: str | None
    results: int
    line: str  # SVG points
    marks: list[GameMark]
    ratings: list[AxisTick]
    first: datetime
    last: datetime


def evidence_chart(career: Career, games: Sequence[EvidenceGame]) -> EvidenceChart:
    ratings = career.ratings.tolist()
    steps = np.arange(len(career.ratings))
    margin = max((max(ratings) - min(ratings)) * _MARGIN, 5)
    x, y = Scale(0, len(ratings) - 1), Scale(max(ratings) + margin, min(ratings) - margin)
    by_position = {game.position: game for game in games}
    marks = {}  # of those that would cover each other, one is drawn
    for step in np.flatnonzero(np.isin(career.positions, list(by_position))).tolist():
        mark = GameMark(x(step), y(ratings[step]), by_position[int(career.positions[step])])
        marks[round(mark.x, 1), round(mark.y)] = mark
    gap = round_step((y.start - y.end) / 6)
    return EvidenceChart(
        category=career.category,
        results=len(ratings),
        line=" ".join(f"{x(step):g},{y(ratings[step]):g}" for step in thinned(steps, career.ratings).tolist()),
        marks=list(marks.values()),
        ratings=[
            AxisTick(y(value), str(value)) for value in range(math.ceil(y.end / gap) * gap, int(y.start) + 1, gap)
        ],
        first=datetime_of(int(career.moments[0]), career.zone),
        last=datetime_of(int(career.moments[-1]), career.zone),
    )
