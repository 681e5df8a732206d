"""Stretches of a player's games that do not fit their other games: too good, all lost, or too good from the start.

An honest player's strength is unknown, and wanders. A hidden Markov model follows its whole distribution on a grid,
once backward and once forward. That gives the odds of every stretch against all the games before and after it.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ledger.queries.fair_play.signals.finding import FLOOR_FALL, FLOOR_RUN, MIN_GAMES, THROWN, Finding
from ledger.queries.fair_play.signals.seats import DRIFT, PER_POINT, SUREST, Seats
from projections.records import Array, spans, starts

HELP = (400, 800)  # in points: what misconduct may add to a strength
FAR_ABOVE = (3.0, 6.0)  # in spreads above the mean: where a strong player's new account lies
FIRST_GAMES = 100  # those of a new account that are shown
_FEWEST_LATE = 0.1  # the share of the players who are taken to have joined late, at least
_MAY_BE_TALENT = 0.5  # a pool's best honest players also start far above it, so such a start counts only so much
_HAS_ENDED = 0.1  # a stretch that is over had its choice of ends, and counts only so much
_LEAST_PART = 0.1  # that a player is taken to have in their side's result
_DRIFT_A_GAME = 3.0  # in points, beside that of the days
_PACES = (0.5, 1.0, 2.0)  # how many times as fast as is usual a pool's strengths may wander
_DOUBT_OF_A_PACE = 2.0  # what each doubling or halving must add to the log-likelihood
_MOST_SAY = 2.0  # the most that one player counts against a pace
_JUMP = 70.0  # a strength wanders by occasional jumps of about this size
_MOST_JUMPS = 16  # between two games
_GRID = np.arange(-1500.0, 2401.0, 60.0)
_SEATS_AT_A_TIME = 50_000
_MOST_ODDS = 1e200
_HONEST, _THROWING, _HELPED = 0, 1, slice(2, None)  # the layers of the forward pass


def _normal(means: Array, deviation: float) -> Array:
    """A row for each mean: its distribution on the grid."""
    densities = np.exp(-0.5 * ((_GRID - means.clip(_GRID[0], _GRID[-1])[:, None]) / deviation) ** 2)
    shares: Array = densities / densities.sum(axis=1, keepdims=True)
    return shares


_AFTER_A_JUMP = _normal(_GRID, _JUMP)


class _Endings(NamedTuple):
    """For each seat, the odds against luck of a stretch that ends there, and the strength that the other games give."""

    helped: Array
    strength_if_helped: Array
    thrown: Array  # of the whole run of losses up to it
    strength_if_thrown: Array


def stretches(seats: Seats, threshold: float) -> Iterator[Finding]:
    endings = _Endings(*np.zeros((4, len(seats.score))))
    far_above = np.zeros(len(seats.games))
    players = np.flatnonzero(seats.evidence_games >= MIN_GAMES)
    players = players[np.argsort(-seats.games[players], kind="stable")]
    if not len(players):
        return
    pace = _pace(seats, players)
    for some in np.split(players, np.flatnonzero(np.diff(starts(seats.games[players]) // _SEATS_AT_A_TIME)) + 1):
        careers = _Careers(seats, some)
        careers.backward(pace)
        far_above[some] = careers.far_above()
        careers.forward(endings)
    yield from _helped(seats, endings, threshold)
    yield from _new_accounts(seats, far_above, threshold)
    yield from _losing_runs(seats, endings, threshold)


def _pace(seats: Seats, players: Array) -> float:
    """The one that fits a sample of these players best. No one has much say, or the cheaters would set the pace."""
    careers = _Careers(seats, players[:: seats.games[players].sum() // _SEATS_AT_A_TIME + 1])
    fits = np.array([careers.backward(pace) for pace in _PACES])
    votes = (fits - fits.max(axis=0)).clip(min=-_MOST_SAY).sum(axis=1)
    return _PACES[int(np.argmax(votes - _DOUBT_OF_A_PACE * abs(np.log2(_PACES))))]


class _Careers:
    """Some players, those with the most games first. All take their first game together, then their second."""

    def __init__(self, seats: Seats, players: Array) -> None:
        self.seats = seats
        self.players = players
        games = seats.games[players]
        own = spans(seats.first[players], games)
        turns = own - np.repeat(seats.first[players], games)
        self.own = own = own[np.argsort(turns, kind="stable")]
        sizes = np.bincount(turns)
        self.turns = [slice(start, start + size) for start, size in zip(starts(sizes), sizes, strict=True)]
        days = seats.day[own] - seats.day[own - 1]  # since the game before. A first game's is never read
        self.usual_jumps = (DRIFT**2 * days + _DRIFT_A_GAME**2) / _JUMP**2
        self.jumps = self.usual_jumps
        self.prior = _normal(seats.head_start[players], seats.spread)
        self.likelihood = self._likelihood(0)
        self.later = np.ones(self.likelihood.shape)  # of each player's later games, up to a factor

    def _likelihood(self, help: float) -> Array:
        """Of each seat's result, at each strength. A draw is half a win and half a loss."""
        odds = self.seats.odds
        score = self.seats.score[self.own]
        sign = np.where(score == 0, -1.0, 1.0)
        gaps = (sign * odds.others[self.own])[:, None] + np.outer(sign * odds.slope[self.own], _GRID + help)
        likelihood: Array = (1 / (1 + np.exp(-gaps.astype(np.float32)))).clip(1 - SUREST, SUREST)
        partial = np.flatnonzero(score % 1)
        chances = likelihood[partial]
        scores = score[partial, None]
        likelihood[partial] = chances**scores * (1 - chances) ** (1 - scores)
        return likelihood

    def backward(self, pace: float) -> Array:
        """Fills in `jumps` and `later`. Returns the log-likelihood of each player's games, if they are honest."""
        self.jumps = (pace**2 * self.usual_jumps).clip(0, _MOST_JUMPS)
        totals = np.zeros(len(self.players))
        for turn, next_turn in zip(self.turns[-2::-1], self.turns[:0:-1], strict=True):
            later = self.likelihood[next_turn] * self.later[next_turn]
            factors = later.sum(axis=1, keepdims=True)
            totals[: len(later)] += np.log(factors[:, 0])
            self.later[turn][: len(later)] = _wandered(later / factors, self.jumps[next_turn], _AFTER_A_JUMP.T)
        first = self.turns[0]
        totals += np.log((self.prior * self.likelihood[first] * self.later[first]).sum(axis=1))
        return totals

    def far_above(self) -> Array:
        """Each player's odds of having begun far above the field."""
        whole = self.likelihood[self.turns[0]] * self.later[self.turns[0]]
        low, high = (max(spreads * self.seats.spread, least) for spreads, least in zip(FAR_ABOVE, HELP, strict=True))
        odds: Array = whole[:, (low <= _GRID) & (high >= _GRID)].mean(axis=1) / (whole * self.prior).sum(axis=1)
        return odds

    def forward(self, endings: _Endings) -> None:
        seats, own = self.seats, self.own
        player = seats.player[own]
        helped = np.stack([self._likelihood(help) for help in HELP], axis=1)
        # Help is as likely to begin at any game, once there is something to hold it against.
        has_baseline = (own - seats.first[player] >= MIN_GAMES) | seats.has_past[player]
        is_evidence = seats.is_evidence[own]
        begins = (is_evidence & has_baseline) / seats.evidence_games[player]
        part = (seats.odds.slope[own] / PER_POINT).clip(min=_LEAST_PART)
        thrown = THROWN ** (1 / part)  # one member of a team cannot lose as surely
        is_lost = _are_lost(seats)
        continues_run = is_lost[own] & is_lost[own - 1] & (own > seats.first[player])
        found = np.zeros((len(own), 2 + len(HELP), 2))
        moments = np.column_stack([np.ones(len(_GRID)), _GRID])

        layers = np.zeros((len(self.players), 2 + len(HELP), len(_GRID)))
        layers[:, _HONEST] = self.prior
        for number, turn in enumerate(self.turns):
            if number:
                layers = _wandered(layers[: turn.stop - turn.start], self.jumps[turn], _AFTER_A_JUMP)
            honest = layers[:, _HONEST]
            layers[:, _THROWING] = np.where(continues_run[turn, None], layers[:, _THROWING], honest)
            layers[:, _THROWING] *= thrown[turn, None]
            layers[:, _HELPED] *= is_evidence[turn, None, None]
            layers[:, _HELPED] += (begins[turn, None] * honest)[:, None]
            layers[:, _HELPED] *= helped[turn]
            honest *= self.likelihood[turn]
            layers /= honest.sum(axis=1)[:, None, None]
            np.minimum(layers, _MOST_ODDS, out=layers)
            found[turn] = (layers * self.later[turn, None]) @ moments

        by_luck = found[:, _HONEST, 0]
        with_help = found[:, _HELPED].sum(axis=1)
        throwing = found[:, _THROWING]
        is_latest = own == seats.first[player] + seats.games[player] - 1
        endings.helped[own] = np.where(is_latest, 1.0, _HAS_ENDED) * with_help[:, 0] / by_luck
        endings.strength_if_helped[own] = with_help[:, 1] / np.maximum(with_help[:, 0], 1 / _MOST_ODDS)
        endings.thrown[own] = throwing[:, 0] / by_luck
        endings.strength_if_thrown[own] = throwing[:, 1] / throwing[:, 0]


def _wandered(rows: Array, jumps: Array, after_a_jump: Array) -> Array:
    """Changes the rows in place. Each takes so many jumps, the last of them only with the chance that is left."""
    jumps = jumps.reshape(-1, *[1] * (rows.ndim - 1))
    for taken in range(int(np.ceil(jumps.max()))):
        some = np.flatnonzero(jumps > taken) if taken else slice(None)
        before = rows[some]
        jumped = (before.reshape(-1, len(_GRID)) @ after_a_jump).reshape(before.shape)
        chance = np.minimum(jumps[some] - taken, 1)
        rows[some] = (1 - chance) * before + chance * jumped
    return rows


def _are_lost(seats: Seats) -> Array:
    are_lost: Array = (seats.score == 0) & seats.is_evidence
    return are_lost


def _powers_of_ten(odds: Array) -> Array:
    powers: Array = np.log10(np.maximum(odds, 1 / _MOST_ODDS))
    return powers


def _helped(seats: Seats, endings: _Endings, threshold: float) -> Iterator[Finding]:
    surprises = _powers_of_ten(np.maximum.reduceat(endings.helped, seats.first))
    for player in np.flatnonzero(surprises >= threshold).tolist():
        own = seats.of(player)
        own = own[seats.is_evidence[own]]
        if len(own) < MIN_GAMES:
            continue
        strength = endings.strength_if_helped[own[endings.helped[own].argmax()]]
        honest = seats.chances(own, strength)
        score = seats.score[own]
        supports = [support(score, seats.chances(own, strength + help), honest) for help in HELP]
        _, start, stop = max(map(_best_stretch, supports))
        if stop - start >= MIN_GAMES:
            yield seats.finding("above_expectation", surprises[player], own[start:stop], honest[start:stop])


def support(score: Array, chance: Array, expected: Array) -> Array:
    """The powers of ten by which each result is likelier with this chance of winning than with the expected score."""
    powers: Array = score * np.log10(chance / expected) + (1 - score) * np.log10((1 - chance) / (1 - expected))
    return powers


def _best_stretch(values: Array) -> tuple[float, int, int]:
    """The sum, the start and the stop of the consecutive values that have the highest sum."""
    totals = np.append(0.0, np.cumsum(values))
    rises = totals - np.minimum.accumulate(totals)
    stop = int(rises.argmax())
    return float(rises[stop]), int(totals[: stop + 1].argmin()), stop


def _new_accounts(seats: Seats, far_above: Array, threshold: float) -> Iterator[Finding]:
    """Where few players have joined as late, there were few chances for an honest one to be so strong."""
    joined = seats.posting[seats.first]
    as_late = 1 - np.sort(joined).searchsorted(joined // 2) / len(joined)
    surprises = _powers_of_ten(_MAY_BE_TALENT * far_above / np.maximum(as_late, _FEWEST_LATE))
    is_new = ~seats.has_past & seats.is_evidence[seats.first] & (seats.games >= MIN_GAMES)
    for player in np.flatnonzero(is_new & (surprises >= threshold)).tolist():
        own = seats.of(player)[:FIRST_GAMES]
        own = own[seats.is_evidence[own]]
        yield seats.finding("new_account", surprises[player], own, seats.chances(own, 0.0))


def _runs_of_losses(seats: Seats) -> tuple[Array, Array]:
    """The first and the last seat of every run of losses."""
    is_lost = _are_lost(seats)
    goes_on = is_lost[1:] & is_lost[:-1] & (seats.player[1:] == seats.player[:-1])
    return np.flatnonzero(is_lost & ~np.append(False, goes_on)), np.flatnonzero(is_lost & ~np.append(goes_on, False))


def _losing_runs(seats: Seats, endings: _Endings, threshold: float) -> Iterator[Finding]:
    """Long runs that cost much are given even if they are no surprise, since they may end at a floor."""
    firsts, lasts = _runs_of_losses(seats)
    # A run can begin after any game that was not lost, and each is a chance to be unlucky.
    chances = np.bincount(seats.player, seats.is_evidence & (seats.score > 0)) + 1
    surprises = _powers_of_ten(endings.thrown[lasts] / chances[seats.player[firsts]])
    lengths = lasts - firsts + 1
    changes = np.append(0.0, np.cumsum(seats.change))
    is_deep = (lengths >= FLOOR_RUN) & (changes[lasts + 1] - changes[firsts] <= -FLOOR_FALL)
    for run in np.flatnonzero((lengths >= MIN_GAMES) & ((surprises >= threshold) | is_deep)):
        own = np.arange(firsts[run], lasts[run] + 1)
        expected = seats.chances(own, endings.strength_if_thrown[lasts[run]])
        yield seats.finding("losing_run", surprises[run], own, expected)
