"""What people write between a table's games, and what they write only once: totals, headings and dates."""

from collections.abc import Sequence

import polars as pl

from ledger.importers.files.grids import OVERFLOW
from ledger.importers.files.rows import most
from ledger.importers.questions import Answer
from ledger.importers.tables.columns import TOTAL, kind_of_cell
from ledger.importers.tables.table_rows import TableRows

NOT_A_NAME = rf"{TOTAL}|^[-=_*: ]+$"
NOTE = "note or total"
CELLS = pl.exclude("line", OVERFLOW, "^name of .*$")
HAS_ONE_CELL = pl.sum_horizontal(CELLS.is_not_null()) == 1


def skip_notes(rows: TableRows, names: Sequence[str]) -> None:
    """Skips the totals, rules and headings that stand between the rows. `names` are the fields that name players."""
    players = pl.col(names)
    nobody = pl.all_horizontal(players.is_null() | players.str.contains(NOT_A_NAME))
    if rows.evaluate(nobody | HAS_ONE_CELL).any():
        marked = pl.any_horizontal(CELLS.str.contains(f"{NOT_A_NAME}|^#"))
        rows.skip(HAS_ONE_CELL | (nobody & marked), NOTE)


def skip_totals_of_teams(rows: TableRows) -> None:
    """In a table of seats, every side may have one more row, which names no player. One such row alone is a slip."""
    is_total = pl.col("player").is_null() | pl.col("player").str.contains(TOTAL)
    if not rows.evaluate(is_total).any():
        return
    side = ["start", *[field for field in ("team", "side") if field in rows][:1]]
    has_one = (is_total.sum().over(side) == 1) & (~is_total).any().over(side)
    sides = rows.cells.select(*side, has_one=has_one).unique(side)["has_one"]
    if sides.sum() > 1 and most(sides):
        rows.skip(is_total & has_one, NOTE)


def fill_dates(rows: TableRows) -> None:
    """A date may be written once for an evening: as a heading or, if the user says so, in its first row."""
    if not rows["date"].has_nulls() or (rows.options.date and not rows.options.fill_dates):
        return
    alone = rows.evaluate(pl.when(HAS_ONE_CELL).then(pl.coalesce(CELLS)))
    dates = [text for text in alone.drop_nulls().unique() if kind_of_cell(text) == "date"]
    if dates:
        is_heading = alone.is_in(dates).fill_null(False)
        rows.skip(is_heading, NOTE)
        rows["date"] = alone.zip_with(is_heading, rows["date"])
        rows.headers.setdefault("date", "the headings")
    if dates or (rows.options.fill_dates and "date" in rows):
        rows.needs_whole_table = True
        rows["date"] = pl.col("date").forward_fill()
    if rows.options.fill_dates and "game" in rows and "player" in rows:  # a game's seats have it once, like the date
        rows["game"] = pl.col("game").forward_fill()


def ask_about_blank_dates(rows: TableRows) -> None:
    if rows.options.date or rows.options.skip_invalid:
        return
    blank = rows["date"].is_null() & rows["date"].forward_fill().is_not_null() & rows.skips.is_null()
    if blank.any():
        raise rows.question(
            f"is empty here, and in {blank.sum():,} of the {len(blank):,} rows in all. When were those games played?",
            "date",
            blank,
            Answer("On the date above them", {"fill_dates": True}),
            Answer("It is not known, so leave them out", {"skip_invalid": True}),
        )
