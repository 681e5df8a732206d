"""Players' ids beside their names. They matter once two players have one name."""

from contextlib import suppress

import polars as pl

from ledger.importers.files.names import NOBODY, parse_label, read_names, simplified
from ledger.importers.questions import Answer
from ledger.importers.tables.columns import FileColumn
from ledger.importers.tables.disagreeing import titles
from ledger.importers.tables.fields import words
from ledger.importers.tables.player_columns import name_columns
from ledger.importers.tables.table_rows import TableRows

ID_WORDS = {*words("id uid uuid licence license")}
OF_ANY_PLAYER = {*ID_WORDS, *words("name player p user username member fide uscf ecf account full")}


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
