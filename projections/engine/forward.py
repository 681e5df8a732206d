"""Bringing a standing forward, through idle days and new seasons. Nothing is stored for a player who stays away.

The replay loop runs these functions on one standing. A board runs them on all its standings at once, as columns.
"""

from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from projections.engine.compiling import compiled, compiled_for
from projections.engine.system import Age, Rules, System, rounded
from projections.records import Array, Record


class Calendar(NamedTuple):
    """A pool's dated rules, oldest first: as records in compiled code, and otherwise as plain objects."""

    epochs: Sequence[Rules] | Array  # the parameters from each change on
    seasons: Sequence[Rules] | Array  # each season's terms, with the parameters at its start


# (standing, the day that it stands at, its season, the day and the season to bring it to, calendar)
BringForward = Callable[[Record, int, int, int, int, Calendar], None]


@cache
def forward_in(system: System, age: Age | None) -> BringForward:
    whole = system.whole
    has_deviation = system.has_deviation
    begin_season = system.begin_season
    ages = age is not None
    age = age or _stay

    @compiled_for(system.name)
    def pass_time(standing: Record, since: int, until: int, calendar: Calendar) -> None:
        """The day on which the rules change has already passed under the old ones."""
        for epoch in range(len(calendar.epochs) if ages else 0):
            end = min(until, calendar.epochs[epoch + 1].from_day) if epoch + 1 < len(calendar.epochs) else until
            age(standing, np.maximum(end - since, 0), calendar.epochs[epoch])
            since = np.maximum(since, end)
            if end == until:
                break

    @compiled_for(system.name)
    def reset(standing: Record, season: Rules) -> None:
        change = (season.start - standing.rating) * season.lost / season.of
        standing.rating += rounded(change) if whole else change
        if has_deviation:
            standing.deviation = np.maximum(standing.deviation, season.season_deviation)
        standing.season += 1
        standing.season_games = 0
        begin_season(standing, season)

    @compiled_for(system.name)
    def bring_forward(standing: Record, since: int, season: int, day: int, to_season: int, calendar: Calendar) -> None:
        for number in range(season + 1, to_season + 1):
            pass_time(standing, since, calendar.seasons[number].from_day, calendar)
            reset(standing, calendar.seasons[number])
            since = np.maximum(since, calendar.seasons[number].from_day)
        pass_time(standing, since, day, calendar)

    return bring_forward


@compiled
def _stay(standing: Record, days: int, rules: Rules) -> None:
    pass
