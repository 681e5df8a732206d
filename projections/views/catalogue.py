"""The systems that there are, a ledger's pools, and a pool's rules."""

from dataclasses import dataclass
from datetime import datetime

import numpy as np

from projections.state.pool import Pool
from projections.state.rulebook import tidy
from projections.state.timeline import GAME, TOURNAMENT
from projections.systems import SYSTEMS
from projections.systems.params import Param
from projections.views.snapshot import Snapshot
from projections.views.standings import Standings


@dataclass(slots=True)
class SystemInfo:
    system: str
    summary: str
    categories: list[str]
    params: list[Param]


@dataclass(slots=True)
class PoolInfo:
    pool: str
    system: str
    categories: list[str]
    players: int
    results: int  # games and tournaments that are not void, rated or not
    first_result: datetime | None
    last_result: datetime | None


@dataclass(slots=True)
class RulesRow:
    at: datetime | None  # None for the rules with which the pool began
    position: int
    params: dict[str, float]  # what was set then
    previous: dict[str, float]
    note: str | None


@dataclass(slots=True)
class PoolRules:
    pool: str
    system: str
    as_of: datetime | None
    position: int
    params: dict[str, float]  # in force
    total: int
    rows: list[RulesRow]


def systems() -> list[SystemInfo]:
    return [SystemInfo(s.name, s.summary, list(s.categories), list(s.params)) for s in SYSTEMS.values()]


def pools(snapshot: Snapshot) -> list[PoolInfo]:
    return [_info(Standings(snapshot, pool)) for pool in snapshot.state.pools.values()]


def _info(standings: Standings) -> PoolInfo:
    pool, results = standings.pool, standings.pool.timeline.results
    kinds, positions = (results.column(name)[: standings.result_count] for name in ("kind", "position"))
    struck = standings.snapshot.state.verdicts.are_struck(positions)
    played = np.flatnonzero(np.isin(kinds, (GAME, TOURNAMENT)) & ~struck)
    first, last = (standings.snapshot.time(results[played[end]]["at"]) if len(played) else None for end in (0, -1))
    rated = np.unique(standings.latest()["player"])
    players = int(np.isin(rated, list(standings.snapshot.withheld), invert=True).sum())
    return PoolInfo(pool.name, pool.system.name, list(pool.system.categories), players, len(played), first, last)


def rules(snapshot: Snapshot, pool: Pool) -> PoolRules:
    book = pool.rulebook
    rows = [RulesRow(None, pool.created.position, book.values(book.epochs[0]), {}, None)]
    for change, earlier in zip(book.dated, book.epochs, strict=False):
        if change.at <= snapshot.moment:
            previous = {name: getattr(earlier, name) for name in change.params}
            rows.append(RulesRow(snapshot.time(change.at), change.position, tidy(change.params), previous, change.note))
    in_force = book.values(book.at(snapshot.moment))
    return PoolRules(pool.name, pool.system.name, snapshot.as_of, snapshot.state.position, in_force, len(rows), rows)
