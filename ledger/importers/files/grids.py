"""CSV, Excel and Parquet files as grids of text, with a `line` column first."""

import csv
import io
from collections.abc import Callable, Iterator, Sequence

import fastexcel
import polars as pl

from ledger.importers.files.sources import Source
from projections.errors import suggest

HEAD_ROWS = 50  # the header is looked for this far down
MAX_COLUMNS = 2000
SEPARATORS = ("\t", ";", ",", "|")
OVERFLOW = "overflow"  # what a line holds beyond the header's last column


def csv_grid(source: Source, is_header: Callable[[Sequence[str]], bool]) -> pl.DataFrame:
    """The separator is the one that gives a header, or else the one that gives the most cells."""
    text = "\n".join(text for _, text in source.texts())
    if text.count("\0", 0, 100) > 5:
        raise source.refused("is not UTF-8 text; name its --encoding, such as utf-16, or its --input-format", 1)
    head = text[: 1 << 17].split("\n", HEAD_ROWS)[:HEAD_ROWS]
    heads = {
        mark: [next(csv.reader([line], delimiter=mark, skipinitialspace=True)) for line in head] for mark in SEPARATORS
    }
    headers = ((mark, row) for row in range(len(head)) for mark in SEPARATORS if is_header(heads[mark][row]))
    likeliest = max(SEPARATORS, key=lambda mark: sum(map(len, heads[mark])))
    separator, row = next(headers, (likeliest, None))
    width = max(map(len, heads[separator])) if row is None else len(heads[separator][row])
    if width > MAX_COLUMNS:
        raise source.refused(f"a table may have at most {MAX_COLUMNS} columns")
    if width > 20 and width * text.count("\n") > 10 * len(text) + 10_000_000:  # each would be padded in memory
        raise source.refused(f"most of its lines have far fewer than the header's {width} cells")
    names = [*map(str, range(width)), OVERFLOW]
    if '"' in text:
        return pl.concat(quoted_rows(source, text, separator, names))
    lines = pl.Series("text", [text]).str.split("\n").explode().to_frame().with_row_index("line", 1)
    cells = pl.col("text").str.splitn(separator, width + 1).struct.rename_fields(names).struct.unnest()
    return lines.select("line", cells).with_columns(pl.col(OVERFLOW).str.strip_chars(f"{separator} "))


def quoted_rows(source: Source, text: str, separator: str, names: list[str]) -> Iterator[pl.DataFrame]:
    """Python's reader takes quotes as people type them, after a space or inside a name, and counts lines."""
    lines = (line.rstrip(" \n") + "\n" for line in io.StringIO(text))
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    schema = {"line": pl.UInt32} | dict.fromkeys(names, pl.String)
    width, line = len(names) - 1, 1
    rows: list[tuple[int | str, ...]] = []
    try:
        for cells in reader:
            rows.append((line, *cells[:width], *[""] * (width - len(cells)), "".join(cells[width:])))
            line = reader.line_num + 1
            if len(rows) == 50_000:
                yield pl.DataFrame(rows, schema, orient="row")
                rows = []
    except csv.Error as error:
        raise source.refused(f"a quotation mark is not closed, or text follows it ({error})", line) from None
    yield pl.DataFrame(rows, schema, orient="row")


def sheet_grids(source: Source, wanted: Sequence[str]) -> dict[str, pl.DataFrame]:
    """The sheets that are asked for, or else all that are visible."""
    try:
        book = fastexcel.read_excel(b"".join(source.blocks()))
        names = {name.casefold(): name for name in book.sheet_names}
        for name in wanted:
            if name.casefold() not in names:
                raise source.refused(f"has no sheet {name!r}{suggest(name, book.sheet_names)}")
        chosen = [names[name.casefold()] for name in wanted] or book.sheet_names
        sheets = [book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string") for name in chosen]
        return {sheet.name: numbered(pl.DataFrame(sheet)) for sheet in sheets if wanted or sheet.visible == "visible"}
    except fastexcel.FastExcelError as error:
        raise source.refused(f"cannot be read as a workbook: {str(error).splitlines()[0]}") from None


def parquet_grid(source: Source) -> pl.DataFrame:
    """The names of the columns are line 1, as they would be in a CSV file."""
    try:
        frame = pl.read_parquet(b"".join(source.blocks()))
        cells = frame.select(as_text(column) for column in frame if not column.dtype.is_nested())
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        raise source.refused(f"cannot be read as Parquet: {str(error).splitlines()[0]}") from None
    return numbered(pl.concat([pl.DataFrame({name: [name] for name in cells.columns}), cells]))


def as_text(column: pl.Series) -> pl.Series:
    if column.dtype.is_float():
        return column.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    if isinstance(column.dtype, pl.Datetime):
        return column.dt.to_string("%Y-%m-%dT%H:%M:%S%.f" + "%:z" * bool(column.dtype.time_zone))
    if column.dtype in (pl.Time, pl.Duration):
        return column.dt.to_string("iso")
    if column.dtype == pl.Binary:  # old writers store text so; anything else is in a column that nobody reads
        return pl.Series(column.name, [(cell or b"").decode(errors="replace") for cell in column], dtype=pl.String)
    return column.cast(pl.String)


def numbered(cells: pl.DataFrame) -> pl.DataFrame:
    cells.columns = list(map(str, range(cells.width)))
    return cells.cast(pl.String).with_row_index("line", 1)
