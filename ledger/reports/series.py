"""The numbers behind the plots of ratings."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from ledger.reports.report import Report, categories_of, frame_of, report, times_of
from projections.errors import NotFound
from projections.pool import Pool
from projections.views.history import Track, tracks_of
from projections.views.reading import Reading
from projections.views.standings import Standings


def ratings_over_time(reading: Reading, pool: Pool, persons: Sequence[int], category: str | None) -> Report:
    lines = []
    for person in dict.fromkeys(persons):
        if not (tracks := tracks_of(reading, person, pool.name, category)):
            raise NotFound(f"{reading.name(person)!r} has no rated results in {category or pool.name}")
        lines += [_line(track).select(pl.lit(reading.name(person)).alias("player"), pl.all()) for track in tracks]
    return report(pl.concat(lines), reading, pool)


def _line(track: Track) -> pl.DataFrame:
    """The rating before and after each result, and at the reading's moment."""
    standings, postings = track.standings, track.postings
    now = standings.decayed(postings["rating"][-1], postings["day"][-1])
    deviations = np.repeat(postings["deviation"], 2)
    return pl.DataFrame(
        {
            "category": categories_of(standings.system, np.full(2 * len(postings), track.category)),
            "at": times_of(
                np.append(np.repeat(track.results["at"], 2)[1:], standings.reading.moment),
                standings.reading.image.timezone,
            ),
            "rating": np.column_stack([postings["rating"], np.append(postings["before"][1:], now)]).ravel(),
            "deviation": pl.Series(deviations if standings.system.has_deviation else deviations * np.nan).fill_nan(
                None
            ),
        }
    )


def distribution(reading: Reading, pool: Pool, category: str | None) -> Report:
    """The ratings of `leaderboard --all`."""
    standings = Standings(reading, pool)
    wanted = standings.shown & np.isin(standings.rows["category"], standings.categories(category))
    if not wanted.any():
        raise NotFound(f"nobody has a rating in {category or pool.name} yet")
    rows = frame_of(standings.rows, "category", "rating").with_columns(listed=standings.listed).filter(wanted)
    rows = rows.sort("category", "rating")
    return report(rows.with_columns(category=categories_of(pool.system, rows["category"])), reading, pool)
