"""From bytes to JSON, with refusals that name the line."""

from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator
from functools import partial
from typing import IO, Any

import msgspec
from pydantic_core import from_json

from projections.errors import Problem, Refused

MAX_LINE_BYTES = 32 * 1024 * 1024
_decode = msgspec.json.Decoder().decode


def parse_json(text: bytes, line: int | None = None) -> Any:
    """NaN is let through, so that its refusal can name the field. The parser refuses nesting past 200 levels."""
    try:
        return from_json(text, allow_inf_nan=True)
    except ValueError as error:
        cause = str(error).replace("at line 1 column", "at column") if line else str(error)
        raise Refused(Problem(f"not valid JSON: {cause}", line=line)) from None


class JsonLines(Iterable[Any]):
    """The events of a JSON Lines file. Blank lines are passed over, and `line_of` still finds each event's line."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._blank_lines: list[int] = []

    def __iter__(self) -> Iterator[Any]:
        for number, line in enumerate(iter(partial(self._file.readline, MAX_LINE_BYTES + 1), b""), 1):
            if len(line) > MAX_LINE_BYTES:
                raise UnreadableLine(Problem(f"longer than {MAX_LINE_BYTES >> 20} MiB", line=number))
            try:
                yield _decode(line)
            except (ValueError, RecursionError):
                if text := line.removeprefix(BOM_UTF8).strip():
                    yield _with_explanation(text, number)
                else:
                    self._blank_lines.append(number)

    def line_of(self, event: int) -> int:
        for blank in self._blank_lines:
            event += blank <= event
        return event


def _with_explanation(text: bytes, line: int) -> Any:
    """For a line that the quicker parser has refused."""
    try:
        return parse_json(text, line)
    except Refused as refusal:
        raise UnreadableLine(*refusal.problems) from None


class UnreadableLine(Refused):
    """Its problem has the file's line, not an event's place."""
