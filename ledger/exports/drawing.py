"""The calls that draw, and the numbers that they draw. plots.py has the pictures, and imports Matplotlib."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np

from ledger.arguments import pool_name
from ledger.queries.frames import categories_of, frame_of, pl, report, times_of
from ledger.queries.hindsight.answers import hindsight
from ledger.queries.parameters import OneOrSeveral, listed
from ledger.queries.players.curve import course
from ledger.queries.players.tracks import tracks_of
from ledger.snapshots import AsOf, Snapshots, person_of
from projections.errors import NotFound, Problem, Refused
from projections.state.pool import Pool
from projections.views.ratings import Track
from projections.views.snapshot import Snapshot
from projections.views.standings import Standings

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
    from ledger.exports import plots

    with snapshots.take(**when) as snapshot:
        if not (persons := [person_of(snapshot, player) for player in listed(players)]):
            raise Refused(Problem("name at least one", "players"))
        rows = _ratings_over_time(snapshot, snapshot.state.pool(pool_name(pool)), persons, category)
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
    from ledger.exports import plots

    with snapshots.take(**when) as snapshot:
        rows = _distribution(snapshot, snapshot.state.pool(pool_name(pool)), category)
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


def _ratings_over_time(snapshot: Snapshot, pool: Pool, persons: Sequence[int], category: str | None) -> "Report":
    players = snapshot.players(persons)
    lines = []
    for person in dict.fromkeys(persons):
        player = players[person]
        if not (tracks := tracks_of(snapshot, person, pool.name, category)):
            raise NotFound(f"{player.shown!r} has no rated results in {category or pool.name}")
        lines += [_line(track).select(pl.lit(str(player)).alias("player"), pl.all()) for track in tracks]
    rows = report(pl.concat(lines), snapshot, pool)
    rows.players = {"player": {player: player for player in players.values()}}
    return rows


def _line(track: Track) -> "pl.DataFrame":
    points = course(track)
    system = track.ratings.system
    return pl.DataFrame(
        {
            "category": categories_of(system, np.full(len(points), track.category)),
            "at": times_of(points["at"].copy(), track.ratings.snapshot.state.timezone),
            "rating": points["rating"].copy(),
            "deviation": points["deviation"].copy() if system.has_deviation else None,
        },
        schema_overrides={"deviation": pl.Float64},
    )


def _distribution(snapshot: Snapshot, pool: Pool, category: str | None) -> "Report":
    """The ratings of `leaderboard --all`."""
    standings = Standings(snapshot, pool)
    wanted = standings.shown & np.isin(standings.rows["category"], standings.categories(category))
    if not wanted.any():
        raise NotFound(f"nobody has a rating in {category or pool.name} yet")
    rows = frame_of(standings.rows, "category", "rating").with_columns(listed=standings.listed).filter(wanted)
    rows = rows.sort("category", "rating")
    return report(rows.with_columns(category=categories_of(pool.system, rows["category"])), snapshot, pool)
