"""A frame of games as commands."""

from collections.abc import Iterator
from datetime import tzinfo

import polars as pl

from ledger.admission import batch
from ledger.admission.commands import read_games
from ledger.importers.files.games import SEPARATOR
from ledger.importers.files.ids import occurrences
from ledger.importers.reconcile.marks import BY_CONTENT
from projections import events
from projections.days import DAY, end_of

CHUNK = 50_000


def with_ids(games: pl.DataFrame, taken: pl.Series) -> pl.DataFrame:
    """Equal rows with no id are KEY-1, KEY-2 and so on. A correction of `g1` is `g1~2`, and the next `g1~3`."""
    taken = taken.filter(taken.is_in(games["key"].implode())) if len(taken) else taken
    number = pl.lit(occurrences(pl.concat([taken, games["key"]]).hash()).slice(len(taken)) + 1)
    if not games.select(((pl.col("kind") == BY_CONTENT) | (number > 1)).any()).item():
        return games.with_columns(id="key")
    numbered = pl.when(pl.col("kind") == BY_CONTENT).then(pl.format("{}-{}", "key", number))
    return games.with_columns(id=numbered.when(number > 1).then(pl.format("{}~{}", "key", number)).otherwise("key"))


def game_commands(
    games: pl.DataFrame, pool: str, zone: tzinfo, guests: frozenset[str] = frozenset(), first_line: int = 1
) -> Iterator[events.Game[str]]:
    """`guests` are new players who are guests. `first_line` is the first game's in the batch."""
    for start in range(0, games.height, CHUNK):
        chunk = games.slice(start, CHUNK)
        fields = chunk.select("id", "at", day=days_of(chunk["at"], zone), pool=pl.lit(pool), **declared(guests))
        given = fields.select(column for column in fields if _says_anything(column))
        if (chunk["weight"] != 1).any():
            given = given.with_columns(weight=chunk["weight"].fill_null(1))
        for offset in range(0, given.height, batch.CHUNK):  # few enough objects to stay in the processor's cache
            lines = given.slice(offset, batch.CHUNK).write_ndjson().encode()
            yield from read_games(lines, first_line + start + offset)


def _says_anything(column: pl.Series) -> bool:
    return column.any() if column.dtype == pl.Boolean else column.count() > 0


def declared(guests: frozenset[str]) -> dict[str, pl.Expr]:
    players, clock = pl.col("players").str.split(SEPARATOR), pl.col("clock")
    is_timed, shares = clock.str.contains(" ", literal=True), numbers("shares")
    computers = ("white_is_computer", "black_is_computer")
    fields = {
        "players": players,
        "scores": pl.when(pl.col("places").is_null()).then(numbers("scores")),
        "places": pl.col("places").str.split(" ").cast(pl.List(pl.Int64)),
        "teams": pl.col("teams").str.split(" "),
        "shares": pl.when(shares.list.min() != 1).then(shares),
        "computers": pl.when(pl.any_horizontal(computers)).then(pl.concat_list(computers)),
        "base": pl.when(is_timed).then(clock).str.split(" ").list.first().cast(pl.Float64),
        "increment": pl.when(is_timed).then(clock).str.split(" ").list.last().cast(pl.Float64),
        "category": pl.when(~is_timed).then(clock),
        "variant": pl.col("variant"),
        "unrated": ~pl.col("rated"),
        "neutral": pl.col("neutral"),
        "replaces": pl.col("replaces"),
    }
    if guests:
        fields["guests"] = players.list.eval(pl.when(pl.element().is_in(list(guests))).then(True))
    return fields


def numbers(column: str) -> pl.Expr:
    return pl.col(column).str.split(" ").cast(pl.List(pl.Float64))


def days_of(moments: pl.Series, zone: tzinfo) -> pl.Series:
    """A moment's day in any zone is next to its day in UTC, if not the same."""
    in_utc = (moments // DAY).unique()
    days = pl.concat([in_utc - 1, in_utc, in_utc + 1]).unique().sort()
    return days.gather(pl.Series([end_of(day, zone) for day in days]).search_sorted(moments, "left"))
