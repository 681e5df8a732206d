"""CSV, workbooks, Parquet, JSON records and frames as grids of text, with a `line` column first."""

import csv
import subprocess
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any

import orjson
import polars as pl

from ledger.importers.files import workbook
from ledger.importers.files.numbers import spelled
from ledger.importers.files.sources import JSON_SHAPES, Source, check_expansion
from ledger.importers.files.spilling import gathered
from projections.errors import suggest

HEAD_ROWS = 50  # the header is looked for this far down
MAX_COLUMNS = 2000
SEPARATORS = ("\t", ";", ",", "|")
OVERFLOW = "overflow"  # what a line holds beyond the header's last column


def csv_grid(source: Source, is_header: Callable[[Sequence[str]], bool]) -> pl.DataFrame:
    """The separator is the one that gives a header, or else the one that gives the most cells."""
    texts = source.texts()
    beginning = list(islice(texts, 2))  # the first run may be cut short by one long line
    text = "\n".join(text for _, text in beginning)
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
    names = [*map(str, range(width)), OVERFLOW]
    runs = checked_runs(source, chain(beginning or [(1, "")], texts), width)

    def parts() -> Iterator[pl.DataFrame]:
        for line, text, lines in runs:
            if '"' in text:  # a quoted cell may go on into the next run
                yield from quoted_rows(source, chain([text], (text for _, text, _ in runs)), line, separator, names)
            else:
                yield plain_rows(lines, separator, names)

    return gathered(parts())


def checked_runs(
    source: Source, runs: Iterable[tuple[int, str]], width: int
) -> Iterator[tuple[int, str, pl.DataFrame]]:
    """Each run of text, also as its numbered lines that are not empty."""
    height = size = 0
    for line, text in runs:
        lines = pl.Series("text", [text]).str.split("\n").explode().to_frame().with_row_index("line", line)
        lines = lines.filter(pl.col("text") != "")
        height += lines.height
        size += len(text)
        check_shape(source, width, height, size)
        yield line, text, lines


def plain_rows(lines: pl.DataFrame, separator: str, names: list[str]) -> pl.DataFrame:
    cells = pl.col("text").str.splitn(separator, len(names)).struct.rename_fields(names).struct.unnest()
    return lines.select("line", cells).with_columns(pl.col(OVERFLOW).str.strip_chars(f"{separator} "))


def check_shape(source: Source, width: int, height: int, size: int) -> None:
    """Short rows are padded in memory, so a wide header over many of them would cost far more than the file's size."""
    if width > MAX_COLUMNS:
        raise source.refused(f"a table may have at most {MAX_COLUMNS} columns")
    if width * height > 2 * size + 2_000_000:
        raise source.refused(f"most of its lines have far fewer than the header's {width} cells")


def quoted_rows(
    source: Source, texts: Iterable[str], first_line: int, separator: str, names: list[str]
) -> Iterator[pl.DataFrame]:
    """Python's reader takes quotes as people type them, after a space or inside a name, and counts lines."""
    lines = (line.rstrip(" ") + "\n" for text in texts for line in text.split("\n"))
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    schema = {"line": pl.UInt32} | dict.fromkeys(names, pl.String)
    width = len(names) - 1
    line = first_line
    rows: list[tuple[int | str, ...]] = []
    try:
        for cells in reader:
            if cells:
                rows.append((line, *cells[:width], *[""] * (width - len(cells)), "".join(cells[width:])))
            line = first_line + reader.line_num
            if len(rows) == 50_000:
                yield pl.DataFrame(rows, schema, orient="row")
                rows = []
    except csv.Error as error:
        raise source.refused(f"a quotation mark is not closed, or text follows it ({error})", line) from None
    yield pl.DataFrame(rows, schema, orient="row")


def sheet_grids(source: Source, wanted: Sequence[str]) -> dict[str, pl.DataFrame]:
    """Only those that are asked for have rows, or else all that are visible."""
    command = [sys.executable, "-P", workbook.__file__]
    request = orjson.dumps(list(wanted)) + b"\n" + b"".join(source.blocks())
    reader = subprocess.run(command, input=request, capture_output=True, check=False)
    book = {} if reader.returncode else orjson.loads(reader.stdout)
    if not book or book.get("error", "").startswith("Cell limit"):
        raise source.refused(
            "takes far more memory than a workbook of its size should. "
            "Delete any cells that lie far outside the table, or save the sheet as CSV"
        )
    if "error" in book:
        raise source.refused(f"cannot be read as a workbook: {book['error']}")
    for name in wanted:
        if name.casefold() not in map(str.casefold, book["names"]):
            raise source.refused(f"has no sheet {name!r}{suggest(name, book['names'])}")
    grids = {}
    for name, (lines, columns) in book["sheets"].items():
        check_shape(source, len(columns), len(lines), len(reader.stdout))
        grids[name] = grid_of(lines, columns)
    return grids | {name: grid_of([], []) for name in book["names"] if name not in grids}


def grid_of(lines: Sequence[int], columns: Sequence[Sequence[str | None]]) -> pl.DataFrame:
    cells = [pl.Series(str(number), column, pl.String) for number, column in enumerate(columns)]
    return pl.DataFrame([pl.Series("line", lines, pl.UInt32), *cells])


def records_grid(source: Source) -> pl.DataFrame:
    """JSON Lines, or one array, of objects. Their keys are the header, and nested values are left out."""
    text = "\n".join(text for _, text in source.texts())
    if text.lstrip().startswith("["):
        records = dict(enumerate(parse_json(source, text, 1), 1))
    elif text.lstrip().partition("\n")[0].rstrip().endswith(("{", "[", ",")):
        raise source.refused(f"is one object over many lines. {JSON_SHAPES}")
    else:
        lines = enumerate(text.split("\n"), 1)
        records = {line: parse_json(source, content, line) for line, content in lines if content.strip()}
    keys: dict[str, Any] = {}
    for line, record in records.items():
        if not isinstance(record, dict):
            raise source.refused(f"each record must be an object. {JSON_SHAPES}", line)
        keys.update(record)
    if len(records) == 1 and sum(json_text(value) is not None for value in keys.values()) < 2:
        raise source.refused(f"is one object, and no list of games. {JSON_SHAPES}")
    check_shape(source, len(keys), len(records), len(text))
    columns = [[key, *(json_text(record.get(key)) for record in records.values())] for key in keys]
    return grid_of([0, *records], columns)


def parse_json(source: Source, text: str, line: int) -> Any:
    try:
        return orjson.loads(text)
    except orjson.JSONDecodeError as error:
        raise source.refused(f"not JSON: {error.msg}", line + error.lineno - 1) from None


def json_text(value: Any) -> str | None:
    if value is None or isinstance(value, list | dict):
        return None
    return spelled([value]) if isinstance(value, float) else str(value)


def parquet_grid(source: Source) -> pl.DataFrame:
    data = b"".join(source.blocks())
    try:
        table = pl.scan_parquet(data)
        flat = [name for name, dtype in table.collect_schema().items() if not dtype.is_nested()]
        check_expansion(source.name, len(data), 2 * len(flat) * table.select(pl.len()).collect().item())
        grid = frame_grid(table.select(pl.selectors.by_name(flat)).collect())
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        raise source.refused(f"cannot be read as Parquet: {str(error).splitlines()[0]}") from None
    lengths = (column.str.len_bytes().cast(pl.Int64).sum() for column in grid.drop("line"))
    check_expansion(source.name, len(data), int(sum(lengths)))
    return grid


def frame_grid(frame: Any) -> pl.DataFrame:
    """A Polars or pandas frame. The names of the columns are line 1, as they would be in a CSV file."""
    if isinstance(frame, pl.DataFrame | pl.LazyFrame):
        columns = [as_text(column) for column in frame.lazy().collect() if not column.dtype.is_nested()]
        cells = pl.DataFrame([pl.concat([pl.Series(column.name, [column.name]), column]) for column in columns])
    else:  # by way of text, since Polars needs PyArrow for most of pandas's types
        text = frame.to_csv(index=any(frame.index.names), float_format=lambda number: spelled([float(number)]))
        cells = pl.read_csv(text.encode(), has_header=False, infer_schema=False, raise_if_empty=False)
    cells.columns = list(map(str, range(cells.width)))
    return cells.with_row_index("line", 1)


def as_text(column: pl.Series) -> pl.Series:
    if column.dtype.is_float():
        return column.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    if isinstance(column.dtype, pl.Datetime):
        return column.dt.to_string("%Y-%m-%dT%H:%M:%S%.f%:z" if column.dtype.time_zone else "%Y-%m-%dT%H:%M:%S%.f")
    if column.dtype in (pl.Time, pl.Duration):
        return column.dt.to_string("iso")
    if column.dtype == pl.Binary:  # old writers store text so; anything else is in a column that nobody reads
        return pl.Series(column.name, [(cell or b"").decode(errors="replace") for cell in column], dtype=pl.String)
    return column.cast(pl.String)
