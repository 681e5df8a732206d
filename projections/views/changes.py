"""The ratings that a service's results gave."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from projections.state.pool import Pool
from projections.views.snapshot import Snapshot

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


def changes_by(snapshot: Snapshot, batches: Sequence[Sequence[tuple[str, str, tuple[int, ...]]]]) -> list[list[Change]]:
    """The postings of each batch's results. A result is its pool ("" for every pool), its id and its `order_of`."""
    state = snapshot.state
    found: list[tuple[Any, ...]] = []
    for batch, results in enumerate(batches):
        for pool_name, event, order in results:
            for pool in [state.pools[pool_name]] if pool_name else state.pools.values():
                if (result := pool.timeline.find(order)) is not None:
                    rows = pool.postings_of(result)
                    postings = zip(*(rows[name].tolist() for name in _POSTED), strict=True)
                    found += [(batch, pool, event, *posting) for posting in postings if posting[0]]
    names = snapshot.labels.names({player for _, _, _, player, *_ in found})
    changes: list[list[Change]] = [[] for _ in batches]
    for batch, pool, event, player, category, before, after, deviation in found:
        system = pool.system
        place = names[player], pool.name, system.category_name(category)
        values = system.shown(before), system.shown(after), deviation if system.has_deviation else None
        changes[batch].append(Change(*place, *values, event, _current(pool, player, category, snapshot.day)))
    return changes


def _current(pool: Pool, player: int, category: int, day: int) -> float:
    latest = pool.journal.postings[pool.journal.latest(player, category)]
    return pool.system.shown(
        pool.system.decayed(float(latest["rating"]), int(latest["day"]), day, pool.rulebook.epochs)
    )
