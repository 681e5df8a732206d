"""Ratings that were read, held against those that are recorded, and as `opening` events."""

from collections.abc import Iterator, Sequence
from datetime import tzinfo
from typing import Any

import polars as pl

from ledger.importers.reconcile.by_id import correction_id
from ledger.importers.reconcile.plan import FindPlayers
from ledger.importers.reconcile.recorded import RecordedOpening
from ledger.importers.tables.openings import DETAILS
from projections.days import datetime_of


def as_recorded(
    openings: pl.DataFrame, recorded: Sequence[RecordedOpening], find: FindPlayers, amend: bool
) -> pl.DataFrame:
    """A row that is recorded gets that opening's id and player, whatever has become of the name since.

    With `amend`, one whose opening is void gets a new id.
    """
    by_id = {each.id: each for each in recorded}
    standing = {(each.player, each.category, each.at): each.id for each in recorded if not each.void}
    current = find(openings["player"].to_list())
    seats = []
    for id, name, category, at in openings.select("id", "player", "category", "at").iter_rows():
        player = by_id[id].player if id in by_id else current.get(name, name)
        own = correction_id(id, by_id) if amend and id in by_id else id
        seats.append((standing.get((player, category, at), own), player))
    return openings.with_columns(pl.DataFrame(seats, {"id": pl.String, "player": pl.String}, orient="row"))


def opening_events(openings: pl.DataFrame, pool: str, zone: tzinfo, reset: bool) -> Iterator[dict[str, Any]]:
    fields = openings.select("id", "player", "at", "category", "rating", *DETAILS).cast(
        {"games": pl.Int64}, strict=False
    )
    for row in fields.iter_rows(named=True):
        given = {field: value for field, value in row.items() if value is not None}
        yield {"type": "opening", "pool": pool, **given, "at": datetime_of(row["at"], zone)} | (
            {"reset": True} if reset else {}
        )
