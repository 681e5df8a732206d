"""One pool before and after a verdict: which results count differently, and what that does to each standing."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

import numpy as np

from projections.lazy import lazy
from projections.recorded.decisions import Replacement
from projections.recorded.timeline import GAME, GUEST_LEFT, NO_TEAM
from projections.recorded.verdicts import NEVER, Verdicts
from projections.records import Array, find, joined, record_type, spans, union
from projections.state.pool import Pool
from projections.views.ratings import MAX_CATEGORIES, NOBODY, keys_of
from projections.views.snapshot import Snapshot
from projections.views.standings import Standings

PAIR = record_type(
    [(name, "i4") for name in ("pool", "player", "category", "rank_before", "rank_after")]
    + [("before", "f8"), ("after", "f8"), ("direct", "?")]
    + [("opponent", "i4"), ("teammate", "i4")]  # in how many of the results that a ban changes
)


class Involvement(NamedTuple):
    """Where some players have seats on a timeline. Finding that may read all of it, so it is done once."""

    seats: Array  # indices
    players: Array  # for each of those
    positions: Array  # for each of those, its result's
    moments: Array  # and likewise its `at`
    results: Array  # each once, in replay order

    @staticmethod
    def of(players: Array, pool: Pool) -> "Involvement":
        timeline = pool.timeline
        seats = pool.seats_of(players) if len(players) else np.zeros(0, int)
        indices, result_of_seat = np.unique(timeline.results_with(seats), return_inverse=True)
        results = timeline.results.take(indices)
        positions, moments = (results[name][result_of_seat] for name in ("position", "at"))
        return Involvement(seats, timeline.seats.take(seats)["player"], positions, moments, results)

    def results_at(self, positions: Iterable[int]) -> Array:
        found: Array = self.results[np.isin(self.results["position"], np.fromiter(positions, int))]
        return found


class Version(NamedTuple):
    """One of the two versions of a pool, with the seats of the players whom the two treat otherwise."""

    standings: Standings
    involved: Involvement
    rated_seats: set[tuple[int, int, int]]  # each as its result's position, the player, and the person who is rated
    refunds: set[tuple[int, int]]  # those that a ban with `refund` keeps, each as its position and the player

    @staticmethod
    def of(standings: Standings, involved: Involvement) -> "Version":
        persons = standings.postings_at(involved.seats)["player"]
        seats = np.column_stack([involved.positions, involved.players, persons])[persons != NOBODY]
        accounts = standings.snapshot.state.verdicts.accounts(involved.players)
        is_kept = accounts["refund"] & (accounts["dropped_since"] <= involved.moments) & (persons != NOBODY)
        refunds = np.column_stack([involved.positions, involved.players])[is_kept]
        return Version(standings, involved, set(map(tuple, seats.tolist())), set(map(tuple, refunds.tolist())))


class Surplus:
    """What counts in one version of a pool, and not in the other."""

    def __init__(self, own: Version, other: Version) -> None:
        self._here, self._there = own, other
        self.own, self.other, self._timeline = own.standings, other.standings, own.standings.pool.timeline
        self.verdicts: Verdicts = self.own.snapshot.state.verdicts
        self.other_verdicts: Verdicts = self.other.snapshot.state.verdicts
        self._restruck = self.verdicts.positions_treated_otherwise(self.other_verdicts)

    def are_struck_only_there(self, positions: Array) -> Array:
        return self._restruck.has_each(positions) & ~self.verdicts.are_struck(positions)

    @lazy
    def struck(self) -> Array:
        """The results that a void or a replacement strikes in the other."""
        if not self._restruck:
            return self._timeline.results.tail[:0]
        results = self._timeline.among(self._restruck)
        return _without_leavings(results[~self.verdicts.are_struck(results["position"])])

    @lazy
    def replacing(self) -> Array:
        """The games that are only here, and that took the place of others."""
        if not self._restruck:
            return self._timeline.results.tail[:0]
        replacements = (each for each in self.own.snapshot.state.decisions.standing if isinstance(each, Replacement))
        positions = [each.position for each in replacements if each.target not in self.other_verdicts.replaced]
        return self._timeline.at_positions(np.array(positions, int))

    @lazy
    def banned(self) -> Array:
        """The results from which a ban drops a side in the other."""
        dropped = (position for position, player in self._dropped_seats if player in self._cheaters)
        return _without_leavings(self._here.involved.results_at(dropped))

    @lazy
    def refunded(self) -> Array:
        """The games that are rated in both, and in which a ban refunds a cheater's opponents only in the other."""
        rated_here = {(position, player) for position, player, _ in self._here.rated_seats}
        refunds = (self._there.refunds - self._here.refunds) & rated_here
        results = self._here.involved.results_at(position for position, _ in refunds)
        games: Array = results[results["kind"] == GAME]
        return games

    @lazy
    def twinned(self) -> Array:
        """The results from which a merge drops a side in the other."""
        dropped = (position for position, player in self._dropped_seats if player not in self._cheaters)
        return _without_leavings(self._here.involved.results_at(dropped))

    @lazy
    def recounted(self) -> Array:
        """The tournaments whose tallies differ."""
        intake = self.own.pool.intake
        turns = intake.recounted(intake, self.other_verdicts, self.verdicts)[1]
        return self._timeline.at_positions(np.array([turn.position for turn in turns], int))

    @lazy
    def are_partly_banned(self) -> Array:
        """For each of `banned`, whether what is left of it still rates somebody in the other."""
        results = self.banned
        if not len(results):
            return np.zeros(0, bool)
        theirs = self._there.involved.results_at(results["position"])
        is_rated = self.other.postings_of(theirs)["player"] != NOBODY
        return np.isin(results["position"], np.repeat(theirs["position"], theirs["count"])[is_rated])

    def direct_keys(self) -> Array:
        """Those rated here in a result that is struck, recounted, refunded or reseated there, or that replaces one."""
        differing = self._here.rated_seats ^ self._there.rated_seats
        reseated = self._here.involved.results_at(position for position, _, _ in differing)
        changed = self.struck, self.replacing, self.recounted, self.refunded, reseated
        return np.concatenate([keys_of(self.own.postings_of(each)) for each in changed])

    def keys_by_side(self, results: Array) -> tuple[Array, Array]:
        """Of some results that a ban changes, the standings that played against the cheater, and those beside them."""
        seats = self._timeline.seats.take(spans(results["first"], results["count"]))
        teams, team_of_seat = np.unique(seats["team"], return_inverse=True)
        sides = np.repeat(np.arange(len(results)), results["count"]) * len(teams) + team_of_seat
        is_cheater = np.isin(seats["player"], list(self._cheaters))
        is_beside = np.isin(sides, sides[is_cheater]) & (seats["team"] != NO_TEAM)
        keys = keys_of(self.own.postings_of(results))
        return keys[~is_beside & ~is_cheater], keys[is_beside & ~is_cheater]

    @lazy
    def _cheaters(self) -> set[int]:
        players = union(self._here.involved.players)
        return set(players[self.other_verdicts.accounts(players)["dropped_since"] != NEVER].tolist())

    @lazy
    def _dropped_seats(self) -> list[tuple[int, int]]:
        dropped = {seat[:2] for seat in self._here.rated_seats} - {seat[:2] for seat in self._there.rated_seats}
        known = self.other.snapshot.state.position
        return [seat for seat in dropped if seat[0] <= known and seat[0] not in self._restruck]


def _without_leavings(results: Array) -> Array:
    """A guest's leaving is on the timeline, but is no result to tell anyone of."""
    found: Array = results[results["kind"] != GUEST_LEFT]
    return found


class Comparison:
    def __init__(self, was: Standings, now: Standings, index: int) -> None:
        """`index` is what its pairs have as their `pool`."""
        self.was, self.now, self.pool, self._index = was, now, now.pool, index
        players = was.snapshot.state.verdicts.players_treated_otherwise(now.snapshot.state.verdicts)
        involved = Involvement.of(players, was.pool)
        before = Version.of(was, involved)
        if now.pool.timeline is not was.pool.timeline:
            involved = Involvement.of(players, now.pool)
        after = Version.of(now, involved)
        self.lost, self.regained = Surplus(before, after), Surplus(after, before)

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
            pairs[name][present], pairs[f"rank_{name}"][present] = side.column("rating")[rows], side.ranks[rows]
            absent = np.delete(np.arange(len(keys)), present)
            pairs[name][absent] = [side.start(*key).rating for key in pairs[absent][["player", "category"]].tolist()]
        for surplus in (self.lost, self.regained):
            opponents, teammates = surplus.keys_by_side(joined([surplus.banned, surplus.refunded]))
            pairs["direct"] |= np.isin(keys, surplus.direct_keys())
            pairs["opponent"] = np.maximum(pairs["opponent"], _occurrences(keys, opponents))
            pairs["teammate"] = np.maximum(pairs["teammate"], _occurrences(keys, teammates))
        return pairs


def _occurrences(keys: Array, among: Array) -> Array:
    among = np.sort(among)
    counts: Array = among.searchsorted(keys, "right") - among.searchsorted(keys, "left")
    return counts


def comparisons(before: Snapshot, after: Snapshot, only_pools: Collection[str]) -> list[Comparison]:
    """Compares the pools that may differ, except one whose plug-in is not at hand to rate it on both sides."""
    found: list[Comparison] = []
    are_closed_alike = np.array_equal(before.state.verdicts.closed, after.state.verdicts.closed)
    for pool in after.state.pools.values():
        old_pool = before.state.counterpart(pool)
        if pool.system.fault or old_pool.system.fault or (only_pools and pool.name not in only_pools):
            continue
        if not are_closed_alike or may_be_rated_otherwise(before, old_pool, after, pool):
            found.append(Comparison(Standings(before, old_pool), Standings(after, pool), len(found)))
    return found


def may_be_rated_otherwise(before: Snapshot, old_pool: Pool, after: Snapshot, pool: Pool) -> bool:
    """It tells without a replay."""
    if before.day != after.day or not pool.is_rated_like(old_pool):
        return True
    # What an intake keeps can be struck with no change to the timeline, before it has become a result.
    return not pool.system.rates_games and bool(before.state.verdicts.positions_treated_otherwise(after.state.verdicts))


def _matched(was: Standings, now: Standings) -> tuple[Array, Array]:
    """The earlier standings' keys and rows. If the categories have changed, a player's main one stands for all."""
    if was.system.categories == now.system.categories:
        return was.keys, np.arange(len(was.keys))
    most_games_first = np.lexsort([-was.rows["games"], was.rows["player"]])
    found, rows = find(now.rows["player"], was.rows["player"][most_games_first])
    return now.keys[found], most_games_first[rows]
