"""Games as Lichess's API exports them, one JSON object a line. Each reads as its PGN does."""

from collections.abc import Iterator
from typing import Any

import orjson
import polars as pl

from ledger.importers.chess.pgn import COMPUTER, computers_among
from ledger.importers.files.clocks import CATEGORY_NAMES, clock_fields
from ledger.importers.files.dates import read_dates
from ledger.importers.files.games import finish_games, parse_variant, seat_players, skip_unfinished
from ledger.importers.files.names import parse_label, read_names
from ledger.importers.files.numbers import spelled
from ledger.importers.files.rows import FileRows, ParsedFile, ReadSettings, trimmed
from ledger.importers.files.scores import DRAW, LOSS, WIN
from ledger.importers.files.sources import JSON_SHAPES, Source

UNFINISHED = ("created", "started", "aborted")
NO_DRAW = ("noStart", "unknownFinish")  # with no winner, these were never played out
SCORES = {"white": WIN, "black": LOSS, None: DRAW}
SCHEMA = pl.Schema(
    dict.fromkeys(("flaw", "id", "white", "black", "scores", "clock", "variant"), pl.String())
    | {"line": pl.Int64(), "seconds": pl.Int64(), "rated": pl.Boolean()}
)


def read_lichess(source: Source, settings: ReadSettings) -> ParsedFile:
    return ParsedFile.joined(read_games(FileRows(source.name, games, settings, {})) for games in blocks_of(source))


def blocks_of(source: Source) -> Iterator[pl.DataFrame]:
    """The source has a game, or it would have been taken for a table."""
    for first_line, text in source.texts():
        lines = enumerate(text.split("\n"), first_line)
        if games := [{"line": line, **cells(source, line, content)} for line, content in lines if content.strip()]:
            yield pl.DataFrame(games, SCHEMA)


def read_games(rows: FileRows) -> ParsedFile:
    rows.about["layout"] = "Lichess NDJSON"
    rows.reject(rows["flaw"].is_not_null(), None, rows["flaw"])
    rows["date"] = pl.from_epoch("seconds").dt.to_string("%Y-%m-%dT%H:%M:%SZ")
    for side in ("white", "black"):
        rows[side] = trimmed(pl.col(side))
        rows.skip(rows[side].is_null() & rows["flaw"].is_null(), "unknown player")
    skip_unfinished(rows, rows["scores"])
    return finish_games(
        rows,
        read_dates(rows),
        seat_players(rows, read_names(rows, "white"), read_names(rows, "black")),
        rows["scores"],
        id=rows.parse("id", parse_label),
        from_site=rows["id"].is_not_null(),
        variant=rows.parse("variant", parse_variant),
        unrated=~rows["rated"],
        computers=computers_among(rows, rows["white"], rows["black"]),
        **clock_fields(rows["clock"]),
    )


def cells(source: Source, line: int, content: str) -> dict[str, Any]:
    try:
        game = orjson.loads(content)
    except orjson.JSONDecodeError as error:
        if content.strip() not in ("[", "{"):
            return {"flaw": f"not JSON: {error.msg}"}
        game = []
    if isinstance(game, list):
        raise source.refused(f"{JSON_SHAPES}. `jq -c '.[]'` puts each game of an array on a line", line)
    if isinstance(game, dict) and "type" in game and "createdAt" not in game:
        raise source.refused("this is an event, not a Lichess game; `append` takes events", line)
    if isinstance(game, dict) and isinstance(game.get("players"), list):
        raise source.refused(f"has lists within its records. {JSON_SHAPES}", line)
    try:
        return game_cells(game)
    except ValueError as error:
        return {"flaw": f"not a Lichess game: {error}"}


def game_cells(game: Any) -> dict[str, Any]:
    status, winner = member(game, "status", str), member(game, "winner", str, None)
    if winner not in SCORES:
        raise ValueError(f"the winner is {winner[:60]!r}, neither white nor black")
    seats = [member(member(game, "players", dict), side, dict) for side in ("white", "black")]
    created = member(game, "createdAt", (int, float))
    if not 1e11 < created < 1e14:
        raise ValueError("createdAt is not in milliseconds since 1970")
    if not (game_id := member(game, "id", str).strip()):
        raise ValueError("id is empty")
    unfinished = status in UNFINISHED or (status in NO_DRAW and not winner)
    return {
        "id": game_id,
        "seconds": int(created // 1000),  # PGN has no milliseconds
        "white": name_of(seats[0]),
        "black": name_of(seats[1]),
        "scores": None if unfinished else SCORES[winner],
        "clock": clock_of(game),
        "variant": member(game, "variant", str, None),
        "rated": member(game, "rated", bool, True),
    }


def name_of(seat: dict[str, Any]) -> Any:
    if "aiLevel" in seat:
        return f"{COMPUTER}{seat['aiLevel']}"
    user = member(seat, "user", dict, None)
    return member(user, "name", str) if user else member(seat, "userId", str, None)  # old exports have only that


def clock_of(game: dict[str, Any]) -> str | None:
    if clock := member(game, "clock", dict, None):
        return spelled(member(clock, part, (int, float)) for part in ("initial", "increment"))
    speed = member(game, "speed", str, "correspondence" if "daysPerTurn" in game else "")
    return CATEGORY_NAMES.get(speed.lower())


def member(parent: Any, key: str, kind: type | tuple[type, ...], default: Any = ...) -> Any:
    value = parent.get(key) if isinstance(parent, dict) else None
    if value is None and default is not ...:
        return default
    if not isinstance(value, kind):
        raise ValueError(f"{key} is missing" if value is None else f"{key} cannot be {str(value)[:60]!r}")
    return value
