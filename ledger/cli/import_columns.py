"""Saying on a terminal what a table's columns are."""

from collections.abc import Callable

import typer

from ledger.cli.output import Output
from ledger.importers.options import ImportOptions
from ledger.importers.table_view import TableView

_CELLS_SHOWN = 3


def choose_columns(
    out: Output, table: TableView, options: ImportOptions, view_under: Callable[[ImportOptions], TableView]
) -> ImportOptions:
    """Lets one column after another be changed, and shows after each the game that the table then gives."""
    while True:
        _show(out, table, options)
        number = _number("Type a column's number to change it, or press Enter to go on", len(table.fields))
        if not number:
            return table.choose(table.fields, options)
        fields = list(table.fields)
        fields[number - 1] = _field_for(out, table, number - 1, options)
        options = table.choose(fields, options)
        table = view_under(options)


def _show(out: Output, table: TableView, options: ImportOptions) -> None:
    words = {name: label for group in table.choices(options).values() for name, label in group.items()}
    out.end_progress()
    out.say("")
    for index, (header, field) in enumerate(zip(table.headers, table.fields, strict=True)):
        cells = " | ".join(row[index][:16] for row in table.rows[:_CELLS_SHOWN])
        out.say(f"{index + 1:3}. {header[:18]:18}  {words.get(field, '(not used)'):26}  {cells}")
    if not options.openings:
        out.say(f"For example: {table.example}." if table.example else "These columns give no game yet.")


def _field_for(out: Output, table: TableView, index: int, options: ImportOptions) -> str:
    fields = [""]
    for group, choices in table.choices(options).items():
        numbered = (f"{number} {label}" for number, label in enumerate(choices.values(), len(fields)))
        out.say(f"  {group}: {', '.join(numbered)}")
        fields += choices
    title = table.headers[index] or f"column {index + 1}"
    out.say(f"What is in {title}?")
    return fields[_number("Type a number, or press Enter if it is not used", len(fields) - 1)]


def _number(prompt: str, highest: int) -> int:
    """0 for none."""
    while not 0 <= (number := int(typer.prompt(prompt, default=0, show_default=False, err=True))) <= highest:
        pass
    return number
