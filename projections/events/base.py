"""What all events have in common."""

from typing import Annotated, Any, ClassVar, Literal, dataclass_transform

import msgspec

from projections.events.fields import FILLED_IN, Day, Id, Moment, Note, Sent

FORMAT_VERSION = 3
STREAM = "ledger"
TOPICS: dict[str, type["Event"]] = {}

Sender = Literal["service", "admin", "ledger"]
NeededId = Annotated[Id | None, Sent(required=True)]
NeededPool = Annotated[Id, Sent(required=True)]


class _Declared(msgspec.StructMeta):
    """Gives every event the same options, and lists those that have a topic."""

    def __new__(mcs, name: str, bases: tuple[type, ...], body: dict[str, Any], **options: Any) -> Any:
        options |= {"frozen": True, "kw_only": True, "omit_defaults": True, "forbid_unknown_fields": True, "gc": False}
        kind: Any = super().__new__(mcs, name, bases, body, **options)
        if "topic" in body:
            TOPICS[body["topic"]] = kind
        return kind


@dataclass_transform(kw_only_default=True, frozen_default=True, field_specifiers=(msgspec.field,))
class Event(msgspec.Struct, metaclass=_Declared, frozen=True, kw_only=True):
    """These five fields are columns of the log's row. All others are its `state`."""

    topic: ClassVar[str]
    sender: ClassVar[Sender] = "ledger"  # the least role that may send it; the ledger's own cannot be sent

    position: Annotated[int, FILLED_IN] = 0
    recorded: Annotated[Moment, FILLED_IN] = 0
    by: Annotated[str, FILLED_IN] = ""
    pool: Annotated[str, FILLED_IN] = ""  # see `pool_name`
    id: Id | None = None

    # To `eventsourcing`, the log is one stream, and an event's version is its position.
    @property
    def originator_id(self) -> str:
        return STREAM

    @property
    def originator_version(self) -> int:
        return self.position


class Dated(Event):
    """The day is stored beside the moment, so that a change to the world's time zones cannot change a rating."""

    at: Moment
    day: Annotated[Day, FILLED_IN]
    undated: Annotated[bool, FILLED_IN] = False  # the sender gave no time


class Noted(Event):
    sender: ClassVar[Sender] = "admin"

    note: Note | None = None


def pool_key(name: str, suffix: object) -> str:
    """An event's `pool` where the name alone will not do. Ids are unique within a key, and no name holds a tab."""
    return f"{name}\t{suffix}"


def pool_name(key: str) -> str:
    """An event's `pool` is the pool's name, with a suffix if an undone pool had that name before."""
    return key.partition("\t")[0]
