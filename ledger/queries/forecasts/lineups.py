"""Games that have not been played, as columns: who would be on which side."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from projections.engine.forecasting import Forecaster
from projections.events import Game
from projections.recorded.timeline import GAMES, games_from
from projections.records import Array, spans, starts
from projections.systems.base import System

Sides = Sequence[Sequence[int] | Array]
# The performances at which a field is compared, in deviations above the favourite's strength.
_PERFORMANCES = np.linspace(-5, 7, 49)


class Outlook(NamedTuple):
    """Each has a value for each side."""

    expected: Array  # its mean expected score against the others of its game
    first_chance: Array  # its chance of finishing first; two sides share the chance of a draw equally


class Lineups(NamedTuple):
    seats: Array  # each seat's player, as an index among some members, side by side and game by game
    sizes: Array  # how many seats each side has
    counts: Array  # how many sides each game has
    games: Array  # a RESULT for each game, with its terms, such as `neutral`

    @staticmethod
    def of(sides: Sides, terms: Game) -> "Lineups":
        """One game."""
        sizes = np.array([len(side) for side in sides])
        return Lineups.of_many(np.concatenate(sides), sizes, np.array([len(sides)]), [terms], np.array([0]))

    @staticmethod
    def of_many(seats: Array, sizes: Array, counts: Array, terms: Sequence[Game], terms_of: Array) -> "Lineups":
        """`terms` are games whose players are ignored. `terms_of` has each game's index among them."""
        games = games_from(*GAMES.of_events(terms)).rows.take(terms_of)
        games["neutral"] |= counts > 2  # only the first of two sides has an advantage
        return Lineups(seats, sizes, counts, games)

    def first_fault(self, system: System, identities: Array, names: Sequence[str]) -> tuple[int, str] | None:
        """A game that the system could not rate, and why. Members with the same identity are one person."""
        players = np.add.reduceat(self.sizes, starts(self.counts))
        if not system.rates_teams and (has_teams := players > self.counts).any():
            return int(has_teams.argmax()), f"{system.name} rates no teams, so each side must be one player"
        if (is_crowded := players > system.max_seats).any():
            return int(is_crowded.argmax()), f"a game in {system.name} has at most {system.max_seats:,} players"
        games = np.repeat(np.arange(len(players)), players)
        persons = identities[self.seats]
        order = np.lexsort((persons, games))
        if len(twice := np.flatnonzero((np.diff(games) == 0) & (np.diff(persons[order]) == 0))):
            one, other = (names[member] for member in self.seats[order[twice[0] : twice[0] + 2]])
            cause = f"{one!r} is named twice" if one == other else f"{one!r} and {other!r} are the same player"
            return int(games[twice[0]]), cause
        return None

    def outlook(self, forecaster: Forecaster, members: Array) -> Outlook:
        sides = forecaster.sides(members.take(self.seats), self.sizes)
        indices = np.arange(len(sides))
        game_of = np.repeat(np.arange(len(self.counts)), self.counts)
        later = np.cumsum(self.counts)[game_of] - indices - 1  # how many sides of its game follow each
        firsts = np.repeat(indices, later)
        seconds = spans(indices + 1, later)
        scores = forecaster.expected(sides, firsts, seconds, self.games, game_of[firsts])
        totals = np.bincount(firsts, scores[:, 0], len(sides)) + np.bincount(seconds, scores[:, 1], len(sides))
        expected = totals / (self.counts[game_of] - 1)

        first_chance = expected.copy()
        if len(racing := np.flatnonzero(self.counts[game_of] > 2)):
            favourites = np.lexsort((-expected, game_of))[starts(self.counts)][game_of[racing]]
            scores = forecaster.expected(sides, racing, favourites, self.games, game_of[racing])
            against_favourite = scores[:, 0] / scores.sum(axis=1)
            first_chance[racing] = _chances_of_the_best_performance(against_favourite, self.counts[self.counts > 2])
        # In Glicko-2, two sides' expected scores need not add up to 1.
        return Outlook(expected, first_chance / np.bincount(game_of, first_chance)[game_of])


def _chances_of_the_best_performance(against_favourite: Array, counts: Array) -> Array:
    """Thurstone's model (1927): each side's performance is normal round its strength, and the best one wins.

    A side's strength is that which gives it this expected score against its game's favourite. The answer is in
    proportion to the chances. It is an integral over the winning performance, taken as a sum.
    """
    from scipy.special import log_ndtr, ndtri

    strengths = np.sqrt(2) * ndtri(against_favourite.clip(1e-15, 1 - 1e-15))
    chances = np.zeros(len(strengths))
    for performance in _PERFORMANCES:
        lead = performance - strengths
        stays_below = log_ndtr(lead)
        others_stay_below = np.repeat(np.add.reduceat(stays_below, starts(counts)), counts) - stays_below
        chances += np.exp(others_stay_below - lead * lead / 2)
    return chances
