"""Hindsight straight from its definition, with dense matrices and plain loops. It shares no code with the product."""

import math
from datetime import date
from itertools import combinations, pairwise

import numpy as np

POINT = math.log(10) / 400


def _sides(game):
    sides = {}
    for seat in game["players"]:
        sides.setdefault(seat.get("team") or seat["id"], []).append(seat)
    return [side for side in sides.values() if not all(seat.get("computer") for seat in side)]


class DenseFit:
    """Of games as they are sent. A strength goes by (player, day), and with no drift the day is None."""

    def __init__(self, games, drift=4, spread=400):
        def key(game, seat):
            return seat["id"], date.fromisoformat(game["at"]) if drift else None

        games = [game for game in games if len(_sides(game)) > 1]
        self.keys = sorted({key(game, seat) for game in games for seat in game["players"] if not seat.get("computer")})
        unit = dict(zip([*self.keys, "advantage"], np.eye(len(self.keys) + 1), strict=True))

        prior = np.outer(unit["advantage"], unit["advantage"]) / 100**2
        for earlier, later in pairwise([(None, None), *self.keys]):
            if earlier[0] == later[0]:
                step = unit[later] - unit[earlier]
                prior += np.outer(step, step) / (drift**2 * (later[1] - earlier[1]).days)
            else:
                prior += np.outer(unit[later], unit[later]) / spread**2

        def strength(game, side):
            own = sum(seat.get("share", 1) * unit[key(game, seat)] for seat in side if not seat.get("computer"))
            return own / sum(seat.get("share", 1) for seat in side)

        pairs = []
        for game in games:
            sides = _sides(game)
            for one, other in combinations(sides, 2):
                score = (1 + np.sign(one[0]["score"] - other[0]["score"])) / 2
                gap = strength(game, one) - strength(game, other)
                if len(sides) == 2 and not game.get("neutral"):
                    gap = gap + unit["advantage"]
                if len(sides) == 2 or score != 0.5:
                    pairs.append((gap * POINT, score, game.get("weight", 1) / (len(sides) - 1)))
        gaps, scores, weights = map(np.array, zip(*pairs, strict=True))

        x = np.zeros(len(prior))
        for _ in range(60):
            expected = 1 / (1 + np.exp(-gaps @ x))
            curvature = gaps.T * (weights * expected * (1 - expected)) @ gaps
            x += np.linalg.solve(curvature + prior, gaps.T @ (weights * (scores - expected)) - prior @ x) / 2
        draws = weights[scores == 0.5].sum()
        self.curvature = prior + curvature / max(0.1, 1 - draws / 4 / (1 + (weights * expected * (1 - expected)).sum()))
        self.ratings = dict(zip(self.keys, 1500 + x[:-1], strict=True))
        self.advantage = x[-1]

    def curve(self, player):
        """Each day, with its rating and its error while everyone else is held fixed."""
        own = [index for index, key in enumerate(self.keys) if key[0] == player]
        errors = np.sqrt(np.diag(np.linalg.inv(self.curvature[np.ix_(own, own)])))
        return [(self.keys[i][1], self.ratings[self.keys[i]], error) for i, error in zip(own, errors, strict=True)]

    def error_of(self, player, others):
        """The exact error of a constant strength, less the mean of some others."""
        contrast = np.array([(name == player) - (name in others) / len(others) for name, _ in self.keys] + [0])
        return math.sqrt(contrast @ np.linalg.solve(self.curvature, contrast))
