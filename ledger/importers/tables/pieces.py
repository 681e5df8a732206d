"""A large table, read a piece at a time.

Much is decided from a whole column, such as whether the low score wins. So pieces will do only if each row is a game of
its own, and every piece leads to the same decisions.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

import polars as pl

from ledger.importers.files import spilling
from ledger.importers.files.rows import ParsedFile
from ledger.importers.tables.table_rows import TableRows
from projections.errors import Refused


class NeedsWholeTable(Exception):
    pass


def read_in_pieces(
    body: pl.DataFrame, rows_in: Callable[[pl.DataFrame], TableRows], read: Callable[[TableRows], ParsedFile]
) -> ParsedFile:
    """`body` is the grid under the header. What one piece would refuse or ask, the whole table may settle."""

    def pieces() -> Iterator[ParsedFile]:
        decided: dict[str, Any] = {}
        for piece in spilling.pieces_of(body):
            parsed = read(rows := rows_in(piece))
            for what, value in (rows.decisions | {"understood": parsed.understood}).items():
                if decided.setdefault(what, value) != value or rows.needs_whole_table:
                    raise NeedsWholeTable
            yield parsed

    if body.height > spilling.MEMORY_ROWS:
        with suppress(NeedsWholeTable, Refused):
            return ParsedFile.joined(pieces())
    return read(rows_in(body))
