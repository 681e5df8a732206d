"""A pool's tallies and tournaments as they arrived, and the results that they add up to."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from hashlib import blake2b

import numpy as np

from projections.engine.segments import Tape
from projections.events import FORMATS, Tally, Tournament
from projections.records import Array, joined, record_type, records, spans
from projections.state.timeline import NO_CATEGORY, SEAT_FIELDS, TOURNAMENT, Results, new_results

# A voter's `score` is their agreement. `team_score` is NaN with no team games.
VOTER = record_type([*SEAT_FIELDS, ("votes", "i4"), ("team_score", "f8")])
UNCOUNTED = -1

_RUN = [("position", "i4"), ("key", "i8"), ("first", "i8"), ("count", "i8")]
TALLY = record_type(_RUN)
CLOSING = record_type([*_RUN, ("at", "i8"), ("day", "i4"), ("format", "i1")])
VOTE = record_type([("position", "i4"), ("player", "i4"), ("agreed", "?")])
ENTRANT = record_type(
    [(name, "i4") for name in ("position", "player", "wins", "draws", "losses", "top_ups", "votes")]
    + [("agreement", "f8")]
)


def key_of(tournament: str | None) -> int:
    """A tournament's id as a number, so that columns can hold it."""
    return int.from_bytes(blake2b(str(tournament).encode(), digest_size=8).digest(), signed=True)


@dataclass(frozen=True)
class Ballots:
    tallies: Tape = field(default_factory=lambda: Tape.empty(TALLY))
    votes: Tape = field(default_factory=lambda: Tape.empty(VOTE))
    closings: Tape = field(default_factory=lambda: Tape.empty(CLOSING))
    entrants: Tape = field(default_factory=lambda: Tape.empty(ENTRANT))

    def after(self, tallies: Sequence[Tally], tournaments: Sequence[Tournament]) -> "Ballots":
        if not tallies and not tournaments:
            return self
        tally_rows = records(((t.position, key_of(t.tournament), 0, len(t.players)) for t in tallies), TALLY)
        closings = records(
            ((t.position, key_of(t.id), 0, len(t.players), t.at, t.day, FORMATS.index(t.format)) for t in tournaments),
            CLOSING,
        )
        for rows, start in ((tally_rows, len(self.votes)), (closings, len(self.entrants))):
            rows["first"] = start + np.cumsum(rows["count"]) - rows["count"]
        votes = np.empty(tally_rows["count"].sum(), VOTE)
        votes["position"] = np.repeat(tally_rows["position"], tally_rows["count"])
        votes["player"] = [player for tally in tallies for player in tally.players]
        votes["agreed"] = [move == tally.played for tally in tallies for move in tally.moves]
        entrants = (
            (t.position, *team, UNCOUNTED if own_votes is None else own_votes, agreement or 0.0)
            for t in tournaments
            for *team, own_votes, agreement in zip(
                t.players, t.wins, t.draws, t.losses, t.top_ups, t.votes, t.agreements, strict=True
            )
        )
        return Ballots(
            self.tallies.extended(tally_rows),
            self.votes.extended(votes),
            self.closings.extended(closings),
            self.entrants.extended(records(entrants, ENTRANT)),
        )

    def known_at(self, position: int) -> "Ballots":
        return Ballots(*(tape.known_at(position) for tape in vars(self).values()))

    def recounted(self, old: "Ballots", restruck: Array) -> Array:
        """The closings that are new since `old`, or whose tallies came, went, or are at a `restruck` position."""
        fewer, more = sorted((self.tallies, old.tallies), key=len)
        keys = [more.slice(len(fewer))["key"], self.closings.slice(len(old.closings))["key"]]
        if len(restruck):
            keys.append(self.tallies.column("key")[np.isin(self.tallies.column("position"), restruck)])
        return self.closings.take(np.flatnonzero(np.isin(self.closings.column("key"), np.concatenate(keys))))

    def results(self, closings: Array, struck: Array) -> Results:
        """These tournaments as results, counted from every tally that is not struck."""
        tallies = self.tallies.take(np.flatnonzero(np.isin(self.tallies.column("key"), closings["key"])))
        void = [position < len(struck) and struck[position] != 0 for position in tallies["position"].tolist()]
        tallies = tallies[~np.array(void, bool)]
        tallies = tallies[np.argsort(tallies["key"], kind="stable")]
        keys = np.ascontiguousarray(tallies["key"])
        seats = []
        for closing in closings:
            own = tallies[keys.searchsorted(closing["key"]) : keys.searchsorted(closing["key"], "right")]
            seats.append(_voters(self.votes.take(spans(own["first"], own["count"])), self.entrants_of(closing)))
        return new_results(
            TOURNAMENT,
            joined([np.empty(0, VOTER), *seats]),
            **{name: closings[name] for name in ("position", "at", "day")},
            count=[len(part) for part in seats],
            category=NO_CATEGORY,
            unrated=closings["format"] == FORMATS.index("free"),
        )

    def entrants_of(self, closing: np.void) -> Array:
        return self.entrants.slice(int(closing["first"]), int(closing["first"] + closing["count"]))


def _voters(votes: Array, entrants: Array) -> Array:
    players, seat_of = np.unique(np.concatenate([entrants["player"], votes["player"]]), return_inverse=True)
    listed, voted = seat_of[: len(entrants)], seat_of[len(entrants) :]
    seats = np.zeros(len(players), VOTER)
    seats["player"], seats["team_score"] = players, np.nan
    seats["votes"] = np.bincount(voted, minlength=len(players))
    seats["score"] = 100 * np.bincount(voted, votes["agreed"], len(players)) / np.maximum(seats["votes"], 1)
    counted = entrants["votes"] != UNCOUNTED
    seats["votes"][listed[counted]] = entrants["votes"][counted]
    seats["score"][listed[counted]] = entrants["agreement"][counted]
    games = entrants["wins"] + entrants["draws"] + entrants["losses"]
    seats["team_score"][listed[games > 0]] = (entrants["wins"] + entrants["draws"] / 2)[games > 0] / games[games > 0]
    return seats
