"""Game ratings as an exact replay of an immutable event log."""

from typing import TYPE_CHECKING, Any

from projections.errors import Conflict, LedgerError, NotFound, Problem, Refused, Unavailable

if TYPE_CHECKING:
    from ledger.application import Ledger
else:

    def __getattr__(name: str) -> Any:
        # Imported on first use, so that `rating-ledger --help` need not wait for NumPy and SQLAlchemy.
        if name != "Ledger":
            raise AttributeError(f"module 'ledger' has no attribute {name!r}")
        from ledger.application import Ledger

        return Ledger


__all__ = ["Conflict", "Ledger", "LedgerError", "NotFound", "Problem", "Refused", "Unavailable"]
