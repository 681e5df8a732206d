"""A slip in one cell of a `Team` column, such as `Red</b>`, makes a player a side of their own."""

import re

import polars as pl

from ledger.importers.questions import Answer
from ledger.importers.tables.table_rows import TableRows

MARKUP = re.compile(r"<[^<>]*>|\[\w?\d*\]|\[/\w+\]|\{\{[^{}]*\}\}|&#?\w+;|\([^()]*\)|[\W_]")


def settle_odd_labels(rows: TableRows, field: str) -> None:
    """Two sides of a game that have one `outcome` may be one team: if their labels differ only in markup, or if one
    label stands nowhere else and makes a third side where most games have two."""
    if rows.options.odd_teams == "apart":
        return
    sides = rows.cells.group_by("start", label=field).agg(pl.min("line"), pl.max("outcome"), size=pl.len())
    sides = sides.drop_nulls("label").with_columns(count=pl.len().over("start"), uses=pl.sum("size").over("label"))
    counts = sides.unique("start")["count"]
    are_duels = 2 * (counts == 2).sum() > len(counts)
    bare = {label: MARKUP.sub("", label) or label for label in sides["label"].unique()}
    sides = sides.with_columns(bare=pl.col("label").replace(bare))
    is_third = (pl.col("count") == 3) & (pl.col("uses") == 1).any().over("start", "outcome") & are_duels
    sides = sides.with_columns(kin=pl.when(~is_third).then("bare"))
    sides = sides.filter(pl.len().over("start", "outcome", "kin") > 1, pl.col("outcome").is_not_null()).sort("line")
    if sides.is_empty():
        return
    sides = sides.with_columns(joined=pl.col("label").first().over("start", "outcome", "kin"))
    if not rows.options.odd_teams:
        odd = sides.filter(pl.col("label") != pl.col("joined")).row(0, named=True)
        raise rows.question(
            f"are {odd['joined']!r} and {odd['label']!r} one team? They have the same result in this game.",
            field,
            rows["line"] == odd["line"],
            Answer("One team", {"odd_teams": "join"}),
            Answer("Two sides", {"odd_teams": "apart"}, is_as_before=True),
        )
    seats = rows.cells.select("start", label=field).join(sides, ["start", "label"], "left", maintain_order="left")
    rows[field] = seats["joined"].fill_null(rows[field])
