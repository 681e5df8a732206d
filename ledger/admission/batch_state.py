"""What a command is decided against: a state of the ledger, and what the events admitted since have changed."""

from bisect import bisect_left
from datetime import tzinfo
from itertools import compress
from typing import NamedTuple

from msgspec.structs import replace

from ledger.admission.commands import refuse
from projections import events
from projections.days import MINUTE, datetime_of
from projections.errors import suggest
from projections.events.codec import E
from projections.events.runs import Games, Newcomers
from projections.recorded.decisions import Decision, Replacement
from projections.recorded.positions import Positions
from projections.recorded.timeline import PLAYED
from projections.recorded.verdicts import Verdicts
from projections.state.ledger_state import LedgerState
from projections.state.rulebook import Rulebook

MAX_MINUTES_AHEAD = 5


class Origin(NamedTuple):
    """When a batch came, and through what key."""

    now: int
    last_recorded: int  # when the log's last event was
    pools: tuple[str, ...] = ()  # those that a limited key may write to


class KeyedRules(NamedTuple):
    key: str
    rulebook: Rulebook


class BatchState:
    """A whole new state for each event of a batch would be slow, so this keeps up only what most rules read."""

    def __init__(self, state: LedgerState) -> None:
        self.state = state
        self.players = len(state.players)
        self._verdicts: Verdicts | None = None
        self._pools: dict[str, KeyedRules] = {}  # by name
        self._latest_results: dict[str, int] = {}  # by key
        self._new_guests: set[int] = set()  # in every pool
        self._guests: set[tuple[str, int]] = set()
        self.is_outdated = False  # something was taken back, and only `undo` may be decided until there is a new state
        self.in_doubt = Positions()  # the events of which `state` may be wrong about whether they are taken back

    @property
    def verdicts(self) -> Verdicts:
        return self._verdicts or self.state.verdicts

    def find_pool(self, name: str) -> KeyedRules | None:
        if name not in self._pools and (pool := self.state.pools.get(name)):
            self._pools[name] = KeyedRules(pool.key, pool.rulebook)
        return self._pools.get(name)

    def pool(self, name: str) -> KeyedRules:
        if (pool := self._pools.get(name) or self.find_pool(name)) is None:
            hint = suggest(name, {**self.state.pools, **self._pools}) or "; a pool event creates one"
            refuse("pool", f"there is no pool {name!r}{hint}")
        pool.rulebook.require_system(name)
        return pool

    def undone_keys(self, name: str) -> list[str]:
        return [key for key, pool in self.state.undone_pools.items() if pool.name == name]

    def latest_result(self, name: str) -> int | None:
        """The moment of the pool's latest game or tournament that stands."""
        key = self.pool(name).key
        moments = [self._latest_results[key]] if key in self._latest_results else []
        if pool := self.state.pools.get(name):
            moments += pool.last_standing(self.verdicts, *PLAYED)["at"].tolist()
        return max(moments, default=None)

    def is_guest(self, player: int, name: str) -> bool:
        """Whether a player is a guest in the pool of this name."""
        is_new = player > len(self.state.players)
        everywhere = player in self._new_guests if is_new else self.state.players[player - 1]["guest"]
        if everywhere or (name, player) in self._guests:
            return True
        return name in self.state.pools and player in self.state.pools[name].players.own_guests.column("player")

    def is_guest_anywhere(self, player: int) -> bool:
        return any(self.is_guest(player, name) for name in ("", *self.state.pools, *self._pools))

    def time(self, moment: int) -> str:
        return datetime_of(int(moment), self.state.zone).isoformat(" ", "seconds")

    def enter_players(self, players: Newcomers) -> None:
        self.players = players.numbers[-1]
        self._new_guests.update(compress(players.numbers, players.guests))

    def enter_games(self, games: Games, position: int) -> None:
        """Takes note of games that have been admitted, from this position on. A replacement comes alone."""
        self._enter_result(games.pool, max(games.moments))
        if replaces := games.terms[0].replaces:
            self._own_verdicts().enter(Replacement(position, replaces))

    def enter(self, event: events.Event, position: int) -> None:
        """The same for any other event."""
        name = events.pool_name(event.pool)
        match event:
            case events.Tournament():
                self._enter_result(event.pool, event.at)
            case events.Guest():
                self._guests.add((name, event.player))
            case events.NewPool():
                self._pools[name] = KeyedRules(event.pool, Rulebook.of(event))
            case events.RulesChange() | events.Season() | events.FirstSeason() | events.Rerate():
                pool = self.find_pool(name)
                assert pool
                self._pools[name] = KeyedRules(event.pool, pool.rulebook.after([_at(event, position)]))
            case events.Strike(pool=""):  # of a whole batch
                self.is_outdated = True
                self.in_doubt.add(1, position)
            case events.Verdict():
                self._own_verdicts().enter(_at(event, position))

    def take_back(self, target: events.Event) -> None:
        """Takes note of an undo. A ban is just removed. For anything else, all verdicts and rules are worked out anew,
        but only when another kind of command needs them, so that many undos in a row cost no more than one."""
        if isinstance(target, events.Ban):
            bans = self._own_verdicts().bans
            if kept := tuple(ban for ban in bans.pop(target.player, ()) if ban.position != target.position):
                bans[target.player] = kept
        else:
            self.is_outdated = True
        self.in_doubt.add(target.position, target.position)
        affected: object = target
        while isinstance(affected, events.Undo):  # what that took back may now stand again
            self.in_doubt.add(affected.target, affected.target)
            affected = self._decision_at(affected.target)
        if isinstance(affected, events.Strike) and not affected.pool:
            self.in_doubt.add(1, affected.position)

    def _decision_at(self, position: int) -> Decision | None:
        decisions = self.state.decisions.all
        index = bisect_left(decisions, position, key=lambda decision: decision.position)
        return next((found for found in decisions[index : index + 1] if found.position == position), None)

    def _enter_result(self, key: str, moment: int) -> None:
        self._latest_results[key] = max(moment, self._latest_results.get(key, moment))

    def _own_verdicts(self) -> Verdicts:
        self._verdicts = self._verdicts or self.state.verdicts.copy()
        return self._verdicts


def _at(event: E, position: int) -> E:
    return replace(event, position=position)


def clock_fault(now: int, last_recorded: int, zone: tzinfo) -> str | None:
    """Says so if the log was written later than the clock now reads."""
    if last_recorded <= now + MAX_MINUTES_AHEAD * MINUTE:
        return None
    clock, log = (datetime_of(moment, zone).isoformat(" ", "minutes") for moment in (now, last_recorded))
    return (
        f"the clock and the log disagree: the clock says {clock}, and the last event was recorded at {log}. "
        "If the clock is wrong, set it right. If it was wrong then, run `rating-ledger repair-clock`"
    )
