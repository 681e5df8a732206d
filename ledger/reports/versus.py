"""A player's record in rated games, by opponent or by partner. The cost follows the player's games, not the pool's."""

from typing import Any

import numpy as np
import polars as pl

from ledger.reports.report import Report, categories_of, frame_of, names_of, report, times_of
from projections.state.timeline import GAME
from projections.views.history import tracks_of
from projections.views.meetings import meetings
from projections.views.ratings import Track
from projections.views.snapshot import Snapshot

LATEST_GAMES = 10
_MEETING = pl.Schema(
    {
        **dict.fromkeys(("pool", "category"), pl.String()),
        **dict.fromkeys(("at", "position", "person"), pl.Int64()),
        **dict.fromkeys(("score", "expected", "change"), pl.Float64()),
    }
)


def versus(snapshot: Snapshot, person: int, opponent: int | None, pool: str | None, category: str | None) -> Report:
    games = _games(snapshot, [_against(track) for track in tracks_of(snapshot, person, pool, category)])
    about: dict[str, Any] = {"player": snapshot.name(person)}
    if opponent is not None:
        games = games.filter(person=opponent)
        latest = games.sort("at", "position").tail(LATEST_GAMES)
        stamps = snapshot.labels.stamps(latest["position"].to_list())
        ids = pl.Series("event", [stamps[position].id for position in latest["position"]], pl.String)
        about |= {"opponent": snapshot.name(opponent), "latest": latest.drop("person").insert_column(3, ids)}
    return report(_records(snapshot, games, "opponent"), snapshot, **about)


def partners(snapshot: Snapshot, person: int, pool: str | None, category: str | None) -> Report:
    games = _games(snapshot, [_beside(track) for track in tracks_of(snapshot, person, pool, category)])
    return report(_records(snapshot, games, "partner"), snapshot, player=snapshot.name(person))


def _games(snapshot: Snapshot, parts: list[pl.DataFrame]) -> pl.DataFrame:
    games = pl.concat([_MEETING.to_frame(), *(part.select(_MEETING.names()).cast(_MEETING) for part in parts)])
    return games.with_columns(at=times_of(games["at"], snapshot.state.timezone))


def _records(snapshot: Snapshot, games: pl.DataFrame, role: str) -> pl.DataFrame:
    score, expected = pl.col("score"), pl.col("expected")
    rows = games.group_by("pool", "person").agg(
        games=pl.len().cast(pl.Int64),
        wins=(score > 0.5).sum().cast(pl.Int64),
        draws=(score == 0.5).sum().cast(pl.Int64),
        losses=(score < 0.5).sum().cast(pl.Int64),
        score=score.sum(),
        expected=pl.when(expected.is_not_null().all()).then(expected.sum()),
        change=pl.col("change").sum(),
        first=pl.col("at").min(),
        last=pl.col("at").max(),
    )
    rows = rows.with_columns(person=names_of(snapshot, rows["person"]))
    return rows.sort(-pl.col("games"), "person", "pool").rename({"person": role})


def _against(track: Track) -> pl.DataFrame:
    """A game's change is shared out among the opponents. One of several sides has no expected score for a pair."""
    return _meetings(track, are_partners=False).with_columns(
        score="score_against",
        expected=pl.when(pl.col("sides") == 2).then("expected"),
        change=pl.col("change") / pl.len().over("position"),
    )


def _beside(track: Track) -> pl.DataFrame:
    return _meetings(track, are_partners=True)


def _meetings(track: Track, *, are_partners: bool) -> pl.DataFrame:
    """A row for each partner, or each opponent, in each game, with the player's own figures of that game."""
    met, pool = meetings(track, np.flatnonzero(track.results["kind"] == GAME)), track.ratings.pool
    met = met[met["is_partner"] == are_partners]
    own = track.postings.take(met["step"])
    frames = frame_of(track.results.take(met["step"]), "at", "position"), frame_of(own, "score", "expected")
    return pl.concat([*frames, frame_of(met, "person", "sides")], how="horizontal").with_columns(
        pool=pl.lit(pool.name),
        category=categories_of(pool.system, np.full(len(met), track.category)),
        score_against=met["score"].copy(),
        change=own["rating"] - own["before"],
    )
