"""PGN games as results."""

import re
from functools import partial

import polars as pl
from xxhash import xxh3_64_hexdigest

from ledger.importers.chess.pgn_syntax import PgnGames, split_games
from ledger.importers.files import ids
from ledger.importers.files.clocks import UNITS, clock_fields, parse_clock, read_clock_column
from ledger.importers.files.dates import read_dates
from ledger.importers.files.games import (
    SEPARATOR,
    finish_games,
    parse_variant,
    read_rounds,
    seat_players,
    skip_unfinished,
)
from ledger.importers.files.names import read_names
from ledger.importers.files.rows import FileRows, ParsedFile, ReadSettings
from ledger.importers.files.scores import parse_result
from ledger.importers.files.sources import Source
from projections.background import made_ahead

# With the time, the players and the moves, these tell games apart. Ratings and opening codes get edited later.
IDENTIFYING = ("Event", "Site", "Round", "Board", "Link", "GameURL", "Time", "EndTime", "GameStartTime", "FEN")
TAGS = (*IDENTIFYING, "White", "Black", "Result", "Date", "UTCDate", "UTCTime", "TimeControl", "Variant", "Termination")
CASUAL_EVENT = r"(?i)^(casual|unrated)\b|^(play )?vs\.? (bot|computer|coach)$"
COMPUTER = "lichess AI level "
RESULT = r"1-0|0-1|1/2-1/2|\*"
MAX_VARIATION_DEPTH = 100
PIECE_VALUES = {"p": 1, "n": 3, "b": 3, "r": 5, "q": 9}


def read_pgn(source: Source, settings: ReadSettings) -> ParsedFile:
    blocks = made_ahead(split_games(source, TAGS))
    parsed = ParsedFile.joined(read_games(FileRows(source.name, games.tags, settings, {}), games) for games in blocks)
    if not parsed.rows["from_site"].all():
        parsed.rows = with_copies_numbered(parsed.rows)
    return parsed


def with_copies_numbered(games: pl.DataFrame) -> pl.DataFrame:
    """Games with the same tags and moves are different games, as equal rows are.

    Exact copies get their numbers last, so that the others have the ids that ledgers already hold for them.
    """
    is_copy = ~pl.struct("id", "scores").is_first_distinct() & ~pl.col("tags_and_moves").str.ends_with(SEPARATOR)
    games = games.with_row_index().sort(is_copy, maintain_order=True)
    numbered = ids.numbered(games["id"], ids.occurrences(games["id"]))
    return games.with_columns(id=games["id"].zip_with(games["from_site"], numbered)).sort("index").drop("index")


def read_games(rows: FileRows, games: PgnGames) -> ParsedFile:
    for side in ("White", "Black"):
        rows.reject(rows[side].is_null() & (rows["Result"].is_null()), side, "the game has no such tag")
        rows.skip(rows[side].is_null() & rows["Result"].is_not_null(), "unknown player")
        if rows[side].str.contains("\\", literal=True).any():
            rows[side] = pl.col(side).str.replace_all(r'\\(["\\])', "$1")
    white, black = read_names(rows, "White"), read_names(rows, "Black")
    players = seat_players(rows, white, black)
    scores = read_results(rows, games)
    rows.skip(rows["Termination"].is_in(["Unplayed", "unplayed"]) & scores.is_not_null(), "forfeit")
    skip_unfinished(rows, scores)
    rows["date"], rows.headers["date"] = written_times(rows), "Date"
    dated = rows["date"].is_not_null()
    dates = read_dates(rows)
    rows.headers, rows.about = {}, {"layout": "PGN"}

    game_ids = rows.blank
    for tag in ("Site", "Link"):
        if tag in rows:
            game_ids = game_ids.fill_null(ids.site_ids(rows[tag]))
    from_site = game_ids.is_not_null()
    casual = rows["Event"].str.contains(CASUAL_EVENT) | game_ids.str.starts_with("chess.com/computer/")
    variants = rows.parse("Variant", parse_variant)
    odds = rows.parse("FEN", gives_odds, pl.Boolean).fill_null(False) & variants.is_null()
    rows.note("Stored unrated, since the sides start with unequal pieces", odds.sum())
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
        round=read_rounds(rows, "Round"),
        variant=variants,
        unrated=casual.fill_null(False) | odds,
        computers=computers_among(rows, white, black),
        **clock_fields(read_time_controls(rows, games, from_site)),
    )


def computers_among(rows: FileRows, white: pl.Series, black: pl.Series) -> pl.Series:
    seats = [names.str.starts_with(COMPUTER) for names in (white, black)]
    return rows.evaluate(pl.concat_list(*seats)) if seats[0].any() or seats[1].any() else rows.blank


def read_results(rows: FileRows, games: PgnGames) -> pl.Series:
    """A result stands in a tag, and again after the moves."""
    parse = partial(parse_result, chess=True)
    if rows["Result"].has_nulls() or not games.last_lines().str.ends_with(pl.lit(rows["Result"])).all():
        endings = pl.Series(games.move_text().split("\r")[1:]).str.extract(rf"({RESULT})\s*$")
        rows["Result"] = rows["Result"].fill_null(endings)
        rows.reject(rows["Result"].is_null(), "Result", "the game has no such tag, and its moves end in no result")
        differ = rows.attempt(rows["Result"], parse)[0] != rows.attempt(endings, parse)[0]
        rows.reject(differ, "Result", "the tag says " + rows["Result"] + ", but the moves end in " + endings)
    return rows.parse("Result", parse)


def read_time_controls(rows: FileRows, games: PgnGames, from_site: pl.Series) -> pl.Series:
    """The tag is in seconds, but people write minutes there, or prose. The first clock in the moves shows which."""
    in_seconds, in_minutes = partial(parse_clock, unit="seconds"), partial(parse_clock, unit="minutes")
    tags = rows["TimeControl"]
    if from_site.all() or not tags.count():
        return read_clock_column(rows, "TimeControl", in_seconds)
    has_clocks = games.items["text"].str.contains("%clk", literal=True).any()
    moves = pl.Series(games.move_text(comments=True).split("\r")[1:]) if has_clocks else rows.blank
    hours, minutes = moves.str.extract_groups(r"%clk (\d\d?):(\d\d):").struct.unnest().cast(pl.Int64)
    shown = 3600 * hours + 60 * minutes
    base, increment = tags.str.extract_groups(r"^(\d{1,3})(?:\+(\d{1,3}))?$").struct.unnest().cast(pl.Int64)
    are_minutes = ((shown > 30 * base) & (shown > base + 2 * increment.fill_null(0)) & ~from_site).fill_null(False)
    doubtful = (shown.is_null() & ~from_site & (base <= 120) & (5 * increment >= base)).fill_null(False)
    if rows.options.clock_unit == "minutes":
        are_minutes |= doubtful
    elif doubtful.any() and rows.settings.uses_clocks and not rows.options.clock_unit:
        text = f"does {tags.filter(doubtful)[0]!r} start with minutes or with seconds?"
        raise rows.question(text, "TimeControl", doubtful, *UNITS)
    is_prose = rows.attempt(tags, in_seconds)[1].is_not_null() & (shown > 0).fill_null(False)
    clocks = read_clock_column(rows, "TimeControl", in_seconds, only=rows.blank.zip_with(is_prose, tags))
    clocks = rows.attempt(tags, in_minutes)[0].zip_with(are_minutes, clocks)
    return (shown.cast(pl.String) + " 0").zip_with(is_prose, clocks)


def gives_odds(fen: str) -> bool:
    """Unequal pieces at the first move. Later in an opening, a side may be a gambit's pawn or a capture behind."""
    board, *state = fen[:200].split()
    lead = sum(value * (board.count(piece.upper()) - board.count(piece)) for piece, value in PIECE_VALUES.items())
    white, black = sorted(re.findall("[PNBRQ]", board)), sorted(re.findall("[PNBRQ]", board.swapcase()))
    return abs(lead) > 3 or (white != black and state[4:] in ([], ["0"], ["1"]))


def written_times(rows: FileRows) -> pl.Expr:
    day, utc_day, utc_time = (
        pl.when(~rows[tag].str.starts_with("?")).then(rows[tag]) for tag in ("Date", "UTCDate", "UTCTime")
    )
    return pl.coalesce(pl.format("{} {}Z", utc_day, utc_time), day, utc_day)


def tags_and_moves(rows: FileRows, moves: str) -> pl.Series:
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
