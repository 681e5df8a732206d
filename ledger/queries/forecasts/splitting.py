"""The fairest split of some players into sides.

A meeting of two sides is as lopsided as their expected scores are apart, and a split is as lopsided as the worst of its
meetings. Many splits are nearly as fair as the fairest, so a second search looks among those for the least mismatch:
the one that spreads newcomers most evenly, and then the one whose sides match best, player for player.

A party is some players who stay together; anyone else is a party of one. A side is a row with a truth value for each
party, and a split is a row for each side.
"""

from collections.abc import Sequence
from functools import cache
from random import Random
from typing import NamedTuple

import numpy as np

from projections.engine.forecasting import Forecaster
from projections.errors import Problem, Refused
from projections.records import Array, union

EXACT_UP_TO = 16  # players
NEARLY_AS_FAIR = 0.01  # more lopsided than the fairest split
_ROUNDING = 1e-12
_PARTIES_A_ROUND = 10
_ROUNDS_A_SIDE = 20
# A mismatch is a whole number, so that equal sums are equal. No gap in ratings outweighs one newcomer too many.
_RATING_POINT = 1_000
_NEWCOMER = 2**48


def fairest_split(
    forecaster: Forecaster, members: Array, is_new: Array, parties: Sequence[Sequence[int]], count: int, game: Array
) -> list[list[int]]:
    """For each of `count` sides, the indices of its members. `game` is one record, with the terms of the game."""
    field = _Field(forecaster, members, is_new, parties, count, game)
    split = _first_split(field)
    is_exact = len(members) <= EXACT_UP_TO
    if count == 2 and is_exact:
        ways = field.ways_to_deal(split, np.arange(len(parties)))
        lopsided = field.lopsidedness(ways)
        split = ways[_best_of(lopsided, field.mismatches(ways).sum(axis=1), lopsided.min() + NEARLY_AS_FAIR)]
    else:
        fairest = _improved(field, split, limit=0)
        if is_exact:
            fairest = _ExactSearch(field, fairest, limit=0).run()
        limit = field.grade(fairest, 0).lopsided + NEARLY_AS_FAIR
        split = _improved(field, split, limit)
        if field.grade(split, limit) > field.grade(fairest, limit):
            split = _improved(field, fairest, limit)
        if is_exact:
            split = _ExactSearch(field, split, limit).run()
    return [np.flatnonzero(side[field.party_of]).tolist() for side in split]


class _Grade(NamedTuple):
    """How good a split is; the lower, the better. Under a limit of 0, fairness alone counts."""

    excess: float  # by how much it is more lopsided than the limit
    mismatch: int
    lopsided: float


def _best_of(lopsided: Array, mismatches: Array, limit: float) -> int:
    """The index of the lowest grade."""
    return int(np.lexsort((lopsided, mismatches, np.maximum(lopsided - limit - _ROUNDING, 0)))[0])


class _Field:
    """The players who are to be split."""

    def __init__(
        self,
        forecaster: Forecaster,
        members: Array,
        is_new: Array,
        parties: Sequence[Sequence[int]],
        count: int,
        game: Array,
    ) -> None:
        self.forecaster = forecaster
        self.members = members
        self.count = count
        self.game = game
        self.party_sizes = np.array([len(party) for party in parties])
        self.party_of = np.empty(len(members), int)
        for number, party in enumerate(parties):
            self.party_of[party] = number
        self.party_newcomers = np.bincount(self.party_of[is_new], minlength=len(parties))
        self.party_ratings = np.bincount(self.party_of, members["rating"]) / self.party_sizes
        self.side_sizes = [(len(members) + side) // count for side in reversed(range(count))]

        # The `count` strongest players are the first band, the next are the second, and so on.
        strongest_first = np.argsort(-members["rating"], kind="stable")
        ratings = members["rating"][strongest_first]
        tops = ratings[::count]
        bottoms = np.minimum.reduceat(ratings, np.arange(0, len(ratings), count))
        outside = np.maximum(ratings[:, None] - tops, bottoms - ratings[:, None]).clip(0)
        self._points_outside_band = np.rint(outside * _RATING_POINT).astype(np.int64)  # by player and band
        self._parties_by_strength = self.party_of[strongest_first]

    def fit(self, sides: Array) -> Array:
        """Which of these sides have a size that a side may have."""
        sizes = sides @ self.party_sizes
        fit: Array = (self.side_sizes[-1] <= sizes) & (sizes <= self.side_sizes[0])
        return fit

    def mismatches(self, sides: Array) -> Array:
        """0 for a side that has an even share of the newcomers, its best player from the first band, its next from the
        second, and so on. Two sides' sum differs by a constant from the sum of their gaps, player for player."""
        extra = sides @ self.party_newcomers - self.party_newcomers.sum() // self.count
        seated = sides[..., self._parties_by_strength]
        bands = np.maximum(seated.cumsum(axis=-1) - 1, 0)
        points = self._points_outside_band[np.arange(len(self.members)), bands]
        mismatches: Array = extra * (extra - 1) * _NEWCOMER + (points * seated).sum(axis=-1)
        return mismatches

    def weighed(self, sides: Array) -> Array:
        seated = sides[:, self.party_of]
        return self.forecaster.sides(self.members.take(seated.nonzero()[1]), sides @ self.party_sizes)

    def apart(self, weighed: Array, firsts: Array | int, seconds: Array) -> Array:
        """How lopsided each meeting of a first and a second side is."""
        scores = self.forecaster.expected(weighed, firsts, seconds, self.game, 0)
        apart: Array = abs(scores[:, 0] - scores[:, 1])
        return apart

    def lopsidedness(self, ways: Array, others: Array | None = None) -> Array:
        """For each way to make two sides, the worst of their meetings with each other and with any other sides."""
        sides = ways.reshape(-1, ways.shape[-1])
        own = np.arange(len(sides))
        if others is None or not len(others):
            return self.apart(self.weighed(sides), own[::2], own[1::2])
        weighed = self.weighed(np.concatenate([sides, others]))
        rest = np.tile(len(sides) + np.arange(len(others)), len(sides))
        with_others = self.apart(weighed, own.repeat(len(others)), rest).reshape(len(ways), -1).max(axis=1)
        worst: Array = np.maximum(self.apart(weighed, own[::2], own[1::2]), with_others)
        return worst

    def worst_meeting(self, split: Array) -> tuple[float, list[int]]:
        """How lopsided it is, and between which sides."""
        firsts, seconds = _pairs(self.count)
        lopsided = self.apart(self.weighed(split), firsts, seconds)
        worst = lopsided.argmax()
        return float(lopsided[worst]), [int(firsts[worst]), int(seconds[worst])]

    def grade(self, split: Array, limit: float) -> _Grade:
        lopsided = self.worst_meeting(split)[0]
        return _Grade(max(lopsided - limit - _ROUNDING, 0), int(self.mismatches(split).sum()), lopsided)

    def ways_to_deal(self, two: Array, parties: Array) -> Array:
        """Every pair of sides that comes of dealing these parties again between two sides."""
        firsts = np.repeat(two[:1], 2 ** len(parties), axis=0)
        firsts[:, parties] = _subsets(len(parties))
        firsts = firsts[self.fit(firsts)]
        seconds = (two[0] | two[1]) & ~firsts
        ways: Array = np.stack([firsts, seconds], axis=1)[self.fit(seconds)]
        return ways


@cache
def _subsets(count: int) -> Array:
    """Every choice among so many things, as rows of truth values. The first has them all."""
    subsets: Array = np.indices((2,) * count).reshape(count, -1).T == 0
    return subsets


@cache
def _pairs(count: int) -> tuple[Array, ...]:
    return np.triu_indices(count, 1)


def _first_split(field: _Field) -> Array:
    """A split that keeps the parties together. The largest are placed first, and lone players are then dealt round
    from the strongest down, which matches the sides well."""
    order = np.lexsort((-field.party_ratings, -field.party_sizes)).tolist()
    sizes = field.party_sizes[order].tolist()
    split = np.zeros((field.count, len(order)), bool)
    room = list(field.side_sizes)
    dead_ends = set()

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


def _improved(field: _Field, start: Array, limit: float) -> Array:
    """Deals again and again between two sides, and keeps the split with the best grade. The seed is fixed."""
    random = Random(0)
    split = start.copy()
    best = start
    best_grade = grade = field.grade(start, limit)
    for _ in range(_ROUNDS_A_SIDE * field.count):
        if best_grade.lopsided < _ROUNDING and not (limit and best_grade.mismatch):
            break
        if random.random() < 0.5:
            own = random.randrange(field.count)
        elif grade.excess:
            own = random.choice(field.worst_meeting(split)[1])
        else:
            own = int(field.mismatches(split).argmax())
        two = sorted([own, random.choice([side for side in range(field.count) if side != own])])
        ways = field.ways_to_deal(split[two], _some_parties(field, split[two], random))
        if grade.excess:
            split[two] = ways[_best_of(field.lopsidedness(ways), field.mismatches(ways).sum(axis=1), limit)]
        else:  # the split is fair enough, and has to stay so against the other sides too
            mismatches = field.mismatches(ways).sum(axis=1)
            no_worse = mismatches <= field.mismatches(split[two]).sum()
            lopsided = field.lopsidedness(ways[no_worse], np.delete(split, two, axis=0))
            split[two] = ways[no_worse][_best_of(lopsided, mismatches[no_worse], limit)]
        if (grade := field.grade(split, limit)) <= best_grade:
            best = split.copy()
            best_grade = grade
    return best


def _some_parties(field: _Field, two: Array, random: Random) -> Array:
    """A few of two sides' parties: any, or some of like strength, who can change sides at little cost to the match."""
    parties: Array = np.flatnonzero(two.any(axis=0))
    if len(parties) <= _PARTIES_A_ROUND:
        return parties
    if random.random() < 0.5:
        return np.array(random.sample(parties.tolist(), _PARTIES_A_ROUND))
    places = np.argsort(field.party_ratings[parties], kind="stable")
    first = random.randrange(len(parties))
    return parties[np.roll(places, -first)[:_PARTIES_A_ROUND]]


class _ExactSearch:
    """For three sides or more: chooses side after side, among those that could still beat the best split so far.

    Under a limit of 0 it finds the fairest split. Otherwise `known` is within the limit, and so is what it finds.
    """

    def __init__(self, field: _Field, known: Array, limit: float) -> None:
        self.field = field
        self.best = known
        self.limit = limit + _ROUNDING if limit else np.inf
        _, mismatch, self.least_lopsided = field.grade(known, limit)
        self.least_mismatch = mismatch if limit else 0
        subsets = _subsets(len(field.party_sizes))
        self.sides = subsets[field.fit(subsets)]
        self.weighed = field.weighed(self.sides)
        self.mismatches = field.mismatches(self.sides) if limit else np.zeros(len(self.sides), int)
        # Each side as one number, with a bit for each party, since those are quick to intersect.
        self.sets = (self.sides @ 2 ** np.arange(len(field.party_sizes))).astype(np.int32)
        # Parties with the same standings, such as newcomers, can stand for one another, and so can sides of them.
        kinds = [
            (field.members[field.party_of == party].tobytes(), newcomers)
            for party, newcomers in enumerate(field.party_newcomers)
        ]
        is_alike = np.array([[kind == other for other in kinds] for kind in kinds], int)
        self.makeup = np.unique(self.sides @ is_alike, axis=0, return_inverse=True)[1]
        # The party that is furthest from the mean is placed first, since its side rules out the most others.
        distances = abs(field.party_ratings - field.members["rating"].mean()) * field.party_sizes
        self.order = np.argsort(-distances, kind="stable")

    def run(self) -> Array:
        options = np.flatnonzero(self.mismatches <= self.least_mismatch)
        self._extend([], options, np.zeros(len(options)), 2 ** len(self.order) - 1)
        return self.best

    def _could_win(self, mismatch: Array, lopsided: Array) -> Array:
        is_fairer = (mismatch == self.least_mismatch) & (lopsided < self.least_lopsided - _ROUNDING)
        could_win: Array = is_fairer | ((mismatch < self.least_mismatch) & (lopsided <= self.limit))
        return could_win

    def _extend(self, chosen: list[int], options: Array, lopsided: Array, free: int) -> None:
        """`lopsided` has, for each option, the worst meeting that there would be if it were chosen next."""
        sides_left = self.field.count - len(chosen) - 1
        party = self.order[self.sides[chosen].sum(axis=0)[self.order] == 0][0]
        mismatches = self.mismatches[chosen].sum() + self.mismatches[options]
        places = np.flatnonzero(self.sides[options, party])
        places = places[np.unique(self.makeup[options[places]], return_index=True)[1]]
        for place in places[np.argsort(mismatches[places], kind="stable")]:
            side = options[place]
            if not self._could_win(mismatches[place], lopsided[place]):
                continue
            if not sides_left:
                if self.sets[side] == free:
                    self.best = self.sides[[*chosen, side]]
                    self.least_mismatch = mismatches[place]
                    self.least_lopsided = lopsided[place]
                continue
            apart = np.flatnonzero(self.sets[options] & self.sets[side] == 0)
            others = options[apart]
            worse = np.maximum(lopsided[apart].clip(lopsided[place]), self.field.apart(self.weighed, side, others))
            hopeful = self._could_win(mismatches[place] + self.mismatches[others], worse)
            rest = free - int(self.sets[side])
            if _can_make_up(rest, self.sets[others[hopeful]], sides_left):
                self._extend([*chosen, side], others[hopeful], worse[hopeful], rest)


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
