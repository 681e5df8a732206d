"""The hash chain, and the commitments to names. docs/format.md specifies both."""

from hashlib import sha256
from typing import NamedTuple

from ledger.store.sessions import Session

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


def head_of(session: Session) -> Head:
    rows = session.run("SELECT position, hash, recorded FROM ledger_events ORDER BY position DESC LIMIT 1")
    return Head(*rows[0]) if rows else Head()


def head_at(session: Session, position: int) -> Head | None:
    rows = session.run("SELECT position, hash, recorded FROM ledger_events WHERE position = ?", position)
    return Head(*rows[0]) if rows else None


def position_known_at(session: Session, moment: int, last: int) -> int:
    """The last position recorded by then. Recording times never fall, so a binary search needs no index."""
    low, high = 0, last
    while low < high:
        middle = (low + high + 1) // 2
        head = head_at(session, middle)
        low, high = (middle, high) if head and head.recorded <= moment else (low, middle - 1)
    return low
