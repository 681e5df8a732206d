"""The hash chain, and the commitments to names. docs/format.md specifies both."""

from hashlib import sha256
from typing import NamedTuple

FIRST_PREVIOUS_HASH = "0" * 64


class Head(NamedTuple):
    """The end of the log."""

    position: int = 0
    hash: str = FIRST_PREVIOUS_HASH
    recorded: int = 0


def link(
    previous: str, position: int, topic: str, pool: str, id: str | None, recorded: int, by: str, state: str
) -> str:
    """An event's hash. No field holds a line feed, so the joined text can be read in one way only."""
    return sha256(
        f"{previous}\n{position}\n{topic}\n{pool}\n{id or ''}\n{recorded}\n{by}\n{state}".encode()
    ).hexdigest()


def commitment(salt: str, name: str) -> str:
    return sha256(f"{salt}\n{name}".encode()).hexdigest()
