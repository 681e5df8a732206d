"""Every rated seat of a pool, and how hard its game was.

A live rating absorbs the misconduct that it should expose. So strengths come from a hindsight fit to all the games, and
each game is then taken back out of them, so that no result is held against itself.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from ledger.queries.fair_play.signals.finding import Feeder, Finding, Signal, first_looked_at
from ledger.queries.hindsight.fitting import Fit, fit
from ledger.queries.hindsight.games import FittedGames
from projections.days import day_of, start_of
from projections.recorded.timeline import GAME, OPENING, PLAYED, side_numbers
from projections.records import Array, starts
from projections.state.ledger_state import LedgerState
from projections.views.ratings import NOBODY, NONE, Ratings

PER_POINT = math.log(10) / 400  # a gap in points, times this, is the log of the odds
DRIFT = 4.0  # of an honest player's strength: points, times the root of the days
NO_SIDE = -1
SUREST = 0.999  # no single result proves anything
_DAYS_A_STRENGTH = 60  # the fit gives a player one strength for so many days
_USUAL_SPREAD, _LEAST_SPREAD, _MOST_SPREAD = 250.0, 120.0, 450.0
_PLAYERS_FOR_A_SPREAD = 30  # the usual spread counts as much as this many players do
_SPREAD_FITS = 4
# The fit's prior is so many times as wide as the spread. Or players who are matched by rating come out too alike.
_WIDER_PRIOR = 1.2
_RESULTS_AT_A_TIME = 50_000


class Odds(NamedTuple):
    """For each seat, in logs of odds. A player of strength s wins with the chance expit(others + slope × s)."""

    others: Array
    slope: Array
    gap: Array  # the same at the player's own strength, as all other games give it
    fitted: Array  # the chance by the whole fit, this game included
    doubt: Array  # the variance that the player's own strength adds to the gap


@dataclass(frozen=True)
class Seats:
    """By player, and then in order of play. A player goes by their index in `person`."""

    # For each player:
    person: Array
    first: Array  # their first seat
    games: Array
    head_start: Array  # how far above the usual their rating began
    has_past: Array  # an opening, or results that are too old to be looked at
    # For each seat:
    player: Array
    posting: Array
    day: Array
    score: Array
    change: Array
    live_expected: Array
    side: Array  # in a game of two sides, 2 × its index among those, and 1 more for the second side; or NO_SIDE
    is_evidence: Array  # false for what a clearing covers, and for a player who is banned for cheating
    odds: Odds

    spread: float  # of the players' strengths

    @cached_property
    def evidence_games(self) -> Array:
        """For each player."""
        return np.bincount(self.player, self.is_evidence)

    def of(self, player: int) -> Array:
        return np.arange(self.first[player], self.first[player] + self.games[player])

    def finding(
        self, signal: Signal, surprise: float, seats: Array, expected: Array, feeders: tuple[Feeder, ...] = ()
    ) -> Finding:
        person = int(self.person[self.player[seats[0]]])
        return Finding(person, signal, float(surprise), self.posting[seats], self.score[seats], expected, feeders)

    def chances(self, seats: Array, strength: float) -> Array:
        """Of a player of this strength, in these seats."""
        chances: Array = expit(self.odds.others[seats] + self.odds.slope[seats] * strength)
        return chances.clip(1 - SUREST, SUREST)


class _Rated(NamedTuple):
    """What is needed of each rated seat, in order of play."""

    person: Array
    posting: Array
    day: Array
    score: Array
    side_score: Array  # as it was sent
    before: Array
    change: Array
    expected: Array
    side: Array
    part: Array  # how much of the player's strength counts in the gap between the sides
    neutral: Array
    is_evidence: Array


def seats_of(ratings: Ratings) -> Seats | None:
    """None if nothing has been rated."""
    rated, with_past = _rated(ratings)
    if not len(rated.person):
        return None
    person, firsts, player, games = np.unique(rated.person, return_index=True, return_inverse=True, return_counts=True)
    head_start = rated.before - np.median(rated.before[firsts])
    odds, spread = _all_odds(rated, player, head_start, getattr(ratings.rules, "advantage", 0))
    order = np.argsort(player, kind="stable")
    return Seats(
        person=person,
        first=starts(games),
        games=games,
        head_start=head_start[firsts],
        has_past=np.isin(person, with_past),
        player=player[order],
        posting=rated.posting[order],
        day=rated.day[order],
        score=rated.score[order],
        change=rated.change[order],
        live_expected=rated.expected[order],
        side=rated.side[order],
        is_evidence=rated.is_evidence[order],
        odds=Odds(*(column[order] for column in odds)),
        spread=spread,
    )


def _rated(ratings: Ratings) -> tuple[_Rated, Array]:
    """Also the persons who have a past. Whole rows are large, so they are read some at a time."""
    parts, with_past = [], []
    first = first_looked_at(ratings)
    first_seat = ratings.pool.timeline.first_seat(first)
    sides_so_far = 0
    verdicts = ratings.snapshot.state.verdicts
    cheaters = [closed for closed in verdicts.closed.tolist() if verdicts.governing(closed)]
    clearings = _Clearings(ratings.snapshot.state)
    for start in range(first, max(ratings.result_count, first + 1), _RESULTS_AT_A_TIME):
        stop = min(start + _RESULTS_AT_A_TIME, ratings.result_count)
        (results, recorded) = ratings.pool.timeline.slice(start, stop)
        postings = ratings.postings(start, stop)
        result = np.repeat(np.arange(len(results)), results["count"])
        team = starts(results["count"])[result] + side_numbers(recorded, results["count"]) - 1
        # Luck grows with the root of a side's size, so that is how much less each member matters.
        part = recorded["share"] / np.sqrt(np.bincount(team, recorded["share"] ** 2))[team]
        is_rated = postings["player"] != NOBODY
        follows_older = (postings["previous"] != NONE) & (postings["previous"] < first_seat)
        with_past.append(postings["player"][is_rated & (follows_older | (results["kind"] == OPENING)[result])])
        own = np.flatnonzero(is_rated & np.isin(results["kind"], PLAYED)[result])
        result, person, before = result[own], postings["player"][own], postings["before"][own]
        side = _sides(result, team[own], results["kind"] == GAME)
        are_cleared = clearings.cover(recorded["player"][own], results["at"][result], results["position"][result])
        parts.append(
            _Rated(
                person=person,
                posting=own + ratings.pool.timeline.first_seat(start),
                day=results["day"][result],
                score=postings["score"][own],
                side_score=recorded["score"][own],
                before=before,
                change=postings["rating"][own] - before,
                expected=postings["expected"][own].clip(1 - SUREST, SUREST),
                side=np.where(side == NO_SIDE, NO_SIDE, side + sides_so_far),
                part=part[own],
                neutral=results["neutral"][result],
                is_evidence=~are_cleared & ~np.isin(person, cheaters),
            )
        )
        sides_so_far += int(side.max(initial=NO_SIDE)) + 1
    return _Rated(*map(np.concatenate, zip(*parts, strict=True))), np.concatenate(with_past)


def _all_odds(rated: _Rated, player: Array, head_start: Array, advantage: float) -> tuple[Odds, float]:
    """Also the spread. In races and tournaments, the pool's own ratings say how strong the others were."""
    fitted = []
    spread = _USUAL_SPREAD
    duel = np.flatnonzero(rated.side != NO_SIDE)
    duel = duel[np.argsort(rated.side[duel], kind="stable")]
    if len(duel):
        duels = _duels(rated.side[duel], player[duel], rated.part[duel], rated.side_score[duel], rated.day[duel])
        spread = _spread(duels)
        fitted = list(_odds(duels, spread, advantage * ~rated.neutral[duel]))
    gap = logit(rated.expected)
    odds = Odds(
        gap - PER_POINT * head_start, np.full(len(gap), PER_POINT), gap, rated.expected.copy(), np.zeros(len(gap))
    )
    for column, of_duels in zip(odds, fitted, strict=False):
        column[duel] = of_duels
    return odds, spread


class _Clearings:
    """When each account was last cleared, by its number."""

    def __init__(self, state: LedgerState) -> None:
        self._position, self._moment, self._midnight = np.full((3, len(state.players) + 1), np.iinfo(np.int64).min)
        for account, clearing in state.verdicts.clearings.items():
            repairs = [each for each in state.decisions.repairs if each.first <= clearing.position < each.position]
            moment = min(each.recorded for each in (clearing, *repairs))  # the clock may have been ahead
            self._position[account] = clearing.position
            self._moment[account] = moment
            self._midnight[account] = start_of(day_of(moment, state.zone), state.zone)

    def cover(self, accounts: Array, moments: Array, positions: Array) -> Array:
        """A game with a bare date is at the start of its day. On the day of a clearing, it goes by its position."""
        is_later = (moments >= self._moment[accounts]) | (moments == self._midnight[accounts])
        are_covered: Array = ~(is_later & (positions > self._position[accounts]))
        return are_covered


def _sides(result: Array, team: Array, is_game: Array) -> Array:
    """The `side` of each rated seat. A team's number is unique in the pool, and rises with its result."""
    _, firsts, team_of = np.unique(team, return_index=True, return_inverse=True)
    result_of = result[firsts]
    is_in_duel = (np.bincount(result_of)[result_of] == 2) & is_game[result_of]
    sides: Array = np.where(is_in_duel, np.cumsum(is_in_duel) - 1, NO_SIDE)[team_of]
    return sides


def _duels(side: Array, player: Array, part: Array, score: Array, day: Array) -> FittedGames:
    """From seats in order of side."""
    members = np.bincount(side)
    leaders = starts(members)
    count = len(members) // 2
    days = day[leaders[::2]] // _DAYS_A_STRENGTH * _DAYS_A_STRENGTH
    return FittedGames(
        days, np.ones(count), np.ones(count, bool), np.full(count, 2), score[leaders], members, player, part
    )


def _spread(duels: FittedGames) -> float:
    """How widely this pool's strengths lie, by MacKay's updates. A few far outliers do not widen it."""
    spread = _USUAL_SPREAD
    timeless = duels._replace(day=np.zeros_like(duels.day))
    for _ in range(_SPREAD_FITS):
        fitted = fit(timeless, DRIFT, spread)
        squares = np.minimum(fitted.strength**2, (2.5 * spread) ** 2).sum() + _PLAYERS_FOR_A_SPREAD * _USUAL_SPREAD**2
        measured = (1 - fitted.variance / spread**2).sum() + _PLAYERS_FOR_A_SPREAD
        spread = min(max(math.sqrt(squares / measured), _LEAST_SPREAD), _MOST_SPREAD)
    return spread


def _odds(duels: FittedGames, spread: float, advantage: Array) -> Odds:
    """For each member of the duels. A game is taken out of a strength by one step of Newton's method."""
    side = np.repeat(np.arange(len(duels.members)), duels.members)
    game, sign = side // 2, 1 - 2 * (side % 2)
    fitted = fit(duels, DRIFT, min(_WIDER_PRIOR * spread, _MOST_SPREAD))
    own = _strength_indices(fitted, duels.person, duels.day[game])
    slope = PER_POINT * duels.part
    strength = slope * fitted.strength[own]
    gap = sign * np.bincount(game, sign * strength)[game]
    chance = expit(gap)
    surplus = (np.sign(duels.score[side] - duels.score[side ^ 1]) + 1) / 2 - chance

    doubt = slope**2 * fitted.variance[own]
    without_game = doubt / np.maximum(1 - doubt * chance * (1 - chance), 0.1)
    of_others = np.bincount(game, without_game)[game] - without_game
    others = gap - strength - of_others * surplus + sign * PER_POINT * advantage
    sureness = 1 / np.sqrt(1 + math.pi / 8 * of_others)  # doubt about the others brings a chance nearer to even
    return Odds(sureness * others, sureness * slope, others + strength - without_game * surplus, chance, doubt)


def _strength_indices(fitted: Fit, players: Array, days: Array) -> Array:
    """Which of the fit's strengths each of these players has on each of these days."""
    earliest = int(days.min())
    span = int(days.max()) - earliest + 1
    owners = np.repeat(fitted.person, fitted.last - fitted.first + 1)
    indices: Array = (owners * span + fitted.day - earliest).searchsorted(players * span + days - earliest)
    return indices
