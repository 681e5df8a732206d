"""The events as they are sent, typed so that a checker catches a misspelt field. Each is a plain dict.

`make docs` writes this file from the declarations in projections/events/. Do not edit it.
"""

from collections.abc import Mapping, Sequence
from datetime import date
from typing import Literal, Required, TypedDict

Id = str | int
Time = str | date  # ISO 8601, a date or a datetime


class NewPool(TypedDict, total=False):
    type: Required[Literal["pool"]]
    pool: Required[Id]
    id: Id | None
    system: Required[Id]
    params: Mapping[str, float] | None
    tiers: Mapping[str, float] | None
    contexts: Sequence[Id] | None


class RulesChange(TypedDict, total=False):
    type: Required[Literal["rules"]]
    pool: Required[Id]
    id: Id | None
    at: Time | None
    params: Mapping[str, float] | None
    tiers: Mapping[str, float] | None
    note: str | None


class Season(TypedDict, total=False):
    type: Required[Literal["season"]]
    pool: Required[Id]
    id: Id | None
    at: Time | None
    name: Required[Id]
    keep: float | None
    deviation: float | None
    placements: int | None


class FirstSeason(TypedDict, total=False):
    type: Required[Literal["first_season"]]
    pool: Required[Id]
    id: Id | None
    name: Required[Id]


class Rerate(TypedDict, total=False):
    type: Required[Literal["rerate"]]
    pool: Required[Id]
    id: Id | None
    note: str | None
    system: Id | None
    params: Mapping[str, float] | None
    contexts: Sequence[Id] | None


class GameSeat(TypedDict, total=False):
    id: Required[Id]
    score: float | None
    place: int | None
    team: Id | None
    share: float | None
    computer: bool | None
    left: bool | None
    party: Id | None
    protected: bool | None
    guest: bool | None


class GameClock(TypedDict, total=False):
    base: float | None
    increment: float | None
    days: float | None


class Game(TypedDict, total=False):
    type: Required[Literal["game"]]
    pool: Required[Id]
    id: Required[Id]
    at: Time | None
    players: Required[Sequence[GameSeat]]
    clock: GameClock | None
    category: Id | None
    variant: Id | None
    context: Id | None
    margin: float | None
    weight: float | None
    rated: bool | None
    neutral: bool | None
    tournament_game: bool | None
    replaces: Id | None


class Opening(TypedDict, total=False):
    type: Required[Literal["opening"]]
    pool: Required[Id]
    id: Id | None
    at: Time | None
    player: Required[Id]
    rating: Required[float]
    category: Id | None
    deviation: float | None
    volatility: float | None
    games: int | None
    peak: float | None
    reset: bool | None


class Adjustment(TypedDict, total=False):
    type: Required[Literal["adjustment"]]
    pool: Required[Id]
    id: Id | None
    at: Time | None
    player: Required[Id]
    points: Required[float]
    category: Id | None
    note: str | None


class GuestLeft(TypedDict, total=False):
    type: Required[Literal["guest_left"]]
    id: Id | None
    at: Time | None
    player: Required[Id]


class Tally(TypedDict, total=False):
    type: Required[Literal["tally"]]
    pool: Required[Id]
    id: Required[Id]
    at: Time | None
    tournament: Required[Id]
    played: Required[Id]
    votes: Required[Mapping[str, Id]]


class TournamentSeat(TypedDict, total=False):
    id: Required[Id]
    wins: int | None
    draws: int | None
    losses: int | None
    top_ups: int | None
    votes: int | None
    agreement: float | None


class Tournament(TypedDict, total=False):
    type: Required[Literal["tournament"]]
    pool: Required[Id]
    id: Required[Id]
    at: Time | None
    format: Required[Literal["5min", "10min", "15min", "30min", "marathon", "free"]]
    players: Sequence[TournamentSeat] | None


class Club(TypedDict, total=False):
    type: Required[Literal["club"]]
    id: Id | None
    name: str | None
    tagline: str | None
    colour: str | None


class DisplayName(TypedDict, total=False):
    type: Required[Literal["name"]]
    id: Id | None
    name: Required[Id]
    player: Required[Id]


class Ban(TypedDict, total=False):
    type: Required[Literal["ban"]]
    id: Id | None
    note: str | None
    player: Required[Id]
    reason: Required[Literal["cheating", "abuse", "underage"]]
    since: Time | None
    keep_wins: bool | None
    refund: bool | None


class Unban(TypedDict, total=False):
    type: Required[Literal["unban"]]
    id: Id | None
    note: str | None
    player: Required[Id]
    reason: Literal["cheating", "abuse", "underage"] | None
    all: bool | None


class Clear(TypedDict, total=False):
    type: Required[Literal["clear"]]
    id: Id | None
    note: str | None
    player: Required[Id]


class Void(TypedDict, total=False):
    type: Required[Literal["void"]]
    pool: Id | None
    id: Id | None
    note: str | None
    target: Id | None
    batch: int | None
    with_edits: bool | None


class Unvoid(TypedDict, total=False):
    type: Required[Literal["unvoid"]]
    pool: Id | None
    id: Id | None
    note: str | None
    target: Id | None
    batch: int | None


class Merge(TypedDict, total=False):
    type: Required[Literal["merge"]]
    id: Id | None
    note: str | None
    player: Required[Id]
    into: Required[Id]


class Unmerge(TypedDict, total=False):
    type: Required[Literal["unmerge"]]
    id: Id | None
    note: str | None
    player: Required[Id]


class Undo(TypedDict, total=False):
    type: Required[Literal["undo"]]
    id: Id | None
    note: str | None
    target: Required[int]


Event = (
    NewPool
    | RulesChange
    | Season
    | FirstSeason
    | Rerate
    | Game
    | Opening
    | Adjustment
    | GuestLeft
    | Tally
    | Tournament
    | Club
    | DisplayName
    | Ban
    | Unban
    | Clear
    | Void
    | Unvoid
    | Merge
    | Unmerge
    | Undo
)
