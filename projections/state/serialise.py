"""A state taken apart into rows, and put together again, so that a cache can keep it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from projections.engine.journal import UNRATED_SEAT, Journal
from projections.engine.latest import Latest
from projections.engine.settled import Settled, Stored
from projections.recorded.decisions import Decision
from projections.recorded.players import Players
from projections.recorded.segments import Rows, Shelf
from projections.recorded.timeline import Timeline
from projections.records import Array
from projections.state.ledger_state import LedgerState
from projections.state.pending import PendingJournal
from projections.state.pool import Pool

NextRows = Callable[[np.dtype[Any]], Rows]


def rows_in(state: LedgerState) -> Iterator[Rows]:
    """With the decisions, these are the whole state. Every pool is rated to give them."""
    yield from (state.ticks, state.players, state.departures)
    for pool in state.every_pool():
        yield from (pool.timeline.results, pool.timeline.seats, _unsealed(pool.timeline.summaries))
        yield from (pool.inputs.openings, pool.players.own_guests)
        yield from vars(pool.intake).values()
        journal = pool.journal.settled_at(pool.timeline.settled_seats)
        stored = journal.latest.settled.stored()
        yield from (journal.postings, stored.rows, _unsealed(journal.latest.unsettled.rows), journal.closings)
        yield from (_unsealed(stored.bounds), journal.unrated)


def _unsealed(rows: Array) -> Rows:
    return replace(Rows.empty(rows.dtype), tail=rows)


def state_from(
    position: int, day: int | None, decisions: Sequence[Decision], take: NextRows, shelf: Shelf
) -> LedgerState:
    """`take` gives back the rows in the order in which `rows_in` gave them."""
    state = LedgerState.with_empty_pools(decisions, shelf)
    ticks, players, departures = (take(rows.dtype) for rows in (state.ticks, state.players, state.departures))
    state = replace(state, position=position, day=day, ticks=ticks, players=players, departures=departures)
    filled = {pool.key: _filled(pool, state, take) for pool in state.every_pool()}
    pools = {name: filled[pool.key] for name, pool in state.pools.items()}
    return replace(state, pools=pools, undone_pools={key: filled[key] for key in state.undone_pools})


def _filled(pool: Pool, state: LedgerState, take: NextRows) -> Pool:
    results = take(pool.timeline.results.dtype)
    seats = take(pool.timeline.seats.dtype)
    timeline = Timeline(results, seats, take(pool.timeline.summaries.dtype).tail)
    openings = take(pool.inputs.openings.dtype)
    players = Players(state.players, take(pool.players.own_guests.dtype))
    intake = type(pool.intake)(*(take(rows.dtype) for rows in vars(pool.intake).values()))
    postings, standings, unsettled, closings = (take(pool.rulebook.posting) for _ in range(4))
    settled = Settled(timeline.settled_seats, Stored(standings, take(np.dtype(np.int64)).tail))
    journal = Journal(postings, Latest.of(settled, unsettled.tail), closings, take(UNRATED_SEAT))
    inputs = pool.inputs._replace(timeline=timeline, openings=openings, players=players)
    departures = len(state.departures) if pool.system.rates_guests else 0
    return Pool(pool.created, intake, inputs, PendingJournal(journal, inputs, len(timeline)), departures)
