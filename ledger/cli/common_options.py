"""The options that many commands share. `--help` lists some of them, so this imports nothing of the ledger."""

from typing import Annotated, Literal

import typer

OutputFormat = Literal["table", "json", "csv"]

_COMMON, _TIME = "Common options", "Time"
Db = Annotated[
    str | None,
    typer.Option(
        metavar="PATH|URL", help="The ledger. Else RATING_LEDGER_DB, else ledger.db.", rich_help_panel=_COMMON
    ),
]
FormatOption = Annotated[OutputFormat | None, typer.Option(help="By default, table.", rich_help_panel=_COMMON)]
By = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="Who is recorded as doing it. By default, you.", rich_help_panel=_COMMON),
]
At = Annotated[
    str | None,
    typer.Option(metavar="T", help="As things stood then, with all that is known now.", rich_help_panel=_TIME),
]
KnownAt = Annotated[
    str | None, typer.Option(metavar="T", help="With only what had been recorded by then.", rich_help_panel=_TIME)
]
Position = Annotated[
    int | None, typer.Option(metavar="N", min=1, help="With only the events up to this one.", rich_help_panel=_TIME)
]
