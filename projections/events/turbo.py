"""The events of Turbo tournaments, in which a team votes on each move."""

from typing import Annotated, ClassVar, Generic, Literal, get_args

from msgspec import Meta

from projections.events.base import Dated, NeededId, NeededPool, Sender
from projections.events.fields import Count, Id, Ref, Sent

MAX_VOTERS = 100_000
Format = Literal["5min", "10min", "15min", "30min", "marathon", "free"]
FORMATS: tuple[Format, ...] = get_args(Format)
Percentage = Annotated[float, Meta(ge=0, le=100)]


class Tally(Dated, Generic[Ref]):
    """The votes on one move."""

    topic: ClassVar[str] = "tally"
    sender: ClassVar[Sender] = "service"

    id: NeededId = None
    pool: NeededPool = ""
    tournament: Id
    played: Id
    players: Annotated[tuple[Ref, ...], Meta(max_length=MAX_VOTERS), Sent("votes{}.keys")]
    moves: Annotated[tuple[Id, ...], Sent("votes{}.values")]


class Tournament(Dated, Generic[Ref]):
    """The end of a tournament, at which it is rated."""

    topic: ClassVar[str] = "tournament"
    sender: ClassVar[Sender] = "service"

    id: NeededId = None
    pool: NeededPool = ""
    format: Format
    players: Annotated[tuple[Ref, ...], Meta(max_length=MAX_VOTERS), Sent("players[].id")] = ()
    wins: Annotated[tuple[Count, ...], Sent("players[].wins", absent=0)] = ()
    draws: Annotated[tuple[Count, ...], Sent("players[].draws", absent=0)] = ()
    losses: Annotated[tuple[Count, ...], Sent("players[].losses", absent=0)] = ()
    top_ups: Annotated[tuple[Count, ...], Sent("players[].top_ups", absent=0)] = ()
    votes: Annotated[tuple[Count | None, ...], Sent("players[].votes")] = ()
    agreements: Annotated[tuple[Percentage | None, ...], Sent("players[].agreement")] = ()
