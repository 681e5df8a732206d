"""Commands that write files: tables, the static site, and plots."""

from typing import TYPE_CHECKING, Annotated, Literal

import typer

from ledger.cli.call import Call, PoolOption, as_usage, command, parameters_from, subcommands
from ledger.cli.questions import show_report
from ledger.queries.analysis.backtest import grid_from
from ledger.queries.hindsight.answers import DRIFT, SPREAD
from ledger.queries.parameters import names_from
from projections.views.wording import as_of, counted

if TYPE_CHECKING:
    import polars as pl

    from ledger.queries.report import Report

_plot = subcommands("Analysis", "plot", "Draw ratings over time, their distribution, the calibration, or hindsight.")
Category = Annotated[str | None, typer.Option(help="Only this category, such as blitz.")]
Into = Annotated[str, typer.Option(metavar="FILE", help="An .svg or .png file.")]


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
    title = f"Replayed {counted(done.events, 'event')}, {as_of(done.as_of)}"
    cells = [(each.table, f"{each.rows:,}", each.into) for each in done.tables]
    call.out.show(done, lambda: call.out.table(("Table", "Rows>", "Into"), cells, title), done.tables)


@command("Ratings")
def publish(
    call: Call,
    into: Annotated[str, typer.Option(metavar="FOLDER", help="Files in it that are not this site's are left alone.")],
) -> None:
    """Write the boards and the players' pages as a static site, with only what the public may see."""
    site = call.ledger.publish(into)
    lines = [
        f"Wrote {counted(site.pages, 'page')}, for {counted(site.players, 'player')}, at position {site.position}."
    ]
    if site.removed:
        lines.append(f"Removed {counted(site.removed, 'file')} that the site no longer has.")
    lines.append(f"Open {into.rstrip('/')}/index.html, or copy the folder to any web host.")
    call.out.show(site, lambda: call.out.line("\n".join(lines)))


def _show_plotted(call: Call, into: str, drawn: "Report", rows: "pl.DataFrame | None" = None) -> None:
    """JSON and CSV are the numbers that were drawn."""
    show_report(call, drawn, lambda: call.out.line(f"Wrote {into}."), rows)


@command(None, timed=True, group=_plot)
def rating(
    call: Call,
    players: Annotated[list[str], typer.Argument(metavar="PLAYER...", help="One player, or several to compare.")],
    into: Into,
    pool: PoolOption = None,
    category: Category = None,
) -> None:
    """Draw ratings over time, with their deviation bands."""
    _show_plotted(call, into, call.ledger.plot_rating(players, into, pool=pool, category=category, **call.when))


@command(None, timed=True, group=_plot)
def distribution(call: Call, into: Into, pool: PoolOption = None, category: Category = None) -> None:
    """Draw how many players have each rating."""
    _show_plotted(call, into, call.ledger.plot_distribution(into, pool=pool, category=category, **call.when))


@command(None, timed=True, group=_plot)
def calibration(
    call: Call,
    into: Into,
    pool: PoolOption = None,
    system: Annotated[list[str] | None, typer.Option(metavar="A,B", help="The systems to compare.")] = None,
    param: Annotated[list[str] | None, typer.Option(metavar="NAME=VALUES", help="As in `backtest`.")] = None,
    since: Annotated[str | None, typer.Option("--from", metavar="T", help="Earlier games are not scored.")] = None,
    category: Category = None,
) -> None:
    """Draw the mean score against the expected score."""
    with as_usage():
        grid = grid_from(param or [])
    found = call.ledger.backtest(
        pool, systems=names_from(system or []), params=grid, since=since, category=category, **call.when
    )
    call.ledger.plot_calibration(found, into)
    _show_plotted(call, into, found, found.about["calibration"])


@command(None, timed=True, group=_plot)
def hindsight(
    call: Call,
    into: Into,
    players: Annotated[list[str] | None, typer.Argument(metavar="[PLAYER...]", help="By default, the board.")] = None,
    player: Annotated[list[str] | None, typer.Option(hidden=True)] = None,  # as `hindsight` itself takes one
    pool: PoolOption = None,
    category: Category = None,
    peaks: Annotated[bool, typer.Option("--peaks", help="Each player's best day.")] = False,
    constant: Annotated[bool, typer.Option("--constant", help="Each player has one strength.")] = False,
    drift: Annotated[float, typer.Option(metavar="D", help="As in `hindsight`.")] = DRIFT,
    spread: Annotated[float, typer.Option(metavar="S", help="As in `hindsight`.")] = SPREAD,
    anchor: Annotated[list[str] | None, typer.Option(metavar="PLAYER=RATING", help="As in `hindsight`.")] = None,
    limit: Annotated[int, typer.Option(help="How many of the board.")] = 30,
) -> None:
    """Draw some players' hindsight curves, or the intervals of the board."""
    drawn = call.ledger.plot_hindsight(
        into,
        [*(players or ()), *(player or ())],
        pool=pool,
        category=category,
        peaks=peaks,
        constant=constant,
        drift=drift,
        spread=spread,
        anchor=parameters_from(anchor, "ana=2000"),
        limit=limit,
        **call.when,
    )
    _show_plotted(call, into, drawn)
