"""What the summary points out."""

from datetime import tzinfo
from types import SimpleNamespace
from typing import Any

import polars as pl

from ledger.importers.example import in_words
from ledger.importers.files.games import SEPARATOR
from ledger.importers.files.rows import ParsedFile
from ledger.importers.files.spilling import pieces_of
from ledger.importers.reconcile.commands import declared
from ledger.importers.reconcile.fingerprints import names_of
from ledger.importers.stored import Stored
from ledger.importers.summary import FileSummary
from ledger.importers.tables.openings import DETAILS
from ledger.store.recorder import END
from projections.days import datetime_of
from projections.state.pool import Pool
from projections.systems.csr import CATEGORIES

SAMPLE_ROWS = 5
OF_SEATS = ("score", "place", "team", "share", "computer")


def file_summary(file: ParsedFile, rows: pl.DataFrame, zone: tzinfo) -> FileSummary:
    """`rows` are the file's, with placeholders for erased players."""
    span = rows.select(first=pl.min("at"), last=pl.max("at")).row(0)
    first, last = (None if at is None else datetime_of(at, zone) for at in span)
    heads = pl.concat(piece.bottom_k(SAMPLE_ROWS, by="line") for piece in pieces_of(rows))
    head, example = heads.sort("line").head(SAMPLE_ROWS), ""
    if "players" in head:
        contents = as_sent(head)
        is_draw = pl.col("scores").str.split(" ").list.n_unique() == 1
        for game in head.sort(is_draw, maintain_order=True).head(1).iter_rows(named=True):
            example = in_words(game, datetime_of(game["at"], zone), file.understood)
    else:
        contents = list(map(given, head.select("player", "category", "rating", *DETAILS).iter_rows(named=True)))
    sample = [
        {"line": line, "at": datetime_of(at, zone), **content}
        for line, at, content in zip(head["line"], head["at"], contents, strict=True)
    ]
    return FileSummary(file.name, file.rows.height, first, last, file.understood, sample, example, dict(file.notes))


def as_sent(games: pl.DataFrame) -> list[dict[str, Any]]:
    sent = []
    for game in games.select(**declared()).iter_rows(named=True):
        of_seats = {"id": game["players"]} | given({name: game[f"{name}s"] for name in OF_SEATS})
        fields = {
            "players": [dict(zip(of_seats, seat, strict=True)) for seat in zip(*of_seats.values(), strict=True)],
            "clock": given({"base": game["base"], "increment": game["increment"]}) or None,
            **{name: game[name] for name in ("category", "variant", "weight")},
            "rated": False if game["unrated"] else None,
            "neutral": game["neutral"] or None,
        }
        sent.append(given(fields))
    return sent


def given(fields: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not None}


def before_openings(games: pl.DataFrame, stored: Stored, pool: str) -> int:
    """How many of the games are older than an opening of one of their players, in their category."""
    openings = stored.openings(pool).filter(~pl.col("void"))
    if openings.is_empty():
        return 0
    older = games.filter("rated", pl.col("at") < openings["at"].max())
    categories = {clock: category_of(clock, stored.state.pool(pool)) for clock in older["clock"].unique()}
    seats = older.select(
        "index", "at", player=pl.col("players").str.split(SEPARATOR), category=pl.col("clock").replace(categories)
    ).explode("player")
    seats = seats.with_columns(pl.col("player").replace(stored.people(names_of(older))))
    both = seats.join(openings, ["player", "category"], nulls_equal=True, suffix="_opened")
    return both.filter(pl.col("at") < pl.col("at_opened"))["index"].n_unique()


def category_of(clock: str | None, pool: Pool) -> str | None:
    if not (pool.system.categories and clock):
        return None
    if clock in CATEGORIES:
        return clock
    base, increment = map(float, clock.split())
    game: Any = SimpleNamespace(variant=False, category=None, days=0, base=base, increment=increment)
    return pool.system.category_name(pool.system.category_of(game, pool.rulebook.at(END)))
