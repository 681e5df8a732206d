"""From a grid to the rows under its header, with columns named by field."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial

import polars as pl

from ledger.importers.files.grids import HEAD_ROWS, OVERFLOW, csv_grid, parquet_grid, records_grid, sheet_grids
from ledger.importers.files.rows import FileRows, ParsedFile, Settings, trimmed
from ledger.importers.files.sources import Source
from ledger.importers.options import ImportOptions
from ledger.importers.questions import Answer, Question
from ledger.importers.tables.headers import GAMES, OPENINGS, Vocabulary, column_of
from ledger.importers.tables.pieces import read_in_pieces
from projections.errors import Problem, Refused, suggest

NOT_A_NAME = r"(?i)^([-=_*: ]+|((grand|sub) ?)?totals?:?|sum|average)$"


def vocabulary_for(options: ImportOptions) -> tuple[Vocabulary, dict[str, str]]:
    """With the columns that the user has named."""
    vocabulary = OPENINGS if options.openings else GAMES
    return vocabulary, vocabulary.check(options.columns)


def grids_of(source: Source, options: ImportOptions) -> dict[str, pl.DataFrame]:
    """By sheet. Only a workbook's have names."""
    if source.format == "excel":
        return sheet_grids(source, options.sheets)
    if source.format != "csv":
        return {"": parquet_grid(source) if source.format == "parquet" else records_grid(source)}
    vocabulary, columns = vocabulary_for(options)
    by_name = not is_by_number(vocabulary, columns)
    return {"": csv_grid(source, lambda row: by_name and vocabulary.match(row, columns) is not None)}


def read_grids(
    file: str, grids: Mapping[str, pl.DataFrame], settings: Settings, read: Callable[[FileRows], ParsedFile]
) -> Iterator[ParsedFile]:
    vocabulary, columns = vocabulary_for(settings.options)
    if not settings.options.sheets:
        usable = {sheet: grid for sheet, grid in grids.items() if find_header(grid, vocabulary, columns)}
        if len(usable) > 1:
            answers = [Answer(f"Only {sheet}", {"sheets": [sheet]}) for sheet in usable]
            text = f"the sheets {', '.join(map(repr, usable))} could be read. Which are wanted?"
            raise Question(Problem(text, file=file), *answers, Answer("All of them", {"sheets": list(usable)}))
        grids = usable or {"": max(grids.values(), key=len, default=pl.DataFrame({"line": []}))}
    for sheet, grid in grids.items():
        name = f"{file}[{sheet}]" if sheet and settings.options.sheets else file
        if not (header := find_header(grid, vocabulary, columns)):
            raise Refused(Problem(why_no_header(grid, vocabulary, columns), file=name))
        above, cells, fields = header
        about = {"header": f"line {line}"} if above and (line := grid["line"][above - 1]) else {}
        about |= {"sheet": sheet} if sheet else {}
        yield read_in_pieces(grid.slice(above), partial(rows_in, name, settings, cells, fields, about), read)


def head(grid: pl.DataFrame) -> list[list[str]]:
    rows = grid.head(HEAD_ROWS).drop("line", OVERFLOW, strict=False).rows()
    return [[(cell or "").strip() for cell in row] for row in rows]


def is_by_number(vocabulary: Vocabulary, columns: Mapping[str, str]) -> bool:
    """Whether the columns are given by number, and are enough, so that the table needs no header."""
    given = {field: header for field, header in columns.items() if header}
    return all(header.isdecimal() for header in given.values()) and vocabulary.is_enough(set(given))


def find_header(
    grid: pl.DataFrame, vocabulary: Vocabulary, columns: Mapping[str, str]
) -> tuple[int, list[str], dict[str, int]] | None:
    """How many rows precede the data, the header's cells, and the column of each field."""
    rows = head(grid)
    if rows and is_by_number(vocabulary, columns):
        blank = [""] * len(rows[0])
        if not (fields := vocabulary.match(blank, columns)):
            return None
        # There is a header after all if one is recognised, or if the first row has words where dates should be.
        above = next((above for above, row in enumerate(rows) if vocabulary.match(row, {})), None)
        if above is None and not ("date" in fields and rows[0][fields["date"]].replace(" ", "").isalpha()):
            return 0, blank, fields
        return (above or 0) + 1, rows[above or 0], vocabulary.match(rows[above or 0], columns) or fields
    for above, row in enumerate(rows):
        if fields := vocabulary.match(row, columns):
            return above + 1, row, fields
    return None


def why_no_header(grid: pl.DataFrame, vocabulary: Vocabulary, columns: Mapping[str, str]) -> str:
    rows = head(grid)
    # The row that is most like a header: it has the most known columns, or else the most cells that are no numbers.
    header = max(
        rows,
        key=lambda row: (len(vocabulary.recognise(row, {})), sum(cell[:1].isalpha() for cell in row), any(row)),
        default=[],
    )
    if not any(header):
        return "is empty"
    for wanted in filter(None, columns.values()):
        if all(column_of(wanted, row) is None for row in rows):
            return f"has no column {wanted!r}{suggest(wanted, filter(None, header))}"
    if vocabulary is GAMES and any(OPENINGS.match(row, {}) for row in rows):
        return "holds ratings, not results; import it with --openings"
    return not_recognised(header, vocabulary)


def not_recognised(header: Sequence[str], vocabulary: Vocabulary) -> str:
    found = ", ".join(repr(cell[:30]) for cell in header[:20])
    return (
        f"its columns ({found}) are not recognised. It needs {vocabulary.needs}. "
        "Name them with --column FIELD=HEADER, or --column FIELD=NUMBER where there is no header"
    )


def rows_in(
    name: str, settings: Settings, header: list[str], fields: dict[str, int], about: dict[str, str], grid: pl.DataFrame
) -> FileRows:
    """The fields stand in the order of the file's columns."""
    fields = dict(sorted(fields.items(), key=lambda item: item[1]))
    sources = {field: str(column) for field, column in fields.items()}
    if OVERFLOW in grid.columns:
        sources[OVERFLOW] = OVERFLOW
    cells = grid.select("line", **{field: trimmed(pl.col(column)) for field, column in sources.items()})
    blank = pl.all_horizontal(pl.col(list(fields)).is_null())
    header_again = pl.all_horizontal(pl.col(field).eq_missing(header[column]) for field, column in fields.items())
    labels = {field: header[column] or f"column {column + 1}" for field, column in fields.items()}
    rows = FileRows(name, cells.filter(~blank & ~header_again), settings, labels)
    columns = vocabulary_for(settings.options)[1]
    rows.about = dict(about)
    rows.named = {field for field, wanted in columns.items() if wanted}
    if "left" in rows.named and "left" not in fields:  # it names a side
        rows.named.add("player1")
    rows.unused = [cell for column, cell in enumerate(header) if cell and column not in fields.values()]
    rows.reject(rows[OVERFLOW].is_not_null(), None, "more cells than the header has; is a separator not in quotes?")
    check_twins(rows, header, columns)
    return rows


def check_twins(rows: FileRows, header: Sequence[str], columns: Mapping[str, str]) -> None:
    for field, label in rows.headers.items():
        if label in rows.unused and field not in columns:
            numbers = [str(number) for number, cell in enumerate(header, 1) if cell == label]
            answers = (Answer(f"Column {number}", {"columns": {field: number}}) for number in numbers)
            raise rows.question("two columns have this header. Which is meant?", field, None, *answers)


def skip_notes(rows: FileRows, names: Sequence[str]) -> None:
    """Skips the totals, rules and headings that stand between the rows. `names` are the fields that name players."""
    cells, players = pl.exclude("line", OVERFLOW), pl.col(names)
    nobody = pl.all_horizontal(players.is_null() | players.str.contains(NOT_A_NAME))
    alone = pl.sum_horizontal(cells.is_not_null()) == 1
    if rows.evaluate(nobody | alone).any():
        marked = pl.any_horizontal(cells.str.contains(f"{NOT_A_NAME}|^#"))
        rows.skip(alone | (nobody & marked), "note or total")
