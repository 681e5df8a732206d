"""Parameters that several routes take."""

import re
from typing import Annotated

from fastapi import Depends, Path, Query

from ledger.server import limits
from ledger.snapshots import AsOf
from projections.events.fields import MAX_POSITION

_LOST_PLUS = re.compile(r"(?<=[T ]\d\d:\d\d)([:.\d]*) (?=\d\d(:?\d\d)?$)")

Limit = Annotated[int, Query(ge=0, le=limits.PAGE, description="The most rows.")]
Offset = Annotated[int, Query(ge=0, le=MAX_POSITION, description="How many rows to pass over.")]
Position = Annotated[int | None, Query(ge=1, le=MAX_POSITION, description="With only the events up to this one.")]
PoolInPath = Annotated[str, Path(description="The pool's name, percent-encoded.", examples=["chess"])]


async def _when(
    at: Annotated[
        str | None,
        Query(description="As things stood then, with all that is known now.", examples=["2026-03-01"]),
    ] = None,
    known_at: Annotated[str | None, Query(description="With only what had been recorded by then.")] = None,
    position: Position = None,
) -> AsOf:
    return {"at": with_plus(at), "known_at": with_plus(known_at), "position": position}


def with_plus(time: str | None) -> str | None:
    """In a query, the + of an offset that was not encoded arrives as a space."""
    return time and (_LOST_PLUS.sub(r"\1+", time[:100]))


async def _player(
    id: Annotated[str, Path(description="The player's id, percent-encoded.", examples=["ana"])],
    player: Annotated[
        str | None, Query(description="Stands for the path's id, where a client or proxy would alter one such as `..`.")
    ] = None,
) -> str:
    return id if player is None else player


AsOfInQuery = Annotated[AsOf, Depends(_when)]
PlayerInPath = Annotated[str, Depends(_player)]
