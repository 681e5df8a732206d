"""How a table was read, in a form that its import can keep, and the same reading for the pool's next table like it.

A header may hold a name, and the log cannot forget. So columns are kept as short hashes of their headers, and the
columns that are headed by players are not kept at all.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby
from pathlib import PurePath
from typing import Any

import polars as pl
from xxhash import xxh3_64_hexdigest

from ledger.importers.files.dates import MONTHS
from ledger.importers.files.names import simplified
from ledger.importers.files.rows import SAMPLE, EarlierImport
from ledger.importers.options import ImportOptions
from ledger.importers.questions import Answer, Question
from ledger.importers.table_view import HEADED_BY_PLAYERS, UNUSED, base_of, listing
from ledger.importers.tables.columns import FileColumn, columns_of, place_in_header
from ledger.importers.tables.fields import words
from ledger.importers.tables.finding import FoundTable, head, likely_header, vocabulary_for
from ledger.importers.tables.guessing import could_be_a_player
from ledger.importers.tables.headers import resolve
from ledger.importers.tables.inferring import set_number

# These options hold for any of the pool's tables with the same header.
OF_THE_HEADER = words("player_ids flag_means score_order zero_place clock_unit negative_scores joined_names")
OF_THE_HEADER += words("low_wins fill_dates uneven_sides odd_teams mirrored_rows nil_nil seeds zero_means")
# Another person's file may have the same header, and write its dates otherwise.
OF_THE_SOURCE = ["timezone"]
MONTH = "|".join(f"{name}|{name[:3]}" for name in MONTHS)
COLUMN = "column "  # begins the key of a field that the user named
EVERY_PLAYER = "*"


def mark_of(text: str) -> str:
    return "#" + xxh3_64_hexdigest(simplified(text).encode())[:6]


def marks_of(columns: Sequence[FileColumn]) -> list[str]:
    return [column.label if column.label.isdecimal() else mark_of(column.header) for column in columns]


def kinds_of(columns: Sequence[FileColumn]) -> str:
    """Such as `date name`, which tells one table with no header from another."""
    return " ".join(kind for kind, _ in groupby(column.kind for column in columns if column.kind != "nothing"))


def reading_of(table: FoundTable, options: ImportOptions, date_order: str | None) -> dict[str, str]:
    """What `Import.reading` keeps."""
    marks = marks_of(table.columns)
    private = {index for name, index in table.fields.items() if base_of(name) in HEADED_BY_PLAYERS}
    reading = {"header": " ".join(mark for index, mark in enumerate(marks) if index not in private)}
    if not any(table.header):
        reading["kinds"] = kinds_of(table.columns)
    for name, index in table.said.items():
        key = COLUMN + base_of(name)
        mark = "" if index is None else marks[index]
        reading[key] = EVERY_PLAYER if index in private else f"{reading.get(key, '')} {mark}".strip()
    values = {name: getattr(options, name) for name in (*OF_THE_HEADER, *OF_THE_SOURCE, "encoding")}
    values["date_order"] = date_order
    return reading | {name: "yes" if value is True else value for name, value in values.items() if value}


@dataclass
class Memory:
    """What the pool's earlier imports say about one table."""

    options: ImportOptions  # with what is remembered
    recalled: list[str] = field(default_factory=list)  # those things, in words
    date_order: str | None = None  # a file may prove the other, so this only answers the question
    is_old_file: bool = False  # these very bytes were imported by a release that asked fewer questions

    def answer_to(self, question: Question, given: ImportOptions) -> Answer | None:
        for answer in question.answers:
            if answer.options == {"date_order": self.date_order} and "day-first or" in question.text:
                self.recalled.append("date order")
                return answer
            if answer.is_as_before and self.is_old_file and answer.applied_to(given) != given:
                return answer
        return None


def series_of(name: str) -> str:
    """The same for `week 9.csv` and `Week 10 (1).xlsx`, and for `march.csv` and `april.csv`."""
    return re.sub(rf"(?<![a-z])({MONTH})(?![a-z])|[\W\d_]", "", re.sub(r"\.\w+", "", PurePath(name).name.lower()))


def encoding_before(earlier: Sequence[EarlierImport], name: str) -> str | None:
    own = (each.reading for each in reversed(earlier) if series_of(each.name) == series_of(name))
    return next((reading["encoding"] for reading in own if "encoding" in reading), None)


def recall(
    earlier: Sequence[EarlierImport], name: str, digest: str, grid: pl.DataFrame, options: ImportOptions
) -> Memory:
    """The reading of the source's latest import, or else of the latest with the same header."""
    source = options.source or PurePath(name).name
    is_old_file = any(each.digest == digest and not each.reading for each in earlier)

    def nearness(each: EarlierImport) -> tuple[bool, bool, int]:
        is_same = source in (each.name, f"@{each.position}") or each.digest == digest
        return is_same, series_of(each.name) == series_of(source), each.position

    nearest = {each.reading["header"]: each for each in sorted(earlier, key=nearness) if each.reading}
    rows = head(grid)
    marked_rows = [set(map(mark_of, filter(None, row))) for row in rows] if nearest else []
    for each in sorted(nearest.values(), key=nearness, reverse=True):
        is_own = any(nearness(each)[:2])
        table = columns_like(each.reading, grid, rows, marked_rows)
        if table and (columns := columns_again(each.reading, table, options, is_own)) is not None:
            has_own_header = any(key.startswith(COLUMN) for key in each.reading)
            return replace(applied(each.reading, columns, options, is_own or has_own_header), is_old_file=is_old_file)
    return Memory(options, is_old_file=is_old_file)


def applied(reading: Mapping[str, str], columns: dict[str, str], options: ImportOptions, is_own: bool) -> Memory:
    """What the user gives now stands."""
    given = vocabulary_for(options)[1]
    merged = columns | given
    names = [name for name in (*OF_THE_HEADER, *(OF_THE_SOURCE if is_own else ())) if name in reading]
    names = [name for name in names if getattr(options, name) in (None, False, "auto")]
    values: dict[str, Any] = {name: reading[name] == "yes" or reading[name] for name in names}
    recalled = ["the columns"] if merged != given else []
    if columns.get(UNUSED) and given.get(UNUSED):
        merged[UNUSED] = f"{columns[UNUSED]},{given[UNUSED]}"
    recalled += [name.replace("_", " ") for name, value in values.items() if value != "auto"]
    return Memory(replace(options, columns=merged, **values), recalled, reading.get("date_order") if is_own else None)


def columns_like(
    reading: Mapping[str, str], grid: pl.DataFrame, rows: list[list[str]], marked_rows: list[set[str]]
) -> list[FileColumn]:
    """The table's columns, under the row that is most like the remembered header."""
    known = set(reading["header"].split())
    shared = [len(known & marks) for marks in marked_rows]
    above, header = (row := shared.index(max(shared)) + 1, rows[row - 1]) if any(shared) else likely_header(rows)[:2]
    table = columns_of(header, grid.slice(above, SAMPLE))
    if "kinds" in reading:
        return table if not any(header) and kinds_of(table) == reading["kinds"] else []
    return table if any(header) else []


def columns_again(
    reading: Mapping[str, str], table: list[FileColumn], options: ImportOptions, is_own: bool
) -> dict[str, str] | None:
    """The remembered `--column` values for this table. None if it is not like the one that they were for."""
    known = set(reading["header"].split())
    vocabulary, given = vocabulary_for(options)
    index_of = {mark: index for index, mark in enumerate(marks_of(table))}
    new = [table[index] for mark, index in index_of.items() if mark not in known]
    taken = set((resolve([column.header for column in table], given) or {}).values())
    columns = {}
    for name, marks in ((key.removeprefix(COLUMN), marks) for key, marks in reading.items() if key.startswith(COLUMN)):
        indices = [index_of[mark] for mark in marks.split() if mark in index_of]
        indices += [column.index for column in new if marks and continues(name, column)]
        if name != UNUSED and (name not in vocabulary.fields or (marks and not indices)):
            return None
        new = [column for column in new if column.index not in indices]
        if (free := set(indices) - taken) or not marks:
            columns[name] = listing([column.label for column in table], free)
    shared = len(known & index_of.keys())
    is_same = shared == len(known) and not any(column.header for column in new)
    return columns if is_same or "kinds" in reading or (is_own and 2 * shared > len(known)) else None


def continues(name: str, column: FileColumn) -> bool:
    """Whether a column that is new this time belongs to a field that takes many: a new player, or a longer match."""
    if name == "finishers":
        return column.kind == "name" and (not column.header or bool(place_in_header(column)))
    if name == "each_set":
        return column.kind == "scores" or bool(set_number(column))
    if name == "each_opponent":
        return bool(column.header) and column.kind != "name"
    return name in HEADED_BY_PLAYERS and could_be_a_player(column)
