"""The state of the ledger at one position. It is immutable, so any thread may read it, and a change makes a new one."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeGuard, TypeVar
from zoneinfo import ZoneInfo

import numpy as np

from projections import events
from projections.errors import NotFound, suggest
from projections.events import Event, Player
from projections.events.upcasting import upcast
from projections.recorded.decisions import Decision, Decisions, PoolRule, Replacement, Ruling, takes_back
from projections.recorded.players import PLAYER
from projections.recorded.segments import Rows, Shelf, in_memory
from projections.recorded.timeline import GAMES, Results, games_from
from projections.recorded.verdicts import Verdicts
from projections.records import Array, record_type, records
from projections.state.pool import Arrivals, Pool, Reviser, Shared, plainly
from projections.state.rulebook import Rulebook

TICK = record_type([("position", "i8"), ("day", "i4")])
DEPARTURE = record_type([("position", "i8"), ("at", "i8"), ("day", "i4"), ("player", "i4")])
T = TypeVar("T")


@dataclass
class Page:
    """The events that follow a state, up to `position`: games as columns by pool, new players, and the rest."""

    position: int
    events: list[Event] = field(default_factory=list)  # in order of position
    games: dict[str, list[Results]] = field(default_factory=dict)
    players: list[Player] = field(default_factory=list)

    @staticmethod
    def of(stored: Sequence[Event]) -> "Page":
        page = Page(stored[-1].position)
        page.add(stored)
        return page

    @staticmethod
    def joined(pages: Sequence["Page"]) -> "Page":
        whole = Page(pages[-1].position)
        for page in pages:
            whole.events += page.events
            whole.players += page.players
            for pool, games in page.games.items():
                whole.games.setdefault(pool, []).extend(games)
        return whole

    def add(self, stored: Sequence[Event]) -> None:
        games: dict[str, list[Event]] = defaultdict(list)
        for event in stored:
            if type(event) is events.Game:
                games[event.pool].append(event)
            elif type(event) is Player:
                self.players.append(event)
            else:
                self.events.append(event)
        for pool, own in games.items():
            self.games.setdefault(pool, []).append(games_from(*GAMES.of_events(own)))

    def only(self, kind: type[T]) -> list[T]:
        return [event for event in self.events if isinstance(event, kind)]

    def all_games(self) -> Iterable[Array]:
        for parts in self.games.values():
            yield from (part.rows for part in parts)


@dataclass(frozen=True, eq=False)
class LedgerState:
    position: int
    ticks: Rows
    players: Rows
    departures: Rows
    format: int = 0
    timezone: str = "UTC"
    day: int | None = None  # the latest among the dated events and the ticks that stand
    decisions: Decisions = field(default_factory=Decisions)
    verdicts: Verdicts = field(default_factory=Verdicts)
    pools: Mapping[str, Pool] = field(default_factory=dict)  # by name
    undone_pools: Mapping[str, Pool] = field(default_factory=dict)  # by key; undoing the undo brings one back

    @staticmethod
    def empty(shelf: Shelf = in_memory) -> "LedgerState":
        return LedgerState(0, Rows.empty(TICK, shelf), Rows.empty(PLAYER, shelf), Rows.empty(DEPARTURE, shelf))

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.timezone)

    @property
    def _shared(self) -> Shared:
        return Shared(self.verdicts, self.players, self.departures)

    def pool(self, name: str | None) -> Pool:
        """The pool of this name, or with no name the only one. It is refused if its plug-in is missing or changed."""
        pool = self.recorded_pool(name)
        pool.rulebook.require_system(pool.name)
        return pool

    def unavailable(self) -> dict[str, str]:
        """For each pool whose plug-in is missing or has changed, a message that says so. They rate nobody."""
        causes = {name: pool.rulebook.why_unavailable(name) for name, pool in self.pools.items()}
        return {name: cause for name, cause in causes.items() if cause}

    def recorded_pool(self, name: str | None) -> Pool:
        """Like `pool`, but it accepts one whose plug-in is missing or changed. Its ratings are blank."""
        if name is not None and name in self.pools:
            return self.pools[name]
        if name is not None:
            raise NotFound(f"there is no pool {name!r}{suggest(name, self.pools)}")
        if len(self.pools) == 1:
            return next(iter(self.pools.values()))
        raise NotFound(f"say which pool: {', '.join(self.pools)}" if self.pools else "there is no pool yet")

    def pool_with_key(self, key: str) -> Pool | None:
        pool = self.pools.get(events.pool_name(key))
        return pool if pool and pool.key == key else self.undone_pools.get(key)

    def counterpart(self, pool: Pool) -> Pool:
        """Finds this state's version of another state's pool. If it has none, that is an empty pool."""
        own = self.pools.get(pool.name)
        return own if own and own.key == pool.key else self._new_pool(pool.created)

    def with_only(self, *pools: Pool) -> "LedgerState":
        return replace(self, pools={pool.name: pool for pool in pools}, undone_pools={})

    def after(self, page: Page, revised: Reviser = plainly) -> "LedgerState":
        """Returns the state after a page of events. Nothing is rated until a pool's ratings are read."""
        decisions = _decisions_in(page, self.format)
        state = self._with_rows_of(page)._deciding(self.decisions.after(decisions), decisions)
        state = state._with_pools(self._pools_after(page, state, decisions, revised), all_of_them=_renews(decisions))
        if any(isinstance(decision, Ruling | events.ClockRepair | events.Settings) for decision in decisions):
            return replace(state, day=state._last_day())
        days = [event.day for event in page.events if _moves_the_day(event)]
        days += [int(games["day"].max()) for games in page.all_games()]
        return replace(state, day=max(days if self.day is None else [self.day, *days], default=None))

    def known_at(self, position: int) -> "LedgerState":
        """Returns the state as it was at an earlier position."""
        if position == self.position:
            return self
        ticks, players, departures = (rows.known_at(position) for rows in (self.ticks, self.players, self.departures))
        decisions = self.decisions.known_at(position)
        if is_decided_alike := decisions is self.decisions:
            state = replace(self, position=position, ticks=ticks, players=players, departures=departures)
        else:
            state = LedgerState(position, ticks, players, departures)._deciding(decisions, decisions.all)
        rulebooks = {} if is_decided_alike else state._rulebooks()
        pools = []
        for pool in self.every_pool():
            if pool.created.position <= position:
                rulebook = rulebooks.get(pool.key, pool.rulebook)
                pools.append(pool.known_at(position, rulebook, state._shared))
        state = state._with_pools(pools, all_of_them=True)
        return replace(state, day=state._last_day())

    def standing_ticks(self) -> Array:
        ticks = self.ticks.slice()
        stands = ~np.isin(ticks["position"], list(self.decisions.taken_back))
        for repair in self.decisions.repairs:
            stands &= (ticks["position"] > repair.position) | (ticks["day"] <= repair.day)
        standing: Array = ticks[stands]
        return standing

    @staticmethod
    def with_empty_pools(decisions: Sequence[Decision], shelf: Shelf) -> "LedgerState":
        """Builds a state from the decisions alone, with no results. The cache then fills in its rows."""
        state = LedgerState.empty(shelf)._deciding(Decisions(tuple(decisions)), decisions)
        books = state._rulebooks()
        created = [each for each in decisions if isinstance(each, events.NewPool)]
        pools = [state._new_pool(each) for each in created]
        pools = [replace(pool, inputs=pool.inputs._replace(rulebook=books[pool.key])) for pool in pools]
        return state._with_pools(pools, all_of_them=True)

    def _with_rows_of(self, page: Page) -> "LedgerState":
        if not (page.events or page.players):
            return replace(self, position=page.position)
        ticks = [(tick.position, tick.day) for tick in page.only(events.Tick)]
        players = [(player.position, player.guest, player.per_pool) for player in page.players]
        departures = [(left.position, left.at, left.day, left.player) for left in page.only(events.GuestLeft)]
        return replace(
            self,
            position=page.position,
            ticks=self.ticks.extended(records(ticks, TICK)),
            players=self.players.extended(records(players, PLAYER)),
            departures=self.departures.extended(records(departures, DEPARTURE)),
        )

    def _deciding(self, decisions: Decisions, new: Sequence[Decision]) -> "LedgerState":
        if not new:
            return self
        state = replace(self, decisions=decisions)
        for settings in (decision for decision in new if isinstance(decision, events.Settings)):
            state = replace(state, format=settings.format, timezone=settings.timezone)
        if _renews(new):
            return replace(state, verdicts=Verdicts().after(decisions.standing))
        if any(isinstance(decision, Ruling) for decision in new):
            return replace(state, verdicts=self.verdicts.after(new))
        return state

    def _pools_after(
        self, page: Page, state: "LedgerState", decisions: Sequence[Decision], revised: Reviser
    ) -> list[Pool]:
        """Updates the pools that the page touches. `state` already has everything else that the page brings."""
        arrivals = defaultdict(Arrivals, {key: Arrivals(games) for key, games in page.games.items()})
        for event in page.events:
            if events.pool_name(event.pool):
                arrivals[event.pool].others.append(event)
        rules = _rules_by_pool(decisions)
        if state.verdicts is not self.verdicts or state.departures is not self.departures:
            touched = self.every_pool()
        else:
            touched = [pool for key in arrivals if (pool := self.pool_with_key(key))]
        touched += [state._new_pool(created) for created in decisions if isinstance(created, events.NewPool)]
        renewed = state._rulebooks() if _renews(decisions) else {}
        pools = []
        for pool in touched:
            rulebook = renewed.get(pool.key) or pool.rulebook.after(rules[pool.key])
            pools.append(pool.after(arrivals[pool.key], rulebook, state._shared, revised))
        return pools

    def _with_pools(self, changed: list[Pool], *, all_of_them: bool) -> "LedgerState":
        if not changed and not all_of_them:
            return self
        pools, undone = ({}, {}) if all_of_them else (dict(self.pools), dict(self.undone_pools))
        taken_back = self.decisions.taken_back if all_of_them else ()
        for pool in changed:
            if pool.created.position in taken_back or pool.key in undone:
                undone[pool.key] = pool
            else:
                pools[pool.name] = pool
        return replace(self, pools=pools, undone_pools=undone)

    def every_pool(self) -> list[Pool]:
        return sorted([*self.pools.values(), *self.undone_pools.values()], key=lambda pool: pool.created.position)

    def _new_pool(self, created: events.NewPool) -> Pool:
        return Pool.new(created, self.players.shelf, self.verdicts, self.players)

    def _rulebooks(self) -> dict[str, Rulebook]:
        """Builds each pool's rulebook from the decisions that stand, by the pool's key."""
        rules = _rules_by_pool(self.decisions.standing)
        created = (decision for decision in self.decisions.all if isinstance(decision, events.NewPool))
        return {pool.pool: Rulebook.of(pool).after(rules[pool.pool]) for pool in created}

    def _last_day(self) -> int | None:
        days = [day for pool in self.pools.values() if (day := pool.last_day()) is not None]
        for rows in (self.standing_ticks()["day"], self.departures.column("day")):
            days += [int(rows.max())] if len(rows) else []
        return max(days, default=None)


def _moves_the_day(event: Event) -> TypeGuard[events.Dated | events.Tick]:
    if isinstance(event, events.Season):
        return not event.scheduled
    return isinstance(event, events.Dated | events.Tick)


def _renews(decisions: Sequence[Decision]) -> bool:
    return any(map(takes_back, decisions))


def _decisions_in(page: Page, format: int) -> list[Decision]:
    decisions: list[Decision] = []
    for event in page.events:
        format = event.format if isinstance(event, events.Settings) else format
        if isinstance(event, Decision):
            decisions.append(upcast(event, format))
    for games in page.all_games():
        for index in np.flatnonzero(games["replaces"]):
            decisions.append(Replacement(int(games["position"][index]), int(games["replaces"][index])))
    return sorted(decisions, key=lambda decision: decision.position)


def _rules_by_pool(decisions: Iterable[Decision]) -> defaultdict[str, list[PoolRule]]:
    rules = defaultdict(list)
    for decision in decisions:
        if isinstance(decision, PoolRule):
            rules[decision.pool].append(decision)
    return rules
