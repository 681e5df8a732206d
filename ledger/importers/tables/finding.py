"""From a grid to the rows under its header, with columns named by field."""

from collections.abc import Iterator, Mapping, Sequence

import polars as pl

from ledger.importers.files.grids import HEAD_ROWS, OVERFLOW, csv_grid, parquet_grid, sheet_grids
from ledger.importers.files.rows import Rows, trimmed
from ledger.importers.files.sources import Source
from ledger.importers.options import ImportOptions
from ledger.importers.tables.headers import DOUBLES, GAMES, OPENINGS, Vocabulary, column_of, simplified
from projections.errors import Problem, Refused, suggest

DOUBLES_CAUSE = "these are doubles, and the rating systems rate single players"
NOT_A_NAME = r"(?i)^([-=_*: ]+|((grand|sub) ?)?totals?:?|sum|average)$"


def read_tables(source: Source, vocabulary: Vocabulary, options: ImportOptions) -> Iterator[Rows]:
    columns = vocabulary.check(options.columns)
    if source.format == "csv":
        by_name = not is_by_number(vocabulary, columns)
        grids = {"": csv_grid(source, lambda row: by_name and vocabulary.match(row, columns) is not None)}
    else:
        grids = sheet_grids(source, options.sheets) if source.format == "excel" else {"": parquet_grid(source)}
    if not options.sheets:
        usable = {sheet: grid for sheet, grid in grids.items() if find_header(grid, vocabulary, columns)}
        if len(usable) > 1:
            raise source.refused(
                f"the sheets {', '.join(map(repr, usable))} could be read; pick with --sheet, once each"
            )
        grids = usable or {"": max(grids.values(), key=len, default=pl.DataFrame({"line": []}))}
    for sheet, grid in grids.items():
        name = f"{source.name}[{sheet}]" if sheet and options.sheets else source.name
        if not (header := find_header(grid, vocabulary, columns)):
            raise Refused(Problem(why_no_header(grid, vocabulary, columns), file=name))
        rows = rows_under(name, grid, *header)
        if sheet:
            rows.understood["sheet"] = sheet
        yield rows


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
    header = max(rows, key=lambda row: sum(map(bool, row)), default=[])
    if not any(header):
        return "is empty"
    if has_partners(header):
        return DOUBLES_CAUSE
    for wanted in filter(None, columns.values()):
        if all(column_of(wanted, row) is None for row in rows):
            return f"has no column {wanted!r}{suggest(wanted, filter(None, header))}"
    if vocabulary is GAMES and any(OPENINGS.match(row, {}) for row in rows):
        return "holds ratings, not results; import it with --openings"
    found = ", ".join(repr(cell[:30]) for cell in header[:20])
    return (
        f"its columns ({found}) are not recognised. It needs {vocabulary.needs}. "
        "Name them with --column FIELD=HEADER, or --column FIELD=NUMBER where there is no header"
    )


def has_partners(header: Sequence[str]) -> bool:
    return any(DOUBLES.fullmatch(simplified(cell)) for cell in header)


def rows_under(name: str, grid: pl.DataFrame, above: int, header: list[str], fields: dict[str, int]) -> Rows:
    labels = {field: header[column] or f"column {column + 1}" for field, column in fields.items()}
    unused = [cell for column, cell in enumerate(header) if cell and column not in fields.values()]
    if has_partners(unused):
        raise Refused(Problem(DOUBLES_CAUSE, file=name))
    for field, label in labels.items():
        if label in unused and field not in ("score", "result"):
            raise Refused(
                Problem(f"two columns have this header; pick one with --column {field}=NUMBER", label, file=name)
            )
    sources = {field: str(column) for field, column in fields.items()}
    if twins := [
        str(column) for column, cell in enumerate(header) if cell == labels.get("score", labels.get("result"))
    ]:
        sources |= {"score1": twins[0], "score2": twins[1]} if len(twins) == 2 and "score1" not in fields else {}
    if OVERFLOW in grid.columns:
        sources[OVERFLOW] = OVERFLOW
    cells = grid.slice(above).select("line", **{field: trimmed(pl.col(column)) for field, column in sources.items()})
    blank = pl.all_horizontal(pl.col(list(fields)).is_null())
    header_again = pl.all_horizontal(pl.col(field).eq_missing(header[column]) for field, column in fields.items())
    rows = Rows(name, cells.filter(~blank & ~header_again), labels)
    rows.understood["header"] = f"line {grid['line'][above - 1]}" if above else "none"
    if unused:
        rows.understood["not used"] = ", ".join(unused)
    rows.reject(rows[OVERFLOW].is_not_null(), None, "more cells than the header has; is a separator not in quotes?")
    return rows


def skip_notes(rows: Rows, names: Sequence[str]) -> None:
    """Skips the totals, rules and headings that stand between the rows. `names` are the fields that name players."""
    cells, players = pl.exclude("line", OVERFLOW), pl.col(names)
    nobody = pl.all_horizontal(players.is_null() | players.str.contains(NOT_A_NAME))
    alone = pl.sum_horizontal(cells.is_not_null()) == 1
    if rows.evaluate(nobody | alone).any():
        marked = pl.any_horizontal(cells.str.contains(f"{NOT_A_NAME}|^#"))
        rows.skip(alone | (nobody & marked), "note or total")
