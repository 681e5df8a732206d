"""A long answer as a short table, at a prompt and in a notebook."""

from dataclasses import fields
from datetime import date, datetime
from html import escape
from itertools import chain
from typing import Any

MOST_ROWS = 10
_WIDEST_CELL = 40


class Printed:
    """For a dataclass with `rows`, declared with `repr=False`. It prints its plain fields, and its first rows."""

    __slots__ = ()

    def __repr__(self) -> str:
        title, table, rest = _parts(self)
        widths = [max(map(len, column)) for column in zip(*table, strict=True)]
        lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in table]
        return "\n".join([title, *lines, *rest])

    def _repr_html_(self) -> str:
        title, table, rest = _parts(self)
        rows = [_html_row("th" if number == 0 else "td", row) for number, row in enumerate(table)]
        notes = [f"<p>{escape(line)}</p>" for line in rest]
        return "".join([f"<p>{escape(title)}</p><table>", *rows, "</table>", *notes])


def _parts(answer: Any) -> tuple[str, list[list[str]], list[str]]:
    """The title; the header and the first rows, without the empty columns; and a line on the rows left out."""
    facts = [f"{name}={_text(value)}" for name, value in _values(answer).items() if _is_plain(value)]
    rows = [_values(row) for row in answer.rows[:MOST_ROWS]]
    kept = []
    for name in dict.fromkeys(chain.from_iterable(rows)):
        if any(cells := [_cell(row.get(name)) for row in rows]):
            kept.append([name, *cells])
    left_out = len(answer.rows) - len(rows)
    return (
        f"{type(answer).__name__}({', '.join(facts)})",
        [list(row) for row in zip(*kept, strict=True)],
        [f"… and {left_out:,} more in .rows"] if left_out else [],
    )


def _values(item: Any) -> dict[str, Any]:
    return item if isinstance(item, dict) else {field.name: getattr(item, field.name) for field in fields(item)}


def _is_plain(value: object) -> bool:
    return isinstance(value, str | int | float | date) and value is not False


def _cell(value: object) -> str:
    items = value if isinstance(value, list) else [value]
    text = ", ".join(_text(item) for item in items if _is_plain(item))
    return text if len(text) <= _WIDEST_CELL else text[: _WIDEST_CELL - 1] + "…"


def _text(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.2f}"
    text = f"{value:%Y-%m-%d %H:%M}" if isinstance(value, datetime) else str(value)
    return text if text.isprintable() else repr(text)


def _html_row(tag: str, cells: list[str]) -> str:
    return "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells) + "</tr>"
