"""Rows that may be games which were recorded by hand. Such a game has another time of day, and often no score."""

from datetime import tzinfo

import polars as pl

from ledger.importers.reconcile.commands import days_of
from ledger.importers.reconcile.fingerprints import BY_ID, pair, with_marks, without

IS_FROM_NO_FILE = pl.col("source").is_null() & (pl.col("kind") == BY_ID)
TYPED_ID = r"^(game-[0-9a-f]+|@\d+)$"  # the ledger's own, so no file's id tells a row from such a game


def same_day_pairs(rows: pl.DataFrame, games: pl.DataFrame, zone: tzinfo) -> pl.DataFrame:
    """As `pair`, by the day, the players and the order of finish, unless both have scores and those differ."""
    rows = rows.filter(pl.col("who").is_in(games["who"].implode()))
    games = games.filter(pl.col("who").is_in(rows["who"].implode()))
    if rows.is_empty():
        return pair(rows, games, "who")
    rows, games = with_outcomes(rows, zone), with_outcomes(games, zone)
    found = []
    for row_is, game_is, mark in (
        (True, True, "result"),
        (pl.col("has_score"), ~pl.col("has_score"), "outcome"),
        (~pl.col("has_score"), True, "outcome"),
    ):
        found.append(pairs := pair(rows.filter(row_is), games.filter(game_is), "day", mark))
        rows, games = without(rows, "index", pairs["index"]), without(games, "position", pairs["position"])
    return pl.concat(found)


def with_outcomes(games: pl.DataFrame, zone: tzinfo) -> pl.DataFrame:
    """A result's 1, ½ and 0 are no scores."""
    ranks = pl.col("scores").list.eval(pl.element().rank("min", descending=True).cast(pl.Int64))
    ranked = games.with_columns(places=pl.coalesce("places", ranks), scores=pl.lit(None, pl.List(pl.Float64)))
    return games.with_columns(
        day=days_of(games["at"], zone),
        outcome=with_marks(ranked)["result"],
        has_score=(pl.col("scores").list.max() > 1).fill_null(False),
    )
