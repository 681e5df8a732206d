"""A pool's results as columns, in replay order."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from projections.events import Game
from projections.events.columns import NO_TEXT, Columns, Layout
from projections.lazy import lazy
from projections.recorded.positions import Positions
from projections.recorded.segments import SEGMENT_ROWS, Rows, Shelf
from projections.records import Array, Record, copied, find, joined, record_type, spans, starts, union

GAME, TOURNAMENT, OPENING, GUEST_LEFT, ADJUSTMENT = range(5)
PLAYED = (GAME, TOURNAMENT)  # the kinds that count among a player's games
KINDS = ("game", "tournament", "opening", "guest_left", "adjustment")
NO_TEAM = NO_TEXT

# Every field of a game is a column. Other kinds of result leave those that they lack absent.
# An opening's one seat has the rating as its `score`, and an adjustment's has the points.
GAMES = Layout(Game)
SEAT = record_type(GAMES.seat_fields)
RESULT = record_type(
    [
        *GAMES.fields,
        ("position", "i8"),
        ("first", "i8"),  # its first seat, and first posting
        ("count", "i4"),
        ("opening", "i4"),  # an opening's row among the pool's openings
        ("kind", "i1"),
    ]
)
# Of each sealed segment of results, so that counting them or finding the late ones takes no scan.
# The first three fields are about its positions.
SUMMARY = record_type([("lowest", "i8"), ("highest", "i8"), ("is_rising", "?"), ("played", "i4")])
_SETTLING_STEP = 2  # segments of results


class Turn(NamedTuple):
    """Replay order: when it happened, and then when it was recorded. This is the one place that orders results."""

    at: int
    order: int  # its position, or that of the first game in its line of replacements
    position: int

    @staticmethod
    def of(result: Record) -> "Turn":
        return Turn(int(result["at"]), int(result["order"]), int(result["position"]))


def in_turn(results: Array) -> Array:
    """The indices that put results in replay order."""
    return np.lexsort([results[name] for name in reversed(Turn._fields)])


class Results(NamedTuple):
    """Results in any order, and their seats in the same order."""

    rows: Array
    seats: Array

    @staticmethod
    def joined(parts: Sequence["Results"]) -> "Results":
        return Results(joined([part.rows for part in parts]), joined([part.seats for part in parts]))

    def picked(self, indices: Array) -> "Results":
        counts = self.rows["count"]
        return Results(self.rows.take(indices), self.seats.take(spans(starts(counts)[indices], counts[indices])))

    def first(self, count: int) -> "Results":
        return Results(self.rows[:count], self.seats[: self.rows["count"][:count].sum()])

    def split_at(self, turn: Turn) -> tuple["Results", "Results"]:
        """Splits results that are in replay order into those up to this turn, and the rest."""
        first = self.first(bisect_right(self.rows, turn, key=Turn.of))
        return first, Results(self.rows[len(first.rows) :], self.seats[len(first.seats) :])

    def in_turn(self) -> "Results":
        if len(self.rows) < 2 or (np.diff(self.rows["at"]) > 0).all():  # most come in order, and need no sort
            return self
        order = in_turn(self.rows)
        return self if (order[1:] > order[:-1]).all() else self.picked(order)


def new_results(kind: int, seats: Array, **columns: Any) -> Results:
    rows = _filled(RESULT, len(columns["position"]), {"kind": kind, **columns})
    rows["order"] = np.where(rows["order"], rows["order"], rows["position"])
    return Results(rows, seats)


def new_seats(dtype: np.dtype[Any] = SEAT, **columns: Any) -> Array:
    return _filled(dtype, len(columns["player"]), columns)


def games_from(own: Columns, of_seats: Columns) -> Results:
    seats = new_seats(**of_seats)
    if "place" in of_seats:  # so that the higher score is the better one in every game
        seats["score"] = np.where(seats["place"], -seats["place"], seats["score"])
    return new_results(GAME, seats, **own)


def side_numbers(seats: Array, counts: Array) -> Array:
    """Numbers each seat by its side within its own result: 1, 2… in the order in which the sides are listed."""
    indices = np.arange(len(seats))
    firsts = np.repeat(starts(counts), counts)
    leaders = indices.copy()
    in_team = np.flatnonzero(seats["team"] != NO_TEAM)
    teams = np.column_stack([firsts[in_team], seats["team"][in_team]])
    _, first_member, team_of = np.unique(teams, axis=0, return_index=True, return_inverse=True)
    leaders[in_team] = in_team[first_member][team_of]
    sides_so_far = np.cumsum(leaders == indices)
    numbers: Array = sides_so_far[leaders] - sides_so_far[firsts] + 1
    return numbers


def _filled(dtype: np.dtype[Any], size: int, columns: Columns) -> Array:
    rows = _absent_row(dtype).repeat(size)
    for name, values in columns.items():
        rows[name] = values
    return rows


@cache
def _absent_row(dtype: np.dtype[Any]) -> Array:
    row = np.zeros(1, dtype)
    for name, value in (GAMES.absent if dtype == RESULT else GAMES.absent_in_seats).items():
        row[name] = value
    return row


@dataclass(frozen=True, eq=False)
class Timeline:
    results: Rows
    seats: Rows
    summaries: Array

    @staticmethod
    def empty(seat: np.dtype[Any], shelf: Shelf) -> "Timeline":
        return Timeline(Rows.empty(RESULT, shelf), Rows.empty(seat, shelf), np.zeros(0, SUMMARY))

    def __len__(self) -> int:
        return len(self.results)

    @property
    def settled_results(self) -> int:
        """How many results are far enough from the end for their standings to be kept in segments.

        It follows from the length alone, so the log gives the very same segments again.
        """
        return max(len(self.results.sealed) // _SETTLING_STEP - 1, 0) * _SETTLING_STEP * SEGMENT_ROWS

    @property
    def settled_seats(self) -> int:
        return int(self.results.heads["first"][count // SEGMENT_ROWS]) if (count := self.settled_results) else 0

    def first_seat(self, index: int) -> int:
        return int(self.results[index]["first"]) if index < len(self) else len(self.seats)

    def seats_at(self, result: Record) -> Array:
        return self.seats.slice(int(result["first"]), int(result["first"] + result["count"]))

    def seats_from(self, index: int) -> int:
        """How many seats this result and all later ones have."""
        return len(self.seats) - self.first_seat(index)

    def slice(self, start: int, stop: int) -> Results:
        return Results(self.results.slice(start, stop), self.seats.slice(self.first_seat(start), self.first_seat(stop)))

    def first(self, count: int) -> "Timeline":
        if count >= len(self):
            return self
        results = self.results.first(count)
        return Timeline(results, self.seats.first(self.first_seat(count)), self.summaries[: len(results.sealed)])

    def index_of(self, turn: Turn) -> int:
        """Where a result with this turn stands, or would stand."""
        high = self.results.count_up_to("at", turn.at)
        if not high or (last := Turn.of(self.results[high - 1])) < turn:
            return high
        if last == turn:
            return high - 1
        low = self.results.count_up_to("at", turn.at - 1)
        return bisect_left(range(high), turn, low, key=lambda index: Turn.of(self.results[index]))

    def find(self, turn: Turn) -> Record | None:
        index = self.index_of(turn)
        return self.results[index] if index < len(self) and Turn.of(self.results[index]) == turn else None

    def summaries_with_tail(self) -> Array:
        """Those of the sealed segments, and then one for any results that follow them."""
        tail = self.results.tail
        return copied(self.summaries, _summaries_of(tail, 1)) if len(tail) else self.summaries

    def first_recorded_after(self, position: int) -> int:
        """The index of the first result that has a higher position."""
        (segments,) = (self.summaries["highest"] > position).nonzero()
        start = SEGMENT_ROWS * int(segments[0] if len(segments) else len(self.summaries))
        (later,) = (next(self.results.parts(start), self.results.tail)["position"] > position).nonzero()
        return start + int(later[0]) if len(later) else len(self)

    def recorded_after(self, position: int) -> Array:
        """The indices of all results that have a higher position."""
        return self.results.indices_where(lambda rows: rows["position"] > position, self.first_recorded_after(position))

    def indices_among(self, positions: Positions) -> Iterator[Array]:
        """Finds the results that have these positions, a segment at a time. It skips those that can have none."""
        summaries = self.summaries_with_tail()
        may_have_some = positions.has_any_of_each(summaries["lowest"], summaries["highest"])
        for start in (np.flatnonzero(may_have_some) * SEGMENT_ROWS).tolist():
            yield start + np.flatnonzero(positions.has_each(next(self.results.parts(start))["position"]))

    def among(self, positions: Positions) -> Array:
        """The results that have these positions, in replay order."""
        return copied(self.results.tail[:0], *map(self.results.take, self.indices_among(positions)))

    def at_positions(self, positions: Array) -> Array:
        return self.among(Positions.of(positions))

    def positions_at(self, moments: Array) -> Array:
        """The positions of the results that happened at these moments. The moments must be in order."""
        span = (self.results.count_up_to("at", at) for at in (moments[0] - 1, moments[-1])) if len(moments) else (0, 0)
        found = (part["position"][find(part["at"], moments)[0]] for part in self.results.parts(*span))
        return np.concatenate([np.zeros(0, int), *found])

    @lazy
    def players(self) -> Array:
        """The numbers of all who have a seat, in order. They are kept, since each replay of a backtest needs them."""
        return self.players_from(0)

    def players_from(self, seat: int) -> Array:
        """All who have this seat or a later one, in order."""
        if len(self.seats) - seat <= SEGMENT_ROWS:
            return union(self.seats.column("player", seat))
        present = np.zeros(0, bool)
        for players in (seats["player"] for seats in self.seats.parts(seat)):
            if (highest := players.max()) >= len(present):
                present = np.pad(present, (0, highest + 1))
            present[players] = True
        return np.flatnonzero(present)

    def seats_of(self, players: Array, start: int = 0) -> Array:
        """The indices of these players' seats, from the index `start` on. `Pool.seats_of` reads far less."""
        return self.seats.indices_where(lambda seats: np.isin(seats["player"], players), start)

    def results_with(self, seats: Array) -> Array:
        """For each of these seats, the index of its result."""
        indices: Array = self.results.counts_up_to("first", seats) - 1
        return indices

    def first_with(self, players: Array) -> int:
        """The index of the first result in which one of these players has a seat."""
        for seats in self.seats.where(lambda seats: np.isin(seats["player"], players)):
            if len(seats):
                return self.results.count_up_to("first", int(seats[0])) - 1
        return len(self)

    def shared_with(self, other: "Timeline") -> int:
        """Counts the results at the start that are the same in both timelines."""
        results = self.results.shared_with(other.results)
        seats = self.seats.shared_with(other.seats)
        return results if self.first_seat(results) <= seats else self.results.count_up_to("first", seats) - 1

    def extended(self, results: Results) -> "Timeline":
        """Returns a copy with these results added at the end. They must be in replay order."""
        if not len(results.rows):
            return self
        rows = copied(results.rows)
        summaries = self.summaries
        rows["first"] = len(self.seats) + starts(rows["count"])
        if sealed := (len(self.results.tail) + len(rows)) // SEGMENT_ROWS:
            summaries = copied(summaries, _summaries_of(joined([self.results.tail, rows]), sealed))
        return Timeline(self.results.extended(rows), self.seats.extended(results.seats), summaries)

    def with_results(self, indices: Array, rows: Array) -> "Timeline":
        """Returns a copy with other results at these indices. They must have the same seats and the same order."""
        results = self.results.replaced(indices, rows)
        summaries = copied(self.summaries)
        for number in union(indices[indices < len(summaries) * SEGMENT_ROWS] // SEGMENT_ROWS):
            summaries[number] = _summaries_of(results.sealed[number](), 1)[0]
        return Timeline(results, self.seats, summaries)


def _summaries_of(results: Array, segments: int) -> Array:
    positions, kinds = (results[name][: segments * SEGMENT_ROWS].reshape(segments, -1) for name in ("position", "kind"))
    summaries = np.empty(segments, SUMMARY)
    summaries["lowest"] = positions.min(axis=1)
    summaries["highest"] = positions.max(axis=1)
    summaries["is_rising"] = (np.diff(positions) > 0).all(axis=1)
    summaries["played"] = np.isin(kinds, PLAYED).sum(axis=1)
    return summaries
