"""Whether the columns that are read as players name all who played."""

import re
from collections.abc import Sequence

from ledger.importers.files.names import simplified
from ledger.importers.questions import Answer
from ledger.importers.table_view import base_of, listing
from ledger.importers.tables import contents
from ledger.importers.tables.columns import FileColumn
from ledger.importers.tables.disagreeing import titles
from ledger.importers.tables.fields import partners_of
from ledger.importers.tables.headers import FINISH, WINNERS, fields_of
from ledger.importers.tables.table_rows import TableRows

MOST_ASKED_ABOUT = 40  # columns, at a time
NAME_FIELD = r"(player\d?|opponent|loser)(_partner\d*)?|winner_partner\d*|finishers"
PARTNER = r"(partner|teammate)\d*(name)?$"
NOT_A_PLAYER = r"ref(eree)?|umpire|arbiter|judge|scorer|marker|by|host|country|venue|mvp|coach|captain|next|id"


def name_columns(rows: TableRows, layout: str) -> dict[str, FileColumn]:
    fields = NAME_FIELD + ("|winner" if layout == WINNERS else "")
    return {field: column for field, column in rows.used.items() if re.fullmatch(fields, base_of(field))}


def check_no_names_are_unused(rows: TableRows, layout: str) -> None:
    used = name_columns(rows, layout)
    players = list(used.values())
    strays: list[FileColumn] = []
    for column in rows.spare() if players else []:
        if len(strays) < MOST_ASKED_ABOUT and names_players(rows, column, players, strays):
            strays.append(column)
    if not strays:
        return
    answers = []
    if partners := as_partners(used, strays, layout):
        with_whom = (f"{column.title} plays with {used[side_of(field)].title}" for field, column in partners.items())
        answers.append(Answer(", and ".join(with_whom), rows.dismissing(**partners)))
    has_twin = any(is_partner(stray) or contents.are_siblings(stray, each) for stray in strays for each in players)
    if layout == FINISH or (layout == WINNERS and len(players) == 2):
        finishers = listing([column.label for column in rows.table], (each.index for each in (*players, *strays)))
        columns = {field: "" for field in rows.named if field not in fields_of(FINISH) or field in used}
        columns = {base_of(field): "" for field in sorted(columns)} | {"finishers": finishers}
        answers.insert(
            len(answers) if has_twin else 0, Answer("The names are in order of finish", {"columns": columns})
        )
    is_aside = not has_twin and all(stray.header and not contents.place_in_header(stray) for stray in strays)
    answers.append(Answer("They did not play", rows.dismissing(*strays), is_as_before=is_aside))
    what = "partners" if is_partner(strays[0]) else "players"
    raise rows.question(f"seems to name {what} too, and is not used. Who are they?", titles(strays), None, *answers)


def is_partner(column: FileColumn) -> bool:
    return bool(re.search(PARTNER, simplified(column.header)))


def names_players(rows: TableRows, column: FileColumn, players: list[FileColumn], strays: list[FileColumn]) -> bool:
    """`strays` are the unused columns to its left that do."""
    if is_partner(column):
        return not any("partner" in field for field in rows.declined)
    if column.has_word(NOT_A_PLAYER) or contents.kind_of(column) != "name" or contents.repeats_row(column, players):
        return False
    is_beside = any(abs(column.index - other.index) == 1 for other in (*players, *strays))
    if any(contents.are_siblings(column, other) for other in players):
        return True
    if is_beside and len(players) > 1 and contents.place_in_header(column):
        return True
    share = contents.share_among(column, [*players, *strays])
    if is_beside and not column.header:  # a note would not look like the names beside it
        return share > 0 or shape_of(column) <= set().union(*map(shape_of, players))
    return share > (0.25 if is_beside else 0.75) and len(players) > 1


def shape_of(column: FileColumn) -> set[tuple[int, bool]]:
    """How many words its cells have, and whether they begin with a capital."""
    return {(len(cell.split()), cell[0].isupper()) for cell in column.sample}


def side_of(field: str) -> str:
    return field.partition("_partner")[0]


def as_partners(used: dict[str, FileColumn], strays: Sequence[FileColumn], layout: str) -> dict[str, FileColumn]:
    """Each goes with the side whose header is most like its own, or else with the nearest on its left."""
    partners: dict[str, FileColumn] = {}
    for stray in strays:
        likeness = {
            field: (
                contents.are_siblings(stray, column),
                len({*stray.words} & {*column.words}),
                column.index < stray.index,
                -abs(column.index - stray.index),
            )
            for field, column in used.items()
        }
        fields = partners_of(side_of(max(likeness, key=likeness.__getitem__)))
        free = [field for field in fields if field in fields_of(layout) and field not in (*used, *partners)]
        if not free:
            return {}
        partners[free[0]] = stray
    return partners


def check_sides_are_even(rows: TableRows) -> None:
    """If no game has sides of one size, a column of players has probably been missed."""
    if not rows["teams"].count():
        return
    teams = rows["teams"].filter(rows.skips.is_null() & rows.faults.is_null())
    is_uneven = not teams.has_nulls() and all(len(set(sizes_in(each))) > 1 for each in teams.unique())
    if rows.decide("all sides are uneven", is_uneven) and len(teams) > 1 and not rows.options.uneven_sides:
        sizes = " against ".join(map(str, sizes_in(teams[0])))
        raise rows.question(
            f"every game has sides of different sizes, such as {sizes}. Is that right?",
            None,
            None,
            Answer("Yes", {"uneven_sides": True}, is_as_before=True),
            Answer("No, a column is misread or missed", {"choose_columns": True}),
        )


def sizes_in(teams: str) -> list[int]:
    labels = teams.split()
    return [labels.count(label) for label in dict.fromkeys(labels)]
