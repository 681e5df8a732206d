"""A Report as a table, JSON or CSV."""

from ledger.cli.questions import note_the_rest
from ledger.cli.questions import show_report as show

__all__ = ["change", "note_the_rest", "show"]


def change(value: float | None, places: int = 1) -> str:
    return "" if value is None else f"{value:+.{places}f}" if value else f"{0:.{places}f}"
