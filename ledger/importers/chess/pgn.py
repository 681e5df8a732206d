"""PGN games as results."""

from datetime import tzinfo
from functools import partial

import polars as pl
from xxhash import xxh3_64_hexdigest

from ledger.importers.chess.pgn_syntax import Games, split_games
from ledger.importers.files.clocks import parse_clock
from ledger.importers.files.dates import read_dates
from ledger.importers.files.games import (
    SEPARATOR,
    finish_games,
    parse_round,
    parse_variant,
    seat_players,
    skip_unfinished,
)
from ledger.importers.files.names import read_names
from ledger.importers.files.rows import ParsedFile, Rows
from ledger.importers.files.scores import parse_result
from ledger.importers.files.sources import Source
from ledger.importers.options import ImportOptions
from ledger.importers.reconcile import ids

# With the time, the players and the moves, these tell games apart. Ratings and opening codes get edited later.
IDENTIFYING = ("Event", "Site", "Round", "Board", "Link", "GameURL", "Time", "EndTime", "GameStartTime", "FEN")
TAGS = (*IDENTIFYING, "White", "Black", "Result", "Date", "UTCDate", "UTCTime", "TimeControl", "Variant", "Termination")
CASUAL_EVENT = r"(?i)^(casual|unrated)\b|^(play )?vs\.? (bot|computer|coach)$"
COMPUTER = "lichess AI level "
RESULT = r"1-0|0-1|1/2-1/2|\*"
MAX_VARIATION_DEPTH = 100


def read_pgn(source: Source, options: ImportOptions, zone: tzinfo) -> ParsedFile:
    reading = ParsedFile.joined([read_games(source.name, games, options, zone) for games in split_games(source, TAGS)])
    games = reading.rows
    if not games["from_site"].all():
        # The same tags and moves with another result are another game, and so is each game that has no moves.
        copy = pl.when(pl.col("tags_and_moves").str.ends_with(SEPARATOR)).then(pl.int_range(pl.len())).otherwise(-1)
        games = games.with_columns(copy=copy)
        distinct = games.filter(~pl.col("from_site")).select("id", "scores", "copy").unique(maintain_order=True)
        numbered = ids.numbered(distinct["id"], ids.occurrences(distinct["id"]))
        games = games.join(distinct.with_columns(own=numbered), ["id", "scores", "copy"], "left", maintain_order="left")
        reading.rows = games.with_columns(id=pl.coalesce("own", "id")).drop("own", "copy")
    return reading


def read_games(name: str, games: Games, options: ImportOptions, zone: tzinfo) -> ParsedFile:
    rows = Rows(name, games.tags, {"date": "Date"})
    rows.understood.clear()
    for side in ("White", "Black"):
        rows.reject(rows[side].is_null() & (rows["Result"].is_null()), side, "the game has no such tag")
        rows.skip(rows[side].is_null() & rows["Result"].is_not_null(), "unknown player")
        if rows[side].str.contains("\\", literal=True).any():
            rows[side] = pl.col(side).str.replace_all(r'\\(["\\])', "$1")
    white, black = read_names(rows, "White"), read_names(rows, "Black")
    players = seat_players(rows, [white, black])
    if rows["Result"].has_nulls():
        rows["Result"] = rows["Result"].fill_null(endings(games.move_text()))
        rows.reject(rows["Result"].is_null(), "Result", "the game has no such tag, and its moves end in no result")
    scores = rows.parse("Result", partial(parse_result, chess=True))
    rows.skip(rows["Termination"].is_in(["Unplayed", "unplayed"]) & scores.is_not_null(), "forfeit")
    skip_unfinished(rows, scores)
    rows["date"] = written_times(rows)
    dated = rows["date"].is_not_null()
    dates = read_dates(rows, options, zone)

    game_ids = rows.blank
    for tag in ("Site", "Link"):
        if tag in rows:
            game_ids = game_ids.fill_null(ids.site_ids(rows[tag]))
    from_site = game_ids.is_not_null()
    casual = rows["Event"].str.contains(CASUAL_EVENT) | game_ids.str.starts_with("chess.com/computer/")
    rest = rows.blank
    if not from_site.all():
        rest = rest.zip_with(from_site, tags_and_moves(rows, games.move_text()))
        game_ids = game_ids.fill_null(content_ids(dates, dated, players, rest))
    return finish_games(
        rows,
        dates,
        players,
        scores,
        id=game_ids,
        from_site=from_site,
        tags_and_moves=rest,
        round=rows.parse("Round", parse_round, pl.Int64),
        clock=rows.parse("TimeControl", partial(parse_clock, unit="seconds")),
        variant=rows.parse("Variant", parse_variant),
        rated=~casual,
        computers=white.str.starts_with(COMPUTER).cast(pl.Int8) + black.str.starts_with(COMPUTER).cast(pl.Int8) * 2,
    )


def endings(moves: str) -> pl.Series:
    return pl.Series(moves.split("\r")[1:]).str.extract(rf"({RESULT})\s*$")


def written_times(rows: Rows) -> pl.Expr:
    day, utc_day, utc_time = (
        pl.when(~rows[tag].str.starts_with("?")).then(rows[tag]) for tag in ("Date", "UTCDate", "UTCTime")
    )
    return pl.coalesce(pl.format("{} {}Z", utc_day, utc_time), day, utc_day)


def tags_and_moves(rows: Rows, moves: str) -> pl.Series:
    """The identifying tags and a hash of the moves, which outlasts annotating and wrapping. It is empty for none."""
    digests = pl.Series([xxh3_64_hexdigest(line) if line else "" for line in main_lines(moves)], dtype=pl.String)
    tags = [rows[tag].fill_null("").alias(tag) for tag in IDENTIFYING]
    return rows.evaluate(pl.concat_str(*tags, digests, separator=SEPARATOR))


def content_ids(dates: pl.DataFrame, dated: pl.Series, players: pl.Series, rest: pl.Series) -> pl.Series:
    written = dates.select(pl.when(dated | rest.str.ends_with(SEPARATOR)).then("written"))  # --date makes no other game
    return ids.content_keys(written, players, rest)


def main_lines(moves: str) -> list[bytes]:
    """Each game's moves without variations, annotations, spacing and the result."""
    text = pl.Series([moves])
    for _ in range(MAX_VARIATION_DEPTH if "(" in moves else 0):
        text, before = text.str.replace_all(r"\([^()\r]*\)", " "), text
        if text.equals(before):
            break
    if "$" in moves:
        text = text.str.replace_all(r"\$\d+", " ")
    if text.str.contains("...", literal=True).any():
        text = text.str.replace_all(r"\d+\.\.\.", " ")
    games: bytes = text.str.replace_all(RESULT, " ").cast(pl.Binary)[0]
    return games.translate(None, b" \t\n.+#!?").split(b"\r")[1:]
