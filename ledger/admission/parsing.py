"""From JSON to checked wire events, with refusals that name the line, the field and the cause."""

from collections.abc import Iterable, Iterator, Sequence
from typing import IO, Any, get_args, get_type_hints

from pydantic import TypeAdapter, ValidationError
from pydantic_core import ErrorDetails, from_json

from ledger.admission import wire
from projections.errors import Problem, Refused, suggest

MAX_PROBLEMS = 20
MAX_LINE_BYTES = 32 * 1024 * 1024
Event = dict[str, Any]

_EVENTS: TypeAdapter[list[Any]] = TypeAdapter(list[wire.WireEvent])
_SHAPES = {
    name: shape for shape in get_args(get_args(wire.WireEvent)[0]) for name in get_args(get_type_hints(shape)["type"])
}
_PARTS: dict[tuple[object, object], Any] = {
    ("game", "players"): wire.Seat,
    ("game", "clock"): wire.Clock,
    ("tournament", "players"): wire.Entrant,
}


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
        for number, line in enumerate(iter(lambda: self._file.readline(MAX_LINE_BYTES + 1), b""), 1):
            if len(line) > MAX_LINE_BYTES:
                raise UnreadableLine(Problem(f"longer than {MAX_LINE_BYTES >> 20} MiB", line=number))
            if not (text := (line.removeprefix(b"\xef\xbb\xbf")).strip()):
                self._blank_lines.append(number)
                continue
            try:
                yield parse_json(text, number)
            except Refused as refusal:
                raise UnreadableLine(*refusal.problems) from None

    def line_of(self, event: int) -> int:
        for blank in self._blank_lines:
            event += blank <= event
        return event


class UnreadableLine(Refused):
    """Its problem has the file's line, not an event's place."""


def checked(events: Sequence[Any], first_line: int) -> list[Event]:
    try:
        return _EVENTS.validate_python(events)
    except ValidationError as error:
        # An unknown field comes first: a misspelling is also why another is missing.
        details = sorted(error.errors(include_url=False), key=lambda e: (e["loc"][0], e["type"] != "extra_forbidden"))
        raise Refused(*(_problem(detail, first_line) for detail in details[:MAX_PROBLEMS])) from None


def _problem(detail: ErrorDetails, first_line: int) -> Problem:
    index, *place = detail["loc"]
    line, context = first_line + int(index), detail.get("ctx", {})
    if not place:
        if detail["type"] == "union_tag_invalid":
            kind = str(context["tag"])[:40]
            return Problem(f"unknown type {kind!r}{suggest(kind, _SHAPES)}", "type", line)
        if isinstance(detail["input"], dict):
            return Problem("is missing", "type", line)
        return Problem("an event must be a JSON object, and each must be on a line of its own", line=line)
    topic, *path = place
    field = "".join(f"[{part}]" if isinstance(part, int) else f".{part[:60]}" for part in path if part != "[key]")
    match detail["type"]:
        case "extra_forbidden":
            shape = _PARTS[topic, path[0]] if len(path) > 1 else _SHAPES[str(topic)]
            cause = f"unknown field{suggest(str(path[-1])[:60], shape.__annotations__)}"
        case "missing":
            cause = "is missing"
        case "value_error":
            cause = str(context["error"])
        case "float_type" | "finite_number":
            cause = "must be a finite number"
        case "too_short":
            cause = f"needs at least {context['min_length']}"
        case "too_long":
            cause = f"may have at most {context['max_length']:,}"
        case _:
            cause = detail["msg"].replace("Input should", "must").replace("String should", "must")
    return Problem(cause, field.removeprefix("."), line)
