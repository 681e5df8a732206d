"""What every analysis returns, and the columns that they all build in the same way."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import Any

import numpy as np
import polars as pl

from ledger.text import short_time
from projections.records import Array
from projections.state.pool import Pool
from projections.systems.base import System
from projections.views.snapshot import Snapshot


class Report(pl.DataFrame):
    """A Polars frame. `about` has its `as_of` and `position`, and whatever else is not a row."""

    about: Mapping[str, Any] = MappingProxyType({})

    @property
    def heading(self) -> str:
        """Of a report on one pool."""
        return f"{self.about['pool']} ({self.about['system']}) as of {short_time(self.about['as_of']) or 'the start'}"


def report(rows: pl.DataFrame, snapshot: Snapshot, pool: Pool | None = None, **about: Any) -> Report:
    made = Report(rows)
    where = {"pool": pool.name, "system": pool.system.name} if pool else {}
    made.about = {"as_of": snapshot.as_of, "position": snapshot.state.position, **where, **about}
    return made


def names_of(snapshot: Snapshot, players: Array | pl.Series) -> pl.Series:
    numbers, places = np.unique(players, return_inverse=True)
    names = snapshot.labels.names(numbers.tolist())
    return pl.Series([names[number] for number in numbers.tolist()], dtype=pl.String).gather(places)


def categories_of(system: System, categories: Array | pl.Series) -> pl.Series:
    return pl.Series(system.categories or [None], dtype=pl.String).gather(categories)


def times_of(moments: Array | pl.Series, zone: str = "UTC") -> pl.Series:
    return pl.Series(moments).cast(pl.Datetime("us", "UTC")).dt.convert_time_zone(zone)


def frame_of(rows: Array, *fields: str) -> pl.DataFrame:
    """Some fields of NumPy records. NaN, which stands for "none" there, becomes null."""
    return pl.DataFrame({name: np.ascontiguousarray(rows[name]) for name in fields}, nan_to_null=True)
