"""How a question is declared. Its route, its command and who may ask it all follow from that one declaration.

A question is a function whose first parameter is Snapshots. Each parameter that is annotated with an Input is offered
on the command line and over HTTP, and so are the two kinds of time if it takes `**when`. The first paragraph of its
docstring is its help. It answers with a dataclass that has `rows`, with a list, or with a Report.

One that declares no route and no command is a part of a page or of a write. It is declared only to say who may ask it.
"""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, NamedTuple, TypeVar, Union, get_args, get_origin, get_type_hints

F = TypeVar("F", bound=Callable[..., Any])
Asker = Literal["public", "reader", "admin"]  # each may ask what those before it may
QuestionLane = Literal["read", "feed", "match", "table", "costly", "analysis", "desk"]  # see ledger/server/lanes.py
Method = Literal["GET", "POST"]
REQUIRED = inspect.Parameter.empty
_LANES_OF_THE_PRESENT = ("read", "match", "table")


@dataclass(frozen=True)
class Input:
    """Marks a parameter for the command line and HTTP. One with no default is an argument of the command."""

    help: str
    metavar: str | None = None
    example: Any = None
    flags: tuple[str, ...] = ()  # makes it an option with these names, such as "--from"
    is_argument: bool = False  # although it has a default
    query: str | None = None  # its name in a URL, if that is not its own
    least: float | None = None
    most: float | None = None
    read: Callable[[list[str]], Any] | None = None  # makes the value from repeated text, such as "k=24"
    is_local: bool = False  # not offered over HTTP, since its cost has no bound
    is_costly: bool = False  # giving it moves the question to the costly lane
    given_as: Any = None  # its type on the command line and in a URL, if its annotation allows more
    schema: Mapping[str, Any] | None = None  # its JSON Schema in a body, if its annotation says too little


@dataclass(frozen=True)
class TableColumn:
    """Marks a field of a row for the command's table, where its name and plain value would not do."""

    heading: str | None  # None leaves it out
    format: Callable[[Any], str] | None = None


class Parameter(NamedTuple):
    name: str
    type: Any  # as people give it: a time is text, and several of anything are a list of text
    default: Any  # REQUIRED; or None wherever leaving it out means the function's own default
    about: Input


@dataclass(frozen=True)
class DeclaredQuestion:
    function: Callable[..., Any]
    role: Asker  # the least that may ask it
    route: str | None = None  # such as "/v1/pools/{pool}/rules". In "/v1/players/{id}", the id is its `player`
    command: str | None = None  # such as "versus" or "season list"
    lane: QuestionLane = "read"
    report: type | None = None  # if it answers with a Report: the dataclass that describes its `about` and `rows`
    on_public_pages: bool = False  # the console may ask it for a visitor, although its route needs a key
    method: Method = "GET"  # a POST has its parameters in a JSON body, and the function checks their form itself
    is_paged: bool = True  # if not, every answer has all of its rows
    options: Sequence[Parameter] = ()  # further parameters, which it takes as keywords beside the two kinds of time

    @property
    def name(self) -> str:
        return self.function.__name__

    @property
    def subject(self) -> str:
        """The name of its folder."""
        return self.function.__module__.split(".")[2]

    @property
    def help(self) -> str:
        return " ".join(inspect.cleandoc(self.function.__doc__ or "").partition("\n\n")[0].split())

    @cached_property
    def signature(self) -> inspect.Signature:
        return inspect.signature(self.function)

    @property
    def is_timed(self) -> bool:
        return any(each.kind is each.VAR_KEYWORD for each in self.signature.parameters.values())

    @property
    def pages_itself(self) -> bool:
        """If not, whoever shows its rows cuts a page out of them."""
        return "limit" in self.signature.parameters

    @cached_property
    def parameters(self) -> list[Parameter]:
        found = []
        for each in self.signature.parameters.values():
            if about := mark_of(each.annotation, Input):
                default = _default_offered(each)
                kind = about.given_as or _as_given(each.annotation, default)
                found.append(Parameter(each.name, kind, default, about))
        return [*found, *self.options]

    @property
    def answer_type(self) -> Any:
        return self.report or self.signature.return_annotation

    @cached_property
    def row_type(self) -> Any:
        """None for an answer that has no rows."""
        answer = self.answer_type
        rows = answer if get_origin(answer) is list else get_type_hints(answer).get("rows")
        return get_args(rows)[0] if rows else None

    def arguments_from(self, given: Mapping[str, Any]) -> dict[str, Any]:
        """The function's arguments, from what was given on the command line or in a URL."""
        arguments = {}
        for name, _, _, about in self.parameters:
            if (value := given.get(name)) is not None:
                arguments[name] = about.read(value) if about.read else value
        return arguments

    def ask(self, ledger: Any, arguments: Mapping[str, Any]) -> Any:
        """Puts it to a Ledger, or to an audience's view of one."""
        keywords = dict(arguments)
        in_order = []
        parameters = list(self.signature.parameters.values())[1:]
        for place, each in enumerate(parameters):
            if each.kind is each.VAR_POSITIONAL:  # which Python takes only by position, like all before it
                in_order = [
                    *(keywords.pop(earlier.name) for earlier in parameters[:place]),
                    *keywords.pop(each.name, ()),
                ]
        return ledger.ask(self.function, *in_order, **keywords)

    def lane_for(self, arguments: Mapping[str, Any]) -> QuestionLane:
        """A read of the past may replay, whatever it asks."""
        costly = ["at", "known_at", "position", *(each.name for each in self.parameters if each.about.is_costly)]
        if self.lane in _LANES_OF_THE_PRESENT and any(arguments.get(name) for name in costly):
            return "costly"
        return self.lane

    def is_open_to(self, asker: Asker) -> bool:
        order = get_args(Asker)
        return self.on_public_pages or order.index(asker) >= order.index(self.role)


QUESTIONS: dict[Callable[..., Any], DeclaredQuestion] = {}


def question(
    role: Asker,
    *,
    route: str | None = None,
    command: str | None = None,
    lane: QuestionLane = "read",
    report: type | None = None,
    on_public_pages: bool = False,
    method: Method = "GET",
    is_paged: bool = True,
    options: Sequence[Parameter] = (),
) -> Callable[[F], F]:
    """Declares a question, with the fields of DeclaredQuestion. The function stays a plain function."""

    def declare(function: F) -> F:
        QUESTIONS[function] = DeclaredQuestion(
            function, role, route, command, lane, report, on_public_pages, method, is_paged, options
        )
        return function

    return declare


Keywords = dict[str, tuple[Any, Any]]  # each parameter's annotation and default, by name


def further_parameters(function: Callable[..., Any]) -> Keywords:
    """Those after its first, apart from any `**options`."""
    further = list(inspect.signature(function).parameters.values())[1:]
    return {each.name: (each.annotation, each.default) for each in further if each.kind is not each.VAR_KEYWORD}


def set_parameters(function: Callable[..., Any], parameters: Keywords) -> None:
    """Makes a function that takes any keywords seem to take these. Typer and FastAPI both go by its signature."""
    keywords = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, annotation=annotation, default=default)
        for name, (annotation, default) in parameters.items()
    ]
    function.__signature__ = inspect.Signature(keywords)  # type: ignore[attr-defined]
    function.__annotations__ = {each.name: each.annotation for each in keywords}


def mark_of(annotation: Any, kind: type) -> Any:
    """The Input or TableColumn in an annotation, or None."""
    marks = get_args(annotation)[1:] if get_origin(annotation) is Annotated else ()
    return next((mark for mark in reversed(marks) if isinstance(mark, kind)), None)


def types_in(annotation: Any) -> list[Any]:
    """What an annotation allows, apart from None."""
    kind = get_args(annotation)[0] if get_origin(annotation) is Annotated else annotation
    options = get_args(kind) if get_origin(kind) in (Union, UnionType) else [kind]
    return [option for option in options if option is not NoneType]


def _default_offered(parameter: inspect.Parameter) -> Any:
    """Help shows a default that is a number or a flag. Any other is left to the function."""
    is_kept = parameter.default is REQUIRED or isinstance(parameter.default, int | float)
    return parameter.default if is_kept and parameter.kind is not parameter.VAR_POSITIONAL else None


def _as_given(annotation: Any, default: Any) -> Any:
    options = types_in(annotation)
    kind = str if str in options else options[0]
    if any(get_origin(option) in (list, Sequence, Mapping) for option in options):
        kind = list[str]
    return kind | None if default is None else kind
