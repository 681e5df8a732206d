"""Taking each command of a batch through the three steps: resolve, recognise a retry, decide."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import msgspec

from ledger.admission.batch import CORRECTIONS, Admitted, Batch, Read, ReadAhead, chunks_of, read_chunk
from ledger.admission.batch_state import BatchState, Origin
from ledger.admission.commands import Clock
from ledger.admission.decide import check_ids, decide, needs_whole_state
from ledger.admission.decide.verdicts import UNDOABLE, in_force_already
from ledger.admission.lookups import Lookups
from ledger.admission.outliers import DaysPlayed
from ledger.admission.resolve import Command, Resolver, needs_its_own_turn, no_pool_key
from ledger.admission.retries import check_retry
from ledger.admission.review import Line, calls_for_review, reads_ratings, review, review_in_hindsight
from ledger.store.batch_writer import BatchWriter
from ledger.store.mapper import event_of
from ledger.store.recorder import LogRow
from ledger.store.transaction import Transaction
from projections import events
from projections.errors import Refused
from projections.events.runs import Games
from projections.state.timeline import Turn
from projections.views.changes import SentResult
from projections.views.snapshot import Snapshot

_ON_TIMELINE = events.Game | events.Tournament | events.GuestLeft | events.Opening


class Admission:
    """Runs the three steps on each command, and hands the events that they give to the writer."""

    def __init__(
        self, transaction: Transaction, writer: BatchWriter, current: BatchState, batch: Batch, ahead: ReadAhead | None
    ) -> None:
        self.transaction, self.writer, self.current, self.batch = transaction, writer, current, batch
        self._ahead = ahead
        self.lookups = ahead.lookups if ahead else Lookups(transaction.names, [no_pool_key(batch.pools)])
        self.lookups.numbers |= batch.known_players
        self.resolver = Resolver(self.lookups, Origin(writer.now, writer.last_recorded, tuple(batch.pools)))
        self.admitted = Admitted()
        self._line = 1  # of the command whose turn it is
        self._to_review: list[Line] = []
        self._days, self._earlier = DaysPlayed(), current.state

    def run(self) -> Admitted:
        for commands in self._chunks():
            try:
                for sent in commands:
                    if isinstance(sent, Games):
                        self._admit_games(sent)
                    else:
                        self._admit(sent)
                        self._line += 1
            except Refused as refusal:
                raise type(refusal)(*(replace(problem, line=self._line) for problem in refusal.problems)) from None
        self._conclude()
        return self.admitted

    def _chunks(self) -> Iterator[list[Read]]:
        """The batch's commands, with what they name looked up."""
        if self._ahead and not self._ahead.is_undated:
            yield self._ahead.commands
            return
        clock = Clock(self.writer.now, self.current.state.zone)
        if self._ahead:  # time has passed since it was read
            yield read_chunk(list(self.batch.events), 1, clock, self.batch)
            return
        for chunk in chunks_of(self.batch.events):
            commands = read_chunk(chunk, self._line, clock, self.batch)
            self.lookups.fetch(commands, self.current, has_new_games=self.batch.has_new_games)
            if self._line > 1:
                self.writer.flush()  # after the queries, so that the database inserts while this chunk is decided
                self.transaction.progress("Storing events", self._line - 1, self.batch.total)
            yield commands

    def _admit(self, sent: events.Event) -> None:
        check_ids([sent.id])
        if _names_a_position(sent):
            self._catch_up()  # it may be in an earlier batch of this commit
        command = self.resolver.resolve(sent, self.current)
        event = command.event
        if event.id and (row := self.lookups.rows[event.pool].get(event.id)):
            self._recognise(command, row)
        elif decided := self._decide(command):
            *_, (event, row) = self._store(decided)
            self.admitted.appended += 1
            self._note_event(event, row)
            if isinstance(event, events.Tournament | events.Opening):
                self._days.add(event)
            self._note_effects(command, msgspec.structs.replace(event, position=row.position))
        else:
            self.admitted.duplicates += 1
            self.admitted.repeats = getattr(in_force_already(self.current, event), "position", None)

    def _admit_games(self, sent: Games[str]) -> None:
        """All at once if they can go together. Otherwise one at a time, which also finds the one that is refused."""
        if len(sent) == 1:
            self._admit_run(sent)
            return
        with suppress(Refused):
            if self._can_go_together(sent):
                self._admit_run(sent)
                return
        for game in sent.each():
            self._admit_run(Games.of([game]))

    def _can_go_together(self, sent: Games[str]) -> bool:
        """A run's new players are stored before all its games. Only in an import is that as good as each in turn."""
        if any(map(needs_its_own_turn, sent.terms)):
            return False
        if not (self.batch.is_import or all(map(self.lookups.numbers.__contains__, sent.players))):
            return False
        known = self.lookups.rows[self.current.pool(sent.pool).key]
        return self.batch.has_new_games or len(set(sent.ids).difference(known)) == len(sent)

    def _admit_run(self, sent: Games[str]) -> None:
        """It changes nothing before it has decided."""
        check_ids(sent.ids)
        command = self.resolver.resolve(sent, self.current)
        if row := self.lookups.rows[command.event.pool].get(sent.ids[0]):
            self._recognise(msgspec.structs.replace(command, event=command.event.game()), row)
        else:
            *others, games = self._decide(command)
            self._store(others)
            rows = self.writer.add_games(games)
            self.current.enter_games(games, rows[0].position)
            if not self.batch.has_new_games:
                self.lookups.note_games(games, rows)
            self._days.add_games(games)
            self.admitted.appended += len(games)
            if not self.batch.is_import:
                for row, at in zip(rows, games.moments, strict=True):
                    self._note_result(row, at, games.terms[0].order)
            if command.target:
                self._note_effects(command, msgspec.structs.replace(games.game(), position=rows[0].position))
        self._line += len(sent)

    def _decide(self, command: Command) -> Sequence[Any]:
        if needs_whole_state(self.current, command):
            self._catch_up()
        return decide(self.current, command)

    def _store(self, decided: Iterable[events.Event]) -> list[tuple[events.Event, LogRow]]:
        stored = []
        for event in decided:
            row = self.writer.add(event)
            self.current.enter(event, row.position)
            self.lookups.note(event, row)
            stored.append((event, row))
        return stored

    def _recognise(self, command: Command, row: LogRow) -> None:
        self.writer.flush_names()
        check_retry(command, stored := event_of(row), self.transaction.names)
        self.admitted.duplicates += 1
        self._note_event(stored, row)

    def _note_event(self, event: events.Event, row: LogRow) -> None:
        if isinstance(event, _ON_TIMELINE) and not self.batch.is_import:
            self._note_result(row, event.at, getattr(event, "order", None))

    def _note_result(self, row: LogRow, at: int, order: int | None) -> None:
        self.admitted.results.append(SentResult(row.pool, str(row.id), Turn(at, order or row.position, row.position)))

    def _note_effects(self, command: Command, event: events.Event) -> None:
        is_late_tally = (
            isinstance(event, events.Tally) and self.batch.changes and self.lookups.stored(event.pool, event.tournament)
        )
        self.admitted.corrects |= isinstance(event, CORRECTIONS | events.Game) or bool(is_late_tally)
        if isinstance(event, UNDOABLE):
            self.admitted.undoable.append(event.position)
        if calls_for_review(event, is_limited=bool(self.batch.pools)):
            self._to_review.append((self._line, event))
        if isinstance(event, events.Undo) or (isinstance(event, events.Strike) and not command.target):
            self._catch_up()  # what is taken back changes more than BatchState keeps up

    def _catch_up(self) -> None:
        if self.current.state.position < self.writer.position:
            self.current = BatchState(self.transaction.fork(self.writer))

    def _conclude(self) -> None:
        self.admitted.outliers = self._days.outliers(self._earlier, self.current.verdicts)
        is_compared = self.admitted.corrects and self.batch.changes
        if not (self._to_review or is_compared):
            return
        before, after = self.transaction.state(), self.transaction.fork(self.writer)
        review(before, snapshot := Snapshot(after, self.transaction.names), self._to_review, self.batch.pools)
        if reads_ratings(after, self._to_review):
            self.transaction.forks.before_replay(after, is_read=True)
        review_in_hindsight(before, snapshot, self._to_review)
        self.admitted.states = (before, after) if is_compared else None


def _names_a_position(sent: events.Event) -> bool:
    return isinstance(sent, events.Undo) or (isinstance(sent, events.Strike) and bool(sent.batch))
