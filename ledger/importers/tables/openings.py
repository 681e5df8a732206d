"""A table of a site's present ratings."""

from functools import partial

import polars as pl

from ledger.importers.files import ids
from ledger.importers.files.clocks import parse_category
from ledger.importers.files.dates import read_dates
from ledger.importers.files.names import read_names
from ledger.importers.files.numbers import parse_number, plain
from ledger.importers.files.rows import ParsedFile, Skip
from ledger.importers.files.scores import UNFINISHED
from ledger.importers.tables.notes import skip_notes
from ledger.importers.tables.table_rows import TableRows, check_twins
from projections.systems.csr import CATEGORIES

DETAILS = ("deviation", "volatility", "games", "peak")


def read_openings(rows: TableRows) -> ParsedFile:
    rows.needs_whole_table = True
    check_twins(rows)
    if "date" not in rows and not rows.options.date:
        raise rows.refused("ratings need the date on which they stood; give --date, or a date column")
    if "rating" not in rows:
        a_row_for_each_category(rows)
    rows.skip(rows["rating"].is_null(), "no rating")
    skip_notes(rows, ["player"])
    rows.reject(rows["player"].is_null(), "player", "names no player")
    players = read_names(rows, "player")
    dates = read_dates(rows)
    if not rows.settings.uses_clocks and "category" in rows.named:
        raise rows.refused("this pool has no categories; leave that --column out", "category")
    categories = read_categories(rows) if rows.settings.uses_clocks else rows.blank
    numbers = {
        field: rows.parse(field, partial(parse_amount, field=field), pl.Float64) for field in ("rating", *DETAILS)
    }
    keys = "opening-" + ids.content_keys(dates, players, categories.alias("category"))
    values = dates.with_columns(
        line=rows["line"].cast(pl.Int64), id=keys, player=players, category=categories, **numbers
    )
    differs = values.select(pl.struct(*numbers).n_unique().over("id") > 1).to_series()
    rows.reject(differs, "player", "'" + players + "' has two different ratings")
    return rows.finish(values)


def a_row_for_each_category(rows: TableRows) -> None:
    rows.ignore(*DETAILS)  # one figure cannot describe several ratings
    categories = [category for category in CATEGORIES if category in rows]
    kept = [field for field in ("line", "player", "date") if field in rows]
    cells = rows.with_verdicts()
    rows.refill(
        cells.unpivot(categories, index=[*kept, "fault"], variable_name="category", value_name="rating").sort("line")
    )


def read_categories(rows: TableRows) -> pl.Series:
    if rows.options.category:
        rows["category"] = rows["category"].fill_null(rows.options.category)
    if "category" not in rows:
        raise rows.refused("this pool has a rating for each category; give --category, or a category column")
    rows.reject(rows["category"].is_null(), "category", "is empty; give one to such rows with --category")
    return rows.parse("category", parse_category)


def parse_amount(text: str, field: str) -> float | None:
    if UNFINISHED.fullmatch(plain(text)) or plain(text) in ("unrated", "unr"):
        if field == "rating":
            raise Skip("no rating")
        return None
    number = parse_number(text, large=field in ("rating", "games", "peak"))
    if field == "games" and not number.is_integer():
        raise ValueError("is not a whole number")
    return number
