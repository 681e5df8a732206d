"""How a pool is rated: its system, its parameters and tiers by date, and its seasons."""

from bisect import bisect_right
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from types import SimpleNamespace
from typing import Any

import msgspec
import numpy as np

from projections.engine.forward import Calendar
from projections.engine.kernel import in_force
from projections.errors import Problem, Refused
from projections.events import FirstSeason, NewPool, Rerate, RulesChange, Season
from projections.events.columns import code_of
from projections.events.fields import FIRST_DAY
from projections.events.pools import MAX_CONTEXTS
from projections.lazy import lazy
from projections.recorded.decisions import PoolRule
from projections.recorded.timeline import Turn
from projections.recorded.verdicts import ALWAYS
from projections.records import Array, Fields, Record, record_type, records
from projections.systems import BUILT_IN, system_recorded_in
from projections.systems.base import Rules, System
from projections.systems.params import LISTING_PARAMS, listing

FIRST_SEASON = "first"  # it finds the time before any season, whatever that has been named
_FROM = [("from_at", "i8"), ("from_order", "i8"), ("from_day", "i8")]
# A rating loses `lost` ÷ `of` of its distance from the start. As a fraction, an exact half stays exact.
_SEASON = [("lost", "f8"), ("of", "f8"), ("season_deviation", "f8")]


@dataclass(frozen=True)
class Rulebook:
    system: System
    params: Mapping[str, float]
    tiers: Mapping[str, float] | None = None
    changes: tuple[RulesChange, ...] = ()  # in order of arrival, like the seasons
    season_starts: tuple[Season, ...] = ()
    contexts: tuple[str, ...] = ()
    first_season: str = FIRST_SEASON

    @staticmethod
    def of(created: NewPool) -> "Rulebook":
        return Rulebook(system_recorded_in(created), created.params, created.tiers, contexts=created.contexts or ())

    def after(self, rules: Iterable[PoolRule]) -> "Rulebook":
        book = self
        for rule in rules:
            match rule:
                case RulesChange(upgrade=True) if not rule.params.keys() <= book.system.defaults.keys():
                    pass  # the re-rating that brought its system has been undone
                case RulesChange(upgrade=True) if rule.day == FIRST_DAY:
                    book = replace(book, params={**book.params, **rule.params})
                case RulesChange():
                    book = replace(book, changes=(*book.changes, rule))
                case Season():
                    book = replace(book, season_starts=(*book.season_starts, rule))
                case FirstSeason():
                    book = replace(book, first_season=rule.name)
                case Rerate():
                    book = book.rerated(system_recorded_in(rule), rule.params, rule.contexts)
        return book

    def rerated(self, system: System, params: Mapping[str, float], contexts: Sequence[str] | None = None) -> "Rulebook":
        """The rules of a what-if or a re-rating, in which the given parameters hold from the first result to the last.

        The others are the pool's own, with their dated changes. For another system they are its defaults, and only
        the rules of listing remain. Tiers and seasons always remain, and so do the contexts, unless others are given
        or the system has none.
        """
        is_same = system.name == self.system.name  # it may be another version of a plug-in

        def is_kept(name: str) -> bool:
            may_have_it = name in system.defaults or system.fault is not None
            return may_have_it and name not in params and (is_same or name in carried_into(system))

        def only_kept(values: Mapping[str, float]) -> dict[str, float]:
            return {name: value for name, value in values.items() if is_kept(name)}

        first = only_kept(self.system.defaults | dict(self.params)) | dict(params)
        book = self if is_same else self._with_tiers_spelt_out()
        changes = tuple(msgspec.structs.replace(change, params=only_kept(change.params)) for change in book.changes)
        if contexts is None:
            contexts = self.contexts if system.has_contexts and (is_same or system.name in BUILT_IN) else ()
        return Rulebook(system, first, book.tiers, changes, self.season_starts, tuple(contexts), self.first_season)

    def _with_tiers_spelt_out(self) -> "Rulebook":
        """Copies the system's levels into the pool's own tiers, so that they remain under another system."""
        if self.system.tiers is None:
            return self
        first, *later = (self.tiers_under(rules) for rules in self.epochs)
        spelt_out = {change.position: tiers for change, tiers in zip(self.dated, later, strict=True)}
        changes = (msgspec.structs.replace(change, tiers=spelt_out[change.position]) for change in self.changes)
        return replace(self, tiers=first, changes=tuple(changes))

    @property
    def own_changes(self) -> list[RulesChange]:
        """Those that somebody sent. One that an upgrade made moves no day, and stands in nothing's way."""
        return [change for change in self.changes if not change.upgrade]

    @property
    def has_seasons(self) -> bool:
        return bool(self.season_starts) or self.first_season != FIRST_SEASON

    def require_system(self, pool: str) -> None:
        """Refuses the use of a pool whose plug-in is missing or has changed."""
        if cause := self.why_unavailable(pool):
            raise Refused(Problem(cause))

    def why_unavailable(self, pool: str) -> str | None:
        return self.system.fault and f"the pool {pool!r} cannot be used: {self.system.fault}"

    @lazy
    def dated(self) -> list[RulesChange]:
        return sorted(self.changes, key=lambda change: (change.at, change.position))

    @lazy
    def epochs(self) -> list[Rules]:
        """The parameters and `tiers` at first and after each change, each with the moment from which it holds."""
        params = self.system.defaults | tidy(self.params)
        tiers = self.tiers
        epochs = [SimpleNamespace(from_at=ALWAYS, from_order=0, from_day=ALWAYS, tiers=tiers, **params)]
        for change in self.dated:
            params |= tidy(change.params)
            tiers = tiers if change.tiers is None else change.tiers
            # An upgrade must not cut a stretch of idle days in two, which could change a rating's last bit.
            from_day = max(epochs[-1].from_day, FIRST_DAY) if change.upgrade else change.day
            start = {"from_at": change.at, "from_order": change.position, "from_day": from_day}
            epochs.append(SimpleNamespace(**start, tiers=tiers, **params))
        return epochs

    @lazy
    def seasons(self) -> list[Rules]:
        """The first season and each later one, with its terms and the parameters at its start."""
        terms = {"name": self.first_season, "position": 0, "placements": 0, "lost": 0, "of": 1, "season_deviation": 0}
        seasons = [SimpleNamespace(**vars(self.epochs[0]), **terms)]
        for season in sorted(self.season_starts, key=lambda season: season.at):
            rules = self.at(season.at)
            lost = 1 - Fraction(season.keep).limit_denominator(10**9)
            terms = {"from_at": season.at, "from_order": 0, "from_day": season.day}  # before its instant's results
            terms |= {"name": season.name, "position": season.position, "placements": season.placements}
            terms |= {"lost": lost.numerator, "of": lost.denominator}
            # A re-rating may have brought a system whose newcomers are less uncertain.
            terms["season_deviation"] = min(season.deviation or 0, getattr(rules, "start_deviation", 0))
            seasons.append(SimpleNamespace(**vars(rules) | terms))
        return seasons

    @lazy
    def calendar(self) -> Calendar:
        return Calendar(self.epochs, self.seasons)

    @lazy
    def records(self) -> Calendar:
        """The calendar for compiled code."""
        fields = _FROM + [(param.name, "i8" if param.whole else "f8") for param in self.system.params]
        return Calendar(_as_records(self.epochs, fields), _as_records(self.seasons, fields + _SEASON))

    @lazy
    def posting(self) -> np.dtype[Any]:
        return self.system.posting(len(self.contexts))

    @lazy
    def context_codes(self) -> Array:
        """For compiled code, as a timeline has them."""
        return np.array([code_of(context) for context in self.contexts], np.int64)

    def has_postings_like(self, other: "Rulebook") -> bool:
        """Whether a journal that was made under the other has the same fields, with the same meaning."""
        return self.system is other.system and self.contexts == other.contexts

    @lazy
    def has_tiers(self) -> bool:
        return any(map(self.tiers_under, self.epochs))

    @lazy
    def decays(self) -> bool:
        return any(map(self.system.decays, self.epochs))

    def at(self, moment: int) -> Rules:
        return self.epochs[self.epoch_at(moment)]

    def epoch_at(self, moment: int) -> int:
        """Its index among `epochs`."""
        return bisect_right(self.epochs, moment, key=lambda rules: rules.from_at) - 1

    def season_at(self, moment: int) -> int:
        """Its index among `seasons`."""
        return bisect_right(self.seasons, moment, key=lambda season: season.from_at) - 1

    def of_result(self, result: Record) -> Rules:
        return self.epochs[in_force(result, self.epochs, 0)]

    def tiers_under(self, rules: Rules) -> dict[str, float]:
        """Each tier's name and the rating at which it begins, the lowest first: the pool's own, or its system's."""
        tiers = rules.tiers or (self.system.tiers(rules) if self.system.tiers else {})
        return dict(sorted(tiers.items(), key=lambda tier: tier[1]))

    def values(self, rules: Rules) -> dict[str, float]:
        return {name: getattr(rules, name) for name in self.system.defaults}

    def check(self) -> None:
        """Refuses parameters that do not agree with one another on some date, and contexts that cannot be."""
        for rules in self.epochs:
            self.system.check_together(vars(rules))
        if self.contexts and not self.system.has_contexts:
            cause = f"{self.system.name} has no ratings by context, as bayes has; it still stores each game's `context`"
            raise Refused(Problem(cause, "contexts"))
        if twice := [context for context in self.contexts if self.contexts.count(context) > 1]:
            raise Refused(Problem(f"{twice[0]!r} is listed twice", "contexts"))
        if len(self.contexts) > MAX_CONTEXTS:
            raise Refused(Problem(f"may have at most {MAX_CONTEXTS}", "contexts"))

    def first_difference(self, other: "Rulebook") -> Turn | None:
        """Finds the first turn at which the other rulebook may rate a result differently, or None if it never does."""
        if not self.has_postings_like(other) or self.values(self.epochs[0]) != other.values(other.epochs[0]):
            return Turn(ALWAYS + 1, 0, 0)
        turns = []
        for ours, theirs in zip(self.records, other.records, strict=True):
            same = 0
            while same < min(len(ours), len(theirs)) and ours[same] == theirs[same]:
                same += 1
            for rules in (*ours[same : same + 1], *theirs[same : same + 1]):
                turns.append(Turn(max(int(rules.from_at), ALWAYS + 1), int(rules.from_order), 0))
        return min(turns, default=None)


def carried_into(system: System) -> tuple[str, ...]:
    """The parameters that a pool keeps when it is re-rated into this system from another.

    For a plug-in, they are those that every system has, so that the log reads the same whether it is installed or not.
    """
    return LISTING_PARAMS if system.name in BUILT_IN else tuple(param.name for param in listing())


def tidy(params: Mapping[str, float]) -> dict[str, float]:
    """Turns whole numbers into integers, so that 32.0 is stored and shown as 32."""
    return {name: value if value % 1 else int(value) for name, value in params.items()}


def _as_records(rules: Sequence[Rules], fields: Fields) -> Array:
    return records((tuple(getattr(each, name) for name, _ in fields) for each in rules), record_type(fields))
