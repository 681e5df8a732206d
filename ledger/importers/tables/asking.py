"""The question what a table's columns are. It shows the first rows, and the game that each reading gives."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import islice

import polars as pl

from ledger.importers.example import example_of
from ledger.importers.files.grids import HEAD_ROWS
from ledger.importers.files.rows import SAMPLE, ReadSettings
from ledger.importers.questions import Answer, ColumnsQuestion, Question
from ledger.importers.table_view import UNUSED, TableView, base_of
from ledger.importers.tables.columns import kind_of_cell
from ledger.importers.tables.finding import FoundTable, find_table, head, likely_header, unknown_table, vocabulary_for
from ledger.importers.tables.games import read_table_games
from ledger.importers.tables.guessing import guesses
from ledger.importers.tables.headers import GAMES, OPENINGS, resolve
from ledger.importers.tables.inferring import Shape
from ledger.importers.tables.table_rows import rows_in
from ledger.text import JOINT
from projections.errors import Problem, Refused, suggest

NO_COLUMNS = "has no columns to choose"
ROWS_SHOWN = 5
MOST_COLUMNS_SHOWN = 200
MOST_GUESSES = 8
MOST_QUESTIONS = 8  # that a trial answers for itself


def view_of(table: FoundTable, fields: Mapping[str, int], example: str = "") -> TableView:
    columns = table.columns[:MOST_COLUMNS_SHOWN]
    while columns and not (columns[-1].header or columns[-1].sample):
        columns = columns[:-1]
    field_of = {index: base_of(field) for field, index in fields.items()}
    rows = [row for row in zip(*(column.head[:HEAD_ROWS] for column in columns), strict=True) if any(row)]
    return TableView(
        labels=[column.label for column in columns],
        fields=[field_of.get(column.index, "") for column in columns],
        dismissed=[column.index for column in columns if f"{UNUSED}.{column.index}" in table.said],
        is_guess=not table.by_headers,
        headers=[column.header[:100] for column in columns],
        rows=[[cell[:100] for cell in row] for row in rows[:ROWS_SHOWN]],
        example=example,
    )


def trial(grid: pl.DataFrame, table: FoundTable, settings: ReadSettings) -> TableView:
    """Reads the first rows, taking the first answer to each question that leaves the fields as they are."""
    options = replace(settings.options, date=settings.options.date or "2000-01-01")
    # Dates that cannot be read would make every row bad, and the example needs none.
    bad_dates = {table.fields.get("date")} - {column.index for column in table.columns if column.kind == "date"}
    readable = {field: index for field, index in table.fields.items() if index not in bad_dates}
    for _ in range(0 if options.openings else MOST_QUESTIONS):
        tried = replace(table, fields=readable, said=resolve(table.header, vocabulary_for(options)[1]) or {})
        try:
            rows = rows_in("", replace(settings, options=options), tried, {}, grid.slice(table.above, SAMPLE))
            parsed = read_table_games(rows)
        except Question as question:
            if not (answer := next((each for each in question.answers if keeps_fields(each, table)), None)):
                break
            options = answer.applied_to(options)
        except Refused:
            break
        else:
            used = {column.index for column in rows.used.values()} | bad_dates
            fields = {field: index for field, index in table.fields.items() if index in used}
            return view_of(table, fields, example_of(parsed, parsed.rows))
    return view_of(table, table.fields)


def keeps_fields(answer: Answer, table: FoundTable) -> bool:
    named = resolve(table.header, answer.options.get("columns", {})) or {}
    only_dismisses = all(
        base_of(field) == UNUSED and index not in table.fields.values() for field, index in named.items()
    )
    return only_dismisses and "choose_columns" not in answer.options


def answer_for(words: str, view: TableView) -> Answer:
    """Naming both sides' columns would otherwise say that `Ana & Bo` is one player."""
    has_pairs = any(JOINT.search(cell) and kind_of_cell(cell) == "name" for row in view.rows for cell in row)
    options = {"columns": view.columns(view.fields)} | ({"joined_names": "auto"} if has_pairs else {})
    return Answer(f"{words} ({view.example})" if view.example else words, options)


def ask_for_columns(file: str, grid: pl.DataFrame, table: FoundTable, settings: ReadSettings) -> ColumnsQuestion:
    view = trial(grid, table, settings)
    problem = Problem("what is in each column? Edit this line, and give it in place of --choose-columns", file=file)
    return ColumnsQuestion(problem, view, answer_for("As it is read now", view))


def not_found(file: str, grid: pl.DataFrame, settings: ReadSettings) -> Refused:
    """Why `find_table` found none: a refusal, or the question what the columns are."""
    options = settings.options
    vocabulary, named = vocabulary_for(options)
    rows = head(grid)
    if not any(map(any, rows)):
        return Refused(Problem("is empty", file=file))
    if not (table := unknown_table(grid, options)):
        header = likely_header(rows).cells
        wanted = next(wanted for field, wanted in named.items() if resolve(header, {field: wanted}) is None)
        return Refused(Problem(f"has no column {wanted!r}{suggest(wanted, filter(None, header))}", file=file))
    readings = []  # those that give a game
    shape = Shape(table.columns, table.fields, table.said)
    for words, fields in islice(guesses(shape), MOST_GUESSES if vocabulary is GAMES else 0):
        answer = answer_for(words, view_of(table, fields))
        tried = replace(settings, options=answer.applied_to(options))
        if (found := find_table(grid, tried.options)) and (example := trial(grid, found, tried).example):
            readings.append((words, view_of(table, fields, example)))
    found_cells = ", ".join(repr(cell[:30]) for cell in (table.header if any(table.header) else rows[table.above])[:20])
    text = f"its columns ({found_cells}) are not recognised. "
    if vocabulary is GAMES and any(OPENINGS.match(row, {}) for row in rows) and not holds_games(readings):
        text = "holds ratings, not results; import it with --openings"
        readings = []
    elif readings:
        text += "Choose a reading, or edit its line"
    else:
        text += f"It needs {vocabulary.needs}. Name them with --column FIELD=HEADER, or --column FIELD=NUMBER"
    # A choice that is not yet complete is shown as it was made.
    view = readings[0][1] if readings and not table.said else view_of(table, table.fields)
    return ColumnsQuestion(Problem(text, file=file), view, *(answer_for(*reading) for reading in readings))


def holds_games(readings: list[tuple[str, TableView]]) -> bool:
    """Any table of numbers could have a column for each player."""
    return any("player" in view.fields or "score1" in view.fields or "result" in view.fields for _, view in readings)
