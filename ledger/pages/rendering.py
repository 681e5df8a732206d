"""The templates, and the words and numbers that they share."""

from collections.abc import Mapping
from datetime import date, datetime, time
from typing import Any

import orjson
from jinja2 import Environment, PackageLoader, StrictUndefined

from ledger.pages import assets, charts
from projections.views import wording
from projections.views.snapshot import CLOSED_ACCOUNT


def day(when: date) -> str:
    return f"{when.day} {when:%b %Y}"


def moment(when: datetime) -> str:
    return day(when) if when.time() in (time.min, time.max) else f"{day(when)}, {when:%H:%M}"


def change(points: float) -> str:
    """With a true minus sign. A verdict moves distant players by next to nothing."""
    if abs(points) < 0.005:
        return "≈0" if points else "0"
    return wording.signed(points, 2 if abs(points) < 0.05 else 1).replace("-", "−")


def score(value: float) -> str:
    return "½" if value == 0.5 else f"{value:.2g}"


def plain(value: float) -> str:
    """A parameter, in full and with no exponent."""
    return f"{value:.12f}".rstrip("0").rstrip(".")


def excerpt(event: Mapping[str, Any], most: int = 4_000) -> str:
    """An event as JSON, cut short if it has thousands of seats."""
    whole = orjson.dumps(event, option=orjson.OPT_INDENT_2).decode()
    return whole if len(whole) <= most else f"{whole[:most]}\n… and {len(whole) - most:,} more characters"


templates = Environment(
    loader=PackageLoader(__package__),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
templates.globals |= {"charts": charts, "asset_version": assets.VERSION, "closed_account": CLOSED_ACCOUNT}
templates.filters |= {
    function.__name__: function
    for function in (day, moment, change, score, plain, excerpt, wording.whole, wording.decimal, wording.counted)
} | {
    "commas": "{:,}".format,
    "reason_in_words": wording.reason_in_words,
    "sentence": lambda words: words[:1].upper() + words[1:],
}
