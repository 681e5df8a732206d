"""Events as callers send them: the same for `append`, HTTP and Python. A field that may be left out may be null."""

from datetime import datetime
from typing import Annotated, Literal, NotRequired

from pydantic import ConfigDict, Field, PlainValidator, WithJsonSchema, with_config
from typing_extensions import TypedDict

from ledger.admission.text import MAX_ID_LENGTH, clean_id, clean_time
from projections.events import Category, Format, Reason
from projections.systems.base import MAX_RATING, MAX_SEATS

MAX_NOTE_LENGTH = 2_000
MAX_VOTERS = 100_000
MAX_COUNT = 100_000_000

_ID_SCHEMA = {"type": ["string", "integer"], "minLength": 1, "maxLength": MAX_ID_LENGTH}
_TIME_SCHEMA = {"type": "string", "description": "ISO 8601", "examples": ["2026-03-01T18:00:00Z"]}
Id = Annotated[str, PlainValidator(clean_id), WithJsonSchema(_ID_SCHEMA)]
Time = Annotated[datetime, PlainValidator(clean_time), WithJsonSchema(_TIME_SCHEMA)]
Flag = Annotated[bool, Field(strict=True)]
Number = Annotated[float, Field(strict=True, allow_inf_nan=False)]
Count = Annotated[int, Field(strict=True, ge=0, le=MAX_COUNT)]
Seconds = Annotated[Number, Field(ge=0, le=10_000_000)]
Rating = Annotated[Number, Field(ge=-MAX_RATING, le=MAX_RATING)]
Note = Annotated[str, Field(strict=True, max_length=MAX_NOTE_LENGTH)]
Params = Annotated[dict[Id, Number], Field(max_length=100)]


@with_config(ConfigDict(extra="forbid"))
class Closed(TypedDict):
    """Unknown fields are refused."""


class MayHaveId(Closed):
    id: NotRequired[Id | None]


class Timed(Closed):
    at: NotRequired[Time | None]


class Noted(MayHaveId):
    note: NotRequired[Note | None]


class Result(Timed):
    id: Id
    pool: Id


class PoolEvent(MayHaveId):
    type: Literal["pool"]
    pool: Id
    system: Id
    params: NotRequired[Params | None]


class RulesEvent(Noted, Timed):
    type: Literal["rules"]
    pool: Id
    params: Annotated[Params, Field(min_length=1)]


class OpeningEvent(MayHaveId, Timed):
    type: Literal["opening"]
    pool: Id
    player: Id
    rating: Rating
    category: NotRequired[Category | None]
    deviation: NotRequired[Annotated[Number, Field(ge=1, le=1000)] | None]
    volatility: NotRequired[Annotated[Number, Field(ge=0.0001, le=1)] | None]
    games: NotRequired[Count | None]
    peak: NotRequired[Rating | None]
    reset: NotRequired[Flag | None]


class Seat(Closed):
    id: Id
    score: Number
    guest: NotRequired[Flag | None]
    computer: NotRequired[Flag | None]


class Clock(Closed):
    """`base` and `increment` in seconds, or `days` a move."""

    base: NotRequired[Seconds | None]
    increment: NotRequired[Seconds | None]
    days: NotRequired[Annotated[Number, Field(gt=0, le=1000)] | None]


class GameEvent(Result):
    type: Literal["game"]
    players: Annotated[list[Seat], Field(min_length=2, max_length=MAX_SEATS)]
    clock: NotRequired[Clock | None]
    category: NotRequired[Category | None]
    rated: NotRequired[Flag | None]
    variant: NotRequired[Id | None]
    neutral: NotRequired[Flag | None]
    tournament_game: NotRequired[Flag | None]
    replaces: NotRequired[Id | None]


class TallyEvent(Result):
    type: Literal["tally"]
    tournament: Id
    played: Id
    votes: Annotated[dict[str | int, Id], Field(max_length=MAX_VOTERS)]


class Entrant(Closed):
    id: Id
    wins: NotRequired[Count | None]
    draws: NotRequired[Count | None]
    losses: NotRequired[Count | None]
    votes: NotRequired[Count | None]
    agreement: NotRequired[Annotated[Number, Field(ge=0, le=100)] | None]
    top_ups: NotRequired[Count | None]


class TournamentEvent(Result):
    type: Literal["tournament"]
    format: Format
    players: NotRequired[Annotated[list[Entrant], Field(max_length=MAX_VOTERS)] | None]


class GuestLeftEvent(MayHaveId, Timed):
    type: Literal["guest_left"]
    player: Id


class BanEvent(Noted):
    type: Literal["ban"]
    player: Id
    reason: Reason
    since: NotRequired[Time | None]
    keep_wins: NotRequired[Flag | None]


class UndoEvent(Noted):
    type: Literal["unban", "unmerge"]
    player: Id


class VoidEvent(Noted):
    """`pool` and `target` for one event; or `batch`, any position of a batch, for all of its results."""

    type: Literal["void", "unvoid"]
    pool: NotRequired[Id | None]
    target: NotRequired[Id | None]
    batch: NotRequired[Annotated[int, Field(strict=True, ge=1, lt=2**31)] | None]


class MergeEvent(Noted):
    type: Literal["merge"]
    player: Id
    into: Id


WireEvent = Annotated[
    GameEvent
    | TallyEvent
    | TournamentEvent
    | GuestLeftEvent
    | PoolEvent
    | RulesEvent
    | OpeningEvent
    | BanEvent
    | UndoEvent
    | VoidEvent
    | MergeEvent,
    Field(discriminator="type"),
]
