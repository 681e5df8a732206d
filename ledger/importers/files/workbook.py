"""Reads a workbook's cells as text, in a process of its own.

The library lays a sheet out in full, so one stray cell in a far corner asks for gigabytes, and an allocation that fails
aborts the process. Here memory is capped, and only this process ends. Standard input has a line of JSON that names the
sheets, and then the workbook.
"""

import io
import sys
from collections.abc import Iterable
from contextlib import suppress
from datetime import timedelta
from typing import Any

import orjson
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, CellError, SheetVisibleEnum

FREE_BYTES = 384 << 20
MAX_EXPANSION = 500


def read_workbook(data: bytes, wanted: list[str]) -> dict[str, Any]:
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        known = {name.casefold(): name for name in book.sheet_names}
        visible = [sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
        chosen = [known[name.casefold()] for name in wanted if name.casefold() in known] if wanted else visible
        return {"names": book.sheet_names, "sheets": {name: cells_of(book.get_sheet_by_name(name)) for name in chosen}}
    except CalamineError as error:
        return {"error": str(error)}


def cells_of(sheet: CalamineSheet) -> tuple[list[int], list[tuple[str, ...]]]:
    """The numbers of the rows that hold something, and those rows' cells, a column at a time."""
    if not sheet.start:
        return [], []
    numbered: Iterable[tuple[int, list[Any]]] = enumerate(sheet.iter_rows(preserve_errors=True), 1)
    rows = {line: list(map(as_text, row)) for line, row in numbered if row.count("") < len(row)}
    return list(rows), list(zip(*rows.values(), strict=True))


def as_text(cell: object) -> str:
    if isinstance(cell, CellError):
        return cell.value
    if isinstance(cell, float):
        return f"{cell:.9f}".rstrip("0").rstrip(".")  # without the noise of binary fractions
    if isinstance(cell, timedelta):
        minutes, seconds = divmod(cell.total_seconds(), 60)
        return f"{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:06.3f}"
    return str(cell)


if __name__ == "__main__":
    sheets = orjson.loads(sys.stdin.buffer.readline())
    workbook = sys.stdin.buffer.read()
    with suppress(ImportError, ValueError):  # not every system has such a limit, and a lower one may be in force
        import resource

        limit = FREE_BYTES + MAX_EXPANSION * len(workbook)
        resource.setrlimit(resource.RLIMIT_AS, (limit, limit))
    sys.stdout.buffer.write(orjson.dumps(read_workbook(workbook, sheets)))
