"""What the summary points out."""

from collections.abc import Callable, Iterator, Mapping
from datetime import tzinfo
from types import SimpleNamespace
from typing import Any

import polars as pl

from ledger.importers.example import in_words
from ledger.importers.files.games import SEPARATOR
from ledger.importers.files.names import look_alikes
from ledger.importers.files.rows import ParsedFile
from ledger.importers.reconcile.destination import Destination, ImportPool
from ledger.importers.summary import FileSummary, ImportSummary
from projections.days import datetime_of
from projections.systems.base import System
from projections.systems.csr import CATEGORIES

SAMPLE_ROWS = 5


def file_summary(
    reading: ParsedFile,
    events: Callable[[pl.DataFrame], Iterator[dict[str, Any]]],
    zone: tzinfo,
    masks: Mapping[int, str],
) -> FileSummary:
    """`masks` has the players of those lines that name an erased one, with the placeholder instead."""
    rows = reading.rows
    span = rows.select(first=pl.min("at"), last=pl.max("at")).row(0)
    first, last = (None if at is None else datetime_of(at, zone) for at in span)
    head = rows.head(SAMPLE_ROWS)
    if masks:
        names = "players" if "players" in head else "player"
        head = head.with_columns(pl.col("line").replace_strict(masks, default=pl.col(names)).alias(names))
    sample = [
        {"line": line}
        | {key: value for key, value in event.items() if key not in ("type", "pool", "id")}
        | {"at": datetime_of(at, zone)}
        for line, at, event in zip(head["line"], head["at"], events(head), strict=True)
    ]
    example = ""
    if "players" in head and head.height:
        is_draw = pl.col("scores").str.split(" ").list.n_unique() == 1
        game = head.sort(is_draw, maintain_order=True).row(0, named=True)
        example = in_words(game, datetime_of(game["at"], zone), reading.understood)
    return FileSummary(reading.name, rows.height, first, last, reading.understood, sample, example, dict(reading.notes))


def note_names(summary: ImportSummary, seats: pl.Series, ledger: Destination) -> None:
    """Of two new spellings, the rarer is taken for the slip."""
    names = seats.rename("name").value_counts().sort("count", "name", descending=[True, False])["name"].to_list()
    known = ledger.find_players(names)
    new = [name for name in names if name not in known]
    summary.new_players = len(new)
    summary.look_alikes = look_alikes(new, ledger.player_names() if ledger.exists() else ()) if new else []


def seats_of(games: pl.DataFrame) -> pl.Series:
    return games["players"].str.split(SEPARATOR).explode().drop_nulls()


def before_openings(games: pl.DataFrame, ledger: Destination, target: ImportPool) -> int:
    """How many of the games are older than an opening of one of their players, in their category."""
    openings = [] if target.is_new or games.is_empty() else ledger.recorded_openings(target.pool)
    opened = {(each.player, each.category): each.at for each in openings if not each.void}  # the latest of each
    if not opened:
        return 0
    older = games.filter("rated", pl.col("at") < max(opened.values()))
    current = ledger.find_players(seats_of(older).unique().to_list())
    rules = SimpleNamespace(**ledger.rules(target.pool).params)
    categories = {clock: category_of(clock, target.system, rules) for clock in older["clock"].unique()}
    return sum(
        any(at < opened.get((current.get(name, name), categories[clock]), at) for name in players.split(SEPARATOR))
        for at, players, clock in older.select("at", "players", "clock").iter_rows()
    )


def category_of(clock: str | None, system: System, rules: Any) -> str | None:
    if not (system.categories and clock):
        return None
    if clock in CATEGORIES:
        return clock
    base, increment = map(float, clock.split())
    game: Any = SimpleNamespace(variant=False, category=None, days=0, base=base, increment=increment)
    return system.category_name(system.category_of(game, rules))
