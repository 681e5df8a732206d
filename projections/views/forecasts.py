"""Some players' present standings, and what is expected of games between them. No other standing is looked at."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

import numpy as np

from projections.engine.forecasting import MEMBER, Forecaster
from projections.errors import Problem, Refused
from projections.records import Array, copied, starts
from projections.views.draws import chances, draw_rate_of
from projections.views.lineups import Lineups
from projections.views.ratings import NOBODY, Ratings, key_of


@dataclass(slots=True)
class PlayerRating:
    player: str
    rating: float
    deviation: float | None
    games: int


@dataclass(slots=True)
class PlayerRatings:
    as_of: datetime | None
    position: int
    rows: list[PlayerRating]


@dataclass(slots=True)
class Chances:
    win: float
    draw: float
    loss: float


@dataclass(slots=True)
class Forecast:
    expected: list[float]  # each side's; against several, the mean
    chances: Chances | None  # the first side's, if there are two


@dataclass(slots=True)
class Forecasts:
    as_of: datetime | None
    position: int
    rows: list[Forecast]


def one_category(ratings: Ratings, name: str | None) -> int:
    if name is None and ratings.system.categories:
        known = ", ".join(ratings.system.categories)
        raise Refused(Problem(f"is missing, and {ratings.system.name} has a rating for each of {known}", "category"))
    return ratings.categories(name)[0]


def standings_of(ratings: Ratings, persons: Array, category: int) -> Array:
    """The standing with which each would come to a game. NOBODY, like anyone who has no standing, is a newcomer."""
    everywhere = ratings.latest(key_of(persons[:, None], np.array(ratings.categories())).ravel())
    is_held = (everywhere["player"] != NOBODY).reshape(len(persons), len(ratings.categories()))
    standings = copied(ratings.brought_forward(everywhere[category :: is_held.shape[1]].copy()))
    if not is_held[:, category].all():
        standings[~is_held[:, category]] = ratings.start(NOBODY, category)
        for index in np.flatnonzero(is_held.any(axis=1) & ~is_held[:, category]):  # seeded by other categories
            standings[index] = ratings.start(persons[index], category)
    return standings


def player_ratings(ratings: Ratings, names: Sequence[str], persons: Array, category: int) -> PlayerRatings:
    standings = standings_of(ratings, persons, category)[["rating", "deviation", "games"]].tolist()
    rows = [
        PlayerRating(name, ratings.system.shown(rating), ratings.deviation(deviation), games)
        for name, (rating, deviation, games) in zip(names, standings, strict=True)
    ]
    return PlayerRatings(ratings.snapshot.as_of, ratings.snapshot.state.position, rows)


def members_of(ratings: Ratings, persons: Array, category: int) -> Array:
    standings, members = standings_of(ratings, persons, category), np.empty(len(persons), MEMBER)
    members["rating"], members["deviation"], members["share"] = standings["rating"], standings["deviation"], 1
    return members


def forecaster_of(ratings: Ratings) -> Forecaster:
    system, rulebook = ratings.system, ratings.pool.rulebook
    if system.expect is None:
        raise Refused(Problem(f"{system.name} has no expected score for a game, so it forecasts nothing", "pool"))
    epoch = rulebook.epoch_at(ratings.snapshot.moment)
    return Forecaster(system, np.asarray(rulebook.records.epochs)[epoch : epoch + 1])


def forecasts(ratings: Ratings, members: Array, lineups: Lineups) -> Forecasts:
    expected, firsts = lineups.expected(forecaster_of(ratings), members), starts(lineups.counts)
    outcomes = map(Chances, *(each.tolist() for each in chances(expected[firsts], draw_rate_of(ratings))))
    scores = expected.tolist()
    rows = [
        Forecast(scores[first : first + count], outcome if count == 2 else None)
        for first, count, outcome in zip(firsts.tolist(), lineups.counts.tolist(), outcomes, strict=True)
    ]
    return Forecasts(ratings.snapshot.as_of, ratings.snapshot.state.position, rows)
