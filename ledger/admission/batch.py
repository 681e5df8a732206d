"""A batch, of one event or a million, and what its caller wants."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any, Literal, NamedTuple

from ledger.store.recorder import Recorder
from projections import events
from projections.errors import Conflict, Problem
from projections.recorded.decisions import Decisions

CORRECTIONS = events.Verdict | events.Season | events.Rerate
_CORRECTING = {topic for topic, kind in events.TOPICS.items() if issubclass(kind, CORRECTIONS)}
MOST_HELD = 20_000  # events of a stream or an import, which are kept in case they must be admitted again


class MoveFilter(NamedTuple):
    """Which of a correction's moves become its rows."""

    name: str | None = None  # a part of the player's id or display name
    relation: Literal["opponent", "teammate"] | None = None  # to a cheater
    offset: int = 0


EVERY_MOVE = MoveFilter()


class Overtaken(Conflict):
    """Something was decided after the position at which a batch was previewed."""


@dataclass(frozen=True)
class Batch:
    """One caller's events, of which all are stored or none, and what the caller wants in the receipt."""

    events: Iterable[Any]
    by: str | None = None
    changes: bool = False  # whether to work out the receipt's `changes` and `correction`
    limit: int | None = None  # on the rows of the correction
    notable_changes: bool = False  # for a few results, work out `changes` where there are tiers, leavers or protection
    total: int | None = None  # how many events there are, for a progress bar
    pools: Sequence[str] = ()  # those of a limited key
    moves: MoveFilter = EVERY_MOVE
    previewed_at: int | None = None  # a position. If a verdict or a rule has come since, the batch is refused

    @property
    def can_be_repeated(self) -> bool:
        """Whether it can be admitted again after a rehearsal."""
        is_short = isinstance(self.events, Sequence) and len(self.events) <= MOST_HELD
        return is_short or self.has_corrections

    @property
    def has_corrections(self) -> bool:
        """Whether it has a verdict, a season or a re-rating. A stream cannot be looked into, and counts as not."""
        sent = self.events if isinstance(self.events, Sequence) else ()
        return any(isinstance(each, dict) and str(each.get("type")) in _CORRECTING for each in sent)

    def check_preview(self, decisions: Decisions) -> None:
        if self.previewed_at is not None and decisions.all and decisions.all[-1].position > self.previewed_at:
            raise Overtaken(Problem("something else was decided since the preview"))


@dataclass(frozen=True, kw_only=True)
class ImportBatch(Batch):
    """What an import sends. Its receipt says nothing of single results, since there may be millions."""

    check: Callable[[Recorder], None]  # runs first, under the write lock, and may refuse the batch


def held_if_few(commands: Iterable[Any]) -> Iterable[Any]:
    """A short stream as a list, so that it can be read twice."""
    if isinstance(commands, Sequence):
        return commands
    remaining = iter(commands)
    first = list(islice(remaining, MOST_HELD + 1))
    return first if len(first) <= MOST_HELD else chain(first, remaining)
