"""Whether a page makes sense after an image. The replay loop checks no bounds, so it must never see one that does not.

Hashes are no defence here: reads do not check them, and whoever edits a log can work them out anew.
"""

import numpy as np

from ledger.store.errors import Damaged
from ledger.store.states import DAY, FIRST_DAY, LAST_DAY
from projections import events
from projections.errors import LedgerError
from projections.records import Array
from projections.state.ledger_state import Entry, LedgerState, Page
from projections.state.rulebook import Rulebook
from projections.state.timeline import Results
from projections.state.verdicts import Docket, Replacement
from projections.systems import system_named


def check_coherence(state: LedgerState, page: Page) -> None:
    known = _Known(state)
    for event in page.events:
        try:
            known.enter(event)
        except (LedgerError, KeyError) as error:
            raise Damaged("the event does not fit those before it", event.position) from error
    # Where each player was enrolled: at 0 if before the page, and after everything if never.
    enrolled = np.array([0, *known.enrolled, 2**31 - 1], np.int32)
    for pool, parts in page.games.items():
        for games in parts:
            if len(unfit := known.unfit(pool, games, enrolled)):
                raise Damaged("the game does not fit the events before it", int(unfit.min()))


class _Known:
    """The players, pools and merges that an event may refer to."""

    def __init__(self, state: LedgerState) -> None:
        self.state, self.old_players = state, len(state.players)
        self.enrolled: list[int] = []  # the positions of the page's new players
        self.pools: dict[str, tuple[int, Rulebook]] = {}  # those that the page creates or changes
        self.docket: Docket | None = None

    def pool(self, name: str) -> tuple[int, Rulebook]:
        """Where the pool was created, and its rules."""
        return self.pools.get(name) or (self.state.pools[name].created.position, self.state.pools[name].rulebook)

    def enter(self, event: Entry) -> None:
        _require(isinstance(event, events.Genesis) == (event.position == 1))
        if isinstance(event, Replacement):
            _require(0 < event.target < event.position)
            return
        if isinstance(event, events.Player):
            self.enrolled.append(event.position)
            _require(event.player == self.old_players + len(self.enrolled))
            return
        _require(max(events.players_in(event), default=0) <= self.old_players + len(self.enrolled))
        match event:
            case events.NewPool():
                _require(event.pool not in self.pools and event.pool not in self.state.pools)
                system = system_named(event.system)
                self.pools[event.pool] = event.position, Rulebook(system, system.checked(event.params))
            case events.RulesChange():
                created, book = self.pool(event.pool)
                book.system.checked(event.params, book.values(book.at(event.at)))
                self.pools[event.pool] = created, book.after([event])
            case events.Opening():
                _require(event.rating >= self.pool(event.pool)[1].system.lowest)
            case events.Tally() | events.Tournament():
                _require(self.pool(event.pool)[1].system.rates_votes)
            case events.Strike():
                _require(event.first <= event.last < event.position)
            case events.Merge() | events.Unmerge():
                self.docket = docket = self.docket or self.state.verdicts.docket.copy()
                if isinstance(event, events.Merge):
                    _require(event.player not in docket.merges and docket.person_of(event.into) != event.player)
                docket.enter(event)

    def unfit(self, pool: str, games: Results, enrolled: Array) -> Array:
        """The positions of the games that cannot be as they are."""
        rows, players, positions = games.rows, games.seats["player"], games.rows["position"]
        if (pool not in self.pools and pool not in self.state.pools) or self.pool(pool)[1].system.rates_votes:
            return positions
        days = rows["at"] // DAY
        bad = (positions < self.pool(pool)[0]) | (rows["count"] < 2) | (abs(rows["day"] - days) > 1)
        bad |= (days <= FIRST_DAY) | (days >= LAST_DAY)
        seats = np.repeat(positions, rows["count"])
        strangers = (players < 1) | (enrolled.take(players - self.old_players, mode="clip") > seats)
        return np.concatenate([positions[bad], seats[strangers | ~np.isfinite(games.seats["score"])]])


def _require(fits: bool) -> None:
    if not fits:
        raise LedgerError
