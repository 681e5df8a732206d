"""Admitting a batch, of one event or a million, a chunk at a time."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any

import msgspec

from ledger.admission.commands import Clock, read_command
from ledger.admission.decide import check_id, decide, needs_whole_state
from ledger.admission.decide.verdicts import in_force_already
from ledger.admission.facts import Facts, Sender
from ledger.admission.resolve import Command, Resolver
from ledger.admission.retries import check_retry
from ledger.admission.review import Line, calls_for_review, review
from ledger.store.batch_writer import BatchWriter
from ledger.store.mapper import event_of
from ledger.store.recorder import Recorder
from ledger.store.transaction import Transaction
from projections import events
from projections.errors import Problem, Refused
from projections.state.ledger_state import LedgerState
from projections.state.timeline import Turn
from projections.views.changes import Sent
from projections.views.snapshot import Snapshot

CHUNK = 1_000
MAX_PROBLEMS = 20
_ON_TIMELINE = events.Game | events.Tournament | events.GuestLeft | events.Opening
_CORRECTIONS = events.Verdict | events.Season | events.Rerate


@dataclass(frozen=True, slots=True)
class Batch:
    """One caller's events: all are stored, or none."""

    events: Iterable[Any]
    by: str | None = None
    changes: bool = False  # whether to work out the receipt's `changes` and `correction`
    limit: int | None = None  # on the rows of the correction
    total: int | None = None  # how many events there are, for a progress bar
    check: Callable[[Recorder], None] | None = None  # runs first, under the write lock, and may refuse the batch
    pools: Sequence[str] = ()  # those of a limited key
    is_import: bool = False  # it may hold typed commands, and its receipt does not go through the results


@dataclass
class Admitted:
    appended: int = 0
    duplicates: int = 0
    results: list[Sent] = field(default_factory=list)
    corrects: bool = False  # it moves ratings other than by results of its own
    repeats: int | None = None  # the position of a verdict in force that it gave again
    states: tuple[LedgerState, LedgerState] | None = None  # before and after it, if it corrects and that is asked for


class Admission:
    """Runs the three steps on each command, and hands the events that they give to the writer."""

    def __init__(self, transaction: Transaction, writer: BatchWriter, facts: Facts, batch: Batch) -> None:
        self.transaction, self.writer, self.facts, self.batch = transaction, writer, facts, batch
        self.resolver = Resolver(transaction.names, Sender(writer.now, writer.last_recorded, tuple(batch.pools)))
        self.admitted = Admitted()
        self._to_review: list[Line] = []

    def run(self) -> Admitted:
        remaining, line = iter(self.batch.events), 1
        while chunk := list(islice(remaining, CHUNK)):
            if line > 1:
                self.writer.flush()
                self.transaction.progress("Storing events", line - 1, self.batch.total)
            commands = self._read(chunk, line)
            self.resolver.prepare(commands, self.facts)
            try:
                for sent in commands:
                    self._admit(sent, line)
                    line += 1
            except Refused as refusal:
                raise type(refusal)(*(replace(problem, line=line) for problem in refusal.problems)) from None
        self._conclude()
        return self.admitted

    def _read(self, chunk: list[Any], first_line: int) -> list[events.Event]:
        clock, commands, problems = Clock(self.writer.now, self.facts.state.zone), [], list[Problem]()
        for line, sent in enumerate(chunk, first_line):
            try:
                commands.append(
                    sent if self.batch.is_import and isinstance(sent, events.Event) else read_command(sent, clock)
                )
            except Refused as refusal:
                problems += (replace(problem, line=line) for problem in refusal.problems)
                if len(problems) >= MAX_PROBLEMS:
                    break
        if problems:
            raise Refused(*problems)
        return commands

    def _admit(self, sent: events.Event, line: int) -> None:
        check_id(sent)
        if isinstance(sent, events.Undo) or (isinstance(sent, events.Strike) and sent.batch):
            self._catch_up()  # they name a position, which may be in an earlier batch of this commit
        command = self.resolver.resolve(sent, self.facts)
        if command.event.id and (row := self.resolver.rows.get((command.event.pool, command.event.id))):
            self.writer.flush_names()
            check_retry(command, stored := event_of(row), self.transaction.names)
            self.admitted.duplicates += 1
            self._note_result(stored, row.position, row.id)
            return
        if needs_whole_state(self.facts, command):
            self._catch_up()
        if not (decided := decide(self.facts, command)):
            self.admitted.duplicates += 1
            self.admitted.repeats = getattr(in_force_already(self.facts, command.event), "position", None)
            return
        for event in decided:
            row = self.writer.add(event)
            self.facts.enter(event, row.position)
            self.resolver.note(event, row)
        assert row
        self.admitted.appended += 1
        self._note_result(event, row.position, row.id)
        if type(event) is not events.Game or event.replaces:
            self._note_effects(command, msgspec.structs.replace(event, position=row.position), line)

    def _note_result(self, event: events.Event, position: int, id: str | None) -> None:
        if not self.batch.is_import and isinstance(event, _ON_TIMELINE):
            turn = Turn(event.at, getattr(event, "order", None) or position, position)
            self.admitted.results.append(Sent(event.pool, str(id), turn))

    def _note_effects(self, command: Command, event: events.Event, line: int) -> None:
        is_late_tally = (
            isinstance(event, events.Tally)
            and self.batch.changes
            and self.resolver.stored(event.pool, event.tournament)
        )
        self.admitted.corrects |= isinstance(event, _CORRECTIONS | events.Game) or bool(is_late_tally)
        if calls_for_review(event, is_limited=bool(self.batch.pools)):
            self._to_review.append((line, event))
        if isinstance(event, events.Undo) or (isinstance(event, events.Strike) and not command.target):
            self._catch_up()  # what is taken back changes more than Facts keeps up

    def _catch_up(self) -> None:
        if self.facts.state.position < self.writer.position:
            self.facts = Facts(self.transaction.fork(self.writer))

    def _conclude(self) -> None:
        is_compared = self.admitted.corrects and self.batch.changes
        if not (self._to_review or is_compared):
            return
        before, after = self.transaction.state(), self.transaction.fork(self.writer)
        review(before, Snapshot(after, self.transaction.names), self._to_review, self.batch.pools)
        self.admitted.states = (before, after) if is_compared else None
