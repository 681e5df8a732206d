"""The entry point. Each module of commands registers its own, in the order in which the help lists them."""

import gc
import io
import logging
import os
import sys
from copy import copy
from importlib import import_module
from typing import Annotated

import typer

from ledger.cli.call import Db, FormatOption, app
from ledger.cli.questions import add_commands
from ledger.text import for_terminal
from projections.errors import LedgerError

for _module in (
    "add",
    "events",
    "importing",
    "boards",
    "games",
    "publish",
    "fair_play",
    "cases",
    "telling",
    "rebuild",
    "matchups",
    "analysis",
    "backtest",
    "plots",
    "custody",
    "setup",
    "ladder",
    "serve",
):
    import_module(f"ledger.cli.{_module}")
import_module("ledger.application")  # which imports every question
add_commands()


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(version("rating-ledger"))
        raise typer.Exit


@app.callback()
def options(
    db: Db = None,
    format: FormatOption = None,
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Show the version.")] = False,
) -> None:
    """Game ratings as an exact replay of an immutable event log.

    To begin: rating-ledger import games.csv --pool club, then rating-ledger leaderboard.
    """


def _app_for(first_words: list[str]) -> typer.Typer:
    """Typer builds every command before it runs one, which takes longer than a short read."""
    named = [each for each in app.registered_commands if [each.name] == first_words]
    if not named:
        return app
    narrowed = copy(app)
    narrowed.registered_commands, narrowed.registered_groups = named, []
    return narrowed


def main() -> None:
    # Each query gives up the interpreter's lock, and by default waits 5 ms to get it back from a thread that computes.
    sys.setswitchinterval(0.0005)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # names are in any script, whatever the locale says
    notices = logging.getLogger("projections")
    notices.addHandler(logging.StreamHandler())
    notices.setLevel(logging.INFO)
    try:
        try:
            _app_for(sys.argv[1:2])()
        finally:
            sys.stdout.flush()
            gc.freeze()  # or the interpreter would search every module for cycles on its way out
    except BrokenPipeError:  # as with `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)
    except LedgerError as error:
        sys.exit(for_terminal(f"Error: {error}"))
    except OSError as error:
        sys.exit(for_terminal(f"Error: {error.filename}: {error.strerror}" if error.filename else f"Error: {error}"))
    except Exception as error:
        if os.environ.get("RATING_LEDGER_DEBUG"):
            raise
        sys.exit(for_terminal(f"Internal error: {error!r}. RATING_LEDGER_DEBUG=1 shows where it arose."))
