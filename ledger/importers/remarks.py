"""What the summary points out, and whether it offers to tune the pool."""

from datetime import tzinfo
from types import SimpleNamespace
from typing import Any

import numpy as np
import polars as pl

from ledger.importers.example import example_of
from ledger.importers.files.fields import as_sent
from ledger.importers.files.rows import ParsedFile
from ledger.importers.files.spilling import pieces_of
from ledger.importers.reconcile.fingerprints import CLOCK, names_of
from ledger.importers.stored import StoredLedger
from ledger.importers.summary import FileSummary
from ledger.importers.tables.openings import DETAILS
from ledger.store.recorder import END
from projections.days import datetime_of
from projections.recorded.timeline import GAME
from projections.state.pool import Pool
from projections.systems.base import System
from projections.systems.params import LISTING_PARAMS

SAMPLE_ROWS = 5
WORTH_TUNING_FROM = 1_000  # games
_FAR_FROM_EVEN = 0.04  # in the first side's mean score
_WINNER_FIRST = 0.9  # a higher score says only that the file lists the winner first
_LATEST = 100_000  # results. Counting no more than these keeps an import into a long history quick


def file_summary(file: ParsedFile, rows: pl.DataFrame, zone: tzinfo) -> FileSummary:
    """`rows` are the file's, with placeholders for erased players."""
    span = rows.select(first=pl.min("at"), last=pl.max("at")).row(0)
    first, last = (None if at is None else datetime_of(at, zone) for at in span)
    heads = pl.concat(piece.bottom_k(SAMPLE_ROWS, by="line") for piece in pieces_of(rows))
    head = heads.sort("line").head(SAMPLE_ROWS)
    example = ""
    if "players" in head:
        contents = list(map(as_sent, head.to_dicts()))
        example = example_of(file, head, zone)
    else:
        contents = list(map(given, head.select("player", "category", "rating", *DETAILS).iter_rows(named=True)))
    sample = [
        {"line": line, "at": datetime_of(at, zone), **content}
        for line, at, content in zip(head["line"], head["at"], contents, strict=True)
    ]
    return FileSummary(file.name, file.rows.height, first, last, file.understood, sample, example, dict(file.notes))


def given(fields: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not None}


def before_openings(games: pl.DataFrame, stored: StoredLedger, pool: str) -> int:
    """How many of the games are older than an opening of one of their players, in their category."""
    openings = stored.openings(pool).filter(~pl.col("void"))
    if openings.is_empty():
        return 0
    older = games.filter(pl.col("unrated").is_null(), pl.col("at") < openings["at"].max())
    clocks = older.select(CLOCK).unique()
    rated_in = [category_of(clock, stored.state.pool(pool)) for clock in clocks.iter_rows(named=True)]
    older = older.join(clocks.with_columns(rated_in=pl.Series(rated_in, dtype=pl.String)), CLOCK, nulls_equal=True)
    seats = older.select("index", "at", player="players", category="rated_in").explode("player")
    seats = seats.with_columns(pl.col("player").replace(stored.people(names_of(older))))
    both = seats.join(openings, ["player", "category"], nulls_equal=True, suffix="_opened")
    return both.filter(pl.col("at") < pl.col("at_opened"))["index"].n_unique()


def category_of(clock: dict[str, Any], pool: Pool) -> str | None:
    if not pool.system.categories:
        return None
    if clock["category"]:
        return str(clock["category"])
    game: Any = SimpleNamespace(variant=False, **{name: value or 0 for name, value in clock.items()})
    return pool.system.category_name(pool.system.category_of(game, pool.rulebook.at(END)))


def is_worth_tuning(system: System, pool: Pool | None, added: int) -> bool:
    """`pool` is as it was before so many games were added. It is None if it is new, and then has the default rules."""
    if system.expect is None or pool is None:
        return system.expect is not None and added >= WORTH_TUNING_FROM
    searched = system.tuned or system.defaults.keys() - set(LISTING_PARAMS)
    if any(getattr(rules, name) != system.defaults[name] for rules in pool.rulebook.epochs for name in searched):
        return False
    results = pool.timeline.results
    latest = results.slice(max(len(results) - _LATEST, 0))
    standing = (latest["kind"] == GAME) & ~pool.inputs.verdicts.are_struck(latest["position"])
    return int(standing.sum()) + added >= WORTH_TUNING_FROM


def uneven_first_score(games: pl.DataFrame) -> float | None:
    """The first side's mean score in the latest games of two sides that are not neutral, if that is far from even."""
    sides = pl.coalesce(pl.col("teams").list.n_unique(), pl.col("players").list.len())
    duels = games.tail(_LATEST).filter(pl.col("neutral").is_null(), pl.col("unrated").is_null(), sides == 2)
    scores = pl.coalesce("scores", pl.col("places").list.eval(-pl.element().cast(pl.Float64)))
    lead = 2 * scores.list.first() - scores.list.min() - scores.list.max()
    points = duels.select((lead.sign() + 1) / 2).to_series().to_numpy()
    if not len(points) or (score := float(points.mean())) > _WINNER_FIRST:
        return None
    by_chance = 1.5 / np.sqrt(len(points))  # three standard errors, at most
    return score if abs(score - 0.5) > max(_FAR_FROM_EVEN, by_chance) else None
