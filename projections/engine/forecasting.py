"""Expected scores of pairs of sides: those that met in a replay, and any that might meet.

Both come from the system's own `weigh` and `expect`, so a forecast is what the replay loop would expect of that game.
"""

import math
from collections.abc import Callable

import numpy as np

from projections.engine.compiling import compiled, compiled_for, compiled_loop
from projections.engine.contexts import NO_CONTEXT
from projections.engine.system import SIDE, Rules, System, Table, outcome
from projections.recorded.timeline import RESULT
from projections.records import Array, Record, record_type

# `expected` and `score` are the first side's. In Glicko-2 the second side's expected score is not just the rest of 1.
PAIR = record_type([("result", "i8"), ("expected", "f8"), ("expected_back", "f8"), ("score", "f8")])
MEMBER = record_type([("rating", "f8"), ("deviation", "f8"), ("share", "f8")])
_MEETING = record_type([("first", "i8"), ("second", "i8"), ("game", "i8")])


def note_pairs_in(system: System) -> Callable[[Table, Record, int, Rules, Array], int]:
    weigh = system.weigh
    expect = system.expect or _no_expectation

    @compiled_for(system.name)
    def note_pairs(table: Table, game: Record, index: int, rules: Rules, pairs: Array) -> int:
        """After a step, fills in a PAIR for each two sides. Returns how many that is."""
        sides = table.sides
        noted = 0
        if len(sides) > 2 and table.context == NO_CONTEXT:  # in a context, the step has weighed them with their offsets
            weigh(table, rules)
        for own in range(len(sides)):
            for other in range(own + 1, len(sides)):
                pair = pairs[noted]
                pair.result = index
                pair.score = outcome(sides[own].score, sides[other].score)
                if len(sides) == 2:  # the step has said it, and knows of any series
                    pair.expected = table.after[sides[own].first].expected
                    pair.expected_back = table.after[sides[other].first].expected
                else:
                    pair.expected = expect(sides, own, other, game, rules)
                    pair.expected_back = expect(sides, other, own, game, rules)
                noted += 1
        return noted

    return note_pairs


@compiled
def _no_expectation(sides: Array, own: int, other: int, game: Record, rules: Rules) -> float:
    return math.nan


class Forecaster:
    """For games that have not been played, under the rules of one moment."""

    def __init__(self, system: System, rules: Array) -> None:
        """`rules` is an array of one record."""
        self._rules = rules
        self._weigh_all = compiled_loop(_weighing, system)
        self._expect_all = compiled_loop(_expecting, system)

    def load(self) -> None:
        """Forecasts nothing, so that the compiled code is at hand."""
        none = np.zeros(0, int)
        self.expected(self.sides(np.zeros(0, MEMBER), none), none, none, np.zeros(0, RESULT), none)

    def sides(self, members: Array, sizes: Array) -> Array:
        """A weighed SIDE for each size, from MEMBERs that are listed side by side."""
        sides = np.zeros(len(sizes), SIDE)
        self._weigh_all(members, sizes.astype(np.int64), sides, self._rules)
        return sides

    def expected(self, sides: Array, firsts: Array | int, seconds: Array, games: Array, game: Array | int) -> Array:
        """For each pair of indices among the sides, a row with the two sides' expected scores against each other.

        `games` are RESULTs, of which the system reads such terms as `neutral`. `game` has each pair's index among them.
        """
        meetings = np.empty(len(seconds), _MEETING)
        scores = np.empty((len(seconds), 2))
        meetings["first"] = firsts
        meetings["second"] = seconds
        meetings["game"] = game
        self._expect_all(sides, meetings, games, self._rules, np.empty(2, SIDE), scores)
        return scores


def _weighing(system: System) -> Callable[[Array, Array, Array, Array], None]:
    weigh = system.weigh

    def weigh_all(members: Array, sizes: Array, sides: Array, rules: Array) -> None:
        seated = 0
        for index, side in enumerate(sides):
            side.first = seated
            side.end = seated + sizes[index]
            seated = side.end
        weigh(Table(seated, members, members[:0], members, members[:0], sides, NO_CONTEXT), rules[0])

    return weigh_all


def _expecting(system: System) -> Callable[[Array, Array, Array, Array, Array, Array], None]:
    expect = system.expect or _no_expectation

    def expect_all(sides: Array, meetings: Array, games: Array, rules: Array, two: Array, scores: Array) -> None:
        for index, meeting in enumerate(meetings):
            two[0], two[1] = sides[meeting.first], sides[meeting.second]
            scores[index, 0] = expect(two, 0, 1, games[meeting.game], rules[0])
            scores[index, 1] = expect(two, 1, 0, games[meeting.game], rules[0])

    return expect_all
