"""The search for one system's best rules for a pool: its parameters, and whether it should rate by context."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import count
from typing import NamedTuple

import numpy as np

from ledger.queries.analysis.rerating import rulebook_for
from ledger.queries.analysis.scoring import Split, Trial
from projections.errors import Refused
from projections.events.pools import MAX_CONTEXTS
from projections.progress import Progress
from projections.recorded.timeline import GAME, NO_TEAM
from projections.records import Array
from projections.state.pool import Pool
from projections.state.rulebook import Rulebook, tidy
from projections.systems.base import System
from projections.systems.params import LISTING_PARAMS, Param
from projections.views.contexts import commonest_contexts
from projections.views.snapshot import Snapshot
from projections.views.wording import counted

Values = dict[str, float]

_MARGINS = ("margin_points", "margin_power")
_CONTEXT_DEVIATION = "context_deviation"
_WORTH_RELISTING = 1.0  # in log-likelihood: what one more parameter gains by luck, by Akaike's criterion
_USUAL_GAP = 200  # the points that a typical winning margin is first taken to suggest
_PULL = 1 / 8  # in log-likelihood, for each squared step from the start: a few games cannot drive a value far
_LEAST_GAIN = 0.5  # in log-likelihood; a parameter that does less is left as it was
_LEAST_UPSETS = 0.1  # the share of games that the first-listed must lose, for the listing to be no giveaway
_SHORTEST_HALF_LIFE = 20  # days, of those that are tried first
_REFUSED = 10.0  # the loss of parameters that do not agree with one another


class Tuned(NamedTuple):
    system: System
    params: Values
    contexts: list[str] | None = None  # as a re-rating takes them: None leaves the pool's as they are
    note: str | None = None  # what the contexts gained

    def rulebook(self, pool: Pool) -> Rulebook:
        return rulebook_for(pool, self.system.name, self.params, self.contexts)


def best_rules(snapshot: Snapshot, split: Split, system: System, names: Sequence[str], progress: Progress) -> Tuned:
    """Searches the named parameters, or else the usual ones, on the earlier games.

    Where that includes `context_deviation`, it searches once with contexts and once without.
    """
    earlier = split.earlier
    # From the values in force before the split: later ones were chosen by people who had seen the test's games.
    rulebook = rulebook_for(earlier.pool, system.name, {})
    current = rulebook.values(rulebook.at(split.moment - 1))
    system.check_each({name: current.get(name, 0) for name in names})
    tries = count(1)

    def search_with(contexts: Sequence[str]) -> _Search:
        return _Search(earlier, system, contexts, lambda: progress(f"Tuning {system.name}", next(tries), None))

    as_it_is = search_with(rulebook.contexts)
    searched = list(dict.fromkeys(names)) or as_it_is.habits.worth_searching(system)
    if not system.has_contexts or _CONTEXT_DEVIATION not in searched:
        return Tuned(system, as_it_is.best(searched, current))
    others = [name for name in searched if name != _CONTEXT_DEVIATION]
    if not (contexts := list(rulebook.contexts) or _contexts_played(snapshot, split.later.pool)):
        return Tuned(system, as_it_is.best(searched if names else others, current))

    with_them, without = search_with(contexts), search_with(())
    params_with, params_without = with_them.best(searched, current), without.best(others, current)
    cost_with, cost_without = with_them.cost(params_with), without.cost(params_without)
    note = (
        f"With {counted(len(contexts), 'context')}, the log loss of {system.name} in tuning is "
        f"{cost_with / earlier.games:.5f}, and without, {cost_without / earlier.games:.5f}."
    )
    if rulebook.contexts:
        if cost_without < cost_with - _WORTH_RELISTING:
            return Tuned(system, params_without, [], f"{note} The tuned rules list none.")
        return Tuned(system, params_with, None, note)
    if cost_with < cost_without - _WORTH_RELISTING:
        return Tuned(system, params_with, contexts, f"{note} The tuned rules list them: {', '.join(contexts)}.")
    return Tuned(system, params_without, None, note)


def _contexts_played(snapshot: Snapshot, pool: Pool) -> list[str]:
    """The most frequent first, and as many as a pool can list. One that every game has tells nothing."""
    results = pool.timeline.results
    positions = results.column("position")
    stands = (results.column("kind") == GAME) & ~snapshot.state.verdicts.are_struck(positions)
    codes = results.column("context")[stands]
    if (codes == codes[:1]).all():
        return []
    return commonest_contexts(snapshot, codes, positions[stands], MAX_CONTEXTS)


class _Effort(NamedTuple):
    tries: int  # for each parameter, at most
    precision: float  # in steps


_ROUGH = _Effort(7, 0.1)
_FINE = _Effort(16, 0.02)


@dataclass(frozen=True)
class _Habits:
    """What a pool's games are like, which decides what is worth searching, and from where."""

    days: int
    margin: float | None  # the typical winning margin, if margins vary
    has_uneven_sides: bool
    has_weights: bool
    lists_winner_first: bool  # then an advantage would only read the result off the listing

    @staticmethod
    def of(trial: Trial) -> "_Habits":
        games = trial.pool.timeline.results.slice()
        seats = trial.pool.timeline.seats.slice()
        firsts = games["first"]
        scores = seats["score"]
        teams = seats["team"]
        best, worst = np.maximum.reduceat(scores, firsts), np.minimum.reduceat(scores, firsts)
        decided = trial.scored & (best > worst)
        leads = np.where(seats["place"][firsts] == 0, best - worst, np.nan)
        leads = np.where(np.isnan(games["margin"]), leads, abs(games["margin"]))
        margins = leads[decided & (leads > 0)]
        upsets = (scores[firsts] < best)[decided & ~games["neutral"]]
        with_first = (teams == np.repeat(teams[firsts], games["count"])) & (teams != NO_TEAM)
        first_side, everyone = (np.add.reduceat(seats["share"] * mask, firsts) for mask in (with_first, 1))
        first_side += seats["share"][firsts] * (teams[firsts] == NO_TEAM)
        is_uneven = np.logical_or.reduceat(teams != NO_TEAM, firsts) & (2 * first_side != everyone)
        return _Habits(
            days=int(np.ptp(games["day"][trial.scored])) + 1,
            margin=float(np.median(margins)) if len(margins) and np.ptp(margins) else None,
            has_uneven_sides=bool(is_uneven[trial.scored].any()),
            has_weights=bool((games["weight"][trial.scored] != 1).any()),
            lists_winner_first=not len(upsets) or upsets.mean() < _LEAST_UPSETS,
        )

    def worth_searching(self, system: System) -> list[str]:
        idle = {"advantage": self.lists_winner_first, "outnumber": not self.has_uneven_sides}
        idle |= dict.fromkeys(_MARGINS, self.margin is None) | {"weight_power": not self.has_weights}
        usual = [name for name in system.defaults if name not in ("start", "protection", *LISTING_PARAMS)]
        return [name for name in (usual if system.tuned is None else system.tuned) if not idle.get(name)]


@dataclass(frozen=True)
class _Axis:
    """A parameter as the optimiser sees it: 0 is where the search begins, and 1 is a fair step away."""

    param: Param
    origin: float
    low: float
    high: float

    @property
    def _step(self) -> float | None:
        return _step_of(self.param)

    def value_at(self, steps: float) -> float:
        value = self.origin * math.exp(steps) if self._step is None else self.origin + steps * self._step
        return min(max(value, self.low), self.high)

    def steps_to(self, value: float) -> float:
        if self._step is None:
            return math.log(max(value, self.origin / 1e4) / self.origin)
        return (value - self.origin) / self._step


def _step_of(param: Param) -> float | None:
    """Multiples cannot take a value across 0, so one that may be negative always moves by steps."""
    return param.step or ((param.high - param.low) / 40 if param.low < 0 else None)


class _Search:
    """It is given only the games to learn from, so it cannot see those that are held out."""

    def __init__(self, trial: Trial, system: System, contexts: Sequence[str], tried: Callable[[], None]) -> None:
        self.trial = trial
        self.system = system
        self.contexts = contexts
        self.habits = _Habits.of(trial)
        self._tried = tried
        self._costs: dict[frozenset[tuple[str, float]], float] = {}

    def best(self, names: Sequence[str], current: Values) -> Values:
        """`current` has every parameter, as it stands. The answer has those that are named."""
        start = {name: current[name] for name in names}
        rough = [self._minimised(model, current, _ROUGH, fixed=["half_life"]) for model in self._models(start, current)]
        best = min(rough, key=self.cost)
        if "half_life" in names:
            best = min(self._half_lives(best, current), key=self.cost)
        best = self._minimised(best, current, _FINE)
        for name in names:
            if self.cost(as_it_was := best | {name: start[name]}) < self.cost(best) + _LEAST_GAIN:
                best = as_it_was
        return tidy(min(start, best, key=self.cost))

    def _models(self, start: Values, current: Values) -> list[Values]:
        """A `margin_points` of 0 is not a small margin but another model, so both are tried."""
        if "margin_points" not in start:
            return [start]
        typical = (self.habits.margin or 1) ** current.get("margin_power", 1)
        return [start | {"margin_points": points} for points in (start["margin_points"] or _USUAL_GAP / typical, 0)]

    def _minimised(self, start: Values, current: Values, effort: _Effort, fixed: Sequence[str] = ()) -> Values:
        """By COBYQA, which fits a quadratic to the losses that it has seen, and so needs few replays."""
        from scipy.optimize import Bounds, minimize

        if not (current | start).get("margin_points"):
            fixed = [*fixed, *_MARGINS]
        params = [param for param in self.system.params if param.name in start and param.name not in fixed]
        axes = [axis for param in params if (axis := self._axis(param, start, current)).low < axis.high]

        def values_at(steps: Array) -> Values:
            values = start | {axis.param.name: axis.value_at(step) for axis, step in zip(axes, steps, strict=True)}
            if values.keys() >= set(_MARGINS):  # so that a change of power leaves a typical margin's gap as it is
                values["margin_points"] *= (self.habits.margin or 1) ** (start["margin_power"] - values["margin_power"])
            return values

        def loss(steps: Array) -> float:
            return (self.cost(self._rounded(values_at(steps), 6)) + _PULL * float(steps @ steps)) / self.trial.games

        if not axes:
            return start
        bounds = Bounds([axis.steps_to(axis.low) for axis in axes], [axis.steps_to(axis.high) for axis in axes])
        options = {"initial_tr_radius": 0.5, "final_tr_radius": effort.precision, "maxfev": effort.tries * len(axes)}
        found = minimize(loss, np.zeros(len(axes)), method="COBYQA", bounds=bounds, options=options)
        return self._rounded(values_at(found.x), 3)

    def _half_lives(self, start: Values, current: Values) -> Iterator[Values]:
        """Places to begin from. The loss is flat far from the right half-life, so an optimiser would not find it."""
        half_life = 2.0 * self.habits.days
        yield start | {"half_life": half_life}
        while (half_life := half_life / 3) > _SHORTEST_HALF_LIFE:
            yield start | {"half_life": half_life}
            if "drift" in start and "start_deviation" in current:
                # This drift keeps players about half as far apart as newcomers are thought to be.
                drift = (current | start)["start_deviation"] / 2 * math.sqrt(math.log(4) / half_life)
                yield start | {"half_life": half_life, "drift": drift}

    def _axis(self, param: Param, start: Values, current: Values) -> _Axis:
        """It stays within the values of the fixed parameters that bound it."""
        below = [each.name for each in self.system.params if each.at_most == param.name and each.name not in start]
        low = max([param.low, *(current[name] for name in below)])
        high = param.high if param.at_most in (None, *start) else min(param.high, current[str(param.at_most)])
        origin = start[param.name]
        if param.name == "learning":  # under 0 it may forecast well, but puts those who play least at the top
            low = min(origin, 0)
        if _step_of(param) is None:
            origin = origin or param.default or 1  # no factor would move it from 0
        return _Axis(param, min(max(origin, low), high), low, high)

    def _rounded(self, values: Values, digits: int) -> Values:
        whole = {param.name for param in self.system.params if param.whole}
        return {name: round(value) if name in whole else float(f"{value:.{digits}g}") for name, value in values.items()}

    def cost(self, values: Values) -> float:
        """The sum of the games' log losses."""
        if (key := frozenset(values.items())) not in self._costs:
            self._tried()
            try:
                rulebook = rulebook_for(self.trial.pool, self.system.name, values, self.contexts)
            except Refused:
                return _REFUSED * self.trial.games
            self._costs[key] = float(np.nansum(self.trial.log_losses(rulebook)))
        return self._costs[key]
