"""Commands that prove a ledger, and move it."""

from typing import Annotated

import typer

from ledger.cli.call import Call, PoolOption, command
from ledger.cli.events import opened
from ledger.store.file_access import make_private
from projections.errors import Problem, Refused
from projections.views.wording import counted

_STANDARD_OUTPUT = 1


@command("Audit")
def audit(
    call: Call,
    expect: Annotated[str | None, typer.Option(metavar="POSITION:HASH", help="The head from an earlier audit.")] = None,
) -> None:
    """Prove the log and the ratings, and print the head for an auditor to keep."""
    found = call.ledger.audit(expect)
    if found.ok:
        verdict = "The audit passed, but could not check everything." if found.unchecked else "The audit passed."
        lines = [verdict, *found.checked, *found.unchecked, f"Head: {found.head}"]
    else:
        lines = ["The audit FAILED.", *found.problems, "Keep the head that you had, and do not trust this log's."]
    call.out.show(found, lambda: call.out.line("\n".join(lines)))
    if not found.ok:
        raise typer.Exit(1)


@command("Audit", writes=True)
def seal(call: Call) -> None:
    """Append a digest of all ratings, which later audits check."""
    sealed = call.ledger.seal()
    call.out.show(sealed, lambda: call.out.line(f"Sealed the ratings at position {sealed.covers}: {sealed.digest}"))


@command("Audit")
def backup(
    call: Call,
    into: Annotated[
        str | None,
        typer.Argument(metavar="[FILE|FOLDER]", help="By default, a dated file. End it in .gz to compress it."),
    ] = None,
) -> None:
    """Copy the ledger into a new file. This is safe while a server runs."""
    made = call.ledger.backup(into)
    call.out.show(made, lambda: call.out.line(f"Copied {counted(made.position, 'event')} into {made.file}."))


@command("Audit")
def export(
    call: Call,
    results: Annotated[
        bool, typer.Option("--results", help="Only a pool's games, as CSV that `import` reads.")
    ] = False,
    pool: PoolOption = None,
) -> None:
    """Write the whole log and its names to standard output, as JSON Lines."""
    if pool and not results:
        raise Refused(Problem("needs --results: an export of the log has every pool", "--pool"))
    lines = call.ledger.results_sheet(pool) if results else call.ledger.export()
    make_private(_STANDARD_OUTPUT)
    call.out.json_lines(lines)


@command("Audit")
def restore(
    call: Call, file: Annotated[str, typer.Argument(metavar="FILE", help="Compressed or not, or - for standard input.")]
) -> None:
    """Read a backup or an export into a new ledger, whole or not at all."""
    position = call.ledger.restore(opened(call, file))
    call.out.show({"position": position}, lambda: call.out.line(f"Restored {counted(position, 'event')}."))
