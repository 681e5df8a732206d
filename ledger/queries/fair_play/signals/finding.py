"""One piece of evidence, with players as numbers; and which results are looked at."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from projections.records import Array
from projections.views.ratings import Ratings

Signal = Literal["above_expectation", "new_account", "near_perfect", "fed", "throwaways", "ring", "losing_run"]
LATEST_SEATS = 2_000_000  # of a pool are looked at, which bounds time and memory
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


def first_looked_at(ratings: Ratings) -> int:
    """The index of the earliest result that can be evidence."""
    timeline = ratings.pool.timeline
    return timeline.results.count_up_to("first", timeline.first_seat(ratings.result_count) - LATEST_SEATS - 1)
