"""What can go wrong, in words meant for the user."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from traceback import clear_frames
from typing import TypeVar

E = TypeVar("E", bound=Exception)


class LedgerError(Exception):
    """A failure whose message says all that its user needs."""


class NotFound(LedgerError):
    """A read named a ledger, pool, player or event that does not exist."""


class Unavailable(LedgerError):
    """The database is locked, full or out of reach. The same call may succeed later."""


@dataclass(frozen=True, slots=True)
class Problem:
    """One fault in the input. `line` counts from 1: a file's line, or an event's place in its batch."""

    cause: str
    field: str | None = None
    line: int | None = None
    file: str | None = None

    def __str__(self) -> str:
        place = [self.file, f"line {self.line}" if self.line else None, self.field]
        return ": ".join([*filter(None, place), self.cause])


class Refused(LedgerError):
    """The input is wrong, and none of it was stored."""

    def __init__(self, *problems: Problem) -> None:
        super().__init__("\n".join(map(str, problems)))
        self.problems = problems


class Conflict(Refused):
    """An id is already in use, with other content."""


class UnknownPlayer(NotFound):
    def __init__(self, name: str, remark: str = "") -> None:
        super().__init__(f"there is no player {name!r}{remark}")
        self.name = name


class SharedName(Refused):
    """Several players have the display name that was typed."""

    def __init__(self, name: str, ids: Sequence[str]) -> None:
        super().__init__(Problem(f"{len(ids)} players are called {name!r}; give one's id: {', '.join(ids[:20])}"))
        self.name = name
        self.ids = ids


class Forbidden(Refused):
    """The caller's role does not allow this."""


def suggest(name: str, known: Iterable[str]) -> str:
    """The end of a message about an unknown name: the nearest known one, or else the first few."""
    names = list(known)
    if nearest := get_close_matches(name, names, n=1) or [n for n in names if n.casefold() == name.casefold()]:
        return f"; did you mean {nearest[0]!r}?"
    shown = [*names[:20], "…"] if len(names) > 20 else names
    return f"; known: {', '.join(shown)}" if names else ""


def without_frames(error: E) -> E:
    """Makes an error safe to keep, or to hand to another thread.

    Its frames, and those of the errors that led to it, hold whole states of the ledger. They often hold the error too,
    and only the cycle collector would then free any of it. An internal error keeps its lines, for the log.
    """
    if isinstance(error, LedgerError):
        error.__traceback__ = error.__context__ = error.__cause__ = None
    else:
        clear_frames(error.__traceback__)
        if isinstance(error.__context__, Exception):
            without_frames(error.__context__)
    return error
