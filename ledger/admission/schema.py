"""The JSON Schema of the events as they are sent, from their declarations."""

from typing import Any

from ledger.admission.commands import SENDABLE, Form, form_of
from projections.events.fields import ID, MAX_ID_LENGTH, TIME, Field, Ref

Schema = dict[str, Any]
_ID = {"type": ["string", "integer"], "minLength": 1, "maxLength": MAX_ID_LENGTH}
_TIME = {"type": "string", "description": "ISO 8601", "examples": ["2026-03-01T18:00:00Z"]}
_TYPES = {bool: "boolean", int: "integer", float: "number", str: "string"}
_LIMITS = {"ge": "minimum", "gt": "exclusiveMinimum", "le": "maximum", "max_length": "maxLength"}


def event_schemas() -> dict[str, Schema]:
    """By a name such as `GameEvent`."""
    return {f"{kind.__name__}Event": _event(form_of(kind)) for kind in SENDABLE.values()}


def _event(form: Form) -> Schema:
    parts = {outer: _part(shape, fields) for outer, (shape, fields) in form.parts.items()}
    return _object({"type": {"const": form.kind.topic}} | parts, ["type", *form.required])


def _part(shape: str, fields: dict[str, Field]) -> Schema:
    first = next(iter(fields.values()))
    members = {inner: _value(field) for inner, field in fields.items()}
    if shape == "[].":
        size = {"minItems": first.size.min_length or 0, "maxItems": first.size.max_length}
        return {"type": "array", "items": _object(members, ["id"])} | size
    if shape == ".":
        return _object(members, [])
    if first.container is tuple and not shape:
        return {"type": "array", "items": members[""], "maxItems": first.size.max_length}
    if first.container:
        return {
            "type": "object",
            "additionalProperties": [*members.values()][-1],
            "maxProperties": first.size.max_length,
        }
    return members[""]


def _object(members: dict[str, Schema], required: list[str]) -> Schema:
    """A member that may be left out may also be null."""
    members = {name: own if name in required else {"anyOf": [own, {"type": "null"}]} for name, own in members.items()}
    return {"type": "object", "properties": members, "required": required, "additionalProperties": False}


def _value(field: Field) -> Schema:
    if TIME in field.marks:
        return _TIME
    if field.kind is Ref or ID in field.marks:
        return _ID
    if field.choices:
        return {"type": "string", "enum": list(field.choices)}
    limits = {keyword: getattr(field.limits, name) for name, keyword in _LIMITS.items()}
    return {"type": _TYPES[field.kind]} | {keyword: limit for keyword, limit in limits.items() if limit is not None}
