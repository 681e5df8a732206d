"""Digests of all the ratings in a state."""

from hashlib import sha256

import numpy as np

from projections.systems.base import rounded
from projections.views.ratings import Ratings
from projections.views.snapshot import Snapshot


def ratings_digest(snapshot: Snapshot) -> str:
    """What a seal holds. It is in whole points, so that the last bit of another machine's `exp` cannot break it."""
    digest = sha256()
    for name, pool in sorted(snapshot.state.pools.items()):
        categories = pool.system.categories or ("",)
        for part in Ratings(snapshot, pool).in_parts():
            columns = part["player"].tolist(), part["category"].tolist(), rounded(part["rating"]).tolist()
            lines = (f"{name}\t{p}\t{categories[c]}\t{int(rating)}\n" for p, c, rating in zip(*columns, strict=True))
            digest.update("".join(lines).encode())
    return digest.hexdigest()


def exact_digests(snapshot: Snapshot) -> dict[str, bytes]:
    """By pool, of every bit of its standings."""
    digests = {}
    for name, pool in snapshot.state.pools.items():
        digest = sha256()
        for part in Ratings(snapshot, pool).in_parts():
            digest.update(part.view(np.uint8).data)
        digests[name] = digest.digest()
    return digests
