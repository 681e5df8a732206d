"""A table's columns as they are in the file, and what each seems to hold, by its cells and the words of its header."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Literal

import polars as pl

from ledger.importers.files.dates import parse_moment
from ledger.importers.files.names import simplified
from ledger.importers.files.numbers import parse_number, plain
from ledger.importers.files.rows import SAMPLE, can_parse
from ledger.importers.files.scores import NO, TWO_NUMBERS, WORDS, YES
from ledger.importers.tables.fields import words
from ledger.text import folded

ContentKind = Literal["nothing", "date", "number", "scores", "word", "name"]
MOST_LOOKED_AT = 40  # distinct cells
ABSENT = r"(?i)^([-–—x*./\\]+|n/?a|dn[prs]|abs(ent)?\.?|did not (play|race|start)|none)$"
TOTAL = r"(?i)^(((grand|sub) ?)?totals?:?|sum|average)$"
TAG = r"[(\[](?:#?\d{1,4}|WC|Q|LL)[)\]]"  # a seed, a rating, or how a player entered the draw
ORDINALS = {
    **dict.fromkeys(words("first winner gold champion"), 1),
    **dict.fromkeys(words("second runner silver"), 2),
    **dict.fromkeys(words("third bronze"), 3),
    **{word: place for place, word in enumerate(words("fourth fifth sixth seventh eighth ninth tenth"), 4)},
}
PLACE_WORDS = words("place placement placing position pos rank finish finisher")
SCORE_WORDS = words("score points pts goals total")
PARTS_OF_A_MATCH = words("games sets legs frames racks maps")
COUNTED = {*SCORE_WORDS, *PARTS_OF_A_MATCH, *words("wins won rounds runs tore goles buts punkte puntos")}
NO_SCORES = {*words("elo rating rtg mmr rank ranking seed id no number age odds handicap hcp prob diff change")}
WINNING = r"win|winners?|winning|won|victors?|victory|champ(ion)?|\w+winner"
WINNER = r"\w*winner|victor"
LOSING = r"losers?|losing|lost|loss|defeated|beaten"
ANY_NUMBER = re.compile(r"\d+|[a-k]")


@dataclass(frozen=True, eq=False)
class FileColumn:
    index: int
    header: str
    label: str  # what `--column` takes for it: its header if that is clear, and otherwise its number
    untrimmed: pl.Series

    @property
    def title(self) -> str:
        return self.header or f"column {self.index + 1}"

    @cached_property
    def head(self) -> list[str]:
        """Its first cells, blank ones too."""
        return [(cell or "").strip() for cell in self.untrimmed.head(SAMPLE).to_list()]

    @cached_property
    def sample(self) -> list[str]:
        return list(filter(None, self.head))

    @cached_property
    def spellings(self) -> Counter[str]:
        """Of its sample, without case, accents and spacing."""
        return Counter(map(folded, self.sample))

    @cached_property
    def words(self) -> tuple[str, ...]:
        """Of its header. `P1Score` has p, 1 and score."""
        parted = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", self.header[:100].replace("'s", ""))
        return tuple(map(folded, re.findall(r"[^\W\d_]+|\d+", parted)))

    @cached_property
    def kind(self) -> ContentKind:
        """That of most of its cells."""
        kinds = Counter[ContentKind]()
        for cell, count in Counter(self.sample).most_common(MOST_LOOKED_AT):
            kinds[kind_of_cell(cell)] += count
        del kinds["nothing"]
        return max(kinds, key=lambda kind: (kinds[kind], kind != "name"), default="nothing")

    def has_word(self, pattern: str) -> bool:
        return any(re.fullmatch(pattern, word) for word in self.words)


def columns_of(header: Sequence[str], body: pl.DataFrame) -> list[FileColumn]:
    counts = Counter(map(simplified, header))
    columns = []
    for index, text in enumerate(header):
        is_unique = counts[simplified(text)] == 1 and re.search(r"[^\W\d]", text)
        fits_in_a_list = not re.search(r",|\.\.|\.$", text) and text.isprintable() and len(text) <= 100
        columns.append(
            FileColumn(index, text, text if is_unique and fits_in_a_list else str(index + 1), body[str(index)])
        )
    return columns


def kind_of_cell(cell: str) -> ContentKind:
    text = plain(cell)
    if not text or re.match(rf"{ABSENT}|^(dn[fq]|dsq|dq|ret)$", text):
        return "nothing"
    if re.fullmatch(r"[t=]?\d{1,7}(st|nd|rd|th)?=?", text):  # even if it could be a year
        return "number"
    if is_date(text):
        return "date"
    if can_parse(parse_number, text):
        return "number"
    if re.search(TWO_NUMBERS, cell) and not re.match(r"[^\W\d]", text):
        return "scores"
    is_word = text in (*WORDS, *YES, *NO) if len(text) > 1 else text in "wld="
    return "word" if is_word else "name"


def is_date(text: str) -> bool:
    return any(can_parse(partial(parse_moment, order=order), text) for order in ("day-first", "month-first"))


def key_for(names: Sequence[str]) -> Callable[[str], str]:
    """How a cross-table's headers are matched to these names: without seeds, unless those tell namesakes apart."""

    def without_seed(name: str) -> str:
        return folded(re.sub(TAG, "", name).strip() or name)

    return without_seed if len(set(map(without_seed, names))) == len(set(map(folded, names))) else folded


def of_kind(columns: Iterable[FileColumn], *kinds: ContentKind) -> list[FileColumn]:
    return [column for column in columns if column.kind in kinds]


def share_among(column: FileColumn, others: Iterable[FileColumn]) -> float:
    """The part of its cells that the other columns have too, in any row."""
    own = column.spellings
    shared = {cell for other in others if other is not column for cell in own.keys() & other.spellings.keys()}
    return sum(own[cell] for cell in shared) / max(own.total(), 1)


def repeats_row(column: FileColumn, others: Sequence[FileColumn]) -> bool:
    """Whether most of its cells repeat another cell of their own row, as a winner's name does."""
    rows = zip(column.head, *(other.head for other in others if other is not column), strict=True)
    repeats = sum(bool(own) and own.lower() in map(str.lower, rest) for own, *rest in rows)
    return 2 * repeats > len(column.sample)


def place_in_header(column: FileColumn) -> int | None:
    """Of `2nd`, `Runner-up` or `Place 2`."""
    own = [word for word in column.words if word not in (*PLACE_WORDS, "name", "player", "up")]
    if "player" in column.words and set(PLACE_WORDS).isdisjoint(column.words):  # `2nd player` only sits there
        return None
    if own and own[0].isdecimal() and own[1:] in ([], ["st"], ["nd"], ["rd"], ["th"]):
        return int(own[0][:9])
    return ORDINALS.get(own[0]) if len(own) == 1 else None


def are_siblings(first: FileColumn, second: FileColumn) -> bool:
    """Whether the headers differ only in a number or a letter, as `yellow_1` and `yellow_2` do."""
    ours, theirs = Counter(first.words), Counter(second.words)
    differing = (ours - theirs) + (theirs - ours)
    return bool(ours & theirs and differing) and all(map(ANY_NUMBER.fullmatch, differing))


def marks_of(first: FileColumn, second: FileColumn) -> list[tuple[str, str]]:
    """The words that tell two sides' headers apart, as `home` and `away`."""
    ours = [word for word in first.words if word not in second.words]
    theirs = [word for word in second.words if word not in first.words]
    return list(zip(ours, theirs, strict=False))


def pairs_among(
    columns: Sequence[FileColumn], marks: Collection[tuple[str, str]]
) -> list[tuple[FileColumn, FileColumn]]:
    """The columns whose headers differ only in such marks, as `Games A` and `Games B`."""
    by_words = {column.words: column for column in columns}
    return [
        (column, other)
        for column in columns
        for ours, theirs in marks
        if ours in column.words
        and (other := by_words.get(tuple(theirs if word == ours else word for word in column.words)))
    ]


def one_for_each(players: Sequence[FileColumn], columns: Sequence[FileColumn]) -> list[list[FileColumn]]:
    """The groups of columns whose headers differ as the players' do: `Rank 1` to `Rank 3`, for `P1` to `P3`."""
    others = [dict(pairs_among(columns, marks_of(players[0], player))) for player in players[1:]]
    return [[first, *(each[first] for each in others)] for first in columns if all(first in each for each in others)]


def score_pairs(
    columns: Sequence[FileColumn], first: FileColumn, second: FileColumn
) -> list[tuple[FileColumn, FileColumn]]:
    """The pairs of numbers that could be the scores of these two sides."""
    pairs = pairs_among(columns, [*marks_of(first, second), ("won", "lost"), ("for", "against")])
    return [pair for pair in pairs if NO_SCORES.isdisjoint(pair[0].words) and len(of_kind(pair, "number")) == 2]


def counts_wins(column: FileColumn) -> bool:
    """Whether the header says no more than that it counts something of which more is better, and for whom."""
    others = [word for word in column.words if word not in (*COUNTED, "team", "t", "player", "p")]
    return not COUNTED.isdisjoint(column.words) and len(others) <= 1


def holds_rankings(columns: Sequence[FileColumn], *, but_for_zeros: bool = False) -> bool:
    """Whether most rows have numbers from 1 up to, at most, how many they are."""
    rows = zip(*(column.head for column in columns), strict=True)
    numbers = [[int(found[1]) for cell in row if (found := re.match(r"[T=]?(\d{1,9})", cell))] for row in rows]
    filled = list(filter(None, ([number for number in row if number or not but_for_zeros] for row in numbers)))
    return 2 * sum(min(row) == 1 and max(row) <= len(columns) for row in filled) > len(filled)
