"""How much of each key's posted events the server holds at once."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from ledger.server import limits
from projections.errors import Unavailable


class Requester(NamedTuple):
    """A key's dry runs have a share of their own, so they never crowd out its writes."""

    key: str
    dry_run: bool


class WaitingRoom:
    """For use on the event loop only."""

    def __init__(self) -> None:
        self._calls: Counter[Requester] = Counter()
        self._bytes: Counter[Requester] = Counter()

    def check(self, sender: Requester, size: int) -> None:
        if (
            self._calls[sender] >= limits.WAITING_WRITES
            or self._bytes[sender] + size > limits.WAITING_BYTES
            or self._bytes.total() + size > limits.ALL_WAITING_BYTES
        ):
            raise Unavailable("too many writes are waiting, and this one was not stored")

    @contextmanager
    def place(self, sender: Requester, size: int) -> Iterator[None]:
        self.check(sender, size)
        self._calls[sender] += 1
        self._bytes[sender] += size
        try:
            yield
        finally:
            self._calls[sender] -= 1
            self._bytes[sender] -= size
