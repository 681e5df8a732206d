"""Commands that draw."""

from typing import TYPE_CHECKING, Annotated

import typer

from ledger.cli.backtest import Grid, Since, Systems, grid_from, names_from
from ledger.cli.call import Call, Category, Pool, command, subcommands
from ledger.cli.reports import show

if TYPE_CHECKING:
    import polars as pl

    from ledger.reports.report import Report

_plot = subcommands("Analysis", "plot", "Draw ratings over time, their distribution, or the calibration.")
Into = Annotated[str, typer.Option(metavar="FILE", help="An .svg or .png file.")]


def _done(call: Call, into: str, drawn: "Report", rows: "pl.DataFrame | None" = None) -> None:
    """JSON and CSV are the numbers that were drawn."""
    show(call, drawn, lambda: call.out.line(f"Wrote {into}."), rows)


@command(None, timed=True, group=_plot)
def rating(
    call: Call,
    players: Annotated[list[str], typer.Argument(metavar="PLAYER...", help="One player, or several to compare.")],
    into: Into,
    pool: Pool = None,
    category: Category = None,
) -> None:
    """Draw ratings over time, with their deviation bands."""
    _done(call, into, call.ledger.plot_rating(players, into, pool=pool, category=category, **call.when))


@command(None, timed=True, group=_plot)
def distribution(call: Call, into: Into, pool: Pool = None, category: Category = None) -> None:
    """Draw how many players have each rating."""
    _done(call, into, call.ledger.plot_distribution(into, pool=pool, category=category, **call.when))


@command(None, timed=True, group=_plot)
def calibration(
    call: Call,
    into: Into,
    pool: Pool = None,
    system: Systems = None,
    param: Grid = None,
    since: Since = None,
    category: Category = None,
) -> None:
    """Draw the mean score against the expected score."""
    found = call.ledger.backtest(
        pool, systems=names_from(system), params=grid_from(param), since=since, category=category, **call.when
    )
    call.ledger.plot_calibration(found, into)
    _done(call, into, found, found.about["calibration"])
