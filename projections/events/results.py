"""Events that go on a pool's timeline."""

from typing import Annotated, ClassVar, Generic

from msgspec import Meta, field

from projections.events.base import Dated, NeededId, NeededPool, Sender
from projections.events.fields import (
    FILLED_IN,
    MAX_SEATS,
    NOT_STORED,
    Column,
    Count,
    Deviation,
    Field,
    Id,
    Note,
    Number,
    Position,
    Rating,
    Ref,
    Sent,
    fields_of,
)

Seconds = Annotated[float, Meta(ge=0, le=10_000_000), Column("f4")]
Days = Annotated[float, Meta(gt=0, le=1000)]
Place = Annotated[int, Meta(ge=1, le=1_000_000), Column("i4")]
Share = Annotated[float, Meta(gt=0, le=1)]


class Game(Dated, Generic[Ref]):
    """Each tuple has one value for each seat. The first seat is White, or at home."""

    topic: ClassVar[str] = "game"
    sender: ClassVar[Sender] = "service"

    id: NeededId = None
    pool: NeededPool = ""
    players: Annotated[tuple[Ref, ...], Meta(min_length=2, max_length=MAX_SEATS), Sent("players[].id"), Column("i4")]
    scores: Annotated[tuple[Number, ...] | None, Sent("players[].score")] = None
    places: Annotated[tuple[Place, ...] | None, Sent("players[].place")] = None
    teams: Annotated[tuple[Id | None, ...] | None, Sent("players[].team")] = None
    shares: Annotated[tuple[Share, ...] | None, Sent("players[].share", absent=1.0)] = None
    computers: Annotated[tuple[bool, ...] | None, Sent("players[].computer", absent=False)] = None
    left: Annotated[tuple[bool, ...] | None, Sent("players[].left", absent=False)] = None
    party: Annotated[tuple[Id | None, ...] | None, Sent("players[].party")] = None
    protected: Annotated[tuple[bool, ...] | None, Sent("players[].protected", absent=False)] = None
    guests: Annotated[tuple[bool | None, ...] | None, Sent("players[].guest"), NOT_STORED] = None
    base: Annotated[Seconds | None, Sent("clock.base")] = None
    increment: Annotated[Seconds | None, Sent("clock.increment")] = None
    days: Annotated[Days | None, Sent("clock.days")] = None
    category: Id | None = None
    variant: Id | None = None
    context: Id | None = None  # such as a surface, a map or a mode
    margin: Number | None = None  # the first side's lead, in a finer unit than the score
    weight: Annotated[float, Meta(gt=0, le=10)] = 1.0
    unrated: Annotated[bool, Sent("rated", negated=True)] = False
    neutral: bool = False
    tournament_game: bool = False
    replaces: Ref | None = None
    # Among the games of its instant, a replacement stands where the first game of its line stood.
    order: Annotated[Position | None, FILLED_IN] = field(default=None, name="place")


def plain_fields() -> tuple[Field, ...]:
    """The fields of a game that a sender gives as one value under the field's own name, such as `neutral`.

    Imports, tables, histories and forecasts take these from here, so a new one needs only its line in `Game`.
    """
    return tuple(
        declared
        for declared in fields_of(Game)
        if declared.name not in Dated.__struct_fields__
        and declared.container is None
        and declared.kind is not Ref
        and declared.sent.path is None
        and FILLED_IN not in declared.marks
    )


class Opening(Dated, Generic[Ref]):
    """Sets a standing, as if the player had last played on that day."""

    topic: ClassVar[str] = "opening"
    sender: ClassVar[Sender] = "admin"

    pool: NeededPool = ""
    player: Ref
    rating: Rating
    category: Id | None = None
    deviation: Deviation = 100.0
    volatility: Annotated[float, Meta(ge=0.0001, le=1)] | None = None
    games: Count = 0
    peak: Rating | None = None
    reset: bool = False


class Adjustment(Dated, Generic[Ref]):
    """A penalty or a bonus, which adds points to one standing and is no game."""

    topic: ClassVar[str] = "adjustment"
    sender: ClassVar[Sender] = "admin"

    pool: NeededPool = ""
    player: Ref
    points: Rating
    category: Id | None = None
    note: Note | None = None


class GuestLeft(Dated, Generic[Ref]):
    topic: ClassVar[str] = "guest_left"
    sender: ClassVar[Sender] = "service"

    player: Ref
