"""Polars for the questions that answer with a frame, and the columns that they all build in the same way."""

from collections.abc import Sequence
from importlib import import_module
from typing import TYPE_CHECKING, Any, get_type_hints

import numpy as np

from ledger.queries.question import types_in
from projections.records import Array
from projections.state.pool import Pool
from projections.systems.base import System
from projections.views.snapshot import PlayerId, Snapshot

__all__ = ["categories_of", "frame_of", "names_of", "pl", "report", "times_of"]

if TYPE_CHECKING:
    import polars as pl

    from ledger.queries.report import Report
else:

    class _Polars:
        """Imported when it is first used, since every command loads every question and most need no frame."""

        def __getattr__(self, name: str) -> Any:
            return getattr(import_module("polars"), name)

    pl = _Polars()


def report(
    rows: "pl.DataFrame",
    snapshot: Snapshot,
    pool: Pool | None = None,
    *,
    of: type | None = None,
    order: Sequence["str | pl.Expr"] = (),
    **about: Any,
) -> "Report":
    """The columns that the dataclass `of` declares, or else all, sorted by `order`.

    A column that is declared as a PlayerId, or a list of them, arrives as players' numbers and leaves as their ids.
    """
    from ledger.queries.report import Report

    declared = get_type_hints(of) if of else {}
    players = {}
    for column, kind in declared.items():
        if types_in(kind) in ([PlayerId], [list[PlayerId]]):
            rows, players[column] = _with_ids(rows, column, snapshot)
    if order:
        rows = rows.sort(*order, nulls_last=True, maintain_order=True)
    made = Report(rows.select(list(declared)) if declared else rows)
    where = {"pool": pool.name, "system": pool.system.name} if pool else {}
    made.about = {"as_of": snapshot.as_of, "position": snapshot.state.position, **where, **about}
    made.players = players
    return made


def _with_ids(rows: "pl.DataFrame", column: str, snapshot: Snapshot) -> tuple["pl.DataFrame", dict[str, PlayerId]]:
    is_list = isinstance(rows[column].dtype, pl.List)
    numbers = (rows[column].list.explode() if is_list else rows[column]).drop_nulls().unique()
    players = snapshot.players(numbers.to_list())
    ids = pl.Series(list(players.values()), dtype=pl.String)
    named = (pl.element() if is_list else pl.col(column)).cast(pl.Int64)
    named = named.replace_strict(pl.Series(list(players), dtype=pl.Int64), ids, default=None, return_dtype=pl.String)
    rows = rows.with_columns(pl.col(column).list.eval(named) if is_list else named)
    return rows, {player: player for player in players.values()}


def names_of(snapshot: Snapshot, players: "Array | pl.Series") -> "pl.Series":
    numbers, places = np.unique(players, return_inverse=True)
    names = snapshot.labels.names(numbers.tolist())
    return pl.Series([names[number] for number in numbers.tolist()], dtype=pl.String).gather(places)


def categories_of(system: System, categories: "Array | pl.Series") -> "pl.Series":
    return pl.Series(system.categories or [None], dtype=pl.String).gather(categories)


def times_of(moments: "Array | pl.Series", zone: str = "UTC") -> "pl.Series":
    return pl.Series(moments).cast(pl.Datetime("us", "UTC")).dt.convert_time_zone(zone)


def frame_of(rows: Array, *fields: str) -> "pl.DataFrame":
    """Some fields of NumPy records. NaN, which stands for "none" there, becomes null."""
    return pl.DataFrame({name: np.ascontiguousarray(rows[name]) for name in fields}, nan_to_null=True)
