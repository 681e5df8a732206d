"""The ends of the days, weeks, months or years of a pool's history."""

import polars as pl

from projections.days import date_of, day_of, end_of
from projections.errors import Problem, Refused, suggest
from projections.state.pool import Pool
from projections.views.snapshot import Snapshot

MAX_BOARDS = 100_000
_INTERVALS = {"day": "1d", "week": "1w", "month": "1mo", "year": "1y"}


def period_ends(snapshot: Snapshot, pool: Pool, every: str, since: int | None) -> list[int]:
    """The last moment of each period from the pool's first result on. The snapshot's own moment ends the last."""
    if every not in _INTERVALS:
        raise Refused(Problem(f"unknown period {every!r}{suggest(every, _INTERVALS)}", "every"))
    if since is not None and since > snapshot.moment:
        raise Refused(Problem(f"is after the last board's date, {date_of(snapshot.day)}", "from"))
    if not len(pool.timeline):
        return []
    first, zone = int(pool.timeline.results[0]["day"]), snapshot.state.zone
    first = first if since is None else max(first, day_of(since, zone))
    days = pl.date_range(date_of(first), date_of(snapshot.day), eager=True)
    starts = days.filter(days.dt.truncate(_INTERVALS[every]) == days).cast(pl.Int32)
    if len(starts) > MAX_BOARDS:
        raise Refused(Problem(f"that is {len(starts):,} boards, and the most is {MAX_BOARDS:,}", "every"))
    return [*(end_of(start - 1, zone) for start in starts if start > first), snapshot.moment]
