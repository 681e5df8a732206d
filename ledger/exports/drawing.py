"""An analyst's questions. Each takes a snapshot and hands it to the module that answers, so that Polars is imported
only once one is asked. None of them writes to the log."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

from ledger.arguments import pool_name
from ledger.queries.parameters import Names, listed
from ledger.snapshots import AsOf, Snapshots, person_of
from projections.errors import Problem, Refused

if TYPE_CHECKING:
    from ledger.queries.report import Report


def plot_rating(
    snapshots: Snapshots,
    players: Names,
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


def _picture(snapshots: Snapshots, into: str | os.PathLike[str]) -> Path:
    from ledger.exports.targets import path_of, spare_ledger

    spare_ledger(path := path_of(into), snapshots.database)
    return path
