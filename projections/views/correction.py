"""Whom a verdict moves: the difference between two images."""

from dataclasses import dataclass

import numpy as np

from projections.records import Array, joined, record_type, spans, union
from projections.state.ledger_state import LedgerState
from projections.state.pool import Pool
from projections.views.snapshot import Labels, Snapshot
from projections.views.standings import UNRANKED, Standings


@dataclass(slots=True)
class Move:
    """A standing that has no result on one side of the verdict has the rating of a newcomer there."""

    player: str
    pool: str
    category: str | None
    before: float
    after: float
    direct: bool  # took part in a result that the verdict itself changes
    rank_before: int | None
    rank_after: int | None


@dataclass(slots=True)
class RankChange:
    player: str
    pool: str
    category: str | None
    before: int | None
    after: int | None


@dataclass(slots=True)
class Correction:
    position: int
    dry_run: bool
    moved: int
    gained: int  # players, like `lost`; `moved` and `reranked` count standings
    lost: int
    reranked: int
    rows: list[Move]  # the largest move first
    ranks: list[RankChange]  # the top of the board first


_PAIR = record_type(
    [(name, "i4") for name in ("pool", "player", "category", "rank_before", "rank_after")]
    + [("before", "f8"), ("after", "f8"), ("direct", "?")]
)


def correction(old: LedgerState, new: LedgerState, labels: Labels, *, dry_run: bool, limit: int | None) -> Correction:
    """Accounts that are closed or merged away on either side are the verdict's subjects, and have no Move."""
    after, pools = Snapshot(new, labels), list(new.pools.values())
    before = Snapshot(old, labels, after.moment)
    pairs = joined([np.empty(0, _PAIR), *(_pairs(before, after, pool, index) for index, pool in enumerate(pools))])
    subjects = [player for side in (old, new) for player in (*side.verdicts.closed, *side.verdicts.docket.merges)]
    others = ~np.isin(pairs["player"], subjects)
    change = (pairs["after"] - pairs["before"]) * others
    moved = np.flatnonzero((change != 0) | (pairs["direct"] & others))
    reranked = np.flatnonzero(pairs["rank_before"] != pairs["rank_after"])
    height = np.where(pairs["rank_after"] == UNRANKED, pairs["rank_before"] - 0.5, pairs["rank_after"])
    moves = pairs.take(moved[np.argsort(-abs(change[moved]), kind="stable")[:limit]])
    ranks = pairs.take(reranked[np.argsort(height[reranked], kind="stable")[:limit]])
    names = labels.names(union(moves["player"], ranks["player"]).tolist())
    named = [(pool.name, pool.system.categories or (None,), pool.system.shown) for pool in pools]
    return Correction(
        old.position if dry_run else new.position,
        dry_run,
        len(moved),
        len(union(pairs["player"][change > 0])),
        len(union(pairs["player"][change < 0])),
        len(reranked),
        [
            Move(names[player], name, categories[category], shown(was), shown(now), direct, a or None, b or None)
            for pool, player, category, a, b, was, now, direct in moves.tolist()
            for name, categories, shown in [named[pool]]
        ],
        [
            RankChange(names[player], named[pool][0], named[pool][1][category], a or None, b or None)
            for pool, player, category, a, b, *_ in ranks.tolist()
        ],
    )


def _pairs(before: Snapshot, after: Snapshot, pool: Pool, index: int) -> Array:
    """Each standing of a pool that either snapshot has."""
    old_pool = pool.among(before.state.pools)
    if old_pool.journal is pool.journal and np.array_equal(before.state.verdicts.closed, after.state.verdicts.closed):
        return np.empty(0, _PAIR)
    sides = {"before": Standings(before, old_pool), "after": Standings(after, pool)}
    keys = union(sides["before"].keys, sides["after"].keys)
    pairs = np.zeros(len(keys), _PAIR)
    pairs["pool"] = index
    pairs["player"], pairs["category"] = np.divmod(keys, pool.journal.head.shape[1])
    for name, side in sides.items():
        present = keys.searchsorted(side.keys)
        pairs[name][present], pairs[f"rank_{name}"][present] = side.rows["rating"], side.ranks
        absent = np.delete(np.arange(len(keys)), present)
        pairs[name][absent] = [side.start(*key).rating for key in pairs[absent][["player", "category"]].tolist()]
    pairs["direct"] = np.isin(keys, _direct_keys(before.state, after.state, [old_pool, pool]))
    return pairs


def _direct_keys(old: LedgerState, new: LedgerState, pools: list[Pool]) -> Array:
    """The standings that were, or now are, rated in a result that was struck, restored or reseated."""
    players = new.verdicts.players_treated_otherwise(old.verdicts)
    struck = new.verdicts.positions_treated_otherwise(old.verdicts)
    reseated = np.setxor1d(_rated_seats(pools[0], players), _rated_seats(pools[1], players)) >> 32
    keys = []
    for pool in pools:
        recounted = pool.ballots.recounted(pool.ballots, struck)["position"]
        touched = np.isin(pool.timeline.results.column("position"), np.concatenate([reseated, struck, recounted]))
        results = pool.timeline.results.take(np.flatnonzero(touched))
        postings = pool.journal.postings.take(spans(results["first"], results["count"]))
        keys.append(postings["player"].astype(int) * pool.journal.head.shape[1] + postings["category"])
    return np.concatenate(keys)


def _rated_seats(pool: Pool, players: Array) -> Array:
    """These players' rated seats, each as its result's position and the person for whom it counts, in one number."""
    postings = pool.journal.postings.take(pool.timeline.seats_of(players))
    postings = postings[postings["player"] != 0]
    seats: Array = pool.timeline.results.take(postings["result"])["position"].astype(int) << 32 | postings["player"]
    return seats
