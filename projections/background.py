"""Working one step ahead, on another core."""

from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

T = TypeVar("T")


def made_ahead(items: Iterable[T], count: int | None = None) -> Iterator[T]:
    """The same items, none of which is None. Another thread makes the next while the caller uses one.

    A `count` of one spares the thread.
    """
    if count is not None and count < 2:
        yield from items
        return
    remaining = iter(items)
    with ThreadPoolExecutor(1, "ahead") as thread:
        making = thread.submit(next, remaining, None)
        while (item := making.result()) is not None:
            making = thread.submit(next, remaining, None)
            yield item
