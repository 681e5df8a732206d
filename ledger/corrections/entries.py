"""The entries of the feed of corrections: which verdicts count as one, and what their cause is called.

They follow from the log alone, and a batch is stored whole. So an entry never changes once it can be seen.
"""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import Literal, cast

from ledger.store.recorder import Recorder
from projections import events
from projections.recorded.decisions import Decision, Replacement
from projections.state.ledger_state import LedgerState

CauseType = Literal["ban", "unban", "void", "unvoid", "merge", "unmerge", "replace", "undo", "rerate"]
_position_of = attrgetter("position")


@dataclass(frozen=True, slots=True)
class CorrectionCause:
    type: CauseType
    reason: events.Reason | None = None  # of a ban, or of its lifting


@dataclass(frozen=True)
class FeedEntry:
    """Verdicts with one cause that came in one batch, such as the bans of a ring. Each standing has one net move."""

    cause: CorrectionCause
    decisions: list[Decision]  # other events may lie between them, such as an import's new games
    banned: frozenset[int]  # by any verdict of the batch, also a later one

    @property
    def first(self) -> int:
        return self.decisions[0].position

    @property
    def position(self) -> int:
        return self.decisions[-1].position


def cause_of(decision: Decision) -> CorrectionCause | None:
    """None for a decision that corrects no rating, such as a season, or a ban for abuse."""
    match decision:
        case events.Ban(reason="cheating") | events.Unban(reason="cheating" | None):
            return CorrectionCause(cast(CauseType, decision.topic), decision.reason)
        case events.Strike() | events.Merge() | events.Unmerge() | events.Undo() | events.Rerate():
            return CorrectionCause(cast(CauseType, decision.topic))
        case Replacement():
            return CorrectionCause("replace")
    return None


def verdicts_after(state: LedgerState, position: int) -> Iterator[Decision]:
    """The later decisions that have a cause, oldest first."""
    return filter(cause_of, _between(state, position, state.position))


def entries_after(state: LedgerState, log: Recorder, position: int) -> Iterator[FeedEntry]:
    """Those whose position is a later one, oldest first."""
    while following := next(verdicts_after(state, position), None):
        first, last = log.batch_with(following.position, state.position, state.decisions.repairs)
        entries = _entries_in(list(_between(state, first - 1, last)))
        yield from (entry for entry in entries if entry.position > position)
        position = last


def _between(state: LedgerState, after: int, last: int) -> Iterator[Decision]:
    decisions = state.decisions.all
    start = bisect_right(decisions, after, key=_position_of)
    stop = bisect_right(decisions, last, key=_position_of)
    return (decisions[index] for index in range(start, stop))


def _entries_in(batch: Sequence[Decision]) -> list[FeedEntry]:
    banned = frozenset(decision.player for decision in batch if isinstance(decision, events.Ban))
    entries: list[FeedEntry] = []
    for decision in batch:
        if cause := cause_of(decision):
            if not entries or not _continues(entries[-1], cause, decision):
                entries.append(FeedEntry(cause, [], banned))
            entries[-1].decisions.append(decision)
    return entries


def _continues(entry: FeedEntry, cause: CorrectionCause, decision: Decision) -> bool:
    """What follows an undo or a re-rating may make no sense without it, so an event between two of those parts them."""
    if cause.type in ("undo", "rerate") and decision.position != entry.position + 1:
        return False
    return cause == entry.cause
