"""What a service needs to keep up: the ratings that its results gave, and the standings that changed since."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import numpy as np

from projections.pool import Pool
from projections.tape import Array, record_type
from projections.views.reading import Reading
from projections.views.standings import Standings

_POSTED = ("player", "category", "before", "rating", "deviation")


@dataclass(slots=True)
class Change:
    player: str
    pool: str
    category: str | None
    before: float
    after: float
    deviation: float | None = None
    event: str | None = None  # the result that did it; None for a correction
    current: float | None = None  # the rating now: not `after`, if the player has later results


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


def changes_by(reading: Reading, batches: Sequence[Sequence[tuple[str, str, tuple[int, ...]]]]) -> list[list[Change]]:
    """The postings of each batch's results. A result is its pool ("" for every pool), its id and its `order_of`."""
    image = reading.image
    found: list[tuple[Any, ...]] = []
    for batch, results in enumerate(batches):
        for pool_name, event, order in results:
            for pool in [image.pools[pool_name]] if pool_name else image.pools.values():
                if (result := pool.timeline.find(order)) is not None:
                    rows = pool.postings_of(result)
                    postings = zip(*(rows[name].tolist() for name in _POSTED), strict=True)
                    found += [(batch, pool, event, *posting) for posting in postings if posting[0]]
    names = reading.labels.names({player for _, _, _, player, *_ in found})
    changes: list[list[Change]] = [[] for _ in batches]
    for batch, pool, event, player, category, before, after, deviation in found:
        system = pool.system
        place = names[player], pool.name, system.category_name(category)
        values = system.shown(before), system.shown(after), deviation if system.has_deviation else None
        changes[batch].append(Change(*place, *values, event, _current(pool, player, category, reading.day)))
    return changes


def _current(pool: Pool, player: int, category: int, day: int) -> float:
    latest = pool.journal.postings[pool.journal.latest(player, category)]
    return pool.system.shown(
        pool.system.decayed(float(latest["rating"]), int(latest["day"]), day, pool.rulebook.epochs)
    )


_STATE = record_type([("rating", "f8"), ("deviation", "f8"), ("games", "i4"), ("listed", "?"), ("present", "?")])


def feed(old: Reading, new: Reading, renamed: Mapping[int, str | None], *, limit: int | None, offset: int) -> Feed:
    """The standings that differ between two readings. `renamed` has the old name, unless that has been erased."""
    entries = [
        (pool, key, state, former)
        for pool in new.image.pools.values()
        for key, state, former in _differences(old, new, pool, renamed)
    ]
    page = entries[offset : None if limit is None else offset + limit]
    names = new.labels.names({key // pool.journal.head.shape[1] for pool, key, *_ in page})
    rows = []
    for pool, key, (rating, deviation, games, listed, present), former in page:
        player, category = divmod(key, pool.journal.head.shape[1])
        system = pool.system
        values = (system.shown(rating) if present else None, deviation if present and system.has_deviation else None)
        place = (former or names[player], player, pool.name, system.category_name(category))
        rows.append(FeedRow(*place, *values, games, listed, not present))
    return Feed(new.as_of, old.image.position, new.image.position, len(entries), rows)


def _differences(
    old: Reading, new: Reading, pool: Pool, renamed: Mapping[int, str | None]
) -> list[tuple[int, tuple[float, float, int, bool, bool], str | None]]:
    """(key, new state, None) for each change, after a removal (key, nothing, old name) for each renamed standing."""
    sides = Standings(old, old.image.pools.get(pool.name) or Pool.new(pool.created)), Standings(new, pool)
    keys = np.union1d(sides[0].keys, sides[1].keys)
    before, after = (_states(side, keys) for side in sides)
    players = keys // pool.journal.head.shape[1]
    relabelled = np.isin(players, list(renamed)) & before["present"]
    changed = (before != after) | relabelled
    formers = zip(keys[relabelled].tolist(), map(renamed.get, players[relabelled].tolist()), strict=True)
    return [
        *((key, (0.0, 0.0, 0, False, False), former) for key, former in formers if former),
        *((key, state, None) for key, state in zip(keys[changed].tolist(), after[changed].tolist(), strict=True)),
    ]


def _states(standings: Standings, keys: Array) -> Array:
    states, is_open = np.zeros(len(keys), _STATE), ~standings.closed
    present = keys.searchsorted(standings.keys[is_open])
    for name in ("rating", "deviation", "games"):
        states[name][present] = standings.rows[name][is_open]
    states["listed"][present], states["present"][present] = standings.listed[is_open], True
    return states
