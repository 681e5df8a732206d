"""The door that every write goes through: a transaction, and batches of events admitted in it."""

import getpass
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Sized
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from threading import Lock
from typing import IO, TYPE_CHECKING, Any

from ledger.admission.text import id_for
from ledger.arguments import pool_name
from ledger.store.database import Database
from ledger.store.follower import Follower
from ledger.store.recorder import Recorder
from ledger.store.transaction import Transaction
from projections.errors import Refused, Unavailable
from projections.progress import Progress
from projections.views.changes import Change, changes_by
from projections.views.correction import Correction, correction
from projections.views.snapshot import Snapshot

if TYPE_CHECKING:
    from ledger.admission.batch import Admitted

WireEvent = Mapping[str, Any]


@dataclass(slots=True)
class Receipt:
    appended: int
    duplicates: int
    position: int  # after a dry run, the end of the log as it remains
    changes: list[Change] = field(default_factory=list)
    correction: Correction | None = None  # of a batch that holds a verdict, a replacement or a late tally


@dataclass(frozen=True, slots=True)
class Batch:
    """One caller's events: all are stored, or none."""

    events: Iterable[WireEvent]
    by: str | None = None
    changes: bool = False  # whether to work out `changes` and `correction`
    limit: int | None = None  # on the rows of the correction
    total: int | None = None  # how many events there are, for a progress bar
    check: Callable[[Recorder], None] | None = None  # runs first, under the write lock, and may refuse the batch


class Writer:
    def __init__(self, database: Database, follower: Follower, progress: Progress, by: str | None) -> None:
        self.database, self.follower, self.progress, self._by = database, follower, progress, by
        self._write_lock = Lock()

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
        return self.append_batch(Batch(events, by, changes, total=total), dry_run)

    def append_lines(self, file: IO[bytes], *, dry_run: bool = False) -> Receipt:
        """Appends a file of JSON Lines as one batch. A refusal names the file's line."""
        from ledger.admission.parsing import JsonLines, UnreadableLine

        lines = JsonLines(file)
        try:
            return self.append(lines, dry_run=dry_run)
        except UnreadableLine:
            raise
        except Refused as refusal:
            problems = (replace(p, line=p.line and lines.line_of(p.line)) for p in refusal.problems)
            raise type(refusal)(*problems) from None

    def append_each(self, batches: Sequence[Batch], *, dry_run: bool = False) -> list[Receipt | Refused]:
        """Several callers' batches in one commit and one replay. One that is refused does not fail the others."""
        outcomes: list[Receipt | Refused] = []
        results = []
        with self.transaction(dry_run=dry_run) as transaction:
            for batch in batches:
                try:
                    receipt, admitted = self._admit(transaction, batch, dry_run)
                except Refused as refusal:
                    outcomes.append(refusal.with_traceback(None))  # a traceback would hold the image
                    continue
                outcomes.append(receipt)
                results.append((receipt, admitted.results))
                if admitted.alters_checks and batch is not batches[-1]:
                    transaction.state()
            if any(own for _, own in results):
                snapshot = Snapshot(transaction.state(), transaction.names)
                for (receipt, _), own in zip(results, changes_by(snapshot, [own for _, own in results]), strict=True):
                    receipt.changes = own
            for receipt, _ in results:
                receipt.position = (transaction.first_head if dry_run else transaction.tip.head).position
        return outcomes

    def append_built(self, batch: Batch, dry_run: bool = False) -> Receipt:
        """For events that are built from a call's arguments, where a refusal has no line to name."""
        try:
            return self.append_batch(batch, dry_run)
        except Refused as refusal:
            raise type(refusal)(*(replace(problem, line=None) for problem in refusal.problems)) from None

    def append_batch(self, batch: Batch, dry_run: bool) -> Receipt:
        (outcome,) = self.append_each([batch], dry_run=dry_run)
        if isinstance(outcome, Refused):
            raise outcome
        return outcome

    def only_pool(self, pool: str | None) -> str:
        """The name of this pool, which may be left out if the ledger has just one."""
        state, _ = self.follower.current(Recorder(self.database.session()))
        return state.pool(pool_name(pool)).name

    @contextmanager
    def transaction(self, *, dry_run: bool = False) -> Iterator[Transaction]:
        """Commits at the end of the block, if anything was added."""
        if not self._write_lock.acquire(timeout=self.database.lock_timeout):
            raise Unavailable("the ledger is busy with another write")
        try:
            with self.database.writing() as session:
                yield (transaction := Transaction(session, self.follower, self.progress))
                if not dry_run and transaction.changed:
                    transaction.commit()
        finally:
            self._write_lock.release()

    def author(self, by: str | None) -> str:
        return id_for("by", by or self._by or self._system_user)

    @cached_property
    def _system_user(self) -> str:
        try:
            return getpass.getuser()
        except (KeyError, OSError):  # a container's user may have no name
            return "unknown"

    def _admit(self, transaction: Transaction, batch: Batch, dry_run: bool) -> tuple[Receipt, "Admitted"]:
        from ledger.admission.batch import admit  # reads do without pydantic
        from ledger.admission.context import Context
        from ledger.admission.pools import check_openings

        if batch.check:
            batch.check(transaction.log)
        with transaction.batch(self.author(batch.by)) as scribe:
            admitted = admit(batch.events, Context(transaction, scribe), total=batch.total, with_results=batch.changes)
            receipt = Receipt(admitted.appended, admitted.duplicates, scribe.position)
            if admitted.openings or (admitted.corrects and batch.changes):
                scribe.flush()
                before, after = transaction.state(), transaction.fork(scribe.tip.head)
                check_openings(after, admitted.openings)
                if admitted.corrects and batch.changes:
                    receipt.correction = correction(
                        before, after, transaction.names, dry_run=dry_run, limit=batch.limit
                    )
                transaction.adopt(after, scribe.tip.head)
        return receipt, admitted
