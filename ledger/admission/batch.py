"""Admitting a batch, of one event or a million, a chunk at a time."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, islice
from typing import Any, NamedTuple

import msgspec

from ledger.admission.commands import Clock, read_command
from ledger.admission.decide import check_id, decide, needs_whole_state
from ledger.admission.decide.verdicts import UNDOABLE, in_force_already
from ledger.admission.facts import Facts, Sender
from ledger.admission.lookups import Lookups
from ledger.admission.outliers import DaysPlayed, Outlier
from ledger.admission.resolve import Command, Resolver, no_pool_key
from ledger.admission.retries import check_retry
from ledger.admission.review import Line, calls_for_review, review
from ledger.store.batch_writer import BatchWriter, now
from ledger.store.mapper import event_of
from ledger.store.names import Names
from ledger.store.recorder import LogRow, Recorder
from ledger.store.transaction import Transaction
from projections import events
from projections.errors import Problem, Refused
from projections.state.ledger_state import LedgerState
from projections.state.timeline import Turn
from projections.views.changes import Sent
from projections.views.snapshot import Snapshot

CHUNK = 2_000
MAX_PROBLEMS = 20
_ON_TIMELINE = events.Game | events.Tournament | events.GuestLeft | events.Opening
_RESULTS = events.Game | events.Tournament | events.Opening
CORRECTIONS = events.Verdict | events.Season | events.Rerate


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
    levels: bool = False  # whether to work out `changes` in pools with tiers at least, if the results are few


@dataclass
class Admitted:
    appended: int = 0
    duplicates: int = 0
    results: list[Sent] = field(default_factory=list)
    undoable: list[int] = field(default_factory=list)
    outliers: list[Outlier] = field(default_factory=list)
    corrects: bool = False  # it moves ratings other than by results of its own
    repeats: int | None = None  # the position of a verdict in force that it gave again
    states: tuple[LedgerState, LedgerState] | None = None  # before and after it, if it corrects and that is asked for


class ReadAhead(NamedTuple):
    commands: list[events.Event]
    lookups: Lookups


def read_ahead(batches: Sequence[Batch], names: Names, facts: Facts) -> dict[int, ReadAhead]:
    """The short batches of one commit share their queries, as if they were one chunk. The key is a batch's index."""
    sizes = [len(batch.events) if isinstance(batch.events, list) else CHUNK for batch in batches]
    if len(batches) == 1 or sum(sizes) >= CHUNK:
        return {}
    clock, lookups = Clock(now(), facts.state.zone), Lookups(names, {no_pool_key(batch.pools) for batch in batches})
    ahead = {}
    for index, batch in enumerate(batches):
        try:
            ahead[index] = ReadAhead([read_command(sent, clock) for sent in batch.events], lookups)
        except Refused:  # it and the rest are read in their turn
            break
    lookups.fetch(list(chain.from_iterable(each.commands for each in ahead.values())), facts)
    return ahead


class Admission:
    """Runs the three steps on each command, and hands the events that they give to the writer."""

    def __init__(
        self, transaction: Transaction, writer: BatchWriter, facts: Facts, batch: Batch, ahead: ReadAhead | None
    ) -> None:
        self.transaction, self.writer, self.facts, self.batch = transaction, writer, facts, batch
        self._ahead = ahead
        self.lookups = ahead.lookups if ahead else Lookups(transaction.names, [no_pool_key(batch.pools)])
        self.resolver = Resolver(self.lookups, Sender(writer.now, writer.last_recorded, tuple(batch.pools)))
        self.admitted = Admitted()
        self._to_review: list[Line] = []
        self._days, self._earlier = DaysPlayed(), facts.state

    def run(self) -> Admitted:
        line = 1
        for commands in self._chunks():
            try:
                for sent in commands:
                    self._admit(sent, line)
                    line += 1
            except Refused as refusal:
                raise type(refusal)(*(replace(problem, line=line) for problem in refusal.problems)) from None
        self._conclude()
        return self.admitted

    def _chunks(self) -> Iterator[list[events.Event]]:
        """The batch's commands, with what they name looked up."""
        if self._ahead:
            is_undated = any(getattr(command, "undated", False) for command in self._ahead.commands)
            yield self._read(list(self.batch.events), 1) if is_undated else self._ahead.commands  # time has passed
            return
        remaining, done = iter(self.batch.events), 0
        while chunk := list(islice(remaining, CHUNK)):
            commands = self._read(chunk, done + 1)
            self.lookups.fetch(commands, self.facts)
            if done:
                self.writer.flush()  # after the queries, so that the database inserts while this chunk is decided
                self.transaction.progress("Storing events", done, self.batch.total)
            yield commands
            done += len(chunk)

    def _read(self, chunk: list[Any], first_line: int) -> list[events.Event]:
        clock, commands, problems = Clock(self.writer.now, self.facts.state.zone), [], list[Problem]()
        if self.batch.is_import and all(issubclass(kind, events.Event) for kind in set(map(type, chunk))):
            return chunk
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
        is_game = type(sent) is events.Game
        if not is_game and _names_a_position(sent):
            self._catch_up()  # it may be in an earlier batch of this commit
        command = self.resolver.resolve(sent, self.facts)
        event = command.event
        if event.id and (row := self.lookups.rows[event.pool].get(event.id)):
            self._recognise(command, row)
            return
        if needs_whole_state(self.facts, command):
            self._catch_up()
        if not (decided := decide(self.facts, command)):
            self.admitted.duplicates += 1
            self.admitted.repeats = getattr(in_force_already(self.facts, event), "position", None)
            return
        for event in decided:
            row = self.writer.add(event)
            self.facts.enter(event, row.position)
            self.lookups.note(event, row)
        assert row
        self.admitted.appended += 1
        if not self.batch.is_import:
            self._note_result(event, row)
        if isinstance(event, _RESULTS):
            self._days.add(event)
        if not is_game or event.replaces:
            self._note_effects(command, msgspec.structs.replace(event, position=row.position), line)

    def _recognise(self, command: Command, row: LogRow) -> None:
        self.writer.flush_names()
        check_retry(command, stored := event_of(row), self.transaction.names)
        self.admitted.duplicates += 1
        if not self.batch.is_import:
            self._note_result(stored, row)

    def _note_result(self, event: events.Event, row: LogRow) -> None:
        if isinstance(event, _ON_TIMELINE):
            turn = Turn(event.at, getattr(event, "order", None) or row.position, row.position)
            self.admitted.results.append(Sent(event.pool, str(row.id), turn))

    def _note_effects(self, command: Command, event: events.Event, line: int) -> None:
        is_late_tally = (
            isinstance(event, events.Tally) and self.batch.changes and self.lookups.stored(event.pool, event.tournament)
        )
        self.admitted.corrects |= isinstance(event, CORRECTIONS | events.Game) or bool(is_late_tally)
        if isinstance(event, UNDOABLE):
            self.admitted.undoable.append(event.position)
        if calls_for_review(event, is_limited=bool(self.batch.pools)):
            self._to_review.append((line, event))
        if isinstance(event, events.Undo) or (isinstance(event, events.Strike) and not command.target):
            self._catch_up()  # what is taken back changes more than Facts keeps up

    def _catch_up(self) -> None:
        if self.facts.state.position < self.writer.position:
            self.facts = Facts(self.transaction.fork(self.writer))

    def _conclude(self) -> None:
        self.admitted.outliers = self._days.outliers(self._earlier, self.facts.verdicts)
        is_compared = self.admitted.corrects and self.batch.changes
        if not (self._to_review or is_compared):
            return
        before, after = self.transaction.state(), self.transaction.fork(self.writer)
        review(before, Snapshot(after, self.transaction.names), self._to_review, self.batch.pools)
        self.admitted.states = (before, after) if is_compared else None


def _names_a_position(sent: events.Event) -> bool:
    return isinstance(sent, events.Undo) or (isinstance(sent, events.Strike) and bool(sent.batch))
