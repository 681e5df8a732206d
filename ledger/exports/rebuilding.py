"""The log as tables."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import TYPE_CHECKING, Unpack

from ledger.admission.text import When
from ledger.arguments import pool_name, start_moment
from ledger.snapshots import AsOf, Snapshots
from projections.progress import Progress

if TYPE_CHECKING:
    import polars as pl

    from ledger.queries.report import Report


@dataclass(slots=True)
class Written:
    table: str
    rows: int
    into: str


@dataclass(slots=True)
class Rebuilt:
    as_of: datetime | None
    position: int
    events: int  # how many were replayed
    tables: list[Written]


def rebuild(
    snapshots: Snapshots,
    into: str | os.PathLike[str],
    *,
    tables: str | Sequence[str] | None = None,
    pool: str | None = None,
    every: str | None = None,
    since: When | None = None,
    files: str | None = None,
    replace: bool = False,
    **when: Unpack[AsOf],
) -> Rebuilt:
    """Replays the log alone into a .db file, a database URL, a .parquet or .csv file, or a folder of `files`.

    `every` (day, week, month or year) gives the standings at the end of each such period, from `since` on.
    A run that would lose an earlier one's pools, or leave its tables out of step, is refused. With `replace` it goes
    ahead, and the target keeps only what it writes.
    """
    from ledger.exports import holdings, targets
    from ledger.exports.tables import Tables, checked_tables

    names = checked_tables(tables, every, since)
    snapshots.database.require()
    with (
        targets.opened(into, names, files, snapshots.database) as target,
        snapshots.take(from_log=True, **when) as snapshot,
    ):
        source = Tables(snapshot, pool_name(pool), every, start_moment(snapshot, "from", since))
        held = target.held()
        state = holdings.state_of(snapshot)
        if not replace:
            holdings.check_nothing_is_lost(held, names, pool_name(pool), state)
        for earlier in held:
            if not earlier.overwritten and (replace or earlier.table in names):  # or it moves to another file
                target.remove(earlier)
        written = [Written(name, 0, "") for name in names]
        for each in written:
            each.into = target.write(each.table, _counted(snapshots.progress, source.frames(each.table), each), state)
        return Rebuilt(snapshot.as_of, snapshot.state.position, snapshot.state.position, written)


def _counted(progress: Progress, frames: Iterator["pl.DataFrame"], written: Written) -> Iterator["pl.DataFrame"]:
    for frame in frames:
        yield frame
        written.rows += len(frame)
        progress(f"Writing {written.table}", written.rows, None)


def table(
    snapshots: Snapshots,
    name: str,
    *,
    pool: str | None = None,
    every: str | None = None,
    since: When | None = None,
    **when: Unpack[AsOf],
) -> "Report":
    """One of the tables that `rebuild` writes: standings, postings, games, verdicts, seasons, contexts or hindsight."""
    import polars as pl

    from ledger.exports.tables import Tables, checked_tables
    from ledger.queries.frames import report

    (name,) = checked_tables([name], every, since)
    with snapshots.take(**when) as snapshot:
        source = Tables(snapshot, pool_name(pool), every, start_moment(snapshot, "from", since))
        return report(pl.concat(source.frames(name)), snapshot)
