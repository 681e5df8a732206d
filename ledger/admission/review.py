"""The checks that need the ledger as a whole batch leaves it. Each runs once, however many events call for it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ledger.admission.undo_conflicts import no_longer_admissible, wiped_out_by
from projections import events
from projections.days import datetime_of
from projections.errors import Forbidden, Problem, Refused
from projections.recorded.decisions import takes_back
from projections.recorded.timeline import Turn
from projections.state.compatibility import AN_EDIT, Misfits, new_misfits
from projections.state.ledger_state import LedgerState
from projections.views.ratings import Ratings
from projections.views.snapshot import Snapshot

_MOST_NAMED = 5
EventAtLine = tuple[int, events.Event]  # an admitted event with its position, and its line in the batch


def calls_for_review(event: events.Event, *, is_limited: bool) -> bool:
    if isinstance(event, events.Verdict):
        return takes_back(event)
    if isinstance(event, events.Opening):
        return not event.reset
    return isinstance(event, events.RulesChange) or (is_limited and isinstance(event, events.DisplayName))


def review(before: LedgerState, after: Snapshot, lines: Sequence[EventAtLine], own_pools: Sequence[str]) -> None:
    """The checks that take no replay. They come first, since a ledger that fails them may not replay at all."""
    changes = {event.pool: line for line, event in lines if isinstance(event, events.RulesChange)}
    for key, line in changes.items():
        _check_rules(after.state, key, line)
    if undoing := _undoing(lines):
        _refuse_misfits(new_misfits(before, after.state, as_if_never=_is_as_if_never(undoing)), undoing[0])
    if named := {event.player: line for line, event in lines if isinstance(event, events.DisplayName)}:
        _check_names(before, named, own_pools)


def reads_ratings(after: LedgerState, lines: Sequence[EventAtLine]) -> bool:
    """Whether `review_with_ratings` will need a replay, as it does only to check openings."""
    if any(isinstance(event, events.Opening) for _, event in lines):
        return True
    return _is_as_if_never(_undoing(lines)) and any(len(pool.inputs.openings) for pool in after.pools.values())


def review_with_ratings(before: LedgerState, after: Snapshot, lines: Sequence[EventAtLine]) -> None:
    """The checks that may take a replay."""
    if _is_as_if_never(undoing := _undoing(lines)):
        _refuse_misfits(no_longer_admissible(Snapshot(before, after.labels), after), undoing[0])
    for line, event in lines:
        if isinstance(event, events.Opening):
            _check_opening(after, event, line)


def _undoing(lines: Sequence[EventAtLine]) -> list[EventAtLine]:
    return [(line, event) for line, event in lines if isinstance(event, events.Verdict)]


def _is_as_if_never(undoing: Sequence[EventAtLine]) -> bool:
    """Whether any of them leaves the ledger that never had some event. The unvoid of one result does not."""
    return any(not isinstance(event, events.Unvoid) or event.lifts for _, event in undoing)


def _check_rules(state: LedgerState, key: str, line: int) -> None:
    try:
        if pool := state.pool_with_key(key):
            pool.rulebook.check()
    except Refused as refusal:
        raise Refused(*(replace(problem, line=line) for problem in refusal.problems)) from None


def _refuse_misfits(found: Misfits, first: EventAtLine) -> None:
    if misfits := sorted(found.items()):
        line, event = first
        named = [f"position {position}, {what}" for position, what in misfits[:_MOST_NAMED]]
        named += [f"and {len(misfits) - _MOST_NAMED:,} more"] if len(misfits) > _MOST_NAMED else []
        cause = f"later events stand in the way, and must be taken back first: {'; '.join(named)}"
        if isinstance(event, events.Void) and AN_EDIT in found.values():
            cause += ". You can take the edits back too with --with-edits"
        raise Refused(Problem(cause, "target" if isinstance(event, events.Undo) or event.pool else "batch", line))


def _check_names(state: LedgerState, lines: dict[int, int], own_pools: Sequence[str]) -> None:
    """`lines` has the line on which each player is named."""
    accounts: dict[int, int] = {}
    for player, line in lines.items():
        accounts |= dict.fromkeys(state.verdicts.accounts_of(player) if player <= len(state.players) else (), line)
    for pool in state.pools.values() if accounts else ():
        if pool.name not in own_pools and len(seats := pool.seats_of(np.array(list(accounts)))):
            line = accounts[int(pool.timeline.seats[seats[0]]["player"])]
            raise Forbidden(
                Problem("a limited key names only players who have no result outside its pools", "player", line)
            )


def _check_opening(snapshot: Snapshot, opening: events.Opening, line: int) -> None:
    """Refuses an opening that wipes out a result which was recorded before it."""
    pool = snapshot.state.pool_with_key(opening.pool)
    assert pool
    ratings = Ratings(snapshot, pool)
    result = pool.timeline.find(Turn(opening.at, opening.position, opening.position))
    assert result is not None
    if (earlier := wiped_out_by(ratings, result)) is not None:
        when = datetime_of(int(earlier["at"]), snapshot.state.zone).isoformat()
        cause = f"would wipe out this player's rated result of {when}; date it earlier, or say `reset`"
        raise Refused(Problem(cause, "at", line))
