"""Which column is which."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass

from ledger.importers.files.fields import SEAT_DETAILS
from ledger.importers.files.names import simplified
from ledger.importers.table_view import LIST_FIELDS, UNUSED, base_of, listed_as
from ledger.importers.tables.fields import (
    GAME_FIELDS,
    MAX_SEATS,
    OF_THE_GAME,
    OPENING_FIELDS,
    first_members,
    partners_of,
)
from projections.errors import Problem, Refused, suggest
from projections.systems.csr import CATEGORIES

UNIT = re.compile(r"(?:in)?(min(?:ute)?s?|sec(?:ond)?s?)$")
SIDES, WINNERS, OPPONENTS = "sides", "winner and loser", "player and opponent"
SEATS, PAIRINGS = "a row for each seat", "both names in one cell"
FINISH, PLAYER_COLUMNS, CROSS_TABLE = "names in order of finish", "a column for each player", "cross-table"
VERSUS = r"(?i)^(.+?)\s(?:vs?\.?|versus|[-–])\s(.+)$"
# The columns of names in each layout that has a game a row, each with that of its score.
SCORE_OF = {
    SIDES: {f"player{seat}": f"score{seat}" for seat in range(1, MAX_SEATS + 1)},
    WINNERS: {"winner": "winner_score", "loser": "loser_score"},
    OPPONENTS: {"player": "score", "opponent": "opponent_score"},
}


@dataclass(frozen=True, slots=True)
class Vocabulary:
    """The fields of one kind of table, and which sets of them are enough."""

    fields: Mapping[str, Sequence[str]]
    is_enough: Callable[[Collection[str]], bool]
    needs: str

    def check(self, columns: Mapping[str, str]) -> dict[str, str]:
        """`--column`'s fields under their own names: `white` and `home` are `player1`."""
        known: dict[str, str] = {}
        for field, names in reversed(list(self.fields.items())):
            known |= dict.fromkeys(names, field)
        known |= {simplified(field): field for field in (*self.fields, UNUSED)}
        for field in columns:
            if simplified(field) not in known:
                raise Refused(Problem(f"unknown field {field!r}{suggest(field, self.fields)}", "--column"))
        return {known[simplified(field)]: header.strip() for field, header in columns.items()}

    def recognise(self, header: Sequence[str], named: Mapping[str, int | None]) -> dict[str, int]:
        """The column of each field that the header has. `named` has those that are given, with None to ignore one."""
        found = {field: column for field, column in named.items() if column is not None}
        free = {simplified(text): column for column, text in reversed(list(enumerate(header)))}
        for text, column in list(free.items()):
            free.setdefault(simplified(re.sub(r"\(.*\)|\[.*\]", "", header[column][:100])), column)
            free.setdefault(UNIT.sub("", text), column)
        for field, names in self.fields.items():
            if field not in named and not free.keys().isdisjoint(names):
                options = (free[name] for name in names if name in free and free[name] not in found.values())
                if (likeliest := next(options, None)) is not None:
                    found[field] = likeliest
        if "left" in found and "player2" in found and "player1" not in found:
            found["player1"] = found.pop("left")  # it stands against `right`, and says nothing of leavers
        found = by_position(header, found, named) if self is GAMES else found
        return {field: column for field, column in found.items() if base_of(field) != UNUSED}

    def assign(self, header: Sequence[str], named: Mapping[str, int | None]) -> dict[str, int]:
        return self.recognise(without_copy_marks(header), named)

    def match(self, header: Sequence[str], columns: Mapping[str, str]) -> dict[str, int] | None:
        """The column of each field, if this row is a header that has enough, and all that `columns` asks for."""
        if (named := resolve(header, columns)) is None:
            return None
        found = self.assign(header, named)
        return found if self.is_enough(found) else None


def resolve(header: Sequence[str], columns: Mapping[str, str]) -> dict[str, int | None] | None:
    """The column of each field that `--column` names, or None for one that it ignores. None if a column is missing."""
    named: dict[str, int | None] = {}
    for field, wanted in columns.items():
        if not wanted:
            named[field] = None
        elif field in LIST_FIELDS and (indices := columns_in_list(wanted, header)):
            named |= listed_as(field, indices)
        elif (index := column_of(wanted, header)) is not None and field not in LIST_FIELDS:
            named[field] = index
        else:
            return None
    return named


def columns_in_list(wanted: str, header: Sequence[str]) -> list[int]:
    """Of `Ada,Ben`, `3..6` or `3..`, which runs to the last column. None are found if one is missing."""
    indices: list[int] = []
    for part in wanted.split(","):
        first, is_run, last = (text.strip() for text in re.sub(r"^(\d+)-(\d+)$", r"\1..\2", part).partition(".."))
        start = column_of(first, header)
        if not is_run:
            end = start
        elif not last or last.isdecimal():
            end = min(int(last[:9] or len(header)), len(header)) - 1
        else:
            end = column_of(last, header)
        if start is None or end is None:
            return []
        indices += range(start, end + 1)
    return indices


def without_copy_marks(header: Sequence[str]) -> list[str]:
    """pandas saves a second `PTS` as `PTS.1`, and Polars as `PTS_duplicated_0`."""
    originals = [re.sub(r"(\.|_duplicated_)\d$", "", text) for text in header]
    present = set(header)
    return [original if original in present else text for original, text in zip(originals, header, strict=True)]


def by_position(header: Sequence[str], found: dict[str, int], named: Collection[str]) -> dict[str, int]:
    """Repeated headers, as in `Away, Score, Home, Score`: the first score belongs to the first name, and so on."""
    twins = defaultdict(list)
    for column, text in enumerate(header):
        twins[simplified(text)].append(column)

    def repeats(field: str) -> list[int]:
        return twins[simplified(header[found[field]])] if field in found and field not in named else []

    if 2 <= len(names := repeats("player")) <= MAX_SEATS and found.keys().isdisjoint(["player1", "opponent"]):
        del found["player"]
        found |= dict(zip(SCORE_OF[SIDES], names, strict=False))
    pair = {"player1", "player2"}
    if pair | {"opponent", "opponent_partner"} <= found.keys() and pair.isdisjoint(named):  # they play together
        found["player"] = found.pop("player1")
        found["player_partner"] = found.pop("player2")
    score_of = next((fields for fields in SCORE_OF.values() if len(fields.keys() & found.keys()) >= 2), {})
    seats = sorted(score_of.keys() & found.keys(), key=found.__getitem__)
    for field in ("score", "result"):
        taken = {score_of[seat] for seat in seats} & (found.keys() - {field})
        if seats and len(columns := repeats(field)) == len(seats) and not taken:
            del found[field]
            found |= {score_of[seat]: column for seat, column in zip(seats, columns, strict=True)}
    for seat in seats:  # in `Home, Home 1, Home 2`, the numbers count periods of play, not partners
        if any(found[seat] not in twins.get(name, [found[seat]]) for name in first_members(seat, bare=True)):
            is_member = simplified(header[found[seat]]) in first_members(seat)
            dropped = [] if is_member else [field for field in partners_of(seat) if field not in named]
            found = {field: column for field, column in found.items() if field not in dropped}
    return found


def column_of(wanted: str, header: Sequence[str]) -> int | None:
    if wanted.isdecimal():
        return int(wanted) - 1 if 0 < int(wanted[:9]) <= len(header) else None
    for same in (str.strip, str.casefold, simplified):
        if same(wanted) and same(wanted) in (texts := [same(text) for text in header]):
            return texts.index(same(wanted))
    return None


def layout_of(found: Collection[str]) -> str | None:
    fields = set(map(base_of, found))
    outcome = fields & {"result", "score", "winner", "each_set"}
    if "finishers" in fields:
        return FINISH
    if fields & {"each_place", "each_score"}:
        return PLAYER_COLUMNS
    if {"player", "each_opponent"} <= fields:
        return CROSS_TABLE
    if {"player1", "player2"} <= fields and (outcome or fields & {"score1", "place1"}):
        return SIDES
    if {"winner", "loser"} <= fields:
        return WINNERS
    if {"player", "opponent"} <= fields and outcome:
        return OPPONENTS
    if "player" in fields and fields & {"id", "game"} and (outcome or fields & {"place", "time"}):
        return SEATS
    return PAIRINGS if "game" in fields and (outcome or "score1" in fields) else None


def fields_of(layout: str) -> set[str]:
    """Those for which the layout has a use."""
    across = {
        FINISH: ["finishers"],
        PLAYER_COLUMNS: ["each_place", "each_score"],
        CROSS_TABLE: ["player", "each_opponent"],
    }
    if layout in across:
        return {*OF_THE_GAME, *across[layout]}
    fields = {*OF_THE_GAME, "result", "score", "winner"}
    if layout == SEATS:
        return fields | {"game", "player", "surname", "player_partner", "place", "side", "team", "share", *SEAT_DETAILS}
    for name, score in SCORE_OF.get(layout, SCORE_OF[SIDES]).items():
        fields |= {name, score, score.replace("score", "place") if layout == SIDES else name, *partners_of(name)}
    return fields | {"draw", "each_set"} | {OPPONENTS: {"side"}, PAIRINGS: {"game"}}.get(layout, set())


GAMES = Vocabulary(
    GAME_FIELDS,
    lambda fields: layout_of(fields) is not None,
    "player1 and player2 with result or with score1 and score2; winner and loser; or game, player and score",
)
OPENINGS = Vocabulary(
    OPENING_FIELDS,
    lambda fields: "player" in fields and any(field in fields for field in ("rating", *CATEGORIES)),
    "player and rating",
)
