"""Results to standard output as a table, JSON or CSV; messages and progress to standard error."""

import csv
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import fields, is_dataclass
from datetime import date
from typing import TYPE_CHECKING, Any, Self

import orjson

from ledger.cli.common_options import OutputFormat
from ledger.text import for_spreadsheet, for_terminal, json_for_terminal
from projections.views.snapshot import PlayerId

if TYPE_CHECKING:
    from rich.progress import Progress, TaskID

_WIDTH_OF_A_PIPE = 10_000  # nothing is wrapped or cut for a file or another program


class Output:
    def __init__(self, format: OutputFormat) -> None:
        self.format = format
        self._bar: Progress | None = None
        self._tasks: dict[str, TaskID] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.end_progress()

    def show(
        self, answer: Any, as_table: Callable[[], object], rows: Iterable[Any] | None = None, of: Any = None
    ) -> None:
        """JSON is the whole answer. CSV is its `rows`, `of` a dataclass or some columns, or else the answer itself."""
        self.end_progress()
        if self.format == "json":
            self.json_lines([orjson.dumps(answer, option=orjson.OPT_APPEND_NEWLINE | orjson.OPT_SERIALIZE_NUMPY)])
        elif self.format == "csv":
            _write_csv([answer] if rows is None else list(rows), of)
        else:
            as_table()

    def json_lines(self, lines: Iterable[bytes]) -> None:
        sys.stdout.buffer.writelines(map(json_for_terminal, lines) if sys.stdout.isatty() else lines)

    def line(self, text: str = "") -> None:
        print(for_terminal(text))

    def table(
        self, headers: Sequence[str], rows: Iterable[Sequence[object]], title: str | None = None, *, nothing: str = ""
    ) -> None:
        """A header that ends in ">" is aligned right, and an empty column is left out. `nothing` stands for no rows."""
        from rich import box
        from rich.console import Console
        from rich.table import Table
        from rich.text import Text

        cells = [[for_terminal(_text(cell)) for cell in row] for row in rows]
        kept = [index for index in range(len(headers)) if any(row[index] for row in cells)]
        console = Console(width=None if sys.stdout.isatty() else _WIDTH_OF_A_PIPE, highlight=False)
        if title:
            console.print(Text(for_terminal(title), "bold"))
        table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
        for header in (headers[index] for index in kept):
            table.add_column(
                Text(header.rstrip(">")), justify="right" if header.endswith(">") else "left", overflow="fold"
            )
        for row in cells:
            table.add_row(*(Text(row[index]) for index in kept))
        if cells:
            console.print(table)
        elif nothing:
            self.line(nothing)

    def say(self, message: str) -> None:
        """A message, which is no part of the result."""
        print(for_terminal(message), file=sys.stderr)

    def progress(self, task: str, done: int, total: int | None) -> None:
        if not sys.stderr.isatty():
            return
        if self._bar is None:
            from rich.console import Console
            from rich.progress import MofNCompleteColumn, Progress

            columns = (*Progress.get_default_columns(), MofNCompleteColumn())
            self._bar = Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False)
            self._bar.start()
        if task not in self._tasks:
            for finished in self._tasks.values():
                self._bar.remove_task(finished)
            self._tasks = {task: self._bar.add_task(task, total=total)}
        self._bar.update(self._tasks[task], completed=done, total=total)

    def end_progress(self) -> None:
        if self._bar:
            self._bar.stop()
        self._bar, self._tasks = None, {}


def _text(cell: object) -> str:
    """A terminal has a player's id beside their name, since the next command may need it."""
    if isinstance(cell, list):
        return ", ".join(map(_text, cell))
    return "" if cell is None else cell.in_full if isinstance(cell, PlayerId) else str(cell)


def _write_csv(rows: list[Any], of: Any) -> None:
    records = [row if isinstance(row, Mapping) else {f.name: getattr(row, f.name) for f in fields(row)} for row in rows]
    names = list(dict.fromkeys(name for record in records for name in record))
    if is_dataclass(of) or isinstance(of, list):
        names = of if isinstance(of, list) else [f.name for f in fields(of)]
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(names)
    writer.writerows([_cell(record.get(name)) for name in names] for record in records)


def _cell(value: Any) -> object:
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        value = "; ".join(value)
    elif isinstance(value, bool | list | dict) or is_dataclass(value):
        value = orjson.dumps(value).decode()
    if isinstance(value, str):
        return for_spreadsheet(for_terminal(value) if sys.stdout.isatty() else value)
    return value.isoformat() if isinstance(value, date) else value
