"""What is done when two columns name different winners. In a few rows that is a slip, and in many a question."""

import re
from collections.abc import Sequence
from typing import SupportsInt

import polars as pl

from ledger.importers.questions import Answer, Question
from ledger.importers.table_view import base_of
from ledger.importers.tables.columns import FileColumn
from ledger.importers.tables.table_rows import TableRows

SCORES = r".*score\d?|each_set"  # as patterns of fields
OUTCOMES = rf"{SCORES}|result|winner|.*place\d?"


def are_many(against: SupportsInt, along: SupportsInt) -> bool:
    """Whether so many games disagree that a column may be misread."""
    return int(against) >= 2 and 5 * int(against) > int(along)


def columns_for(rows: TableRows, fields: str) -> list[FileColumn]:
    return [column for field, column in rows.used.items() if re.fullmatch(fields, base_of(field))]


def titles(columns: Sequence[FileColumn]) -> str:
    return " and ".join(column.title for column in columns)


def check_agreement(
    rows: TableRows, ours: str, theirs: str, against: pl.Series, along: SupportsInt, *, are_bad: bool = True
) -> None:
    """For two fields that are both read, given as patterns. `are_bad` says that the rows `against` are rejected."""
    first, second = columns_for(rows, ours), columns_for(rows, theirs)
    against = against & rows.skips.is_null()
    if are_many(against.sum(), along) and first and second and not (are_bad and rows.options.skip_invalid):
        names_players = "loser" in rows.used  # then earlier releases passed a single score over
        answers = [Answer(f"By {titles(first)}", rows.dismissing(*second), is_as_before=names_players)]
        answers += [] if names_players else [Answer(f"By {titles(second)}", rows.dismissing(*first))]
        answers += [Answer("Those rows are slips, so leave them out", {"skip_invalid": True})] if are_bad else []
        raise disagreement_question(rows, first, second, against, along, *answers)


def disagreement_question(
    rows: TableRows,
    ours: Sequence[FileColumn],
    theirs: Sequence[FileColumn],
    against: pl.Series,
    along: SupportsInt,
    *answers: Answer,
) -> Question:
    count = int(against.sum())
    text = f"disagrees with {titles(theirs)} in {count:,} of {count + int(along):,} games. How is the winner told?"
    return rows.question(text, titles(ours), against, *answers)
