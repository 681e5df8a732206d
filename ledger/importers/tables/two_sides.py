"""Tables in which each row is a game of two sides."""

import re
from dataclasses import replace
from functools import partial

import polars as pl

from ledger.importers.files.games import SEPARATOR, seat_players
from ledger.importers.files.rows import SAMPLE
from ledger.importers.files.scores import DRAW, LOSS, TWO_NUMBERS, WIN, parse_side
from ledger.importers.questions import Answer
from ledger.importers.tables.evidence import Hearing, ahead_in, check_counts, check_remarks, check_sets
from ledger.importers.tables.flags import RESULTS
from ledger.importers.tables.forfeits import marked_rows, settle_forfeits
from ledger.importers.tables.headers import OPPONENTS, SCORE_OF, SIDES, WINNERS
from ledger.importers.tables.named_winner import read_named_winner
from ledger.importers.tables.notes import skip_notes
from ledger.importers.tables.outcomes import LEVEL, SideColumns, lead, margins_of_sets, read_outcome, side_named, turned
from ledger.importers.tables.table_rows import TableRows
from ledger.importers.tables.teams import for_each_member, read_sides, reject_repeats

PLACES = {WIN: "1 2", LOSS: "2 1"}
TOGETHER = Answer("Two rows that mirror each other are one game", {"mirrored_rows": "one-game"})
SEPARATE = Answer("Every row is a game of its own", {"mirrored_rows": "two-games"})


def read_two_sides(rows: TableRows, layout: str) -> None:
    """Adds the columns `players`, `scores`, `places`, `teams` and `any_order`.

    `margin_of_sets` is the lead of the side that the row names first, and `is_turned` says that it is seated second.
    """
    first, second = list(SCORE_OF[layout])[:2]
    skip_notes(rows, [first, second])
    for field in (first, second):
        rows.reject(rows[field].is_null(), field, "names no player")
    ours, theirs = read_sides(rows, first, second)
    scores, by_place = read_who_won(rows, layout, {first: ours, second: theirs})
    rows["margin_of_sets"] = margins_of_sets(rows, scores)
    rows["any_order"] = pl.lit(layout != SIDES)
    if layout == OPPONENTS:
        rows.ignore_unless_it_holds("side", parse_side)
        side = rows.parse("side", parse_side, pl.Int64)
        rows["any_order"] = side.is_null()
        skip_mirrored_rows(rows, ours, theirs, scores, side)
        stays = (side == 1).fill_null(True)
        rows["is_turned"] = ~stays
        ours, theirs = ours.zip_with(stays, theirs), theirs.zip_with(stays, ours)
        scores = scores.zip_with(stays, turned(scores))
    elif layout == SIDES and could_be_own_lists(rows, ours, theirs):
        skip_mirrored_rows(rows, ours, theirs, scores, rows.blank.cast(pl.Int64), is_expected=False)
    rows["players"], rows["scores"] = seat_players(rows, ours, theirs), scores
    if by_place.any():
        rows["places"] = pl.when(by_place).then(scores.replace_strict(PLACES, default=None))
    has_teams = rows["players"].str.count_matches(SEPARATOR, literal=True) > 1
    if has_teams.any():
        reject_repeats(rows, rows["players"])
        rows["teams"] = pl.when(has_teams).then(pl.lit("1 2"))
        for field in ("scores", "bare_scores", "places", "teams"):
            both = pl.lit(rows[field]).str.splitn(" ", 2).struct
            rows[field] = for_each_member(both[0], pl.lit(ours)) + " " + for_each_member(both[1], pl.lit(theirs))


def read_who_won(rows: TableRows, layout: str, sides: SideColumns) -> tuple[pl.Series, pl.Series]:
    """The two scores, and whether they only stand for places. `is_scoreless` marks rows such as -2 against -2."""
    score_of = {side: SCORE_OF[layout][side] for side in sides}
    fields = list(score_of.values())
    in_one_cell = [field for field in ("score", "result") if field in rows and is_a_pair(rows[field].head(SAMPLE))]
    marked = marked_rows(rows, dict.fromkeys([*fields, *in_one_cell]))
    rows["is_scoreless"] = marked & rows[fields[0]].eq_missing(rows[fields[1]]) & rows[fields[0]].is_not_null()
    settle_forfeits(rows, marked & ~rows["is_scoreless"])
    if layout != WINNERS and rows.spare() and set(fields) <= rows.used.keys() - rows.named:
        columns = [rows.used[field] for field in fields]
        check_counts(rows, score_of, ahead_in(rows, columns), columns)
    scores, by_place = read_named_winner(rows, fields) if layout == WINNERS else read_outcome(rows, sides, fields)
    if rows.spare():
        won = lead(scores)
        if not (fields[1] in rows or in_one_cell or "score" in rows):
            check_counts(rows, score_of, won)
        check_remarks(rows, won)
        if layout != WINNERS:
            check_sets(rows, won)
            is_said = rows["result"].is_not_null() & ("result" not in in_one_cell)
            is_level = (won == 0) & (scores != DRAW) & ~is_said & ("draw" not in rows)
            settled = Hearing(rows, list(sides), partial(side_named, rows, sides)).settle(won, is_level)
            if (is_settled := settled.ne_missing(won)).any():
                rows.note(LEVEL, is_settled.sum())
                scores = settled.replace_strict(RESULTS).zip_with(is_settled, scores)
                by_place |= is_settled
    if rows["is_scoreless"].any():
        settle_forfeits(rows, rows["is_scoreless"] & (lead(scores) == 0))
    return scores, by_place


def is_a_pair(cells: pl.Series) -> bool:
    return cells.str.contains(TWO_NUMBERS).any()


def could_be_own_lists(rows: TableRows, ours: pl.Series, theirs: pl.Series) -> bool:
    """Whether each player is named first as often as second, under headers that give neither side a part to play."""
    has_parts = re.search("home|white", rows.headers["player1"].lower())
    return len(ours) > 2 and not has_parts and ours.hash().sum() == theirs.hash().sum()


def skip_mirrored_rows(
    rows: TableRows, ours: pl.Series, theirs: pl.Series, scores: pl.Series, side: pl.Series, *, is_expected: bool = True
) -> None:
    """A table made of each team's own list has every game twice: `Ana, Bo, won` and `Bo, Ana, lost`.

    Where its headers do not suggest that, it must hold for every row, and is a question even then.
    """
    if rows.options.mirrored_rows == "two-games":
        return
    views = pl.DataFrame({"ours": ours, "theirs": theirs, "scores": scores, "side": side}).with_row_index("row")
    views = views.with_columns(date=rows["date"], id=rows["id"]).filter(scores.is_not_null() & rows.skips.is_null())
    meetings, returns = (views.select("date", *order).hash_rows() for order in (["ours", "theirs"], ["theirs", "ours"]))
    if not meetings.is_in(returns.implode()).any():
        return
    game = ["id", "date", "ours", "theirs", "scores", "side"]
    views = views.with_columns(repeat=pl.int_range(pl.len()).over(game))
    mirrors = views.with_columns(ours="theirs", theirs="ours", scores=turned(views["scores"]), side=3 - pl.col("side"))
    pairs = views.join(mirrors, [*game, "repeat"], nulls_equal=True)
    if pairs.is_empty() or (pairs.height < views.height and not is_expected):
        return
    if not (is_expected or rows.options.mirrored_rows):
        text = "every game seems to be listed from both sides. How do the rows count?"
        raise rows.question(text, None, None, TOGETHER, replace(SEPARATE, is_as_before=True))
    single = ~pl.col("row").is_in(pairs["row"].implode())
    if pairs.height < views.height and not rows["id"].count():
        check_single_rows(rows, views, views.filter(single), mirrors.filter(single), pairs.height)
    later = pairs.filter(pl.col("row") > pl.col("row_right"))["row"]
    rows.skip(pl.int_range(pl.len(), dtype=pl.UInt32).is_in(later.implode()), "listed from both sides")


def check_single_rows(
    rows: TableRows, views: pl.DataFrame, single: pl.DataFrame, mirrors: pl.DataFrame, twice: int
) -> None:
    """Rows that have no mirror may only spell a name in another way, as `Corve Utd` against `Corve United`."""
    strangers = single.filter(~pl.col("theirs").is_in(views["ours"].implode()))
    key = ["date", "ours", "scores", "side", "repeat"]
    near = strangers.join(mirrors.unique(key), key, "left", nulls_equal=True)
    near = near.filter(pl.col("theirs_right").is_not_null().mean().over("theirs") > 0.5).drop_nulls("theirs_right")
    spellings = near.group_by("theirs").agg(pl.col("theirs_right").mode().min()).sort("theirs")
    text = f"{twice:,} of the {views.height:,} rows are games that seem to be listed from both sides"
    where = rows.evaluate(pl.int_range(pl.len(), dtype=pl.UInt32).is_in(single["row"].implode()))
    if spellings.height:
        names = "; ".join(f"{one!r} and {other!r}" for one, other in spellings.head(30).iter_rows())
        text += f", and others differ only in a name: {names}. Give each one spelling in the file. Or is it chance?"
        raise rows.question(text, None, where, SEPARATE)
    if not rows.options.mirrored_rows:
        raise rows.question(f"{text}, but this one is not. How do they count?", None, where, TOGETHER, SEPARATE)
