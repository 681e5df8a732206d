"""What the summary points out."""

from datetime import tzinfo
from types import SimpleNamespace
from typing import Any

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
from projections.state.pool import Pool

SAMPLE_ROWS = 5


def file_summary(file: ParsedFile, rows: pl.DataFrame, zone: tzinfo) -> FileSummary:
    """`rows` are the file's, with placeholders for erased players."""
    span = rows.select(first=pl.min("at"), last=pl.max("at")).row(0)
    first, last = (None if at is None else datetime_of(at, zone) for at in span)
    heads = pl.concat(piece.bottom_k(SAMPLE_ROWS, by="line") for piece in pieces_of(rows))
    head, example = heads.sort("line").head(SAMPLE_ROWS), ""
    if "players" in head:
        contents, example = list(map(as_sent, head.to_dicts())), example_of(file, head, zone)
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
