"""The fields of a table whose headers are not known: inferred from its shape where that is plain."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from itertools import combinations

from ledger.importers.table_view import UNUSED, base_of, listed_as
from ledger.importers.tables.columns import (
    LOSING,
    PLACE_WORDS,
    SCORE_WORDS,
    TOTAL,
    WINNING,
    FileColumn,
    are_siblings,
    counts_wins,
    holds_rankings,
    key_for,
    kind_of_cell,
    marks_of,
    of_kind,
    pairs_among,
    place_in_header,
    repeats_row,
    score_pairs,
)
from ledger.importers.tables.fields import OF_THE_GAME, SIDE_WORDS, partners_of
from ledger.importers.tables.headers import PAIRINGS, SCORE_OF, layout_of
from ledger.text import folded

FieldColumns = dict[str, int]  # the column of each
SET_NUMBER = re.compile(r"\b(?:set|game|leg|frame|map|s|g) (\d+)\b|\b(\d+) (?:st|nd|rd|th) (?:set|game|leg)\b")
MOST_NAME_COLUMNS = 40  # that are compared with each other
KNOWN_SIDES = {word for side in SIDE_WORDS.values() for word in side}


class Shape:
    """`found` are the fields that the headers give. `said` are the user's, with None for one that is not wanted."""

    def __init__(self, columns: Sequence[FileColumn], found: FieldColumns, said: Mapping[str, int | None]) -> None:
        self.columns = columns
        self.found = found
        self.said = said
        unused = {index for field, index in said.items() if base_of(field) == UNUSED}
        of_the_game = {index for field, index in found.items() if field in OF_THE_GAME}
        self.open = [column for column in columns if column.index not in unused | of_the_game]
        self.spare = [column for column in self.open if column.index not in found.values()]
        self.names = of_kind(self.open, "name")[:MOST_NAME_COLUMNS]

    def with_fields(self, more: FieldColumns) -> FieldColumns:
        """What the user has said stands."""
        closed = set(map(base_of, self.said))
        taken = set(self.said.values())
        more = {field: index for field, index in more.items() if base_of(field) not in closed and index not in taken}
        return {field: index for field, index in self.found.items() if index not in more.values()} | more

    def inferred(self) -> FieldColumns | None:
        for infer in (self.cross_table, self.finishers, self.winner_and_loser, self.sides, self.player_columns):
            more = infer()
            if more and layout_of(fields := self.with_fields(more)) not in (None, PAIRINGS):
                return fields
        return None

    def cross_table(self) -> FieldColumns:
        """Each player has a row and a column, and they cross in a cell that holds no result."""
        for column in self.names:
            rows = [row for row, name in enumerate(column.head) if name and not re.match(TOTAL, name)]
            key = key_for([column.head[row] for row in rows])
            names = {key(column.head[row]) for row in rows}
            later = self.columns[column.index + 1 :]
            run = [other for other in self.columns if other is not column and key(other.header) in names]
            if not (2 * len(run) > len(rows) > 1 and could_cross(column, run, rows)):
                runs = (later[start : start + len(rows)] for start in range(len(later) - len(rows) + 1))
                run = next((list(each) for each in runs if has_empty_diagonal(each, rows)), [])
            if run:
                return {"player": column.index} | each_of("each_opponent", run)
        return {}

    def finishers(self) -> FieldColumns:
        columns = [column for column in of_kind(self.open, "name", "nothing") if place_in_header(column)]
        places = sorted(place_in_header(column) or 0 for column in columns)
        has_each_place = len(of_kind(columns, "name")) > 1 and places == list(range(1, len(columns) + 1))
        # Under bare numbers, or First and Second, the names may only be in the order of their seats.
        says_finish = any(column.has_word("st|nd|gold|runner|third|place|pos(ition)?|rank") for column in columns)
        return each_of("finishers", columns) if has_each_place and says_finish else {}

    def winner_and_loser(self) -> FieldColumns:
        winners = [column for column in self.names if column.has_word(WINNING)]
        losers = [column for column in self.names if column.has_word(LOSING)]
        if not (winners and losers) or repeats_row(winners[0], self.names):
            return {}
        fields = team_of("winner", winners) | team_of("loser", losers)
        return fields | scores_in(score_pairs(self.spare, winners[0], losers[0]), "winner", "loser")

    def sides(self) -> FieldColumns:
        """Two sides, and columns whose headers tell them apart by the same words: `red_1`, `red_score`."""
        for layout in SCORE_OF.values():
            first, second = list(layout)[:2]
            if first in self.found and second in self.found:
                ours, theirs = self.columns[self.found[first]], self.columns[self.found[second]]
                return self.outcome(ours, theirs, first, second)
        for ours, theirs in combinations(self.names, 2):
            marks = marks_of(ours, theirs)
            if len(marks) == 1 and (outcome := self.outcome(ours, theirs, marks_only=True)):
                if self.found.get("player1") == theirs.index:  # the away side is named first
                    return self.teams(theirs, ours) | self.outcome(theirs, ours, marks_only=True)
                return self.teams(ours, theirs) | outcome
        return {}

    def teams(self, ours: FileColumn, theirs: FileColumn) -> FieldColumns:
        pairs = pairs_among(self.names, marks_of(ours, theirs)) or [(ours, theirs)]
        return team_of("player1", [pair[0] for pair in pairs]) | team_of("player2", [pair[1] for pair in pairs])

    def outcome(
        self,
        ours: FileColumn,
        theirs: FileColumn,
        first: str = "player1",
        second: str = "player2",
        marks_only: bool = False,
    ) -> FieldColumns:
        """With `marks_only`, only what bears out that these two columns are the sides."""
        pairs = score_pairs(self.open, ours, theirs)
        pairs = [pair for pair in pairs if pair[0].words != ours.words]
        marks = {word for mark in marks_of(ours, theirs) for word in mark}
        winners = [column for column in self.open if column.has_word(WINNING) and column not in (ours, theirs)]
        if marks_only:
            by_mark = [column for column in winners if column.sample and marks >= set(map(folded, column.sample))]
            marked = [pair for pair in pairs if marks & set(pair[0].words)]
            return scores_in(marked, first, second) | first_as("winner", by_mark)
        winners = [column for column in winners if not any(column in pair for pair in pairs)]
        winners = [column for column in winners if repeats_row(column, [ours, theirs]) or len(set(column.sample)) <= 3]
        fields = set_columns(self.spare) or scores_in(pairs, first, second)
        return fields or first_as("winner", winners if len(winners) == 1 else [])

    def player_columns(self) -> FieldColumns:
        """`Ada Place, Ben Place`, in a table that names its players nowhere else."""
        if self.found.keys() & {"player1", "player2", "opponent", "loser"}:
            return {}
        places, scores = (with_a_word_of(self.open, words) for words in (PLACE_WORDS, SCORE_WORDS))
        if places and holds_rankings(places, but_for_zeros=True):
            return each_of("each_place", places)
        has_other_names = "player" in self.found or any(each not in scores for each in of_kind(self.spare, "name"))
        return {} if has_other_names else each_of("each_score", scores)


def first_as(field: str, columns: Sequence[FileColumn]) -> FieldColumns:
    return {field: columns[0].index} if columns else {}


def each_of(field: str, columns: Sequence[FileColumn]) -> FieldColumns:
    return listed_as(field, (column.index for column in columns))


def could_cross(names: FileColumn, run: Sequence[FileColumn], rows: Sequence[int]) -> bool:
    """A column of winners has the headers' names too, but there a player's own cell holds a score."""
    key = key_for([names.head[row] for row in rows])
    players = [(row, key(names.head[row])) for row in rows]
    headers = [(each, key(each.header)) for each in run]
    own = {each.head[row] for each, header in headers for row, player in players if header == player}
    return not names.has_word(WINNING) and sum(kind_of_cell(cell) in ("number", "scores") for cell in own) <= 1


def has_empty_diagonal(run: Sequence[FileColumn], rows: Sequence[int]) -> bool:
    if len(rows) < 3 or any(kind_of_cell(column.head[row]) != "nothing" for column, row in zip(run, rows, strict=True)):
        return False
    return 2 * len(of_kind(run, "number", "scores", "word")) > len(run) and not of_kind(run, "name", "date")


def team_of(side: str, columns: Sequence[FileColumn], all_play: bool = False) -> FieldColumns:
    """The first column, and as its partners those that have nearly its header."""
    partners = [column for column in columns[1:] if all_play or are_siblings(column, columns[0])]
    return {side: columns[0].index} | dict(zip(partners_of(side), (each.index for each in partners), strict=False))


def scores_in(pairs: Sequence[tuple[FileColumn, FileColumn]], first: str, second: str) -> FieldColumns:
    """Only if just one pair counts something of which more is better. Other numbers may be times, or fouls."""
    pairs = [pair for pair in pairs if counts_wins(pair[0])]
    if len(pairs) != 1:
        return {}
    score_of = next(layout for layout in SCORE_OF.values() if first in layout)
    return {score_of[first]: pairs[0][0].index, score_of[second]: pairs[0][1].index}


def each_for_themselves(players: Sequence[FileColumn], numbers: Sequence[FileColumn]) -> FieldColumns:
    """A seat for each player, with the number that is their place, or else their score."""
    kind = "place" if numbers[0].has_word("|".join(PLACE_WORDS)) or holds_rankings(numbers) else "score"
    columns = {"player": players, kind: numbers}
    return {f"{field}{seat}": column.index for field, own in columns.items() for seat, column in enumerate(own, 1)}


def set_number(column: FileColumn) -> str | None:
    found = SET_NUMBER.search(" ".join(column.words))
    return found[1] or found[2] if found else None


def set_columns(columns: Sequence[FileColumn]) -> FieldColumns:
    """`Set 1, Set 2`, each with both scores, or two columns for each set."""
    sets = defaultdict(list)
    for column in columns:
        if (number := set_number(column)) and column.kind in ("scores", "number", "nothing"):
            sets[number].append(column)
    own = [column for each in sets.values() for column in each]
    width = 1 if of_kind(own, "scores") else 2
    is_regular = len(sets) > 1 and all(len(each) == width for each in sets.values())
    return each_of("each_set", own) if is_regular and any(column.sample for column in own) else {}


def with_a_word_of(columns: Sequence[FileColumn], words: Collection[str]) -> list[FileColumn]:
    """Those whose headers have one of these words before or after a name, if several do, and most hold numbers."""
    own = []
    for column in columns:
        name = "".join(word for word in column.words if word not in words)
        is_name = len(name) > 1 and name not in KNOWN_SIDES and not re.match(TOTAL, name)
        if is_name and (column.words[0] in words or column.words[-1] in words):
            own.append(column)
    return own if len(own) > 1 and 2 * len(of_kind(own, "number", "scores", "nothing")) > len(own) else []
