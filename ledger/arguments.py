"""Checks of the arguments that many of a Ledger's methods take."""

from ledger.admission.text import When, id_for, moment_to_read
from projections.errors import Problem, Refused
from projections.views.snapshot import Snapshot


def check_page(limit: int | None, offset: int = 0) -> None:
    for field, value in (("limit", limit), ("offset", offset)):
        if value is not None and value < 0:
            raise Refused(Problem("cannot be negative", field))


def pool_name(pool: str | None) -> str | None:
    return None if pool is None else id_for("pool", pool)


def start_moment(snapshot: Snapshot, field: str, when: When | None) -> int | None:
    """Where a stretch of time begins: a bare date is the start of its day."""
    return None if when is None else moment_to_read(field, when, snapshot.state.zone, end_of_day=False)
