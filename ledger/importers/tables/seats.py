"""Tables with a row for each seat, gathered into a row for each game."""

import polars as pl

from ledger.importers.files.games import SEPARATOR
from ledger.importers.files.names import read_names
from ledger.importers.files.numbers import parse_number, plain
from ledger.importers.files.rows import Rows
from ledger.importers.files.scores import DRAW, LOSS, SIDES, WIN, parse_score
from ledger.importers.tables.finding import DOUBLES_CAUSE, skip_notes

SEATS = "a row for each seat"
OF_THE_GAME = ("date", "time", "round", "neutral", "rated", "variant", "clock", "increment", "category")
OUTCOMES = {
    **dict.fromkeys(("w", "win", "won", "winner"), WIN),
    **dict.fromkeys(("l", "loss", "lost", "lose", "loser"), LOSS),
    **dict.fromkeys(("d", "draw", "drawn", "t", "tie", "="), DRAW),
}


def gather_seats(seats: Rows) -> Rows:
    """A fault in any seat is a fault of its game, which is then named by the line of that seat."""
    if "game" in seats and ("id" not in seats or seats["id"].is_unique().all()):  # then `id` numbers the rows
        seats.rename("game", "id")
    skip_notes(seats, ["player"])
    for field in ("id", "player"):
        seats.reject(seats[field].is_null(), field, "is empty")
    names, scores = read_names(seats, "player"), read_seat_scores(seats)
    seats["player"], seats["scores"] = names, scores
    seats["seat"] = seats.parse(
        "side", lambda text: SIDES.get(plain(text), int(text[:9]) if text.isdecimal() else None), pl.Int64
    )
    refuse_teams(seats)
    seats.reject(
        pl.col("player").is_duplicated().over("id"), "player", pl.format("'{}' sits twice in one game", "player")
    )
    seats.reject(pl.len().over("id") < 2, "id", "no other row has this game")
    lacking = pl.col("scores").is_null() & pl.col("scores").is_not_null().any().over("id")
    seats.reject(lacking, None, "has no score, though another player of the game has one")
    shared = [field for field in OF_THE_GAME if field in seats]
    for field in shared:
        seats.reject(pl.col(field) != pl.col(field).drop_nulls().first().over("id"), field, "differs within one game")

    frame = seats.cells.with_columns(
        skip=seats.skips, fault=seats.faults, loose=pl.when(pl.col("id").is_null()).then("line")
    )
    games = (
        frame.sort("seat", maintain_order=True)
        .group_by("id", "loose")
        .agg(
            pl.col(*shared, "skip", "fault").drop_nulls().first(),
            start=pl.col("line").min(),
            line=pl.coalesce(pl.col("line").filter(pl.col("fault").is_not_null()).first(), pl.col("line").min()),
            players=pl.col("player").str.join(SEPARATOR),
            scores=pl.col("scores").str.join(" "),
            unordered=pl.col("seat").is_null().any(),
        )
    )
    games = games.sort("start").with_columns(scores=pl.when(pl.col("scores") != "").then("scores"))
    rows = Rows(seats.name, games, seats.headers)
    rows.understood, rows.skips, rows.faults = seats.understood, games["skip"], games["fault"]
    return rows


def read_seat_scores(seats: Rows) -> pl.Series:
    """A score if there is one; a place counts the players that it beat, or tied with."""
    if "score" in seats:
        return seats.parse("score", parse_seat_score)
    if "result" in seats:
        return seats.parse("result", parse_seat_score)
    seats["place"] = seats.parse("place", parse_place, pl.Float64)
    return seats.evaluate((pl.len().over("id") - pl.col("place").rank("min").over("id")).cast(pl.String))


def parse_seat_score(text: str) -> str | None:
    return OUTCOMES[plain(text)].split()[0] if plain(text) in OUTCOMES else parse_score(text)


def parse_place(text: str) -> float:
    return parse_number(plain(text).strip("=").rstrip("stndrh"))


def refuse_teams(seats: Rows) -> None:
    """Games in which players share a side, or a team."""
    for field in ("side", "team"):
        if field in seats:
            named = pl.col(field).is_not_null() & pl.col("id").is_not_null()
            shared = named & pl.col(field).is_duplicated().over("id") & (pl.col(field).n_unique().over("id") == 2)
            if 2 * seats.evaluate(shared).sum() > seats.cells.height:
                raise seats.refused_whole(DOUBLES_CAUSE)
