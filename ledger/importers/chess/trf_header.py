"""The tournament's own lines of a TRF file: its dates and its time control."""

import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import date, timedelta
from itertools import product
from typing import NamedTuple

from ledger.importers.files.clocks import NUMBER, number, parse_clock
from ledger.importers.files.dates import DATE_ORDERS, full_year, parse_moment
from ledger.importers.files.numbers import plain, spelled
from ledger.importers.files.rows import FileRows
from ledger.importers.options import DateOrder

SHORT_DATE = re.compile(r"(\d\d)[-./](\d\d)[-./](\d\d)")
YEAR = timedelta(days=365)
POSTPONED = timedelta(days=31)  # a round may be played this far outside the tournament's dates

HOURS = re.compile(rf"({NUMBER}) ?(?:h|hrs?|hours?|heures?|horas?|std|stunden?)(?![a-z])\.?")
MINUTES = rf"({NUMBER}) ?(?:min|mn|m(?![a-z])|'(?!'))"
MINUTES_AFTER_HOURS = re.compile(rf" ?(?:(?:and|und|et|y|e) )?{MINUTES}|([0-5]\d)(?! ?(?:\d|moves?|s))")
CLOCK_FACE = re.compile(r"(?<![\d:/])([0-4]):([0-5]\d)(?::00)?(?!\d)")
FORTY_MOVES = re.compile(r"(\d{2,3})/40\b|40/([12]?\d\d)(?=,)")  # in minutes: `90/40 + 30`, `40/120, 20/60`
SECONDS = re.compile(r"(\d+) ?(?:se[ckg]|s\b|''|\")")


class TournamentDates(NamedTuple):
    """One reading of a tournament's dates. What is missing or cannot be read is None."""

    start: date | None
    end: date | None
    rounds: dict[int, date | None]

    def days_outside(self, day: date) -> timedelta:
        first = self.start or (self.end or day) - YEAR
        last = self.end or (self.start or day) + YEAR
        return max(first - day, day - last, timedelta(0))

    def faults(self) -> tuple[int, int, bool]:
        """How many dates are unread, how many lie outside the tournament, and whether it would last a year."""
        days = [day for day in (self.start, self.end, *self.rounds.values()) if day]
        outside = sum(bool(self.days_outside(day)) for day in days)
        return -len(days), outside, bool(days) and max(days) - min(days) >= YEAR

    def days_played(self) -> tuple[date | None, ...]:
        return (self.rounds.get(1, self.start), *self.rounds.values())


def read_calendar(rows: FileRows, start: str, end: str, rounds: Mapping[int, str]) -> TournamentDates:
    """The format has YY/MM/DD, but programs write other orders too. The rounds must fit the tournament's dates."""
    given = rows.options.date_order
    orders: list[DateOrder | None] = [None, given] if given else [None, "day-first", "month-first"]
    readings = {
        (outer, inner): TournamentDates(
            day_in(start, outer), day_in(end, outer), {round: day_in(text, inner) for round, text in rounds.items()}
        )
        for outer, inner in product(orders, orders)
    }
    fewest = min(reading.faults() for reading in readings.values())
    best = {orders: reading for orders, reading in readings.items() if reading.faults() == fewest}
    (outer, inner), chosen = next(iter(best.items()))
    is_as_the_format_says = (inner if 1 in rounds else outer) is None
    if not is_as_the_format_says and any(other.days_played() != chosen.days_played() for other in best.values()):
        raise rows.question(f"is {rounds.get(1, start)!r} day-first or month-first?", None, None, *DATE_ORDERS)
    return chosen


def day_in(text: str, order: DateOrder | None) -> date | None:
    """With no `order`, the year comes first. It never does in 14.03.25."""
    with suppress(ValueError, OverflowError):
        if (short := SHORT_DATE.fullmatch(text)) and (order or "." not in text):
            text = "/".join(short.groups()) if order else f"{full_year(short[1])}/{short[2]}/{short[3]}"
        return parse_moment(text, order).written.date()
    return None


def parse_encoded_clock(text: str) -> str | None:
    """Line 222 of TRF26, in seconds: `5400+30`, `40/6000+30:900+30`, or with a clock for each side, `W300-B240`."""
    each_side = re.fullmatch(r"w(.+)-b(.+)", plain(text))
    return parse_clock(each_side[1] if each_side else text, "seconds")


def parse_allotted_time(text: str) -> str | None:
    """Line 122 is free text, such as `2 hours/40 moves + 15 min`. A bare number is minutes, or seconds from 300 up."""
    text = CLOCK_FACE.sub(r"\1h\2", plain(text).replace(" 1/2", ".5"))
    hours, minutes, seconds = HOURS.search(text), re.search(MINUTES, text), SECONDS.search(text)
    if hours and not (minutes and minutes.start() < hours.start()):
        more = MINUTES_AFTER_HOURS.match(text, hours.end())
        base = 60 * number(hours[1]) + (number(more[1] or more[2]) if more else 0)
    elif minutes:
        base = number(minutes[1])
    elif first := FORTY_MOVES.match(text):
        base = number(first[1] or first[2])
    else:
        return parse_clock(text, "seconds" if re.match(r"(\d+/)?([3-9]\d\d|\d{4})", text) else "minutes")
    return spelled([60 * base, float(seconds[1]) if seconds else 0])
