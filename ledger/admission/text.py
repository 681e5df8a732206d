"""Ids and times as people give them."""

import re
import unicodedata
from datetime import date, datetime, time, tzinfo
from typing import Any

from projections.days import day_number, end_of, moment_of
from projections.errors import Problem, Refused
from projections.events.fields import MAX_ID_LENGTH

When = str | date | datetime
_FORBIDDEN = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff]")
_LONGEST_DATE = len("2026-03-01")
_EXACT_FLOATS = 2**53
FIRST_YEAR, LAST_YEAR = 1800, 9000


def clean_id(value: object) -> str:
    """An id in the form in which it is compared. Raises ValueError with the cause."""
    if type(value) is str and value.isascii() and value.isprintable() and value.strip() and len(value) <= MAX_ID_LENGTH:
        return value  # nearly every id, so it comes first
    if type(value) is int or (type(value) is float and value.is_integer() and abs(value) < _EXACT_FLOATS):
        value = str(int(value))
    if not isinstance(value, str):
        raise ValueError("must be text or a whole number")
    if len(value) > 4 * MAX_ID_LENGTH or len(value := unicodedata.normalize("NFC", value)) > MAX_ID_LENGTH:
        raise ValueError(f"is longer than {MAX_ID_LENGTH} characters")
    if not value.strip():
        raise ValueError("is empty")
    if forbidden := _FORBIDDEN.search(value):
        raise ValueError(f"holds the control character U+{ord(forbidden[0]):04X}")
    return str(value)  # plain text, also of a PlayerId


def clean_ids(ids: list[Any]) -> list[str]:
    """The same for many, and sooner if all are plain."""
    if set(map(type, ids)) != {str}:
        return list(map(clean_id, ids))
    text = "".join(ids)
    are_plain = text.isascii() and text.isprintable() and max(map(len, ids)) <= MAX_ID_LENGTH
    return ids if are_plain and all(map(str.strip, ids)) else list(map(clean_id, ids))


def id_for(field: str, value: object) -> str:
    try:
        return clean_id(value)
    except ValueError as error:
        raise Refused(Problem(str(error), field)) from None


def clean_time(value: object) -> datetime:
    """A time, with or without an offset. A bare date is the start of its day. Raises ValueError with the cause."""
    if isinstance(value, str):
        try:
            when = datetime.fromisoformat(value)
        except ValueError:
            shown = repr(value[:40])
            raise ValueError(f"{shown} is not an ISO 8601 time, such as 2026-03-01 or 2026-03-01T18:00:00Z") from None
    elif isinstance(value, date):
        when = value if isinstance(value, datetime) else datetime.combine(value, time())
    else:
        raise ValueError("must be an ISO 8601 time, as text, such as 2026-03-01T18:00:00Z")
    if not FIRST_YEAR <= when.year <= LAST_YEAR:
        raise ValueError(f"is before the year {FIRST_YEAR}" if when.year < FIRST_YEAR else "is too far in the future")
    return when


def moment_to_read(field: str, value: When, zone: tzinfo, *, end_of_day: bool = True) -> int:
    """The moment that a read asks for. Here a bare date is, by default, the end of its day."""
    try:
        when = clean_time(value)
    except ValueError as error:
        raise Refused(Problem(str(error), field)) from None
    is_date = len(value) <= _LONGEST_DATE if isinstance(value, str) else not isinstance(value, datetime)
    if is_date and end_of_day:
        return end_of(day_number(when), zone)
    return moment_of(when if when.tzinfo else when.replace(tzinfo=zone))
