"""One piece of evidence, with players as numbers."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from projections.records import Array

Signal = Literal["above_expectation", "new_account", "near_perfect", "fed", "throwaways", "ring", "losing_run"]
MIN_GAMES = 6  # in any piece of evidence
THROWN = 0.97  # how surely a game that is thrown is lost
FLOOR_RUN, FLOOR_FALL = 10, 100  # losses and points: a run down to the floor that needs no surprise


class Feeder(NamedTuple):
    person: int
    games: int
    score: float  # the suspect's


class Excess(NamedTuple):
    """How often some players met each other."""

    times: int
    by_chance: float


@dataclass(frozen=True)
class Finding:
    person: int
    signal: Signal
    surprise: float  # powers of ten by which misconduct explains the results better than luck
    # For each game, in order of play:
    postings: Array  # the index of the suspect's seat in the pool's timeline
    scores: Array
    expected: Array

    feeders: tuple[Feeder, ...] = ()  # those with whom these games were played
    possible_feeders: tuple[Feeder, ...] = ()  # others who nearly always lose to the suspect
    meetings: Excess | None = None  # of the suspect and one feeder, or among the feeders of a ring
    at_floor: bool = False
