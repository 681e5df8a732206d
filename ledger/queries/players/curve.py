"""A rating over time: its whole course, which `plot` draws, and the same in few enough points for a page."""

from dataclasses import replace
from datetime import datetime
from typing import NamedTuple

import numpy as np

from projections.days import DAY, start_of
from projections.recorded.timeline import OPENING
from projections.records import Array, Record, joined, record_type, records
from projections.views.ratings import Ratings, Track

STRETCHES = 160  # of equal time, of which each keeps at most four points
_NO_POSTING = -1
_MOMENT = record_type(
    [
        ("at", "i8"),
        ("rating", "f8"),
        ("deviation", "f8"),
        ("step", "i8"),  # the latest posting by then, as an index into the track
    ]
)


class Point(NamedTuple):
    place: int  # the moment, or a little later: see `spread`
    at: datetime
    rating: float
    deviation: float | None = None
    floor: int | None = None


def course(track: Track) -> Array:
    """The standing at its start, after each result, through any decay and new seasons, and at the snapshot's moment."""
    played = np.zeros(len(track.postings), _MOMENT)
    played["at"], played["step"] = track.results["at"], np.arange(len(played))
    played["rating"], played["deviation"] = track.postings["rating"], track.postings["deviation"]
    others = []
    if track.results["kind"][0] != OPENING:
        others.append((played["at"][0], track.postings["before"][0], _start(track).deviation, _NO_POSTING))
    for moment in _drifting_moments(track):
        # Decay and a new season come before the results of their instant.
        others.append(_idle(track, int(played["at"].searchsorted(moment)) - 1, moment))
    others.append(_idle(track, len(played) - 1, track.ratings.snapshot.moment))
    every = joined([played, records(others, _MOMENT)])
    return every.take(np.argsort(every["step"], kind="stable"))


def _start(track: Track) -> Record:
    """What the player brought to the first result. Their other categories, as they were then, may have seeded it."""
    ratings = track.ratings
    first = track.postings[0]
    others = np.zeros(len(ratings.categories()), ratings.pool.rulebook.posting)
    for category in ratings.categories():
        if category != track.category:
            postings = ratings.track(first["player"], category).postings
            if earlier := postings["result"].searchsorted(first["result"]):
                others[category] = postings[earlier - 1]
    return _at(track, track.results["at"][0]).start(first["player"], track.category, others)


def _drifting_moments(track: Track) -> list[int]:
    """Since the first result: both sides of each season's start and, if ratings decay, the starts of some days."""
    snapshot = track.ratings.snapshot
    book = track.ratings.pool.rulebook
    moments = set()
    for season in book.seasons[1:]:
        moments |= {season.from_at - 1, season.from_at}
    if book.decays:
        days = np.linspace(track.postings["day"][0], snapshot.day, STRETCHES).astype(int)
        moments |= {start_of(day, snapshot.state.zone) for day in set(days.tolist())}
    return sorted(moment for moment in moments if track.results["at"][0] < moment <= snapshot.moment)


def _idle(track: Track, step: int, moment: int) -> tuple[int, float, float, int]:
    """What a posting has become by a later moment."""
    (standing,) = _at(track, moment).brought_forward(track.postings[step : step + 1])
    return moment, standing["rating"], standing["deviation"], step


def _at(track: Track, moment: int) -> Ratings:
    return Ratings(replace(track.ratings.snapshot, at=int(moment)), track.ratings.pool)


def curve(track: Track) -> list[Point]:
    """The course, thinned. It ends where the rating last moved, so that years away do not squeeze a career."""
    ratings = track.ratings
    whole = course(track)
    moved = np.flatnonzero((np.diff(whole["rating"]) != 0) | (np.diff(whole["step"]) != 0))
    whole = whole[: moved[-1] + 2 if len(moved) else 1]
    places = spread(whole["at"])
    floor = ratings.system.extras.get("floor")
    points = []
    for index in thinned(places, whole["rating"]).tolist():
        at, rating, deviation, step = whole[index].item()
        lowest = floor(track.postings[max(step, 0)], ratings.pool.rulebook.at(at)) if floor else None
        points.append(
            Point(int(places[index]), ratings.snapshot.time(at), rating, ratings.deviation(deviation), lowest)
        )
    return points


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
