"""A Report as a table, JSON or CSV."""

from collections.abc import Callable
from dataclasses import make_dataclass
from typing import TYPE_CHECKING

from ledger.cli.call import Call

if TYPE_CHECKING:
    import polars as pl

    from ledger.reports.report import Report


def show(call: Call, report: "Report", as_table: Callable[[], object], rows: "pl.DataFrame | None" = None) -> None:
    """JSON has what is `about` the report, and its `rows`: by default all."""
    import polars as pl

    rows = report if rows is None else rows
    records = [] if call.out.format == "table" else rows.to_dicts()
    about = {
        name: value.to_dicts() if isinstance(value, pl.DataFrame) else value for name, value in report.about.items()
    }
    call.out.show(about | {"rows": records}, as_table, records, make_dataclass("Row", rows.columns))
    for note in report.about.get("notes", ()):
        call.out.say(note)


def change(value: float | None, places: int = 1) -> str:
    return "" if value is None else f"{value:+.{places}f}" if value else f"{0:.{places}f}"


def note_the_rest(call: Call, shown: int, total: int) -> None:
    if shown < total:
        call.out.line(f"The first {shown:,} of {total:,}; --limit shows more.")
