"""The numbers behind the plots of ratings."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from ledger.reports.report import Report, categories_of, frame_of, report, times_of
from projections.days import day_of
from projections.errors import NotFound
from projections.state.pool import Pool
from projections.views.history import tracks_of
from projections.views.ratings import Track
from projections.views.snapshot import Snapshot
from projections.views.standings import Standings

_DECAY_SAMPLES = 400


def ratings_over_time(snapshot: Snapshot, pool: Pool, persons: Sequence[int], category: str | None) -> Report:
    lines = []
    for person in dict.fromkeys(persons):
        if not (tracks := tracks_of(snapshot, person, pool.name, category)):
            raise NotFound(f"{snapshot.name(person)!r} has no rated results in {category or pool.name}")
        lines += [_line(track).select(pl.lit(snapshot.name(person)).alias("player"), pl.all()) for track in tracks]
    return report(pl.concat(lines), snapshot, pool)


def _line(track: Track) -> pl.DataFrame:
    """The rating on both sides of each result, at the snapshot's moment, and along the way if it decays."""
    standings, postings, times = track.ratings, track.postings, track.results["at"]
    system, snapshot, book = standings.system, standings.snapshot, standings.pool.rulebook
    samples = np.linspace(times[0], snapshot.moment, _DECAY_SAMPLES if book.decays else 0, endpoint=False).astype(
        np.int64
    )
    samples = np.append(samples, snapshot.moment)
    latest = times.searchsorted(samples, "right") - 1
    sampled = [
        standings.rating_on(postings[index], day_of(moment, snapshot.state.zone), book.season_at(moment))
        for index, moment in zip(latest.tolist(), samples.tolist(), strict=True)
    ]
    follows = np.concatenate([np.arange(len(times)), latest, np.arange(len(times) - 1)])  # each point's last posting
    line = pl.DataFrame(
        {
            "category": categories_of(system, np.full(len(follows), track.category)),
            "at": times_of(np.concatenate([times, samples, times[1:]]), snapshot.state.timezone),
            "rating": np.concatenate([postings["rating"], sampled, postings["before"][1:]]),
            "deviation": postings["deviation"][follows] if system.has_deviation else None,
        },
        schema_overrides={"deviation": pl.Float64},
    )
    return line.sort(pl.Series(follows), maintain_order=True)


def distribution(snapshot: Snapshot, pool: Pool, category: str | None) -> Report:
    """The ratings of `leaderboard --all`."""
    standings = Standings(snapshot, pool)
    wanted = standings.shown & np.isin(standings.rows["category"], standings.categories(category))
    if not wanted.any():
        raise NotFound(f"nobody has a rating in {category or pool.name} yet")
    rows = frame_of(standings.rows, "category", "rating").with_columns(listed=standings.listed).filter(wanted)
    rows = rows.sort("category", "rating")
    return report(rows.with_columns(category=categories_of(pool.system, rows["category"])), snapshot, pool)
