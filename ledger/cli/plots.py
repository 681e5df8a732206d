"""Commands that draw."""

from typing import TYPE_CHECKING, Annotated

import typer

from ledger.cli.call import Call, Category, Pool, as_usage, command, parameters_from, subcommands
from ledger.cli.questions import show_report
from ledger.queries.analysis.backtest import grid_from
from ledger.queries.hindsight.answers import DRIFT, SPREAD
from ledger.queries.parameters import names_from

if TYPE_CHECKING:
    import polars as pl

    from ledger.queries.report import Report

_plot = subcommands("Analysis", "plot", "Draw ratings over time, their distribution, the calibration, or hindsight.")
Into = Annotated[str, typer.Option(metavar="FILE", help="An .svg or .png file.")]


def _done(call: Call, into: str, drawn: "Report", rows: "pl.DataFrame | None" = None) -> None:
    """JSON and CSV are the numbers that were drawn."""
    show_report(call, drawn, lambda: call.out.line(f"Wrote {into}."), rows)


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
    _done(call, into, found, found.about["calibration"])


@command(None, timed=True, group=_plot)
def hindsight(
    call: Call,
    into: Into,
    players: Annotated[list[str] | None, typer.Argument(metavar="[PLAYER...]", help="By default, the board.")] = None,
    player: Annotated[list[str] | None, typer.Option(hidden=True)] = None,  # as `hindsight` itself takes one
    pool: Pool = None,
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
    _done(call, into, drawn)
