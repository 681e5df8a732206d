"""The numbers behind the plots of ratings."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from ledger.queries.frames import categories_of, frame_of, report, times_of
from ledger.queries.players.curve import course
from ledger.queries.players.tracks import tracks_of
from ledger.queries.report import Report
from projections.errors import NotFound
from projections.state.pool import Pool
from projections.views.ratings import Track
from projections.views.snapshot import Snapshot
from projections.views.standings import Standings


def ratings_over_time(snapshot: Snapshot, pool: Pool, persons: Sequence[int], category: str | None) -> Report:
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


def _line(track: Track) -> pl.DataFrame:
    points, system = course(track), track.ratings.system
    return pl.DataFrame(
        {
            "category": categories_of(system, np.full(len(points), track.category)),
            "at": times_of(points["at"].copy(), track.ratings.snapshot.state.timezone),
            "rating": points["rating"].copy(),
            "deviation": points["deviation"].copy() if system.has_deviation else None,
        },
        schema_overrides={"deviation": pl.Float64},
    )


def distribution(snapshot: Snapshot, pool: Pool, category: str | None) -> Report:
    """The ratings of `leaderboard --all`."""
    standings = Standings(snapshot, pool)
    wanted = standings.shown & np.isin(standings.rows["category"], standings.categories(category))
    if not wanted.any():
        raise NotFound(f"nobody has a rating in {category or pool.name} yet")
    rows = frame_of(standings.rows, "category", "rating").with_columns(listed=standings.listed).filter(wanted)
    rows = rows.sort("category", "rating")
    return report(rows.with_columns(category=categories_of(pool.system, rows["category"])), snapshot, pool)
