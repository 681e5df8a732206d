"""From a grid to its header, and to the column of each field."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import polars as pl

from ledger.importers.files.grids import HEAD_ROWS, OVERFLOW
from ledger.importers.files.rows import SAMPLE
from ledger.importers.options import ImportOptions
from ledger.importers.table_view import HEADED_BY_PLAYERS, base_of
from ledger.importers.tables.columns import FileColumn, columns_of, kind_of_cell
from ledger.importers.tables.headers import (
    GAMES,
    OPENINGS,
    PAIRINGS,
    SIDES,
    VERSUS,
    WINNERS,
    Vocabulary,
    layout_of,
    resolve,
)
from ledger.importers.tables.inferring import Shape, set_columns


@dataclass(frozen=True, slots=True)
class FoundTable:
    above: int  # how many rows precede the data
    columns: list[FileColumn]  # with their first cells
    fields: dict[str, int]  # the column of each
    said: dict[str, int | None]  # those that the user gave, with None for one that is not wanted
    by_headers: bool = True  # or else by its shape

    @property
    def header(self) -> list[str]:
        return [column.header for column in self.columns]


class Header(NamedTuple):
    above: int
    cells: list[str]  # all blank, if the table has none
    is_certain: bool = False


def vocabulary_for(options: ImportOptions) -> tuple[Vocabulary, dict[str, str]]:
    """With the columns that the user has named."""
    vocabulary = OPENINGS if options.openings else GAMES
    return vocabulary, vocabulary.check(options.columns)


def head(grid: pl.DataFrame) -> list[list[str]]:
    rows = grid.head(HEAD_ROWS).drop("line", OVERFLOW, strict=False).rows()
    return [[(cell or "").strip() for cell in row] for row in rows]


def is_by_number(vocabulary: Vocabulary, columns: Mapping[str, str]) -> bool:
    """Whether the columns are given by number, and are enough, so that the table needs no header."""
    given = {field: header for field, header in columns.items() if header}
    return all(re.fullmatch(r"\d[\d,. -]*", header) for header in given.values()) and vocabulary.is_enough(set(given))


def find_table(grid: pl.DataFrame, options: ImportOptions) -> FoundTable | None:
    """By the user's word, by known headers, or else by the table's shape."""
    vocabulary, named = vocabulary_for(options)
    rows = head(grid)
    if rows and is_by_number(vocabulary, named):
        above, header, _ = header_over_numbers(rows, vocabulary, named)
        fields = vocabulary.match(header, named)
        return table_at(grid, above, header, fields, named) if fields else None
    for above, row in enumerate(rows, 1):
        if fields := vocabulary.match(row, named):
            table = table_at(grid, above, row, fields, named)
            if layout_of(fields) != PAIRINGS or holds_pairings(table.columns[fields["game"]]):
                return table
    if vocabulary is GAMES and (unknown := unknown_table(grid, options)):
        fields = Shape(unknown.columns, unknown.fields, unknown.said).inferred()
        return table_at(grid, unknown.above, unknown.header, fields, named, by_headers=False) if fields else None
    return None


def holds_pairings(column: FileColumn) -> bool:
    return 2 * sum(bool(re.match(VERSUS, cell[:500])) for cell in column.sample) > len(column.sample)


def table_at(
    grid: pl.DataFrame,
    above: int,
    header: list[str],
    fields: dict[str, int],
    named: Mapping[str, str],
    by_headers: bool = True,
) -> FoundTable:
    """A table of two sides that has no other scores may have a column for each set."""
    columns = columns_of(header, grid.slice(above, SAMPLE))
    said = resolve(header, named) or {}
    has_scores = any("score" in field or base_of(field) in ("result", "each_set") for field in (*fields, *said))
    if layout_of(fields) in (SIDES, WINNERS) and not has_scores:
        taken = {*fields.values(), *said.values()}
        fields = fields | set_columns([column for column in columns if column.index not in taken])
    return FoundTable(above, columns, fields, said, by_headers)


def unknown_table(grid: pl.DataFrame, options: ImportOptions) -> FoundTable | None:
    """With the few fields that its likeliest header gives. None if no row has the columns that the user has named."""
    vocabulary, named = vocabulary_for(options)
    rows = head(grid)
    for above, header in (likely_header(rows)[:2], *enumerate(rows, 1)):
        if (said := resolve(header, named)) is not None:
            columns = columns_of(header, grid.slice(above, SAMPLE))
            return FoundTable(above, columns, vocabulary.assign(header, said), said, by_headers=False)
    return None


def header_over_numbers(rows: list[list[str]], vocabulary: Vocabulary, named: Mapping[str, str]) -> Header:
    """A table whose columns are given by number may have a header all the same."""
    for above, row in enumerate(rows, 1):
        if vocabulary.match(row, {}):
            return Header(above, row)
    likely = likely_header(rows)
    said = resolve(likely.cells, named) or {}
    titles = [likely.cells[index] for index in said.values() if index is not None]
    needs_header = any(base_of(field) in HEADED_BY_PLAYERS for field in said)
    if needs_header or (likely.is_certain and 2 * sum(map(bool, titles)) > len(titles)):
        return likely
    if (date := said.get("date")) is not None and rows[0][date].replace(" ", "").isalpha():
        return Header(1, rows[0])
    return Header(0, [""] * len(rows[0]))


def likely_header(rows: list[list[str]]) -> Header:
    """The fullest row above the first that has dates or scores. Among words alone, it is none whose names recur."""
    if not rows:
        return Header(0, [])
    sizes = [sum(map(bool, row)) for row in rows]
    fullest = max(sizes)
    games = (row for row, size in enumerate(sizes) if 2 * size >= fullest and size > 1 and holds_figures(rows[row]))
    first_game = next(games, len(rows))
    row = max(range(first_game), key=sizes.__getitem__, default=0)
    later = {cell for cells in rows[row + 1 :] for cell in cells}
    recurs = first_game == len(rows) and 2 * sum(cell in later for cell in rows[row] if cell) >= sizes[row]
    # A header's words recur too: in a cross-table of W, L and D, and in a column that says which side won.
    recurs = recurs and later.isdisjoint("WLD") and "winner" not in map(str.lower, rows[row])
    if holds_figures(rows[row]) or recurs or sizes[row] < 2 or 2 * sizes[row] < fullest:
        return Header(next((row for row, size in enumerate(sizes) if size > 1), 0), [""] * len(rows[0]))
    return Header(row + 1, rows[row], first_game < len(rows) or "1st" in map(str.lower, rows[row]))


def holds_figures(row: Sequence[str]) -> bool:
    """A header has none, but for places such as 1st, and the numbers over a cross-table."""
    kinds = {cell: kind_of_cell(cell) for cell in row if re.search(r"[\d½]", cell)}
    figures = [cell for cell in row if kinds.get(cell) in ("date", "number", "scores")]
    figures = [cell for cell in figures if kinds[cell] == "date" or not cell[-1].isalpha()]
    counts_columns = len(figures) > 2 and figures == [str(number + 1) for number in range(len(figures))]
    return bool(figures) and not counts_columns
