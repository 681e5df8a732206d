"""The frame that every reader of games fills."""

import re
from collections.abc import Sequence

import polars as pl

from ledger.importers.files.numbers import plain
from ledger.importers.files.rows import ParsedFile, Rows

SEPARATOR = "\x1f"  # between names, which hold no control character
UNKNOWN_ROUND = 1 << 62

# The columns besides `line`, those of read_dates, `players` and `scores`, with their values where a file has none.
OPTIONAL = {
    "id": pl.lit(None, pl.String),
    "replaces": pl.lit(None, pl.String),
    "tags_and_moves": pl.lit(None, pl.String),  # with time and players, what the id of a PGN game was made from
    "round": pl.lit(UNKNOWN_ROUND, pl.Int64),
    "clock": pl.lit(None, pl.String),
    "variant": pl.lit(None, pl.String),
    "rated": pl.lit(True),
    "neutral": pl.lit(False),
    "computers": pl.lit(0, pl.Int8),  # a bit for each seat
    "from_site": pl.lit(False),  # the id is a site's own, and its exports differ in detail
    "any_order": pl.lit(False),  # the order of the seats may change when the file is sorted
}


def seat_players(rows: Rows, names: Sequence[pl.Series]) -> pl.Series:
    for seat, name in enumerate(names):
        for other in names[:seat]:
            rows.reject(name == other, None, "'" + name + "' plays against themselves")
    return rows.evaluate(pl.concat_str(names, separator=SEPARATOR, ignore_nulls=True))


def skip_unfinished(rows: Rows, scores: pl.Series) -> None:
    """Comes before the dates are read, since a fixture has none yet, or one in the future."""
    rows.skip(scores.is_null() & rows.faults.is_null(), "unfinished")


def finish_games(
    rows: Rows, dates: pl.DataFrame, players: pl.Series, scores: pl.Series, **given: pl.Series
) -> ParsedFile:
    optional = {name: pl.coalesce(given[name], usual) if name in given else usual for name, usual in OPTIONAL.items()}
    games = dates.with_columns(line=rows["line"].cast(pl.Int64), players=players, scores=scores, **optional)
    rated = pl.col("rated") & pl.col("variant").is_null() & (pl.col("computers") == 0)
    reading = rows.finish(games.with_columns(rated=rated))
    if reading.skipped:  # a site never takes a result back, but its older export has the game still running
        unplayed = games.filter(rows.skips.is_in(["unfinished", "forfeit", "bye"]), ~pl.col("from_site"))
        reading.unplayed.append(unplayed.select("id", "at", "players").drop_nulls("id"))
    return reading


def parse_round(text: str) -> int | None:
    """`9.2` comes after `9` and before `10`. A round with no number, such as `?` or `Final`, comes last."""
    match = re.fullmatch(r"(?:r|rd|round)?\.? ?(\d{1,9})(?:[.-](\d{1,4}))?(?:[.-](\d{1,4}))?\.?", text.lower())
    return sum(int(part or 0) * 10_000**power for power, part in enumerate(reversed(match.groups()))) if match else None


def parse_variant(text: str) -> str | None:
    """One spelling for PGN's `King of the Hill` and NDJSON's `kingOfTheHill`. None is standard chess."""
    variant = re.sub(r"[\W_]", "", plain(text))[:50]
    return None if variant in ("", "standard", "normal", "chess", "classical") else variant


def oldest_first(games: pl.DataFrame) -> pl.DataFrame:
    """Turns a newest-first file round, so that its games of one instant are in the order of play too."""
    steps = games["at"].diff()
    return games.reverse() if (steps < 0).any() and not (steps > 0).any() else games
