"""From JSON as it is sent to a command: a typed event that still has ids where the log will have numbers.

Every check here is of form, and comes from the event's declaration. A refusal names the field as it was sent.
"""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import tzinfo
from functools import cache
from typing import Any, NoReturn

import msgspec
from msgspec.structs import replace

from ledger.admission.text import clean_id, clean_time
from projections import events
from projections.days import day_of, moment_of
from projections.errors import Problem, Refused, suggest
from projections.events.codec import command_from
from projections.events.fields import FILLED_IN, ID, TIME, Field, Ref, fields_of

SENDABLE = {topic: kind for topic, kind in events.TOPICS.items() if kind.sender != "ledger"}
JSON_OBJECT = (dict, Mapping)  # the test for a Mapping alone is slow
_PLACE_OF_ERROR = re.compile(r"at `\$\.(\w+)(?:\[(\d+)\])?")


def refuse(field: str | None, cause: str) -> NoReturn:
    raise Refused(Problem(cause, field))


@dataclass(frozen=True)
class Clock:
    """The time of a write and the ledger's zone, so that nothing here reads a clock."""

    now: int
    zone: tzinfo


def read_command(sent: Any, clock: Clock) -> events.Event:
    if not isinstance(sent, JSON_OBJECT):
        refuse(None, "an event must be a JSON object, and each must be on a line of its own")
    if (topic := sent.get("type")) is None:
        refuse("type", "is missing")
    if not isinstance(topic, str) or topic not in SENDABLE:
        refuse("type", f"unknown type {str(topic)[:40]!r}{suggest(str(topic)[:40], SENDABLE)}")
    return _tidied(form_of(SENDABLE[topic]).read(sent, clock))


def read_declared(kind: type[events.Event], values: dict[str, Any]) -> events.Event:
    """A command from values that are named as its class names them, `day` included."""
    form = form_of(kind)
    for name, value in values.items():
        if (field := form.fields.get(name)) and _is_id(field):
            values[name] = _column(field, value) if field.container else _id(name, value)
    return _tidied(form.command(values))


class Form:
    """How one type of event is sent."""

    def __init__(self, kind: type[events.Event]) -> None:
        self.kind = kind
        self.fields = {field.name: field for field in fields_of(kind) if FILLED_IN not in field.marks}
        # For each key of the JSON object: its shape, such as `[].`, and the fields within it.
        self.parts: dict[str, tuple[str, dict[str, Field]]] = {}
        for field in self.fields.values():
            outer, shape, inner = field.place
            self.parts.setdefault(outer, (shape, {}))[1][inner] = field
        self.required = list(dict.fromkeys(field.place[0] for field in self.fields.values() if field.is_required))
        self._keys = {"type", *self.parts}

    def read(self, sent: Mapping[str, Any], clock: Clock) -> events.Event:
        _refuse_unknown(sent, self._keys, "")  # first, since a misspelling is also why another field is missing
        for outer in self.required:
            if sent.get(outer) is None:
                refuse(outer, "is missing")
        values: dict[str, Any] = {}
        for outer, value in sent.items():
            if value is not None and outer != "type":
                shape, fields = self.parts[outer]
                _READERS[shape](outer, value, fields, values, clock)
        if issubclass(self.kind, events.Dated):
            if "at" not in values:
                values["at"], values["undated"] = clock.now, True
            values["day"] = day_of(values["at"], clock.zone)
        return self.command(values)

    def command(self, values: dict[str, Any]) -> events.Event:
        try:
            return command_from(self.kind, values)
        except msgspec.ValidationError as error:
            self._explain(error, values)

    def _explain(self, error: msgspec.ValidationError, values: dict[str, Any]) -> NoReturn:
        found = _PLACE_OF_ERROR.search(str(error))
        if not found or found[1] not in self.fields:
            refuse(None, str(error))
        field = self.fields[found[1]]
        index = int(found[2] or 0)
        place = _path(field, index)
        value = values[field.name]
        if field.container is tuple:
            value = value[index]
        elif field.container is dict:
            key, value = next(((k, v) for k, v in value.items() if fault_of(field, v)), next(iter(value.items())))
            place = f"{place}.{key}"
        refuse(place, fault_of(field, value) or str(error))


def _read_plain(outer: str, value: Any, fields: dict[str, Field], values: dict[str, Any], clock: Clock) -> None:
    field = fields[""]
    if field.container is dict:
        _check_size(outer, _object(outer, value), field)
        value = {_id(outer, key): own for key, own in value.items()}
    elif field.container is tuple:
        _check_size(outer, _array(outer, value), field)
        value = [_id(f"{outer}[{index}]", own) for index, own in enumerate(value)]
    elif TIME in field.marks:
        value = _moment(outer, value, clock)
    elif _is_id(field):
        value = _id(outer, value)
    elif field.sent.negated and isinstance(value, bool):
        value = not value
    values[field.name] = value


def _read_object(outer: str, value: Any, fields: dict[str, Field], values: dict[str, Any], clock: Clock) -> None:
    _refuse_unknown(_object(outer, value), fields.keys(), f"{outer}.")
    values.update((fields[inner].name, own) for inner, own in value.items() if own is not None)


def _read_pairs(outer: str, value: Any, fields: dict[str, Field], values: dict[str, Any], clock: Clock) -> None:
    _check_size(outer, _object(outer, value), fields["keys"])
    values[fields["keys"].name] = [_id(outer, key) for key in value]
    values[fields["values"].name] = [_id(outer, own) for own in value.values()]


def _read_seats(outer: str, seats: Any, fields: dict[str, Field], values: dict[str, Any], clock: Clock) -> None:
    _check_size(outer, _array(outer, seats), fields["id"])
    used: set[str] = set()
    for index, seat in enumerate(seats):
        if type(seat) is not dict or not seat.keys() <= fields.keys():
            _refuse_unknown(_object(f"{outer}[{index}]", seat), fields.keys(), f"{outer}[{index}].")
        used.update(seat)
    for inner, field in fields.items():
        if inner in used or field.default is not None:
            values[field.name] = _column(field, [seat.get(inner) for seat in seats])


def _column(field: Field, given: list[Any]) -> list[Any] | None:
    """One field's values in all seats, or None if the field is optional and no seat gives it."""
    if None in given:
        given = [field.sent.absent if value is None else value for value in given]
    if field.default is None and all(value is field.sent.absent for value in given):
        return None
    if _is_id(field):
        for index, value in enumerate(given):
            try:
                given[index] = None if value is None else clean_id(value)
            except ValueError as error:
                refuse(_path(field, index), str(error))
    return given


_READERS = {"": _read_plain, ".": _read_object, "{}.": _read_pairs, "[].": _read_seats}


@cache
def form_of(kind: type[events.Event]) -> Form:
    return Form(kind)


def _tidied(command: events.Event) -> events.Event:
    """One spelling for each meaning, so that a retry equals what was stored."""
    if isinstance(command, events.Game):
        if command.variant and command.variant.casefold() == "standard":
            command = replace(command, variant=None)
        if command.base is not None and command.increment is None:
            command = replace(command, increment=0.0)
        elif command.days and command.increment == 0:
            command = replace(command, increment=None)
    elif isinstance(command, events.Opening) and command.peak == 0:
        command = replace(command, peak=None)
    elif isinstance(command, events.NewPool) and not command.contexts:
        command = replace(command, contexts=None)
    elif isinstance(command, events.Noted | events.RulesChange | events.Adjustment) and command.note == "":
        command = replace(command, note=None)
    return command


def _is_id(field: Field) -> bool:
    return field.kind is Ref or ID in field.marks


def _id(place: str, value: object) -> str:
    try:
        return clean_id(value)
    except ValueError as error:
        refuse(place, str(error))


def moment_from(value: object, clock: Clock) -> int:
    """A time with no offset is local. In an hour that comes twice, it is the first. Raises ValueError."""
    when = clean_time(value)
    return moment_of(when if when.tzinfo else when.replace(tzinfo=clock.zone))


def _moment(place: str, value: object, clock: Clock) -> int:
    try:
        return moment_from(value, clock)
    except ValueError as error:
        refuse(place, str(error))


def _object(place: str, value: Any) -> Mapping[Any, Any]:
    if not isinstance(value, JSON_OBJECT):
        refuse(place, "must be a JSON object")
    return value


def _array(place: str, value: Any) -> Sequence[Any]:
    if not isinstance(value, list | tuple):
        refuse(place, "must be an array")
    return value


def _refuse_unknown(sent: Mapping[Any, Any], known: Any, prefix: str) -> None:
    for key in sent:
        if key not in known:
            refuse(f"{prefix}{str(key)[:60]}", f"unknown field{suggest(str(key)[:60], sorted(known))}")


def _check_size(place: str, values: Any, field: Field) -> None:
    if len(values) < (field.size.min_length or 0):
        refuse(place, f"needs at least {field.size.min_length}")
    if field.size.max_length and len(values) > field.size.max_length:
        refuse(place, f"may have at most {field.size.max_length:,}")


def _path(field: Field, index: int) -> str:
    outer, shape, inner = field.place
    return {"[].": f"{outer}[{index}].{inner}", ".": f"{outer}.{inner}"}.get(shape, outer)


def fault_of(field: Field, value: Any) -> str | None:
    """Says in words why the codec refused a value."""
    limits = field.limits
    if value is None:
        return "is missing"
    if field.choices:
        return f"must be {', '.join(map(repr, field.choices[:-1]))} or {field.choices[-1]!r}"
    if field.kind is bool:
        return "must be true or false"
    if field.kind is str:
        return f"must be text of at most {limits.max_length:,} characters"
    if type(value) not in (int, field.kind) or not -math.inf < value < math.inf:
        return "must be a whole number" if field.kind is int else "must be a finite number"
    if limits.gt is not None and not limits.gt < value <= (limits.le or math.inf):
        return f"must be over {limits.gt:g} and at most {limits.le:g}"
    if limits.ge is not None and not limits.ge <= value <= (limits.le or math.inf):
        return f"must be from {limits.ge:,.10g} to {limits.le:,.16g}"
    return None
