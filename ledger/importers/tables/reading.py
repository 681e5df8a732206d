"""From a file's grids to what each holds: which sheets are read, and in which way."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from hashlib import sha256
from pathlib import PurePath
from typing import Any
from zoneinfo import ZoneInfo

import polars as pl

from ledger.importers.files import spilling
from ledger.importers.files.grids import csv_grid, parquet_grid, records_grid, sheet_grids
from ledger.importers.files.rows import ParsedFile, ReadSettings
from ledger.importers.files.sources import Source
from ledger.importers.options import ImportOptions
from ledger.importers.own_sheet import is_own_sheet, read_own_sheet
from ledger.importers.questions import Answer, Question
from ledger.importers.tables.asking import NO_COLUMNS, ask_for_columns, not_found
from ledger.importers.tables.finding import FoundTable, find_table, is_by_number, vocabulary_for
from ledger.importers.tables.games import read_table_games
from ledger.importers.tables.openings import read_openings
from ledger.importers.tables.remembering import Memory, mark_of, reading_of, recall
from ledger.importers.tables.table_rows import rows_in
from projections.errors import Problem, Refused


class NeedsWholeTable(Exception):
    pass


def grids_of(source: Source, options: ImportOptions) -> dict[str, pl.DataFrame]:
    """By sheet. Only a workbook's have names."""
    if source.format == "excel":
        return sheet_grids(source, options.sheets)
    if source.format != "csv":
        return {"": parquet_grid(source) if source.format == "parquet" else records_grid(source)}
    vocabulary, columns = vocabulary_for(options)
    by_name = not is_by_number(vocabulary, columns)
    return {"": csv_grid(source, lambda row: by_name and vocabulary.match(row, columns) is not None)}


def read_tables(
    file: str, digest: str, grids: Mapping[str, pl.DataFrame], settings: ReadSettings
) -> Iterator[ParsedFile]:
    options = settings.options
    own = [grid for grid in grids.values() if is_own_sheet(grid)]
    if len(own) == 1 and not (options.openings or options.columns or options.sheets):
        if options.choose_columns:
            raise Refused(Problem(NO_COLUMNS, file=file))
        yield replace(read_own_sheet(file, own[0], settings), digest=digest)
        return
    sheets, are_chosen = sheets_to_read(file, digest, grids, settings)
    for sheet in sheets:
        suffix = f"[{sheet}]" if are_chosen else ""  # a sheet that was chosen by name is a source of its own
        own_digest = sha256(f"{digest}{suffix}".encode()).hexdigest() if suffix else digest
        grid = grids.get(sheet, pl.DataFrame({"line": []}))
        memory = recall(settings.earlier, file + suffix, own_digest, grid, options)
        parsed = read_grid(file + suffix, sheet, grid, settings, memory)
        parsed.reading |= {"sheets": " ".join(map(mark_of, grids))} if suffix else {}
        yield replace(parsed, digest=own_digest)


def sheets_to_read(
    file: str, digest: str, grids: Mapping[str, pl.DataFrame], settings: ReadSettings
) -> tuple[list[str], bool]:
    """Also returns whether they were chosen by name."""
    options = settings.options
    if options.sheets and "" not in grids:
        return [sheet for sheet in grids if sheet.casefold() in map(str.casefold, options.sheets)], True
    if len(grids) == 1:
        return list(grids), False
    tables = {
        sheet: find_table(grid, recall(settings.earlier, file, digest, grid, options).options)
        for sheet, grid in grids.items()
    }
    # Beside a list of games, a cross-table or the like is usually made from that list.
    usable = [sheet for sheet, table in tables.items() if table and table.by_headers]
    usable = usable or [sheet for sheet, table in tables.items() if table]
    readings = {each.name: each.reading for each in settings.earlier}
    before = {sheet: readings[name] for sheet in grids if (name := f"{PurePath(file).name}[{sheet}]") in readings}
    seen = {mark for reading in before.values() for mark in reading.get("sheets", "").split()}
    if seen and seen.issuperset(map(mark_of, usable)):  # no sheet is new since some were chosen
        return list(before), True
    if len(usable) == 1 or not grids:
        return usable or [""], False
    if not usable:
        return [max(grids, key=lambda sheet: len(grids[sheet]))], False
    answers = [Answer(f"Only {sheet}", {"sheets": [sheet]}) for sheet in usable]
    text = f"the sheets {', '.join(map(repr, usable))} could be read. Which are wanted?"
    raise Question(Problem(text, file=file), *answers, Answer("All of them", {"sheets": usable}))


def read_grid(name: str, sheet: str, grid: pl.DataFrame, settings: ReadSettings, memory: Memory) -> ParsedFile:
    """Answers from memory the questions that it can."""
    options = memory.options
    zone = ZoneInfo(options.timezone) if options.timezone else settings.zone
    settings = replace(settings, options=options, zone=zone)
    if not (first := find_table(grid, options)):
        raise not_found(name, grid, settings)
    if options.choose_columns:
        raise ask_for_columns(name, grid, first, settings)
    unasked = []
    while True:
        try:
            parsed = read_table(name, sheet, grid, find_table(grid, settings.options) or first, settings)
            break
        except Question as question:
            if not (answer := memory.answer_to(question, settings.options)):
                raise
            settings = replace(settings, options=answer.applied_to(settings.options))
            unasked += [question] if answer.is_as_before else []
    for each in unasked:
        others = " or ".join(answer.line for answer in each.answers if not answer.is_as_before)
        remark = f"Read as when it was first imported, though that is now a question ({each.problems[0].cause})"
        parsed.notes[f"{remark}; give {others}, or --forget-reading to be asked"] = parsed.rows.height
    if memory.recalled:
        parsed.understood = parsed.understood | {"remembered": ", ".join(memory.recalled)}
    parsed.reading = reading_of(first, options, parsed.understood.get("date order") or settings.options.date_order)
    return parsed


def read_table(name: str, sheet: str, grid: pl.DataFrame, table: FoundTable, settings: ReadSettings) -> ParsedFile:
    about = {"header": f"line {line}"} if any(table.header) and (line := grid["line"][table.above - 1]) else {}
    about |= {"sheet": sheet} if sheet else {}
    read = read_openings if settings.options.openings else read_table_games
    body = grid.slice(table.above)

    def pieces() -> Iterator[ParsedFile]:
        """Much is decided from a whole column, such as whether the low score wins. So pieces will do only if each row
        is a game of its own, and every piece leads to the same decisions."""
        decided: dict[str, Any] = {}
        for piece in spilling.pieces_of(body):
            parsed = read(rows := rows_in(name, settings, table, about, piece))
            for what, value in (rows.decisions | {"understood": parsed.understood}).items():
                if decided.setdefault(what, value) != value or rows.needs_whole_table:
                    raise NeedsWholeTable
            yield parsed

    if body.height > spilling.MEMORY_ROWS:
        with suppress(NeedsWholeTable, Refused):  # what one piece would refuse or ask, the whole table may settle
            return ParsedFile.joined(pieces())
    return read(rows_in(name, settings, table, about, body))
