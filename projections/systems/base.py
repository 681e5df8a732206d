"""What a rating system is: its parameters, its step, and who is listed."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from projections.engine.compiling import compiled
from projections.engine.journal import POSTING_FIELDS, Past
from projections.errors import Problem, Refused, suggest
from projections.records import Array, Fields, Record, record_type

Rules: TypeAlias = Any  # the parameters in force, as attributes
Epochs: TypeAlias = Sequence[Rules] | Array  # all of a pool's Rules, oldest first
UNRATED = -1
MAX_RATING = 1_000_000
MAX_SEATS = 1_000


class Table(NamedTuple):
    """The rated seats of one result. A step reads `before` and writes `after`, which starts as a copy of it.

    Two seats are as listed. More are sorted by score, rating and deviation, so that no sum depends on the listing.
    """

    size: int
    seats: Array
    guests: Array
    before: Array
    after: Array


@dataclass(frozen=True)
class Param:
    name: str
    default: float
    low: float
    high: float
    meaning: str
    whole: bool = False
    at_most: str | None = None  # another parameter, which this one may not exceed


@dataclass(frozen=True)
class ListingRule:
    """Something that keeps a standing off the leaderboard."""

    fails: Callable[[Array, int, Rules], Array]  # (standings, day, rules)
    reason: Callable[[Record, Rules], str]


@compiled
def one_category(result: Record, rules: Rules) -> int:
    return 0


@compiled
def every_seat(seat: Record, rules: Rules) -> bool:
    return True


@compiled
def begin_at_start(standing: Record, past: Past, rules: Rules) -> None:
    standing.rating = rules.start


@compiled
def open_plainly(standing: Record, opening: Record, rules: Rules) -> None:
    pass


@compiled
def no_decay(rating: float, from_day: int, to_day: int, epochs: Epochs) -> float:
    return rating


@dataclass(frozen=True, eq=False, kw_only=True)
class System:
    name: str
    summary: str
    params: tuple[Param, ...]
    fields: Fields = ()  # added to each posting
    categories: tuple[str, ...] = ()
    max_seats: int = MAX_SEATS
    lowest: float = -MAX_RATING
    whole: bool = False
    has_deviation: bool = False
    rates_guests: bool = False
    rates_votes: bool = False  # it takes tallies and tournaments in place of games

    # These run inside the replay loop, so each is marked @compiled.
    step: Callable[[Table, Record, Rules, Past], None]  # (table, result, rules, past)
    category_of: Callable[[Record, Rules], int] = one_category  # of a result; or UNRATED
    seated: Callable[[Record, Rules], bool] = every_seat
    begin: Callable[[Record, Past, Rules], None] = begin_at_start  # fills a blank standing
    open: Callable[[Record, Record, Rules], None] = open_plainly  # completes a standing from an opening
    decayed: Callable[[float, int, int, Epochs], float] = no_decay

    listing_rules: tuple[ListingRule, ...] = ()
    # What a card shows besides the rating, by name, each from (standing, rules).
    extras: Mapping[str, Callable[[Record, Rules], Any]] = field(default_factory=dict)
    level: Callable[[float, bool, Rules], str] | None = None  # (rating, guest, rules)

    @cached_property
    def posting(self) -> np.dtype[Any]:
        return record_type([*POSTING_FIELDS, *self.fields])

    @cached_property
    def defaults(self) -> dict[str, float]:
        return {param.name: param.default for param in self.params}

    @property
    def decays(self) -> bool:
        return self.decayed is not no_decay

    def category_name(self, category: int) -> str | None:
        return self.categories[category] if self.categories else None

    def shown(self, rating: float) -> float:
        """A rating as JSON has it: unrounded, and an integer where ratings are whole."""
        return int(rating) if self.whole else float(rating)

    def checked(self, given: Mapping[str, float], base: Mapping[str, float] | None = None) -> dict[str, float]:
        """All parameters, with the given ones over `base` or the defaults. Refuses what is unknown or out of range."""
        for name in given.keys() - self.defaults.keys():
            cause = f"{self.name} has no such parameter{suggest(name, self.defaults)}"
            raise Refused(Problem(cause, f"params.{name}"))
        values = {**(base or self.defaults), **given}
        for param in self.params:
            value, place = values[param.name], f"params.{param.name}"
            if not param.low <= value <= param.high or (param.whole and value % 1):
                kind = "a whole number" if param.whole else "a number"
                raise Refused(
                    Problem(f"must be {kind} from {param.low:.10g} to {param.high:.10g}, not {value:g}", place)
                )
            if param.at_most and value > values[param.at_most]:
                raise Refused(Problem(f"{value:g} is above {param.at_most}, {values[param.at_most]:g}", place))
            values[param.name] = value if value % 1 else int(value)
        return values


def points(name: str, default: float, meaning: str, *, whole: bool = False, at_most: str | None = None) -> Param:
    """A parameter that is a rating, or a number of rating points."""
    return Param(name, default, 0, 100_000, meaning, whole, at_most)


def count(name: str, default: int, meaning: str, *, low: int = 0) -> Param:
    return Param(name, default, low, 1_000_000, meaning, whole=True)


def advantage(default: float) -> Param:
    return Param("advantage", default, -1000, 1000, "points added to the first of two players, unless neutral")


def more_games(played: int, needed: int) -> str:
    return f"{needed - played} more game{'' if needed - played == 1 else 's'}"


@compiled
def outcome(own: float, other: float) -> float:
    return 1.0 if own > other else 0.0 if own < other else 0.5


@compiled
def head_start(table: Table, seat: int, result: Record, rules: Rules) -> float:
    """The points by which this seat counts stronger for moving first, or weaker for moving second."""
    if table.size != 2 or result.neutral:
        return 0.0
    return float(rules.advantage if seat == 0 else -rules.advantage)


@compiled
def logistic(x: float) -> float:
    return 1.0 / (1.0 + math.exp(min(-x, 700.0)))  # e^710 overflows


@compiled
def elo_expected(gap: float, scale: float) -> float:
    """1 ÷ (1 + 10^(−gap ÷ scale))."""
    return logistic(gap * math.log(10.0) / scale)


@compiled
def rounded(x: float) -> float:
    """To a whole number, halves away from zero. Python's `round` sends them to even."""
    whole = float(math.trunc(x))
    return whole + math.copysign(1.0, x) if abs(x - whole) >= 0.5 else whole
