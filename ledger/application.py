"""Ledger: the one Python API, under the command line and the server alike, and the one place that wires its parts.

It has the reads of a Reader. Most of its other methods are a line here, which names a function over one part.
"""

import os
from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from types import TracebackType
from typing import TYPE_CHECKING, Any, Self

from ledger.custody import Custody
from ledger.importers.options import File, ImportOptions
from ledger.importers.summary import ImportSummary
from ledger.keys import Keys
from ledger.reader import MethodOver, Reader
from ledger.snapshots import Snapshots
from ledger.store.database import LOCK_TIMEOUT, Database
from ledger.store.forking import no_fork
from ledger.webhooks import managing as webhook_managing
from ledger.writer import Writer
from ledger.writes import clock, fair_play, typed_games, upkeep
from ledger.writes import pools as pool_writes
from projections.progress import Progress, silent

if TYPE_CHECKING:
    from ledger.pages.publishing import Published

_write = MethodOver["Ledger", Writer](lambda ledger: ledger.writer)
_keys = MethodOver["Ledger", Keys](lambda ledger: ledger.api_keys)
_custody = MethodOver["Ledger", Custody](lambda ledger: ledger.custody)


class Ledger(Reader):
    """A log of events, and the ratings that follow from it."""

    def __init__(
        self,
        db: str | os.PathLike[str] | None = None,
        *,
        by: str | None = None,
        progress: Progress = silent,
        use_cache: bool = True,
        lock_timeout: float = LOCK_TIMEOUT,
    ) -> None:
        """Opens the ledger at a path or URL: by default RATING_LEDGER_DB, or ledger.db. The first write creates it.

        `by` is recorded with each event, and defaults to the system's user. Any number of threads may share a Ledger,
        and it may be used on both sides of a `fork`.
        """
        self.database = database = Database(db, lock_timeout)
        self.progress = progress
        super().__init__(Snapshots.open(database, self._report, use_cache=use_cache))
        self._follower = follower = self.snapshots.follower
        self.writer: Writer = Writer(database, follower, self._report, by)
        self.api_keys: Keys = Keys(database, self.writer)
        self.custody: Custody = Custody(database, follower, self._report)

    def _report(self, task: str, done: int, total: int | None) -> None:
        """To whatever `progress` is now: a server that stops replaces it, to end long work."""
        self.progress(task, done, total)

    def close(self) -> None:
        """Saves the cache, and closes the connections."""
        self.snapshots.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, error: BaseException | None, _: TracebackType | None) -> None:
        self.close()

    def acting_as(self, by: str, progress: Progress = silent) -> Self:
        """A view for one of a server's callers: its writes are theirs, and `progress` hears of its imports too."""

        def report(task: str, done: int, total: int | None) -> None:
            self._report(task, done, total)
            progress(task, done, total)

        view = copy(self)
        view.progress, view.writer = report, self.writer.acting_as(by, report)
        view.custody = Custody(self.database, self._follower, report)
        view.snapshots = replace(self.snapshots, progress=report)
        return view

    # Events
    append = _write(Writer.append)
    append_lines = _write(Writer.append_lines)
    add_game = _write(typed_games.add_game)
    edit_game = _write(typed_games.edit_game)
    create_pool = _write(pool_writes.create_pool)
    set_rules = _write(pool_writes.set_rules)
    start_season = _write(pool_writes.start_season)
    name_first_season = _write(pool_writes.name_first_season)
    rerate = _write(pool_writes.rerate)
    set_club = _write(upkeep.set_club)
    set_name = _write(upkeep.set_name)
    init = _write(clock.init)
    tick = _write(clock.tick)
    seal = _write(clock.seal)
    repair_clock = _write(clock.repair_clock)

    # Fair play
    ban = _write(fair_play.ban)
    adjust = _write(fair_play.adjust)
    unban = _write(fair_play.unban)
    clear = _write(fair_play.clear)
    void = _write(fair_play.void)
    unvoid = _write(fair_play.unvoid)
    merge = _write(fair_play.merge)
    unmerge = _write(fair_play.unmerge)
    undo = _write(fair_play.undo)
    rename = _write(upkeep.rename)
    erase = _write(upkeep.erase)
    erase_source = _write(upkeep.erase_source)

    def publish(self, into: str | os.PathLike[str]) -> "Published":
        """Writes the boards and the players' pages into a folder as a static site, with only what the public may see.

        It removes those of its own files that the site no longer has, and touches no others.
        """
        from ledger.pages.publishing import into_folder

        return into_folder(self, into)

    # Keys
    create_key = _keys(Keys.create)
    invite_scorer = _keys(Keys.invite_scorer)
    keys = _keys(Keys.all)
    revoke_key = _keys(Keys.revoke)

    # Webhooks
    add_webhook = _write(webhook_managing.add)
    webhooks = _write(webhook_managing.listed)
    test_webhook = _write(webhook_managing.send_sample)
    wait_for_webhook = _write(webhook_managing.wait_for)
    remove_webhook = _write(webhook_managing.remove)

    # Custody
    audit = _custody(Custody.audit)
    backup = _custody(Custody.backup)
    export = _custody(Custody.export)
    restore = _custody(Custody.restore)

    # Imports
    def import_files(self, files: Sequence[File], options: ImportOptions | None = None) -> ImportSummary:
        """Appends all that is new in PGN, NDJSON or table files as one batch, or raises Refused and stores nothing."""
        from ledger.importers.importing import import_files

        with no_fork:
            return import_files(self.snapshots, self.writer, files, options or ImportOptions())

    def import_frame(self, frame: Any, options: ImportOptions | None = None, *, name: str = "frame") -> ImportSummary:
        """As `import_files`, for a Polars or pandas DataFrame. `name` stands for the file's name."""
        from ledger.importers.importing import import_frame

        with no_fork:
            return import_frame(self.snapshots, self.writer, frame, name, options or ImportOptions())
