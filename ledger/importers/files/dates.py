"""Dates and times as people write them."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta
from typing import NamedTuple

import polars as pl

from ledger.importers.files.rows import FileRows, most
from ledger.importers.options import DateOrder, ImportOptions
from ledger.importers.questions import Answer
from projections.errors import Problem, Refused

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
NAIVE_EPOCH = EPOCH.replace(tzinfo=None)
SPREADSHEET_EPOCH = NAIVE_EPOCH.replace(1899, 12, 30)
MICROSECOND = timedelta(microseconds=1)
MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
# The same in German, French, Spanish, Italian, Dutch and Portuguese, where English does not begin with it.
OTHER_MONTHS = (
    "jänner janvier enero gennaio januari janeiro",
    "février fevrier febrero febbraio februari fevereiro",
    "märz maerz mrz mars marzo maart mrt março",
    "avril abril aprile",
    "mai mayo maggio mei maio",
    "juni juin junio giugno junho",
    "juli juillet julio luglio julho",
    "août aout agosto augustus",
    "septembre septiembre settembre setembro",
    "oktober octobre octubre ottobre outubro",
    "novembre noviembre novembro",
    "dezember décembre decembre diciembre dicembre dezembro",
)

TIME_OF_DAY = (
    r"(?P<hour>\d{1,2}):(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,](?P<fraction>\d+))?)?\s*(?:(?P<half>[ap])(?:\.?m\.?)?)?"
    r"\s*(?P<utc>z|utc|gmt)?\s*(?:(?P<sign>[+-])(?P<hours>\d\d?):?(?P<minutes>\d\d)?)?"
)
WITH_TIME = re.compile(rf"(?P<day>.+?)(?:t|,?\s+(?:at\s+)?){TIME_OF_DAY}")
YEAR_FIRST = re.compile(r"(\d{4})(?:[-./ ] ?(\d\d?|\?\?)(?:[-./ ] ?(\d\d?|\?\?)\.?)?)?")
COMPACT = re.compile(r"((?:18|19|20)\d\d)(\d\d)(\d\d)(?:\.0)?")
YEAR_LAST = re.compile(r"(\d\d?)[-./ ] ?(\d\d?)(?:[-./ ] ?(\d{4})|[./](\d\d))(?!\d)\.?")
DASHED = r"^(\d\d?)-(\d\d?)-(\d\d)\b"  # any of these could be the year
WEEKDAY = re.compile(r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,?\s+")
UNIX_TIME = re.compile(r"\d{9,10}(\.\d+)?|\d{12,13}(\.0)?|1\.\d+e\+(09|12)")  # in seconds or milliseconds
ZONE_IN_WORDS = re.compile(r"(?<=[+-]\d{4}) \([^()]*\)$")  # as JavaScript adds it
# Spellings that Polars reads without Python, by their shape, in which each digit is 0. Those with a zone give UTC.
MACHINE_FORMATS = {
    "0000-00-00": "%Y-%m-%d",
    "0000-00-00T00:00:00": "%Y-%m-%dT%H:%M:%S",
    "0000-00-00 00:00:00": "%Y-%m-%d %H:%M:%S",
    "0000-00-00T00:00:00Z": "%Y-%m-%dT%H:%M:%SZ",
    "0000.00.00 00:00:00Z": "%Y.%m.%d %H:%M:%SZ",
    "0000-00-00T00:00:00+00:00": "%Y-%m-%dT%H:%M:%S%:z",
    "0000-00-00T00:00:00.000Z": "%Y-%m-%dT%H:%M:%S.%3fZ",
    "0000-00-00T00:00:00.000000Z": "%Y-%m-%dT%H:%M:%S.%6fZ",
    "0000-00-00T00:00:00.000000+00:00": "%Y-%m-%dT%H:%M:%S%.f%:z",
}
PARSED_DATE = pl.Struct({"written": pl.Int64, "has_offset": pl.Boolean, "partial": pl.Boolean})
DATE_ORDERS = (
    Answer("The day comes first", {"date_order": "day-first"}),
    Answer("The month comes first", {"date_order": "month-first"}),
)


class WrittenDate(NamedTuple):
    written: datetime  # naive unless the text has an offset
    partial: bool = False


def read_dates(rows: FileRows) -> pl.DataFrame:
    """Microseconds since 1970: `at`, and `written`, which is the wall clock's where the cell has no offset."""
    options = rows.options
    zone = rows.settings.zone
    if options.date:
        rows["date"] = rows["date"].fill_null(checked_date_option(options))
    rows.reject(rows["date"].is_null(), "date", "no date; give one to such rows with --date")
    texts = rows["date"]
    written, in_utc = machine_dates(texts)
    rest = rows.evaluate(pl.when(written.is_null()).then(texts))
    if most(rest.str.contains(DASHED)) and not written.count():
        if not options.date_order:
            text = f"is {rest.drop_nulls()[0]!r} day-first or month-first? If the year comes first, write it in full."
            raise rows.question(text, "date", rest.is_not_null(), *DATE_ORDERS)
        rest = rest.str.replace(DASHED, "$1/$2/$3")
    order = options.date_order or date_order(rows, rest)

    def parse(text: str) -> dict[str, int]:
        moment, partial = parse_moment(text, order)
        return {"written": microseconds(moment), "has_offset": moment.tzinfo is not None, "partial": partial}

    parsed = rows.parse("date", parse, PARSED_DATE, only=rest).struct.unnest()
    at = written = written.fill_null(parsed["written"])
    if zone.utcoffset(None) != timedelta(0):
        local = ~parsed["has_offset"].fill_null(in_utc) & written.is_not_null()
        walls = written.filter(local).unique()
        instants = [microseconds((NAIVE_EPOCH + wall * MICROSECOND).replace(tzinfo=zone)) for wall in walls]
        at = written.replace(walls, pl.Series(instants, dtype=pl.Int64)).zip_with(local, written)
    earliest = datetime(1800, 1, 1, tzinfo=zone)
    latest = datetime.now(UTC) + timedelta(minutes=5)
    rows.reject(at < microseconds(earliest), "date", pl.format("'{}' is before the year 1800", "date"))
    advice = pl.lit(f"in {zone}; if the file's times are in another zone, give --timezone")
    rows.reject(at > microseconds(latest), "date", pl.format("'{}' is in the future {}", "date", advice))
    return pl.DataFrame({"at": at, "written": written, "partial": parsed["partial"].fill_null(False)})


def microseconds(moment: datetime) -> int:
    return (moment - (EPOCH if moment.tzinfo else NAIVE_EPOCH)) // MICROSECOND


def checked_date_option(options: ImportOptions) -> str:
    text = (options.date or "").strip()
    try:
        parse_moment(text, options.date_order)
    except (ValueError, OverflowError) as error:
        raise Refused(Problem(f"{text!r} {error}", "--date")) from None
    return text


def machine_dates(texts: pl.Series) -> tuple[pl.Series, bool]:
    """The cells that are in the first one's machine format, as microseconds, and whether that format gives UTC."""
    shape = re.sub(r"\d", "0", texts[texts.is_not_null().arg_max() or 0] or "") if len(texts) else ""
    if not (spelling := MACHINE_FORMATS.get(shape)):
        return pl.repeat(None, len(texts), dtype=pl.Int64, eager=True), False
    parsed = texts.str.to_datetime(spelling, time_unit="us", strict=False, cache=len(shape) == 10).dt.epoch("us")
    other_shape = texts.str.len_bytes() != len(shape)  # %Y would take the 01 of 01-02-03 for a year
    return parsed.set(other_shape.fill_null(True), None), spelling.endswith(("Z", "z"))


def date_order(rows: FileRows, texts: pl.Series) -> DateOrder:
    """The order that the file proves by a day above 12."""
    proofs: dict[DateOrder | None, str] = {}
    for text in texts.drop_nulls().unique(maintain_order=True) if texts.count() else ():
        if (match := YEAR_LAST.match(WEEKDAY.sub("", text.lower()))) and int(match[1]) != int(match[2]):
            first, second = int(match[1]), int(match[2])
            if min(first, second) <= 12:
                proofs.setdefault("day-first" if first > 12 else "month-first" if second > 12 else None, text)
    doubt = proofs.pop(None, None)
    if len(proofs) == 2:
        text = f"{proofs['month-first']!r} is month-first, but {proofs['day-first']!r} is day-first. Which is meant?"
        raise rows.question(text, "date", texts == proofs["month-first"], *DATE_ORDERS)
    if doubt and not proofs:
        raise rows.question(f"is {doubt!r} day-first or month-first?", "date", texts == doubt, *DATE_ORDERS)
    order: DateOrder = "month-first" if "month-first" in proofs else "day-first"
    if proofs:
        rows.about["date order"] = order
    return order


def parse_moment(text: str, order: DateOrder | None) -> WrittenDate:
    text = ZONE_IN_WORDS.sub("", WEEKDAY.sub("", text[:100].lower()))
    if UNIX_TIME.fullmatch(text):
        return WrittenDate(EPOCH + timedelta(seconds=float(text) / (1000 if float(text) > 1e11 else 1)))
    if re.fullmatch(r"[1-6]\d{4}([.,]\d+)?", text):  # a spreadsheet's count of days
        return WrittenDate(SPREADSHEET_EPOCH + timedelta(seconds=round(float(text.replace(",", ".")) * 86400)))
    clock = WITH_TIME.fullmatch(text)
    year, month, day = parse_day(clock["day"] if clock else text, order)
    try:
        written = datetime.combine(date(year, month or 1, (month and day) or 1), parse_time(clock) if clock else time())
    except ValueError as error:
        raise ValueError(f"is not a date: {error}") from None
    if clock and (clock["utc"] or clock["sign"]):
        offset = timedelta(hours=int(clock["hours"] or 0), minutes=int(clock["minutes"] or 0))
        written = written.replace(tzinfo=UTC) + (offset if clock["sign"] == "-" else -offset)
    return WrittenDate(written, not (month and day))


def parse_time(clock: re.Match[str]) -> time:
    hour = int(clock["hour"])
    if clock["half"] and hour <= 12:
        hour = hour % 12 + 12 * (clock["half"] == "p")
    return time(hour, int(clock["minute"]), int(clock["second"] or 0), int((clock["fraction"] or "").ljust(6, "0")[:6]))


def parse_day(text: str, order: DateOrder | None) -> tuple[int, int, int]:
    """Year, month and day, with 0 for what is unknown."""
    if match := YEAR_FIRST.fullmatch(text) or COMPACT.fullmatch(text):
        year, month, day = (int((part or "0").replace("?", "0")) for part in match.groups())
        return year, month, day
    if re.fullmatch(r"[1-6]\d{4}", text):  # a spreadsheet's count of days, with a time from another column
        return (SPREADSHEET_EPOCH + timedelta(days=int(text))).timetuple()[:3]
    if match := YEAR_LAST.fullmatch(text):
        first = int(match[1])
        second = int(match[2])
        year = full_year(match[3] or match[4])
        if not order and first != second and max(first, second) <= 12:
            raise ValueError("could be day-first or month-first; write it as year-month-day")
        return (year, first, second) if order == "month-first" or (not order and second > 12) else (year, second, first)
    words = re.findall(r"[^\W\d]+", re.sub(r"(?<=\d)(st|nd|rd|th|er)\b| de ", " ", text))
    numbers = re.findall(r"\d+", text)
    with suppress(ValueError):
        (word,) = words
        (month,) = months_named(word)
        if len(numbers) == 1 and len(numbers[0]) == 4:
            return int(numbers[0]), month, 0
        day_text, year_text = sorted(numbers, key=len)
        if len(year_text) in (2, 4):
            return full_year(year_text), month, int(day_text)
    raise ValueError("is not a date; write it as 2024-03-31, or 2024-03-31 18:30")


def months_named(word: str) -> list[int]:
    """Those whose names begin with the word."""
    names = [f"{english} {others}" for english, others in zip(MONTHS, OTHER_MONTHS, strict=True)]
    return [month for month, own in enumerate(names if len(word) > 2 else MONTHS, 1) if f" {word}" in f" {own}"]


def full_year(digits: str) -> int:
    """Two digits are the latest such year up to the next one, which is then refused as the future."""
    latest = datetime.now(UTC).year + 1
    return int(digits) if len(digits) == 4 else latest - (latest - int(digits)) % 100
