"""One person's standings as they were seen at several positions of the log."""

from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ledger.queries.players.outcomes import outcomes_of
from projections.recorded.verdicts import ALWAYS
from projections.records import Array
from projections.state.pool import Pool
from projections.state.rulebook import Rulebook
from projections.views.ratings import Ratings, Track
from projections.views.snapshot import Snapshot

MAX_REPLAYED = 20_000_000  # seats
_SEATS_A_RULING = 20  # each stop enters the earlier rulings anew, and one takes as long as rating these


class Sight(NamedTuple):
    """One standing at one position."""

    position: int
    day: int
    moment: int
    rating: float  # a newcomer's, if there is no standing
    exists: bool
    rulebook: Rulebook  # the rules that were known
    postings: Array  # those recorded since the sight before
    results: Array
    outcomes: Array
    removed: tuple[int, ...] = ()  # the positions of the results that counted at the sight before, and no longer do
    added: tuple[int, ...] = ()  # and of those that were known then, and did not count for this standing


def rewind(
    snapshot: Snapshot, person: int, pools: list[Pool], stops: set[int], *, complete: bool
) -> tuple[dict[tuple[str, int], list[Sight]], int]:
    """Each standing at each stop, oldest first; and the stop at which the replays ran over their limit, or 0."""
    sights: dict[tuple[str, int], list[Sight]] = {}
    counted_later: dict[tuple[str, int], Array] = {}
    state = snapshot.state.with_only(*pools)
    replayed = 0
    for stop, earlier in pairwise([*sorted(stops, reverse=True), 0]):
        state = state.known_at(stop)
        replayed += sum(pool.seats_to_replay for pool in state.pools.values())
        replayed += _SEATS_A_RULING * len(state.decisions.all)
        is_last = not earlier or (replayed > MAX_REPLAYED and not complete)
        then = Snapshot(state, snapshot.labels, snapshot.at if stop == snapshot.state.position else None)
        if snapshot.at is not None and snapshot.at < then.moment:
            then = replace(then, at=snapshot.at)
        for pool in pools:
            known = state.pool_with_key(pool.key)
            if known is None or known.system.categories != pool.system.categories:
                known = pool.until(ALWAYS)  # it did not exist yet, or had other standings before a re-rating
            ratings = Ratings(then, known)
            for category in ratings.categories():
                track = ratings.track(person, category)
                key = (pool.name, category)
                series = sights.setdefault(key, [])
                counted = track.results["position"]
                if series:
                    series[-1] = _compared(series[-1], counted, counted_later[key][counted_later[key] <= stop])
                series.append(_sight(track, person, 0 if is_last else earlier))
                counted_later[key] = counted
        if is_last:
            break
    return {key: series[::-1] for key, series in sights.items()}, stop if earlier else 0


def _compared(sight: Sight, before: Array, after: Array) -> Sight:
    """With how the results that count differ from those of the sight before."""
    if np.array_equal(before, after):
        return sight
    removed, added = np.setdiff1d(before, after).tolist(), np.setdiff1d(after, before).tolist()
    return sight._replace(removed=tuple(removed), added=tuple(added))


def _sight(track: Track, person: int, since: int) -> Sight:
    ratings, category, postings, results = track
    snapshot = ratings.snapshot
    if exists := len(postings) > 0:
        rating = ratings.rating_on(postings[-1], snapshot.day, ratings.season)
    else:
        rating = float(ratings.start(person, category).rating)
    time = (snapshot.state.position, snapshot.day, snapshot.moment)
    new = results["position"] > since
    postings, results = postings[new], results[new]
    outcomes = outcomes_of(ratings.pool.timeline, results, postings)
    return Sight(*time, rating, exists, ratings.pool.rulebook, postings, results, outcomes)
