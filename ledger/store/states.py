"""What each field of a stored event can hold. Admission writes nothing else, so anything else is damage."""

from collections.abc import Callable, Mapping
from typing import Any

from projections.days import MINUTE
from projections.events import CATEGORIES, FORMATS, REASONS
from projections.systems.base import MAX_RATING

DAY = 24 * 60 * MINUTE
FIRST_DAY, LAST_DAY = -100_000, 2_600_000  # around the years that can be given, and within those that Python has
Test = Callable[[Any], bool]


def _whole(low: int, high: int = 2**31 - 1) -> Test:
    return lambda value: type(value) is int and low <= value <= high


def _number(low: float, high: float) -> Test:
    return lambda value: type(value) in (int, float) and low <= value <= high


def _of(*kinds: type) -> Test:
    return lambda value: type(value) in kinds


def _list(test: Test, *, nulls: bool = False) -> Test:
    return lambda values: type(values) is list and all(map(test, set(values) - {None} if nulls else set(values)))


_GROUPS: dict[str, Test] = {
    "at since": _whole(FIRST_DAY * DAY, LAST_DAY * DAY),
    "day": _whole(FIRST_DAY, LAST_DAY),
    "player into first last covers replaces place": _whole(1),
    "games": _whole(0),
    "rating peak": _number(-MAX_RATING, MAX_RATING),
    "deviation volatility": _number(0.0001, 1000),
    "base increment days": _of(int, float),
    "timezone commitment digest system note variant tournament played": _of(str),
    "undated guest reset unrated neutral tournament_game keep_wins": _of(bool),
    "category": CATEGORIES.__contains__,
    "reason": REASONS.__contains__,
    "format": (1, *FORMATS).__contains__,  # the ledger's, or a tournament's
    "params": lambda params: type(params) is dict and all(map(_of(int, float), params.values())),
    "players": _list(_whole(1)),
    "scores": _list(_of(int, float)),
    "computers": _list(_of(bool)),
    "moves": _list(_of(str)),
    "wins draws losses": _list(_whole(0, 2**29)),
    "top_ups": _list(_whole(0, 3)),
    "votes": _list(_whole(0), nulls=True),
    "agreements": _list(_number(0, 100), nulls=True),
}
_TESTS = {name: test for names, test in _GROUPS.items() for name in names.split()}


def check_state(topic: str, state: Mapping[str, Any]) -> None:
    """Raises KeyError, TypeError or ValueError for a state that admission cannot have written."""
    for name, value in state.items():
        if not _TESTS[name](value) and (topic, name, value) != ("seal", "day", None):
            raise ValueError(name)
        if type(value) is list and len(value) != len(state["players"]):
            raise ValueError(name)
    if topic == "tournament" and state["format"] not in FORMATS:
        raise ValueError("format")
