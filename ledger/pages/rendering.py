"""The templates, and the words and numbers that they share."""

import math
from collections.abc import Callable, Mapping
from datetime import date, datetime, time
from typing import Any

import orjson
from jinja2 import Environment, PackageLoader, StrictUndefined

from ledger.pages import assets, charts
from projections.state.rulebook import FIRST_SEASON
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


def ordinal(number: int) -> str:
    suffix = "th" if 11 <= number % 100 <= 13 else {1: "st", 2: "nd", 3: "rd"}.get(number % 10, "th")
    return f"{number:,}{suffix}"


def season(name: str) -> str:
    return "First season" if name == FIRST_SEASON else name


def needs(unlisted: str) -> str:
    """Why a player has no rank, as the start of a sentence."""
    return f"Needs {unlisted}" if unlisted[0].isdigit() else sentence(unlisted)


def sentence(words: str) -> str:
    return words[:1].upper() + words[1:]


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
templates.globals["lowest_rating"] = -math.inf  # where a tier begins that has no lower end
_FILTERS: list[Callable[..., str]] = [
    *(day, moment, change, score, ordinal, season, needs, sentence, excerpt),
    *(wording.whole, wording.decimal, wording.plain, wording.scoreline, wording.counted),
    *(wording.protection_in_words, wording.reason_in_words),
]
templates.filters |= {function.__name__: function for function in _FILTERS} | {"commas": "{:,}".format}
