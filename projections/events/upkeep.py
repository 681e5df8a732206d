"""The ledger's record of itself: its settings, its calendar, its players' names, and its imports."""

import re
from typing import Annotated, ClassVar, Generic

from msgspec import Meta

from projections.events.base import Event, Sender
from projections.events.fields import FILLED_IN, NOT_STORED, Day, Id, Moment, Position, Ref, Sent

COLOUR = re.compile("#[0-9a-fA-F]{6}")


class Settings(Event):
    """The first event. It comes again when the ledger is upgraded, or its time zone is set."""

    topic: ClassVar[str] = "ledger"

    format: Position
    timezone: str


class Club(Event):
    """How the pages present the club. What is left out stays as it was, and "" removes it."""

    topic: ClassVar[str] = "club"
    sender: ClassVar[Sender] = "admin"

    name: Annotated[str, Meta(max_length=60)] | None = None
    tagline: Annotated[str, Meta(max_length=200)] | None = None
    colour: Annotated[str, Meta(max_length=40)] | None = None  # one that COLOUR matches

    @property
    def given(self) -> dict[str, str]:
        fields = {"name": self.name, "tagline": self.tagline, "colour": self.colour}
        return {field: text for field, text in fields.items() if text is not None}


class Tick(Event):
    topic: ClassVar[str] = "tick"

    day: Day


class Seal(Event):
    """A digest of all ratings at the end of `day`, from the events up to the position `covers`."""

    topic: ClassVar[str] = "seal"

    covers: Position
    day: Day | None
    digest: str


class ClockRepair(Event):
    """The events from `first` on were recorded by a clock that was ahead. The ticks after `day` are taken back."""

    topic: ClassVar[str] = "clock"

    first: Position
    day: Day


class Naming(Event):
    """The name is kept beside the log, where it can be erased. The chain has only a salted hash of it."""

    name: Annotated[Id, NOT_STORED, Sent(required=True)] = ""
    commitment: Annotated[str, FILLED_IN] = ""


class Player(Naming, Generic[Ref]):
    """A first appearance. Players are numbered from 1."""

    topic: ClassVar[str] = "player"

    player: Ref
    guest: bool = False
    per_pool: bool = False  # a limited key enrolled them, so a `Guest` event may make them a guest in single pools


class Guest(Event, Generic[Ref]):
    """The player is a guest in this pool alone."""

    topic: ClassVar[str] = "guest"

    player: Ref


class Rename(Naming, Generic[Ref]):
    """A new id for a player. The old one stays as an alias."""

    topic: ClassVar[str] = "rename"

    player: Ref


class DisplayName(Naming, Generic[Ref]):
    """The name that is shown beside a player's id. It need not be unique."""

    topic: ClassVar[str] = "name"
    sender: ClassVar[Sender] = "service"

    player: Ref


class Erase(Event, Generic[Ref]):
    """Every name of these players is gone, and so are the names of the imports at the positions `imports`."""

    topic: ClassVar[str] = "erase"

    players: tuple[Ref, ...] = ()
    imports: tuple[Position, ...] = ()


class Import(Naming):
    """Begins what one file added to a pool. Its `name` is that of the file's source."""

    topic: ClassVar[str] = "import"

    digest: str  # of the file's bytes
    source: Position | None = None  # where this source begins in the log, unless that is here
    since: Moment | None = None  # the file's first result, as `until` is its last
    until: Moment | None = None
    # The games that this file shares with others, as runs of positions: each first one, and the one after the last.
    shares: tuple[Position, ...] = ()
    added: int = 0
    replaced: int = 0
    voided: int = 0
    restored: int = 0
    reading: dict[str, str] = {}  # noqa: RUF012  # a table's named columns and answers, which the next one like it takes
