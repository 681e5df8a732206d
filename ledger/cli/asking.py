"""Asking the user before something that cannot be undone."""

import sys
from collections.abc import Sequence
from typing import Annotated

import typer

from ledger.text import for_terminal
from projections.errors import LedgerError

Yes = Annotated[bool, typer.Option("--yes", "-y", help="Go ahead without asking.")]


def can_ask() -> bool:
    return sys.stdin is not None and sys.stdin.isatty()


def confirm(question: str, *, yes: bool, go_ahead_unasked: bool = False) -> None:
    """Returns if the user agrees, or gave --yes. With no terminal it refuses, unless it may `go_ahead_unasked`."""
    if yes or (go_ahead_unasked and not can_ask()):
        return
    if not can_ask():
        raise LedgerError(f"{question} There is no terminal to ask on; give --yes to go ahead")
    if not typer.confirm(for_terminal(question), err=True):
        raise LedgerError("nothing was changed")


def choose(question: str, answers: Sequence[str]) -> str:
    """Asks until one of the answers is given. It needs a terminal."""
    while (answer := typer.prompt(f"{for_terminal(question)} ({', '.join(answers)})", err=True).strip()) not in answers:
        pass
    return str(answer)
