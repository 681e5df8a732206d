"""Game ratings as an exact replay of an immutable event log."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from projections.errors import Conflict, LedgerError, NotFound, Problem, Refused, Unavailable

__all__ = ["Conflict", "EventLog", "Ledger", "LedgerError", "NotFound", "Problem", "Refused", "Unavailable"]

if TYPE_CHECKING:
    from ledger.application import Ledger
    from ledger.store.event_log import EventLog
    from projections.events import *  # noqa: F403
else:

    def __getattr__(name: str) -> Any:
        """Ledger, EventLog and the events, such as Game, are imported on first use, so that `--help` starts at once."""
        homes = {"Ledger": "ledger.application", "EventLog": "ledger.store.event_log"}
        if name[0].isupper() and hasattr(home := import_module(homes.get(name, "projections.events")), name):
            return getattr(home, name)
        raise AttributeError(f"module 'ledger' has no attribute {name!r}")
