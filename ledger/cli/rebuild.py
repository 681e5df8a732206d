"""The command that replays the log into tables."""

from typing import Annotated, Literal

import typer

from ledger.cli.call import Call, command
from projections.views.wording import counted, short_time


@command("Analysis", timed=True)
def rebuild(
    call: Call,
    into: Annotated[
        str, typer.Option(metavar="TARGET", help="A .db, .parquet or .csv file, a folder/ or a SQLAlchemy URL.")
    ],
    tables: Annotated[
        str | None,
        typer.Option(
            metavar="A,B",
            help="Of standings, postings, games, verdicts, seasons and, only if named, contexts and hindsight.",
        ),
    ] = None,
    pool: Annotated[str | None, typer.Option(help="Only this pool.")] = None,
    every: Annotated[
        Literal["day", "week", "month", "year"] | None, typer.Option(help="The standings at the end of each.")
    ] = None,
    since: Annotated[str | None, typer.Option("--from", metavar="T", help="With --every: no earlier boards.")] = None,
    files: Annotated[
        Literal["parquet", "csv"] | None, typer.Option(help="What a folder gets. By default, parquet.")
    ] = None,
    replace: Annotated[
        bool, typer.Option("--replace", help="Drop the pools and tables of earlier rebuilds that this one leaves out.")
    ] = False,
) -> None:
    """Replay the log alone into SQL tables, or Parquet or CSV files."""
    done = call.ledger.rebuild(
        into, tables=tables, pool=pool, every=every, since=since, files=files, replace=replace, **call.when
    )
    title = f"Replayed {counted(done.events, 'event')}, as of {short_time(done.as_of) or 'the start'}"
    cells = [(each.table, f"{each.rows:,}", each.into) for each in done.tables]
    call.out.show(done, lambda: call.out.table(("Table", "Rows>", "Into"), cells, title), done.tables)
