"""Whether the columns that are read as players name all who played, and whether ids are needed to tell them apart."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain, combinations

import polars as pl

from ledger.importers.files.names import NOBODY, parse_label, read_names, simplified
from ledger.importers.files.rows import trimmed
from ledger.importers.questions import Answer
from ledger.importers.table_view import base_of, listing
from ledger.importers.tables.columns import (
    TAG,
    FileColumn,
    are_siblings,
    counts_wins,
    holds_rankings,
    marks_of,
    of_kind,
    one_for_each,
    pairs_among,
    place_in_header,
    repeats_row,
    share_among,
)
from ledger.importers.tables.evidence import titles
from ledger.importers.tables.fields import GAME_FIELDS, MAX_SEATS, partners_of, words
from ledger.importers.tables.headers import CROSS_TABLE, FINISH, OPPONENTS, SIDES, WINNERS, fields_of
from ledger.importers.tables.inferring import each_for_themselves
from ledger.importers.tables.table_rows import TableRows

MOST_ASKED_ABOUT = 40  # columns, at a time
NAME_FIELD = r"(player\d?|opponent|loser)(_partner\d*)?|winner_partner\d*|finishers"
PARTNER = r"(partner|teammate)\d*(name)?$"
FIRST_NAME, SURNAME = "(first|given|fore|vor)?name", "(sur|last|family|nach)name"
NOT_A_PLAYER = r"ref(eree)?|umpire|arbiter|judge|scorer|marker|by|host|country|venue|mvp|coach|captain|next|id"
NOT_A_PLAYER += "|official|witness|organi[sz]er|dealer"
SEED = r"[(\[]#?\d\d?[)\]]"
ID_WORDS = {*words("id uid uuid licence license")}
OF_ANY_PLAYER = {*ID_WORDS, *words("name player p user username member fide uscf ecf account full")}


def name_columns(rows: TableRows, layout: str) -> dict[str, FileColumn]:
    fields = NAME_FIELD + ("|winner" if layout == WINNERS else "")
    return {field: column for field, column in rows.used.items() if re.fullmatch(fields, base_of(field))}


def join_surnames(rows: TableRows) -> None:
    """Half of a name would make one player of namesakes."""
    if "surname" in rows:
        rows["player"] = trimmed(pl.concat_str("player", "surname", separator=" ", ignore_nulls=True))
        return
    player = rows.used["player"]
    for other in [] if "surname" in rows.declined else rows.spare():
        for first, last in ((player, other), (other, player)):
            if re.fullmatch(FIRST_NAME, simplified(first.header)) and re.fullmatch(SURNAME, simplified(last.header)):
                both = Answer("Both", rows.dismissing(player=first, surname=last))
                one = Answer(f"Only {player.title}", rows.dismissing(other), is_as_before=True)
                raise rows.question("which is the player's name?", titles([first, last]), None, both, one)


def settle_seeds(rows: TableRows, layout: str) -> None:
    """`Ana (1)` and `[3] Ana` would be two more players than Ana. But a number may also tell namesakes apart."""
    fields = [field for field in rows.headers if re.fullmatch(f"{NAME_FIELD}|winner", base_of(field))]
    if rows.options.seeds == "keep":
        return
    written = pl.concat([rows.blank.clear(), *(rows[field].unique() for field in fields)]).drop_nulls().unique().sort()
    tagged = written.filter(written.str.contains(TAG) & written.str.contains(r"\p{L}.*[(\[]|[)\]].*\p{L}"))
    if tagged.is_empty():
        return
    bare = dict(zip(tagged, tagged.str.replace_all(rf"^{TAG}\s*|\s*{TAG}", ""), strict=True))
    if rows.options.seeds:
        for field in [*fields, *["result"] * ("result" in rows)]:
            rows[f"name of {field}"], rows[field] = rows[field], rows[field].replace(bare)
        return
    rows.needs_whole_table = True  # a name's two spellings may be far apart
    if "player" not in fields or "opponent" in fields:
        seats = [rows[field].replace(bare) for field in fields if field != "winner" or layout == WINNERS]
        if any((ours == theirs).any() for ours, theirs in combinations(seats, 2)):
            return  # they meet, so they are namesakes
    has_twin = written.replace(bare).is_duplicated() & written.is_in(list(bare))
    if layout == CROSS_TABLE and has_twin.any():
        return  # each has a row, so they are namesakes
    if len(doubtful := written.filter(has_twin | (written.is_in(list(bare)) & written.str.contains(SEED)))):
        name = doubtful[0]
        raise rows.question(
            f"is {name!r} the player {bare[name]!r}, with a seed or a rating?",
            None,
            rows.evaluate(pl.any_horizontal(pl.col(fields) == name)),
            Answer("Yes: such brackets are no part of any name", {"seeds": "drop"}),
            Answer("No: they are part of the name", {"seeds": "keep"}, is_as_before=True),
        )


def check_no_names_are_unused(rows: TableRows, layout: str) -> None:
    used = name_columns(rows, layout)
    players = list(used.values())
    strays: list[FileColumn] = []
    for column in rows.spare() if players else []:
        if len(strays) < MOST_ASKED_ABOUT and names_players(rows, column, players, strays):
            strays.append(column)
    sides = [column for field, column in used.items() if "partner" not in field]
    pairs = counterparts(rows, sides)
    if pairs and not is_known_by_header(rows, used):  # nothing says that these two are the players, and not the others
        strays += [first for first, _ in pairs if len(first.words) == len(sides[0].words)]
    pairs = [pair for pair in pairs if pair[0] in strays or pair[1] in strays]
    strays = sorted({*strays, *chain.from_iterable(pairs)}, key=lambda column: column.index)
    if not strays or (layout in (SIDES, OPPONENTS) and len(strays) == 1 and is_bystander(strays[0], players)):
        return
    answers = list(as_seats(rows, sorted([*players, *strays], key=lambda column: column.index)))
    if partners := as_partners(used, strays, pairs, layout):
        with_whom = (f"{column.title} plays with {used[side_of(field)].title}" for field, column in partners.items())
        answers.append(Answer(", and ".join(with_whom), rows.dismissing(**partners)))
    has_twin = bool(pairs) or any(
        is_partner(stray) or are_siblings(stray, each) for stray in strays for each in players
    )
    if layout == FINISH or (layout == WINNERS and len(players) == 2):
        finishers = listing([column.label for column in rows.table], (each.index for each in (*players, *strays)))
        columns = {field: "" for field in rows.named if field not in fields_of(FINISH) or field in used}
        columns = {base_of(field): "" for field in sorted(columns)} | {"finishers": finishers}
        answers.insert(
            len(answers) if has_twin else 0, Answer("The names are in order of finish", {"columns": columns})
        )
    is_aside = not has_twin and all(stray.header and not place_in_header(stray) for stray in strays)
    answers.append(Answer("They did not play", rows.dismissing(*strays), is_as_before=is_aside))
    answers.append(Answer("Something else", {"choose_columns": True}))
    what = "partners" if is_partner(strays[0]) else "players"
    raise rows.question(f"seems to name {what} too, and is not used. Who are they?", titles(strays), None, *answers)


def is_bystander(column: FileColumn, players: Sequence[FileColumn]) -> bool:
    """A column such as `Man of the match`, which is like the players' neither in its header nor in where it stands."""
    is_near = any(abs(column.index - each.index) == 1 or {*column.words} & {*each.words} for each in players)
    could_play = is_partner(column) or place_in_header(column) or column.has_word(r"player|name|with|\w*mate|\d+")
    return bool(column.header) and not (is_near or could_play)


def counterparts(rows: TableRows, sides: Sequence[FileColumn]) -> list[tuple[FileColumn, FileColumn]]:
    """Unused columns of names whose headers differ as the two sides' do: `red_back` and `blue_back`."""
    marks = marks_of(*sides) if len(sides) == 2 else []
    pairs = pairs_among(of_kind(rows.spare() if marks else [], "name"), marks)
    return [pair for pair in pairs if not (pair[0].has_word(NOT_A_PLAYER) or repeats_row(pair[0], sides))]


def is_known_by_header(rows: TableRows, used: dict[str, FileColumn]) -> bool:
    return any(field in rows.named or simplified(used[field].header) in GAME_FIELDS[base_of(field)] for field in used)


def as_seats(rows: TableRows, players: Sequence[FileColumn]) -> Iterator[Answer]:
    for own in one_for_each(players, of_kind(rows.table, "number")) if len(players) <= MAX_SEATS else []:
        if counts_wins(own[0]) or holds_rankings(own):
            columns = {field: rows.table[index] for field, index in each_for_themselves(players, own).items()}
            yield Answer(f"Each plays for themselves, by {titles(own)}", rows.dismissing(**columns))


def is_partner(column: FileColumn) -> bool:
    return bool(re.search(PARTNER, simplified(column.header)))


def names_players(rows: TableRows, column: FileColumn, players: list[FileColumn], strays: list[FileColumn]) -> bool:
    """`strays` are the unused columns to its left that do."""
    if is_partner(column):
        return not any("partner" in field for field in rows.declined)
    if column.has_word(NOT_A_PLAYER) or column.kind != "name" or repeats_row(column, players):
        return False
    is_beside = any(abs(column.index - other.index) == 1 for other in (*players, *strays))
    if any(are_siblings(column, other) for other in players):
        return True
    if is_beside and len(players) > 1 and place_in_header(column):
        return True
    share = share_among(column, [*players, *strays])
    if is_beside and not column.header:  # a note would not look like the names beside it
        return share > 0 or shape_of(column) <= set().union(*map(shape_of, players))
    return share > (0.25 if is_beside else 0.75) and len(players) > 1


def shape_of(column: FileColumn) -> set[tuple[int, bool]]:
    """How many words its cells have, and whether they begin with a capital."""
    return {(len(cell.split()), cell[0].isupper()) for cell in column.sample}


def side_of(field: str) -> str:
    return field.partition("_partner")[0]


def as_partners(
    used: dict[str, FileColumn], strays: Sequence[FileColumn], pairs: Sequence[tuple[FileColumn, ...]], layout: str
) -> dict[str, FileColumn]:
    """Each of a pair goes with its own side. Others go with the likest header, or else the nearest on their left."""
    sides = [field for field in used if "partner" not in field]
    own_side = {column: side for pair in pairs for column, side in zip(pair, sides, strict=True)}
    partners: dict[str, FileColumn] = {}
    for stray in strays:
        likeness = {
            field: (
                are_siblings(stray, column),
                len({*stray.words} & {*column.words}),
                column.index < stray.index,
                -abs(column.index - stray.index),
            )
            for field, column in used.items()
        }
        fields = partners_of(own_side.get(stray) or side_of(max(likeness, key=likeness.__getitem__)))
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


def settle_player_ids(rows: TableRows, layout: str) -> None:
    """Where the ids are to be used, they take the names' place, and the names become display names."""
    names = {field: column for field, column in name_columns(rows, layout).items() if column.sample}
    if (
        "player" in names
        and "game" in rows
        and "id" not in rows.named
        and goes_with_players(rows["id"], rows["player"])
    ):
        rows.ignore("id")
    ids = {field: found for field, column in names.items() if (found := id_column(rows, field, column))}
    if not ids or len(ids) < len(names) or rows.options.player_ids == "ignore":
        return
    cells = {field: rows.cells_of(column).str.strip_suffix(".0") for field, column in ids.items()}
    seats = pl.concat(pl.DataFrame({"line": rows["line"], "id": cells[field], "name": rows[field]}) for field in ids)
    seats = seats.drop_nulls().group_by("id", "name").agg(first=pl.min("line"), last=pl.max("line")).sort("first", "id")
    seats = seats.filter(~pl.col("name").str.to_lowercase().is_in(list(NOBODY)))
    if not rows.options.player_ids:
        rows.needs_whole_table = True  # a name's two ids may be far apart
        ask_about_namesakes(rows, seats, list(ids.values()))
        return
    for field, column in ids.items():
        read_names(rows, field)  # a bye is a bye, whatever its id
        rows[f"name of {field}"] = rows[field]
        rows[field] = cells[field].zip_with(cells[field].is_not_null() & rows[field].is_not_null(), rows[field])
        rows.use(f"id of {field}", column)
    for id, name in seats.sort("last").select("id", "name").iter_rows():
        with suppress(ValueError):  # its row is rejected
            rows.display_names[parse_label(id)] = parse_label(name)


def goes_with_players(ids: pl.Series, names: pl.Series) -> bool:
    """Whether ids recur beside the same name. A game's id stands beside several, and once beside each."""
    pairs = pl.DataFrame({"id": ids, "name": names}).drop_nulls()
    return pairs.n_unique() < min(2 * pairs["id"].n_unique(), pairs.height)


def id_column(rows: TableRows, field: str, names: FileColumn) -> FileColumn | None:
    """`winner_id` beside `winner_name`, or a bare `ID` that goes with the players."""

    def whose(column: FileColumn) -> set[str]:
        own = column.words if len(column.words) != 1 else [column.words[0].removesuffix("id").removesuffix("name")]
        return set(own) - OF_ANY_PLAYER - {""}

    for column in rows.spare():
        if column.sample and (ID_WORDS & set(column.words) or simplified(column.header).endswith("id")):
            if not set(column.words) <= ID_WORDS:
                if whose(column) == whose(names):
                    return column
            elif field == "player" and goes_with_players(rows.cells_of(column), rows[field]):
                return column
    return None


def ask_about_namesakes(rows: TableRows, seats: pl.DataFrame, ids: list[FileColumn]) -> None:
    seats = seats.with_columns(
        spelling=pl.col("name").str.normalize("NFKC").str.to_lowercase().str.replace_all(r"\s", "")
    )
    namesakes = seats.filter(pl.col("id").n_unique().over("spelling") > 1)
    if namesakes.height:
        own = namesakes.filter(spelling=namesakes["spelling"][0]).unique("id", keep="first", maintain_order=True)
        raise rows.question(
            f"{own['name'][0]!r} has the ids {own['id'][0]} and {own['id'][1]}. Are they two players?",
            titles(ids),
            rows["line"] == own["first"][1],
            Answer("Yes: know all players by their ids, and show their names", {"player_ids": "use"}),
            Answer("No: one name is one player", {"player_ids": "ignore"}, is_as_before=True),
        )
