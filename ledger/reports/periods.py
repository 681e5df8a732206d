"""A pool's standings at the end of each day, week, month or year, in one pass over its journal."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from projections.days import date_of, day_of, end_of
from projections.engine.journal import NONE, Journal
from projections.engine.segments import Tape
from projections.errors import Problem, Refused, suggest
from projections.records import Array
from projections.state.pool import Pool
from projections.views.snapshot import Snapshot
from projections.views.standings import Standings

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


def standings_at(snapshot: Snapshot, pool: Pool, moments: Sequence[int]) -> Iterator[tuple[Standings, Array]]:
    """The standings at each of these rising moments, with the day of each row's last result.

    Each must be used before the next is asked for: all look at one working copy of the latest postings.
    """
    head: Array = np.full(pool.journal.head.shape, NONE)
    latest, played, done = np.zeros(head.size, pool.system.posting), np.zeros(head.size, np.int32), 0
    for moment in moments:
        standings = Standings(replace(snapshot, at=moment), pool)
        stop = pool.timeline.first_seat(standings.result_count)
        if stop > done:
            postings, done = pool.journal.postings.slice(done, stop), stop
            last = np.full(head.shape, NONE)
            np.maximum.at(last, (postings["player"], postings["category"]), np.arange(len(postings)))
            last[0] = NONE  # the blank postings of seats that are not rated
            keys = np.flatnonzero(last != NONE)
            latest[keys] = postings.take(last.flat[keys])
            head.flat[keys], played[keys] = keys, latest["day"][keys]
        standings.journal = Journal(Tape.of(latest), head)
        yield standings, played[standings.keys]
        if pool.system.decays:  # so that the next board decays from here, and not from each last result again
            latest["rating"][standings.keys], latest["day"][standings.keys] = (
                standings.rows["rating"],
                standings.snapshot.day,
            )
