"""Whom a verdict moves: the difference between two states of the ledger."""

from dataclasses import dataclass

import numpy as np

from projections.records import Array, find, joined, record_type, union
from projections.state.ledger_state import LedgerState
from projections.state.pool import Pool
from projections.views.ratings import MAX_CATEGORIES, NOBODY, keys_of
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
    duplicate: bool = False  # the same verdict was in force already, and `position` is that one's


_PAIR = record_type(
    [(name, "i4") for name in ("pool", "player", "category", "rank_before", "rank_after")]
    + [("before", "f8"), ("after", "f8"), ("direct", "?")]
)


def correction(old: LedgerState, new: LedgerState, labels: Labels, *, dry_run: bool, limit: int | None) -> Correction:
    """Accounts that are closed or merged away on either side are the verdict's subjects, and have no Move."""
    after, pools = Snapshot(new, labels), list(new.pools.values())
    # Where the day moves on, the decay that comes with it is no part of the correction.
    before = Snapshot(old, labels, max(after.moment, Snapshot(old, labels).moment))
    pairs = joined([np.empty(0, _PAIR), *(_pairs(before, after, pool, index) for index, pool in enumerate(pools))])
    subjects = [*old.verdicts.closed, *old.verdicts.merges, *new.verdicts.closed, *new.verdicts.merges]
    others = ~np.isin(pairs["player"], subjects)
    change = (pairs["after"] - pairs["before"]) * others
    moved = np.flatnonzero((change != 0) | (pairs["direct"] & others))
    reranked = np.flatnonzero(pairs["rank_before"] != pairs["rank_after"])
    height = np.where(pairs["rank_after"] == UNRANKED, pairs["rank_before"] - 0.5, pairs["rank_after"])
    moves = pairs.take(moved[np.argsort(-abs(change[moved]), kind="stable")[:limit]])
    ranks = pairs.take(reranked[np.argsort(height[reranked], kind="stable")[:limit]])
    names = labels.names(union(moves["player"], ranks["player"]).tolist())

    def place(pool: int, player: int, category: int) -> tuple[str, str, str | None]:
        return names[player], pools[pool].name, pools[pool].system.category_name(category)

    rows = []
    for pool, player, category, rank_before, rank_after, was, now, direct in moves.tolist():
        ratings = pools[pool].system.shown(was), pools[pool].system.shown(now)
        rows.append(Move(*place(pool, player, category), *ratings, direct, rank_before or None, rank_after or None))
    return Correction(
        old.position if dry_run else new.position,
        dry_run,
        len(moved),
        len(union(pairs["player"][change > 0])),
        len(union(pairs["player"][change < 0])),
        len(reranked),
        rows,
        [RankChange(*place(*row[:3]), row[3] or None, row[4] or None) for row in ranks.tolist()],
    )


def _pairs(before: Snapshot, after: Snapshot, pool: Pool, index: int) -> Array:
    """Each standing of a pool that either snapshot has."""
    old_pool = before.state.counterpart(pool)
    are_closed_alike = np.array_equal(before.state.verdicts.closed, after.state.verdicts.closed)
    if are_closed_alike and before.day == after.day and pool.is_rated_like(old_pool):
        return np.empty(0, _PAIR)
    was, now = Standings(before, old_pool), Standings(after, pool)
    old_keys, old_rows = _matched(was, now)
    keys = union(old_keys, now.keys)
    pairs = np.zeros(len(keys), _PAIR)
    pairs["pool"] = index
    pairs["player"], pairs["category"] = np.divmod(keys, MAX_CATEGORIES)
    for name, side, own_keys, rows in (("before", was, old_keys, old_rows), ("after", now, now.keys, slice(None))):
        present = keys.searchsorted(own_keys)
        pairs[name][present], pairs[f"rank_{name}"][present] = side.rows["rating"][rows], side.ranks[rows]
        absent = np.delete(np.arange(len(keys)), present)
        pairs[name][absent] = [side.start(*key).rating for key in pairs[absent][["player", "category"]].tolist()]
    pairs["direct"] = np.isin(keys, _direct_keys(was, now))
    return pairs


def _matched(was: Standings, now: Standings) -> tuple[Array, Array]:
    """The earlier standings' keys and rows. If the categories have changed, a player's main one stands for all."""
    if was.system.categories == now.system.categories:
        return was.keys, np.arange(len(was.keys))
    most_games_first = np.lexsort([-was.rows["games"], was.rows["player"]])
    found, rows = find(now.rows["player"], was.rows["player"][most_games_first])
    return now.keys[found], most_games_first[rows]


def _direct_keys(was: Standings, now: Standings) -> Array:
    """The standings that were, or now are, rated in a result that was struck, restored or reseated."""
    old, new = was.snapshot.state.verdicts, now.snapshot.state.verdicts
    players, restruck = new.players_treated_otherwise(old), new.positions_treated_otherwise(old)
    touched = [position for position, _ in _rated_seats(was, players) ^ _rated_seats(now, players)]
    keys = []
    for side in (was, now):
        results, intake = side.pool.timeline.results, side.pool.intake
        positions = [*touched, *(turn.position for turn in intake.recounted(intake, old, new)[1])]
        recorded = results.column("position")
        found = results.take(np.flatnonzero(np.isin(recorded, positions) | restruck.has_each(recorded)))
        keys.append(keys_of(side.postings_of(found)))
    return np.concatenate(keys)


def _rated_seats(standings: Standings, players: Array) -> set[tuple[int, int]]:
    """These players' rated seats, each as its result's position and the person for whom it counts."""
    if not len(players):
        return set()
    postings = standings.postings_at(standings.pool.timeline.seats_of(players))
    postings = postings[postings["player"] != NOBODY]
    positions = standings.pool.timeline.results.take(postings["result"])["position"]
    return set(zip(positions.tolist(), postings["player"].tolist(), strict=True))
