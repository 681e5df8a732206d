"""The entry point, and how errors end a command."""

import gc
import io
import logging
import os
import sys
from typing import Annotated

import typer

from ledger.cli.common_options import Db, FormatOption
from ledger.cli.index import IndexedCommands
from ledger.text import for_terminal
from projections.errors import LedgerError

app = typer.Typer(cls=IndexedCommands, no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)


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
            app()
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
