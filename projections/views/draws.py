"""Davidson's model of draws (1970): the chance of a draw is a constant times the root of win × loss.

The constant is given here as the `draw_rate`, the chance that two equal sides draw.
"""

from typing import TypeVar

import numpy as np

from projections.records import Array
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


def fit_draw_rate(expected: Array, scores: Array) -> float:
    """The rate at which these games would be expected to have as many draws as they had."""
    games = np.bincount(np.rint(expected * 100).astype(np.intp), minlength=len(_SCORES))
    games[50] += 1  # one more even game, which was won: a first game that is drawn must not rule out wins
    return float(np.interp(np.count_nonzero(scores == 0.5), (_DRAW_CHANCES * games).sum(axis=1), _RATES))


def draw_rates_before(expected: Array, scores: Array) -> Array:
    """For each of a run of games, the rate that fits the games before it. It is fitted anew ever less often."""
    rates, done = np.zeros(len(scores)), 0
    while done < len(scores):
        earlier, until = slice(max(done - FITTED_GAMES, 0), done), done + 1 + min(done, FITTED_GAMES) // 20
        rates[done:until] = fit_draw_rate(expected[earlier], scores[earlier])
        done = until
    return rates


def draw_rate_of(ratings: Ratings) -> float:
    """Fitted to the games of two sides among the pool's latest results."""
    count = ratings.result_count
    results = ratings.pool.timeline.results.parts(max(count - FITTED_GAMES, 0), count)
    firsts = ratings.postings_at(np.concatenate([np.zeros(0, int), *(part["first"] for part in results)]))
    has_two_sides = firsts["sides"] == 2
    return fit_draw_rate(firsts["expected"][has_two_sides], firsts["score"][has_two_sides])
