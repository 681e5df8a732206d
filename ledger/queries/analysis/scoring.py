"""How well rules predicted a pool's games. The work is in the replay loop and in NumPy, and neither holds the GIL.

Each two sides of a game are a pair, and each side of a pair makes a prediction. A game counts once, as their mean.
"""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ledger.queries.analysis.rerating import require_games
from projections.errors import NotFound, Problem, Refused
from projections.progress import Progress, silent
from projections.recorded.timeline import GAME
from projections.recorded.verdicts import ALWAYS
from projections.records import Array, joined, runs
from projections.state.pool import Pool
from projections.state.rulebook import Rulebook
from projections.views.draws import draw_chance, draw_rates_before
from projections.views.ratings import MAX_CATEGORIES, NOBODY, Ratings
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
    three_way_log_loss: float | None  # None if no game had two sides
    bins: Array  # for each tenth of the expected score: predictions, their mean, and the mean score


@dataclass(frozen=True)
class Trial:
    """The games of a pool whose predictions are to be scored."""

    pool: Pool
    scored: Array  # a truth value for each result

    @staticmethod
    def of(snapshot: Snapshot, pool: Pool, since: int | None = None, category: str | None = None) -> "Trial":
        """The games that the pool itself rates, from a moment on."""
        require_games(pool)
        ratings = Ratings(snapshot, pool)
        results = pool.timeline.results
        scored = np.zeros(len(results), bool)
        is_wanted = np.zeros(MAX_CATEGORIES, bool)
        first = ALWAYS if since is None else since
        is_wanted[ratings.categories(category)] = True
        for postings in ratings.postings_in_parts():
            scored[postings["result"][(postings["player"] != NOBODY) & is_wanted[postings["category"]]]] = True
        scored[results.indices_where(lambda rows: (rows["kind"] != GAME) | (rows["at"] < first))] = False
        return Trial(pool, scored)

    @property
    def games(self) -> int:
        return int(self.scored.sum())

    def log_losses(self, rulebook: Rulebook) -> Array:
        """One for each game that is scored. It is NaN if these rules do not rate the game."""
        losses = np.full(len(self.scored), np.nan)
        for pairs in self._pool_under(rulebook).pairs():
            firsts, counts = runs(pairs["result"])
            sums = np.add.reduceat(_log_losses(*_predictions(pairs)).sum(axis=0), firsts)
            losses[pairs["result"][firsts]] = sums / (2 * counts)
        return losses[self.scored]

    def scores(self, rulebooks: Sequence[Rulebook], progress: Progress = silent) -> list[Score]:
        """One for each rulebook, all on the same games: those that every one of them rates."""
        if not self.games:
            raise NotFound("there are no rated games to score in that time")
        scores = []
        common = self.scored.copy()
        with ThreadPoolExecutor(_thread_count()) as threads:
            for done, found in enumerate(threads.map(self._score_or_rated, rulebooks), 1):
                if isinstance(found, Score):
                    scores.append(found)
                else:
                    common &= found
                progress("Replaying", done, len(rulebooks))
        return scores if len(scores) == len(rulebooks) else replace(self, scored=common).scores(rulebooks, progress)

    def gain(self, old: Rulebook, new: Rulebook) -> tuple[float, float | None]:
        """By how much the new rules have the lower log loss, and the standard error of that, paired game by game."""
        gains = self.log_losses(old) - self.log_losses(new)
        gains = gains[~np.isnan(gains)]
        error = float(gains.std(ddof=1) / np.sqrt(len(gains))) if len(gains) > 1 else None
        return float(gains.mean()), error

    def _pool_under(self, rulebook: Rulebook) -> Pool:
        if rulebook.system.expect is None:
            cause = f"{rulebook.system.name} has no expected score, so it predicts nothing; name another system"
            raise Refused(Problem(cause, "system"))
        return self.pool.rated_by(rulebook)

    def _score_or_rated(self, rulebook: Rulebook) -> Score | Array:
        """The score, if these rules rate every game that is scored; or else which results they do rate."""
        rated = np.zeros(len(self.scored), bool)
        totals = np.zeros(4)
        bins = np.zeros((3, BINS))
        duels = []
        for pairs in self._pool_under(rulebook).pairs():
            rated[pairs["result"]] = True
            _, counts = runs(pairs["result"])
            duels.append(_picked(pairs, np.repeat(counts == 1, counts)))
            is_scored = self.scored[pairs["result"]]
            expected, scores = _predictions(_picked(pairs, is_scored))
            weights = np.repeat(0.5 / counts, counts)[is_scored]
            totals += [np.einsum("sp,p->", measure, weights) for measure in _measures(expected, scores)]
            bins += _tenths(expected.ravel(), scores.ravel())
        if not rated[self.scored].all():
            return rated
        log_loss, brier, decided, right_less_wrong = (totals / self.games).tolist()
        return Score(
            self.games,
            log_loss,
            brier,
            0.5 + right_less_wrong / decided / 2 if decided else None,
            float(abs(bins[1] - bins[2]).sum() / bins[0].sum()),
            self._three_way_log_loss(joined(duels)),
            np.array([bins[0], *(bins[1:] / np.maximum(bins[0], 1))]).T,
        )

    def _three_way_log_loss(self, duels: Array) -> float | None:
        """Of the chances of a win, a draw and a loss. `duels` are all the games of two sides, scored or not."""
        if not (scored := self.scored[duels["result"]]).any():
            return None
        expected, scores = duels["expected"].copy(), duels["score"].copy()
        rates = draw_rates_before(expected, scores)
        draw = draw_chance(expected, rates)
        chance = np.where(scores == 0.5, draw, abs(1 - scores - expected) - draw / 2)
        first_draws = np.flatnonzero((rates == 0) & (scores == 0.5))
        chance[first_draws] = 1 / (first_draws + 2)  # rare, but not impossible
        return float(-np.log(np.maximum(chance[scored], _SUREST)).mean())


class Split(NamedTuple):
    """A pool's games in two parts: those to learn from, and those that are held out to test what was learnt."""

    earlier: Trial
    later: Trial
    moment: int  # at which the later ones begin

    @staticmethod
    def at(snapshot: Snapshot, pool: Pool, moment: int) -> "Split":
        split = Split(Trial.of(snapshot, pool.until(moment - 1)), Trial.of(snapshot, pool, moment), moment)
        for trial, side in ((split.earlier, "before"), (split.later, "from")):
            if not trial.games:
                when = f"{side} {snapshot.time(moment):%Y-%m-%d %H:%M}"
                raise NotFound(f"there are no rated games {when}; tune needs both")
        return split

    @staticmethod
    def holding_out(snapshot: Snapshot, pool: Pool, share: float) -> "Split":
        """Games of one moment stay in one part, unless all are of one moment, as in a match between engines."""
        if not 0 < share < 1:
            raise Refused(Problem("must be a share between 0 and 1, such as 0.2", "holdout"))
        scored = Trial.of(snapshot, pool).scored
        moments = pool.timeline.results.column("at")[scored]
        if len(moments) < 2:
            raise NotFound("tune needs two rated games at least: earlier ones to learn from, and later ones to test")
        first_held = min(max(len(moments) - round(len(moments) * share), 1), len(moments) - 1)
        if moments[0] < moments[-1]:
            return Split.at(snapshot, pool, int(moments[max(first_held, moments.searchsorted(moments[0], "right"))]))
        is_held = scored.cumsum() > first_held
        return Split(Trial(pool, scored & ~is_held), Trial(pool, scored & is_held), int(moments[0]))


def _thread_count() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(cores, _MOST_THREADS)


def _predictions(pairs: Array) -> tuple[Array, Array]:
    """The expected scores and the scores, with a row for the first sides and a row for the second."""
    return np.array([pairs["expected"], pairs["expected_back"]]), np.array([pairs["score"], 1 - pairs["score"]])


def _picked(pairs: Array, wanted: Array) -> Array:
    return pairs if wanted.all() else pairs.take(np.flatnonzero(wanted))


def _log_losses(expected: Array, scores: Array) -> Array:
    """A draw counts as half a win and half a loss, so the true expected score is still the best one to give."""
    expected = expected.clip(_SUREST, 1 - _SUREST)
    losses: Array = -np.log(np.where(scores == 0.5, np.sqrt(expected * (1 - expected)), abs(1 - scores - expected)))
    return losses


def _measures(expected: Array, scores: Array) -> list[Array]:
    """For each prediction: its log loss, its Brier score, 1 if there was a winner, and ±1 if it was right or wrong."""
    won = np.sign(scores - 0.5)
    return [_log_losses(expected, scores), (expected - scores) ** 2, abs(won), won * np.sign(expected - 0.5)]


def _tenths(expected: Array, scores: Array) -> Array:
    """For each tenth of the expected score: how many predictions, their sum, and the sum of the scores."""
    tenths = np.minimum(expected * BINS, BINS - 1).astype(np.intp)
    return np.array([np.bincount(tenths, values, BINS) for values in (None, expected, scores)])
