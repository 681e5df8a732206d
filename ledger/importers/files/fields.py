"""The fields of `Game` as the columns of a frame, which a file's rows and the recorded games both have.

Each column has the field's declared name and type. As in a stored state, it is null where the field has its default.
"""

from collections.abc import Mapping
from typing import Any

import polars as pl

from projections.events import Dated, Game
from projections.events.fields import FILLED_IN, NOT_STORED, Field, Ref, fields_of

FIELDS = {
    field.name: field
    for field in fields_of(Game)
    if field.name not in Dated.__struct_fields__ and FILLED_IN not in field.marks and NOT_STORED not in field.marks
}
SEAT_FIELDS = [name for name, field in FIELDS.items() if field.container]
# Those that need no reader of their own, by the name under which a seat is sent with them, such as `party`.
SEAT_DETAILS = {
    FIELDS[name].place[2]: FIELDS[name]
    for name in SEAT_FIELDS
    if name not in ("players", "scores", "places", "teams", "shares", "computers")
}
DTYPES: dict[Any, Any] = {bool: pl.Boolean, int: pl.Int64, float: pl.Float64, str: pl.String, Ref: pl.String}


def dtype_of(field: Field) -> Any:
    return pl.List(DTYPES[field.kind]) if field.container else DTYPES[field.kind]


def column_for(field: Field, values: pl.Series | None) -> pl.Series | pl.Expr:
    """The field's column, from what a reader found. Seats' values may come as text, such as `1 0`."""
    absent = pl.lit(None, dtype_of(field))  # a constant takes no memory
    if values is None or not values.count():
        return absent
    if field.container and values.dtype == pl.String:
        values = values.str.split(" ").cast(dtype_of(field))
    usual = field.sent.absent if field.container else field.default
    if usual is not None or field in SEAT_DETAILS.values():
        differs = values.list.eval(pl.element().ne_missing(usual)).list.any() if field.container else values != usual
        values = pl.select(pl.when(differs).then(values)).to_series()
    return values if values.count() else absent


def scores_of(game: Mapping[str, Any], suffix: str = "") -> list[float]:
    """A number for each seat of a row, of which the higher is the better, also where the game has places."""
    return game[f"scores{suffix}"] or [-place for place in game[f"places{suffix}"]]


def as_sent(game: Mapping[str, Any]) -> dict[str, Any]:
    """A row of such a frame, as a sender's JSON would have it."""
    sent: dict[str, Any] = {"players": [{} for _ in game["players"]]}
    for name, field in FIELDS.items():
        outer, shape, inner = field.place
        if (value := game[name]) is None:
            continue
        if field.container:
            for seat, own in zip(sent[outer], value, strict=True):
                seat |= {} if own is None else {inner: own}
        elif shape:
            sent.setdefault(outer, {})[inner] = value
        else:
            sent[outer] = not value if field.sent.negated else value
    return sent
