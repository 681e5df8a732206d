"""Reading the results sheet that a ledger wrote. Nothing in it is guessed: `Bye` and `Ana & Bo` are players' names."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import polars as pl

from ledger import results_sheet as sheet
from ledger.admission.commands import fault_of
from ledger.admission.text import clean_id
from ledger.importers.files.dates import read_dates
from ledger.importers.files.fields import DTYPES, column_for
from ledger.importers.files.games import SEPARATOR, finish_games
from ledger.importers.files.grids import HEAD_ROWS, OVERFLOW
from ledger.importers.files.names import simplified
from ledger.importers.files.numbers import parse_number
from ledger.importers.files.rows import FileRows, ParsedFile, ReadSettings, trimmed
from ledger.importers.files.scores import parse_flag
from ledger.importers.reconcile.fingerprints import names_of, renamed
from ledger.importers.stored import StoredLedger
from ledger.store.names import PLACEHOLDER
from projections.events.fields import Field

LAYOUT = "the results sheet of a ledger"
_OWN_FIELDS = dict(zip(sheet.OWN_HEADERS, ("id", "date", "time", "player", "name", "guest"), strict=True))
_FIELD_OF = {simplified(header): field for header, field in _OWN_FIELDS.items()}
_FIELD_OF |= {simplified(header): field.name for header, field in sheet.FIELDS.items()}
_NEEDED = {"id", "date", "time", "player", "name", "scores", "places", "teams", "neutral"}


def is_own_sheet(grid: pl.DataFrame) -> bool:
    return _header_row(grid) is not None


def _header_row(grid: pl.DataFrame) -> int | None:
    """Someone may have put a title above it."""
    if grid.width < len(_NEEDED):
        return None
    for number, cells in enumerate(grid.head(HEAD_ROWS).drop("line").iter_rows()):
        if {_field_of(cell) for cell in cells} >= _NEEDED:
            return number
    return None


def _field_of(header: str | None) -> str:
    return _FIELD_OF.get(simplified(header or ""), "")


def read_own_sheet(name: str, grid: pl.DataFrame, settings: ReadSettings) -> ParsedFile:
    rows = _seats_in(name, grid, settings)
    for column in ("id", "player"):
        rows.reject(rows[column].is_null(), column, "is empty")
    for column in ("id", "player", "name"):
        rows[column] = rows.parse(column, _text)
    declared = [field for field in sheet.FIELDS.values() if rows[field.name].count()]
    for field in declared:
        rows[field.name] = rows.parse(field.name, partial(_value, field=field), DTYPES[field.kind])
    rows["date"] = pl.when(pl.col("date").is_not_null()).then(
        pl.concat_str(trimmed(pl.col("date", "time")), separator="T", ignore_nulls=True)
    )
    display_names = dict(rows.cells.select("player", "name").drop_nulls().iter_rows())
    rows["guest"] = rows.parse("guest", lambda cell: parse_flag(cell.strip()), pl.Boolean)
    guests = set(rows.cells.filter("guest")["player"].drop_nulls())
    _gather_games(rows, declared)
    given = {field.name: column_for(field, rows[field.name]) for field in declared}
    # The fields join their games afterwards, so that nothing is inferred from them, as "unrated" is from a variant.
    parsed = finish_games(rows, read_dates(rows), rows["player"], rows.blank, id=rows["id"])
    values = rows.cells.select(pl.col("line").cast(pl.Int64)).with_columns(**given)
    games = parsed.rows.drop(list(given)).join(values, "line", maintain_order="left")
    return replace(parsed, rows=games.select(parsed.rows.columns), display_names=display_names, guests=guests)


def _seats_in(name: str, grid: pl.DataFrame, settings: ReadSettings) -> FileRows:
    grid = grid.slice(_header_row(grid) or 0)
    header = grid.drop("line", OVERFLOW, strict=False).row(0, named=True)
    columns = {_field_of(text): column for column, text in header.items() if _field_of(text)}
    cells = {
        field: pl.when(trimmed(pl.col(column)).is_not_null()).then(column)
        for field, column in (columns | ({OVERFLOW: OVERFLOW} if OVERFLOW in grid.columns else {})).items()
    }
    is_no_seat = pl.all_horizontal(pl.col(list(columns)).is_null()) | (
        pl.col("id").eq_missing(header[columns["id"]]) & pl.col("date").eq_missing(header[columns["date"]])
    )
    seats = grid.select("line", **cells).filter(~is_no_seat)
    used = {field: header[column] for field, column in columns.items() if seats[field].count()}
    rows = FileRows(name, seats, settings, used | {field: text for text, field in _OWN_FIELDS.items()})
    rows.about["layout"] = LAYOUT
    rows.unused = [text for text in header.values() if text and not _field_of(text)]
    rows.reject(rows[OVERFLOW].is_not_null(), None, "more cells than the header has; is a separator not in quotes?")
    return rows


def _text(cell: str) -> str:
    return clean_id(sheet.from_cell(cell))


def _value(cell: str, field: Field) -> Any:
    if field.kind is str:
        return _text(cell)
    if field.kind is bool:
        return parse_flag(cell.strip()) != field.sent.negated
    number = parse_number(cell.strip())
    value = int(number) if field.kind is int and number.is_integer() else number
    if not field.container and (fault := fault_of(field, value)):
        raise ValueError(fault)
    if field.kind is int and not (isinstance(value, int) and 0 < value < 2**31):
        raise ValueError("must be a whole number from 1")
    return value


def _gather_games(rows: FileRows, declared: Sequence[Field]) -> None:
    """Leaves a row for each game. A fault in any seat is a fault of its game, which is then named by that line."""
    shared = ["date", *(field.name for field in declared if not field.container)]
    for field in shared:
        rows.reject(
            pl.col(field) != pl.col(field).first(ignore_nulls=True).over("id"), field, "differs within one game"
        )
    rows.reject(pl.len().over("id") < 2, "id", "no other row has this game")
    outcomes = [field.name for field in declared if field.name in ("scores", "places")]
    has_all = [pl.col(field).is_not_null().all().over("id") for field in outcomes]
    has_any = [pl.col(field).is_not_null().any().over("id") for field in outcomes]
    is_decided = (pl.sum_horizontal(has_all) == 1) & (pl.sum_horizontal(has_any) == 1) if outcomes else pl.lit(False)
    rows["is_readable"] = rows.faults.is_null()
    rows.reject(
        pl.col("is_readable").all().over("id") & ~is_decided,
        None,
        "give every player of a game a score, or else every player a place",
    )
    of_seats = [field for field in declared if field.container]
    seats = rows.with_verdicts().with_columns(
        pl.col(field.name).fill_null(field.sent.absent) for field in of_seats if field.sent.absent is not None
    )
    games = seats.group_by("id", maintain_order=True).agg(
        pl.col(*shared, "skip", "fault").first(ignore_nulls=True),
        pl.col("player").str.join(SEPARATOR),
        *(field.name for field in of_seats),
        line=pl.coalesce(pl.when(pl.col("fault").is_not_null()).then("line").min(), pl.col("line").min()),
    )
    given = (pl.col(field.name) for field in of_seats)
    rows.refill(games.with_columns(pl.when(each.list.drop_nulls().list.len() > 0).then(each) for each in given))


def with_names_for_the_erased(files: Sequence[ParsedFile], stored: StoredLedger) -> None:
    """A placeholder, such as `[erased 3]`, is known only to the ledger that erased them. Elsewhere it is Erased 3."""
    for file in files:
        placeholders = [name for name in names_of(file.rows) if PLACEHOLDER.fullmatch(name)]
        known = stored.numbers(placeholders)
        strangers = {name: name.strip("[]").capitalize() for name in placeholders if name not in known}
        file.rows = file.rows.with_columns(renamed(pl.col("players"), strangers))
        file.guests = {strangers.get(name, name) for name in file.guests}
