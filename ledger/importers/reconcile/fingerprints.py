"""Comparing games in bulk. A file's rows and the recorded games get the same marks: hashes that are never stored."""

from collections.abc import Mapping
from datetime import tzinfo

import polars as pl

from ledger.importers.files.games import SEPARATOR
from ledger.importers.files.ids import occurrences
from ledger.text import short_time
from projections.days import datetime_of

# What a game is known by: a table's row with no id by its content, a PGN game with no URL by its moves.
BY_CONTENT, BY_MOVES, BY_ID = range(3)
DETAILS = ("variant", "rated", "neutral", "weight")


def with_marks(games: pl.DataFrame) -> pl.DataFrame:
    """Whatever the order of the seats, `who` stands for the players, `result` for their scores too, and `sides` for
    their teams and shares."""
    seats = games.select(
        pl.int_range(pl.len()).alias("game").set_sorted(),
        pl.col("people").str.split(SEPARATOR),
        pl.col("scores").str.split(" "),
    ).explode("people", "scores")
    marks = seats.select("game", who=pl.col("people").hash(), result=pl.struct("people", "scores").hash())
    marks = marks.group_by("game", maintain_order=True).agg(pl.all().bitwise_xor())
    sides = pl.zeros(games.height, pl.UInt64, eager=True)
    for column in ("teams", "shares"):
        given = games.select("people", column).with_row_index("game").drop_nulls()
        seats = given.with_columns(pl.col("people").str.split(SEPARATOR), pl.col(column).str.split(" "))
        groups = seats.explode("people", column).group_by("game", column).agg(pl.col("people").hash().bitwise_xor())
        group = pl.col("people") if column == "teams" else pl.struct("people", column)  # a team's label is no matter
        found = groups.group_by("game").agg(group.hash().bitwise_xor().alias("mark"))
        sides.scatter(found["game"], sides.gather(found["game"]) ^ found["mark"])
    return games.with_columns(marks["who"], marks["result"], sides=sides)


def pair(rows: pl.DataFrame, games: pl.DataFrame, *on: str | pl.Expr) -> pl.DataFrame:
    """The multiset intersection: the `index` and `position` of rows and games that agree, each used at most once."""

    def numbered(frame: pl.DataFrame, name: str) -> pl.DataFrame:
        marks = frame.select(name, mark=pl.struct(*on).hash())
        return marks.with_columns(nth=occurrences(marks["mark"]))

    return numbered(rows, "index").join(numbered(games, "position"), ["mark", "nth"]).select("index", "position")


def beside(rows: pl.DataFrame, games: pl.DataFrame) -> pl.DataFrame:
    """Rows that have a game's `position`, with that game's columns, which end in `_was`, and the `changes` in words."""
    both = rows.join(games.select(pl.all().name.suffix("_was")), left_on="position", right_on="position_was")
    in_detail = ~pl.col("from_site")  # a site's own exports differ in detail
    changes = {
        "date": differs("at") & in_detail,
        "players": differs("who"),
        "score": differs("result") & ~differs("who"),
        "order of players": differs("people") & ~differs("who") & ~pl.col("any_order"),
        "teams": differs("sides") & ~differs("who"),
        "clock": differs("clock") & pl.col("clock").is_not_null() & in_detail,
    } | {detail: differs(detail) & in_detail for detail in DETAILS}
    changes["tags or moves"] = differs("key") & (pl.col("kind") == BY_MOVES) & (pl.col("kind_was") == BY_MOVES)
    changes["tags or moves"] &= ~differs("at") & ~differs("people")
    words = [pl.when(changed).then(pl.lit(word)) for word, changed in changes.items()]
    return both.with_columns(changes=pl.concat_str(words, separator=" and ", ignore_nulls=True))


def differs(column: str) -> pl.Expr:
    return pl.col(column).ne_missing(pl.col(f"{column}_was"))


def without(frame: pl.DataFrame, column: str, values: pl.Series) -> pl.DataFrame:
    return frame.filter(~pl.col(column).is_in(values.implode())) if len(values) else frame


def renamed(players: pl.Expr, names: Mapping[str, str]) -> pl.Expr:
    changed = {name: now for name, now in names.items() if name != now}
    if not changed:
        return players
    return players.str.split(SEPARATOR).list.eval(pl.element().replace(changed)).list.join(SEPARATOR)


def names_of(games: pl.DataFrame) -> list[str]:
    """In order of first appearance."""
    seats = games.lazy().select(pl.col("players").str.split(SEPARATOR).explode()).drop_nulls()
    return seats.unique(maintain_order=True).collect(engine="streaming").to_series().to_list()


def describe(game: Mapping[str, object], zone: tzinfo, suffix: str = "") -> str:
    at, people, scores = (str(game[column + suffix]) for column in ("at", "people", "scores"))
    seats = zip(people.split(SEPARATOR), scores.split(), strict=True)
    return f"{short_time(datetime_of(int(at), zone))} {', '.join(map(' '.join, seats))}"
