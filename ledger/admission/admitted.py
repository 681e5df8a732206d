"""What a batch did, noted event by event for its receipt."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from ledger.admission.batch import CORRECTIONS
from ledger.admission.decide.verdicts import UNDOABLE
from ledger.admission.outliers import DaysPlayed, Outlier
from ledger.store.recorder import LogRow, LogRun
from projections import events
from projections.events.runs import Games
from projections.recorded.timeline import Turn
from projections.state.ledger_state import LedgerState
from projections.views.changes import SentResult, SentRun

MOST_LISTED = 1_000  # results, whose changes a receipt may have without being asked
_ON_TIMELINE = events.Game | events.Tournament | events.GuestLeft | events.Opening | events.Adjustment


@dataclass
class Admitted:
    lists_results: bool
    lists_changes: bool
    appended: int = 0
    duplicates: int = 0
    results: list[SentResult] = field(default_factory=list)  # new ones and retries alike
    runs: list[SentRun] = field(default_factory=list)  # more new games, which are too many to list one by one
    undoable: list[int] = field(default_factory=list)
    days: DaysPlayed = field(default_factory=DaysPlayed)
    outliers: list[Outlier] = field(default_factory=list)
    corrects: bool = False  # it moves ratings other than by results of its own
    repeats: int | None = None  # the position of a verdict in force that it gave again
    states: tuple[LedgerState, LedgerState] | None = None  # before and after it, if it corrects and that is asked for

    def note_event(self, event: events.Event, row: LogRow) -> None:
        self.appended += 1
        self.corrects |= isinstance(event, CORRECTIONS)
        if isinstance(event, UNDOABLE):
            self.undoable.append(row.position)
        if isinstance(event, events.Tournament | events.Opening):
            self.days.add(event)
        if isinstance(event, _ON_TIMELINE):
            self._note_results([row], [event.at], order=None)

    def note_games(self, games: Games, rows: LogRun) -> None:
        """A game that replaces another is alone in its run."""
        self.appended += len(games)
        self.corrects |= games.terms[0].replaces is not None
        self.days.add_games(games)
        if self.lists_results and not self.lists_changes and len(games) > MOST_LISTED:
            self.runs.append(SentRun(games.pool, rows.positions[0], games.ids))
        else:
            self._note_results(rows, games.moments, games.terms[0].order)

    def note_retry(self, stored: events.Event, row: LogRow) -> None:
        self.duplicates += 1
        if isinstance(stored, _ON_TIMELINE):
            self._note_results([row], [stored.at], getattr(stored, "order", None))

    def note_repeat(self, in_force: events.Event | None) -> None:
        """For a command that asks for what is already so."""
        self.duplicates += 1
        self.repeats = in_force.position if in_force else None

    def _note_results(self, rows: Iterable[LogRow], moments: Sequence[int], order: int | None) -> None:
        if self.lists_results:
            for row, at in zip(rows, moments, strict=True):
                self.results.append(SentResult(row.pool, str(row.id), Turn(at, order or row.position, row.position)))
