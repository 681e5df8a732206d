"""A player's results in each of their standings, and whom they met in them as partners and as opponents."""

import numpy as np

from projections.recorded.timeline import side_numbers
from projections.records import Array, record_type, spans, starts
from projections.views.ratings import NOBODY, Ratings, Track
from projections.views.snapshot import Snapshot

MEETING = record_type(
    [
        ("step", "i8"),  # the result, as an index into the track
        ("person", "i4"),
        ("is_partner", "?"),
        ("score", "f8"),  # against this opponent: 1, ½ or 0
        ("sides", "i4"),  # how many were rated in the result
    ]
)


def tracks_of(snapshot: Snapshot, player: int, pool: str | None = None, category: str | None = None) -> list[Track]:
    """The player's standings that have any posting. With no pool, those of every pool."""
    state = snapshot.state
    pools = [state.pool(pool)] if pool is not None else list(state.pools.values())
    if category is not None:
        pools = [each for each in pools if category in each.system.categories] or pools
    person = state.verdicts.person_of(player)
    tracks = []
    for ratings in (Ratings(snapshot, each) for each in pools):
        tracks += [ratings.track(person, index) for index in ratings.categories(category)]
    return [track for track in tracks if len(track.postings)]


def meetings(track: Track, steps: Array) -> Array:
    """A MEETING for each other player who was rated in these results of a track, result by result."""
    results = track.results.take(steps)
    indices = spans(results["first"], results["count"])
    result_of = np.repeat(np.arange(len(steps)), results["count"])
    seats = track.ratings.pool.timeline.seats.take(indices)
    persons = track.ratings.postings_at(indices)["player"]
    sides = side_numbers(seats, results["count"])
    is_rated = persons != NOBODY
    own = (starts(results["count"]) + track.postings["index"][steps] - results["first"])[result_of]
    rated_sides = np.unique(np.column_stack([result_of, sides])[is_rated], axis=0)

    met = np.zeros(len(seats), MEETING)
    met["step"], met["person"], met["is_partner"] = steps[result_of], persons, sides == sides[own]
    met["score"] = (seats["score"][own] > seats["score"]) + (seats["score"][own] == seats["score"]) / 2
    met["sides"] = np.bincount(rated_sides[:, 0], minlength=len(steps))[result_of]
    others: Array = met[is_rated & (np.arange(len(seats)) != own)]
    return others
