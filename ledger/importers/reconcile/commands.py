"""A frame of games as commands."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import tzinfo
from typing import Any

import polars as pl

from ledger.admission.commands import read_declared
from ledger.admission.text import clean_ids
from ledger.importers.files.fields import FIELDS
from ledger.importers.files.ids import occurrences
from ledger.importers.files.spilling import by_pieces
from ledger.importers.reconcile.fingerprints import BY_CONTENT
from projections import events
from projections.background import made_ahead
from projections.days import DAY, end_of
from projections.errors import Refused
from projections.events.runs import Games

CHUNK = 64_000


def with_ids(games: pl.DataFrame, taken: pl.Series) -> pl.DataFrame:
    """Equal rows with no id are KEY-1, KEY-2 and so on. A correction of `g1` is `g1~2`, and the next `g1~3`."""
    taken = taken.filter(taken.is_in(games["key"].implode())) if len(taken) else taken
    before = occurrences(pl.concat([taken, games["key"]])).slice(len(taken))
    if not (before.max() or BY_CONTENT in games["kind"]):
        return games.with_columns(id="key")
    number = pl.col("before") + 1
    numbered = pl.when(pl.col("kind") == BY_CONTENT).then(pl.format("{}-{}", "key", number))
    id = numbered.when(number > 1).then(pl.format("{}~{}", "key", number)).otherwise("key")
    return games.with_columns(
        id=by_pieces(games.with_columns(before=before), lambda piece: piece.select(id).to_series())
    )


def game_commands(
    games: pl.DataFrame, pool: str, zone: tzinfo, guests: frozenset[str], first_line: int
) -> Iterator[Games[str]]:
    """`guests` are new players who are guests. `first_line` is the first game's in the batch."""
    starts = range(0, games.height, CHUNK)
    runs = (run_of(games.slice(start, CHUNK), pool, zone, guests, first_line + start) for start in starts)
    return made_ahead(runs, len(starts))


def run_of(games: pl.DataFrame, pool: str, zone: tzinfo, guests: frozenset[str], first_line: int) -> Games[str]:
    games = games.with_columns(day=days_of(games["at"], zone), pool=pl.lit(pool), guests=guest_flags(guests))
    given = [name for name in (*FIELDS, "guests") if games[name].count()]
    players, seats = factorised(games["players"].explode())
    ids = games["id"].to_list()
    terms = [name for name in given if name != "players"]
    try:
        ids, players = clean_ids(ids), clean_ids(players)
    except ValueError:
        terms = ["id"]  # so every row is read, and the refusal names its line
    first_alike = games.with_row_index("row").select(pl.col("row").first().over(terms)).to_series()
    firsts, terms_of = factorised(first_alike)
    read: list[Any] = []
    rows = games.select("id", "at", "day", "pool", *given)[firsts].iter_rows(named=True)
    for index, row in zip(firsts, rows, strict=True):
        try:
            read.append(read_declared(events.Game, {name: value for name, value in row.items() if value is not None}))
        except Refused as refusal:
            raise Refused(*(replace(problem, line=first_line + index) for problem in refusal.problems)) from None
    return Games(pool, ids, games["at"].to_list(), games["day"].to_list(), players, seats, read, terms_of)


def factorised(values: pl.Series) -> tuple[list[Any], list[int]]:
    """The distinct values in order of first appearance, and the index of each value among those."""
    distinct = values.unique(maintain_order=True)
    return distinct.to_list(), values.replace_strict(distinct, pl.int_range(len(distinct), eager=True)).to_list()


def guest_flags(guests: frozenset[str]) -> pl.Expr:
    flags = pl.col("players").list.eval(pl.when(pl.element().is_in(list(guests))).then(True))
    return pl.when(flags.list.any()).then(flags) if guests else pl.lit(None, pl.Boolean)


def days_of(moments: pl.Series, zone: tzinfo) -> pl.Series:
    """A moment's day in any zone is next to its day in UTC, if not the same."""
    in_utc = (moments // DAY).unique()
    days = pl.concat([in_utc - 1, in_utc, in_utc + 1]).unique().sort()
    return days.gather(pl.Series([end_of(day, zone) for day in days]).search_sorted(moments, "left"))
