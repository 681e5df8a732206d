"""What an event is checked against: the ledger, with the batch's earlier events."""

from datetime import datetime
from functools import cached_property
from typing import Any, NoReturn

import orjson

from ledger.store.batch_writer import BatchWriter
from ledger.store.errors import Damaged
from ledger.store.names import PLACEHOLDER, Known
from ledger.store.recorder import LogRow
from ledger.store.transaction import Transaction
from projections.days import MINUTE, day_of, end_of, moment_of, start_of
from projections.errors import Problem, Refused, suggest
from projections.state.rulebook import Rulebook
from projections.state.verdicts import Docket

State = dict[str, Any]
MAX_MINUTES_AHEAD = 5
UNKNOWN = 0  # the number of a name that nobody has


def refuse(field: str | None, cause: str) -> NoReturn:
    raise Refused(Problem(cause, field))


class Context:
    def __init__(self, transaction: Transaction, scribe: BatchWriter) -> None:
        self.transaction, self.scribe = transaction, scribe
        state = transaction.lagging_state
        self.zone = state.zone
        self.rulebooks = {name: pool.rulebook for name, pool in state.pools.items()}
        self.latest_results: dict[str, int] = {}  # of this batch
        self.known: dict[str, Known] = {}
        self.by_id: dict[tuple[str, str], LogRow] = {}  # those that the present chunk names or adds
        # A repeat of a stored event is only compared with it, and so adds no player and meets no check of the day.
        self.is_repeat = False
        self._latest_moment = scribe.now + MAX_MINUTES_AHEAD * MINUTE
        self._day, self._day_start, self._day_end = 0, 0, -1

    @cached_property
    def docket(self) -> Docket:
        return self.transaction.lagging_state.verdicts.docket.copy()

    def rulebook(self, pool: str) -> Rulebook:
        if pool not in self.rulebooks:
            refuse("pool", f"there is no pool {pool!r}{suggest(pool, self.rulebooks) or '; a pool event creates one'}")
        return self.rulebooks[pool]

    def moment(self, field: str, when: datetime) -> int:
        """A time with no offset is local. In an hour that comes twice, it is the first."""
        moment = moment_of(when if when.tzinfo else when.replace(tzinfo=self.zone))
        if moment > self._latest_moment:
            refuse(field, f"{when.isoformat()} is more than {MAX_MINUTES_AHEAD} minutes in the future")
        return moment

    def dated(self, when: datetime | None) -> State:
        moment = self.scribe.now if when is None else self.moment("at", when)
        if not self._day_start <= moment <= self._day_end:  # most events are on the day of the one before
            self._day = day_of(moment, self.zone)
            self._day_start, self._day_end = start_of(self._day, self.zone), end_of(self._day, self.zone)
        return {"at": moment, "day": self._day} if when else {"at": moment, "day": self._day, "undated": True}

    def player(self, name: str, guest: bool | None = None, field: str = "players") -> int:
        """The number of a player who needs no signing up."""
        known = self.known.get(name)
        if known is None:
            if self.is_repeat:
                return UNKNOWN
            if PLACEHOLDER.fullmatch(name):
                refuse(field, f"{name!r} has the form that is kept for erased players")
            self.known[name] = known = Known(self.scribe.enrol(name, bool(guest)), bool(guest))
        elif guest is not None and guest != known.guest and not self.is_repeat:
            refuse(field, f"{name!r} is {'a guest' if known.guest else 'not a guest'}, as when they first appeared")
        return known.player

    def existing_player(self, field: str, name: str) -> Known:
        if name not in self.known and not self.is_repeat:
            refuse(field, f"there is no player {name!r}")
        return self.known.get(name, Known(UNKNOWN, False))

    def learn(self, names: set[str]) -> None:
        players = self.transaction.lagging_state.roll.players
        for name, (player, guest) in self.transaction.names.find(names).items():
            # An event that named such a number would stay for good.
            if guest is not None and player not in range(1, self.scribe.players + 1):
                raise Damaged(f"the directory gives {name!r} a number that no player has")
            if guest is not None or player <= len(players):
                self.known[name] = Known(player, bool(players["guest"][player - 1]) if guest is None else guest)

    def stored(self, pool: str, id: str) -> tuple[int, str, State] | None:
        """The position, topic and state of the event with this id."""
        row = self.by_id.get((pool, id)) or self.transaction.log.with_id(pool, id)
        return None if row is None else (row.position, row.topic, orjson.loads(row.state))
