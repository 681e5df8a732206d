"""Digests of all the ratings in a state."""

from hashlib import sha256

import numpy as np

from projections.systems.base import rounded
from projections.views.snapshot import Snapshot
from projections.views.standings import Standings


def ratings_digest(snapshot: Snapshot) -> str:
    """What a seal holds. It is in whole points, so that the last bit of another machine's `exp` cannot break it."""
    digest = sha256()
    for name, pool in sorted(snapshot.state.pools.items()):
        rows, categories = Standings(snapshot, pool).rows, pool.system.categories or ("",)
        columns = rows["player"].tolist(), rows["category"].tolist(), rounded(rows["rating"]).tolist()
        lines = (f"{name}\t{p}\t{categories[c]}\t{int(rating)}\n" for p, c, rating in zip(*columns, strict=True))
        digest.update("".join(lines).encode())
    return digest.hexdigest()


def exact_digests(snapshot: Snapshot) -> dict[str, bytes]:
    """By pool, of every bit of its standings."""
    pools = snapshot.state.pools.items()
    return {name: sha256(Standings(snapshot, pool).rows.view(np.uint8).data).digest() for name, pool in pools}
