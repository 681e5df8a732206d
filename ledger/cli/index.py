"""The index of commands, by which `--help` imports none of them, and a command imports only its own modules.

`make docs` writes index.json from the commands' declarations. A command that is not in it yet runs all the same.
"""

import json
import pkgutil
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any, TypedDict

from typer.core import TyperCommand, TyperGroup

INDEX_FILE = Path(__file__).with_suffix(".json")


class IndexEntry(TypedDict):
    panel: str
    help: str
    modules: list[str]  # that declare it


class IndexedCommands(TyperGroup):
    """It lists stand-ins from the index, and puts the real command in place of the one that is called."""

    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        for name, entry in _index().items():
            self.add_command(TyperCommand(name, help=entry["help"], rich_help_panel=entry["panel"]))

    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        if command := _real_command(args[0]):
            self.add_command(command)
        return super().resolve_command(ctx, args)


def import_every_command() -> None:
    for module in pkgutil.iter_modules([str(INDEX_FILE.parent)], "ledger.cli."):
        import_module(module.name)
    import_module("ledger.reader")  # which imports every question


@cache
def _index() -> dict[str, IndexEntry]:
    entries: dict[str, IndexEntry] = json.loads(INDEX_FILE.read_bytes())
    return entries


@cache
def _real_command(name: str) -> Any:
    from ledger.cli.call import built
    from ledger.cli.questions import add_commands

    if name in _index():
        for module in _index()[name]["modules"]:
            import_module(module)
    else:
        import_every_command()
    add_commands(name)
    return built(name)
