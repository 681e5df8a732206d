"""What every analysis returns, and the columns that they all build in the same way."""

from typing import Any

from ledger.queries import frames
from ledger.queries.frames import categories_of, frame_of, names_of, times_of
from ledger.queries.report import Report

__all__ = ["Report", "categories_of", "frame_of", "names_of", "report", "times_of"]
report: Any = frames.report
