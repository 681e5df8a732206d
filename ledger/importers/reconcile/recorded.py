"""A pool's recorded games and a file's rows, in one form, so that they can be compared."""

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import tzinfo
from functools import lru_cache
from typing import Any

from ledger.importers.files.numbers import spelled
from ledger.store.names import PLACEHOLDER
from ledger.text import short_time
from projections.days import datetime_of

GONE_NOTE = "no longer in the table that it was imported from"


@dataclass(slots=True, eq=False)
class GameFacts:
    id: str
    at: int
    players: tuple[str, ...]
    scores: tuple[float, ...]
    clock: str | None
    variant: str | None
    rated: bool
    neutral: bool

    def named_players(self) -> tuple[str | None, ...]:
        """With None for one who was erased."""
        return tuple([None if is_erased(name) else name for name in self.players])

    def describe(self, zone: tzinfo) -> str:
        seats = ", ".join(f"{player} {score:g}" for player, score in zip(self.players, self.scores, strict=True))
        return f"{short_time(datetime_of(self.at, zone))} {seats}"


@dataclass(slots=True, eq=False)
class Recorded(GameFacts):
    position: int
    void: bool = False
    taken_back: bool = False  # void with its whole batch or for leaving its table, not by a verdict on itself
    has_erased: bool = False
    successor: "Recorded | None" = None

    @property
    def stands(self) -> bool:
        return not (self.void or self.successor)

    def latest(self) -> "Recorded":
        game = self
        while game.successor:
            game = game.successor
        return game


@dataclass(slots=True, eq=False)
class FileGame(GameFacts):
    index: int  # in the frame of all the import's games
    file: int
    line: int
    from_site: bool
    any_order: bool

    def under(self, current: Mapping[str, str]) -> "FileGame":
        """This row with the names that its players have now."""
        return replace(self, players=tuple(current.get(name, name) for name in self.players))

    def as_in(self, game: GameFacts) -> "FileGame":
        """This row with the game's erased players in place of the names that may have been theirs."""
        erased = [name for name in game.players if name not in self.players and is_erased(name)]
        if not erased:
            return self
        strangers = [name for name in self.players if name not in game.players]
        if self.any_order:
            strangers.sort(key=lambda name: self.scores[self.players.index(name)])
            erased.sort(key=lambda name: game.scores[game.players.index(name)])
        if not self.any_order or len(strangers) > len(erased):
            in_seat = dict(zip(game.players, self.players, strict=False))
            seated = [in_seat[name] for name in erased if in_seat.get(name) in strangers]
            strangers = list(dict.fromkeys(seated + strangers))
        return self.under(dict(zip(strangers, erased, strict=False)))

    def other_details(self, game: GameFacts) -> list[str]:
        """What differs besides time, players and scores. A row with no clock contradicts none."""
        if (self.variant, self.rated, self.neutral, self.clock) == (game.variant, game.rated, game.neutral, game.clock):
            return []
        details = ("variant", "rated", "neutral", *["clock"] * bool(self.clock))
        return [] if self.from_site else [name for name in details if getattr(self, name) != getattr(game, name)]

    def differences(self, game: GameFacts) -> list[str]:
        found = ["date"] * (self.at != game.at and not self.from_site)
        players = self.players if self.players == game.players else self.as_in(game).players
        ours, theirs = dict(zip(players, self.scores, strict=True)), dict(zip(game.players, game.scores, strict=True))
        if ours.keys() != theirs.keys():
            found += ["players"] + ["score"] * (sorted(self.scores) != sorted(game.scores))
        elif ours != theirs:
            found.append("score")
        elif list(ours) != list(theirs) and not self.any_order:
            found.append("order of players")
        return found + self.other_details(game)


@dataclass(frozen=True, slots=True)
class RecordedOpening:
    id: str
    player: str
    category: str | None
    at: int
    void: bool


def is_erased(name: str) -> bool:
    return PLACEHOLDER.fullmatch(name) is not None


def recorded_from(id: str, position: int, state: dict[str, Any], names: Sequence[str]) -> Recorded:
    """From a game's stored state."""
    clock = state.get("category") or ("correspondence" if "days" in state else None)
    if not clock and "base" in state:
        clock = timed(state["base"], state["increment"])
    players, scores = (
        tuple([names[player] for player in state["players"]]),
        tuple(state.get("scores") or scores_by_place(state)),
    )
    rated, neutral = "unrated" not in state, "neutral" in state
    return Recorded(id, state["at"], players, scores, clock, state.get("variant"), rated, neutral, position)


def scores_by_place(state: dict[str, Any]) -> list[float]:
    """As in the frame of games: how many other sides each seat beat or tied with."""
    places, teams = state["places"], state.get("teams") or [None] * len(state["places"])
    sides = {team or seat: place for seat, (team, place) in enumerate(zip(teams, places, strict=True))}
    in_order = sorted(sides.values())
    return [len(in_order) - bisect_left(in_order, place) - 1 for place in places]


@lru_cache(1024)
def timed(base: float, increment: float) -> str:
    return spelled([base, increment])
