"""One pool before and after a verdict: which results count differently, and what that does to each standing."""

from collections.abc import Iterable

import numpy as np

from projections import events
from projections.lazy import lazy
from projections.records import Array, find, record_type, spans, union
from projections.state.timeline import GUEST_LEFT, NO_TEAM
from projections.state.verdicts import NEVER, Verdicts
from projections.views.ratings import MAX_CATEGORIES, NOBODY, keys_of
from projections.views.snapshot import Snapshot
from projections.views.standings import Standings

PAIR = record_type(
    [(name, "i4") for name in ("pool", "player", "category", "rank_before", "rank_after")]
    + [("before", "f8"), ("after", "f8"), ("direct", "?"), ("opponent", "?"), ("teammate", "?")]
)


class Surplus:
    """What counts in one version of a pool, and not in the other."""

    def __init__(self, own: Standings, other: Standings) -> None:
        self.own, self.other, self._timeline = own, other, own.pool.timeline
        self.verdicts: Verdicts = own.snapshot.state.verdicts
        self.other_verdicts: Verdicts = other.snapshot.state.verdicts
        self._restruck = self.verdicts.positions_treated_otherwise(self.other_verdicts)

    def are_struck_only_there(self, positions: Array) -> Array:
        return self._restruck.has_each(positions) & ~self.verdicts.are_struck(positions)

    @lazy
    def struck(self) -> Array:
        """The results that a void or a replacement strikes in the other."""
        if not self._restruck:
            return self._results_at([])
        recorded = self._timeline.results
        results = recorded.take(recorded.indices_where(lambda part: self.are_struck_only_there(part["position"])))
        found: Array = results[results["kind"] != GUEST_LEFT]
        return found

    @lazy
    def banned(self) -> Array:
        """The results from which a ban drops a side in the other."""
        return self._results_at(position for position, player in self._dropped_seats if player in self._cheaters)

    @lazy
    def twinned(self) -> Array:
        """The results from which a merge drops a side in the other."""
        return self._results_at(position for position, player in self._dropped_seats if player not in self._cheaters)

    @lazy
    def recounted(self) -> Array:
        """The tournaments whose tallies differ."""
        intake = self.own.pool.intake
        turns = intake.recounted(intake, self.other_verdicts, self.verdicts)[1]
        return self._results_at(turn.position for turn in turns)

    @lazy
    def are_partly_banned(self) -> Array:
        """For each of `banned`, whether what is left of it still rates somebody in the other."""
        results = self.banned
        if not len(results):
            return np.zeros(0, bool)
        theirs = self.other.pool.timeline.at_positions(results["position"])
        is_rated = self.other.postings_of(theirs)["player"] != NOBODY
        return np.isin(results["position"], np.repeat(theirs["position"], theirs["count"])[is_rated])

    def direct_keys(self) -> Array:
        """The standings that are rated here in a result that is struck, recounted or seated otherwise there."""
        own, other = self._rated_seats
        reseated = self._results_at(position for position, _, _ in own ^ other)
        return np.concatenate([keys_of(self.own.postings_of(each)) for each in (self.struck, self.recounted, reseated)])

    def keys_by_side(self) -> tuple[Array, Array]:
        """Of the results that a ban changes, the standings that played against the cheater, and those beside them."""
        results = self.banned
        seats = self._timeline.seats.take(spans(results["first"], results["count"]))
        teams, team_of_seat = np.unique(seats["team"], return_inverse=True)
        sides = np.repeat(np.arange(len(results)), results["count"]) * len(teams) + team_of_seat
        is_cheater = np.isin(seats["player"], list(self._cheaters))
        is_beside = np.isin(sides, sides[is_cheater]) & (seats["team"] != NO_TEAM)
        keys = keys_of(self.own.postings_of(results))
        return keys[~is_beside & ~is_cheater], keys[is_beside & ~is_cheater]

    @lazy
    def _players(self) -> Array:
        return self.verdicts.players_treated_otherwise(self.other_verdicts)

    @lazy
    def _cheaters(self) -> set[int]:
        return set(self._players[self.other_verdicts.accounts(self._players)["dropped_since"] != NEVER].tolist())

    @lazy
    def _rated_seats(self) -> tuple[set[tuple[int, int, int]], set[tuple[int, int, int]]]:
        return _rated_seats(self.own, self._players), _rated_seats(self.other, self._players)

    @lazy
    def _dropped_seats(self) -> list[tuple[int, int]]:
        own, other = self._rated_seats
        dropped = {seat[:2] for seat in own} - {seat[:2] for seat in other}
        known = self.other.snapshot.state.position
        return [seat for seat in dropped if seat[0] <= known and seat[0] not in self._restruck]

    def _results_at(self, positions: Iterable[int]) -> Array:
        return self._timeline.at_positions(np.fromiter(positions, int))


def _rated_seats(standings: Standings, players: Array) -> set[tuple[int, int, int]]:
    """These players' rated seats, each as its result's position, the player, and the person for whom it counts."""
    if not len(players):
        return set()
    timeline = standings.pool.timeline
    seats = timeline.seats_of(players)
    seats = seats[standings.postings_at(seats)["player"] != NOBODY]
    postings = standings.postings_at(seats)
    columns = timeline.results.take(postings["result"])["position"], timeline.seats.take(seats)["player"]
    return set(zip(*(column.tolist() for column in (*columns, postings["player"])), strict=True))


class Comparison:
    def __init__(self, was: Standings, now: Standings, index: int) -> None:
        """`index` is what its pairs have as their `pool`."""
        self.was, self.now, self.pool, self._index = was, now, now.pool, index
        self.lost, self.regained = Surplus(was, now), Surplus(now, was)

    @lazy
    def pairs(self) -> Array:
        """A PAIR for each standing that either version has."""
        was, now = self.was, self.now
        old_keys, old_rows = _matched(was, now)
        keys = union(old_keys, now.keys)
        pairs = np.zeros(len(keys), PAIR)
        pairs["pool"] = self._index
        pairs["player"], pairs["category"] = np.divmod(keys, MAX_CATEGORIES)
        for name, side, own_keys, rows in (("before", was, old_keys, old_rows), ("after", now, now.keys, slice(None))):
            present = keys.searchsorted(own_keys)
            pairs[name][present], pairs[f"rank_{name}"][present] = side.rows["rating"][rows], side.ranks[rows]
            absent = np.delete(np.arange(len(keys)), present)
            pairs[name][absent] = [side.start(*key).rating for key in pairs[absent][["player", "category"]].tolist()]
        for surplus in (self.lost, self.regained):
            opponents, teammates = surplus.keys_by_side()
            pairs["direct"] |= np.isin(keys, surplus.direct_keys())
            pairs["opponent"] |= np.isin(keys, opponents)
            pairs["teammate"] |= np.isin(keys, teammates)
        return pairs


def comparisons(before: Snapshot, after: Snapshot) -> list[Comparison]:
    """Of the pools that may differ."""
    found: list[Comparison] = []
    are_closed_alike = np.array_equal(before.state.verdicts.closed, after.state.verdicts.closed)
    is_struck_alike = not before.state.verdicts.positions_treated_otherwise(after.state.verdicts)
    for pool in after.state.pools.values():
        old_pool = before.state.counterpart(pool)
        # A tally can be struck with no change to the timeline, while its tournament is still open.
        is_fed_alike = is_struck_alike or events.Tally not in pool.intake.events
        if not (are_closed_alike and is_fed_alike and before.day == after.day and pool.is_rated_like(old_pool)):
            found.append(Comparison(Standings(before, old_pool), Standings(after, pool), len(found)))
    return found


def _matched(was: Standings, now: Standings) -> tuple[Array, Array]:
    """The earlier standings' keys and rows. If the categories have changed, a player's main one stands for all."""
    if was.system.categories == now.system.categories:
        return was.keys, np.arange(len(was.keys))
    most_games_first = np.lexsort([-was.rows["games"], was.rows["player"]])
    found, rows = find(now.rows["player"], was.rows["player"][most_games_first])
    return now.keys[found], most_games_first[rows]
