"""A pool's tallies and tournaments as they arrived, and the results that they add up to."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np

from projections.events import Event, Tally, Tournament
from projections.events.columns import code_of
from projections.events.turbo import FORMATS
from projections.recorded.positions import Positions
from projections.recorded.segments import Rows, Shelf
from projections.recorded.timeline import GAMES, TOURNAMENT, Results, Turn, new_results, new_seats
from projections.recorded.verdicts import Verdicts
from projections.records import Array, Record, joined, record_type, records, spans, starts
from projections.systems.base import Intake

# A voter's `score` is their agreement. `team_score` is NaN with no team games.
VOTER = record_type([*GAMES.seat_fields, ("votes", "i4"), ("team_score", "f8")])
UNCOUNTED = -1

# `tournament` is the code of its id. `first` and `count` are the rows of its votes, or of its entrants.
_RUN = [("position", "i8"), ("tournament", "i8"), ("first", "i8"), ("count", "i8"), ("at", "i8"), ("day", "i4")]
TALLY = record_type(_RUN)
CLOSING = record_type([*_RUN, ("format", "i1")])
VOTE = record_type([("position", "i8"), ("player", "i4"), ("agreed", "?")])
_TEAM_COUNTS = [(name, "i4") for name in ("player", "wins", "draws", "losses", "top_ups", "votes")]
ENTRANT = record_type([("position", "i8"), *_TEAM_COUNTS, ("agreement", "f8")])


@dataclass(frozen=True, eq=False)
class Ballots(Intake):
    events: ClassVar[tuple[type[Event], ...]] = (Tally, Tournament)
    words: ClassVar[str] = "tallies and tournaments"
    result: ClassVar[str] = "tournament"
    kept: ClassVar[tuple[str, str]] = ("tally", "tallies")
    seat: ClassVar[np.dtype[Any]] = VOTER

    tallies: Rows
    votes: Rows
    closings: Rows
    entrants: Rows

    @classmethod
    def empty(cls, shelf: Shelf) -> Self:
        return cls(*(Rows.empty(dtype, shelf) for dtype in (TALLY, VOTE, CLOSING, ENTRANT)))

    def after(self, events: Sequence[Event]) -> Self:
        tallies = [event for event in events if isinstance(event, Tally)]
        tournaments = [event for event in events if isinstance(event, Tournament)]
        if not tallies and not tournaments:
            return self
        tally_rows = records(
            ((t.position, code_of(t.tournament), 0, len(t.players), t.at, t.day) for t in tallies), TALLY
        )
        closings = records(
            ((t.position, code_of(t.id), 0, len(t.players), t.at, t.day, FORMATS.index(t.format)) for t in tournaments),
            CLOSING,
        )
        tally_rows["first"] = len(self.votes) + starts(tally_rows["count"])
        closings["first"] = len(self.entrants) + starts(closings["count"])
        return type(self)(
            self.tallies.extended(tally_rows),
            self.votes.extended(joined([np.empty(0, VOTE), *map(_votes_of, tallies)])),
            self.closings.extended(closings),
            self.entrants.extended(joined([np.empty(0, ENTRANT), *map(_entrants_of, tournaments)])),
        )

    def known_at(self, position: int) -> Self:
        return type(self)(*(rows.known_at(position) for rows in vars(self).values()))

    def recounted(self, old: Self, was: Verdicts, now: Verdicts) -> tuple[list[Results], list[Turn]]:
        restruck = Positions() if now is was else now.positions_treated_otherwise(was)
        fewer, more = sorted((self.tallies, old.tallies), key=len)
        changed = [more.column("tournament", len(fewer)), self.closings.column("tournament", len(old.closings))]
        if restruck:
            changed.append(self.tallies.column("tournament")[restruck.has_each(self.tallies.column("position"))])
        tournaments = np.concatenate(changed)
        closings = self.closings.take(
            self.closings.indices_where(lambda rows: np.isin(rows["tournament"], tournaments))
        )
        if not len(closings):
            return [], []
        return [self._results(closings, now)], [turn_of(closing) for closing in closings]

    def last_days(self, verdicts: Verdicts) -> list[int]:
        days = self.tallies.column("day")[~verdicts.are_struck(self.tallies.column("position"))]
        return [int(days.max())] if len(days) else []

    def positions(self) -> Array:
        return self.tallies.column("position")

    def late_arrivals(self) -> list[tuple[int, int]]:
        closed = dict(self.closings.slice()[["tournament", "position"]].tolist())
        tallies = self.tallies.slice()[["tournament", "position"]].tolist()
        return [(position, closed[key]) for key, position in tallies if position > closed.get(key, position)]

    def entrants_of(self, closing: Record) -> Array:
        return self.entrants.slice(int(closing["first"]), int(closing["first"] + closing["count"]))

    def _results(self, closings: Array, verdicts: Verdicts) -> Results:
        """Turns these tournaments into results, counting every tally that is not struck."""
        wanted = self.tallies.indices_where(lambda rows: np.isin(rows["tournament"], closings["tournament"]))
        tallies = self.tallies.take(wanted)
        tallies = tallies[~verdicts.are_struck(tallies["position"])]
        tallies = tallies[np.argsort(tallies["tournament"], kind="stable")]
        keys = np.ascontiguousarray(tallies["tournament"])
        seats = []
        for closing in closings:
            own = tallies[keys.searchsorted(closing["tournament"]) : keys.searchsorted(closing["tournament"], "right")]
            seats.append(_voters(self.votes.take(spans(own["first"], own["count"])), self.entrants_of(closing)))
        return new_results(
            TOURNAMENT,
            joined(seats),
            **{name: closings[name] for name in ("position", "at", "day")},
            count=[len(part) for part in seats],
            unrated=closings["format"] == FORMATS.index("free"),
        )


def turn_of(closing: Record) -> Turn:
    return Turn(int(closing["at"]), int(closing["position"]), int(closing["position"]))


def _votes_of(tally: Tally) -> Array:
    votes = np.empty(len(tally.players), VOTE)
    votes["position"] = tally.position
    votes["player"] = tally.players
    votes["agreed"] = [move == tally.played for move in tally.moves]
    return votes


def _entrants_of(t: Tournament) -> Array:
    votes = [UNCOUNTED if count is None else count for count in t.votes]
    agreements = [agreement or 0.0 for agreement in t.agreements]
    rows = zip(t.players, t.wins, t.draws, t.losses, t.top_ups, votes, agreements, strict=True)
    return records(((t.position, *row) for row in rows), ENTRANT)


def _voters(votes: Array, entrants: Array) -> Array:
    players, seat_of = np.unique(np.concatenate([entrants["player"], votes["player"]]), return_inverse=True)
    listed, voted = seat_of[: len(entrants)], seat_of[len(entrants) :]
    seats = new_seats(VOTER, player=players, team_score=np.nan)
    seats["votes"] = np.bincount(voted, minlength=len(players))
    seats["score"] = 100 * np.bincount(voted, votes["agreed"], len(players)) / np.maximum(seats["votes"], 1)
    counted = entrants["votes"] != UNCOUNTED
    seats["votes"][listed[counted]] = entrants["votes"][counted]
    seats["score"][listed[counted]] = entrants["agreement"][counted]
    games = entrants["wins"] + entrants["draws"] + entrants["losses"]
    seats["team_score"][listed[games > 0]] = (entrants["wins"] + entrants["draws"] / 2)[games > 0] / games[games > 0]
    return seats
