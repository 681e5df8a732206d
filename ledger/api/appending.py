"""Appending events."""

from collections.abc import Callable, Iterable, Mapping, Sequence, Sized
from dataclasses import dataclass, field, replace
from itertools import chain, islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, TYPE_CHECKING, Any

from ledger.admission.text import When
from ledger.api.core import Core
from ledger.api.ratings import pool_name
from ledger.store.sessions import Session
from ledger.store.transaction import Transaction
from projections.errors import Refused
from projections.views.changes import Change, changes_by
from projections.views.correction import Correction, correction
from projections.views.snapshot import Snapshot

if TYPE_CHECKING:
    from ledger.admission.batch import Admitted

WireEvent = Mapping[str, Any]
_REHEARSED = 5_000  # events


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
    check: Callable[[Session], None] | None = None  # runs first, under the write lock, and may refuse the batch


class Appending(Core):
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
        return self._append(Batch(events, by, changes, total=total), dry_run)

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
        with self._transaction(dry_run=dry_run) as transaction:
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
                snapshot = Snapshot(transaction.state(), transaction.directory)
                for (receipt, _), own in zip(results, changes_by(snapshot, [own for _, own in results]), strict=True):
                    receipt.changes = own
            for receipt, _ in results:
                receipt.position = (transaction.first_head if dry_run else transaction.tip.head).position
        return outcomes

    def create_pool(self, pool: str, system: str, params: Mapping[str, float] | None = None) -> Receipt:
        return self._append_built(
            Batch([{"type": "pool", "pool": pool, "system": system, "params": dict(params or {})}])
        )

    def set_rules(
        self, params: Mapping[str, float], *, pool: str | None = None, at: When | None = None, note: str | None = None
    ) -> Receipt:
        """Changes parameters from a moment on, by default now. Earlier results keep their rules."""
        event = {"type": "rules", "pool": self._only(pool), "params": dict(params), "at": at, "note": note}
        return self._append_built(Batch([event]))

    def _append_built(self, batch: Batch, dry_run: bool = False) -> Receipt:
        """For events that are built from a call's arguments, where a refusal has no line to name."""
        try:
            return self._append(batch, dry_run)
        except Refused as refusal:
            raise type(refusal)(*(replace(problem, line=None) for problem in refusal.problems)) from None

    def _only(self, pool: str | None) -> str:
        with self.database.session() as session:
            return self._follower.current(session)[0].pool(pool_name(pool)).name

    def _append(self, batch: Batch, dry_run: bool) -> Receipt:
        if self.database.path and not self.database.path.exists():
            # Connecting creates the file, so a first write is rehearsed elsewhere: a refusal then leaves nothing.
            rest = iter(batch.events)
            first = [] if dry_run else list(islice(rest, _REHEARSED))
            trial = replace(batch, events=rest) if dry_run else Batch(first, batch.by)
            with TemporaryDirectory() as folder, Appending(Path(folder, "rehearsal.db"), use_cache=False) as stage:
                receipt = stage._append_alone(trial, dry_run=True)
            if dry_run:
                return receipt
            batch = replace(batch, events=chain(first, rest))
        return self._append_alone(batch, dry_run)

    def _append_alone(self, batch: Batch, dry_run: bool) -> Receipt:
        (outcome,) = self.append_each([batch], dry_run=dry_run)
        if isinstance(outcome, Refused):
            raise outcome
        return outcome

    def _admit(self, transaction: Transaction, batch: Batch, dry_run: bool) -> tuple[Receipt, "Admitted"]:
        from ledger.admission.batch import admit  # reads do without pydantic
        from ledger.admission.context import Context
        from ledger.admission.pools import check_openings

        if batch.check:
            batch.check(transaction.session)
        with transaction.batch(self._author(batch.by)) as scribe:
            admitted = admit(batch.events, Context(transaction, scribe), total=batch.total, with_results=batch.changes)
            receipt = Receipt(admitted.appended, admitted.duplicates, scribe.position)
            if admitted.openings or (admitted.corrects and batch.changes):
                scribe.flush()
                before, after = transaction.state(), transaction.fork(scribe.tip.head)
                check_openings(after, admitted.openings)
                if admitted.corrects and batch.changes:
                    receipt.correction = correction(
                        before, after, transaction.directory, dry_run=dry_run, limit=batch.limit
                    )
                transaction.adopt(after, scribe.tip.head)
        return receipt, admitted
