"""Finds the most probable strengths and their errors: Coulom's Whole-History Rating, for teams too.

It is Newton's method on all the strengths at once. Conjugate gradients find each step, and each player's own curve,
whose curvature is tridiagonal, is their preconditioner.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.linalg import lapack
from scipy.sparse.csgraph import connected_components
from scipy.sparse.linalg import LinearOperator, cg

from ledger.queries.hindsight.games import FittedGames
from ledger.queries.hindsight.likelihood import Likelihood
from projections.errors import Problem, Refused
from projections.progress import Progress, silent
from projections.records import Array, starts

MOST_FOR_EXACT_ERRORS = 3_000  # players
_ADVANTAGE_SPREAD = 100.0
_PRECISION = 0.04  # points
_MOST_STEPS = 200  # of Newton's method. About ten are usual
_MOST_INNER_STEPS = 2_000
_FLOAT_NOISE = 1e-12  # relative: a smaller difference may be rounding alone


@dataclass(frozen=True)
class Fit:
    """Strengths are in points above the mean. A player's come in order of day, and the players in order of number."""

    # For each player:
    person: Array
    games: Array
    group: Array  # from 0, the largest first
    first: Array  # the index of their first strength
    last: Array
    # For each strength:
    day: Array
    strength: Array
    variance: Array  # with everyone else held fixed

    covariance: Array | None  # of all the players, if each has one strength and they are few enough
    advantage: float | None  # None if no game had one
    game_count: int
    has_teams: bool


def fit(games: FittedGames, drift: float, spread: float, progress: Progress = silent) -> Fit:
    """With no drift, each player has one strength, and its day is that of their last game."""
    game_of = np.repeat(np.repeat(np.arange(len(games.day)), games.sides), games.members)
    persons, player_of, game_counts = np.unique(games.person, return_inverse=True, return_counts=True)
    unknown_of, days, counts = _unknowns(player_of, games.day[game_of], drift)
    groups = _groups(player_of, np.add.reduceat(games.members, starts(games.sides)))
    del game_of, player_of

    prior = _Prior(days, counts, drift, spread)
    likelihood = Likelihood(games, unknown_of, len(days) + 1)
    strengths = _most_probable(likelihood, prior, progress)

    dispersion = likelihood.dispersion()
    covariance = None
    if not drift and len(persons) <= MOST_FOR_EXACT_ERRORS:
        covariance = _inverse(likelihood.curvature() / dispersion + np.diag(prior.diagonal))[:-1, :-1]
    return Fit(
        person=persons,
        games=game_counts,
        group=groups,
        first=starts(counts),
        last=np.cumsum(counts) - 1,
        day=days,
        strength=strengths[:-1],
        variance=prior.variances(likelihood.diagonal() / dispersion)[:-1],
        covariance=covariance,
        advantage=float(strengths[-1]) if likelihood.has_advantage else None,
        game_count=len(games.day),
        has_teams=bool((games.members > 1).any()),
    )


def _unknowns(player_of: Array, day_of: Array, drift: float) -> tuple[Array, Array, Array]:
    """Which strength each member has, the day of each strength, and how many strengths each player has."""
    since = day_of - day_of.min()
    span = int(since.max()) + 1
    keys, unknown_of = np.unique(player_of * span + (since if drift else 0), return_inverse=True)
    days = np.full(len(keys), day_of.min())
    np.maximum.at(days, unknown_of, day_of)
    return unknown_of, days, np.bincount(keys // span)


def _groups(player_of: Array, members: Array) -> Array:
    """Numbers the sets of players who are connected by games: the largest first, and then by their first game."""
    leader_of = np.repeat(player_of[starts(members)], members)
    size = player_of.max() + 1
    links = sparse.coo_array((np.ones(len(player_of), bool), (leader_of, player_of)), (size, size))
    found = connected_components(links, directed=False)[1]
    first_games = np.unique(found[player_of[starts(members)]], return_index=True)[1]
    numbers: Array = np.argsort(np.lexsort([first_games, -np.bincount(found)]))[found]
    return numbers


class _Prior:
    """A first strength is normal round 0, and each later one is a normal step away. Its curvature is tridiagonal."""

    def __init__(self, days: Array, counts: Array, drift: float, spread: float) -> None:
        firsts = starts(counts)
        self._to_mean = np.zeros(len(days) + 1)
        self._to_mean[firsts] = spread**-2.0
        self._to_mean[-1] = _ADVANTAGE_SPREAD**-2
        # How tightly each unknown is tied to the next. A much tighter tie would drown all else in rounding.
        self._ties = np.append(1 / np.maximum(drift**2 * np.diff(days), spread**2 * _FLOAT_NOISE), 0.0)
        self._ties[firsts[1:] - 1] = 0.0
        self.diagonal = self._to_mean + np.append(self._ties, 0.0) + np.append(0.0, self._ties)

    def curvature_times(self, strengths: Array) -> Array:
        pulls = np.diff(strengths)
        pulls *= self._ties
        product: Array = self._to_mean * strengths
        product[1:] += pulls
        product[:-1] -= pulls
        return product

    def solver(self, from_games: Array | float) -> Callable[[Array], Array]:
        """Divides by this curvature, with the games' added to its diagonal."""
        pivots, factors, _ = lapack.dpttrf(self.diagonal + from_games, -self._ties)
        return lambda slope: lapack.dpttrs(pivots, factors, slope)[0]

    def variances(self, from_games: Array) -> Array:
        """The diagonal of that matrix's inverse, from one pass forward in time and one backward."""
        diagonal = self.diagonal + from_games
        forward = lapack.dpttrf(diagonal, -self._ties)[0]
        backward = lapack.dpttrf(diagonal[::-1], -self._ties[::-1])[0][::-1]
        variances: Array = 1 / (forward + backward - diagonal)
        return variances


def _most_probable(likelihood: Likelihood, prior: _Prior, progress: Progress) -> Array:
    """It leaves the likelihood measured at its answer."""

    def measure(strengths: Array) -> tuple[float, Array]:
        loss, slope = likelihood.measure(strengths)
        pull = prior.curvature_times(strengths)
        return loss + float((strengths * pull).sum()) / 2, slope + pull

    def curvature_times(step: Array) -> Array:
        product: Array = likelihood.curvature_times(step)
        product += prior.curvature_times(step)
        return product

    strengths = np.zeros(len(prior.diagonal))
    shape = (len(strengths),) * 2
    curvature = LinearOperator(shape, curvature_times, dtype=float)
    step_without_games = prior.solver(0.0)
    loss, slope = measure(strengths)
    moved = np.inf
    for number in range(_MOST_STEPS):
        # A short step proves little, since a whole group can be off together. The games only add curvature, so the
        # step that the slope would cause without them is a cautious measure of what is left.
        left = np.abs(step_without_games(slope)).max()
        if left < _PRECISION or moved < _PRECISION * 1e-5:
            return strengths
        progress("Fitting", number, None)
        # Far from the answer a rough step will do, and near it the step need not be finer than the precision.
        tolerance = min(max(moved / 1000, _PRECISION / left / 4, 1e-4), 0.1)
        each_alone = LinearOperator(shape, prior.solver(likelihood.diagonal()), dtype=float)
        step = cg(curvature, -slope, rtol=tolerance, maxiter=_MOST_INNER_STEPS, M=each_alone)[0]
        while (tried := measure(strengths + step))[0] > loss * (1 + _FLOAT_NOISE):
            step /= 2
        strengths += step
        loss, slope = tried
        moved = np.abs(step).max()
    raise Refused(Problem("is so wide that the fit does not settle; give a smaller one", "spread"))


def _inverse(curvature: Array) -> Array:
    factor = lapack.dpotrf(curvature.T, overwrite_a=True)[0]
    inverse: Array = lapack.dpotri(factor, overwrite_c=True)[0]  # only its upper half
    inverse += np.triu(inverse, 1).T
    return inverse
