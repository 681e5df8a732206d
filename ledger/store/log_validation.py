"""Whether a page makes sense after a state. The replay loop checks no bounds, so it must never see one that does not.

Hashes are no defence here: reads do not check them, and whoever edits a log can work them out anew.
"""

from bisect import bisect

import numpy as np

from ledger.store.errors import Damaged
from projections import events
from projections.days import DAY
from projections.errors import LedgerError
from projections.events.upkeep import COLOUR
from projections.lazy import lazy
from projections.recorded.timeline import Results
from projections.records import Array
from projections.state.ledger_state import LedgerState, Page
from projections.systems import BUILT_IN, system_recorded_in
from projections.systems.base import System

_NEVER = np.iinfo(np.int64).max


def check_coherence(state: LedgerState, page: Page) -> None:
    known = _Known(state, page)
    for number, player in enumerate(page.players, len(state.players) + 1):
        if player.player != number or player.position == 1:
            raise Damaged("the event does not fit those before it", player.position)
    for event in page.events:
        try:
            fits = known.enter(event)
        except LedgerError:
            fits = False
        if not fits:
            raise Damaged("the event does not fit those before it", event.position)
    # Where each player was enrolled: at 0 if before the page, and after everything if never.
    enrolled = np.array([0, *known.enrolled, _NEVER])
    for pool, parts in page.games.items():
        for games in parts:
            if len(unfit := known.unfit(pool, games, enrolled)):
                raise Damaged("the game does not fit the events before it", int(unfit.min()))


class _Known:
    """The players and pools that an event may refer to."""

    def __init__(self, state: LedgerState, page: Page) -> None:
        self.state = state
        self.old_players = len(state.players)
        self.enrolled = [player.position for player in page.players]
        self._created: dict[str, events.NewPool] = {}
        self._systems: dict[str, set[System]] = {}

    @lazy
    def _merged(self) -> set[int]:
        """The accounts that were ever merged."""
        return {each.player for each in self.state.decisions.all if isinstance(each, events.Merge)}

    def created(self, key: str) -> events.NewPool | None:
        pool = self.state.pool_with_key(key)
        return pool.created if pool else self._created.get(key)

    def systems(self, key: str) -> set[System]:
        """All that the pool has had. Which of them stands depends on what is undone."""
        if key not in self._systems:
            choices = (each for each in self.state.decisions.all if isinstance(each, events.NewPool | events.Rerate))
            self._systems[key] = {system_recorded_in(choice) for choice in choices if choice.pool == key}
        return self._systems[key]

    def enter(self, event: events.Event) -> bool:
        """Whether it fits."""
        if event.position == 1 and not isinstance(event, events.Settings):
            return False
        if max(events.players_in(event), default=0) > self.old_players + bisect(self.enrolled, event.position):
            return False
        if isinstance(event, events.NewPool):
            is_new = self.created(event.pool) is None
            self._created[event.pool] = event
            self._systems[event.pool] = {system_recorded_in(event)}
            if event.system in BUILT_IN:
                BUILT_IN[event.system].checked(event.params)
            return is_new
        match event:
            case events.Strike():
                return 0 < event.first <= event.last < event.position
            case events.Undo():
                return event.target < event.position
            case events.ClockRepair():
                return event.first < event.position
            case events.Club():
                return not event.colour or bool(COLOUR.fullmatch(event.colour))
            case events.Merge():
                self._merged.add(event.player)
                return bool(event.player != event.into)
            case events.Unmerge():
                return event.player in self._merged
            case (
                events.Opening()
                | events.Adjustment()
                | events.Tally()
                | events.Tournament()
                | events.RulesChange()
                | events.Rerate()
                | events.Season()
                | events.FirstSeason()
            ):
                return self.created(event.pool) is not None and self._fits_its_pool(event)
        return True

    def _fits_its_pool(self, event: events.Event) -> bool:
        systems = self.systems(event.pool)
        match event:
            case events.Rerate():
                systems.add(system := system_recorded_in(event))
                return _allows(system, event) and len({each.intake for each in systems if not each.fault}) <= 1
            case events.RulesChange():
                return any(_allows(system, event) for system in systems)
            case events.Opening():
                return any(event.rating >= system.lowest or system.name not in BUILT_IN for system in systems)
            case events.Tally() | events.Tournament():
                return all(type(event) in system.intake.events for system in systems if not system.fault)
        return True

    def unfit(self, key: str, games: Results, enrolled: Array) -> Array:
        """The positions of the games that cannot be as they are."""
        rows = games.rows
        players = games.seats["player"]
        positions = games.rows["position"]
        if (created := self.created(key)) is None or not system_recorded_in(created).rates_games:
            return positions
        bad = (positions < created.position) | (rows["count"] < 2) | (abs(rows["day"] - rows["at"] // DAY) > 1)
        bad |= rows["replaces"] >= positions
        seats = np.repeat(positions, rows["count"])
        strangers = (players < 1) | (enrolled.take(players - self.old_players, mode="clip") > seats)
        return np.concatenate([positions[bad], seats[strangers | ~np.isfinite(games.seats["score"])]])


def _allows(system: System, change: events.RulesChange | events.Rerate) -> bool:
    if system.name not in BUILT_IN:  # an earlier version of the plug-in may have had other parameters
        return True
    try:
        system.check_each(change.params)
    except LedgerError:
        return False
    return True
