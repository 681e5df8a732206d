"""Checks whether the recorded events still make sense after a change: another system, a milder ban, or an undo."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from msgspec.structs import replace

from projections import events
from projections.engine.seating import is_banned
from projections.errors import Refused
from projections.events.columns import NO_TEXT, code_of
from projections.recorded.decisions import Decision, PoolRule, Replacement
from projections.recorded.positions import Positions
from projections.recorded.timeline import GAME, NO_TEAM, PLAYED
from projections.recorded.verdicts import Verdicts
from projections.records import Array, Record
from projections.state.ledger_state import LedgerState
from projections.state.pool import Pool
from projections.state.replay import accounts_of
from projections.state.rulebook import Rulebook
from projections.systems.base import System

AN_EDIT = "a game that replaces one of that batch"
Misfits = dict[int, str]  # for the position of each event that does not fit, what it is


def unfit_games(pool: Pool, system: System) -> tuple[Array, str]:
    """The positions of some games that stand and that a system cannot rate, and what is wrong with them."""
    results = pool.timeline.results
    seats = pool.timeline.seats
    found = {}
    if not system.rates_teams:
        found["teams"] = pool.timeline.results_with(seats.indices_where(lambda rows: rows["team"] != NO_TEAM))
    if not system.rates_shares:
        found["shares"] = pool.timeline.results_with(seats.indices_where(lambda rows: rows["share"] != 1))
        found["a weight"] = results.indices_where(lambda rows: rows["weight"] != 1)
    if not system.rates_leavers:
        for column, fault in (("left", "leavers"), ("party", "parties"), ("protected", "protected players")):
            found[fault] = pool.timeline.results_with(seats.indices_where(partial(_has, column)))
    found[too_many(system)] = results.indices_where(lambda rows: rows["count"] > system.max_seats)
    for fault, indices in found.items():
        positions = results.take(np.unique(indices))["position"]
        if len(standing := positions[~pool.inputs.verdicts.are_struck(positions)]):
            return standing, fault
    return np.zeros(0, int), ""


def _has(column: str, rows: Array) -> Array:
    is_set: Array = rows[column] != 0
    return is_set


def too_many(system: System) -> str:
    return f"more than {system.max_seats} players"


def why_unfit(pool: Pool, system: System) -> str | None:
    if system.intake is not pool.system.intake:
        return f"{system.name} rates {system.intake.words}, and the pool {pool.name!r} has {pool.system.intake.words}"
    positions, fault = unfit_games(pool, system)
    if len(positions):
        count = "a game" if len(positions) == 1 else f"{len(positions):,} games"
        return f"{system.name} cannot rate games with {fault}; the pool has {count}, from position {positions[0]}"
    return None


def why_uncategorised(pool: Pool, system: System) -> str | None:
    """A what-if gives a category to a game that has none. A re-rating must not keep a game that would be refused."""
    if not system.categories or system is pool.system:
        return None

    def lack_a_category(rows: Array) -> Array:
        has_clock = ~(np.isnan(rows["base"]) & np.isnan(rows["days"])) & (not system.needs_category)
        is_named = np.isin(rows["category"], [code_of(category) for category in system.categories])
        lack: Array = (rows["kind"] == GAME) & ~np.where(rows["category"] == NO_TEXT, has_clock, is_named)
        return lack & ~pool.inputs.verdicts.are_struck(rows["position"])

    if not len(indices := pool.timeline.results.indices_where(lack_a_category)):
        return None
    needed = "one of its categories" if system.needs_category else "a `clock` or a `category`"
    count = "a game" if len(indices) == 1 else f"{len(indices):,} games"
    first = pool.timeline.results[indices[0]]["position"]
    return f"a game in {system.name} needs {needed}; the pool has {count} without, from position {first}"


def first_spared(state: LedgerState, verdicts: Verdicts, ban: events.Ban) -> Record | None:
    """The first result that the ban in force strikes, and that this later one would not."""
    milder = verdicts.after([replace(ban, position=ban.position or state.position + 1)])
    accounts = verdicts.accounts_of(ban.player)
    for pool in state.pools.values():
        timeline = pool.timeline
        own_seats = pool.seats_of(np.array(accounts))
        for seat, result in zip(own_seats, timeline.results.take(timeline.results_with(own_seats)), strict=True):
            if verdicts.is_struck(result["position"]) or 0 < ban.position < result["position"]:
                continue
            seats = timeline.seats_at(result)
            place = seat - result["first"]
            was, now = (
                is_banned(accounts_of(seats["player"], each, pool.players)[0], result, seats, place)
                for each in (verdicts, milder)
            )
            if was and not now:
                return result
    return None


def new_misfits(before: LedgerState, after: LedgerState, *, as_if_never: bool) -> Misfits:
    """Finds the standing events that would have been refused, had the ledger always been as it is `after`.

    `as_if_never` says that something is taken back as if it had never come. The unvoid of one result is not that.
    """
    old = _misfits(before)  # format 1 admitted more
    found = {position: what for position, what in _misfits(after).items() if position not in old}
    for pool, restored in _restored(before, after):
        found |= dict(_later_changes_of_zone(after, restored))
        found |= dict(_overtaken_rules(pool, restored) if as_if_never else ())
    return found


def _misfits(state: LedgerState) -> Misfits:
    return dict([*_unfit_verdicts(state), *_amendments_of_void_batches(state), *_unfit_pools(state)])


def _unfit_verdicts(state: LedgerState) -> Iterator[tuple[int, str]]:
    verdicts = Verdicts()
    for decision in state.decisions.standing:
        if what := _objection(state, verdicts, decision):
            yield decision.position, what
        verdicts.enter(decision)


def _objection(state: LedgerState, verdicts: Verdicts, decision: Decision) -> str | None:
    match decision:
        case events.Unban() if not any(
            decision.reason in (None, ban.reason) for ban in verdicts.bans_of(decision.player)
        ):
            return "an unban that would have no ban to lift"
        case events.Ban(reason="cheating") if verdicts.governing(decision.player) and first_spared(
            state, verdicts, decision
        ):
            return "a ban that would spare what an earlier one strikes"
        case events.Merge() if not verdicts.can_merge(decision.player, decision.into):
            return "a merge that would close a circle, or merge an account twice"
        case events.Unmerge() if decision.player not in verdicts.merges:
            return "an unmerge of an account that would not be merged"
        case events.Unvoid(lifts=None) if not verdicts.void.has_any(decision.first, decision.last):
            # One that picked a game out of a void batch is simply fulfilled when the whole batch comes back.
            voids = (each for each in state.decisions.all if isinstance(each, events.Void) and not each.pool)
            is_of_a_batch = any(void.first <= decision.first <= void.last for void in voids)
            return None if is_of_a_batch else "an unvoid of a result that would not be void"
        case Replacement() if verdicts.is_struck(decision.target):
            return "a replacement of a game that would be struck"
    return None


def _amendments_of_void_batches(state: LedgerState) -> Iterator[tuple[int, str]]:
    standing = state.decisions.standing
    void = state.verdicts.void
    batches = Positions()
    for decision in standing:
        if isinstance(decision, events.Void) and decision.whole and not decision.with_edits:
            batches.add(decision.first, decision.last)
        elif isinstance(decision, events.Unvoid) and not decision.lifts:
            batches.remove(decision.first, decision.last)
    imports = {decision.recorded for decision in standing if isinstance(decision, events.Import)}
    for decision in standing:
        if isinstance(decision, Replacement) and decision.position not in void:
            if decision.target in batches and decision.target in void:
                yield decision.position, AN_EDIT
        elif isinstance(decision, events.Void) and decision.recorded in imports and decision.first in batches:
            yield decision.position, "a later import's void of a game of that batch"


def _unfit_pools(state: LedgerState) -> Iterator[tuple[int, str]]:
    books: dict[str, Rulebook] = {}
    names = set()
    rerated = {decision.pool for decision in state.decisions.all if isinstance(decision, events.Rerate)}
    for rule in (decision for decision in state.decisions.standing if isinstance(decision, PoolRule)):
        if isinstance(rule, events.NewPool):
            if (name := events.pool_name(rule.pool)) in names:
                yield rule.position, "a new pool of the same name"
            names.add(name)
            books[rule.pool] = Rulebook.of(rule)
        elif book := books.get(rule.pool):
            sent_params = rule.params if isinstance(rule, events.RulesChange) and not rule.upgrade else {}
            if not sent_params.keys() <= book.system.defaults.keys():
                yield rule.position, f"a change of rules that {book.system.name} does not have"
            elif isinstance(rule, events.Season) and any(
                rule.name == s.name or rule.at == s.at for s in book.season_starts
            ):
                yield rule.position, "a season of the same name or start"
            books[rule.pool] = book = book.after([rule])
            is_naming = isinstance(rule, events.Season | events.FirstSeason)
            if is_naming and any(season.name == book.first_season for season in book.season_starts):
                yield rule.position, "a name that another season has"
    for pool in state.pools.values():
        try:
            pool.rulebook.check()
        except Refused as refusal:
            yield (
                pool.rulebook.changes[-1].position if pool.rulebook.changes else pool.created.position,
                f"rules in which {refusal}",
            )
        if pool.key in rerated:
            positions, fault = unfit_games(pool, pool.system)
            yield from (
                (position, f"a game with {fault}, which {pool.system.name} cannot rate")
                for position in positions.tolist()
            )
    for undo in (decision for decision in state.decisions.standing if isinstance(decision, events.Undo)):
        for pool in state.undone_pools.values():
            if pool.created.position == undo.target and pool.has_standing_results():
                yield undo.position, "the undo of a pool that would have results"


def _restored(before: LedgerState, after: LedgerState) -> Iterator[tuple[Pool, Array]]:
    """Each pool's results that were struck, and now stand again."""
    restruck = after.verdicts.positions_treated_otherwise(before.verdicts)
    for pool in after.pools.values() if restruck else ():
        changed = pool.timeline.among(restruck)
        yield pool, changed[~after.verdicts.are_struck(changed["position"])]


def _overtaken_rules(pool: Pool, restored: Array) -> Iterator[tuple[int, str]]:
    """Finds the changes of rules and the seasons that were admitted only because these results were struck."""
    played = restored[np.isin(restored["kind"], PLAYED)]
    dated: list[events.Dated] = [*pool.rulebook.own_changes]
    dated += () if pool.system.revises_the_past else pool.rulebook.season_starts
    for rule in dated:
        if ((played["at"] > rule.at) & (played["position"] < rule.position)).any():
            yield rule.position, f"a {rule.topic} event that is dated before results which would stand again"


def _later_changes_of_zone(state: LedgerState, restored: Array) -> Iterator[tuple[int, str]]:
    """A result keeps the day that its zone gave it, and days of two zones could run backwards."""
    zone = None
    for settings in (decision for decision in state.decisions.all if isinstance(decision, events.Settings)):
        if zone not in (None, settings.timezone) and (restored["position"] < settings.position).any():
            yield settings.position, "a change of time zone after results which would stand again"
        zone = settings.timezone
