"""Makes `fork` safe, as multiprocessing and gunicorn use it.

A child must neither use nor close a connection that it inherits. SQLite's would believe that it holds the parent's
locks, and PostgreSQL's shares the parent's socket. A lock that another thread holds would stay held in the child for
good. So a fork waits for the calls that other threads are making, and closes every connection. Both processes connect
again when they next need to.
"""

import os
import sys
from contextlib import ContextDecorator
from threading import Condition, get_ident
from typing import Protocol
from weakref import WeakSet

from projections.errors import LedgerError

PATIENCE = 30.0  # seconds that a fork waits for other threads
# New calls hold back while a fork waits, or it might never find a quiet moment. Not for long, since a call that is
# under way may be waiting for the thread that makes the new one.
_HOLD_BACK_SECONDS = 0.25


class Closable(Protocol):
    @property
    def in_use(self) -> bool: ...

    def close(self) -> None: ...


class ForkGuard(ContextDecorator):
    """`with no_fork:` or `@no_fork` marks work that a fork by another thread has to wait for. Such blocks may nest."""

    def __init__(self) -> None:
        self._pools: WeakSet[Closable] = WeakSet()
        self._changed = Condition()
        self._depths: dict[int, int] = {}  # by thread
        self._forks_waiting = 0
        self._clean_fork = True
        self.lost_polars = False  # Polars' threads stay behind in the parent, so in the child it would hang
        self.unsafe = False  # whether this process has inherited connections, which it must leave alone

    def watch(self, pool: Closable) -> None:
        with self._changed:
            self._pools.add(pool)

    def __enter__(self) -> None:
        if self.unsafe:
            raise LedgerError(
                "this process was forked in the middle of a call to a ledger, so it cannot use one; "
                "fork between calls, or use multiprocessing's start method 'spawn'"
            )
        thread = get_ident()
        if thread in self._depths:  # only this thread changes its own count, so that needs no lock
            self._depths[thread] += 1
            return
        with self._changed:
            if self._forks_waiting:
                self._changed.wait_for(lambda: not self._forks_waiting, _HOLD_BACK_SECONDS)
            self._depths[thread] = 1

    def __exit__(self, *error: object) -> None:
        thread = get_ident()
        if self._depths[thread] > 1:
            self._depths[thread] -= 1
            return
        with self._changed:
            del self._depths[thread]
            if self._forks_waiting:
                self._changed.notify_all()

    def before_fork(self) -> None:
        self._changed.acquire()
        self._forks_waiting += 1
        quiet = self._changed.wait_for(lambda: self._depths.keys() <= {get_ident()}, PATIENCE)
        self._clean_fork = quiet and not any(pool.in_use for pool in self._pools)
        if self._clean_fork:
            for pool in self._pools:
                pool.close()

    def after_fork_in_parent(self) -> None:
        self._forks_waiting -= 1
        self._changed.notify_all()
        self._changed.release()

    def after_fork_in_child(self) -> None:
        self._changed, self._forks_waiting = Condition(), 0
        self.unsafe |= not self._clean_fork
        self.lost_polars = "polars" in sys.modules


no_fork = ForkGuard()
os.register_at_fork(
    before=no_fork.before_fork,
    after_in_parent=no_fork.after_fork_in_parent,
    after_in_child=no_fork.after_fork_in_child,
)
