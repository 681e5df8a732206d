"""Events as NumPy records, with a column for each declared field.

Text becomes a 64-bit code. A value that is absent is NaN in a column of floats, and otherwise 0.
"""

import math
from collections.abc import Sequence
from functools import lru_cache
from hashlib import blake2b
from operator import attrgetter
from typing import TYPE_CHECKING, Any

import msgspec
import numpy as np

from projections.events.base import Event
from projections.events.codec import ROW_FIELDS
from projections.events.fields import NOT_STORED, Column, Field, Ref, fields_of
from projections.records import Array

if TYPE_CHECKING:
    import polars as pl

NO_TEXT = 0
_DTYPES: dict[Any, str] = {bool: "?", int: "i8", Ref: "i8", float: "f8", str: "i8"}
Columns = dict[str, Any]  # each a sequence of values, or one value for all rows


@lru_cache(1024)
def code_of(text: str | None) -> int:
    if text is None:
        return NO_TEXT
    return int.from_bytes(blake2b(text.encode(), digest_size=8).digest(), signed=True)


class Layout:
    """The columns of one type of event: a row for each event, and a row for each of its seats."""

    def __init__(self, kind: type[Event]) -> None:
        stored = [field for field in fields_of(kind) if field.name not in ROW_FIELDS and NOT_STORED not in field.marks]
        self._own = {field.name: field for field in stored if field.container is None}
        # A seat's column is in the singular: `scores` gives `score`.
        self._of_seats = {field.name.removesuffix("s"): field for field in stored if field.container is tuple}
        self.fields = [(name, _dtype(field)) for name, field in self._own.items()]
        self.seat_fields = [(name, _dtype(field)) for name, field in self._of_seats.items()]
        self.absent = {name: _absent(field) for name, field in self._own.items()}
        self.absent_in_seats = {name: _absent(field) for name, field in self._of_seats.items()}

    def of_events(self, events: Sequence[Any]) -> tuple[Columns, Columns]:
        """The events' own columns with `position` and `count`, and their seats'. One that is all absent is left out."""
        own: Columns = {"position": [event.position for event in events]}
        for name, field in self._own.items():
            values = list(map(attrgetter(name), events))
            if values.count(field.default) < len(values):
                own[name] = _filled(values, field)
        seats: Columns = {}
        if self._of_seats:
            own["count"] = [len(event.players) for event in events]
        for name, field in self._of_seats.items():
            tuples = list(map(attrgetter(field.name), events))
            if any(tuples):
                values = []
                for given, count in zip(tuples, own["count"], strict=True):
                    values += given or [None] * count
                seats[name] = _filled(values, field)
        return own, seats

    def json_schema(self) -> dict[str, Any]:
        """The schema with which Polars reads stored states. If it guessed, it would drop a field that appears late."""
        import polars as pl

        types: dict[Any, Any] = {bool: pl.Boolean, int: pl.Int64, Ref: pl.Int64, float: pl.Float64, str: pl.String}
        schema = {field.stored_as: types[field.kind] for field in self._own.values()}
        return schema | {field.stored_as: pl.List(types[field.kind]) for field in self._of_seats.values()}

    def of_frame(self, states: "pl.DataFrame") -> tuple[Columns, Columns]:
        """Like `of_events`, from a frame of stored states and their `position`. It makes no Python object per event.

        Raises ValueError for a value that the declaration does not allow.
        """
        counts = states["players"].list.len().to_numpy().astype(np.int64)
        own: Columns = {"position": states["position"].to_numpy(), "count": counts}
        for name, field in self._own.items():
            if states[field.stored_as].count() or field.default is msgspec.NODEFAULT:
                own[name] = _checked(states[field.stored_as], field)
        seats: Columns = {}
        for name, field in self._of_seats.items():
            lists = states[field.stored_as]
            given = lists.is_not_null().to_numpy()
            if (lists.drop_nulls().list.len().to_numpy() != counts[given]).any():
                raise ValueError(f"{field.name} does not have a value for each seat")
            if given.all():
                seats[name] = _checked(lists.explode(), field)
            elif given.any():
                seats[name] = np.full(counts.sum(), _absent(field), _dtype(field))
                seats[name][np.repeat(given, counts)] = _checked(lists.drop_nulls().explode(), field)
        return own, seats


def _dtype(field: Field) -> str:
    return next((mark.dtype for mark in field.marks if isinstance(mark, Column)), _DTYPES[field.kind])


def _absent(field: Field) -> Any:
    value = field.sent.absent if field.container else field.default
    if value is None or value is msgspec.NODEFAULT:
        return math.nan if field.kind is float else 0
    return value


def _filled(values: list[Any], field: Field) -> list[Any]:
    if field.kind is str:
        return list(map(code_of, values))
    if None not in values:
        return values
    absent = _absent(field)
    return [absent if value is None else value for value in values]


def _checked(values: "pl.Series", field: Field) -> Array:
    if field.kind is str:
        codes = {text: code_of(text) for text in values.drop_nulls().unique()}
        return values.replace_strict(codes, default=NO_TEXT).to_numpy()
    if field.default is msgspec.NODEFAULT and values.has_nulls():
        raise ValueError(f"{field.name} is missing")
    limits = field.limits
    present = values.drop_nulls()
    too_low = (limits.ge is not None and (present < limits.ge).any()) or (
        limits.gt is not None and (present <= limits.gt).any()
    )
    if too_low or (limits.le is not None and (present > limits.le).any()):
        raise ValueError(f"{field.name} is out of range")
    if field.kind is Ref and not present.is_between(1, np.iinfo(_dtype(field)).max).all():
        raise ValueError(f"{field.name} is out of range")
    return values.fill_null(_absent(field)).to_numpy()
