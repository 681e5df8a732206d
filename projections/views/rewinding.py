"""One person's standings as they were seen at several positions of the log."""

from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from projections.records import Array
from projections.state.pool import Pool
from projections.state.rulebook import Rulebook
from projections.state.verdicts import ALWAYS
from projections.views.ratings import Ratings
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


def rewind(
    snapshot: Snapshot, person: int, pools: list[Pool], stops: set[int], *, complete: bool
) -> tuple[dict[tuple[str, int], list[Sight]], int]:
    """Each standing at each stop, oldest first; and the stop at which the replays ran over their limit, or 0."""
    sights: dict[tuple[str, int], list[Sight]] = {}
    state, replayed = snapshot.state.with_only(*pools), 0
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
                sight = _sight(ratings, person, category, 0 if is_last else earlier)
                sights.setdefault((pool.name, category), []).append(sight)
        if is_last:
            break
    return {key: series[::-1] for key, series in sights.items()}, stop if earlier else 0


def _sight(ratings: Ratings, person: int, category: int, since: int) -> Sight:
    snapshot, (_, _, postings, results) = ratings.snapshot, ratings.track(person, category)
    if exists := len(postings) > 0:
        rating = ratings.rating_on(postings[-1], snapshot.day, ratings.season)
    else:
        rating = float(ratings.start(person, category).rating)
    time, new = (snapshot.state.position, snapshot.day, snapshot.moment), results["position"] > since
    return Sight(*time, rating, exists, ratings.pool.rulebook, postings[new], results[new])
