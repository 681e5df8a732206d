"""The games that hindsight is fitted to, as columns."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from projections.recorded.timeline import GAME, side_numbers
from projections.records import Array, runs, starts, union
from projections.views.ratings import NOBODY, Ratings

_SEATS_AT_A_TIME = 262_144


class FittedGames(NamedTuple):
    """Games in order of time, their sides in order of listing, and the sides' rated members."""

    # For each game:
    day: Array
    weight: Array
    neutral: Array
    sides: Array  # how many it has
    # For each side:
    score: Array
    members: Array  # how many it has
    # For each member:
    person: Array
    part: Array  # how much of the side they are. Stand-ins make up what is missing from 1


def games_by_category(ratings: Ratings) -> dict[int, FittedGames]:
    """The games that the pool rates up to the moment. A category that has none is left out."""
    timeline = ratings.pool.timeline
    parts: dict[int, list[FittedGames]] = {}
    start = 0
    while start < ratings.result_count:
        stop = timeline.results.count_up_to("first", timeline.first_seat(start) + _SEATS_AT_A_TIME)
        stop = min(stop, ratings.result_count)
        for category, games in _games_between(ratings, start, stop):
            parts.setdefault(category, []).append(games)
        start = stop
    return {
        category: FittedGames(*map(np.concatenate, zip(*parts[category], strict=True))) for category in sorted(parts)
    }


def _games_between(ratings: Ratings, start: int, stop: int) -> Iterator[tuple[int, FittedGames]]:
    """The journal says who was rated, and in which category. Only a `refund` ban is_fitted otherwise here."""
    results, seats = ratings.pool.timeline.slice(start, stop)
    postings = ratings.postings(start, stop)
    result_of = np.repeat(np.arange(len(results)), results["count"])
    # A side goes by a number that no other has, and that keeps the sides in order.
    side_of = starts(results["count"])[result_of] + side_numbers(seats, results["count"]) - 1
    part = seats["share"] / np.bincount(side_of, seats["share"])[side_of]

    accounts = ratings.snapshot.state.verdicts.accounts(seats["player"])
    is_refunded = accounts["refund"] & (results["at"][result_of] >= accounts["dropped_since"])
    is_fitted = (postings["player"] != NOBODY) & (results["kind"] == GAME)[result_of]
    is_fitted &= ~np.isin(side_of, side_of[is_refunded])
    sides_left = np.bincount(result_of[union(side_of[is_fitted])], minlength=len(results))
    is_fitted &= sides_left[result_of] > 1

    for category in ratings.categories():
        chosen = np.flatnonzero(is_fitted & (postings["category"] == category))
        chosen = chosen[np.argsort(side_of[chosen], kind="stable")]
        if len(chosen):
            first_members, members = runs(side_of[chosen])
            first_seats = chosen[first_members]  # of each side
            first_sides, sides = runs(result_of[first_seats])
            games = result_of[first_seats[first_sides]]
            fitted = FittedGames(
                day=results["day"][games],
                weight=results["weight"][games],
                neutral=results["neutral"][games],
                sides=sides,
                score=seats["score"][first_seats],
                members=members,
                person=postings["player"][chosen],
                part=part[chosen],
            )
            yield category, fitted
