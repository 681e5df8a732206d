"""An analyst's questions. Each takes a snapshot and hands it to the module that answers, so that Polars is imported
only once one is asked. None of them writes to the log."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

from ledger.arguments import pool_name
from ledger.queries.frames import pl
from ledger.queries.hindsight.answers import hindsight
from ledger.queries.parameters import OneOrSeveral, listed
from ledger.snapshots import AsOf, Snapshots, person_of
from projections.errors import NotFound, Problem, Refused

if TYPE_CHECKING:
    from ledger.queries.report import Report


def plot_rating(
    snapshots: Snapshots,
    players: OneOrSeveral,
    into: str | os.PathLike[str],
    *,
    pool: str | None = None,
    category: str | None = None,
    **when: Unpack[AsOf],
) -> "Report":
    """Draws ratings over time, with their deviation bands, into an .svg or .png file. Returns the points."""
    from ledger.exports import plots, series

    with snapshots.take(**when) as snapshot:
        if not (persons := [person_of(snapshot, player) for player in listed(players)]):
            raise Refused(Problem("name at least one", "players"))
        rows = series.ratings_over_time(snapshot, snapshot.state.pool(pool_name(pool)), persons, category)
    plots.save(plots.rating, rows, _picture(snapshots, into))
    return rows


def plot_distribution(
    snapshots: Snapshots,
    into: str | os.PathLike[str],
    *,
    pool: str | None = None,
    category: str | None = None,
    **when: Unpack[AsOf],
) -> "Report":
    """Draws a histogram of each category's ratings, and returns the ratings."""
    from ledger.exports import plots, series

    with snapshots.take(**when) as snapshot:
        rows = series.distribution(snapshot, snapshot.state.pool(pool_name(pool)), category)
    plots.save(plots.distribution, rows, _picture(snapshots, into))
    return rows


def plot_calibration(snapshots: Snapshots, backtest: "Report", into: str | os.PathLike[str]) -> None:
    """Draws the mean score against the expected score, for the best rows of what `backtest` returned."""
    from ledger.exports import plots

    plots.save(plots.calibration, backtest, _picture(snapshots, into))


def plot_hindsight(
    snapshots: Snapshots,
    /,
    into: str | os.PathLike[str],
    players: OneOrSeveral = (),
    *,
    limit: int = 30,
    **options: Any,
) -> "Report":
    """Draws some players' hindsight curves, or else the intervals of the board's first `limit`, and returns the rows.

    It takes the options of `hindsight`. Constant strengths have no curves, so they are always drawn as intervals.
    """
    from ledger.exports import plots

    if not 1 <= limit <= plots.MAX_INTERVALS:
        raise Refused(Problem(f"must be from 1 to {plots.MAX_INTERVALS}", "limit"))
    path = _picture(snapshots, into)
    curves: dict[str, Report] = {}
    for player in listed(players):
        curve = hindsight(snapshots, player=player, **options)
        if not len(curve):
            raise NotFound(curve.about["notes"][0])
        curves[curve.about["player"]] = curve
        options |= {"category": curve.about["category"]}  # all in that of the first

    if curves and curve.about["drift"]:
        parts = (each.select(pl.lit(str(player)).alias("player"), pl.all()) for player, each in curves.items())
        rows = curve.with_rows(pl.concat(parts))
        rows.players = {"player": {player: each.about["player"] for player, each in curves.items()}}
        rows.about = {**curve.about, "player": None}
        plots.save(plots.hindsight_curves, rows, path)
        return rows

    board = hindsight(snapshots, **options)
    # `ahead` is of the next on the whole board, who may not be among the chosen.
    rows = board.with_rows(
        board.filter(pl.col("player").is_in(list(map(str, curves)))).drop("ahead") if curves else board[:limit]
    )
    if not len(rows):
        raise NotFound("nobody has a rating to draw")
    plots.save(plots.hindsight_intervals, rows, path)
    return rows


def _picture(snapshots: Snapshots, into: str | os.PathLike[str]) -> Path:
    from ledger.exports.targets import path_of, spare_ledger

    spare_ledger(path := path_of(into), snapshots.database)
    return path
