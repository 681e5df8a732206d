"""The words in which events are declared: kinds of value, and how a field is sent."""

import sys
from dataclasses import dataclass
from functools import cache
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

import msgspec
from msgspec import Meta
from typing_extensions import TypeVar

from projections.days import DAY
from projections.lazy import lazy

MAX_ID_LENGTH = 200
MAX_NOTE_LENGTH = 2_000
MAX_RATING = 1_000_000
MAX_SEATS = 1_000
MAX_POSITION = 2**53  # what JSON holds exactly
FIRST_DAY, LAST_DAY = -100_000, 2_600_000  # around the years that can be sent, and within those that Python has

# A player or another event. A sender gives its id, and the log holds its number: `Game[str]` becomes `Game[int]`.
Ref = TypeVar("Ref", default=int)


@dataclass(frozen=True)
class Sent:
    """Where a sender's JSON has a field, if not under the field's own name."""

    path: str | None = None  # `clock.base`; in each seat, `players[].score`; in an object, `votes{}.keys`
    absent: Any = None  # the value for a seat that leaves it out
    negated: bool = False
    required: bool = False  # although the field has a default


@dataclass(frozen=True)
class Column:
    """The NumPy type of a field in a timeline, if not the usual one."""

    dtype: str


FILLED_IN = "the ledger fills it in, and nobody sends it"
NOT_STORED = "it is sent, but kept out of the chain"
ID = "an id: a whole number stands for its digits, and Unicode is normalised"
TIME = "a moment, which is sent as ISO 8601"

Id = Annotated[str, ID]
Note = Annotated[str, Meta(max_length=MAX_NOTE_LENGTH)]
Number = Annotated[float, Meta(ge=-sys.float_info.max, le=sys.float_info.max)]
Count = Annotated[int, Meta(ge=0, le=100_000_000)]
Position = Annotated[int, Meta(ge=1, le=MAX_POSITION)]
Rating = Annotated[float, Meta(ge=-MAX_RATING, le=MAX_RATING)]
Deviation = Annotated[float, Meta(ge=1, le=1000)]
Moment = Annotated[int, Meta(ge=FIRST_DAY * DAY, le=LAST_DAY * DAY), TIME]  # microseconds since 1970, in UTC
Day = Annotated[int, Meta(ge=FIRST_DAY, le=LAST_DAY)]  # since 1970-01-01, on the ledger's calendar


@dataclass(frozen=True)
class Field:
    """All that a declaration says of one field."""

    name: str
    stored_as: str
    default: Any  # msgspec.NODEFAULT if it has none
    container: type | None  # tuple or dict
    kind: Any  # of one value: bool, int, float, str or Ref
    choices: tuple[str, ...]
    limits: Meta  # on one value
    size: Meta  # of the container
    marks: tuple[Any, ...]

    @lazy
    def sent(self) -> Sent:
        return next((mark for mark in self.marks if isinstance(mark, Sent)), Sent())

    @lazy
    def place(self) -> tuple[str, str, str]:
        """Its path in three parts, such as `players`, `[].` and `score`. A plain field has only the first."""
        path = self.sent.path or self.name
        for form in ("[].", "{}.", "."):
            if form in path:
                return path.partition(form)
        return path, "", ""

    @lazy
    def is_required(self) -> bool:
        return self.sent.required or (self.default is msgspec.NODEFAULT and TIME not in self.marks)


@cache
def fields_of(event: type[msgspec.Struct]) -> tuple[Field, ...]:
    return tuple(_field(declared) for declared in msgspec.structs.fields(event))


def _field(declared: msgspec.structs.FieldInfo) -> Field:
    kind, marks = _unwrapped(declared.type)
    container = None
    size = Meta()
    own_marks = marks
    if get_origin(kind) in (tuple, dict):
        container = get_origin(kind)
        size = _limits(marks)
        kind, own_marks = _unwrapped(get_args(kind)[0 if container is tuple else 1])
    choices = get_args(kind) if get_origin(kind) is Literal else ()
    return Field(
        name=declared.name,
        stored_as=declared.encode_name,
        default=declared.default if declared.default_factory is msgspec.NODEFAULT else declared.default_factory(),
        container=container,
        kind=str if choices else kind,
        choices=choices,
        limits=_limits(own_marks),
        size=size,
        marks=(*marks, *own_marks),
    )


def _unwrapped(hint: Any) -> tuple[Any, tuple[Any, ...]]:
    """A type without its `| None` and its annotations, and those annotations."""
    if get_origin(hint) is Annotated:
        kind, marks = _unwrapped(get_args(hint)[0])
        return kind, (*marks, *get_args(hint)[1:])
    if get_origin(hint) in (Union, UnionType):
        (kind,) = (member for member in get_args(hint) if member is not NoneType)
        return _unwrapped(kind)
    return hint, ()


def _limits(marks: tuple[Any, ...]) -> Meta:
    return next((mark for mark in marks if isinstance(mark, Meta)), Meta())
