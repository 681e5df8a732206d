"""A player's record in rated games, by opponent. The cost follows the player's games, not the pool's."""

from typing import Any

import numpy as np
import polars as pl

from ledger.reports.report import Report, categories_of, frame_of, names_of, report, times_of
from projections.records import spans
from projections.state.timeline import GAME
from projections.views.history import tracks_of
from projections.views.ratings import Track
from projections.views.snapshot import Snapshot

LATEST_GAMES = 10
_MEETING = pl.Schema(
    {
        **dict.fromkeys(("pool", "category"), pl.String()),
        **dict.fromkeys(("at", "position", "opponent"), pl.Int64()),
        **dict.fromkeys(("score", "expected", "change"), pl.Float64()),
    }
)


def versus(snapshot: Snapshot, person: int, opponent: int | None, pool: str | None, category: str | None) -> Report:
    tracks = tracks_of(snapshot, person, pool, category)
    games = pl.concat([_MEETING.to_frame(), *map(_meetings, tracks)])
    games = games.with_columns(at=times_of(games["at"], snapshot.state.timezone))
    about: dict[str, Any] = {"player": snapshot.name(person)}
    if opponent is not None:
        games = games.filter(opponent=opponent)
        latest = games.sort("at", "position").tail(LATEST_GAMES)
        stamps = snapshot.labels.stamps(latest["position"].to_list())
        ids = pl.Series("event", [stamps[position].id for position in latest["position"]], pl.String)
        about |= {"opponent": snapshot.name(opponent), "latest": latest.drop("opponent").insert_column(3, ids)}
    score, expected = pl.col("score"), pl.col("expected")
    rows = games.group_by("pool", "opponent").agg(
        games=pl.len().cast(pl.Int64),
        **{name: (score == value).sum().cast(pl.Int64) for name, value in (("wins", 1), ("draws", 0.5), ("losses", 0))},
        score=score.sum(),
        expected=pl.when(expected.is_not_null().all()).then(expected.sum()),
        change=pl.col("change").sum(),
        first=pl.col("at").min(),
        last=pl.col("at").max(),
    )
    rows = rows.with_columns(opponent=names_of(snapshot, rows["opponent"]))
    return report(rows.sort(-pl.col("games"), "opponent", "pool"), snapshot, **about)


def _meetings(track: Track) -> pl.DataFrame:
    """A row for each opponent in each game. A game of several shares its change out, and has no expected score."""
    pool, played = track.ratings.pool, track.results["kind"] == GAME
    results, own = track.results[played], track.postings[played]
    indices, game = spans(results["first"], results["count"]), np.repeat(np.arange(len(results)), results["count"])
    persons, scores = track.ratings.postings_at(indices)["player"], pool.timeline.seats.take(indices)["score"]
    is_own = persons == own["player"][game]
    rivals = (persons != 0) & ~is_own
    game = game[rivals]
    own_scores, rival_count = scores[is_own][game], np.bincount(game)[game]
    return (
        frame_of(results.take(game), "at", "position")
        .with_columns(
            pool=pl.lit(pool.name),
            category=categories_of(pool.system, np.full(len(game), track.category)),
            opponent=persons[rivals],
            score=(own_scores > scores[rivals]) + (own_scores == scores[rivals]) / 2,
            expected=pl.Series(np.where(rival_count == 1, own["expected"][game], np.nan), nan_to_null=True),
            change=(own["rating"] - own["before"])[game] / rival_count,
        )
        .select(_MEETING.names())
        .cast(_MEETING)
    )
