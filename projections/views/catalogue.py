"""The systems that there are, a ledger's pools, and a pool's rules."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime

import numpy as np

from projections.events import Rerate
from projections.records import union
from projections.state.pool import Pool
from projections.state.rulebook import tidy
from projections.systems import SYSTEMS, system_recorded_in
from projections.systems.params import Param
from projections.views.counting import played_among
from projections.views.snapshot import Snapshot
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
    categories: list[str]
    players: int
    results: int  # games and tournaments that are not void, rated or not
    first_result: datetime | None
    last_result: datetime | None
    unavailable: str | None = None  # why it cannot be used, if its plug-in is missing or has changed


@dataclass(slots=True)
class RulesRow:
    at: datetime | None  # None for the rules with which the pool began
    position: int
    params: dict[str, float]  # what was set then
    previous: dict[str, float]
    note: str | None
    tiers: dict[str, float | None] | None = None  # if they were set then


@dataclass(slots=True)
class Rerating:
    """From then on the whole history was rated anew, so the pool's other rules are shown as it left them."""

    position: int
    recorded: datetime
    previous_system: str
    system: str
    params: dict[str, float]  # for another system, only those that differ from its defaults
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
    tiers: dict[str, float | None] = field(default_factory=dict)  # in force; None for one that has no lower end
    reratings: list[Rerating] = field(default_factory=list)  # those that stand, oldest first


def systems() -> list[SystemInfo]:
    return [
        SystemInfo(s.name, s.summary, list(s.categories), list(s.params), s.package, s.version)
        for s in SYSTEMS.values()
    ]


def pools(snapshot: Snapshot) -> list[PoolInfo]:
    return [_info(Standings(snapshot, pool)) for pool in snapshot.state.pools.values()]


def _info(standings: Standings) -> PoolInfo:
    pool, snapshot = standings.pool, standings.snapshot
    count, ends = played_among(pool.timeline.results, standings.result_count, snapshot.state.verdicts)
    first, last = (snapshot.time(ends[end]) if ends else None for end in (0, -1))
    rated = union(standings.latest()["player"])
    players = int(np.isin(rated, list(snapshot.withheld), invert=True).sum())
    unavailable = pool.rulebook.why_unavailable(pool.name)
    return PoolInfo(pool.name, pool.system.name, list(pool.system.categories), players, count, first, last, unavailable)


def rules(snapshot: Snapshot, pool: Pool) -> PoolRules:
    book = pool.rulebook
    rows = [RulesRow(None, pool.created.position, book.values(book.epochs[0]), {}, None, _set_tiers(book.tiers))]
    for change, earlier in zip(book.dated, book.epochs, strict=False):
        if change.at <= snapshot.moment and (change.params or change.tiers is not None):
            previous = {name: getattr(earlier, name) for name in change.params}
            at, tiers = snapshot.time(change.at), _set_tiers(change.tiers)
            rows.append(RulesRow(at, change.position, tidy(change.params), previous, snapshot.note(change), tiers))
    in_force = book.at(snapshot.moment)
    return PoolRules(
        pool.name,
        pool.system.name,
        snapshot.as_of,
        snapshot.state.position,
        book.values(in_force),
        len(rows),
        rows,
        _shown_tiers(book.tiers_under(in_force)),
        _reratings(snapshot, pool),
    )


def _set_tiers(tiers: Mapping[str, float] | None) -> dict[str, float | None] | None:
    return None if tiers is None else _shown_tiers(tiers)


def _shown_tiers(tiers: Mapping[str, float]) -> dict[str, float | None]:
    shown: dict[str, float | None] = {name: None for name, begins in tiers.items() if begins == -math.inf}
    return shown | tidy({name: tiers[name] for name in sorted(tiers, key=tiers.__getitem__) if name not in shown})


def _reratings(snapshot: Snapshot, pool: Pool) -> list[Rerating]:
    found, previous = [], pool.created.system
    for event in snapshot.state.decisions.standing:
        if isinstance(event, Rerate) and event.pool == pool.key:
            system = event.system or previous
            defaults = {} if system == previous else system_recorded_in(event).defaults
            params = tidy({name: value for name, value in event.params.items() if value != defaults.get(name)})
            recorded = snapshot.time(event.recorded)
            found.append(Rerating(event.position, recorded, previous, system, params, snapshot.note(event)))
            previous = system
    return found
