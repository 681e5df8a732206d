"""How well rules predicted a pool's games. The work is in the replay loop and in NumPy, and neither holds the GIL."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ledger.reports.rerating import require_games
from projections.errors import NotFound, Problem, Refused
from projections.progress import Progress, silent
from projections.records import Array
from projections.state.pool import Pool
from projections.state.rulebook import Rulebook
from projections.state.timeline import GAME
from projections.views.ratings import Ratings
from projections.views.snapshot import Snapshot

BINS = 10
_SUREST = 1e-15  # or one certain prediction that fails would make the loss infinite
_MOST_THREADS = 8  # each holds a journal


class Score(NamedTuple):
    games: int
    log_loss: float
    brier: float
    accuracy: float | None  # None if all were draws
    calibration_error: float
    bins: Array  # for each tenth of the expected score: predictions, their mean, and the mean score


@dataclass(frozen=True)
class Trial:
    """The seats of a pool whose predictions are to be scored."""

    snapshot: Snapshot
    pool: Pool
    seats: Array  # indices of postings

    @staticmethod
    def of(snapshot: Snapshot, pool: Pool, since: int | None = None, category: str | None = None) -> "Trial":
        """The seats that the pool itself rates, in games from a moment on."""
        require_games(pool)
        ratings, results = Ratings(snapshot, pool), pool.timeline.results.slice()
        postings = ratings.postings()
        games = (results["kind"] == GAME) & (since is None or results["at"] >= since)
        wanted = np.repeat(games, results["count"]) & (postings["player"] != 0)
        wanted &= np.isin(postings["category"], ratings.categories(category))
        return Trial(snapshot, pool, np.flatnonzero(wanted))

    @cached_property
    def games(self) -> Array:
        """For each seat, the index of its result."""
        return self.pool.timeline.results_with(self.seats)

    @cached_property
    def weights(self) -> Array:
        """Each game counts once, however many seats it has."""
        weights: Array = 1 / np.bincount(self.games)[self.games]
        return weights

    def scores(self, rulebooks: Sequence[Rulebook], progress: Progress = silent) -> list[Score]:
        """One for each rulebook, all on the same games: those that every one of them rates."""
        if not len(self.seats):
            raise NotFound("there are no rated games to score in that time")
        scores, common = [], np.ones(len(self.weights), bool)
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        with ThreadPoolExecutor(min(cores, _MOST_THREADS)) as threads:
            for done, found in enumerate(threads.map(self._score_or_rated, rulebooks), 1):
                if isinstance(found, Score):
                    scores.append(found)
                else:
                    common &= found
                progress("Replaying", done, len(rulebooks))
        return scores if common.all() else replace(self, seats=self.seats[common]).scores(rulebooks, progress)

    def predictions(self, rulebook: Rulebook) -> tuple[Array, Array, Array]:
        """For each seat: whether these rules rate it, its expected score, and its score."""
        postings = Ratings(self.snapshot, self.pool.rated_by(rulebook)).postings()
        players, expected, scores = (postings[name][self.seats] for name in ("player", "expected", "score"))
        if np.isnan(expected).any():
            cause = f"{rulebook.system.name} has no expected score, so it predicts nothing; name another system"
            raise Refused(Problem(cause, "system"))
        return players != 0, expected, scores

    def _score_or_rated(self, rulebook: Rulebook) -> Score | Array:
        rated, expected, scores = self.predictions(rulebook)
        return _score(expected, scores, self.weights) if rated.all() else rated


def log_losses(expected: Array, scores: Array) -> Array:
    """A draw counts as half a win and half a loss, so the true expected score is still the best one to give."""
    expected = expected.clip(_SUREST, 1 - _SUREST)
    losses: Array = (scores - 1) * np.log(1 - expected) - scores * np.log(expected)
    return losses


def _score(expected: Array, scores: Array, weights: Array) -> Score:
    games, won = weights.sum(), np.sign(scores - 0.5)
    decided = (weights * (won != 0)).sum()
    right_less_wrong = (weights * won * np.sign(expected - 0.5)).sum()
    tenths = np.minimum(expected * BINS, BINS - 1).astype(np.intp)
    sums = np.array([np.bincount(tenths, values, BINS) for values in (None, expected, scores)])
    return Score(
        round(games),
        float((weights * log_losses(expected, scores)).sum() / games),
        float((weights * (expected - scores) ** 2).sum() / games),
        float(0.5 + right_less_wrong / decided / 2) if decided else None,
        float(abs(sums[1] - sums[2]).sum() / len(expected)),
        np.array([sums[0], *(sums[1:] / np.maximum(sums[0], 1))]).T,
    )
