"""Proving a ledger, and moving it: audit, backup, export and restore."""

import os
import re
from collections.abc import Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from datetime import datetime
from itertools import chain, islice
from pathlib import Path
from threading import Event
from typing import IO, TYPE_CHECKING

from ledger.store import schema
from ledger.store.chain import Head
from ledger.store.database import Database
from ledger.store.errors import Damaged
from ledger.store.follower import Follower, advanced
from ledger.store.inserts import columns_of
from ledger.store.names import LabelRow, NameRow, Names
from ledger.store.recorder import PAGE, LogRun, Recorder
from projections.days import end_of
from projections.errors import LedgerError, NotFound, Problem, Refused
from projections.progress import Progress, silent
from projections.views.seal import exact_digests, ratings_digest
from projections.views.snapshot import Snapshot
from projections.views.wording import counted

if TYPE_CHECKING:
    from ledger.store.verify import Verifier

_CHUNK = 10_000
_HEAD = re.compile(r"(?:head:\s*)?([0-9]{1,10}):([0-9a-f]{64})")  # people paste the whole line


@dataclass(slots=True)
class Audit:
    ok: bool
    position: int
    hash: str
    head: str  # POSITION:HASH, to keep for `expect`
    seals: int
    first_bad_position: int | None
    problems: list[str]
    checked: list[str]  # what a pass has proved, in words
    unchecked: list[str]  # what could not be checked, since a plug-in is missing or has changed


@dataclass(slots=True)
class Backup:
    file: str
    position: int  # the end of the log in the copy


@dataclass
class _Unchecked:
    pools: dict[str, str] = field(default_factory=dict)  # for each, why it cannot be used
    seals: dict[int, list[str]] = field(default_factory=dict)  # by position, the pools that cannot be replayed for it

    def in_words(self) -> list[str]:
        lines = [f"Not checked: the ratings of {pool!r}, since {cause}." for pool, cause in self.pools.items()]
        if self.seals:
            pools = ", ".join(map(repr, dict.fromkeys(chain.from_iterable(self.seals.values()))))
            first = min(self.seals)
            last = max(self.seals)
            where = f"at position {first}" if first == last else f"from position {first} to {last}"
            lines.append(
                f"Not checked: {counted(len(self.seals), 'seal')}, {where}. "
                f"The version of the plug-in that then rated {pools} is not installed."
            )
        return lines


def _checked(events: int, seals: int, unchecked: _Unchecked, kept: int | None) -> list[str]:
    ratings = "the other pools' ratings" if unchecked.pools else "the ratings"
    checked = [
        f"The chain of {counted(events, 'event')} is intact.",
        f"A replay matches {ratings} and {counted(seals - len(unchecked.seals), 'seal')}.",
    ]
    if kept is None:
        return [*checked, "No earlier head was given, so a log that was cut short or rewritten whole would pass too."]
    return [*checked, f"The head that you kept is in the log, so nothing up to position {kept:,} was changed."]


class Custody:
    def __init__(self, database: Database, follower: Follower, progress: Progress) -> None:
        self.database, self.follower, self.progress = database, follower, progress

    def audit(self, expect: str | None = None) -> Audit:
        """Proves the log and the ratings. `expect` is the head of an earlier audit, which must still be in the log."""
        from ledger.store.verify import Verifier

        expected = None if expect is None else _HEAD.fullmatch(expect.strip().lower())
        if expect is not None and not expected:
            raise Refused(Problem("must be POSITION:HASH, as an audit prints it", "expect"))
        verifier = Verifier()
        unchecked = _Unchecked()
        try:
            self._check_all(verifier, unchecked, (int(expected[1]), expected[2]) if expected else None)
        except Damaged as damage:
            verifier.fail(damage.position, damage.what)
        head = verifier.head
        faults = sorted(verifier.faults, key=lambda fault: (fault.position is None, fault.position))
        first = faults[0].position if faults else None
        problems = [str(fault) for fault in faults]
        kept = int(expected[1]) if expected else None
        return Audit(
            not faults,
            head.position,
            str(head.hash),
            f"{head.position}:{head.hash}",
            len(verifier.seals),
            first,
            problems,
            [] if faults else _checked(head.position, len(verifier.seals), unchecked, kept),
            unchecked.in_words(),
        )

    def _check_all(self, verifier: "Verifier", unchecked: _Unchecked, expected: tuple[int, str] | None) -> None:
        from ledger.store.archive import Export

        export = Export(self.database)
        head, names, labels = export.head, export.names, export.labels
        log = Recorder(self.database.session())
        is_over = Event()
        with ThreadPoolExecutor(1, "audit") as other_core, ExitStack() as on_leaving:
            on_leaving.callback(is_over.set)  # so that Ctrl-C, or a server that stops, need not wait for the replay
            rebuilding = other_core.submit(self._rebuilt, log, head, is_over)
            index_faults = other_core.submit(log.index_faults)
            for rows in log.unchecked_pages(head.position):
                verifier.check(rows)
                if len(rows) == PAGE:
                    self.progress("Checking the chain", rows[-1].position, head.position)
            verifier.check_names(names, labels)
            wait([rebuilding])
        if not head.position:
            verifier.fail(1, "the log is empty")
        if expected and (found := log.head_at(expected[0]) or Head()).hash != expected[1]:
            what = "was rewritten at or before this position" if found.position else f"ends at {head.position}"
            verifier.fail(expected[0], f"not the expected event: the log {what}")
        for fault in index_faults.result():
            verifier.fail(None, f"the id index: {fault}")
        if not verifier.faults:  # the replay of a log that is not sound means nothing
            self._check_ratings(log, verifier, unchecked, head, rebuilding)

    def _rebuilt(self, log: Recorder, head: Head, is_over: Event) -> dict[str, bytes]:
        """Only its digests are kept, so that the room which it takes on disk is free again for the seals' replay."""

        def stop_if_over(*_: object) -> None:
            if is_over.is_set():
                raise CancelledError

        state = advanced(self.follower.empty, log, head.position, stop_if_over)
        return exact_digests(Snapshot(state, Names(log.session)))

    def _check_ratings(
        self,
        log: Recorder,
        verifier: "Verifier",
        unchecked: _Unchecked,
        head: Head,
        rebuilding: Future[dict[str, bytes]],
    ) -> None:
        state = self.follower.empty
        names = Names(log.session)
        try:
            for count, seal in enumerate(verifier.seals):
                self.progress("Checking seals", count, len(verifier.seals))
                state = advanced(state, log, min(max(seal.covers, state.position), seal.position - 1), silent)
                sealed = Snapshot(state, names, None if seal.day is None else end_of(seal.day, state.zone))
                # Between a seal and what it covers there is at most the event that upgraded the ledger.
                is_next = {row.topic for row in log.rows(seal.covers, seal.position - 1, limit=2)} <= {"ledger"}
                is_in_place = is_next and seal.covers == state.position
                if is_in_place and (unavailable := state.unavailable()):
                    unchecked.seals[seal.position] = list(unavailable)
                elif not is_in_place or seal.digest != ratings_digest(sealed):
                    verifier.fail(seal.position, "the seal does not match a replay")
            # The live ratings may come from the cache. They are on trial here, and no evidence for anything.
            state = self.follower.current(log)[0].known_at(head.position)
            unchecked.pools = {name: pool.system.fault for name, pool in state.pools.items() if pool.system.fault}
            live = exact_digests(Snapshot(state, names))
            for pool in sorted({pool for pool, _ in live.items() ^ rebuilding.result().items()}):
                verifier.fail(None, f"the live ratings of the pool {pool!r} differ from a rebuild; delete the cache")
        except Damaged as damage:
            verifier.fail(damage.position, damage.what)
        except LedgerError as error:
            verifier.fail(None, str(error))

    def backup(self, into: str | os.PathLike[str] | None = None) -> Backup:
        """Copies a SQLite ledger, with its keys, into a new file that is itself a ledger. Others may write meanwhile.

        By default the file is beside the ledger, and is named for the date and time. On PostgreSQL, and into a name
        that ends in `.gz`, it is a compressed export instead, which has no keys. `restore` reads both.
        """
        self.database.require()
        ledger = self.database.path or Path("ledger")
        path = Path(into or ledger.parent)
        if path.is_dir() or os.fspath(into or "").endswith(os.sep):
            ending = ".db" if self.database.path else ".jsonl.gz"
            path /= f"{ledger.stem}-{datetime.now().astimezone():%Y-%m-%d-%H%M%S}{ending}"
        if not path.parent.is_dir():
            raise NotFound(f"there is no folder {path.parent}")
        if path.exists():
            raise LedgerError(f"{path} exists, and a backup replaces nothing; name a new file")
        if path.suffix == ".gz" or not self.database.path:
            from ledger.store.backups import save_compressed

            return Backup(str(path), save_compressed(self.database, path))
        self.database.driver.back_up(path)
        with closing(Database(path.absolute())) as copy:
            return Backup(str(path), Recorder(copy.session()).head().position)

    def export(self, *, compress: bool = False) -> Iterator[bytes]:
        """The whole log and its names, as lines of JSON; or with `compress`, as the pieces of a gzip file."""
        from ledger.store.archive import Export
        from ledger.store.backups import compressed

        lines = Export(self.database).lines()
        return compressed(lines) if compress else lines

    def is_unused(self) -> bool:
        """Whether `restore` would find the ledger empty."""
        return not self.database.exists() or Recorder(self.database.session()).is_unused()

    def restore(self, file: IO[bytes]) -> int:
        """Reads a backup or an export into an empty ledger, whole or not at all. Returns the position.

        A ledger that has only been started, and has no pool or player yet, counts as empty. It keeps its own keys.
        """
        from ledger.store.archive import verified
        from ledger.store.backups import lines_in, private_copy

        with private_copy(file) as copy:
            # Checked once before the database is touched, so that a damaged export leaves nothing behind.
            total = 0
            for total, _ in enumerate(verified(lines_in(copy), [], []), 1):
                if not total % _CHUNK:
                    self.progress("Checking the backup", total, None)
            names: list[NameRow] = []
            labels: list[LabelRow] = []
            rows = verified(lines_in(copy), names, labels)
            with self.database.writing() as session:
                log = Recorder(session)
                if not log.is_unused():
                    raise LedgerError(f"{self.database} is not empty: restore needs a new file or database")
                if log.head().position:
                    schema.clear_log(session)
                    Names(session).upgrade_tables()
                while chunk := list(islice(rows, _CHUNK)):
                    log.insert_events(LogRun.of(chunk))
                    self.progress("Restoring", chunk[-1].position, total)
                Names(session).add(columns_of(names))
                Names(session).add_labels(labels)
                try:  # a log that cannot be replayed is refused too
                    state = advanced(self.follower.empty, log, total, self.progress)
                except Damaged as damage:
                    raise Refused(Problem(f"the export is damaged: {damage.what}", line=damage.position)) from None
                with self.follower.publishing(state, log.head().hash):
                    session.commit()
        return total
