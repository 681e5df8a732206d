"""Tables in which one field runs across many columns. Each is turned into the rows of a plainer layout."""

import re
from collections.abc import Iterator, Sequence
from itertools import zip_longest

import polars as pl

from ledger.importers.files.numbers import parse_number, plain
from ledger.importers.files.rows import can_parse
from ledger.importers.files.scores import POINTS, TWO_NUMBERS
from ledger.importers.questions import Answer
from ledger.importers.table_view import base_of
from ledger.importers.tables.columns import (
    ABSENT,
    PLACE_WORDS,
    SCORE_WORDS,
    TOTAL,
    FileColumn,
    key_for,
    of_kind,
    place_in_header,
)
from ledger.importers.tables.inferring import set_number
from ledger.importers.tables.notes import NOTE, skip_notes
from ledger.importers.tables.seats import gather_seats
from ledger.importers.tables.table_rows import TableRows

LIST_WORD = "|".join([*PLACE_WORDS, *SCORE_WORDS])
BEFORE_A_NAME = rf"^(?:{LIST_WORD})[\W_]+(?:of )?"
AFTER_A_NAME = rf"(?:['’]s)?(?:[\W_]+|(?-i:(?<=[a-z])(?=[A-Z])))(?:{LIST_WORD})\W*$"  # also as in AdaScore
AROUND_A_NAME = re.compile(f"(?i){BEFORE_A_NAME}|{AFTER_A_NAME}")


def take_list(rows: TableRows, field: str) -> dict[str, FileColumn]:
    """The field's columns, by their names in `rows`. The summary shows them as one."""
    columns = {name: column for name, column in rows.used.items() if base_of(name) == field}
    titles = [rows.headers.pop(name) for name in columns]
    rows.headers[field] = ", ".join(titles) if len(titles) <= 6 else f"{titles[0]} to {titles[-1]}"
    return columns


def join_sets(rows: TableRows) -> None:
    """A column for each set, or two, become one `score` such as `11-7 9-11`."""
    columns = take_list(rows, "each_set")
    cells = [pl.when(~pl.col(name).str.contains(ABSENT)).then(name) for name in columns]
    if not of_kind(columns.values(), "scores") and of_kind(columns.values(), "number"):
        if len(cells) % 2:
            raise rows.refused("each set needs both scores: in one cell, as 11-7, or in two columns", "each_set")
        numbers = [int((set_number(column) or "0")[:9]) for column in columns.values()]
        cells = [cell for _, cell in sorted(zip(numbers, cells, strict=True), key=lambda each: each[0])]
        halves = zip(cells[::2], cells[1::2], strict=True)
        cells = [
            pl.when(ours.is_not_null() | theirs.is_not_null()).then(ours.fill_null("?") + "-" + theirs.fill_null("?"))
            for ours, theirs in halves
        ]
    sets = pl.concat_str(cells, separator=" ", ignore_nulls=True).str.replace_all(r" ?([-–:]) ?", "$1")
    rows.ignore("score")
    rows["score"] = sets.replace("", None)
    rows.headers["score"] = rows.headers.pop("each_set")
    rows.cells = rows.cells.drop(*columns)


def read_players_across(rows: TableRows, field: str) -> None:
    """Names in order of finish, or a column for each player, become a row for each seat."""
    columns = take_list(rows, field)
    if len(columns) < 2:
        raise rows.refused("a game needs two players or more, each in a column", field)
    for name in columns:
        rows[name] = pl.when(~pl.col(name).str.contains(ABSENT)).then(name)
    if field == "finishers":
        skip_notes(rows, list(columns))
    rows.skip(rows.cells_of(rows.table[0]).str.contains(TOTAL), NOTE)
    if field != "finishers":
        settle_zeros(rows, list(columns), are_places=field == "each_place")
    seats = rows.evaluate(pl.sum_horizontal(pl.col(list(columns)).is_not_null()))
    rows.skip(seats == 0, "unfinished")
    rows.reject(seats == 1, None, "has only one player")
    cells = rows.with_verdicts().with_columns(start="line", is_empty=seats == 0)
    cells = cells.unpivot(list(columns), index=[name for name in cells.columns if name not in columns])
    cells = cells.filter(pl.col("value").is_not_null() | (pl.col("is_empty") & pl.col("line").is_first_distinct()))
    if field == "finishers":
        places = {name: str(place) for place, name in enumerate(in_order_of_finish(columns), 1)}
        own = {"player": pl.col("value"), "place": pl.col("variable").replace(places)}
    else:
        players = dict(zip(columns, players_in_headers(rows, list(columns.values()), field), strict=True))
        own = {"player": pl.col("variable").replace(players), field.removeprefix("each_"): pl.col("value")}
    rows.refill(cells.with_columns(**own).drop("variable", "value", "is_empty").sort("line", maintain_order=True))
    rows.named.add("place")  # so that nothing is doubted about it
    gather_seats(rows)


def settle_zeros(rows: TableRows, names: list[str], *, are_places: bool) -> None:
    """In a player's column, 0 may stand for a game that they missed."""
    sizes = [pl.col(name).str.replace(",", ".").cast(pl.Float64, strict=False).abs() for name in names]
    if rows.options.zero_means == "absent":
        for name, size in zip(names, sizes, strict=True):
            rows[name] = pl.when(size.ne_missing(0)).then(name)
    if rows.options.zero_means or (are_places and rows.options.zero_place):
        return
    zeros = rows.evaluate(pl.sum_horizontal(size == 0 for size in sizes))
    ones = rows.evaluate(pl.sum_horizontal(size.is_between(0, 1, "right") for size in sizes))
    filled = rows.evaluate(pl.sum_horizontal(pl.col(names).is_not_null()))
    stays_a_game = (filled - zeros > 1) & rows.skips.is_null()
    # A score of 0 is real where absence has another mark, or where 1 is about as common.
    has_gaps = (stays_a_game & (filled < sum(rows[name].count() > 0 for name in names))).any()
    are_real = has_gaps or zeros.filter(stays_a_game).sum() <= 2 * ones.filter(stays_a_game).sum()
    if (doubtful := stays_a_game & (zeros > 0)).any() and (are_places or not are_real):
        absent = Answer("No: 0 means absent", {"zero_means": "absent"})
        played = Answer("Yes: 0 is their result", {"zero_means": "played"})
        raise rows.question("a player has 0 here. Did they play?", None, doubtful, absent, played)


def in_order_of_finish(columns: dict[str, FileColumn]) -> list[str]:
    """From left to right, unless each header says its place."""
    places = {name: place_in_header(column) or 0 for name, column in columns.items()}
    return sorted(places, key=places.__getitem__) if all(places.values()) else list(columns)


def players_in_headers(rows: TableRows, columns: Sequence[FileColumn], field: str) -> list[str]:
    """Without a word such as `Place`, if every header has one."""
    if nameless := [column for column in columns if column.sample and not column.header]:
        raise rows.refused(f"{nameless[0].title} has no player's name in its header", field)
    headers = [column.header for column in columns]
    if all(AROUND_A_NAME.search(header) for header in headers if header):
        return [AROUND_A_NAME.sub("", header, count=1).strip("()[] ") for header in headers]
    return headers


def uncross(rows: TableRows) -> None:
    """A cross-table becomes rows of `player`, `opponent` and `result`."""
    columns = take_list(rows, "each_opponent")
    lines = rows.cells.filter(pl.col("player").is_not_null(), ~pl.col("player").str.contains(TOTAL))
    names = lines["player"].to_list()
    opponents = opponents_in(rows, list(columns.values()), names)
    cells = {}
    line_of = dict(zip(names, lines["line"], strict=True))
    for name, row in zip(names, lines.select(list(columns)).iter_rows(), strict=True):
        for opponent, cell in zip(opponents, row, strict=True):
            if cell and name != opponent and not re.match(ABSENT, cell):
                cells[name, opponent] = cell
    if len(line_of) < len(names):
        raise rows.refused("a player has two rows in this cross-table", "player")
    schema = {"line": pl.UInt32} | dict.fromkeys(("player", "opponent", "result", "flaw"), pl.String)
    games = pl.DataFrame([(line_of[game[0]], *game) for game in games_in(cells)], schema, orient="row")
    of_the_row = rows.with_verdicts().drop("player", *columns)
    rows.refill(games.join(of_the_row, "line", maintain_order="left").sort("line", maintain_order=True))
    rows.reject(rows["flaw"].is_not_null(), None, rows["flaw"])
    rows.headers["result"] = rows.headers["opponent"] = rows.headers.pop("each_opponent")
    rows.dismissed = {column.index for column in rows.table}  # totals and places are about no one game


def opponents_in(rows: TableRows, columns: Sequence[FileColumn], names: Sequence[str]) -> list[str]:
    """The headers name the players, or else the columns are in the order of the rows."""
    key = key_for(names)
    by_spelling = {key(name): name for name in names}
    spelt = [by_spelling.get(key(column.header)) for column in columns]
    if all(spelt):
        return list(filter(None, spelt))
    if len(columns) == len(names) and all(own in (None, name) for own, name in zip(spelt, names, strict=True)):
        return list(names)
    stranger = columns[spelt.index(None)]
    raise rows.refused(f"no row of this cross-table is for {stranger.title!r}", "player")


def games_in(cells: dict[tuple[str, str], str]) -> Iterator[tuple[str, str, str, str | None]]:
    """Each game's two players, its result and its fault. A cell has whole results, or only its own player's scores."""
    if any(re.match("0[01½]|½[01½]", cell) for cell in cells.values()):  # as in 1½, 01 and 11: a sign for each game
        cells = {pair: " ".join(cell) if re.fullmatch("[01½]+", cell) else cell for pair, cell in cells.items()}
    halves = {pair: scores_in(cell) for pair, cell in cells.items() if not re.search(TWO_NUMBERS, cell)}
    shares_a_point = all(score in ("0", "0.5", "1") for scores in halves.values() for score in scores if score != "+")
    done = set()
    for (name, opponent), cell in cells.items():
        if (name, opponent) not in halves:
            yield name, opponent, cell, None
        elif (opponent, name) not in done:
            done.add((name, opponent))
            for ours, theirs in zip_longest(halves[name, opponent], halves.get((opponent, name), [])):
                if "+" in (ours, theirs):
                    yield name, opponent, "w/o", None
                elif shares_a_point:
                    ours = ours or f"{1 - float(theirs):g}"
                    theirs = theirs or f"{1 - float(ours):g}"
                    fault = f"{name!r} has {ours} against {opponent!r}, who has {theirs}"
                    yield name, opponent, f"{ours}:{theirs}", None if float(ours) + float(theirs) == 1 else fault
                else:
                    fault = f"only one of {name!r} and {opponent!r} has a score against the other"
                    yield name, opponent, f"{ours}:{theirs}", None if ours and theirs else fault


def scores_in(cell: str) -> list[str]:
    """`1 ½` is two games."""
    parts = [plain(part) for part in cell.split()[:100]]
    return [
        POINTS.get(part) or (f"{parse_number(part):g}" if can_parse(parse_number, part) else part) for part in parts
    ]
