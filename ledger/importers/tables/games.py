"""The rows of a table as games: which layout it has, and what all layouts share."""

import shlex
from functools import partial

import polars as pl

from ledger.importers.files import ids
from ledger.importers.files.clocks import (
    CATEGORY_NAMES,
    UNITS,
    clock_fields,
    parse_category,
    parse_clock,
    read_clock_column,
)
from ledger.importers.files.dates import TIME_OF_DAY, read_dates
from ledger.importers.files.fields import SEAT_DETAILS
from ledger.importers.files.games import finish_games, read_rounds, skip_unfinished
from ledger.importers.files.names import SPREADSHEET_ERROR, read_labels, simplified
from ledger.importers.files.numbers import parse_number, spelled
from ledger.importers.files.rows import SAMPLE, ParsedFile, most, trimmed
from ledger.importers.files.scores import parse_flag
from ledger.importers.questions import Answer
from ledger.importers.table_view import base_of
from ledger.importers.tables.across import join_sets, read_players_across, uncross
from ledger.importers.tables.columns import is_date, of_kind
from ledger.importers.tables.forfeits import settle_nil_nil
from ledger.importers.tables.headers import (
    CROSS_TABLE,
    FINISH,
    OPPONENTS,
    PAIRINGS,
    PLAYER_COLUMNS,
    SCORE_OF,
    SEATS,
    SIDES,
    UNIT,
    VERSUS,
    WINNERS,
    fields_of,
    layout_of,
)
from ledger.importers.tables.notes import ask_about_blank_dates, fill_dates
from ledger.importers.tables.places import settle_times
from ledger.importers.tables.plain_fields import read_plain_fields
from ledger.importers.tables.players import (
    check_no_names_are_unused,
    check_sides_are_even,
    join_surnames,
    settle_player_ids,
    settle_seeds,
)
from ledger.importers.tables.seats import read_seat_rows, read_wide_rows
from ledger.importers.tables.table_rows import TableRows, check_twins
from ledger.importers.tables.two_sides import read_two_sides
from projections.systems import all_categories

BOUT_LENGTH = r"^([0-4]:\d[1-46-9]|5:00)$"  # as times of day, these would be odd minutes of the night
FLAG = r"(?i)^([01]([.,]0+)?(e\+0+)?|true|false|yes|no)$"


def read_table_games(rows: TableRows) -> ParsedFile:
    layout = settle_layout(rows)
    rows.ignore(*(field for field in rows.headers if base_of(field) not in fields_of(layout)))
    check_twins(rows)
    if layout == SEATS:
        join_surnames(rows)
    check_no_names_are_unused(rows, layout)
    fill_dates(rows)
    settle_seeds(rows, layout)
    settle_player_ids(rows, layout)
    settle_times(rows, layout)
    read_sides_and_scores(rows, layout)
    skip_unfinished(rows, rows["scores"])
    check_sides_are_even(rows)
    join_date_and_time(rows)
    check_dates_are_given(rows)
    dates = read_dates(rows)
    settle_nil_nil(rows, dates["at"])
    game_ids, from_site = read_ids(rows)
    given = read_clocks(rows) | read_plain_fields(rows)
    given |= {field: rows[field] for field in ("any_order", "places", "teams", "shares", "bare_scores", "objection")}
    given |= {field.name: rows[column] for column, field in SEAT_DETAILS.items()}
    given["round"] = read_rounds(rows, "round")
    if layout != SEATS and rows["round"].count() and not given["round"].count():
        rows.ignore("round")
    has_no_home_side = rows["any_order"] & (layout != SEATS)
    given["neutral"] = given["neutral"].fill_null(has_no_home_side) if "neutral" in given else has_no_home_side
    return finish_games(
        rows,
        dates,
        rows["players"],
        rows["scores"],
        id=game_ids,
        from_site=from_site,
        unrated=~rows.parse("rated", parse_flag, pl.Boolean),
        **given,
    )


def read_sides_and_scores(rows: TableRows, layout: str) -> None:
    """Leaves a row for each game."""
    fields = set(map(base_of, rows.used))
    if "each_set" in fields:
        join_sets(rows)
    if layout == CROSS_TABLE:
        uncross(rows)
    check_cells(rows)
    for name, score in list(SCORE_OF[SIDES].items())[2:]:
        if rows[score].count() and not rows[name].count():
            raise rows.refused(f"is the score of no player; --column {score}= ignores it", score)
    is_wide = "place1" in rows or any(rows[field].count() for field in list(SCORE_OF[SIDES])[2:])
    rows.needs_whole_table |= is_wide or layout not in (SIDES, WINNERS)
    if layout == SEATS:
        read_seat_rows(rows)
    elif layout in (FINISH, PLAYER_COLUMNS):
        if {"each_place", "each_score"} <= fields:
            raise rows.refused("the players' columns must all hold places, or all hold scores")
        read_players_across(rows, min(fields & {"finishers", "each_place", "each_score"}))
    elif is_wide:
        read_wide_rows(rows)
    else:
        read_two_sides(rows, OPPONENTS if layout == CROSS_TABLE else layout)


def check_dates_are_given(rows: TableRows) -> None:
    if "date" in rows or rows.options.date:
        ask_about_blank_dates(rows)
    elif columns := of_kind(rows.spare(), "date"):
        answers = (Answer(f"On the dates in {column.title}", rows.dismissing(date=column)) for column in columns)
        raise rows.question(
            "has no date column. When were the games played? Or give all one --date", None, None, *answers
        )
    else:
        raise rows.refused("has no date column; give all rows one --date")


def settle_layout(rows: TableRows) -> str:
    """The headers suggest a layout, and the cells must bear it out."""
    layout = layout_of(rows.headers) or SEATS
    if layout == SIDES and {"player", "opponent"} <= rows.headers.keys() and holds_flags(rows, "player1"):
        at_home, away = (rows.parse(field, parse_flag, pl.Boolean) for field in ("player1", "player2"))
        rows.rename("player1", "side")
        rows["side"] = pl.when(at_home).then(pl.lit("home")).when(away).then(pl.lit("away"))
        layout = OPPONENTS
    rows.about = {"layout": layout} | rows.about
    if layout == PAIRINGS:
        header = rows.headers.pop("game")
        for seat in (1, 2):
            rows[f"player{seat}"] = trimmed(pl.col("game").str.extract(VERSUS, seat))
            rows.headers[f"player{seat}"] = header
        layout = SIDES
    names = list(SCORE_OF.get(layout, ["player"]))[:2]
    has_names = layout not in (FINISH, PLAYER_COLUMNS)
    if has_names and (all(holds_flags(rows, field) for field in names) or holds_scores(rows, *names)):
        advice = " ".join(f"--column {field}=HEADER" for field in names)
        raise rows.refused(f"holds marks or scores, not names; say where the names are with {advice}", names[0])
    return layout


def holds_flags(rows: TableRows, field: str) -> bool:
    return field not in rows.named and most(rows[field].head(SAMPLE).str.normalize("NFKC").str.contains(FLAG))


def holds_scores(rows: TableRows, first: str, second: str | None = None) -> bool:
    """Players may have numbers for names, but they do not play themselves."""
    ours, theirs = rows[first].head(SAMPLE), rows[second or ""].head(SAMPLE)
    are_numbers = pl.concat([ours, theirs]).str.contains(r"^\d+$").all()
    return first not in rows.named and are_numbers and 10 * (ours == theirs).sum() > len(ours)


def check_cells(rows: TableRows) -> None:
    outcomes = [field for field in rows.headers if "score" in field or field in ("result", "winner", "place", "team")]

    def reject(field: str, pattern: str, cause: str) -> None:
        if (found := rows[field].str.contains(pattern)).any():
            rows.reject(found, field, "'" + rows[field] + f"' {cause}")

    for field in outcomes:
        if rows[field].str.starts_with("#").any():
            reject(field, SPREADSHEET_ERROR, "is a spreadsheet's error")
    scores = [field for field in outcomes if "score" in field]
    written = pl.concat([rows.blank.clear(), *(rows[field].unique() for field in scores)])
    # Beside 950 or 3,5, a 1.200 may be the higher score.
    if rows.decide("thousands", written.str.contains(r"^-?(\d{3}|\d+,\d+)$").any()):
        cause = "could have a decimal point or a thousands separator; write it without the point"
        for field in scores:
            reject(field, r"^-?[1-9]\d{0,2}\.\d{3}$", cause)


def join_date_and_time(rows: TableRows) -> None:
    """A column called `time` may hold the time of day, the whole date, the time control or the game's length."""
    if "time" in rows and "date" not in rows:
        first = rows["time"].drop_nulls().head(20).to_list()
        if 2 * sum(map(is_date, first)) >= len(first):
            rows.rename("time", "date")
        elif rows.options.date:
            rows["date"] = pl.lit(rows.options.date)
    if "time" in rows and "date" in rows:
        times = rows["time"].str.replace(r"^1(899-12-3[01]|904-01-01) ", "")  # a spreadsheet's day for a bare time
        is_length = times.str.contains(r"^(2[5-9]|[3-9]\d):").any() or most(times.str.contains(BOUT_LENGTH))
        if most(times.str.contains(r"^\d+ ?[+|] ?\d+$")) and "clock" not in rows:
            rows.rename("time", "clock")
        elif most(times.str.contains(f"(?i)^{TIME_OF_DAY}$")) and not is_length:
            day = rows["date"].str.replace(r"[ T]00:00:00$", "")
            rows["date"] = pl.when(~day.str.contains(":")).then(day + " " + times).fill_null(pl.col("date"))
        elif times.count():
            rows.ignore("time")
    if any(simplified(rows.headers.get(field, "")).startswith("utc") for field in ("date", "time")):
        rows["date"] = pl.col("date").str.replace(r"([ T]\d\d?:\d\d(?::\d\d(?:\.\d+)?)?)$", "${1}Z")


def read_ids(rows: TableRows) -> tuple[pl.Series, pl.Series]:
    if not rows.decide("ids", rows["id"].count() > 0):
        return rows.blank, rows.blank.is_not_null()
    rows.reject(rows["id"].is_null(), "id", "is empty, though other rows have one; --column id= ignores the column")
    is_url = rows["id"].str.contains("/", literal=True)
    from_site = ids.site_ids(rows.evaluate(pl.when(is_url).then("id"))) if is_url.any() else rows.blank
    if rows.options.id_prefix:
        rows["id"] = pl.lit(rows.options.id_prefix) + pl.col("id")
    return from_site.fill_null(read_labels(rows, "id")), from_site.is_not_null()


def read_clocks(rows: TableRows) -> dict[str, pl.Series]:
    known = [*CATEGORY_NAMES, *map(str.lower, all_categories())]
    if "category" not in rows.named and not rows["category"].str.to_lowercase().is_in(known).any():
        rows.ignore("category")  # an age group, say
    if rows["category"].count() and not rows.attempt(rows["category"], parse_category)[0].count():
        advice = shlex.join(["--column", f"context={rows.headers['category']}"])
        raise rows.refused(
            f"holds no category of time control; for a surface, a map or a mode, give {advice}", "category"
        )
    if "clock" not in rows:
        rows.ignore("increment")
    if "increment" in rows and "clock" in rows:
        increments = read_clock_column(rows, "increment", lambda text: spelled([parse_number(text)]))
        bare = pl.col("clock").str.contains(r"^[\d.,]+$")
        rows["clock"] = pl.when(bare).then(pl.col("clock") + "+" + increments).fill_null(pl.col("clock"))
    unit = rows.decide("clock unit", rows.options.clock_unit or unit_of_clocks(rows))
    clocks = read_clock_column(rows, "clock", partial(parse_clock, unit=unit))
    categories = read_clock_column(rows, "category", parse_category)
    fields = clock_fields(clocks.fill_null(categories))
    if "category" in rows.named and fields:  # then it holds beside a clock too
        fields["category"] = categories.fill_null(fields["category"])
    return fields


def unit_of_clocks(rows: TableRows) -> str | None:
    """The unit that the header names. A copy of PGN's TimeControl tag is in seconds, as a base of 300 shows."""
    if "clock" not in rows:
        return None
    header, clocks = rows.headers["clock"], rows["clock"]
    ignore = Answer("Something else, such as the length of the game", {"columns": {"clock": ""}})
    is_chess = "white" in simplified(rows.headers.get("player1", ""))
    could_be_length = UNIT.fullmatch(simplified(header)) and not clocks.str.contains(r"[+|]").any()
    if could_be_length and not is_chess and "clock" not in rows.named:
        if rows.settings.uses_clocks:
            use = Answer("Each player's time for the game", {"columns": {"clock": header}})
            raise rows.question("what does this column hold?", "clock", None, use, ignore)
        rows.ignore("clock")
    if named := UNIT.search(simplified(header)):
        return named[1]
    if simplified(header) == "timecontrol" and clocks.unique().str.contains(r"^([3-9]\d\d|[1-9]\d{3,})\+").any():
        return "seconds"
    if rows.settings.uses_clocks and (bare := clocks.str.contains(r"^(\d+/)?[\d.,]+ ?([+|].*)?$")).any():
        text = f"does {clocks.filter(bare)[0]!r} start with minutes or with seconds?"
        raise rows.question(text, "clock", bare, *UNITS, ignore)
    return None
