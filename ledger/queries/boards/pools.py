"""A ledger's pools, and the systems that they can use."""

from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Unpack

import numpy as np

from ledger.queries.question import TableColumn, question
from ledger.snapshots import AsOf, Snapshots
from projections.recorded import segments
from projections.recorded.timeline import PLAYED, Timeline
from projections.recorded.verdicts import Verdicts
from projections.records import Array
from projections.systems import SYSTEMS
from projections.systems.params import Param
from projections.views.standings import Standings


@dataclass(slots=True)
class SystemInfo:
    system: str
    summary: str
    categories: list[str]
    params: list[Param]
    package: str | None = None  # of a plug-in, like the `version` of its rules
    version: str | None = None


@dataclass(slots=True)
class PoolInfo:
    pool: str
    system: str
    categories: Annotated[list[str], TableColumn(None)]
    players: int
    results: int  # games and tournaments that are not void, rated or not
    first_result: Annotated[datetime | None, TableColumn("First")]
    last_result: Annotated[datetime | None, TableColumn("Last")]
    unavailable: Annotated[str | None, TableColumn(None)] = None  # why, if its plug-in is missing or has changed


def systems() -> list[SystemInfo]:
    """The rating systems, with their parameters and defaults."""
    return [
        SystemInfo(s.name, s.summary, list(s.categories), list(s.params), s.package, s.version)
        for s in SYSTEMS.values()
    ]


@question("public", route="/v1/pools", command="pools")
def pools(snapshots: Snapshots, **when: Unpack[AsOf]) -> list[PoolInfo]:
    """Every pool, with its system and its size."""
    with snapshots.take(**when) as snapshot:
        return [_info(Standings(snapshot, pool)) for pool in snapshot.state.pools.values()]


@question("admin")
def pools_with_guests(snapshots: Snapshots) -> set[str]:
    """Those that a `guest_left` reaches."""
    with snapshots.take() as snapshot:
        return {name for name, pool in snapshot.state.pools.items() if pool.system.rates_guests}


def _info(standings: Standings) -> PoolInfo:
    pool, snapshot = standings.pool, standings.snapshot
    count, ends = _played_among(pool.timeline, standings.result_count, snapshot.state.verdicts)
    first, last = (snapshot.time(ends[end]) if ends else None for end in (0, -1))
    players = standings.count_players()
    unavailable = pool.rulebook.why_unavailable(pool.name)
    return PoolInfo(pool.name, pool.system.name, list(pool.system.categories), players, count, first, last, unavailable)


def _played_among(timeline: Timeline, count: int, verdicts: Verdicts) -> tuple[int, list[int]]:
    """How many of the first `count` results are games or tournaments that stand, and the moments of the first and last.

    Most pages ask, so it goes by the summaries of sealed segments.
    """

    def moments_in(segment: int) -> Array:
        start = segment * segments.SEGMENT_ROWS
        results = timeline.results.slice(start, min(start + segments.SEGMENT_ROWS, count))
        moments: Array = results["at"][np.isin(results["kind"], PLAYED) & ~verdicts.are_struck(results["position"])]
        return moments

    whole = timeline.summaries[: count // segments.SEGMENT_ROWS]
    is_touched = np.zeros(len(whole), bool)
    for struck in (verdicts.void, verdicts.replaced):
        is_touched |= struck.has_any_of_each(whole["lowest"], whole["highest"])
    counts = np.append(whole["played"], 0)
    for segment in (*np.flatnonzero(is_touched), len(whole)):
        counts[segment] = len(moments_in(segment))
    if not len(filled := np.flatnonzero(counts)):
        return 0, []
    return int(counts.sum()), [int(moments_in(filled[end])[end]) for end in (0, -1)]
