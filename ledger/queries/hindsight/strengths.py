"""A fit as people read it: ratings round 1500 or round an anchor, with their intervals."""

import math
from collections.abc import Mapping

import numpy as np
from scipy.special import ndtr

from ledger.queries.frames import pl
from ledger.queries.hindsight.fitting import Fit
from projections.records import Array, find

MEAN = 1500.0
_ERRORS = 1.96  # either side, for 95%
_DECIMALS = 3  # far finer than the fit, and coarse enough that players with the same record are level


class Strengths:
    """A player goes by their index in the fit, and so does a strength."""

    def __init__(self, fit: Fit, anchors: Mapping[int, float]) -> None:
        """`anchors` has a rating for at most one player of each group."""
        self.fit = fit
        self.player_of = np.repeat(np.arange(len(fit.person)), fit.last - fit.first + 1)
        self._anchors = anchors
        shifts = np.full(fit.group.max() + 1, MEAN)
        for player, rating in anchors.items():
            shifts[fit.group[player]] = rating - fit.strength[fit.last[player]]
        self.ratings = (fit.strength + shifts[fit.group][self.player_of]).round(_DECIMALS)

    def peaks(self) -> Array:
        """Each player's highest strength, and the first of several."""
        highest = np.flatnonzero(self.ratings == np.maximum.reduceat(self.ratings, self.fit.first)[self.player_of])
        return highest[highest.searchsorted(self.fit.first)]

    def frame(self, strengths: Array) -> "pl.DataFrame":
        """A row for each of these strengths. Its `player` is the person's number."""
        players = self.player_of[strengths]
        ratings = self.ratings[strengths]
        reach = _ERRORS * np.sqrt(self._variances()[strengths])
        columns = {
            "player": self.fit.person[players],
            "rating": ratings,
            "low": (ratings - reach).round(_DECIMALS),
            "high": (ratings + reach).round(_DECIMALS),
            "games": self.fit.games[players],
            "date": pl.Series(self.fit.day[strengths]).cast(pl.Date),
            "group": self.fit.group[players] + 1,
        }
        return pl.DataFrame(columns)

    def ahead(self, persons: Array) -> "pl.Series":
        """The chance that each is stronger than the next, where a player has one strength. Null across groups."""
        fit = self.fit
        players = find(persons, fit.person)[1]
        one, other = players[:-1], players[1:]
        if fit.covariance is None:
            variances = fit.variance[one] + fit.variance[other]
        else:
            variances = fit.covariance[one, one] + fit.covariance[other, other] - 2 * fit.covariance[one, other]
        chances = np.full(len(players), math.nan)
        gaps = (fit.strength[one] - fit.strength[other]) / np.sqrt(variances)
        chances[:-1] = np.where(fit.group[one] == fit.group[other], ndtr(gaps), math.nan)
        return pl.Series("ahead", chances, nan_to_null=True)

    def _variances(self) -> Array:
        """Where they are exact, of the difference from the group's anchor, or else from its mean."""
        covariance = self.fit.covariance
        groups = self.fit.group
        if covariance is None:
            return self.fit.variance
        weights = 1 / np.bincount(groups)[groups]  # of each player, in the level of their group
        for player in self._anchors:
            weights[groups == groups[player]] = 0.0
            weights[player] = 1.0
        with_level = np.where(groups[:, None] == groups, covariance, 0.0) @ weights
        of_level = np.bincount(groups, weights * with_level)[groups]
        variances: Array = np.maximum(covariance.diagonal() - 2 * with_level + of_level, 0.0)
        return variances
