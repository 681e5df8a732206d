"""What a rating system is: what it takes in, its parameters, its step, and who is listed."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any, ClassVar, NamedTuple, Self, TypeAlias, TypeVar

import numpy as np

from projections.engine.by_key import MAX_CATEGORIES
from projections.engine.compiling import compiled, compiled_for, is_compiled
from projections.engine.contexts import context_fields, room_for
from projections.engine.journal import POSTING_FIELDS
from projections.engine.source_code import values_digest
from projections.errors import Problem, Refused, suggest
from projections.events import Event, Game
from projections.events.columns import code_of
from projections.events.fields import MAX_RATING, MAX_SEATS
from projections.lazy import lazy
from projections.recorded.segments import Shelf
from projections.recorded.timeline import SEAT, Results, Turn
from projections.recorded.verdicts import Verdicts
from projections.records import Array, Fields, Record, record_type

Rules: TypeAlias = Any  # the parameters in force, as attributes
Age = Callable[[Record, Any, Rules], None]  # (standing, idle days, rules)
Expect = Callable[[Array, int, int, Record, Rules], float]  # (weighed sides, own, other, game, rules)
UNRATED = -1
_SAY_NOTHING_OF_RATINGS = (
    *("summary", "params", "tuned", "version", "package", "fault", "revises_the_past", "scale", "decays"),
    *("listing_rules", "counted_games", "active_day", "tiers", "extras", "why_not_rated"),
)
# What `rules` has beside a system's parameters: see Rulebook.epochs and Rulebook.seasons.
_IN_ALL_RULES = (
    *("from_at", "from_order", "from_day", "tiers"),
    *("name", "position", "placements", "lost", "of", "season_deviation"),
)
Numbers = TypeVar("Numbers", float, Array)

# A side is the seats from `first` up to `end`. The fields after `score` are working room for a step.
SIDE = record_type(
    [("first", "i8"), ("end", "i8")]
    + [(name, "f8") for name in ("score", "shares", "rating", "deviation", "variance", "spread", "ties", "chance")]
    + [("luck", "f8")]  # the part of `variance` that is one game's luck, for a system that tells them apart
    + [("skipped", "?")]  # nobody will read what is written for its members, so a step may leave them out
)


class Table(NamedTuple):
    """The seats of one result that count. A step reads `before` and writes `after`, which starts as a copy of it.

    Two seats, and teams, are as listed. More lone players are sorted by score, rating and deviation, so that no sum
    depends on the listing. Whoever only stands in has a newcomer's standing, and what is written for them is dropped.
    """

    size: int
    seats: Array
    guests: Array
    before: Array
    after: Array
    sides: Array
    context: int  # the game's index among the pool's contexts, or NO_CONTEXT


class Past(NamedTuple):
    """The journal from the index `first` on, for a system that `looks_back`."""

    postings: Array
    first: int


@dataclass(frozen=True)
class Param:
    name: str
    default: float
    low: float
    high: float
    meaning: str
    whole: bool = False
    at_most: str | None = None  # another parameter, which this one may not exceed
    step: float | None = None  # a fair move for `tune` to try. With none, it tries multiples of the value

    def check(self, value: float) -> None:
        if not self.low <= value <= self.high or (self.whole and value % 1):
            kind = "a whole number" if self.whole else "a number"
            cause = f"must be {kind} from {self.low:.10g} to {self.high:.10g}, not {value:g}"
            raise Refused(Problem(cause, f"params.{self.name}"))


@dataclass(frozen=True)
class ListingRule:
    """Something that keeps a standing off the leaderboard."""

    fails: Callable[[Array, int, Rules], Array]  # (standings, day, rules)
    reason: Callable[[Record, Rules], str]  # what would list one standing that fails
    summary: Callable[[Array, Rules], str]  # what all those that fail have, for a board with nobody on it
    is_met_by_any_game: bool = False  # so it goes unsaid to a player who needs games anyway


@dataclass(frozen=True, eq=False)
class Intake:
    """The kind of events that a system rates. Games go straight to the timeline, so this class keeps nothing.

    A system that rates something else, such as votes, has a subclass that keeps those events and makes results of them.
    """

    events: ClassVar[tuple[type[Event], ...]] = (Game,)
    words: ClassVar[str] = "games"
    result: ClassVar[str] = "game"  # what one of its results is called
    kept: ClassVar[tuple[str, str]] = ("event", "events")  # and one or several of the events in `positions`
    seat: ClassVar[np.dtype[Any]] = SEAT

    @classmethod
    def empty(cls, shelf: Shelf) -> Self:
        return cls()

    def after(self, events: Sequence[Event]) -> Self:
        return self

    def known_at(self, position: int) -> Self:
        return self

    def recounted(self, old: Self, was: Verdicts, now: Verdicts) -> tuple[list[Results], list[Turn]]:
        """Makes anew the results that changed since an older intake and its verdicts. It also returns their turns."""
        return [], []

    def last_days(self, verdicts: Verdicts) -> list[int]:
        """The latest day among the events that it keeps and that stand, if there are any."""
        return []

    def positions(self) -> Array:
        """The positions of the events that it keeps, and that can be struck before they count towards a result."""
        return np.zeros(0, int)

    def late_arrivals(self) -> list[tuple[int, int]]:
        """The position of each event that came after the result which it counts towards, and that result's."""
        return []


@compiled
def one_category(result: Record, rules: Rules) -> int:
    return 0


@compiled
def every_seat(seat: Record, rules: Rules) -> bool:
    return True


@compiled
def begin_at_start(standing: Record, rules: Rules) -> None:
    standing.rating = rules.start


@compiled
def leave_alone(standing: Record, given: Any, rules: Rules) -> None:
    pass


@compiled
def nothing_more(given: Any, rules: Rules) -> None:
    pass


@dataclass(frozen=True, eq=False, kw_only=True)
class System:
    name: str
    summary: str
    params: tuple[Param, ...]
    # Those that `tune` searches unless it is told otherwise. By default, all but `start` and the rules of listing.
    tuned: tuple[str, ...] | None = None
    # A plug-in changes this whenever it would rate the same games otherwise. By default it is a digest of its code.
    version: str | None = None
    fields: Fields = ()  # added to each posting. None may hold a player's number, which a draft may have to correct
    intake: type[Intake] = Intake
    categories: tuple[str, ...] = ()
    max_seats: int = MAX_SEATS
    lowest: float = -MAX_RATING
    whole: bool = False
    has_deviation: bool = False
    rates_guests: bool = False
    rates_teams: bool = False
    rates_shares: bool = False  # a seat's `share`, and a game's `weight`
    rates_leavers: bool = False  # a seat's `left`, `party` and `protected`. It then has the parameter `protection`
    has_contexts: bool = False  # a pool may list some. Its step then moves the offsets: see engine/contexts.py
    rates_variants: bool = True
    revises_the_past: bool = True  # by a re-rating, or a season that is dated before results
    # The gap in points that multiplies the odds of winning by e, near an even game.
    scale: Callable[[Rules], float] = lambda rules: 1.0

    # These run inside the replay loop, so each is marked @compiled.
    step: Callable[[Table, Record, Rules, Past], None]  # (table, result, rules, past)
    # These two are the system's expected score. The step builds on them, and so does every forecast.
    weigh: Callable[[Table, Rules], None] = nothing_more  # gives each side its `rating` and `variance`
    expect: Expect | None = None  # one side's expected score against one other
    category_of: Callable[[Record, Rules], int] = one_category  # of a result; or UNRATED
    qualifies: Callable[[Record, Rules], bool] = every_seat
    begin: Callable[[Record, Rules], None] = begin_at_start  # fills a blank standing
    seed: Callable[[Record, Array, Rules], None] = leave_alone  # then adjusts it by the player's other categories
    open: Callable[[Record, Record, Rules], None] = leave_alone  # completes a standing from an opening
    # These two also run on a whole board, whose fields are then columns.
    age: Age | None = None  # what idle days do
    begin_season: Callable[[Record, Rules], None] = nothing_more  # beyond what a season does in every system

    age_board: Age | None = None  # where `age` cannot take columns
    decays: Callable[[Rules], bool] = lambda rules: False  # whether idle days change the rating itself
    looks_back: Callable[[Rules], int] | None = None  # for how many microseconds a step reads the past
    listing_rules: tuple[ListingRule, ...] = ()  # beyond those of every system
    counted_games: str = "games"  # the posting's field that `min_games` goes by
    active_day: str = "day"  # and the one that `active_days` goes by
    tiers: Callable[[Rules], Mapping[str, float]] | None = None  # of a pool that names none of its own
    why_not_rated: Callable[[Record, Rules], str] | None = None  # what a card says of a seat that does not qualify
    # What a card shows besides the rating, by name: each a number, text or None, from (standing, rules).
    extras: Mapping[str, Callable[[Record, Rules], Any]] = field(default_factory=dict)

    # The registry fills these in.
    package: str | None = None  # of a plug-in, as pip would be asked for it
    fault: str | None = None  # in a placeholder for a plug-in that is missing or has changed: what is wrong

    def __post_init__(self) -> None:
        """The replay loop checks nothing, so a declaration that would mislead it is refused here."""
        if not re.fullmatch(r"[A-Za-z][\w.-]{0,59}", self.name, re.ASCII):
            raise ValueError(f"a system's name is up to 60 letters, digits and hyphens, which {self.name!r} is not")
        if len(self.categories) > MAX_CATEGORIES:
            raise ValueError(f"{self.name} has {len(self.categories)} categories, and the most is {MAX_CATEGORIES}")
        if any(category != category.lower() for category in self.categories):
            raise ValueError(f"the categories of {self.name} must be in lower case")
        _require_unused("category", self.categories, ())
        _require_unused("parameter", [param.name for param in self.params], _IN_ALL_RULES)
        _require_unused("field", [name for name, _ in self.fields], [name for name, _ in POSTING_FIELDS])
        if not is_compiled(self.step):
            raise ValueError(f"the step of {self.name} must be marked @compiled")
        if lacking := {"start", "min_games", "active_days", *(self.tuned or ())} - self.defaults.keys():
            raise ValueError(f"{self.name} lacks the parameters {', '.join(sorted(lacking))}")
        if self.rates_leavers and "protection" not in self.defaults:
            raise ValueError(f"{self.name} rates leavers, so it needs the parameter `protection`")
        if self.categories and self.category_of is one_category:
            object.__setattr__(self, "category_of", _as_named_by_the_game(self))

    @property
    def needs_category(self) -> bool:
        """Whether a game has to name its category, since the system has no rule of its own to find one."""
        return bool(self.categories) and self.category_of.__module__ == __name__

    @lazy
    def code_digest(self) -> str:
        """Covers all that decides its ratings, apart from its parameters and the code of this package."""
        deciding = sorted(
            (each.name, each.default) for each in fields(self) if each.name not in _SAY_NOTHING_OF_RATINGS
        )
        return values_digest((name, getattr(self, name)) for name, usual in deciding if getattr(self, name) != usual)

    def posting(self, contexts: int) -> np.dtype[Any]:
        """The record of a standing, in a pool that lists this many contexts."""
        offsets = context_fields(room_for(contexts)) if self.has_contexts else ()
        return record_type([*POSTING_FIELDS, *self.fields, *offsets])

    @lazy
    def defaults(self) -> dict[str, float]:
        return {param.name: param.default for param in self.params}

    @property
    def rates_games(self) -> bool:
        return Game in self.intake.events

    def category_name(self, category: int) -> str | None:
        return self.categories[category] if self.categories else None

    def shown(self, rating: float) -> float:
        """A rating as JSON has it: unrounded, and an integer where ratings are whole."""
        return int(rating) if self.whole and rating % 1 == 0 else float(rating)

    def check_each(self, given: Mapping[str, float]) -> None:
        """Refuses a parameter that is unknown or out of range."""
        params = {param.name: param for param in self.params}
        for name, value in given.items():
            if name not in params:
                cause = f"{self.name} has no such parameter{suggest(name[:60], params)}"
                raise Refused(Problem(cause, f"params.{name[:60]}"))
            params[name].check(value)

    def check_together(self, values: Mapping[str, float]) -> None:
        """Refuses a whole set of parameters of which one exceeds another that it may not."""
        for param in self.params:
            if param.at_most and values[param.name] > values[param.at_most]:
                cause = f"{values[param.name]:g} is above {param.at_most}, {values[param.at_most]:g}"
                raise Refused(Problem(cause, f"params.{param.name}"))

    def checked(self, given: Mapping[str, float]) -> dict[str, float]:
        """All parameters, with the given ones in place of their defaults."""
        self.check_each(given)
        self.check_together(values := self.defaults | dict(given))
        return values


def _require_unused(noun: str, names: Sequence[str], reserved: Sequence[str]) -> None:
    for name in names:
        if name in reserved:
            raise ValueError(f"a {noun} cannot be called {name!r}, which the ledger itself uses")
        if names.count(name) > 1:
            raise ValueError(f"the {noun} {name!r} is declared twice")


def _as_named_by_the_game(system: System) -> Callable[[Record, Rules], int]:
    codes = tuple(map(code_of, system.categories))

    @compiled_for(system.name)
    def category_of(game: Record, rules: Rules) -> int:
        for category, code in enumerate(codes):
            if game.category == code:
                return category
        return 0  # only in a what-if

    return category_of


@compiled
def outcome(own: float, other: float) -> float:
    return 1.0 if own > other else 0.0 if own < other else 0.5


@compiled
def rounded(x: Numbers) -> Numbers:
    """A number, or an array, to whole numbers, with halves away from zero. Python's `round` sends them to even."""
    whole = np.trunc(x)
    result: Numbers = whole + np.copysign(1.0, x) * (np.abs(x - whole) >= 0.5) + 0.0  # adding 0 turns −0 into 0
    return result
