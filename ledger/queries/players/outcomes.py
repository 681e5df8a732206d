"""How each of a player's games ended, seen from their own side."""

from typing import Protocol

import numpy as np

from projections.events.fields import MAX_SEATS
from projections.recorded.timeline import GAME, Timeline, side_numbers
from projections.records import Array, Record, record_type, spans, starts
from projections.views.protection import HasProtection, note_protection
from projections.views.ratings import Ratings

OUTCOME = record_type(
    [
        ("own_score", "f8"),
        ("other_score", "f8"),  # the best of the other sides'
        ("has_scores", "?"),  # it has two sides, and was not sent with places
        ("place", "i4"),
        ("side_count", "i4"),
        ("is_first_side", "?"),
        ("left", "?"),
    ]
)


class HasOutcome(HasProtection, Protocol):
    scores: list[float] | None
    place: int | None
    side_count: int | None


def outcomes_of(timeline: Timeline, results: Array, postings: Array) -> Array:
    """An OUTCOME for each of these postings, which are of these results. It is blank where that is no game."""
    outcomes = np.zeros(len(results), OUTCOME)
    if not len(games := np.flatnonzero(results["kind"] == GAME)):
        return outcomes
    counts = results["count"][games]
    firsts = starts(results["count"][games])
    seats = timeline.seats.take(spans(results["first"][games], counts))
    own = firsts + postings["index"][games] - results["first"][games]
    sides = side_numbers(seats, counts)
    scores = seats["score"]
    _, one_of_each_side = np.unique(np.repeat(games, counts) * (MAX_SEATS + 1) + sides, return_index=True)
    is_ahead = np.zeros(len(seats), int)
    is_ahead[one_of_each_side] = (scores > np.repeat(scores[own], counts))[one_of_each_side]
    of_others = np.where(sides == np.repeat(sides[own], counts), -np.inf, scores)
    sent_places = seats["place"][own]

    outcomes["own_score"][games] = scores[own]
    outcomes["other_score"][games] = np.maximum.reduceat(of_others, firsts)
    outcomes["place"][games] = np.where(sent_places, sent_places, 1 + np.add.reduceat(is_ahead, firsts))
    outcomes["side_count"][games] = np.maximum.reduceat(sides, firsts)
    outcomes["has_scores"][games] = (sent_places == 0) & (outcomes["side_count"][games] == 2)
    outcomes["is_first_side"][games] = sides[own] == 1
    outcomes["left"][games] = seats["left"][own]
    return outcomes


def scores_in(outcome: Record) -> list[float] | None:
    """The player's own score comes first."""
    return [float(outcome["own_score"]), float(outcome["other_score"])] if outcome["has_scores"] else None


def note_outcome(row: HasOutcome, ratings: Ratings, posting: Record, outcome: Record) -> None:
    row.scores = scores_in(outcome)
    row.place = int(outcome["place"])
    row.side_count = int(outcome["side_count"])
    if (left := bool(outcome["left"])) or posting["spared_for"]:
        note_protection(row, ratings, posting, left=left)
