"""Hashes by which recorded games are found again. They are in permanent ids, so they must never change."""

from datetime import timedelta, tzinfo

import polars as pl
from xxhash import xxh3_64_hexdigest

from ledger.importers.files.games import SEPARATOR
from projections.days import datetime_of


def content_hashes(at: int | None, zone: tzinfo, *content: str) -> list[str]:
    """What `content_keys` may have made for a game at this instant: its time was written with an offset, or without."""
    text = SEPARATOR.join(content)
    if at is None:
        return [xxh3_64_hexdigest(text.encode())]
    offset = (datetime_of(at, zone).utcoffset() or timedelta()) // timedelta(microseconds=1)
    return [xxh3_64_hexdigest(f"{written}{SEPARATOR}{text}".encode()) for written in {at, at + offset}]


def fingerprint(keys: pl.Series) -> str:
    """Eight digits for a table, whatever the order of its rows."""
    return f"{int(keys.str.tail(8).str.to_integer(base=16).sum()) % 16**8:08x}"
