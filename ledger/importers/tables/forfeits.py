"""Scores that may stand for no game: -1 for a forfeit or a disqualification, and 0-0 for a fixture."""

import re
from collections.abc import Iterable
from datetime import UTC, datetime

import polars as pl

from ledger.importers.files.dates import microseconds
from ledger.importers.files.scores import TWO_NUMBERS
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


def settle_nil_nil(rows: TableRows, at: pl.Series) -> None:
    """A list of fixtures may have 0-0 where it has no result yet. `at` has the games' times."""
    is_nil = rows["scores"].str.contains("^0( 0)+$").fill_null(False) & rows.skips.is_null()
    if not is_nil.any():
        return
    if "loser" not in rows:  # a word may say that it was a draw
        is_nil &= rows["winner"].is_null() & rows["result"].str.contains(TWO_NUMBERS).fill_null(True)
    is_nil &= rows["draw"].is_null()
    rows.skip(is_nil & (at > microseconds(datetime.now(UTC))), "unfinished")
    is_nil &= rows.skips.is_null()
    is_played = rows.skips.is_null() & ~is_nil & rows["scores"].is_not_null()
    is_newest_first = at.is_sorted(descending=True) and not at.is_sorted()
    is_last = is_nil & (is_played.cum_sum(reverse=not is_newest_first) == 0)
    if answer := rows.options.nil_nil:
        rows.needs_whole_table |= answer == "last-unplayed"
        rows.skip((is_last if answer == "last-unplayed" else is_nil) & (answer != "draw"), "unfinished")
    elif is_nil.any() and (is_last.sum() > 2 or rules_out_nil_nil(rows["scores"].filter(is_played))):
        answers = [Answer("No, none of them", {"nil_nil": "unplayed"})]
        if 0 < is_last.sum() < is_nil.sum():
            answers.append(Answer(f"All but the latest {is_last.sum():,}", {"nil_nil": "last-unplayed"}))
        answers.append(Answer("Yes, they are draws", {"nil_nil": "draw"}, is_as_before=True))
        text = f"nobody scored in {is_nil.sum():,} of {len(is_nil):,} games. Were they played?"
        raise rows.question(text, None, is_nil, *answers)


def rules_out_nil_nil(scores: pl.Series) -> bool:
    """Whether these games are all high-scoring, or played to one number, or too many to have had no draw by chance."""
    games = scores.unique().str.split(" ").cast(pl.List(pl.Float64))
    tops, count = games.list.max(), len(scores)
    if not count or count * (least := tops.sort()[0]) < 8:  # too little to go by
        return False
    is_to_one_number = tops.n_unique() == 1 or games.list.sum().n_unique() == 1
    return bool(least >= 5 or is_to_one_number or (count >= 30 and (games.list.n_unique() > 1).all()))
