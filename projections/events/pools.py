"""Events that say how a pool is rated."""

from typing import Annotated, ClassVar

from msgspec import Meta

from projections.events.base import Dated, Event, NeededPool, Noted, Sender
from projections.events.fields import FILLED_IN, Count, Deviation, Id, Note, Number, Rating

Params = Annotated[dict[str, Number], Meta(max_length=100)]
Tiers = Annotated[dict[str, Rating], Meta(max_length=100)]  # each tier's name, and the rating at which it begins
MAX_CONTEXTS = 32
Contexts = Annotated[tuple[Id, ...], Meta(max_length=MAX_CONTEXTS)]  # those in which players have ratings of their own
# A pool's record of a plug-in: the package, as pip would be asked for it, and the version of its rules.
OfPlugin = Annotated[str | None, FILLED_IN]


class NewPool(Event):
    """It is stored with every parameter, so that a later release with other defaults cannot change the pool."""

    topic: ClassVar[str] = "pool"
    sender: ClassVar[Sender] = "admin"

    pool: NeededPool = ""
    system: Id
    params: Params = {}  # noqa: RUF012
    tiers: Tiers | None = None
    contexts: Contexts | None = None
    package: OfPlugin = None
    version: OfPlugin = None


class RulesChange(Dated):
    topic: ClassVar[str] = "rules"
    sender: ClassVar[Sender] = "admin"

    pool: NeededPool = ""
    params: Params = {}  # noqa: RUF012
    tiers: Tiers | None = None
    note: Note | None = None
    upgrade: Annotated[bool, FILLED_IN] = False  # the ledger made it, on its way to a new format


class Season(Dated):
    """Begins a season, and ends the one before."""

    topic: ClassVar[str] = "season"
    sender: ClassVar[Sender] = "admin"

    pool: NeededPool = ""
    name: Id
    keep: Annotated[float, Meta(ge=0, le=1)] = 1.0  # how much of a rating's distance from the start remains
    deviation: Deviation | None = None  # lower deviations rise to this
    placements: Count = 1  # the games in it that it takes to be listed
    scheduled: Annotated[bool, FILLED_IN] = False  # it was still to come when it was recorded, so it moves no day


class FirstSeason(Event):
    """Names the time before any season began."""

    topic: ClassVar[str] = "first_season"
    sender: ClassVar[Sender] = "admin"

    pool: NeededPool = ""
    name: Id


class Rerate(Noted):
    """Rates a pool's whole history anew, as a what-if does."""

    topic: ClassVar[str] = "rerate"

    pool: NeededPool = ""
    system: Id | None = None
    params: Params = {}  # noqa: RUF012
    contexts: Contexts | None = None  # None keeps those that the pool has
    package: OfPlugin = None
    version: OfPlugin = None
