"""The openings, games and re-ratings that were admitted only because of something that is now taken back."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from ledger.admission.decide.pools import what_openings_lose
from projections import events
from projections.events.columns import NO_TEXT
from projections.recorded.decisions import PoolRule
from projections.recorded.timeline import ADJUSTMENT, KINDS, OPENING, PLAYED
from projections.records import Array, Record
from projections.state.compatibility import Misfits, unfit_games
from projections.state.ledger_state import LedgerState
from projections.state.pool import Pool
from projections.state.rulebook import Rulebook
from projections.views.ratings import NOBODY, NONE, Ratings
from projections.views.snapshot import Snapshot


def no_longer_admissible(before: Snapshot, after: Snapshot) -> Misfits:
    rerated = {decision.pool for decision in after.state.decisions.all if isinstance(decision, events.Rerate)}
    found: Misfits = {}
    for pool in after.state.pools.values():
        was = before.state.counterpart(pool)
        if pool.key in rerated:
            found |= _new(_unfit_for_reratings(after.state, pool), _unfit_for_reratings(before.state, was))
        if len(pool.inputs.openings) and not pool.is_rated_like(was):
            found |= _new(_wiping(after, pool), _wiping(before, was))
    return found


def _new(after: Iterator[tuple[int, str]], before: Iterator[tuple[int, str]]) -> Misfits:
    """The events that fitted before and no longer do. An unban or an unvoid may have left others unfit."""
    found = dict(after)
    old = dict(before) if found else {}
    return {position: what for position, what in found.items() if position not in old}


def _standing(pool: Pool, *kinds: int) -> Array:
    results = pool.timeline.results
    found = results.take(results.indices_where(lambda rows: np.isin(rows["kind"], kinds)))
    standing: Array = found[~pool.inputs.verdicts.are_struck(found["position"])]
    return standing


def _unfit_for_reratings(state: LedgerState, pool: Pool) -> Iterator[tuple[int, str]]:
    """Each re-rating must fit all that came before it, and each result the system that the pool had when it came."""
    book, openings = Rulebook.of(pool.created), _standing(pool, OPENING, ADJUSTMENT)
    eras = [(pool.created.position, book.system)]
    for rule in state.decisions.standing:
        if isinstance(rule, PoolRule) and rule.pool == pool.key:
            old, book = book, book.after([rule])
            if isinstance(rule, events.Rerate):
                eras.append((rule.position, book.system))
                if (openings["position"] < rule.position).any() and what_openings_lose(old, book):
                    yield rule.position, "a re-rating in which openings or adjustments would lose their meaning"

    for (first, system), (end, _) in pairwise([*eras, (state.position + 1, book.system)]):
        games, fault = unfit_games(pool, system)
        for position in games[games < end].tolist():
            yield position, f"a game with {fault}, which {system.name} cannot rate"
        for opening in openings[(first < openings["position"]) & (openings["position"] < end)]:
            points = pool.timeline.seats[opening["first"]]["score"]
            is_on_scale = (points >= system.lowest or opening["kind"] == ADJUSTMENT) and not (
                system.whole and points % 1
            )
            if not is_on_scale or (opening["category"] != NO_TEXT) != bool(system.categories):
                yield int(opening["position"]), f"an {KINDS[opening['kind']]} that {system.name} does not take"


def _wiping(snapshot: Snapshot, pool: Pool) -> Iterator[tuple[int, str]]:
    openings = _standing(pool, OPENING)
    openings = openings[~pool.inputs.openings.take(openings["opening"])["reset"]]
    if len(openings):  # only then is a replay needed
        ratings = Ratings(snapshot, pool)
        postings = ratings.postings_at(openings["first"])
        for opening in openings[(postings["player"] != NOBODY) & (postings["previous"] != NONE)]:
            if wiped_out_by(ratings, opening) is not None:
                yield int(opening["position"]), "an opening that would wipe out a rated result"


def wiped_out_by(ratings: Ratings, opening: Record) -> Record | None:
    """The latest rated result of the opening's standing that was both played and recorded before it."""
    posting = ratings.postings_at(np.array([opening["first"]]))[0]
    while posting["player"] != NOBODY and posting["previous"] != NONE:
        posting = ratings.postings_at(np.array([posting["previous"]]))[0]
        earlier = ratings.pool.timeline.results[posting["result"]]
        if earlier["kind"] == OPENING:
            return None
        if earlier["kind"] in PLAYED and earlier["position"] < opening["position"]:
            return earlier
    return None
