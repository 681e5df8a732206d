"""Time controls. A cell is read as `300 2`, base and increment in seconds, or as the name of a category."""

import re
from collections.abc import Callable

import polars as pl

from ledger.importers.files.numbers import plain, spelled
from ledger.importers.files.rows import FileRows
from ledger.importers.questions import Answer
from projections.systems import all_categories
from projections.systems.csr import CATEGORIES

CATEGORY_NAMES: dict[str, str] = {
    **{name: name for name in CATEGORIES},
    "ultrabullet": "bullet",
    "standard": "classical",
    "daily": "correspondence",
}
DAY = 86400
NUMBER = r"\d{1,9}(?:[.,]\d+)?"
DAYS = re.compile(rf"{NUMBER} ?(d|days?)( ?(per|a|/) ?(move|turn))?")
PERIOD = re.compile(
    rf"(?:g/?|\*|(?P<moves>\d+)/)?(?P<base>{NUMBER})"
    r" ?(?P<unit>h(?:ours?|rs?)?|m(?:in(?:ute)?s?)?|'|s(?:ec(?:ond)?s?)?)?"
    rf"(?: ?[+|] ?(?P<increment>{NUMBER}) ?(?:s(?:ec(?:ond)?s?)?|\"|'')?)?(?:[:;].*| ?d\d+)?"
)
SECONDS = {"h": 3600, "m": 60, "'": 60, "s": 1}
UNITS = (Answer("Minutes", {"clock_unit": "minutes"}), Answer("Seconds", {"clock_unit": "seconds"}))


def read_clock_column(
    rows: FileRows, field: str, parser: Callable[[str], str | None], only: pl.Series | None = None
) -> pl.Series:
    """A cell that cannot be read matters only to a pool that uses clocks, or in a column that the user has named."""
    texts = rows[field] if only is None else only
    if rows.settings.uses_clocks or field in rows.named:
        return rows.parse(field, parser, only=texts)
    clocks, causes = rows.attempt(texts, parser)
    rows.note("With a time control that cannot be read, and that this pool does not need", causes.count())
    return clocks


def clock_fields(clocks: pl.Series) -> dict[str, pl.Series]:
    """The `base`, `increment` and `category` of games."""
    if not clocks.count():
        return {}
    base, increment = clocks.str.splitn(" ", 2).struct.unnest().cast(pl.Float64, strict=False)
    return {
        "base": base,
        "increment": increment,
        "category": pl.select(pl.when(base.is_null()).then(clocks)).to_series(),
    }


def parse_category(text: str) -> str:
    if category := CATEGORY_NAMES.get(plain(text)):
        return category
    known = {plain(category): category for category in all_categories()}
    if plain(text) in known:
        return known[plain(text)]
    raise ValueError(f"is not one of {', '.join(known.values())}")


def parse_clock(text: str, unit: str | None) -> str | None:
    """The first period decides. An increment is always in seconds."""
    text = plain(text)
    if text in ("?", "n/a", "na"):
        return None
    if text in ("-", "inf", "unlimited") or DAYS.fullmatch(text):
        return "correspondence"
    if text in CATEGORY_NAMES:
        return CATEGORY_NAMES[text]
    if per_move := re.fullmatch(rf"({NUMBER})/move", text):  # engine matches
        return spelled([0, number(per_move[1])])
    period = PERIOD.fullmatch(text)
    if not period or re.fullmatch(r"\d+(:\d\d)+(\+.*)?", text):  # 5:00 is not a first and a second period
        raise ValueError("is not a time control, such as 300+2, 40/7200:3600, 5 min or 3 days")
    base = number(period["base"])
    if period["moves"] and base >= DAY * int(period["moves"]):
        return "correspondence"
    unit = period["unit"] or ("minutes" if text.startswith("g") else unit)  # G/90 is "game in 90 minutes"
    if not unit:
        raise ValueError("has no unit; give --clock-unit minutes or seconds")
    increment = number(period["increment"] or "0")
    return spelled([base * SECONDS[unit[0]], increment]) if base or increment else None


def number(text: str) -> float:
    return float(text.replace(",", "."))
