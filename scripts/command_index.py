"""Writes ledger/cli/index.json from the commands' declarations."""

import inspect
import json
from typing import Any, get_args

from ledger.cli.call import Panel, registry
from ledger.cli.index import INDEX_FILE, IndexEntry, import_every_command
from ledger.cli.questions import add_commands


def _entry(panel: Any, help: Any, commands: list[Any]) -> IndexEntry:
    summary = " ".join(help.partition("\n\n")[0].split())
    return IndexEntry(panel=panel, help=summary, modules=sorted({command.callback.__module__ for command in commands}))


def text() -> str:
    """In the order of `--help`: by panel, and then by name."""
    import_every_command()
    add_commands()
    entries = {}
    for command in registry.registered_commands:
        entries[command.name] = _entry(command.rich_help_panel, inspect.getdoc(command.callback), [command])
    for group in registry.registered_groups:
        assert group.typer_instance
        entries[group.name] = _entry(group.rich_help_panel, group.help, group.typer_instance.registered_commands)
    names = sorted(entries, key=lambda name: (get_args(Panel).index(entries[name]["panel"]), name))
    return json.dumps({name: entries[name] for name in names}, indent=1) + "\n"


if __name__ == "__main__":
    INDEX_FILE.write_text(text(), encoding="utf-8")
