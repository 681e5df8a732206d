"""Digests of all the ratings in an image."""

from hashlib import sha256

import numpy as np

from projections.systems.base import rounded
from projections.views.snapshot import Snapshot
from projections.views.standings import Standings


def ratings_digest(snapshot: Snapshot) -> str:
    """What a seal holds. It is in whole points, so that the last bit of another machine's `exp` cannot break it."""
    digest = sha256()
    for name, pool in sorted(snapshot.state.pools.items()):
        rows, system = Standings(snapshot, pool).rows[["player", "category", "rating"]].tolist(), pool.system
        lines = (f"{name}\t{p}\t{system.category_name(c) or ''}\t{int(rounded(rating))}\n" for p, c, rating in rows)
        digest.update("".join(lines).encode())
    return digest.hexdigest()


def pools_that_differ(one: Snapshot, other: Snapshot) -> list[str]:
    """The pools whose standings are not the same in every bit."""
    tables = [
        {name: Standings(snapshot, pool).rows.view(np.uint8).tobytes() for name, pool in snapshot.state.pools.items()}
        for snapshot in (one, other)
    ]
    return sorted(name for name in tables[0] | tables[1] if tables[0].get(name) != tables[1].get(name))
