"""FIDE's Tournament Report File (TRF16 and TRF26), in which each field has fixed columns."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import polars as pl

from ledger.importers.chess.trf_header import POSTPONED, parse_allotted_time, parse_encoded_clock, read_calendar
from ledger.importers.files.clocks import clock_fields, read_clock_column
from ledger.importers.files.dates import read_dates
from ledger.importers.files.games import finish_games, seat_players, skip_unfinished
from ledger.importers.files.names import read_names
from ledger.importers.files.rows import FileRows, ParsedFile, ReadSettings
from ledger.importers.files.scores import DRAW, LOSS, WIN
from ledger.importers.files.sources import Source

PLAYER, START_DATE, END_DATE, ALLOTTED_TIME, ROUND_DATES, ENCODED_CLOCK = "001", "042", "052", "122", "132", "222"
NUMBER = slice(4, 8)
NAME = slice(14, 47)
FIRST_ROUND = 91
ROUND_WIDTH = 10
PAIRING = re.compile(r"(?P<opponent>[ \d]{4}) (?P<colour>[-WB ]) (?P<result>[-+WDL1=0HFUZ ])  ")
# White's code and Black's. W, D and L mark a game that was played but is not rated.
SCORES = {"10": WIN, "==": DRAW, "01": LOSS, "WL": WIN, "DD": DRAW, "LW": LOSS}
NO_GAME = {"+-": "forfeit", "-+": "forfeit", "--": "forfeit", "00": "forfeit", "  ": "unfinished"}
SCHEMA = pl.Schema(
    dict.fromkeys(("white", "black", "codes", "date", "skip"), pl.String()) | {"line": pl.Int64(), "round": pl.Int64()}
)


@dataclass(frozen=True, slots=True)
class RoundPairing:
    line: int
    name: str | None
    opponent: int  # 0 for none
    colour: str
    result: str


def read_trf(source: Source, settings: ReadSettings) -> ParsedFile:
    lines = "\n".join(text for _, text in source.texts()).split("\n")
    tournament = {text[:3]: text for text in lines}
    if PLAYER not in tournament:
        raise source.refused("is no TRF file: no line starts with 001")
    games = pl.DataFrame(games_of(source, pairings_in(source, lines)), SCHEMA).sort("round", "line")
    rows = FileRows(source.name, games, settings, {})
    rows.about["layout"] = "TRF"
    date_rounds(rows, tournament)
    encoded, allotted = (tournament.get(code, "")[4:].strip() for code in (ENCODED_CLOCK, ALLOTTED_TIME))
    rows["clock"] = pl.lit(encoded or allotted or None, pl.String)
    scores = rows["codes"].replace_strict(SCORES, default=None, return_dtype=pl.String)
    rows.reject(scores.is_null(), None, "the two players' lines give results that do not fit: " + rows["codes"])
    for side in ("white", "black"):
        rows.reject(rows[side].is_null(), None, "a player of this game has no name")
    skip_unfinished(rows, scores)
    return finish_games(
        rows,
        read_dates(rows),
        seat_players(rows, read_names(rows, "white"), read_names(rows, "black")),
        scores,
        round=rows["round"].cast(pl.Float64),
        unrated=rows["codes"].str.contains("[WDL]"),
        objection=rows["objection"],
        **clock_fields(read_clock_column(rows, "clock", parse_encoded_clock if encoded else parse_allotted_time)),
    )


def date_rounds(rows: FileRows, tournament: dict[str, str]) -> None:
    """A round with no date of its own is on the day of the one before. A date that cannot be read stays as it is."""
    start, end = (tournament.get(code, "")[4:].strip() for code in (START_DATE, END_DATE))
    cells = enumerate(rounds_in(tournament.get(ROUND_DATES, "")), 1)
    written = {round: cell.strip() for round, cell in cells if cell.strip()}
    calendar = read_calendar(rows, start, end, written)
    dates = {round: str(day or written[round]) for round, day in calendar.rounds.items()}
    own = pl.col("round").replace_strict(dates, default=None, return_dtype=pl.String)
    rows["date"] = own.forward_fill().fill_null(pl.lit(str(calendar.start or start) or None, pl.String))
    span = " to ".join(filter(None, [start, end]))
    for round, day in calendar.rounds.items():
        if day and calendar.days_outside(day) > POSTPONED:
            cause = f"round {round} is dated {written[round]}, far outside the tournament's dates ({span})"
            rows.object_to(pl.col("round") == round, "date", cause)
        elif day and calendar.days_outside(day):
            is_played = (rows["round"] == round) & rows.skips.is_null()
            rows.note("In a round that is dated outside the tournament's dates", is_played.sum())


def rounds_in(line: str) -> list[str]:
    starts = range(FIRST_ROUND, len(line.rstrip()), ROUND_WIDTH)
    return [line[start : start + ROUND_WIDTH].ljust(ROUND_WIDTH) for start in starts]


def pairings_in(source: Source, lines: list[str]) -> dict[tuple[int, int], RoundPairing]:
    """By player and round."""
    pairings = {}
    numbers = set()
    names = set()
    for line, text in enumerate(lines, 1):
        if not text.startswith(PLAYER):
            continue
        number, name = text[NUMBER].strip(), text[NAME].strip()
        if not number.isdecimal() or int(number) in numbers:
            raise source.refused("columns 5 to 8 must hold a starting number that no other player has", line)
        if name and name in names:
            raise source.refused(f"two players are called {name!r}; tell them apart in the file", line)
        numbers.add(int(number))
        names.add(name)
        for round, cell in enumerate(rounds_in(text), 1):
            if not (match := PAIRING.fullmatch(cell.upper())):
                raise source.refused(f"round {round}: {cell.strip()!r} is not an opponent, a colour and a result", line)
            opponent = int(match["opponent"].replace(" ", "0"))
            pairings[int(number), round] = RoundPairing(line, name or None, opponent, match["colour"], match["result"])
    return pairings


def games_of(source: Source, pairings: dict[tuple[int, int], RoundPairing]) -> Iterator[dict[str, object]]:
    """Each game is in both its players' lines, which must agree."""
    for (player, round), ours in pairings.items():
        if not ours.opponent:
            if ours.result != " ":
                yield {"line": ours.line, "round": round, "skip": "bye"}
            continue
        theirs = pairings.get((ours.opponent, round))
        if not theirs or theirs.opponent != player or theirs is ours:
            raise source.refused(f"round {round}: player {ours.opponent}'s line does not have this game", ours.line)
        white, black = (theirs, ours) if ours.colour == "B" else (ours, theirs)
        codes = white.result + black.result
        if codes not in NO_GAME and white.colour + black.colour != "WB":
            raise source.refused(f"round {round}: one player must have w and the other b", ours.line)
        if player < ours.opponent:
            seats = {"white": white.name, "black": black.name, "codes": codes}
            yield {"line": ours.line, "round": round, "skip": NO_GAME.get(codes), **seats}
