"""The memory image: all that the log implies up to one position. Immutable, so any thread may read one."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, TypeVar
from zoneinfo import ZoneInfo

import numpy as np

from projections import events
from projections.engine.journal import Journal
from projections.engine.seating import Roll
from projections.engine.segments import Tape
from projections.errors import NotFound, suggest
from projections.records import record_type, records
from projections.state.pool import News, Pool, Shift
from projections.state.timeline import Results, Timeline
from projections.state.verdicts import Replacement, Verdicts
from projections.systems.turbo.ballots import Ballots

TICK = record_type([("position", "i4"), ("day", "i4")])
PLAYER = record_type([("position", "i4"), ("guest", "?")])
DEPARTURE = record_type([("position", "i4"), ("at", "i8"), ("day", "i4"), ("player", "i4")])
_NOBODY = np.zeros(0, int)
T = TypeVar("T")
Entry = events.Event | Replacement


@dataclass
class Page:
    """The events that follow an image, up to `position`: games as columns by pool, the rest one by one."""

    position: int
    events: list[Entry] = field(default_factory=list)  # in order of position
    games: dict[str, list[Results]] = field(default_factory=dict)

    def only(self, *kinds: type[T]) -> list[T]:
        return [event for event in self.events if isinstance(event, kinds)]


@dataclass(frozen=True)
class LedgerState:
    position: int = 0
    timezone: str = "UTC"
    ticks: Tape = field(default_factory=lambda: Tape.empty(TICK))
    players: Tape = field(default_factory=lambda: Tape.empty(PLAYER))
    departures: Tape = field(default_factory=lambda: Tape.empty(DEPARTURE))
    verdicts: Verdicts = field(default_factory=Verdicts)
    pools: Mapping[str, Pool] = field(default_factory=dict)

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.timezone)

    @cached_property
    def day(self) -> int | None:
        """The day of the latest tick."""
        return int(self.ticks[len(self.ticks) - 1]["day"]) if len(self.ticks) else None

    @cached_property
    def roll(self) -> Roll:
        return Roll(self.players.slice(), self.verdicts.accounts, self.verdicts.docket.struck)

    def pool(self, name: str | None) -> Pool:
        """The pool of this name, or with no name the only one."""
        if name is not None and name in self.pools:
            return self.pools[name]
        if name is not None:
            raise NotFound(f"there is no pool {name!r}{suggest(name, self.pools)}")
        if len(self.pools) == 1:
            return next(iter(self.pools.values()))
        raise NotFound(f"say which pool: {', '.join(self.pools)}" if self.pools else "there is no pool yet")

    def after(self, page: Page) -> "LedgerState":
        """A fork that includes the page."""
        state = self._with_record_of(page)
        shift = state._shift_from(self)
        news = _news_of(page)
        pools = {**self.pools, **{created.pool: Pool.new(created) for created in page.only(events.NewPool)}}
        touches_all = state.verdicts is not self.verdicts or state.departures is not self.departures
        for name in pools if touches_all else news:
            departures = state.departures.slice(len(self.departures) if name in self.pools else 0)
            pools[name] = pools[name].after(news[name], departures, shift)
        return replace(state, pools=pools)

    def known_at(self, position: int) -> "LedgerState":
        """A fork without the events after `position`."""
        if position == self.position:
            return self
        ticks, players, departures = (tape.known_at(position) for tape in (self.ticks, self.players, self.departures))
        state = LedgerState(position, self.timezone, ticks, players, departures, self.verdicts.known_at(position))
        shift = state._shift_from(self)
        known = [pool for pool in self.pools.values() if pool.created.position <= position]
        return replace(state, pools={pool.name: pool.known_at(position, shift) for pool in known})

    def settled(self) -> "LedgerState":
        """The same image, ready for cheap forks. See Tape.settled."""
        state: LedgerState = with_tapes(self, Tape.settled)
        return state

    def _with_record_of(self, page: Page) -> "LedgerState":
        if not page.events:
            return replace(self, position=page.position)
        departures = ((e.position, e.at, e.day, e.player) for e in page.only(events.GuestLeft))
        return LedgerState(
            page.position,
            next((e.timezone for e in page.only(events.Genesis)), self.timezone),
            self.ticks.extended(records(((e.position, e.day) for e in page.only(events.Tick)), TICK)),
            self.players.extended(records(((e.position, e.guest) for e in page.only(events.Player)), PLAYER)),
            self.departures.extended(records(departures, DEPARTURE)),
            self.verdicts.after([e for e in page.events if isinstance(e, events.Verdict | Replacement)]),
        )

    def _shift_from(self, old: "LedgerState") -> Shift:
        new = self.verdicts
        if new is old.verdicts:
            return Shift(self.roll, _NOBODY, _NOBODY)
        return Shift(
            self.roll, new.players_treated_otherwise(old.verdicts), new.positions_treated_otherwise(old.verdicts)
        )


def _news_of(page: Page) -> defaultdict[str, News]:
    news = defaultdict(News, {name: News(games) for name, games in page.games.items()})
    for event in page.events:
        match event:
            case events.NewPool():
                news.setdefault(event.pool, News())
            case events.RulesChange():
                news[event.pool].rules.append(event)
            case events.Opening():
                news[event.pool].openings.append(event)
            case events.Tally():
                news[event.pool].tallies.append(event)
            case events.Tournament():
                news[event.pool].tournaments.append(event)
    return news


def with_tapes(part: Any, change: Callable[[Tape], Tape]) -> Any:
    """An image, or a part of one, with each of its tapes changed, always in the same order."""
    if isinstance(part, Tape):
        return change(part)
    if isinstance(part, dict):
        return {name: with_tapes(pool, change) for name, pool in part.items()}
    changed = {}
    for name in _HOLDERS[type(part)]:
        if (new := with_tapes(old := getattr(part, name), change)) is not old:
            changed[name] = new
    return replace(part, **changed) if changed else part


_HOLDERS = {
    LedgerState: ("ticks", "players", "departures", "pools"),
    Pool: ("openings", "ballots", "timeline", "journal"),
    Ballots: ("tallies", "votes", "closings", "entrants"),
    Timeline: ("results", "seats"),
    Journal: ("postings",),
}
