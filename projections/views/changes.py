"""What became of the results that a caller sent: the ratings that they gave, or why they gave none."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from types import SimpleNamespace
from typing import Literal, NamedTuple

import numpy as np

from projections.engine.seating import DROPPED
from projections.recorded.timeline import GAME, Turn
from projections.recorded.verdicts import NEVER
from projections.records import Array, Record, find, joined, spans, starts
from projections.state.ledger_state import LedgerState
from projections.state.pool import Pool
from projections.state.replay import roles_of
from projections.views.protection import SparedFor, add_protection
from projections.views.ratings import NOBODY, NONE, Ratings, keys_of
from projections.views.snapshot import PlayerId, Snapshot
from projections.views.standings import tiers_reached

_SCANNED_FOR_EACH = 500  # rows, which take as long as a search for one result


class SentResult(NamedTuple):
    """A result of a batch, whether new or a retry."""

    pool: str  # its key, which names no pool if the result is for all of them
    id: str
    turn: Turn


class SentRun(NamedTuple):
    """New games of one pool, at positions that follow one another."""

    pool: str  # its key
    first: int
    ids: Sequence[str]


@dataclass  # orjson writes one with slots four times as slowly
class Change:
    player: PlayerId
    pool: str
    category: str | None
    before: float
    after: float
    deviation: float | None = None
    event: str | None = None  # the result that did it; None for a correction
    current: float | None = None  # the rating now: not `after`, if the player has later results
    level: str | None = None  # the tier of `after`, like `level_before`; by the tiers of the result's day
    level_before: str | None = None
    level_change: Literal["up", "down"] | None = None
    left: bool = False
    protected: bool = False  # some or all of a fall was given back
    spared: float = 0  # those points; under 0, the points of a rise that were withheld
    spared_for: SparedFor | None = None


@dataclass(slots=True)
class Unrated:
    event: str
    pool: str
    reason: str


def changes_by(snapshot: Snapshot, sent: Sequence[SentResult]) -> dict[int, list[Change]]:
    """The postings of each result, by its position."""
    ids = {each.turn.position: each.id for each in sent}
    changes = defaultdict(list)
    for pool, results in _found(snapshot.state, sent):
        ratings = Ratings(snapshot, pool)
        shown = pool.system.shown
        postings = ratings.postings_of(results)
        is_rated = postings["player"] != NOBODY
        positions, postings = np.repeat(results["position"], results["count"])[is_rated], postings[is_rated]
        current = ratings.brought_forward(ratings.latest(keys_of(postings)))["rating"]
        columns = [postings[name] for name in ("player", "category", "before", "rating", "deviation")]
        names = snapshot.players(columns[0].tolist())
        rows = zip(*(column.tolist() for column in (positions, *columns, current)), strict=True)
        made = []
        for position, player, category, before, after, deviation, now in rows:
            place = names[player], pool.name, pool.system.category_name(category)
            values = shown(before), shown(after), ratings.deviation(deviation)
            made.append(Change(*place, *values, ids[position], shown(now)))
            changes[position].append(made[-1])
        add_protection(made, ratings, postings)
        if pool.rulebook.has_tiers:
            _add_levels(made, ratings, postings)
    return changes


def _add_levels(changes: list[Change], ratings: Ratings, postings: Array) -> None:
    """Gives each change the player's tier before and after it, under the rules of its own result."""
    pool = ratings.pool
    results = pool.timeline.results.take(postings["result"])
    # Results of one day, season and set of rules are worked out together.
    terms = [
        (result["day"], pool.rulebook.season_at(result["at"]), pool.rulebook.of_result(result)) for result in results
    ]
    for (_, _, rules), group in groupby(range(len(changes)), terms.__getitem__):
        rows = list(group)
        then = Ratings(replace(ratings.snapshot, at=int(results[rows[0]]["at"])), pool)
        rules = SimpleNamespace(**vars(rules), placements=then.rules.placements)
        names = [None, *pool.rulebook.tiers_under(rules)]
        before = tiers_reached(pool, rules, _brought_to(then, postings[rows]))
        after = tiers_reached(pool, rules, postings[rows])
        for row, old, new in zip(rows, before, after, strict=True):
            change = changes[row]
            change.level_before, change.level = names[old], names[new]
            change.level_change = "up" if new > old else "down" if new < old else None


def _brought_to(then: Ratings, postings: Array) -> Array:
    """For each posting, the standing with which its player came to that result."""
    brought = np.zeros_like(postings)
    brought["deviation"] = getattr(then.rules, "start_deviation", 0)
    is_known = postings["previous"] != NONE
    brought[is_known] = then.brought_forward(then.postings_at(postings["previous"][is_known]))
    brought["player"], brought["rating"] = postings["player"], postings["before"]
    return brought


def unrated_among(state: LedgerState, sent: Sequence[SentResult]) -> dict[int, Unrated]:
    """The games that are not rated, by position. It takes no replay."""
    ids = {each.turn.position: each.id for each in sent}
    unrated = {}
    for pool, results in _found(state, sent):
        for game in _doubtful(pool, results[results["kind"] == GAME]):
            if reason := why_unrated(pool, game):
                unrated[int(game["position"])] = Unrated(ids[game["position"]], pool.name, reason)
    return unrated


def with_leavers(state: LedgerState, sent: Sequence[SentResult]) -> set[int]:
    """The positions of the games in which a seat left or says `protected`. It takes no replay."""
    positions: set[int] = set()
    for pool, results in _found(state, sent):
        seats = pool.timeline.seats.take(spans(results["first"], results["count"]))
        positions.update(np.repeat(results["position"], results["count"])[seats["left"] | seats["protected"]].tolist())
    return positions


def unrated_in_runs(state: LedgerState, runs: Sequence[SentRun]) -> list[Unrated]:
    """The same for runs that are in order of position. It makes no object for a game that is rated."""
    unrated = {}
    for pool in filter(None, map(state.pool_with_key, {run.pool for run in runs})):
        for part in pool.timeline.results.parts(pool.timeline.first_recorded_after(runs[0].first - 1)):
            for game in _doubtful(pool, part[(part["kind"] == GAME) & (part["position"] >= runs[0].first)]):
                position = int(game["position"])
                run = runs[bisect_right(runs, position, key=lambda run: run.first) - 1]
                if position - run.first < len(run.ids) and (reason := why_unrated(pool, game)):
                    unrated[position] = Unrated(run.ids[position - run.first], pool.name, reason)
    return [unrated[position] for position in sorted(unrated)]


def why_unrated(pool: Pool, game: Record) -> str | None:
    verdicts = pool.inputs.verdicts
    if verdicts.is_struck(game["position"]):
        return "it was replaced" if game["position"] in verdicts.replaced else "it is void"
    if game["unrated"]:
        return "it says `rated: false`"
    if game["variant"] and not pool.system.rates_variants:
        return f"{pool.system.name} rates no `variant` but `standard`"
    roles, sides = roles_of(pool.inputs, game)
    if sides:
        return None
    if DROPPED not in roles:
        return "fewer than two sides are left without its guests and computers"
    dropped = verdicts.accounts(pool.timeline.seats_at(game)["player"][roles == DROPPED])
    if (dropped["dropped_since"] <= game["at"]).any():
        return "a player is banned for cheating"
    return "two of its seats are accounts of one person"


def _doubtful(pool: Pool, games: Array) -> Array:
    """The games about which there is anything unusual. Looking closely at each would be slow."""
    if not len(games):
        return games
    verdicts = pool.inputs.verdicts
    seats = pool.timeline.seats.take(spans(games["first"], games["count"]))
    accounts = verdicts.accounts(seats["player"])
    odd = seats["computer"] | pool.players.are_guests(accounts["person"])
    odd |= (accounts["person"] != accounts["player"]) | (accounts["dropped_since"] != NEVER)
    doubtful = np.logical_or.reduceat(odd, starts(games["count"])) | verdicts.are_struck(games["position"])
    found: Array = games[doubtful | games["unrated"] | (games["variant"] != 0)]
    return found


def _found(state: LedgerState, sent: Sequence[SentResult]) -> Iterator[tuple[Pool, Array]]:
    """Each pool's rows of these results."""
    turns: dict[Pool, set[Turn]] = defaultdict(set)
    for each in sent:
        pool = state.pool_with_key(each.pool)
        for reached in [pool] if pool else state.pools.values():
            turns[reached].add(each.turn)
    for pool, own in turns.items():
        timeline = pool.timeline
        positions = np.array(sorted(turn.position for turn in own))
        recent = timeline.first_recorded_after(positions[0] - 1)
        if len(timeline) - recent <= _SCANNED_FOR_EACH * len(own):
            parts = timeline.results.parts(recent)
        else:
            parts = (timeline.results.slice(index, index + 1) for index in sorted(set(map(timeline.index_of, own))))
        found = [rows[find(rows["position"], positions)[0]] for rows in parts]
        yield pool, joined([timeline.results.tail[:0], *found])
