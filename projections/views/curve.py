"""A rating over time, in few enough points to draw."""

from datetime import datetime
from typing import NamedTuple

import numpy as np

from projections.days import DAY, start_of
from projections.records import Array, Record
from projections.state.timeline import OPENING
from projections.views.ratings import Track

STRETCHES = 160  # of equal time, of which each keeps at most four points


class Point(NamedTuple):
    place: int  # the moment, or a little later: see `spread`
    at: datetime
    rating: float
    deviation: float | None = None
    floor: int | None = None


def curve(track: Track) -> list[Point]:
    """The rating at its start and after each result, thinned, with any decay in between."""
    standings, postings = track.ratings, track.postings
    steps, ratings = np.arange(len(postings)), postings["rating"]
    if track.results["kind"][0] != OPENING:
        steps, ratings = np.append(0, steps), np.append(postings["before"][0], ratings)
    moments = track.results["at"][steps]
    places, floor = spread(moments), standings.system.extras.get("floor")

    def point(index: int, posting: Record) -> Point:
        lowest = floor(posting, standings.pool.rulebook.at(moments[index])) if floor else None
        at, deviation = standings.snapshot.time(moments[index]), standings.deviation(posting["deviation"])
        return Point(int(places[index]), at, float(ratings[index]), deviation, lowest)

    points = [point(index, postings[steps[index]]) for index in thinned(places, ratings).tolist()]
    return sorted(points + _decay(track), key=lambda point: point.place) if standings.pool.rulebook.decays else points


def spread(moments: Array) -> Array:
    """Results that share a moment, as those of a file with dates alone do, spaced out over up to a day."""
    distinct, firsts, group, sizes = np.unique(moments, return_index=True, return_inverse=True, return_counts=True)
    room = np.minimum(np.diff(distinct, append=distinct[-1] + DAY), DAY)
    places: Array = moments + room[group] * (np.arange(len(moments)) - firsts[group]) // sizes[group]
    return places


def thinned(places: Array, ratings: Array) -> Array:
    """The indices of the first, last, lowest and highest point of each stretch: no peak is smoothed away."""
    if len(places) <= 4 * STRETCHES:
        return np.arange(len(places))
    firsts = np.unique(places.searchsorted(np.linspace(places[0], places[-1], STRETCHES, endpoint=False)))
    kept = [
        (first, first + len(part) - 1, first + part.argmin(), first + part.argmax())
        for first, part in zip(firsts, np.split(ratings, firsts[1:]), strict=True)
    ]
    return np.unique(kept)


def _decay(track: Track) -> list[Point]:
    """The rating at the start of some days, up to the snapshot's."""
    snapshot, played, points = track.ratings.snapshot, track.postings["day"], []
    for day in np.unique(np.linspace(played[0], snapshot.day, STRETCHES).astype(int))[1:].tolist():
        last, moment = track.postings[played.searchsorted(day) - 1], start_of(day, snapshot.state.zone)
        rating = track.ratings.rating_on(last, day, track.ratings.pool.rulebook.season_at(moment - 1))
        points.append(Point(moment - 1, snapshot.time(moment), rating))
    return points
