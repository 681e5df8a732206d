"""Leavers and protection, as every answer that has a player's change tells them."""

from collections.abc import Sequence
from typing import Literal, Protocol, cast

import numpy as np

from projections.records import Array, Record
from projections.views.ratings import SPARED_FOR, Ratings

# The seat said so; a teammate left; an opponent has a ban with a refund; a party mate has one.
# The public is not told why an account was closed, and gets "decision" for the last two.
SparedFor = Literal["protected", "leaver", "refund", "cheaters_party", "decision"]


class HasProtection(Protocol):
    left: bool
    protected: bool  # some or all of a fall was given back
    spared: float  # those points; under 0, the points of a rise that were withheld
    spared_for: SparedFor | None


def add_protection(rows: Sequence[HasProtection], ratings: Ratings, postings: Array) -> None:
    """Fills in each row from its posting."""
    left = ratings.pool.timeline.seats.take(postings["index"])["left"]
    for index in np.flatnonzero(left | (postings["spared_for"] != 0)).tolist():
        note_protection(rows[index], ratings, postings[index], left=bool(left[index]))


def note_protection(row: HasProtection, ratings: Ratings, posting: Record, *, left: bool) -> None:
    row.left = left
    row.protected = bool(posting["spared"] > 0)
    row.spared = ratings.system.shown(posting["spared"])
    row.spared_for = cast(SparedFor | None, SPARED_FOR[posting["spared_for"]])
    if ratings.snapshot.is_public and row.spared_for in ("refund", "cheaters_party"):
        row.spared_for = "decision"
