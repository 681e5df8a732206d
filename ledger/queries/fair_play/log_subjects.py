"""Which events are about a player or a pool. A verdict may be, although it has only the position of another event."""

from collections.abc import Callable, Collection
from typing import NamedTuple

import numpy as np

from ledger.snapshots import names_in
from ledger.store.mapper import event_of
from projections import events
from projections.recorded.decisions import Replacement
from projections.records import union
from projections.views.snapshot import Snapshot


class Subject(NamedTuple):
    is_named_by: Callable[[events.Event], bool]
    verdicts: set[int]  # the positions of the decisions that name it, or strike or take back an event about it

    def has(self, event: events.Event) -> bool:
        return event.position in self.verdicts or self.is_named_by(event)


def about_accounts(snapshot: Snapshot, accounts: Collection[int]) -> Subject:
    def is_named_by(event: events.Event) -> bool:
        return any(player in accounts for player in events.players_in(event))

    pools, decisions = snapshot.state.every_pool(), snapshot.state.decisions.all
    results = np.zeros(0, int)
    if any(isinstance(each, events.Strike | Replacement) for each in decisions):
        # A tally is on no timeline, so those that were struck are read from the log.
        with_tallies = {pool.key for pool in pools if not pool.system.rates_games}
        struck = [each.first for each in decisions if isinstance(each, events.Strike) and each.pool in with_tallies]
        tallies = [row.position for row in names_in(snapshot).log.at_positions(struck) if is_named_by(event_of(row))]
        played = (pool.positions_with(np.array(list(accounts))) for pool in pools)
        results = union(np.array(tallies, int), *played)

    def has_result(first: int, last: int) -> bool:
        return bool(results.searchsorted(first) < results.searchsorted(last, "right"))

    return _subject(snapshot, is_named_by, has_result)


def about_pool(snapshot: Snapshot, key: str) -> Subject:
    def has_event(first: int, last: int) -> bool:
        return bool(names_in(snapshot).log.rows(first - 1, last, pool=key, limit=1))

    return _subject(snapshot, lambda event: event.pool == key, has_event, are_in_one_pool=True)


def _subject(
    snapshot: Snapshot,
    is_named_by: Callable[[events.Event], bool],
    has_any_between: Callable[[int, int], bool],
    *,
    are_in_one_pool: bool = False,
) -> Subject:
    """With `are_in_one_pool`, a verdict on a single result names the subject itself, and needs no looking up."""
    verdicts = set[int]()
    for decision in snapshot.state.decisions.all:
        match decision:
            case Replacement():
                is_about = not are_in_one_pool and has_any_between(decision.target, decision.target)
            case events.Strike() if not (are_in_one_pool and decision.pool):
                is_about = has_any_between(decision.first, decision.last)
            case events.Undo():
                is_about = decision.target in verdicts
            case _:
                is_about = is_named_by(decision)
        if is_about:
            verdicts.add(decision.position)
    return Subject(is_named_by, verdicts)
