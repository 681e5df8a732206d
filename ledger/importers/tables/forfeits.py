"""Scores such as -1, which some sites write for a forfeit or a disqualification."""

import re
from collections.abc import Iterable

import polars as pl

from ledger.importers.questions import Answer
from ledger.importers.tables.table_rows import TableRows

NEGATIVE = r"(?:^|[\d ][-:–] ?)[-−](\d+(?:[.,]\d+)?)"  # alone, or as the second of two scores
USUAL_MARKS = {1, 2, 9, 99, 999, 9999}


def marked_rows(rows: TableRows, fields: Iterable[str]) -> pl.Series:
    """The rows with a negative score, if those look like marks among scores that are otherwise never negative."""
    cells = [rows[field] for field in fields if field in rows]
    written = pl.concat([rows.blank.clear(), *(each.unique() for each in cells)]).drop_nulls()
    negatives = written.filter(written.str.contains(NEGATIVE))
    sizes = {float(size.replace(",", ".")) for text in negatives for size in re.findall(NEGATIVE, text)} - {0}
    if not rows.decide("negative scores", sizes) or not sizes <= USUAL_MARKS:
        return rows.blank.is_not_null()
    marks = [each.is_in(negatives.implode()).fill_null(False) for each in cells]
    # Where each side gets what the other loses, as with 1 and -1, many scores are negative, and as many positive.
    losses = sum(mark.sum() for mark in marks)
    gains = sum(each.is_in([f"{sign}{size:g}" for size in sizes for sign in ("", "+")]).sum() for each in cells)
    is_zero_sum = losses == gains > 1 and 3 * losses >= len(cells) * len(rows.blank)
    return pl.select(pl.any_horizontal(marks)).to_series() & (not is_zero_sum)


def settle_forfeits(rows: TableRows, marked: pl.Series) -> None:
    marked &= rows.skips.is_null()
    if marked.any() and not rows.options.negative_scores:
        raise rows.question(
            f"a score is negative in {marked.sum():,} of {len(marked):,} rows. Is that a result, or a forfeit?",
            None,
            marked,
            Answer("A forfeit or a disqualification, which is not rated", {"negative_scores": "forfeit"}),
            Answer("A result like any other", {"negative_scores": "result"}, is_as_before=True),
        )
    if rows.options.negative_scores == "forfeit":
        rows.skip(marked, "forfeit")
