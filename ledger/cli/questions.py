"""A command for each question that declares one. Its table follows from its rows, unless it has a `layout`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Annotated, Any, Generic, TypeVar, get_type_hints

import typer

from ledger.cli.call import GROUPS, Call, Limit, Panel, as_usage, command, registry
from ledger.cli.output import Output
from ledger.queries.question import (
    QUESTIONS,
    REQUIRED,
    DeclaredQuestion,
    Parameter,
    TableColumn,
    further_parameters,
    mark_of,
    set_parameters,
    types_in,
)
from projections.views.wording import as_of, decimal, short_time

A = TypeVar("A")
L = TypeVar("L", bound=Callable[..., None])
_PANELS: dict[str, Panel] = {"boards": "Ratings", "players": "Ratings", "fair_play": "Fair play"}


@dataclass
class Asked(Generic[A]):
    """A question as it was put on the command line. It is answered when its answer is first needed."""

    call: Call
    question: DeclaredQuestion
    arguments: dict[str, Any]
    limit: int | None

    @cached_property
    def answer(self) -> A:
        found: A = self.question.ask(self.call.snapshots, {**self.arguments, **self.call.when})
        if self.question.is_timed and "pool" not in self.arguments:
            self._warn_of_pools_left_out()
        return found

    def _warn_of_pools_left_out(self) -> None:
        with self.call.snapshots.take() as latest:
            for name, pool in latest.state.pools.items():
                if cause := pool.rulebook.why_unavailable(name):
                    self.call.out.say(f"Warning: {cause}")

    def show(self, as_table: Callable[[], object] | None = None, rows: Any = None) -> None:
        """In the format that was asked for. Of a Report, JSON and CSV have these `rows`, or else up to the limit."""
        found: Any = self.answer
        as_table = as_table or self.table
        if self.question.report:
            show_report(self.call, found, as_table, found[: self.limit] if rows is None else rows)
        elif isinstance(found, list):
            self.call.out.show({"rows": found}, as_table, found, self.question.row_type)
        else:
            self.call.out.show(found, as_table, getattr(found, "rows", None), self.question.row_type)

    def table(self, nothing: str = "There is nothing to show.", title: str | None = None) -> None:
        """A column for each field of the rows, under a title that says whose they are."""
        found: Any = self.answer
        if self.question.report:
            about = found.about | {"total": len(found)}
            rows = found.records(found[: self.limit])
        else:
            about = {} if isinstance(found, list) else _fields(found)
            rows = [_fields(row) for row in about.get("rows", found)]
        headings, cells = _columns(self.question.row_type, rows)
        self.call.out.table(headings, zip(*cells, strict=True), title or _title(about))
        note_the_rest(self.call, len(rows), about.get("total", 0))
        if not about.get("total", len(rows)):
            self.call.out.line(nothing)


def show_report(call: Call, report: Any, as_table: Callable[[], object], rows: Any = None) -> None:
    """JSON has what is `about` the report, and these of its rows: by default all."""
    rows = report if rows is None else rows
    answer = report.as_json(rows.clear() if call.out.format == "table" else rows)
    call.out.show(answer, as_table, answer["rows"], rows.columns)
    for note in report.about.get("notes", ()):
        call.out.say(note)


def note_the_rest(call: Call, shown: int, total: int) -> None:
    if shown < total:
        call.out.line(f"The first {shown:,} of {total:,}; --limit shows more.")


def _fields(item: Any) -> dict[str, Any]:
    return {name: getattr(item, name) for name in item.__dataclass_fields__}


def _title(about: dict[str, Any]) -> str | None:
    if "as_of" not in about:
        return None
    pool = f"{about['pool']} ({about['system']})" if "system" in about else about.get("pool")
    whose = about["player"].in_full if about.get("player") else pool
    return " ".join(filter(None, [whose, as_of(about["as_of"])]))


def _columns(row_type: type, rows: Sequence[dict[str, Any]]) -> tuple[list[str], list[list[object]]]:
    headings, cells = [], []
    # Where there may be several kinds of row, these are of the first kind whose fields they have.
    row_type = next(kind for kind in types_in(row_type) if not rows or get_type_hints(kind).keys() <= rows[0].keys())
    for name, annotation in get_type_hints(row_type, include_extras=True).items():
        column = mark_of(annotation, TableColumn) or TableColumn(name.replace("_", " ").capitalize())
        values = [row[name] for row in rows]
        is_one_pool = name == "pool" and len(set(values)) == 1 and "system" not in rows[0]  # unless it lists pools
        if column.heading is None or is_one_pool:
            continue
        headings.append(column.heading + (">" if types_in(annotation)[0] in (int, float) else ""))
        cells.append([None if value is None else (column.format or _plain)(value) for value in values])
    return headings, cells


def _plain(value: Any) -> Any:
    match value:
        case bool():
            return "yes" if value else None
        case int():
            return f"{value:,}"
        case float():
            return decimal(value)
        case datetime():
            return short_time(value)
    return value


_LAYOUTS: dict[Callable[..., Any], tuple[Callable[..., None], bool]] = {}


def layout(function: Callable[..., Any], *, writes: bool = False) -> Callable[[L], L]:
    """Gives a question's command a layout of its own: a function that takes an Asked, and shows it.

    Its further parameters become further options. One that `writes` also gains --by.
    """

    def register(show: L) -> L:
        _LAYOUTS[function] = show, writes
        return show

    return register


def table_for(function: Callable[..., A]) -> Callable[[Callable[[Output, A], None]], None]:
    """A layout that only draws the table. JSON and CSV stay as they follow from the question."""

    def register(draw: Callable[[Output, A], None]) -> None:
        def show(asked: Asked[A]) -> None:
            asked.show(lambda: draw(asked.call.out, asked.answer))

        show.__module__ = draw.__module__  # for the index
        layout(function)(show)

    return register


def add_commands(first_word: str | None = None) -> None:
    """For the questions that have been imported: all, or those whose command begins so."""
    for question in QUESTIONS.values():
        if question.command and first_word in (None, question.command.split()[0]):
            _add_command(question, *question.command.rpartition(" ")[::2])


def _add_command(question: DeclaredQuestion, group: str, name: str) -> None:
    show, writes = _LAYOUTS.get(question.function, (Asked.show, False))
    further = {} if show is Asked.show else further_parameters(show)

    def ask(call: Call, **given: Any) -> None:
        limit = call.limit(given.get("limit")) if question.is_paged else None
        with as_usage():
            arguments = question.arguments_from(given | {"limit": limit})
        show(Asked(call, question, arguments, limit), **{option: given[option] for option in further})

    own = {each.name: _declared(each) for each in question.parameters}
    if question.pages_itself or (question.report and question.is_paged):
        own["limit"] = Limit, None
    set_parameters(ask, {"call": (Call, REQUIRED)} | own | further)
    ask.__doc__ = question.help
    ask.__module__ = (question.function if show is Asked.show else show).__module__  # for the index
    panel = None if group else _PANELS.get(question.subject, "Analysis")
    command(panel, name, timed=question.is_timed, writes=writes, group=GROUPS[group] if group else registry)(ask)


def _declared(parameter: Parameter) -> tuple[Any, Any]:
    """The annotation and the default that Typer needs."""
    name, kind, default, about = parameter
    terms: dict[str, Any] = {"help": about.help, "metavar": about.metavar, "min": about.least, "max": about.most}
    if about.is_argument or (default is REQUIRED and not about.flags):
        how = typer.Argument(**terms)
    else:
        how = typer.Option(*(about.flags or [f"--{name.replace('_', '-')}"]), **terms)
    return Annotated[kind, how], default
