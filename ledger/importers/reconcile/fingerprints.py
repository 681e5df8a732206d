"""Comparing games in bulk. A file's rows and the recorded games get the same marks: hashes that are never stored."""

from collections.abc import Collection, Mapping
from datetime import tzinfo
from typing import Any

import polars as pl

from ledger.importers.files.fields import FIELDS, SEAT_DETAILS, SEAT_FIELDS
from ledger.importers.files.ids import occurrences
from ledger.importers.files.numbers import spelled
from projections.days import datetime_of
from projections.events import plain_fields
from projections.views.wording import short_time

# What a game is known by: a table's row with no id by its content, a PGN game with no URL by its moves.
BY_CONTENT, BY_MOVES, BY_ID = range(3)
CLOCK = ("base", "increment", "days", "category")
DETAILS = ("variant", "unrated", "neutral", "weight")  # a row that lacks one says that its game has the default
# A file that has no column for one of these says nothing about it. One that has may fill in what its game lacks.
EXTRAS = (
    *(field.name for field in plain_fields() if field.name not in (*CLOCK, *DETAILS)),
    *(field.name for field in SEAT_DETAILS.values()),
)
HAS_CLOCK = pl.any_horizontal(pl.col(CLOCK).is_not_null())


def with_marks(games: pl.DataFrame) -> pl.DataFrame:
    """Whatever the order of the seats, `who` stands for the players, and `result` for their scores too.

    Likewise `teams_mark` stands for who played with whom, and so on for each other field of a seat.
    """
    scores = pl.col("scores")
    if games["places"].count():  # a place counts as the number of other seats that it beat or tied with
        beaten = pl.element().rank("max", descending=True).cast(pl.Float64) - 1
        scores = pl.coalesce(scores, pl.col("places").list.eval(beaten))
    seats = games.select(pl.int_range(pl.len()).alias("game").set_sorted(), "people", scores).explode(
        "people", "scores"
    )
    marks = seats.select("game", who=pl.col("people").hash(), result=pl.struct("people", "scores").hash())
    marks = marks.group_by("game", maintain_order=True).agg(pl.all().bitwise_xor())
    of_seats = [name for name in SEAT_FIELDS if name in ("teams", "shares", *EXTRAS)]
    return games.with_columns(
        marks["who"], marks["result"], **{f"{name}_mark": _mark(games, name) for name in of_seats}
    )


def with_bare_results(rows: pl.DataFrame) -> pl.DataFrame:
    """`bare_result` is the `result` of a row whose score is left out, as release 0.2.0 did beside a named winner."""
    if not rows["bare_scores"].count():
        return rows.with_columns(bare_result=pl.lit(None, pl.UInt64))
    has_score = pl.col("bare_scores").is_not_null()
    bare = pl.col("bare_scores").str.split(" ").cast(pl.List(pl.Float64))
    results = with_marks(rows.with_columns(scores=pl.coalesce(bare, "scores")))["result"]
    return rows.with_columns(bare_result=pl.when(has_score).then(results))


def _mark(games: pl.DataFrame, field: str) -> pl.Series | pl.Expr:
    if not games[field].count():
        return pl.lit(None, pl.UInt64)
    seats = games.select("people", field).with_row_index("game").drop_nulls().explode("people", field)
    if FIELDS[field].kind is str:  # a label only groups the seats, and a seat that has none is alone
        seats = seats.with_columns(pl.coalesce(field, "\0" + pl.col("people")))
    groups = seats.group_by("game", field).agg(pl.col("people").hash().bitwise_xor())
    group = pl.col("people") if FIELDS[field].kind is str else pl.struct("people", field)
    found = groups.group_by("game").agg(group.hash().bitwise_xor().alias("mark"))
    return pl.repeat(None, games.height, dtype=pl.UInt64, eager=True).scatter(found["game"], found["mark"])


def pair(rows: pl.DataFrame, games: pl.DataFrame, *on: str | pl.Expr) -> pl.DataFrame:
    """The multiset intersection: the `index` and `position` of rows and games that agree, each used at most once."""

    def numbered(frame: pl.DataFrame, name: str) -> pl.DataFrame:
        marks = frame.select(name, mark=pl.struct(*on).hash())
        return marks.with_columns(nth=occurrences(marks["mark"]))

    return numbered(rows, "index").join(numbered(games, "position"), ["mark", "nth"]).select("index", "position")


def beside(rows: pl.DataFrame, games: pl.DataFrame, unread: Collection[str] = ()) -> pl.DataFrame:
    """Rows that have a game's `position`, with that game's columns, which end in `_was`.

    `changes` says in words what differs, and `fills` what only the row has. `unread` are EXTRAS that its file lacks.
    """
    both = rows.join(games.select(pl.all().name.suffix("_was")), left_on="position", right_on="position_was")
    in_detail = ~pl.col("from_site")  # a site's own exports differ in detail
    same_players = ~differs("who")
    lacks_score = pl.col("bare_result").eq_missing(pl.col("result_was")) if "bare_result" in rows else pl.lit(False)
    changes = {
        "date": differs("at") & in_detail,
        "players": differs("who"),
        "score": differs("result") & same_players & ~lacks_score,
        "order of players": differs("people") & same_players & ~pl.col("any_order"),
        "teams": (differs("teams_mark") | differs("shares_mark")) & same_players,
        "clock": _clock_differs() & in_detail,
    } | {sent_as(detail): differs(detail) & in_detail for detail in DETAILS}
    fills = {"score": lacks_score}
    for extra in (extra for extra in EXTRAS if extra not in unread):
        fills[sent_as(extra)] = pl.col(extra).is_not_null() & pl.col(f"{extra}_was").is_null()
        changes[sent_as(extra)] = pl.col(f"{extra}_was").is_not_null() & _extra_differs(extra)
    changes["tags or moves"] = differs("key") & (pl.col("kind") == BY_MOVES) & (pl.col("kind_was") == BY_MOVES)
    changes["tags or moves"] &= ~differs("at") & ~differs("people")
    return both.with_columns(changes=_in_words(changes), fills=_in_words(fills))


def _clock_differs() -> pl.Expr:
    """Only in what the row gives."""
    category_was = pl.coalesce("category_was", pl.when(pl.col("days_was").is_not_null()).then(pl.lit("correspondence")))
    is_retimed = pl.col("base").is_not_null() & (differs("base") | differs("increment"))
    return is_retimed | (pl.col("category").is_not_null() & pl.col("category").ne_missing(category_was))


def _extra_differs(field: str) -> pl.Expr:
    if field in SEAT_FIELDS:
        return differs(f"{field}_mark") & ~differs("who")
    if field == "margin":  # it is the first side's, and sorting a file may have put the other side first
        is_turned = ~differs("who") & (pl.col("people").list.first() != pl.col("people_was").list.first())
        is_turned &= pl.col("scores").list.first().ne_missing(pl.col("scores_was").list.first())
        return pl.when(is_turned).then(-pl.col("margin")).otherwise("margin").ne_missing(pl.col("margin_was"))
    return differs(field)


def sent_as(field: str) -> str:
    """The name by which senders and `--column` know a field."""
    outer, _, inner = FIELDS[field].place
    return inner or outer


def _in_words(found: Mapping[str, pl.Expr]) -> pl.Expr:
    words = [pl.when(is_found).then(pl.lit(word)) for word, is_found in found.items()]
    return pl.concat_str(words, separator=" and ", ignore_nulls=True)


def differs(column: str) -> pl.Expr:
    return pl.col(column).ne_missing(pl.col(f"{column}_was"))


def without(frame: pl.DataFrame, column: str, values: pl.Series) -> pl.DataFrame:
    return frame.filter(~pl.col(column).is_in(values.implode())) if len(values) else frame


def renamed(players: pl.Expr, names: Mapping[str, str]) -> pl.Expr:
    changed = {name: now for name, now in names.items() if name != now}
    if not changed:
        return players
    return players.list.eval(pl.element().replace(changed))


def names_of(games: pl.DataFrame) -> list[str]:
    """In order of first appearance."""
    seats = games.lazy().select(pl.col("players").explode()).drop_nulls()
    return seats.unique(maintain_order=True).collect(engine="streaming").to_series().to_list()


def describe(game: Mapping[str, Any], zone: tzinfo, suffix: str = "") -> str:
    at, people, scores, places = (game[column + suffix] for column in ("at", "people", "scores", "places"))
    results = spelled(scores).split() if scores else [f"place {place}" for place in places]
    return f"{short_time(datetime_of(at, zone))} {', '.join(map(' '.join, zip(people, results, strict=True)))}"
