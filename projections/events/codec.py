"""From an event to its stored state, and back."""

from collections.abc import Iterable, Mapping
from functools import cache
from typing import Any, TypeVar

import msgspec
from msgspec.structs import replace

from projections.events.base import TOPICS, Event
from projections.events.fields import Position, Ref, fields_of

E = TypeVar("E", bound=Event)
ROW_FIELDS = Event.__struct_fields__

_ENCODER = msgspec.json.Encoder()


def state_text(event: Event) -> str:
    """As JSON, all that the event's row does not have in a column. Fields that have their default are left out."""
    return _ENCODER.encode(replace(event, position=0, recorded=0, by="", pool="", id=None)).decode()


def state_texts(events: Iterable[Event]) -> list[str]:
    """The same for many events that have nothing in a row's columns yet."""
    return _ENCODER.encode_lines(events).decode().split("\n")[:-1]


def event_from(topic: str, values: Mapping[str, Any]) -> Event:
    """A stored event from its state and its row's columns. Raises ValueError for what cannot have been stored."""
    if topic not in TOPICS:
        raise ValueError(f"unknown type {topic!r}")
    event: Event = msgspec.convert(values, _stored_type(topic))
    seats = len(getattr(event, "players", ()))
    for name in seat_fields(type(event)):
        if (values_of_seats := getattr(event, name)) is not None and len(values_of_seats) != seats:
            raise ValueError(f"{name} does not have a value for each seat")
    return event


def events_in(kind: type[E], states: bytes) -> list[E]:
    """Many stored events of one type, from a line of JSON for each. They lack the row's columns."""
    found: list[E] = msgspec.json.Decoder(_stored_type(kind.topic)).decode_lines(states)
    return found


def command_from(kind: type[E], values: Mapping[str, Any]) -> E:
    """An event that still has ids where the log will have numbers. Raises msgspec.ValidationError."""
    command: E = msgspec.convert(values, command_type(kind))
    return command


def command_type(kind: type[Event]) -> Any:
    return _with_refs(kind, str)


@cache
def _stored_type(topic: str) -> Any:
    return _with_refs(TOPICS[topic], Position)


@cache
def _with_refs(kind: Any, ref: Any) -> Any:
    return kind[ref] if getattr(kind, "__parameters__", ()) else kind


@cache
def seat_fields(kind: type[Event]) -> tuple[str, ...]:
    """The fields that have a value for each of the event's players."""
    return tuple(field.name for field in fields_of(kind) if field.container is tuple and field.sent.path)


def players_in(event: Event) -> list[Any]:
    """All whom the event names: by number, or in a command by id."""
    players: list[Any] = []
    for name, is_many in player_fields(type(event)):
        if is_many:
            players += getattr(event, name)
        else:
            players.append(getattr(event, name))
    return players


@cache
def player_fields(kind: type[Event]) -> tuple[tuple[str, bool], ...]:
    """The fields that name players, each with whether it is a tuple."""
    refs = (field for field in fields_of(kind) if field.kind is Ref and field.name != "replaces")
    return tuple((field.name, field.container is tuple) for field in refs)
