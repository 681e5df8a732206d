"""Results that take long to work out, kept so that each is worked out once for a position of the log.

A topic, such as one pool's hindsight, has a usual result: that of the present, with no terms. The latest of those is
always kept. Of all others only a few are, so no choice of dates or parameters can push a usual one out.

Work for the public is rationed, in the same two parts. Once a part is spent, the usual result comes from an earlier
position, and any other is refused for a while.
"""

import math
import time
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from datetime import datetime
from threading import Lock
from typing import Any, Generic, TypeVar

from projections.errors import Unavailable
from projections.views.snapshot import Snapshot

T = TypeVar("T")
_FIRST_SECONDS = 2.0  # of a processor: what a ration begins with, and the most that it saves up
_SHARE = 0.1  # of one processor, in the long run
_FREE_SECONDS = 0.05  # of each piece of work. Any read of the past may take as long, so a small ledger has no ration
_OTHERS_KEPT = 4


@dataclass(frozen=True)
class Worked(Generic[T]):
    """A result, and the point of the ledger that it is of."""

    result: T
    position: int
    as_of: datetime | None
    hash: str | None  # of the log at that position, since a backup may be put back


class _Ration:
    def __init__(self) -> None:
        self._left = _FIRST_SECONDS
        self._counted_at = time.monotonic()

    def seconds_to_wait(self, share: float) -> float:
        now = time.monotonic()
        self._left = min(self._left + (now - self._counted_at) * share, _FIRST_SECONDS)
        self._counted_at = now
        return max(-self._left / share, 0.0)

    def spend(self, seconds: float) -> None:
        self._left -= max(seconds - _FREE_SECONDS, 0.0)


@dataclass
class _Topic:
    usual: Worked[Any] | None = None
    ration: _Ration = field(default_factory=_Ration)
    working_on_usual: Lock = field(default_factory=Lock)
    working_on_other: Lock = field(default_factory=Lock)


class Kept:
    """Use it through `Snapshots.once`."""

    def __init__(self) -> None:
        self._topics: dict[Hashable, _Topic] = {}
        self._others: dict[Hashable, Worked[Any]] = {}  # the latest last
        self._ration_for_others = _Ration()

    def usual(
        self,
        snapshot: Snapshot,
        name: Hashable,
        work: Callable[[], T],
        hash_at: Callable[[int], str | None],
        may_lag: bool,
    ) -> Worked[T]:
        topic = self._topics.setdefault(name, _Topic())
        position = snapshot.state.position

        def of_this_log() -> Worked[T] | None:
            last = topic.usual
            return last if last and last.hash == hash_at(last.position) else None

        must_wait = topic.ration.seconds_to_wait(_SHARE / len(self._topics)) or topic.working_on_usual.locked()
        if (last := of_this_log()) and (last.position == position or (may_lag and must_wait)):
            return last
        with topic.working_on_usual:
            if (last := of_this_log()) and last.position == position:
                return last
            worked = _worked(snapshot, work, hash_at(position), topic.ration)
            if not last or last.position < position:
                topic.usual = worked
            return worked

    def other(
        self, snapshot: Snapshot, name: Hashable, terms: Hashable, work: Callable[[], T], hash: str | None
    ) -> Worked[T]:
        topic = self._topics.setdefault(name, _Topic())
        key = name, terms, hash, snapshot.at
        if found := self._others.get(key):
            return found
        if snapshot.is_public and (wait := self._ration_for_others.seconds_to_wait(_SHARE)):
            raise Unavailable(
                "the server has worked out enough other dates and parameters for now; "
                f"try again in {math.ceil(wait)} s, or use a key"
            )
        with topic.working_on_other:
            if found := self._others.get(key):
                return found
            worked = _worked(snapshot, work, hash, self._ration_for_others if snapshot.is_public else _Ration())
            self._others = dict([*self._others.items(), (key, worked)][-_OTHERS_KEPT:])
            return worked


def _worked(snapshot: Snapshot, work: Callable[[], T], hash: str | None, ration: _Ration) -> Worked[T]:
    began = time.thread_time()
    try:
        return Worked(work(), snapshot.state.position, snapshot.as_of, hash)
    finally:
        ration.spend(time.thread_time() - began)
