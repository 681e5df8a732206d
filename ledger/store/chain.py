"""The hash chain, and the commitments to names. docs/format.md specifies both."""

from collections.abc import Iterable
from hashlib import sha256
from itertools import count
from secrets import token_bytes
from typing import NamedTuple

FIRST_PREVIOUS_HASH = "0" * 64
_SALT_BYTES = 16


class Head(NamedTuple):
    """The end of the log."""

    position: int = 0
    hash: str = FIRST_PREVIOUS_HASH
    recorded: int = 0


def links(
    previous: str,
    first: int,
    topic: str,
    pool: str,
    ids: Iterable[str | None],
    recorded: int,
    by: str,
    states: Iterable[str],
) -> list[str]:
    """The hashes of a batch's events from the position `first` on.

    No field holds a line feed, so the joined text can be read in one way only.
    """
    hashes = []
    before_id = f"\n{topic}\n{pool}\n"
    after_id = f"\n{recorded}\n{by}\n"
    for position, id, state in zip(count(first), ids, states):
        previous = sha256(f"{previous}\n{position}{before_id}{id or ''}{after_id}{state}".encode()).hexdigest()
        hashes.append(previous)
    return hashes


def salts(count: int) -> list[str]:
    """Each is 32 random hexadecimal digits."""
    return token_bytes(_SALT_BYTES * count).hex(" ", _SALT_BYTES).split()


def commitment(salt: str, name: str) -> str:
    return sha256(f"{salt}\n{name}".encode()).hexdigest()
