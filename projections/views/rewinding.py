"""One person's standings as they were seen at several positions of the log."""

from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from projections.records import Array
from projections.state.pool import Pool
from projections.systems.base import Epochs
from projections.views.history import track_of
from projections.views.snapshot import Snapshot
from projections.views.standings import Standings

MAX_REPLAYED = 20_000_000  # seats
_SEATS_A_RULING = 20  # each stop enters the earlier rulings anew, and one takes as long as rating these


class Sight(NamedTuple):
    """One standing at one position."""

    position: int
    day: int
    rating: float  # a newcomer's, if there is no standing
    exists: bool
    epochs: Epochs  # the rules that were known
    postings: Array  # those recorded since the sight before
    results: Array


def rewind(
    snapshot: Snapshot, person: int, pools: list[Pool], stops: set[int], *, complete: bool
) -> tuple[dict[tuple[str, int], list[Sight]], int]:
    """Each standing at each stop, oldest first; and the stop at which the replays ran over their limit, or 0."""
    sights: dict[tuple[str, int], list[Sight]] = {}
    state, replayed = replace(snapshot.state, pools={pool.name: pool for pool in pools}), 0
    for stop, earlier in pairwise([*sorted(stops, reverse=True), 0]):
        state = state.known_at(stop)
        replayed += sum(len(pool.journal.postings.tail) for pool in state.pools.values())
        replayed += _SEATS_A_RULING * len(state.verdicts.rulings)
        is_last = not earlier or (replayed > MAX_REPLAYED and not complete)
        then = Snapshot(state, snapshot.labels, snapshot.at if stop == snapshot.state.position else None)
        if snapshot.at is not None and snapshot.at < then.moment:
            then = replace(then, at=snapshot.at)
        for pool in pools:
            standings = Standings(then, pool.among(state.pools))
            for category in standings.categories():
                sight = _sight(standings, person, category, 0 if is_last else earlier)
                sights.setdefault((pool.name, category), []).append(sight)
        if is_last:
            break
    return {key: series[::-1] for key, series in sights.items()}, stop if earlier else 0


def _sight(standings: Standings, person: int, category: int, since: int) -> Sight:
    _, _, postings, results = track_of(standings, person, category)
    last = postings[-1] if len(postings) else standings.start(person, category)
    rating, new = standings.decayed(float(last["rating"]), int(last["day"])), results["position"] > since
    snapshot, epochs = standings.snapshot, standings.pool.rulebook.epochs
    return Sight(snapshot.state.position, snapshot.day, rating, len(postings) > 0, epochs, postings[new], results[new])
