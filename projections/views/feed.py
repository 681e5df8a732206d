"""The standings that changed between two positions, for a site that keeps its own copy."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime

import numpy as np

from projections.records import Array, joined, record_type, union
from projections.state.pool import Pool
from projections.views.ratings import MAX_CATEGORIES, NOBODY, Ratings, keys_of
from projections.views.snapshot import Snapshot
from projections.views.standings import Standings

_STATE = [("rating", "f8"), ("deviation", "f8"), ("games", "i4"), ("listed", "?"), ("present", "?")]
_ENTRY = record_type([("pool", "i4"), ("player", "i4"), ("category", "i4"), ("former_name", "?"), *_STATE])


@dataclass(slots=True)
class FeedRow:
    player: str
    number: int  # the same for ever, through a rename or an erasure
    pool: str
    category: str | None
    rating: float | None
    deviation: float | None
    games: int
    listed: bool
    removed: bool  # the standing is gone: its results were struck, or the account was closed, merged or renamed


@dataclass(slots=True)
class Feed:
    as_of: datetime | None
    after: int
    position: int
    total: int
    rows: list[FeedRow]


def feed(old: Snapshot, new: Snapshot, renamed: Mapping[int, str | None], *, limit: int | None, offset: int) -> Feed:
    """`old` is a fork of `new`. `renamed` has each renamed player's old name, unless that has been erased."""
    pools = list(new.state.pools.values())
    entries = joined([np.empty(0, _ENTRY), *(_entries(old, new, pool, n, renamed) for n, pool in enumerate(pools))])
    page = entries[offset : None if limit is None else offset + limit]
    names, rows = new.labels.names(union(page["player"]).tolist()), []
    for index, player, category, former_name, rating, deviation, games, listed, present in page.tolist():
        pool, name = pools[index], (former_name and renamed[player]) or names[player]
        shown = pool.system.shown(rating) if present else None
        deviation = deviation if present and pool.system.has_deviation else None
        category = pool.system.category_name(category)
        rows.append(FeedRow(name, player, pool.name, category, shown, deviation, games, listed, not present))
    return Feed(new.as_of, old.state.position, new.state.position, len(entries), rows)


def _entries(old: Snapshot, new: Snapshot, pool: Pool, index: int, renamed: Mapping[int, str | None]) -> Array:
    """A removal for each standing under a former name, and then each standing that differs."""
    old_pool = old.state.counterpart(pool)
    only = None
    is_ruled_alike = (old.day, old.state.verdicts, old_pool.rulebook) == (new.day, new.state.verdicts, pool.rulebook)
    if is_ruled_alike and pool.system.rates_games and not renamed:
        only = _reposted(new, pool, old.state.position)  # the usual case, in which only a posting moves a standing
    sides = Standings(old, old_pool, only), Standings(new, pool, only)
    keys = union(sides[0].keys, sides[1].keys)
    before, after = (_states(side, keys, index) for side in sides)
    relabelled = np.isin(before["player"], list(renamed)) & before["present"]
    removals = before[relabelled & np.isin(before["player"], [player for player, name in renamed.items() if name])]
    removals["former_name"], removals["present"], removals["listed"], removals["games"] = True, False, False, 0
    return joined([removals, after[(before != after) | relabelled]])


def _reposted(snapshot: Snapshot, pool: Pool, position: int) -> Array:
    """The keys of the standings that were posted to by a result recorded after this position, or by a later one."""
    postings = Ratings(snapshot, pool).postings(pool.timeline.results.count_up_to("known", position))
    return union(keys_of(postings[postings["player"] != NOBODY]))


def _states(standings: Standings, keys: Array, index: int) -> Array:
    states, is_open = np.zeros(len(keys), _ENTRY), ~standings.closed
    states["pool"] = index
    states["player"], states["category"] = np.divmod(keys, MAX_CATEGORIES)
    present = keys.searchsorted(standings.keys[is_open])
    for name in ("rating", "deviation", "games"):
        states[name][present] = standings.rows[name][is_open]
    states["listed"][present], states["present"][present] = standings.listed[is_open], True
    return states
