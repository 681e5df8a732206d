"""Moments (microseconds since 1970, UTC) and days (since 1970-01-01, on the ledger's calendar)."""

from datetime import UTC, date, datetime, time, timedelta, tzinfo
from functools import lru_cache

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_EPOCH_ORDINAL = _EPOCH.toordinal()
MINUTE = 60_000_000
DAY = 24 * 60 * MINUTE


def moment_of(when: datetime) -> int:
    since = when - _EPOCH
    return (since.days * 86_400 + since.seconds) * 1_000_000 + since.microseconds  # dividing timedeltas is slow


def datetime_of(moment: int, zone: tzinfo) -> datetime:
    return (_EPOCH + timedelta(microseconds=moment)).astimezone(zone)


def day_number(when: date) -> int:
    return when.toordinal() - _EPOCH_ORDINAL


def date_of(day: int) -> date:
    return date.fromordinal(int(day) + _EPOCH_ORDINAL)


def day_of(moment: int, zone: tzinfo) -> int:
    return day_number(datetime_of(moment, zone))


@lru_cache(64)  # every batch asks for the bounds of its day
def start_of(day: int, zone: tzinfo) -> int:
    return moment_of(datetime.combine(date_of(day), time(), zone))


def end_of(day: int, zone: tzinfo) -> int:
    return start_of(day + 1, zone) - 1
