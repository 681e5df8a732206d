"""The stored events. docs/format.md describes each field.

Players are numbers, counted from 1. A moment is microseconds since 1970 in UTC, and a day is days since 1970-01-01 on
the ledger's calendar. Both are stored, so a later change to the world's time zones cannot change a rating.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, TypeVar, dataclass_transform, get_args

FORMAT_VERSION = 1

Category = Literal["bullet", "blitz", "rapid", "classical", "correspondence"]
Format = Literal["5min", "10min", "15min", "30min", "marathon", "free"]
Reason = Literal["cheating", "abuse", "underage"]
CATEGORIES: tuple[Category, ...] = get_args(Category)
FORMATS: tuple[Format, ...] = get_args(Format)
REASONS: tuple[Reason, ...] = get_args(Reason)

T = TypeVar("T")


@dataclass_transform(kw_only_default=True, frozen_default=True)
def stored(kind: type[T]) -> type[T]:
    return dataclass(frozen=True, kw_only=True)(kind)


@stored
class Event:
    position: int
    recorded: int
    by: str
    pool: str = ""
    id: str | None = None


@stored
class Dated(Event):
    at: int
    day: int
    undated: bool = False


@stored
class Genesis(Event):
    format: int
    timezone: str


@stored
class Player(Event):
    player: int
    commitment: str
    guest: bool = False


@stored
class Rename(Event):
    player: int
    commitment: str


@stored
class Erase(Event):
    players: Sequence[int]


@stored
class Tick(Event):
    day: int


@stored
class Seal(Event):
    covers: int
    day: int | None
    digest: str


@stored
class NewPool(Event):
    system: str
    params: Mapping[str, float]


@stored
class RulesChange(Dated):
    params: Mapping[str, float]
    note: str | None = None


@stored
class Opening(Dated):
    player: int
    rating: float
    category: Category | None = None
    deviation: float
    volatility: float | None = None
    games: int
    peak: float | None = None
    reset: bool = False


@stored
class Game(Dated):
    players: Sequence[int]
    scores: Sequence[float]
    computers: Sequence[bool] | None = None
    base: float | None = None
    increment: float | None = None
    days: float | None = None
    category: Category | None = None
    variant: str | None = None
    unrated: bool = False
    neutral: bool = False
    tournament_game: bool = False
    replaces: int | None = None
    place: int | None = None


@stored
class Tally(Dated):
    tournament: str
    played: str
    players: Sequence[int]
    moves: Sequence[str]


@stored
class Tournament(Dated):
    format: Format
    players: Sequence[int]
    wins: Sequence[int]
    draws: Sequence[int]
    losses: Sequence[int]
    votes: Sequence[int | None]
    agreements: Sequence[float | None]
    top_ups: Sequence[int]


@stored
class GuestLeft(Dated):
    player: int


@stored
class Verdict(Event):
    note: str | None = None


@stored
class Ban(Verdict):
    player: int
    reason: Reason
    since: int | None = None
    keep_wins: bool = False


@stored
class Unban(Verdict):
    player: int


@stored
class Strike(Verdict):
    """A verdict on the positions `first` to `last`: one event, or a run of a batch's."""

    first: int
    last: int


@stored
class Void(Strike):
    pass


@stored
class Unvoid(Strike):
    pass


@stored
class Merge(Verdict):
    player: int
    into: int


@stored
class Unmerge(Verdict):
    player: int


TOPICS: dict[str, type[Event]] = {
    "ledger": Genesis,
    "player": Player,
    "rename": Rename,
    "erase": Erase,
    "tick": Tick,
    "seal": Seal,
    "pool": NewPool,
    "rules": RulesChange,
    "opening": Opening,
    "game": Game,
    "tally": Tally,
    "tournament": Tournament,
    "guest_left": GuestLeft,
    "ban": Ban,
    "unban": Unban,
    "void": Void,
    "unvoid": Unvoid,
    "merge": Merge,
    "unmerge": Unmerge,
}
TOPIC_OF = {kind: topic for topic, kind in TOPICS.items()}


def players_in(event: Event) -> list[int]:
    return [
        *getattr(event, "players", ()),
        *(getattr(event, name) for name in ("player", "into") if hasattr(event, name)),
    ]
