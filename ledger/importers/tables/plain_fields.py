"""Columns that hold a plain field of `Game`, such as `weight` or `context`. Each is read as its declaration says."""

from functools import partial
from typing import Any

import polars as pl

from ledger.admission.commands import fault_of
from ledger.importers.files.fields import DTYPES
from ledger.importers.files.games import parse_variant
from ledger.importers.files.names import parse_label
from ledger.importers.files.numbers import parse_number, plain
from ledger.importers.files.scores import parse_flag
from ledger.importers.tables.headers import GAMES
from ledger.importers.tables.table_rows import TableRows
from projections.events import plain_fields
from projections.events.fields import Field

NOTHING = ("-", "?", "na", "n/a", "nan", "null", "\\n")


def read_plain_fields(rows: TableRows) -> dict[str, pl.Series]:
    """All but `category`, which is read with the clock."""
    found = {}
    for field in plain_fields():
        if field.name != "category" and (values := read_field(rows, field.name, field)) is not None:
            found[field.name] = values
    if "margin_of_sets" in rows and "margin" not in GAMES.check(rows.options.columns):
        found["margin"] = rows["margin_of_sets"]
    if "margin" in found and "is_turned" in rows:
        found["margin"] = (0 - found["margin"]).zip_with(rows["is_turned"], found["margin"])
    return found


def read_field(rows: TableRows, column: str, field: Field) -> pl.Series | None:
    """None if the table has no such column, or if its header promises what its cells do not hold."""
    parser = parse_variant if column == "variant" else partial(parse_value, field=field)
    if column != "neutral":  # that header can mean nothing else
        rows.ignore_unless_it_holds(column, parser)
    if column not in rows:
        return None
    if column in ("neutral", "weight") or column in rows.named:
        return rows.parse(column, parser, DTYPES[field.kind])
    values, causes = rows.attempt(rows[column], parser, DTYPES[field.kind])
    rows.object_to(causes.is_not_null(), column, causes)
    return values


def parse_value(text: str, field: Field) -> Any:
    if field.kind is bool:
        return parse_flag(text)
    if field.place[2] == "party" and plain(text) in ("solo", "none", "no", "false"):
        return None
    if field.default is None and plain(text) in NOTHING:
        return None
    if field.kind is str:
        return parse_label(text)
    number = parse_number(text)
    value = int(number) if field.kind is int and number.is_integer() else number
    if fault := fault_of(field, value):
        raise ValueError(fault)
    return value
