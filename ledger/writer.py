"""Every write goes through here: a transaction, and batches of events admitted in it."""

import getpass
from collections.abc import Iterable, Iterator, Mapping, Sequence, Sized
from contextlib import contextmanager, nullcontext
from copy import copy
from dataclasses import replace
from functools import cached_property
from itertools import chain
from threading import Lock
from typing import IO, Any

from ledger.admission.admitted import Admitted
from ledger.admission.batch import Batch, ImportBatch, held_if_few
from ledger.admission.batch_state import BatchState
from ledger.admission.commands import Clock
from ledger.admission.lookups import Lookups
from ledger.admission.pipeline import Admission
from ledger.admission.reading import Reading, begin_reading
from ledger.admission.text import id_for
from ledger.arguments import pool_name
from ledger.receipts import DryRunNames, Receipt, receipts_for
from ledger.store import batch_writer
from ledger.store.database import Database
from ledger.store.follower import Follower
from ledger.store.forking import no_fork
from ledger.store.names import Names
from ledger.store.recorder import Recorder
from ledger.store.rehearsal import MOST_REHEARSALS, Postponed, Rehearsal
from ledger.store.transaction import Transaction
from projections.errors import Refused, Unavailable, without_frames
from projections.progress import Progress
from projections.state.ledger_state import LedgerState
from projections.views.snapshot import Snapshot

__all__ = ["Batch", "ImportBatch", "Postponed", "Receipt", "Writer"]
WireEvent = Mapping[str, Any]


class Writer:
    def __init__(self, database: Database, follower: Follower, progress: Progress, by: str | None) -> None:
        self.database = database
        self.follower = follower
        self.progress = progress
        self._by = by
        self._write_lock = Lock()

    def acting_as(self, by: str, progress: Progress) -> "Writer":
        """A writer that shares this one's lock, for another author."""
        writer = copy(self)
        writer._by = by
        writer.progress = progress
        return writer

    def append(
        self,
        events: WireEvent | Iterable[WireEvent],
        *,
        dry_run: bool = False,
        changes: bool = False,
        by: str | None = None,
        total: int | None = None,
    ) -> Receipt:
        """Stores one event or a batch, all or nothing. With `changes`, the receipt has the new ratings."""
        events = [events] if isinstance(events, Mapping) else events
        total = len(events) if isinstance(events, Sized) else total
        return self.append_batch(Batch(held_if_few(events), by, changes, total=total), dry_run)

    def append_lines(self, file: IO[bytes], *, dry_run: bool = False) -> Receipt:
        """Appends a file of JSON Lines as one batch. A refusal names the file's line.

        For up to 1,000 results, the receipt has the `changes` in pools that have tiers, and of games with leavers
        or protected seats.
        """
        from ledger.admission.parsing import JsonLines, UnreadableLine

        lines = JsonLines(file)
        try:
            return self.append_batch(Batch(held_if_few(lines), notable_changes=True), dry_run)
        except UnreadableLine:
            raise
        except Refused as refusal:
            problems = (replace(p, line=p.line and lines.line_of(p.line)) for p in refusal.problems)
            raise type(refusal)(*problems) from None

    @no_fork
    def append_each(
        self, batches: Sequence[Batch], *, dry_run: bool = False, rehearse: bool = True
    ) -> list[Receipt | Refused]:
        """Several callers' batches in one commit and one replay. One that is refused does not fail the others.

        A long replay is rehearsed outside the write lock. Without `rehearse`, it raises Postponed instead.
        """
        write = self._dry_run if dry_run else self._store
        rehearsal = Rehearsal(MOST_REHEARSALS if all(batch.can_be_repeated for batch in batches) else 0)
        try:
            return write(batches, rehearsal)
        except Postponed:
            if not rehearse:
                raise
        with nullcontext() if dry_run else self.follower.rehearsing:
            while True:  # the first try is made again, since the wait for its turn may have outdated it
                try:
                    return write(batches, rehearsal)
                except Postponed as postponed:
                    rehearsal = postponed.rehearse()
                if rehearsal.rated and rehearsal.is_worth_sharing and self.follower.cache and not dry_run:
                    self.follower.cache.save_ahead(rehearsal.rated)

    def _dry_run(self, batches: Sequence[Batch], rehearsal: Rehearsal) -> list[Receipt | Refused]:
        """Admits batches and rolls them back. What they would do is worked out after the lock is released."""
        with self.transaction(dry_run=True, rehearsal=rehearsal) as transaction:
            outcomes, names = self._admit_on_trial(transaction, batches)
            are_imports = all(isinstance(batch, ImportBatch) for batch in batches)  # whose receipts need no state
            state = transaction.state if are_imports else transaction.later_state()
        return receipts_for(batches, outcomes, state, names, transaction.first_head.position, dry_run=True)

    def snapshot_after(self, batch: Batch) -> Snapshot:
        """The ledger as a batch would leave it. Nothing is stored."""
        with self.transaction(dry_run=True) as transaction:
            outcomes, names = self._admit_on_trial(transaction, [batch])
            if isinstance(outcomes[0], Refused):
                raise type(outcomes[0])(*outcomes[0].problems)
            return Snapshot(transaction.state(), names)

    def _admit_on_trial(
        self, transaction: Transaction, batches: Sequence[Batch]
    ) -> tuple[list[Admitted | Refused], DryRunNames]:
        """For a dry run. The names include those of its new players, which the rollback will remove."""
        players = len(transaction.lagging_state.players)
        outcomes, current = self._admit_each(transaction, batches)
        return outcomes, DryRunNames(self.database, transaction, range(players + 1, current.players + 1))

    def _store(self, batches: Sequence[Batch], rehearsal: Rehearsal) -> list[Receipt | Refused]:
        with self.transaction(rehearsal=rehearsal) as transaction:
            outcomes, _ = self._admit_each(transaction, batches)
            position = transaction.head.position
            if transaction.changed:
                transaction.attempt.before_commit(transaction.state, is_read=any(batch.changes for batch in batches))
            if not (rehearsal.drafts or any(isinstance(each, Admitted) and each.states for each in outcomes)):
                return receipts_for(batches, outcomes, transaction.state, transaction.names, position, dry_run=False)
            state = transaction.state()
            if transaction.changed and rehearsal.is_worth_sharing and self.follower.cache:
                self.follower.cache.save_ahead(state, transaction.head.hash)
        # Comparing every standing takes long too.
        return receipts_for(batches, outcomes, lambda: state, Names(self.database.session()), position, dry_run=False)

    def current(self) -> LedgerState:
        if not self.database.exists():
            return self.follower.empty
        return self.follower.current(Recorder(self.database.session()))[0]

    def append_built(self, batch: Batch, dry_run: bool = False) -> Receipt:
        """For events that are built from a call's arguments, where a refusal has no line to name."""
        try:
            return self.append_batch(batch, dry_run)
        except Refused as refusal:
            raise type(refusal)(*(replace(problem, line=None) for problem in refusal.problems)) from None

    def append_batch(self, batch: Batch, dry_run: bool) -> Receipt:
        (outcome,) = self.append_each([batch], dry_run=dry_run)
        if isinstance(outcome, Receipt):
            return outcome
        try:
            raise outcome
        finally:
            del outcome  # or this frame and the error would hold each other, and all that the callers' frames hold

    def only_pool(self, pool: str | None) -> str:
        """The name of this pool, which may be left out if the ledger has just one."""
        self.database.require()
        return self.current().recorded_pool(pool_name(pool)).name

    @contextmanager
    def transaction(self, *, dry_run: bool = False, rehearsal: Rehearsal | None = None) -> Iterator[Transaction]:
        """Commits at the end of the block, if anything was added."""
        if not self.follower.has_read:
            self.current()  # with no cache, that is the whole log, for which nobody else should wait
        if not self._write_lock.acquire(timeout=self.database.lock_timeout):
            raise Unavailable("the ledger is busy with another write")
        try:
            with self.database.writing() as session:
                yield (transaction := Transaction(session, self.follower, self.progress, rehearsal or Rehearsal()))
                session.inserts.finish()  # also a dry run must hear what the database refuses
                if not dry_run and transaction.changed:
                    transaction.commit()
        finally:
            self._write_lock.release()

    @contextmanager
    def beside_the_log(self) -> Iterator[Transaction]:
        """A transaction for the tables that are no part of the log, such as the keys."""
        with self.transaction() as transaction:
            with transaction.batch(self.author(None)):  # which begins the log, if this is the first write
                yield transaction
            transaction.changed = True

    def author(self, by: str | None) -> str:
        return id_for("by", by or self._by or self._system_user)

    @cached_property
    def _system_user(self) -> str:
        try:
            return getpass.getuser()
        except (KeyError, OSError):  # a container's user may have no name
            return "unknown"

    def _admit_each(
        self, transaction: Transaction, batches: Sequence[Batch]
    ) -> tuple[list[Admitted | Refused], BatchState]:
        outcomes: list[Admitted | Refused] = []
        current = BatchState(transaction.lagging_state)
        lookups = Lookups(transaction.names, current)
        readings = [begin_reading(batch, Clock(batch_writer.now(), current.state.zone)) for batch in batches]
        if len(readings) > 1:  # a commit may hold dozens of senders' games, and one query then serves them all
            chunks = (reading.first_chunk for reading in readings if isinstance(reading, Reading))
            lookups.fetch(chain.from_iterable(chunks), current)
        for reading in readings:
            if isinstance(reading, Refused):
                outcomes.append(reading)
                continue
            batch = reading.batch
            try:
                if isinstance(batch, ImportBatch):
                    batch.check(transaction.log)
                batch.check_preview(current.state.decisions)
                with transaction.batch(self.author(batch.by), reading.now) as writer:
                    admission = Admission(transaction, writer, current, lookups, reading)
                    admitted = admission.run()
            except Refused as refusal:
                outcomes.append(without_frames(refusal))
                current = BatchState(transaction.state())
                lookups = Lookups(transaction.names, current)
            else:
                outcomes.append(admitted)
                current = admission.current
        return outcomes, current
