"""The rows of a table as games: what all layouts share."""

from datetime import tzinfo

import polars as pl

from ledger.importers.files.clocks import CATEGORY_NAMES, UnknownUnit, parse_category, parse_clock
from ledger.importers.files.dates import TIME_OF_DAY, read_dates
from ledger.importers.files.games import finish_games, parse_round, parse_variant, skip_unfinished
from ledger.importers.files.names import read_labels
from ledger.importers.files.numbers import parse_number, spelled
from ledger.importers.files.rows import ParsedFile, Rows
from ledger.importers.files.scores import parse_flag
from ledger.importers.options import ImportOptions
from ledger.importers.reconcile import ids
from ledger.importers.tables.headers import UNIT, layout_of, simplified
from ledger.importers.tables.layouts import LAYOUTS
from ledger.importers.tables.seats import SEATS, gather_seats

SPREADSHEET_DAY = r"^1(899-12-3[01]|904-01-01) "  # what a cell with only a time has for a date


def read_table_games(rows: Rows, options: ImportOptions, zone: tzinfo) -> ParsedFile:
    layout = layout_of(set(rows.headers)) or SEATS
    rows.understood = {"layout": layout, **rows.understood}
    reject_thousands(rows)
    if layout == SEATS:
        rows = gather_seats(rows)
    seating = LAYOUTS[layout](rows, options)
    skip_unfinished(rows, seating.scores)
    join_date_and_time(rows)
    if "date" not in rows and not options.date:
        raise rows.refused_whole("has no date column; name it with --column date=HEADER, or give all rows one --date")
    dates = read_dates(rows, options, zone)
    game_ids, from_site = read_ids(rows, options)
    return finish_games(
        rows,
        dates,
        seating.players,
        seating.scores,
        id=game_ids,
        from_site=from_site,
        round=rows.parse("round", parse_round, pl.Int64),
        clock=read_clocks(rows, options),
        variant=rows.parse("variant", parse_variant),
        rated=rows.parse("rated", parse_flag, pl.Boolean),
        neutral=rows.parse("neutral", parse_flag, pl.Boolean).fill_null(seating.neutral),
        any_order=seating.any_order,
    )


def reject_thousands(rows: Rows) -> None:
    """A score of 1.200 may be the higher one, in a table that also has 950 or 3,5."""
    scores = {field: rows[field].unique() for field in rows.headers if "score" in field}
    if any(texts.str.contains(r"^-?(\d{3}|\d+,\d+)$").any() for texts in scores.values()):
        cause = "'{}' could have a decimal point or a thousands separator; write it without the point"
        for field, texts in scores.items():
            doubtful = texts.filter(texts.str.contains(r"^-?[1-9]\d{0,2}\.\d{3}$"))
            rows.reject(rows[field].is_in(doubtful.implode()), field, pl.format(cause, field))


def mostly(cells: pl.Series, pattern: str) -> bool:
    return 2 * cells.str.contains(pattern).sum() > cells.count()


def join_date_and_time(rows: Rows) -> None:
    """A column called `time` may hold the time of day, the whole date, the time control or the game's length."""
    if "time" in rows and "date" not in rows:
        rows.rename("time", "date")
    elif "time" in rows:
        times = rows["time"].str.replace(SPREADSHEET_DAY, "")
        if mostly(times, r"^\d+ ?[+|] ?\d+$") and "clock" not in rows:
            rows.rename("time", "clock")
        elif mostly(times, f"(?i)^{TIME_OF_DAY}$") and not times.str.contains(r"^(2[5-9]|[3-9]\d):").any():
            day = rows["date"].str.replace(r"[ T]00:00:00$", "")
            rows["date"] = pl.when(~day.str.contains(":")).then(day + " " + times).fill_null(pl.col("date"))
        else:
            rows.ignore("time")
    if any(simplified(rows.headers.get(field, "")).startswith("utc") for field in ("date", "time")):
        rows["date"] = pl.col("date").str.replace(r"([ T]\d\d?:\d\d(?::\d\d(?:\.\d+)?)?)$", "${1}Z")


def read_ids(rows: Rows, options: ImportOptions) -> tuple[pl.Series, pl.Series]:
    if not rows["id"].count():
        return rows.blank, rows.blank.is_not_null()
    rows.reject(rows["id"].is_null(), "id", "is empty, though other rows have one; --column id= ignores the column")
    urls = rows.evaluate(pl.when(pl.col("id").str.contains("/", literal=True)).then("id"))
    from_site = ids.site_ids(urls)
    if options.id_prefix:
        rows["id"] = pl.lit(options.id_prefix) + pl.col("id")
    return from_site.fill_null(read_labels(rows, "id")), from_site.is_not_null()


def read_clocks(rows: Rows, options: ImportOptions) -> pl.Series:
    named = "category" in options.columns or rows["category"].str.to_lowercase().is_in(list(CATEGORY_NAMES)).any()
    if "category" in rows and not named:  # an age group, say
        rows.ignore("category")
    unit = options.clock_unit or unit_of_clocks(rows)
    if "increment" in rows and "clock" in rows:
        increments = rows.parse("increment", lambda text: spelled([parse_number(text)]))
        bare = pl.col("clock").str.contains(r"^[\d.,]+$")
        rows["clock"] = pl.when(bare).then(pl.col("clock") + "+" + increments).fill_null(pl.col("clock"))

    def parse(text: str) -> str | None:
        try:
            return parse_clock(text, unit)
        except UnknownUnit:
            first = rows["clock"].drop_nulls()[0]
            fix = "give --clock-unit minutes or seconds, or ignore the column with --column clock="
            raise rows.refused("clock", first, f"the clocks, such as {first!r}, have no unit; {fix}") from None

    return rows.parse("clock", parse).fill_null(rows.parse("category", parse_category))


def unit_of_clocks(rows: Rows) -> str | None:
    """The unit that the header names. A copy of PGN's TimeControl tag is in seconds, as a base of 300 shows."""
    header = simplified(rows.headers.get("clock", ""))
    if named := UNIT.search(header):
        return named[1]
    is_tag = header == "timecontrol" and rows["clock"].unique().str.contains(r"^([3-9]\d\d|[1-9]\d{3,})\+").any()
    return "seconds" if is_tag else None
