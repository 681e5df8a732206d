"""From a batch to stored events. Each command is resolved, and then either recognised as a retry, or decided.

`_admit` is that rule. A command is one event, or a run of games.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from typing import Any

import msgspec

from ledger.admission.admitted import Admitted
from ledger.admission.batch import ImportBatch
from ledger.admission.batch_state import BatchState, Origin
from ledger.admission.decide import check_ids, decide, needs_whole_state
from ledger.admission.decide.verdicts import in_force_already
from ledger.admission.lookups import Lookups
from ledger.admission.reading import Reading, WellFormed
from ledger.admission.resolve import Command, Decided, Resolver, needs_its_own_turn, no_pool_key
from ledger.admission.retries import check_retry
from ledger.admission.review import EventAtLine, calls_for_review, reads_ratings, review, review_with_ratings
from ledger.store.batch_writer import BatchWriter
from ledger.store.mapper import event_of
from ledger.store.recorder import LogRow
from ledger.store.transaction import Transaction
from projections import events
from projections.errors import Refused
from projections.events.runs import Games, Newcomers
from projections.views.snapshot import Snapshot

_BULK_GAMES = 1_000


class Admission:
    """Admits one batch. Afterwards, `current` is what the next batch of the commit begins with."""

    def __init__(
        self, transaction: Transaction, writer: BatchWriter, current: BatchState, lookups: Lookups, reading: Reading
    ) -> None:
        self.transaction = transaction
        self.writer = writer
        self.current = current
        self.lookups = lookups
        self.batch = batch = reading.batch
        self._chunks = chain([reading.first_chunk], reading.later_chunks)
        self.resolver = Resolver(self.lookups, Origin(writer.now, writer.last_recorded, tuple(batch.pools)))
        self.admitted = Admitted(lists_results=not isinstance(batch, ImportBatch), lists_changes=batch.changes)
        self._line = 1  # of the command whose turn it is
        self._to_review: list[EventAtLine] = []

    def run(self) -> Admitted:
        earlier = self.current.state
        for commands in self._chunks:
            self._look_up(commands)
            try:
                for sent in commands:
                    if isinstance(sent, Games) and len(sent) > 1:
                        self._admit_many(sent)
                    else:
                        self._admit(sent)
            except Refused as refusal:
                raise type(refusal)(*(replace(problem, line=self._line) for problem in refusal.problems)) from None
        if self._to_review:
            self._review()
        if self.admitted.corrects and self.batch.changes:
            self.admitted.states = self.transaction.state(), self.transaction.state_with(self.writer)
        self.admitted.outliers = self.admitted.days.outliers(earlier, self.current.verdicts)
        return self.admitted

    def _look_up(self, commands: list[WellFormed]) -> None:
        is_later_chunk = self._line > 1
        self.lookups.fetch(commands, self.current, no_pool_key(self.batch.pools), forget_others=is_later_chunk)
        if is_later_chunk:
            self.writer.flush()  # after the queries, so that the database inserts while this chunk is decided
            self.transaction.progress("Storing events", self._line - 1, self.batch.total)

    def _admit(self, sent: WellFormed) -> None:
        """If it refuses, it has changed nothing."""
        ids = sent.ids if isinstance(sent, Games) else [sent.id]
        check_ids(ids)
        command = self._resolve(sent)
        if row := self.lookups.row_with_id_of(command.event):
            self._recognise_retry(command, row)
        elif decided := self._decide(command):
            self._store(command, decided)
        else:
            self.admitted.note_repeat(in_force_already(self.current, command.event))
        self._line += len(ids)

    def _admit_many(self, run: Games[str]) -> None:
        """All at once if they can go together. Otherwise one at a time, which also finds the one that is refused."""
        with suppress(Refused):
            if self._can_go_together(run):
                self._admit(run)
                return
        for game in run.each():
            self._admit(Games.of(game))

    def _can_go_together(self, run: Games[str]) -> bool:
        if self.current.is_outdated:
            self._catch_up()
        if any(map(needs_its_own_turn, run.terms)):
            return False
        # A run's new players are stored before all its games. Where few games are sent, each comes with their own.
        is_bulk = isinstance(self.batch, ImportBatch) or len(run) >= _BULK_GAMES
        if not is_bulk and not all(name in self.lookups.numbers for name in run.players):
            return False
        return self.lookups.are_free(self.current.pool(run.pool).key, run.ids)

    def _resolve(self, sent: WellFormed) -> Command:
        if isinstance(sent, events.Undo):
            if sent.target > self.transaction.head.position:
                self.writer.flush()  # it takes back an event of this very batch
        elif self.current.is_outdated or (isinstance(sent, events.Strike) and sent.batch):
            self._catch_up()
        return self.resolver.resolve(sent, self.current)

    def _recognise_retry(self, command: Command, row: LogRow) -> None:
        if isinstance(command.event, Games):
            command.event = command.event.first()
        stored = event_of(row)
        self.writer.flush_names()
        check_retry(command, stored, self.transaction.names)
        self.admitted.note_retry(stored, row)

    def _decide(self, command: Command) -> Sequence[Decided]:
        if needs_whole_state(self.current, command):
            self._catch_up()
        return decide(self.current, command)

    def _store(self, command: Command, decided: Sequence[Any]) -> None:
        """The command's own event comes last, after such as enrol its players."""
        *others, own = decided
        for other in others:
            if isinstance(other, Newcomers):
                self._store_players(other)
            else:
                self._store_event(other)
        if isinstance(own, Games):
            self._store_games(own)
            return
        row = self._store_event(own)
        self.admitted.note_event(own, row)
        if isinstance(own, events.Undo):
            self.current.take_back(command.target)
        if isinstance(own, events.Tally) and self.batch.changes and self.lookups.stored(own.pool, own.tournament):
            self.admitted.corrects = True  # its tournament is rated already
        if calls_for_review(own, is_limited=bool(self.batch.pools)):
            self._to_review.append((self._line, msgspec.structs.replace(own, position=row.position)))

    def _store_event(self, event: events.Event) -> LogRow:
        row = self.writer.add(event)
        self.current.enter(event, row.position)
        self.lookups.note(event, row)
        return row

    def _store_players(self, players: Newcomers) -> None:
        self.writer.add_players(players)
        self.current.enter_players(players)
        self.lookups.numbers.update(zip(players.names, players.numbers, strict=True))

    def _store_games(self, games: Games) -> None:
        rows = self.writer.add_games(games)
        self.current.enter_games(games, rows.positions[0])
        self.lookups.note_games(games, rows)
        self.admitted.note_games(games, rows)

    def _catch_up(self) -> None:
        """Makes a whole state of the ledger with all that is admitted so far, which is slow."""
        if self.current.state.position < self.writer.position:
            self.current = BatchState(self.transaction.state_with(self.writer))

    def _review(self) -> None:
        before = self.transaction.state()
        self._catch_up()
        after = Snapshot(self.current.state, self.transaction.names)
        review(before, after, self._to_review, self.batch.pools)
        if reads_ratings(after.state, self._to_review):
            self.transaction.attempt.before_replay(after.state, is_read=True)
        review_with_ratings(before, after, self._to_review)
