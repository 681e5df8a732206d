"""Columns that hold a plain field of `Game`, such as `weight` or `context`. Each is read as its declaration says."""

from functools import partial
from typing import Any

import polars as pl

from ledger.admission.commands import fault_of
from ledger.importers.files.fields import DTYPES
from ledger.importers.files.games import parse_variant
from ledger.importers.files.names import parse_label
from ledger.importers.files.numbers import parse_number, plain
from ledger.importers.files.rows import FileRows
from ledger.importers.files.scores import parse_flag
from projections.events import plain_fields
from projections.events.fields import Field

NOTHING = ("-", "?", "na", "n/a", "nan", "null", "\\n")


def read_plain_fields(rows: FileRows) -> dict[str, pl.Series]:
    """All but `category`, which is read with the clock."""
    found = {}
    for field in plain_fields():
        parser = parse_variant if field.name == "variant" else partial(parse_value, field=field)
        if field.name not in ("category", "neutral"):  # a `Neutral` column can mean nothing else
            rows.ignore_unless_it_holds(field.name, parser)
        if field.name != "category" and field.name in rows:
            found[field.name] = rows.parse(field.name, parser, DTYPES[field.kind])
    return found


def parse_value(text: str, field: Field) -> Any:
    if field.kind is bool:
        return parse_flag(text)
    if field.default is None and plain(text) in NOTHING:
        return None
    if field.kind is str:
        return parse_label(text)
    number = parse_number(text)
    value = int(number) if field.kind is int and number.is_integer() else number
    if fault := fault_of(field, value):
        raise ValueError(fault)
    return value
