"""Some players' present standings, and what is expected of games between them. No other standing is looked at."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import compress

import numpy as np

from projections.engine.forecasting import MEMBER, Forecaster
from projections.errors import Problem, Refused
from projections.records import Array, copied, find, starts
from projections.views.draws import chances, draw_rate_of
from projections.views.lineups import Lineups
from projections.views.ratings import NOBODY, Ratings, key_of
from projections.views.snapshot import Snapshot


@dataclass(slots=True)
class PlayerRating:
    player: str
    rating: float
    deviation: float | None
    games: int
    closed: bool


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
    first_chance: list[float]  # each side's chance of finishing first


@dataclass(slots=True)
class Forecasts:
    as_of: datetime | None
    position: int
    rows: list[Forecast]
    newcomers: list[str]  # the ids that the ledger does not know
    closed: list[str]  # those whose accounts are closed


@dataclass(slots=True)
class Balance:
    as_of: datetime | None
    position: int
    sides: list[list[str]]
    expected: list[float]
    newcomers: list[str]
    closed: list[str]


@dataclass(frozen=True)
class Entrants:
    """The players whom a question names."""

    snapshot: Snapshot
    ids: Sequence[str]
    persons: Array  # the account that is rated for each, or NOBODY

    @property
    def are_closed(self) -> Array:
        return find(self.persons, self.snapshot.state.verdicts.closed)[0]

    @property
    def closed(self) -> list[str]:
        return list(dict.fromkeys(compress(self.ids, self.are_closed)))

    @property
    def newcomers(self) -> list[str]:
        return list(dict.fromkeys(compress(self.ids, self.persons == NOBODY)))

    @property
    def numbers(self) -> Array:
        """A number for each person. Newcomers have those that they would get on their first game."""
        first = len(self.snapshot.state.players) + 1
        new = {id: number for number, id in enumerate(self.newcomers, first)}
        return np.where(self.persons == NOBODY, [new.get(id, NOBODY) for id in self.ids], self.persons)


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


def player_ratings(ratings: Ratings, entrants: Entrants, category: int) -> PlayerRatings:
    standings = standings_of(ratings, entrants.persons, category)[["rating", "deviation", "games"]].tolist()
    rows = [
        PlayerRating(id, ratings.system.shown(rating), ratings.deviation(deviation), games, closed)
        for id, (rating, deviation, games), closed in zip(
            entrants.ids, standings, entrants.are_closed.tolist(), strict=True
        )
    ]
    return PlayerRatings(ratings.snapshot.as_of, ratings.snapshot.state.position, rows)


def members_of(standings: Array) -> Array:
    members = np.empty(len(standings), MEMBER)
    members["rating"] = standings["rating"]
    members["deviation"] = standings["deviation"]
    members["share"] = 1
    return members


def forecaster_of(ratings: Ratings) -> Forecaster:
    system, rulebook = ratings.system, ratings.pool.rulebook
    if system.expect is None:
        raise Refused(Problem(f"{system.name} has no expected score for a game, so it forecasts nothing", "pool"))
    epoch = rulebook.epoch_at(ratings.snapshot.moment)
    return Forecaster(system, np.asarray(rulebook.records.epochs)[epoch : epoch + 1])


def forecasts(ratings: Ratings, entrants: Entrants, lineups: Lineups, category: int) -> Forecasts:
    members = members_of(standings_of(ratings, entrants.persons, category))
    outlook = lineups.outlook(forecaster_of(ratings), members)
    firsts = starts(lineups.counts)
    outcomes = map(Chances, *(each.tolist() for each in chances(outlook.expected[firsts], draw_rate_of(ratings))))
    expected = outlook.expected.tolist()
    first_chance = outlook.first_chance.tolist()
    rows = [
        Forecast(expected[first:end], outcome if end - first == 2 else None, first_chance[first:end])
        for first, end, outcome in zip(firsts.tolist(), lineups.counts.cumsum().tolist(), outcomes, strict=True)
    ]
    return Forecasts(ratings.snapshot.as_of, ratings.snapshot.state.position, rows, entrants.newcomers, entrants.closed)
