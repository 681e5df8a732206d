"""Writes ledger/inputs.py from the events' declarations. A type checker needs the types spelt out in source."""

import subprocess
import sys
from pathlib import Path

from ledger.admission.commands import SENDABLE, Form, form_of
from projections.events.fields import ID, TIME, Field, Ref

MODULE = Path(__file__).parents[1] / "ledger/inputs.py"
_HEAD = '''"""The events as they are sent, typed so that a checker catches a misspelt field. Each is a plain dict.

`make docs` writes this file from the declarations in projections/events/. Do not edit it.
"""

from collections.abc import Mapping, Sequence
from datetime import date
from typing import Literal, Required, TypedDict

Id = str | int
Time = str | date  # ISO 8601, a date or a datetime
'''


def source() -> str:
    classes = [text for kind in SENDABLE.values() for text in _classes(form_of(kind))]
    union = " | ".join(kind.__name__ for kind in SENDABLE.values())
    text = "\n".join([_HEAD, *classes, f"Event = {union}"])
    formatter = [sys.executable, "-m", "ruff", "format", "--stdin-filename", str(MODULE)]
    return subprocess.run(formatter, input=text, capture_output=True, text=True, check=True).stdout


def _classes(form: Form) -> list[str]:
    """The event's class, after those of the objects in it."""
    name = form.kind.__name__
    classes = []
    members = {"type": f"Literal[{form.kind.topic!r}]"}
    for outer, (shape, fields) in form.parts.items():
        types = {inner: _type(field) for inner, field in fields.items()}
        if shape == "[].":
            classes.append(_class(f"{name}Seat", types, required=["id"]))
            members[outer] = f"Sequence[{name}Seat]"
        elif shape == ".":
            classes.append(_class(f"{name}{outer.title()}", types, required=[]))
            members[outer] = f"{name}{outer.title()}"
        elif shape == "{}.":
            members[outer] = f"Mapping[str, {types['values']}]"
        else:
            containers: dict[type | None, str] = {dict: "Mapping[str, {}]", tuple: "Sequence[{}]", None: "{}"}
            members[outer] = containers[fields[""].container].format(types[""])
    return [*classes, _class(name, members, required=["type", *form.required])]


def _class(name: str, members: dict[str, str], required: list[str]) -> str:
    """A member that may be left out may also be None."""
    lines = [
        f"{key}: Required[{kind}]" if key in required else f"{key}: {kind} | None" for key, kind in members.items()
    ]
    return "\n    ".join([f"class {name}(TypedDict, total=False):", *lines])


def _type(field: Field) -> str:
    if TIME in field.marks:
        return "Time"
    if field.kind is Ref or ID in field.marks:
        return "Id"
    return f"Literal{list(field.choices)}" if field.choices else str(field.kind.__name__)


if __name__ == "__main__":
    MODULE.write_text(source(), encoding="utf-8")
