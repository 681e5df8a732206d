"""Bradley and Terry's likelihood of the games, with its slope and curvature.

The unknowns are the strengths, in points above the mean, and last of all the advantage. One sparse matrix turns them
into rows: the gap of each game of two sides, and the strength of each side of a larger game.
"""

import math
from collections.abc import Iterator
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
from scipy import sparse

from ledger.queries.hindsight.games import FittedGames
from projections.records import Array, starts

_PER_POINT = math.log(10) / 400  # a gap in points, times this, is the log of the odds
_CELLS_AT_A_TIME = 250_000  # of larger games' tables of pairs, which bounds the temporary arrays


class Likelihood:
    """`measure` it at some strengths. The other methods then describe its curvature there."""

    def __init__(self, games: FittedGames, unknown_of: Array, unknowns: int) -> None:
        """`unknown_of` says which of the unknowns is each member's strength."""
        ends = np.concatenate([[0], np.cumsum(games.members)])
        sides = sparse.csr_array((games.part, unknown_of, ends), (len(games.score), unknowns))
        firsts = starts(games.sides)

        duels = np.flatnonzero(games.sides == 2)
        one = firsts[duels]
        other = firsts[duels] + 1
        at_home = np.flatnonzero(~games.neutral[duels])
        cells = at_home, np.full(len(at_home), unknowns - 1)
        advantage = sparse.csr_array((np.ones(len(at_home)), cells), (len(duels), unknowns))
        rows = [sides[one] - sides[other] + advantage]
        self._blocks: list[_Duels | _Races] = [_Duels(games.score[one] - games.score[other], games.weight[duels])]

        for races in _races_of_one_size(games.sides):
            own = firsts[races, None] + np.arange(games.sides[races[0]])
            rows.append(sides[own.ravel()])
            self._blocks.append(_Races(games.score[own], games.weight[races]))

        self.has_advantage = bool(len(at_home))
        self._rows = sparse.vstack(rows, format="csr") * _PER_POINT
        self._spans = [slice(*span) for span in pairwise(accumulate((part.shape[0] for part in rows), initial=0))]

    def measure(self, strengths: Array) -> tuple[float, Array]:
        """Minus the log-likelihood, and its slope."""
        values = self._rows @ strengths
        loss = 0.0
        for block, span in zip(self._blocks, self._spans, strict=True):
            own, values[span] = block.measure(values[span])
            loss += own
        return loss, self._rows.T @ values

    def curvature_times(self, step: Array) -> Any:
        values = self._rows @ step
        for block, span in zip(self._blocks, self._spans, strict=True):
            block.multiply(values[span])
        return self._rows.T @ values

    def diagonal(self) -> Any:
        """Of the curvature. Nobody is on two sides of one game, so the rows' own curvatures are enough."""
        return self._rows.power(2).T @ np.concatenate([block.diagonal() for block in self._blocks])

    def curvature(self) -> Array:
        """All of it, as a dense matrix."""
        whole = np.zeros((self._rows.shape[1],) * 2)
        for block, span in zip(self._blocks, self._spans, strict=True):
            rows = self._rows[span]
            part = (rows.T @ (block.matrix() @ rows)).tocoo()
            whole[part.row, part.col] += part.data
        return whole

    def dispersion(self) -> float:
        """How much the scores vary, as a part of what wins and losses alone would. Draws make it less than 1."""
        variance = sum(block.variance() for block in self._blocks)
        return max(0.1, 1 - sum(block.draws for block in self._blocks) / 4 / (1 + variance))


def _races_of_one_size(sides: Array) -> Iterator[Array]:
    """The indices of the games with more than two sides, a few of the same size at a time."""
    for size in np.unique(sides[sides > 2]).tolist():
        races = np.flatnonzero(sides == size)
        step = max(_CELLS_AT_A_TIME // size**2, 1)
        yield from (races[start : start + step] for start in range(0, len(races), step))


def _pairs(gaps: Array, scores: Array, weights: Array) -> tuple[float, Array, Array]:
    """The loss of some pairs of sides, and its slope and curvature in each gap. No gap, however large, overflows."""
    odds = np.exp(-np.abs(gaps))  # the weaker side's
    upset = odds / (1 + odds)
    weaker_scored = np.where(gaps < 0, scores, 1 - scores)
    loss = (weights * (np.log1p(odds) + weaker_scored * np.abs(gaps))).sum()
    slopes = weights * np.where(gaps < 0, upset - weaker_scored, weaker_scored - upset)
    return float(loss), slopes, weights * upset * (1 - upset)


class _Duels:
    """Games of two sides. A row is a game's gap."""

    def __init__(self, leads: Array, weights: Array) -> None:
        self._scores = (np.sign(leads) + 1) / 2
        self._weights = weights
        self.draws = float(weights[leads == 0].sum())

    def measure(self, gaps: Array) -> tuple[float, Array]:
        loss, slopes, self._curvature = _pairs(gaps, self._scores, self._weights)
        return loss, slopes

    def multiply(self, values: Array) -> None:
        values *= self._curvature

    def diagonal(self) -> Array:
        return self._curvature

    def matrix(self) -> Any:
        return sparse.diags_array(self._curvature, format="csr")

    def variance(self) -> float:
        return float(self._curvature.sum())


class _Races:
    """Games of one size, over two sides. A row is a side's strength, and each game has a table of its pairs."""

    draws = 0.0  # a tied pair adds nothing

    def __init__(self, scores: Array, weights: Array) -> None:
        self._scores = scores
        self._sides = np.arange(scores.shape[1])
        self._weights = weights[:, None, None] / (len(self._sides) - 1)

    def measure(self, strengths: Array) -> tuple[float, Array]:
        strengths = strengths.reshape(self._scores.shape)
        leads = self._scores[:, :, None] - self._scores[:, None, :]
        gaps = strengths[:, :, None] - strengths[:, None, :]
        loss, slopes, curvatures = _pairs(gaps, (leads > 0).astype(float), self._weights * (leads != 0))
        self._curvature = -curvatures
        self._curvature[:, self._sides, self._sides] = curvatures.sum(axis=2)
        return loss / 2, slopes.sum(axis=2).ravel()  # a table has each pair twice

    def multiply(self, values: Array) -> None:
        values[:] = np.einsum("gij,gj->gi", self._curvature, values.reshape(self._scores.shape)).ravel()

    def diagonal(self) -> Array:
        return self._curvature[:, self._sides, self._sides].ravel()

    def matrix(self) -> Any:
        games = np.arange(len(self._scores) + 1)
        return sparse.bsr_array((self._curvature, games[:-1], games)).tocsr()

    def variance(self) -> float:
        return float(self.diagonal().sum()) / 2
