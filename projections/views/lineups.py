"""Games that have not been played, as columns: who would be on which side."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from projections.engine.forecasting import Forecaster
from projections.records import Array, spans, starts
from projections.systems.base import System

Sides = Sequence[Sequence[int]]


class Lineups(NamedTuple):
    seats: Array  # each seat's player, as an index among some members, side by side and game by game
    sizes: Array  # how many seats each side has
    counts: Array  # how many sides each game has
    neutral: Array  # for each game

    @staticmethod
    def of(sides: Sides, neutral: bool) -> "Lineups":
        """One game."""
        sizes = np.array([len(side) for side in sides])
        return Lineups(np.concatenate(sides), sizes, np.array([len(sides)]), np.array([neutral]))

    def first_fault(self, system: System, identities: Array, names: Sequence[str]) -> tuple[int, str] | None:
        """A game that the system could not rate, and why. Members with the same identity are one person."""
        players = np.add.reduceat(self.sizes, starts(self.counts))
        if not system.rates_teams and (has_teams := players > self.counts).any():
            return int(has_teams.argmax()), f"{system.name} rates no teams, so each side must be one player"
        if (is_crowded := players > system.max_seats).any():
            return int(is_crowded.argmax()), f"a game in {system.name} has at most {system.max_seats:,} players"
        games, persons = np.repeat(np.arange(len(players)), players), identities[self.seats]
        order = np.lexsort((persons, games))
        if len(twice := np.flatnonzero((np.diff(games) == 0) & (np.diff(persons[order]) == 0))):
            one, other = (names[member] for member in self.seats[order[twice[0] : twice[0] + 2]])
            cause = f"{one!r} is named twice" if one == other else f"{one!r} and {other!r} are the same player"
            return int(games[twice[0]]), cause
        return None

    def expected(self, forecaster: Forecaster, members: Array) -> Array:
        """Each side's mean expected score against the others of its game."""
        sides, counts = forecaster.sides(members.take(self.seats), self.sizes), self.counts
        indices = np.arange(len(sides))
        later = np.repeat(np.cumsum(counts), counts) - indices - 1  # how many sides of its game follow each
        firsts, seconds = np.repeat(indices, later), spans(indices + 1, later)
        scores = forecaster.expected(sides, firsts, seconds, np.repeat(self.neutral | (counts > 2), counts)[firsts])
        totals = np.bincount(firsts, scores[:, 0], len(sides)) + np.bincount(seconds, scores[:, 1], len(sides))
        means: Array = totals / np.repeat(counts - 1, counts)
        return means
