"""Which column is which."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from ledger.importers.files.names import folded
from projections.errors import Problem, Refused, suggest
from projections.events import CATEGORIES

MAX_SEATS = 8  # side by side in one row; a table with a row for each seat has no such limit
SCORE_WORDS = ("score", "goals", "points", "pts", "result")


def spellings(*sides: str) -> tuple[str, ...]:
    forms = ("{}", "{}name", "{}player", "player{}", "{}team", "team{}", "{}username", "{}id", "{}playerid")
    return tuple(form.format(side) for form in forms for side in sides)


def score_spellings(*sides: str) -> tuple[str, ...]:
    forms = ("{0}{1}", "{1}{0}", "{0}team{1}", "{0}player{1}")
    return tuple(form.format(side, word) for word in SCORE_WORDS for form in forms for side in sides)


def numbered(seat: int) -> tuple[str, ...]:
    marks = (str(seat), "abcdefgh"[seat - 1], *("one", "two")[seat - 1 : seat])
    return tuple(word + mark for word in ("player", "team", "p", "name", "side", "model") for mark in marks)


def seat_fields(seat: int, *sides: str, scores: Sequence[str] = ()) -> dict[str, tuple[str, ...]]:
    sides = (*sides, *numbered(seat))
    marks = (str(seat), "abcdefgh"[seat - 1])
    return {f"player{seat}": spellings(*sides), f"score{seat}": (*score_spellings(*sides, *marks), *scores)}


DATES: tuple[str, ...] = (
    "date",
    "utcdate",
    "gamedate",
    "matchdate",
    "dateplayed",
    "playedat",
    "playedon",
    "played",
    "datetime",
    "at",
)
DATES += ("timestamp", "createdat", "startdate", "tourneydate", "when", "datum", "fecha", "starttime", "endtime")
PLAYER = ("player", "playername", "name", "username", "playerid", "user", "team", "competitor")
CATEGORY = ("category", "speed", "timeclass", "perf")

# Each field with its headers, the likeliest first, as `simplified` leaves them.
GAME_FIELDS = {
    **seat_fields(1, "white", "home", "first", scores=("fthg", "hg")),
    **seat_fields(2, "black", "away", "visitor", "visiting", "second", scores=("ftag", "ag")),
    **{field: names for seat in range(3, MAX_SEATS + 1) for field, names in seat_fields(seat).items()},
    "winner": (*spellings("winner", "winning"), "wonby"),
    "loser": spellings("loser", "losing"),
    "winner_score": score_spellings("winner", "winning", "w"),
    "loser_score": score_spellings("loser", "losing", "l"),
    "draw": ("draw", "isdraw", "drawn", "tie", "tied"),
    "player": PLAYER,
    "opponent": (*spellings("opponent"), "opp", "versus"),
    "opponent_score": score_spellings("opponent", "opp"),
    "result": ("result", "outcome", "res", "ftr", "gameresult", "ergebnis"),
    "score": ("score", "finalscore", "ft", "playerscore", "points", "pts", "goals"),
    "place": ("place", "rank", "position", "finish", "placement"),
    "side": ("color", "colour", "side", "seat"),
    "team": ("team", "pair"),
    "id": ("gameid", "matchid", "id", "gameurl", "url", "link"),
    "game": ("game", "match", "gameno", "matchno", "gamenumber", "matchnumber", "race", "raceid"),
    "date": DATES,
    "time": ("time", "utctime", "starttime", "kickoff"),
    "round": ("round", "rd", "rnd", "roundno"),
    "neutral": ("neutral", "neutralvenue", "neutralsite", "neutralground", "isneutral"),
    "rated": ("rated", "israted"),
    "variant": ("variant",),
    "clock": ("timecontrol", "clock", "tc", "incrementcode", "base", "basetime", "clockbase", "minutes", "seconds"),
    "increment": ("increment", "inc", "clockincrement"),
    "category": CATEGORY,
}
OPENING_FIELDS: dict[str, tuple[str, ...]] = {
    "player": (*PLAYER, "id"),
    "rating": ("rating", "elo", "currentrating", "elorating", "glicko"),
    "deviation": ("deviation", "rd", "ratingdeviation"),
    "volatility": ("volatility", "vol"),
    "games": ("games", "gamesplayed", "played", "matches"),
    "peak": ("peak", "peakrating", "highest"),
    "date": ("date", "asof", "ratingdate", "at"),
    "category": CATEGORY,
    **{str(category): (category, f"{category}rating") for category in CATEGORIES},
}
DOUBLES = re.compile(
    r".*partner.*|(team|side|pair|home|away)[12ab]?(player|p)[2b]|(winner|loser)(player)?2|player[12][ab]"
)
UNIT = re.compile(r"(?:in)?(min(?:ute)?s?|sec(?:ond)?s?)$")


@dataclass(frozen=True, slots=True)
class Vocabulary:
    """The fields of one kind of table, and which sets of them are enough."""

    fields: Mapping[str, Sequence[str]]
    is_enough: Callable[[set[str]], bool]
    needs: str

    def check(self, columns: Mapping[str, str]) -> dict[str, str]:
        """`--column`'s fields under their own names: `white` and `home` are `player1`."""
        known = {name: field for field, names in reversed(list(self.fields.items())) for name in names}
        known |= {simplified(field): field for field in self.fields}
        for field in columns:
            if simplified(field) not in known:
                raise Refused(Problem(f"unknown field {field!r}{suggest(field, self.fields)}", "--column"))
        return {known[simplified(field)]: header.strip() for field, header in columns.items()}

    def match(self, header: Sequence[str], columns: Mapping[str, str]) -> dict[str, int] | None:
        """The column of each field, if this row is a header that has enough, and all that `columns` asks for."""
        found = {}
        for field, wanted in columns.items():
            if wanted:
                if (column := column_of(wanted, header)) is None:
                    return None
                found[field] = column
        free = {simplified(text): column for column, text in reversed(list(enumerate(header)))}
        for text, column in list(free.items()):
            free.setdefault(simplified(re.sub(r"\(.*\)|\[.*\]", "", header[column])), column)
            free.setdefault(UNIT.sub("", text), column)
        for field, names in self.fields.items():
            options = (free[name] for name in names if name in free and free[name] not in found.values())
            if field not in columns and (column := next(options, None)) is not None:
                found[field] = column
        return found if self.is_enough(set(found)) else None


def simplified(header: str) -> str:
    return re.sub(r"[\W_]", "", folded(header[:100]).replace("'s", ""))


def column_of(wanted: str, header: Sequence[str]) -> int | None:
    for same in (str.strip, str.casefold, simplified):
        if same(wanted) and same(wanted) in (texts := [same(text) for text in header]) and not wanted.isdecimal():
            return texts.index(same(wanted))
    return int(wanted) - 1 if wanted.isdecimal() and 0 < int(wanted[:9]) <= len(header) else None


def layout_of(fields: set[str]) -> str | None:
    if {"player1", "player2"} <= fields and fields & {"result", "score", "score1", "winner"}:
        return "sides"
    if {"winner", "loser"} <= fields:
        return "winner and loser"
    if {"player", "opponent"} <= fields and fields & {"result", "score", "winner"}:
        return "player and opponent"
    if "player" in fields and fields & {"id", "game"} and fields & {"score", "result", "place"}:
        return "a row for each seat"
    return None


GAMES = Vocabulary(
    GAME_FIELDS,
    lambda fields: layout_of(fields) is not None,
    "player1 and player2 with result or with score1 and score2; winner and loser; or game, player and score",
)
OPENINGS = Vocabulary(
    OPENING_FIELDS, lambda fields: "player" in fields and bool(fields & {"rating", *CATEGORIES}), "player and rating"
)
