"""Ratings that a player once had, and of which verdicts have left nothing."""

from collections import defaultdict
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Unpack

import numpy as np

from ledger.queries.parameters import MayReplay
from ledger.queries.question import question
from ledger.snapshots import AsOf, Snapshots, number_of
from projections.state.pool import Pool
from projections.views.ratings import NOBODY, Ratings, key_of
from projections.views.snapshot import Snapshot


@dataclass(slots=True)
class LostStanding:
    """One in which verdicts have left no result, so that it is no longer on the card."""

    pool: str
    category: str | None
    rating: float  # with which the player would begin again


@question("public")
def lost_standings(
    snapshots: Snapshots, player: str, *, may_replay: MayReplay = False, **when: Unpack[AsOf]
) -> list[LostStanding] | None:
    """The pools and categories in which verdicts took all of the player's results. Each still has a statement.

    None if it takes a replay to tell, and it may not.
    """
    with snapshots.take(**when) as snapshot:
        person = snapshot.state.verdicts.person_of(number_of(snapshot, player))
        lost = []
        for pool in snapshot.state.pools.values() if snapshot.state.decisions.rulings else ():
            ratings = Ratings(snapshot, pool)
            system = pool.system
            is_empty = ratings.latest(key_of(person, np.array(ratings.categories())))["player"] == NOBODY
            judged = _judged_results(ratings, person) if is_empty.any() else {}
            for category in sorted(category for category in judged if is_empty[category]):
                if not may_replay:
                    return None
                # The first may have come before any ban, and the last after one was lifted.
                positions = {min(judged[category]), max(judged[category])}
                if any(_had_a_rating(snapshot, pool, person, category, position) for position in positions):
                    rating = system.shown(ratings.start(person, category).rating)
                    lost.append(LostStanding(pool.name, system.category_name(category), rating))
        return lost


def _had_a_rating(snapshot: Snapshot, pool: Pool, person: int, category: int, position: int) -> bool:
    """A result against someone who was already banned, for one, never gave any."""
    then = snapshot.state.with_only(pool).known_at(position)
    known = then.pool_with_key(pool.key)
    if known is None or known.system.categories != pool.system.categories:
        return False
    accounts = np.array(snapshot.state.verdicts.accounts_of(person))
    standings = Ratings(Snapshot(then, snapshot.labels), known).latest(key_of(accounts, category))
    return bool((standings["player"] != NOBODY).any())


def _judged_results(ratings: Ratings, person: int) -> dict[int, list[int]]:
    """By category, the positions of the results that are struck, or have a seat that a ban or a merge may drop."""
    verdicts = ratings.snapshot.state.verdicts
    timeline = ratings.pool.timeline
    book = ratings.pool.rulebook
    seats = ratings.pool.seats_of(np.array(verdicts.accounts_of(person)))
    seats = seats[seats < timeline.first_seat(ratings.result_count)]
    unrated = timeline.results.take(timeline.results_with(seats[ratings.postings_at(seats)["player"] == NOBODY]))
    positions = defaultdict(list)
    for result in unrated[~unrated["unrated"]]:
        players = timeline.seats_at(result)["player"].tolist()
        is_judged = any(verdicts.governing(player) or player in verdicts.merges for player in players)
        if is_judged or verdicts.is_struck(result["position"]):
            # Outside compiled code, a record's `base` is NumPy's own attribute, and not the clock's.
            game = SimpleNamespace(**{name: result[name] for name in result.dtype.names})
            positions[ratings.system.category_of(game, book.of_result(result))].append(int(result["position"]))
    return positions
