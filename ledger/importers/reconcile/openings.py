"""Ratings that were read, held against those that are recorded, and as `opening` events."""

from collections.abc import Iterator
from datetime import tzinfo
from itertools import count
from typing import Any

import polars as pl

from ledger.importers.stored import StoredLedger
from ledger.importers.tables.openings import DETAILS
from projections.days import datetime_of


def as_recorded(openings: pl.DataFrame, recorded: pl.DataFrame, stored: StoredLedger, amend: bool) -> pl.DataFrame:
    """A row that is recorded gets that opening's id and player, whatever has become of the name since.

    With `amend`, one whose opening is void gets a new id.
    """
    players = dict(recorded.select("id", "player").iter_rows())
    standing = {(player, category, at): id for id, player, category, at, void in recorded.iter_rows() if not void}
    numbers = stored.numbers(openings["player"].to_list())
    seats = []
    present = stored.names(numbers.values())
    for id, name, category, at in openings.select("id", "player", "category", "at").iter_rows():
        player = players.get(id) or (present[numbers[name]] if name in numbers else name)
        own = next(f"{id}~{n}" for n in count(2) if f"{id}~{n}" not in players) if amend and id in players else id
        seats.append((standing.get((player, category, at), own), player))
    return openings.with_columns(pl.DataFrame(seats, {"id": pl.String, "player": pl.String}, orient="row"))


def opening_events(
    openings: pl.DataFrame, pool: str, zone: tzinfo, reset: bool, _first_line: int
) -> Iterator[dict[str, Any]]:
    fields = openings.select("id", "player", "at", "category", "rating", *DETAILS)
    for row in fields.cast({"games": pl.Int64}, strict=False).iter_rows(named=True):
        given = {field: value for field, value in row.items() if value is not None}
        yield {"type": "opening", "pool": pool, **given, "at": datetime_of(row["at"], zone), "reset": reset}
