"""A verdict's replay, done before the write lock is taken, so that other writes go on in the meantime."""

from collections.abc import Sequence

from ledger.admission.batch import CORRECTIONS, Batch
from projections import events
from projections.state.ledger_state import LedgerState

LONG_SEATS = 200_000  # a tenth of a second's replay
SHARED_SEATS = 4_000_000  # other processes get a longer replay from the cache, where they would make writes wait for it
_REPLAYING = {topic for topic, kind in events.TOPICS.items() if issubclass(kind, CORRECTIONS)}


def may_replay_history(batch: Batch) -> bool:
    """Whether it can be admitted twice, and has a verdict, a season or a re-rating."""
    if not isinstance(batch.events, Sequence):
        return False
    return any(isinstance(sent, dict) and str(sent.get("type")) in _REPLAYING for sent in batch.events)


def is_large(state: LedgerState) -> bool:
    return sum(len(pool.timeline.seats) for pool in state.pools.values()) > LONG_SEATS


def rate_all(state: LedgerState) -> int:
    """Replays whatever is pending, and says how many seats that took."""
    return sum(pool.rate() for pool in state.pools.values())


def take_over(rehearsed: LedgerState, real: LedgerState) -> None:
    """The real state then replays only what came after the rehearsal, or differs from it."""
    for name, pool in real.pools.items():
        if name in rehearsed.pools:
            pool.resume_from(rehearsed.pools[name])
