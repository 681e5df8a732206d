"""A simulated season of players who are matched by rating, with each kind of misconduct that `suspects` looks for."""

from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.int64]

PLANTED = {"improved": 10, "newcomer": 10, "fed_by_one": 8, "fed_by_ten": 8, "ring": 4, "thrower": 10}
IMPROVEMENT = 700
NEWCOMER = 1200  # above the mean
THROWN = 20  # games, to each player who is fed
THROWAWAYS = 10
RING = 5
RUN = 15
_QUEUEING = 0.2  # the share of the players who are in each round
_K = 32  # of the matchmaker's own Elo ratings


@dataclass(frozen=True)
class Ladder:
    """How the honest players behave, and how the feeding is arranged."""

    spread: float = 250  # of strengths
    drift: float = 50  # of a strength, over the season
    activity: float = 0.5  # the deviation of the logarithm of how much each plays
    looseness: float = 80  # the deviation of the noise on a rating in the queue
    friends: float = 0.05  # the share of the players who also play a friend honestly, 5 to 40 times
    late: float = 0.2  # the share who join during the season
    feeding_for: float = 0.5  # the share of the season over which games are thrown


class Case(NamedTuple):
    kind: str
    player: int
    accomplices: list[int]


class Arranged(NamedTuple):
    """A game that two players arrange, outside the queue."""

    player: int
    opponent: int
    is_thrown: bool


class MatchedSeason:
    """In each round some players queue, and neighbours in rating meet. A side wins by Elo's curve, on the difference
    of the summed strengths divided by the root of its size."""

    def __init__(self, players: int, team_size: int, seed: int, ladder: Ladder) -> None:
        self.random = random = np.random.default_rng(seed)
        self.team_size = team_size
        self.ladder = ladder
        self.strength = random.normal(0, ladder.spread, players)
        self.trend = random.normal(0, ladder.drift, players)
        self.activity = random.lognormal(0, ladder.activity, players)
        self.joins = np.where(random.random(players) < ladder.late, random.uniform(0, 0.8, players), 0.0)
        self.improves_at = np.full(players, np.inf)
        self.throws_at = np.full(players, np.inf)
        self.left_to_throw = np.full(players, RUN)
        self.rating = np.zeros(players)
        self.cases: list[Case] = []
        self._arranged: list[tuple[float, Arranged]] = []
        self._unused = random.permutation(players).tolist()
        for kind, count in PLANTED.items():
            for _ in range(count):
                self._plant(kind)
        for _ in range(int(ladder.friends * players / 2)):
            one, other = self._take(2)
            self._arrange(one, other, int(random.integers(5, 41)), (0.0, 1.0), is_thrown=False)

    def _take(self, count: int) -> list[int]:
        """Players who have no part yet. They play from the start."""
        if count > len(self._unused):
            raise ValueError(f"{len(self.strength):,} players are too few for all that is planted")
        taken = [self._unused.pop() for _ in range(count)]
        self.joins[taken] = 0.0
        return taken

    def _plant(self, kind: str) -> None:
        player, *accomplices = self._take(
            1 + {"fed_by_one": 1, "fed_by_ten": THROWAWAYS, "ring": RING - 1}.get(kind, 0)
        )
        self.cases.append(Case(kind, player, accomplices))
        begins = self.random.uniform(0, 1 - self.ladder.feeding_for)
        span = begins, begins + self.ladder.feeding_for
        for place, feeder in enumerate(accomplices):
            games = (
                max(self.random.poisson(THROWN / len(accomplices)), 1) if kind == "ring" else THROWN // len(accomplices)
            )
            self._arrange(player, feeder, games, span, is_thrown=True)
            for other in accomplices[:place] if kind == "ring" else ():
                self._arrange(feeder, other, self.random.poisson(THROWN / len(accomplices)), span, is_thrown=False)
        match kind:
            case "improved":
                self.improves_at[player] = self.random.uniform(0.4, 0.6)
            case "newcomer":
                self.strength[player] = NEWCOMER
                self.joins[player] = self.random.uniform(0, 0.6)
            case "fed_by_ten":
                self.joins[accomplices] = np.inf
            case "thrower":
                self.throws_at[player] = self.random.uniform(0.2, 0.7)

    def _arrange(self, player: int, opponent: int, games: int, span: tuple[float, float], *, is_thrown: bool) -> None:
        self._arranged += [(when, Arranged(player, opponent, is_thrown)) for when in self.random.uniform(*span, games)]

    def play(self, games: int) -> tuple[Ints, Ints]:
        """The players by game, side and seat; and each game's winning side."""
        lobbies = max(int(_QUEUEING * len(self.strength)) // (2 * self.team_size), 1)
        rounds = max(-(-(games - len(self._arranged)) // lobbies), 1)
        arranged = defaultdict(list)
        for when, game in self._arranged:
            arranged[int(when * rounds)].append(game)
        seats, winners = [], []
        for number in range(rounds):
            progress = number / rounds
            own = [self._seated(game, progress) for game in arranged[number]]
            seats.append(np.array([*own, *self._queued(lobbies, progress)]))
            winners.append(self._decide(seats[-1], arranged[number], progress))
        all_seats, all_winners = np.concatenate(seats)[:games], np.concatenate(winners)[:games]
        swapped = self.random.random(len(all_seats)) < 0.5  # or whoever is fed would always be listed first
        return np.where(swapped[:, None, None], all_seats[:, ::-1], all_seats), all_winners ^ swapped

    def _queued(self, lobbies: int, progress: float) -> Ints:
        size = 2 * self.team_size
        weights = self.activity * (self.joins <= progress)
        queue = self.random.choice(len(weights), lobbies * size, replace=False, p=weights / weights.sum())
        queue = queue[np.argsort(self.rating[queue] + self.random.normal(0, self.ladder.looseness, len(queue)))]
        return self.random.permuted(queue.reshape(lobbies, size), axis=1).reshape(lobbies, 2, self.team_size)

    def _seated(self, game: Arranged, progress: float) -> Ints:
        """The other seats go to strangers who are near the first player in rating."""
        distance = np.abs(self.rating - self.rating[game.player] + self.random.normal(0, 150, len(self.rating)))
        distance[(self.joins > progress) | np.isin(np.arange(len(distance)), game[:2])] = np.inf
        strangers = self.random.permutation(np.argsort(distance)[: 2 * self.team_size - 2])
        return np.column_stack([game[:2], strangers.reshape(2, -1)])

    def _decide(self, seats: Ints, arranged: list[Arranged], progress: float) -> Ints:
        strength = self.strength + self.trend * progress + IMPROVEMENT * (progress >= self.improves_at)
        winners = (self.random.random(len(seats)) > self._first_sides_chance(strength, seats)).astype(np.int64)
        is_throwing = (progress >= self.throws_at) & (self.left_to_throw > 0)
        for game, side, seat in np.argwhere(is_throwing[seats]):
            winners[game] = 1 - side
            self.left_to_throw[seats[game, side, seat]] -= 1
        winners[[place for place, game in enumerate(arranged) if game.is_thrown]] = 0
        change = _K * (1 - winners - self._first_sides_chance(self.rating, seats))
        np.add.at(self.rating, seats, change[:, None, None] * np.array([[1], [-1]]))
        return winners

    def _first_sides_chance(self, strength: NDArray[np.float64], seats: Ints) -> NDArray[np.float64]:
        sums = strength[seats].sum(axis=2)
        chance: NDArray[np.float64] = 1 / (1 + 10 ** ((sums[:, 1] - sums[:, 0]) / np.sqrt(self.team_size) / 400))
        return chance
