"""A pool's rules, and how they came to be."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Unpack

from ledger.arguments import pool_name
from ledger.queries.parameters import OnePool
from ledger.queries.question import question
from ledger.snapshots import AsOf, Snapshots
from projections.events import Rerate
from projections.state.pool import Pool
from projections.state.rulebook import tidy
from projections.systems import system_recorded_in
from projections.views.snapshot import Snapshot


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
    contexts: list[str] | None = None  # if it listed them anew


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
    contexts: list[str] = field(default_factory=list)  # those in which each player has a rating besides their own


@question("public", route="/v1/pools/{pool}/rules", command="rules show")
def rules(snapshots: Snapshots, pool: OnePool = None, **when: Unpack[AsOf]) -> PoolRules:
    """The parameters and tiers in force, and the dated list of changes."""
    with snapshots.take(**when) as snapshot:
        return _rules(snapshot, snapshot.state.pool(pool_name(pool)))


def _rules(snapshot: Snapshot, pool: Pool) -> PoolRules:
    book = pool.rulebook
    rows = [RulesRow(None, pool.created.position, book.values(book.epochs[0]), {}, None, _set_tiers(book.tiers))]
    for change, earlier in zip(book.dated, book.epochs, strict=False):
        if change.at <= snapshot.moment and (change.params or change.tiers is not None):
            previous = {name: getattr(earlier, name) for name in change.params}
            at = snapshot.time(change.at)
            tiers = _set_tiers(change.tiers)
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
        list(book.contexts),
    )


def _set_tiers(tiers: Mapping[str, float] | None) -> dict[str, float | None] | None:
    return None if tiers is None else _shown_tiers(tiers)


def _shown_tiers(tiers: Mapping[str, float]) -> dict[str, float | None]:
    shown: dict[str, float | None] = {name: None for name, begins in tiers.items() if begins == -math.inf}
    return shown | tidy({name: tiers[name] for name in sorted(tiers, key=tiers.__getitem__) if name not in shown})


def _reratings(snapshot: Snapshot, pool: Pool) -> list[Rerating]:
    found = []
    previous = pool.created.system
    for event in snapshot.state.decisions.standing:
        if isinstance(event, Rerate) and event.pool == pool.key:
            system = event.system or previous
            defaults = {} if system == previous else system_recorded_in(event).defaults
            params = tidy({name: value for name, value in event.params.items() if value != defaults.get(name)})
            recorded = snapshot.time(event.recorded)
            contexts = None if event.contexts is None else list(event.contexts)
            found.append(Rerating(event.position, recorded, previous, system, params, snapshot.note(event), contexts))
            previous = system
    return found
