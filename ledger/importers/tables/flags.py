"""Columns that say who won by a flag, such as 0 and 1. Which side each stands for is settled by the scores."""

import re
from collections.abc import Collection, Mapping, Sequence

import polars as pl

from ledger.importers.files.numbers import plain
from ledger.importers.files.scores import DRAW, LOSS, WIN, WORDS
from ledger.importers.questions import Answer, Question
from ledger.importers.tables.columns import LOSING, WINNER, FileColumn, marks_of
from ledger.importers.tables.table_rows import TableRows

RAISED = ("1", "true", "yes", "y")
LOWERED = ("0", "false", "no", "n")
FLAGS = (*RAISED, *LOWERED, "2", "-1")
COLOURS = ("red", "blue")  # flags too, unless the headers say which side has which
RESULTS = {1: WIN, 0: DRAW, -1: LOSS}
LEADS = {result: lead for lead, result in RESULTS.items()}
MOST_SPELLINGS = 12  # a column with more different cells holds no flags


def mark_of(text: str) -> str:
    return re.sub(r"(?<=\d)([.,]0+)?(e\+0+)?$", "", plain(text))


def marks_in(texts: pl.Series, wanted: Collection[str]) -> pl.Series:
    """Each cell as one of the wanted marks, or null."""
    distinct = texts.unique().drop_nulls()
    marks = {text: mark_of(text) for text in distinct} if len(distinct) <= MOST_SPELLINGS else {}
    marks = {text: mark for text, mark in marks.items() if mark in wanted}
    return texts.replace_strict(marks, default=None, return_dtype=pl.String)


def leads_by(code: Mapping[str, int], marks: pl.Series) -> pl.Series:
    return marks.replace_strict(dict(code), default=None, return_dtype=pl.Int8)


def code_of(marks: pl.Series, ahead: pl.Series) -> dict[str, int]:
    """What each mark stands for, if the side that is `ahead` wins: 1 the first side, -1 the second, 0 a draw."""
    rows = pl.DataFrame({"mark": marks, "ahead": ahead.cast(pl.Int64)}).drop_nulls()
    tallies = rows.group_by("mark").agg(pl.mean("ahead"), decided=(pl.col("ahead") != 0).mean()).sort("ahead", "mark")
    leads = {mark: lead for mark, lead, _ in tallies.iter_rows() if WORDS.get(mark) != DRAW}
    level = {mark: 0 for mark, _, decided in tallies.iter_rows() if decided < 0.5 and tallies.height > 2}
    sides = [mark for mark in leads if mark not in level]
    if not tallies["decided"].sum() or not sides:
        return {}
    if len(sides) == 1:
        return level | {sides[0]: 1 if leads[sides[0]] >= 0 else -1}
    return level | {sides[0]: -1, sides[-1]: 1}


def side_in_header(rows: TableRows, column: FileColumn, sides: Sequence[str]) -> int:
    """1 if a header such as `home_win` says that its flag is raised for the first side, -1 for the second, else 0."""
    marks = marks_of(*(rows.used[side] for side in sides)) if set(sides) <= rows.used.keys() else []
    side = sum((ours in column.words) - (theirs in column.words) for ours, theirs in marks[:1])
    return -side if column.has_word(LOSING) else side


def says_yes_or_no(rows: TableRows, column: FileColumn, sides: Sequence[str]) -> bool:
    """Under `Won` or `home_win`, a 0 only says that one side did not win. Under `Winner`, it may name a side."""
    return bool(side_in_header(rows, column, sides)) or not column.has_word(WINNER)


def flag_words(
    rows: TableRows, field: str, flags: Sequence[str], usual: Mapping[str, str], sides: Sequence[str], ahead: pl.Series
) -> dict[str, str]:
    """The result that each of these flags stands for. `usual` is what they mean if nothing else is known."""
    marks = marks_in(rows[field], flags)
    raised, lowered = (RAISED, LOWERED) if flags == FLAGS else (flags[:1], flags[1:])
    if not marks.count() or field not in rows.used:
        return {}
    column = rows.used[field]
    present = set(marks.drop_nulls())
    is_two_way = present <= {*raised, *lowered}
    side = {"first": 1, "second": -1}.get(rows.options.flag_means or "") or side_in_header(rows, column, sides)
    if side and is_two_way:
        usual = dict.fromkeys(raised, RESULTS[side]) | dict.fromkeys(lowered, RESULTS[-side])
    agreement = leads_by({mark: LEADS[usual[mark]] for mark in present & usual.keys()}, marks) * ahead
    is_known = present <= usual.keys()
    if is_known and agreement.sum() >= 0:
        return {mark: usual[mark] for mark in present}
    code = code_of(marks, ahead)
    two_is_first = code.get("2") == 1 and list(sides) == [name for name in rows.cells.columns if name in sides]
    if is_known and (side or two_is_first or "player" in sides or column.has_word("won|win|is")):
        raise lower_score_question(rows, field)  # the flag can hardly be read the other way
    if not code and is_two_way:
        raise which_side_question(rows, field, sides, next((mark for mark in raised if mark in present), raised[0]))
    if first := next((mark for mark, lead in code.items() if lead == 1), None):
        rows.about["flags"] = f"{first} is a win for {rows.headers[sides[0]]}, as the scores show"
    return {mark: RESULTS[lead] for mark, lead in code.items()}


def which_side_question(rows: TableRows, field: str, sides: Sequence[str], mark: str) -> Question:
    answers = (
        Answer(f"{rows.headers[side]} won", {"flag_means": order}, is_as_before=(mark, order) == ("red", "first"))
        for side, order in zip(sides, ("first", "second"), strict=True)
    )
    return rows.question(
        f"no scores show which side each mark stands for. What does {mark} mean?", field, None, *answers
    )


def lower_score_question(rows: TableRows, field: str) -> Question:
    ignore = Answer(f"The scores decide, and {rows.headers[field]} is not used", rows.dismissing(rows.used[field]))
    if rows.options.low_wins:
        return rows.question("marks the side with the higher score, but the lowest is to win.", field, None, ignore)
    low = Answer("The lowest score wins", {"low_wins": True}, is_as_before=True)
    return rows.question("seems to mark the side with the lower score. Who wins?", field, None, low, ignore)
