"""Davidson's model of draws (1970): the chance of a draw is a constant times the root of win × loss.

The constant is given here as the `draw_rate`, the chance that two equal sides draw.
"""

from typing import TypeVar

import numpy as np

from projections.records import Array, union
from projections.views.ratings import Ratings

FITTED_GAMES = 10_000  # only the latest count, since how often games are drawn changes over the years
Rate = TypeVar("Rate", float, Array)


def draw_chance(expected: Array, draw_rate: Rate) -> Array:
    """Solves draw² = ν² × win × loss, where win + draw ÷ 2 is the expected score."""
    nu, product = 2 * draw_rate / (1 - draw_rate), expected * (1 - expected)
    root = np.sqrt(nu * nu * (1 - 4 * product) + 16 * product)
    chance: Array = 4 * nu * product / np.maximum(nu + root, np.finfo(float).tiny)
    return chance


def chances(expected: Array, draw_rate: Rate) -> tuple[Array, Array, Array]:
    """Of a win, a draw and a loss."""
    draw = draw_chance(expected, draw_rate)
    return np.maximum(expected - draw / 2, 0), draw, np.maximum(1 - expected - draw / 2, 0)


_RATES, _SCORES = np.arange(100) / 100, np.arange(101) / 100
_DRAW_CHANCES = draw_chance(_SCORES, _RATES[:, None])


def fit_draw_rates(expected: Array, scores: Array, starts: Array, stops: Array) -> Array:
    """For each span of these games, the rate at which it would be expected to have as many draws as it had."""
    edges = union(starts, stops, np.array([0, len(scores)]))
    piece = np.repeat(np.arange(1, len(edges)), np.diff(edges))
    cells = piece * len(_SCORES) + np.rint(expected * 100).astype(np.intp)
    # Up to each edge: the games by their expected score, and the draws.
    games = np.bincount(cells, minlength=len(edges) * len(_SCORES)).reshape(len(edges), -1).cumsum(axis=0)
    draws = np.flatnonzero(scores == 0.5).searchsorted(edges)
    starts, stops = edges.searchsorted(starts), edges.searchsorted(stops)
    games, draws = games[stops] - games[starts], draws[stops] - draws[starts]
    games[:, 50] += 1  # one more even game, which was won: a first game that is drawn must not rule out wins
    draws_by_rate = np.einsum("sg,rg->sr", games.astype(float), _DRAW_CHANCES)
    return np.array([np.interp(had, by_rate, _RATES) for had, by_rate in zip(draws, draws_by_rate, strict=True)])


def draw_rates_before(expected: Array, scores: Array) -> Array:
    """For each of a run of games, the rate that fits the games before it. It is fitted anew ever less often."""
    fitted_at = [0]
    while (following := fitted_at[-1] + 1 + min(fitted_at[-1], FITTED_GAMES) // 20) < len(scores):
        fitted_at.append(following)
    stops = np.array(fitted_at)
    rates = fit_draw_rates(expected, scores, np.maximum(stops - FITTED_GAMES, 0), stops)
    return np.repeat(rates, np.diff(stops, append=len(scores)))


def draw_rate_of(ratings: Ratings) -> float:
    """Fitted to the games of two sides among the pool's latest results."""
    count = ratings.result_count
    results = ratings.pool.timeline.results.parts(max(count - FITTED_GAMES, 0), count)
    firsts = ratings.postings_at(np.concatenate([np.zeros(0, int), *(part["first"] for part in results)]))
    duels = firsts[firsts["sides"] == 2]
    return float(fit_draw_rates(duels["expected"], duels["score"], np.array([0]), np.array([len(duels)]))[0])
