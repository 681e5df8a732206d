"""A table's rows, with a column for each field, and the table's other columns within reach."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

import polars as pl

from ledger.importers.files.grids import OVERFLOW
from ledger.importers.files.rows import FileRows, ParsedFile, ReadSettings, trimmed
from ledger.importers.questions import Answer
from ledger.importers.table_view import UNUSED, base_of, listing
from ledger.importers.tables.columns import FileColumn, columns_of
from ledger.importers.tables.finding import FoundTable, vocabulary_for


class TableRows(FileRows):
    """`said` has the column that the user gave for a field, or None if the field is not wanted."""

    def __init__(
        self,
        name: str,
        cells: pl.DataFrame,
        settings: ReadSettings,
        table: list[FileColumn],
        said: Mapping[str, int | None],
    ) -> None:
        super().__init__(name, cells, settings, {})
        self.table = table
        self.said = said
        self._lines = cells["line"]
        self.used: dict[str, FileColumn] = {}
        self.declined = {field for field, index in said.items() if index is None}
        self.dismissed = {index for field, index in said.items() if base_of(field) == UNUSED and index is not None}
        self.needs_whole_table = False  # some rows depend on others, so it cannot be read in pieces
        self.display_names: dict[str, str] = {}
        self._dropped = Counter[str]()

    def use(self, field: str, column: FileColumn) -> None:
        self.used[field], self.headers[field] = column, column.title

    def rename(self, field: str, to: str) -> None:
        super().rename(field, to)
        if field in self.used:
            self.used[to] = self.used.pop(field)

    def ignore(self, *fields: str) -> None:
        super().ignore(*fields)
        self.used = {field: column for field, column in self.used.items() if field not in fields}

    def drop_skipped(self, reason: str) -> None:
        """Takes such rows out, so that they take no game with them. They are counted all the same."""
        if (dropped := self.skips.eq_missing(reason)).any():
            self._dropped[reason] += int(dropped.sum())
            self.refill(self.with_verdicts().filter(~dropped))

    def spare(self) -> list[FileColumn]:
        """The columns that no field has taken, and that the user has not ruled out."""
        closed = self.dismissed | {column.index for column in self.used.values()}
        return [column for column in self.table if column.index not in closed]

    def cells_of(self, column: FileColumn) -> pl.Series:
        """A cell for each of the rows as they are now, such as seats."""
        cells = pl.select(trimmed(pl.lit(column.untrimmed))).to_series()
        return cells if self["line"].equals(self._lines) else cells.gather(self._lines.search_sorted(self["line"]))

    def dismissing(self, *columns: FileColumn, **instead: FileColumn) -> dict[str, Any]:
        """The options under which these columns are not used, and those `instead` are read as their fields."""
        indices = {column.index for column in columns}
        taken = indices | {column.index for column in instead.values()}
        freed = {base_of(field): "" for field, index in self.said.items() if index in taken}
        named = {field: column.label for field, column in instead.items()}
        labels = [column.label for column in self.table]
        return {"columns": freed | named | ({UNUSED: listing(labels, self.dismissed | indices)} if indices else {})}

    def finish(self, values: pl.DataFrame) -> ParsedFile:
        used = {column.index for column in self.used.values()}
        self.unused = [column.header for column in self.table if column.header and column.index not in used]
        parsed = super().finish(values)
        parsed.display_names = self.display_names
        parsed.skipped += self._dropped
        return parsed


def rows_in(
    name: str, settings: ReadSettings, table: FoundTable, about: dict[str, str], grid: pl.DataFrame
) -> TableRows:
    """`grid` is what stands under the header, or a piece of that. The fields keep the order of the file's columns."""
    header = table.header
    fields = dict(sorted(table.fields.items(), key=lambda item: item[1]))
    sources = {field: str(index) for field, index in fields.items()}
    if OVERFLOW in grid.columns:
        sources[OVERFLOW] = OVERFLOW
    cells = grid.select("line", **{field: trimmed(pl.col(column)) for field, column in sources.items()})
    blank = pl.all_horizontal(pl.col(list(fields)).is_null())
    header_again = pl.all_horizontal(pl.col(field).eq_missing(header[index]) for field, index in fields.items())
    if not (kept := cells.select(~blank & ~header_again).to_series()).all():
        cells, grid = cells.filter(kept), grid.filter(kept)
    rows = TableRows(name, cells, settings, columns_of(header, grid), table.said)
    for field, index in fields.items():
        rows.use(field, rows.table[index])
    rows.about = dict(about)
    rows.named = {field for field, index in fields.items() if index in table.said.values()}
    if rows.declined:  # `--column winner=` also rules out the column that would have been the winner
        usual = vocabulary_for(settings.options)[0].assign(header, {})
        rows.dismissed |= {usual[field] for field in rows.declined & usual.keys()} - set(fields.values())
    rows.reject(rows[OVERFLOW].is_not_null(), None, "more cells than the header has; is a separator not in quotes?")
    return rows


def check_twins(rows: TableRows) -> None:
    spare = {column.header for column in rows.spare()}
    for field, column in rows.used.items():
        if column.header and column.header in spare and field not in rows.named:
            numbers = [str(each.index + 1) for each in rows.table if each.header == column.header]
            answers = (Answer(f"Column {number}", {"columns": {field: number}}) for number in numbers)
            raise rows.question("two columns have this header. Which is meant?", field, None, *answers)
