"""Events that change what counts: bans, voids, merges, and taking things back."""

from typing import Annotated, ClassVar, Generic, Literal, get_args

from projections.events.base import Noted
from projections.events.fields import FILLED_IN, NOT_STORED, Id, Moment, Position, Ref

Reason = Literal["cheating", "abuse", "underage"]
REASONS: tuple[Reason, ...] = get_args(Reason)


class Verdict(Noted):
    pass


class Ban(Verdict, Generic[Ref]):
    topic: ClassVar[str] = "ban"

    player: Ref
    reason: Reason
    since: Moment | None = None
    keep_wins: bool = False
    refund: bool = False


class Unban(Verdict, Generic[Ref]):
    """Lifts a person's bans for one reason. One that is stored with no reason lifts them all."""

    topic: ClassVar[str] = "unban"

    player: Ref
    reason: Reason | None = None
    all: bool = False


class Clear(Verdict, Generic[Ref]):
    """An admin has looked, and found nothing. Only games that are played after it are evidence against the player."""

    topic: ClassVar[str] = "clear"

    player: Ref


class Strike(Verdict):
    """A verdict on the positions `first` to `last`. A sender names a `target` in a pool, or a `batch`'s position."""

    pool: Id = ""
    target: Annotated[Id | None, NOT_STORED] = None
    batch: Annotated[Position | None, NOT_STORED] = None
    first: Annotated[Position, FILLED_IN] = 0
    last: Annotated[Position, FILLED_IN] = 0


class Void(Strike):
    topic: ClassVar[str] = "void"

    whole: Annotated[bool, FILLED_IN] = False  # it also takes back the batch's replacements, voids and merges
    with_edits: bool = False  # it also strikes the later games that replaced the batch's
    edits: Annotated[tuple[Position, ...], FILLED_IN] = ()  # those games


class Unvoid(Strike):
    topic: ClassVar[str] = "unvoid"

    lifts: Annotated[Position | None, FILLED_IN] = None  # it takes back this void of a batch, and does no more


class Merge(Verdict, Generic[Ref]):
    topic: ClassVar[str] = "merge"

    player: Ref
    into: Ref


class Unmerge(Verdict, Generic[Ref]):
    topic: ClassVar[str] = "unmerge"

    player: Ref


class Undo(Verdict):
    topic: ClassVar[str] = "undo"

    target: Position
