"""The fairest split of some players into sides.

A meeting of two sides is as lopsided as their expected scores are apart, and a split is as lopsided as the worst of its
meetings. A party is some players who stay together; anyone else is a party of one. A side is a row with a truth value
for each party.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cache
from random import Random

import numpy as np

from projections.engine.forecasting import Forecaster
from projections.errors import Problem, Refused
from projections.records import Array, union

EXACT_UP_TO = 16  # players
_EVEN = 1e-12  # less lopsided than this is only rounding
_PARTIES_A_ROUND = 11
_ROUNDS_A_SIDE = 20


@dataclass(slots=True)
class Balance:
    as_of: datetime | None
    position: int
    sides: list[list[str]]
    expected: list[float]
    newcomers: list[str]  # the ids that the ledger does not know


def fairest_split(
    forecaster: Forecaster, members: Array, parties: Sequence[Sequence[int]], count: int, neutral: bool
) -> list[list[int]]:
    """For each of `count` sides, the indices of its members."""
    field = _Field(forecaster, members, parties, count, neutral or count > 2)
    split = _first_split(field)
    if count == 2 and len(members) <= EXACT_UP_TO:
        split = field.dealt_again(split, np.arange(len(parties)))
    else:
        split = _improved(field, split)
        if len(members) <= EXACT_UP_TO:
            split = _ExactSearch(field, split).run()
    return [np.flatnonzero(side[field.party_of]).tolist() for side in split]


class _Field:
    """The players who are to be split."""

    def __init__(
        self, forecaster: Forecaster, members: Array, parties: Sequence[Sequence[int]], count: int, neutral: bool
    ) -> None:
        self.forecaster, self.members, self.count, self.neutral = forecaster, members, count, neutral
        self.party_sizes = np.array([len(party) for party in parties])
        self.party_of = np.empty(len(members), int)
        for number, party in enumerate(parties):
            for member in party:
                self.party_of[member] = number
        self.side_sizes = [(len(members) + side) // count for side in reversed(range(count))]

    def fit(self, sides: Array) -> Array:
        """Which of these sides have a size that a side may have."""
        sizes = sides @ self.party_sizes
        fit: Array = (self.side_sizes[-1] <= sizes) & (sizes <= self.side_sizes[0])
        return fit

    def weighed(self, sides: Array) -> Array:
        seated = sides[:, self.party_of]
        return self.forecaster.sides(self.members.take(seated.nonzero()[1]), sides @ self.party_sizes)

    def leads(self, weighed: Array, firsts: Array | int, seconds: Array) -> Array:
        """By how much each first side's expected score is above the second's."""
        scores = self.forecaster.expected(weighed, firsts, seconds, self.neutral)
        leads: Array = scores[:, 0] - scores[:, 1]
        return leads

    def worst_meeting(self, split: Array) -> tuple[float, list[int]]:
        """How lopsided it is, and between which sides."""
        firsts, seconds = np.triu_indices(self.count, 1)
        lopsided = abs(self.leads(self.weighed(split), firsts, seconds))
        worst = lopsided.argmax()
        return float(lopsided[worst]), [int(firsts[worst]), int(seconds[worst])]

    def dealt_again(self, two: Array, parties: Array) -> Array:
        """Two sides, after these of their parties have been dealt between them in the fairest of all ways."""
        firsts = np.repeat(two[:1], 2 ** len(parties), axis=0)
        firsts[:, parties] = _subsets(len(parties))
        firsts = firsts[self.fit(firsts)]
        seconds = (two[0] | two[1]) & ~firsts
        fit = self.fit(seconds)
        firsts, seconds, ways = firsts[fit], seconds[fit], np.arange(fit.sum())
        best = abs(self.leads(self.weighed(np.concatenate([firsts, seconds])), ways, ways + len(ways))).argmin()
        return np.array([firsts[best], seconds[best]])


@cache
def _subsets(count: int) -> Array:
    """Every choice among so many things, as rows of truth values. The first has them all."""
    subsets: Array = np.indices((2,) * count).reshape(count, -1).T == 0
    return subsets


def _first_split(field: _Field) -> Array:
    """Any split that keeps the parties together. The largest are placed first, and lone players fill what is left."""
    order = np.argsort(-field.party_sizes, kind="stable").tolist()
    sizes = field.party_sizes[order].tolist()
    split, room, dead_ends = np.zeros((field.count, len(order)), bool), list(field.side_sizes), set()

    def place(done: int) -> bool:
        if done == len(order):
            return True
        if (state := tuple(sorted(room))) in dead_ends:
            return False
        for free in sorted({free for free in room if free >= sizes[done]}, reverse=True):
            side = room.index(free)
            room[side] -= sizes[done]
            if place(done + 1):
                split[side, order[done]] = True
                return True
            room[side] += sizes[done]
        dead_ends.add(state)
        return False

    if not place(0):
        parties = ", ".join(str(size) for size in sizes if size > 1)
        sides = ", ".join(map(str, field.side_sizes))
        raise Refused(Problem(f"no split keeps parties of {parties} together in sides of {sides}", "together"))
    return split


def _improved(field: _Field, split: Array) -> Array:
    """Deals again and again between two sides. Half of the time, one is of the worst meeting. The seed is fixed."""
    random, best = Random(0), split.copy()
    least, worst = field.worst_meeting(split)
    for _ in range(_ROUNDS_A_SIDE * field.count):
        if least < _EVEN:
            break
        own = random.choice(worst if random.random() < 0.5 else range(field.count))
        two = sorted([own, random.choice([side for side in range(field.count) if side != own])])
        parties = np.flatnonzero(split[two].any(axis=0)).tolist()
        dealt = random.sample(parties, min(len(parties), _PARTIES_A_ROUND))
        split[two] = field.dealt_again(split[two], np.array(dealt))
        lopsided, worst = field.worst_meeting(split)
        if lopsided <= least:
            best, least = split.copy(), lopsided
    return best


class _ExactSearch:
    """For three sides or more: chooses side after side, among those that could still beat the best split so far."""

    def __init__(self, field: _Field, known: Array) -> None:
        self.field, self.best, self.least = field, known, field.worst_meeting(known)[0]
        subsets = _subsets(len(field.party_sizes))
        self.sides = subsets[field.fit(subsets)]
        self.weighed = field.weighed(self.sides)
        # Each side as one number, with a bit for each party, since those are quick to intersect.
        self.sets = (self.sides @ 2 ** np.arange(len(field.party_sizes))).astype(np.int32)
        # Parties with the same standings, such as newcomers, can stand for one another, and so can sides of them.
        kinds = [field.members[field.party_of == party].tobytes() for party in range(len(field.party_sizes))]
        is_alike = np.array([[kind == other for other in kinds] for kind in kinds], int)
        self.makeup = np.unique(self.sides @ is_alike, axis=0, return_inverse=True)[1]
        # The party that is furthest from the mean is placed first, since its side rules out the most others.
        ratings = field.members["rating"]
        self.order = np.argsort(-abs(np.bincount(field.party_of, ratings - ratings.mean())), kind="stable")

    def run(self) -> Array:
        self._extend([], np.arange(len(self.sides)), np.zeros(len(self.sides)), 2 ** len(self.order) - 1)
        return self.best

    def _extend(self, chosen: list[int], options: Array, lopsided: Array, free: int) -> None:
        """`lopsided` has, for each option, the worst meeting that there would be if it were chosen next."""
        sides_left = self.field.count - len(chosen) - 1
        party = self.order[self.sides[chosen].sum(axis=0)[self.order] == 0][0]
        places = np.flatnonzero(self.sides[options, party])
        for place in places[np.unique(self.makeup[options[places]], return_index=True)[1]]:
            side, so_far = options[place], lopsided[place]
            if so_far >= self.least - _EVEN:
                continue
            if not sides_left:
                if self.sets[side] == free:
                    self.best, self.least = self.sides[[*chosen, side]], so_far
                continue
            apart = np.flatnonzero(self.sets[options] & self.sets[side] == 0)
            worse = np.maximum(lopsided[apart].clip(so_far), abs(self.field.leads(self.weighed, side, options[apart])))
            hopeful, rest = worse < self.least - _EVEN, free - int(self.sets[side])
            if _can_make_up(rest, self.sets[options[apart[hopeful]]], sides_left):
                self._extend([*chosen, side], options[apart[hopeful]], worse[hopeful], rest)


def _can_make_up(whole: int, sets: Array, count: int) -> bool:
    """Whether so many of these sets, with nothing in common, make up the whole one."""
    if np.bitwise_or.reduce(sets) != whole:
        return False
    rests = np.array([whole], np.int32)
    for _ in range(count - 1):
        column = rests[:, None]
        lowest_bit = column & -column
        rest, taken = np.nonzero((sets & ~column == 0) & (sets & lowest_bit != 0))
        rests = union(rests[rest] - sets[taken])
    return bool(np.isin(rests, sets).any())
