"""Ledger: the one Python API, under the command line and the server alike, and the one place that wires its parts.

Most of its methods are a line here, which names a function over one part. The method has that function's signature
and docstring, without the first parameter. So to add a read, write a function over Snapshots, and add its line.
"""

import os
from collections.abc import Callable, Collection, Sequence
from copy import copy
from dataclasses import replace
from functools import wraps
from types import TracebackType
from typing import TYPE_CHECKING, Any, Concatenate, Generic, ParamSpec, Self, TypeVar
from zoneinfo import ZoneInfo

from ledger.custody import Custody
from ledger.exports import drawing, rebuilding
from ledger.importers.options import File, ImportOptions
from ledger.importers.summary import ImportSummary
from ledger.keys import Keys
from ledger.queries.analysis import comparing, tuning
from ledger.queries.analysis.backtest import backtest
from ledger.queries.boards.changes import changes
from ledger.queries.boards.leaderboard import leaderboard
from ledger.queries.boards.pools import pools, systems
from ledger.queries.boards.rules import rules
from ledger.queries.boards.seasons import seasons
from ledger.queries.boards.tournaments import tournament, tournaments
from ledger.queries.fair_play.imports import imports
from ledger.queries.fair_play.log import log
from ledger.queries.fair_play.struck import struck_games
from ledger.queries.fair_play.suspects import suspects
from ledger.queries.fair_play.verdicts import verdict, verdicts
from ledger.queries.forecasts.balance import balance
from ledger.queries.forecasts.forecast import forecast
from ledger.queries.forecasts.predict import predict
from ledger.queries.forecasts.ratings_of import ratings_of
from ledger.queries.hindsight.answers import hindsight
from ledger.queries.players.card import card
from ledger.queries.players.history import history
from ledger.queries.players.records import partners, versus
from ledger.queries.players.search import display_names, player_names, search
from ledger.queries.players.statement import statement
from ledger.snapshots import Lens, Snapshots, only_pools
from ledger.store.database import LOCK_TIMEOUT, Database
from ledger.store.follower import Follower
from ledger.store.forking import no_fork
from ledger.writer import Writer
from ledger.writes import clock, fair_play, typed_games, upkeep
from ledger.writes import pools as pool_writes
from projections.progress import Progress, silent

if TYPE_CHECKING:
    from ledger.server.publishing import Published

Part = TypeVar("Part")
Arguments = ParamSpec("Arguments")
Answer = TypeVar("Answer")


class _MethodOver(Generic[Part]):
    """Makes a method of Ledger out of a function whose first parameter is one of its parts."""

    def __init__(self, part_of: Callable[["Ledger"], Part]) -> None:
        self._part_of = part_of

    def __call__(
        self, function: Callable[Concatenate[Part, Arguments], Answer]
    ) -> Callable[Concatenate["Ledger", Arguments], Answer]:
        @wraps(function)
        def method(ledger: "Ledger", /, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Answer:
            with no_fork:
                return function(self._part_of(ledger), *args, **kwargs)

        return method


_read = _MethodOver[Snapshots](lambda ledger: ledger.snapshots)
_write = _MethodOver[Writer](lambda ledger: ledger.writer)
_keys = _MethodOver[Keys](lambda ledger: ledger.api_keys)
_custody = _MethodOver[Custody](lambda ledger: ledger.custody)


class Ledger:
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
        self._follower = follower = Follower(database, self._report, use_cache=use_cache)
        self.writer: Writer = Writer(database, follower, self._report, by)
        self.snapshots: Snapshots = Snapshots(database, follower, self._report)
        self.api_keys: Keys = Keys(database, self.writer)
        self.custody: Custody = Custody(database, follower, self._report)

    def _report(self, task: str, done: int, total: int | None) -> None:
        """To whatever `progress` is now: a server that stops replaces it, to end long work."""
        self.progress(task, done, total)

    def close(self) -> None:
        """Saves the cache, and closes the connections."""
        if not no_fork.unsafe:
            with no_fork:
                self._follower.save()
                self.database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, error: BaseException | None, _: TracebackType | None) -> None:
        self.close()

    def exists(self) -> bool:
        """Whether anything has been recorded."""
        return self.database.exists()

    @property
    def position(self) -> int:
        """The end of the log. It needs no replay."""
        return self.snapshots.position()

    @property
    def timezone(self) -> ZoneInfo:
        """The zone whose midnights end the ledger's days."""
        return self.snapshots.timezone()

    def ask(
        self,
        question: Callable[Concatenate[Snapshots, Arguments], Answer],
        /,
        *args: Arguments.args,
        **kwargs: Arguments.kwargs,
    ) -> Answer:
        """Answers any of the questions in `ledger.queries`, also one that has no method here."""
        with no_fork:
            return question(self.snapshots, *args, **kwargs)

    # Snapshots, and views of the ledger
    snapshot = _read(Snapshots.take)
    warm = _read(Snapshots.warm)
    tidy = _read(Snapshots.tidy)

    def seen_through(self, lens: Lens) -> Self:
        """A view of this ledger whose every read sees its snapshot through `lens`. It needs no closing."""
        view = copy(self)
        view.snapshots = self.snapshots.seen_through(lens)
        return view

    def limited_to(self, pools: Collection[str]) -> Self:
        """A view for a limited key, whose ratings are read as if there were no other pools."""
        return self.seen_through(only_pools(pools)) if pools else self

    def acting_as(self, by: str, progress: Progress = silent) -> Self:
        """A view for one of a server's callers: its writes are theirs, and `progress` hears of its imports too."""

        def report(task: str, done: int, total: int | None) -> None:
            self._report(task, done, total)
            progress(task, done, total)

        view = copy(self)
        view.progress, view.writer = report, self.writer.acting_as(by, report)
        view.snapshots = replace(self.snapshots, progress=report)
        return view

    # Events
    append = _write(Writer.append)
    append_lines = _write(Writer.append_lines)
    append_each = _write(Writer.append_each)
    add_game = _write(typed_games.add_game)
    edit_game = _write(typed_games.edit_game)
    create_pool = _write(pool_writes.create_pool)
    set_rules = _write(pool_writes.set_rules)
    start_season = _write(pool_writes.start_season)
    rerate = _write(pool_writes.rerate)
    set_name = _write(upkeep.set_name)
    init = _write(clock.init)
    tick = _write(clock.tick)
    seal = _write(clock.seal)
    repair_clock = _write(clock.repair_clock)
    today = _read(Snapshots.today)
    clock_fault = _read(Snapshots.clock_fault)
    log = _read(log)

    # Ratings
    leaderboard = _read(leaderboard)
    seasons = _read(seasons)
    player = _read(card)
    history = _read(history)
    explain = _read(statement)
    tournaments = _read(tournaments)
    tournament = _read(tournament)
    changes = _read(changes)
    search = _read(search)
    display_names = _read(display_names)
    player_names = _read(player_names)
    pools = _read(pools)
    rules = _read(rules)
    systems = staticmethod(systems)

    # Matchmaking
    ratings_of = _read(ratings_of)
    forecast = _read(forecast)
    balance = _read(balance)

    # Fair play
    ban = _write(fair_play.ban)
    adjust = _write(fair_play.adjust)
    unban = _write(fair_play.unban)
    void = _write(fair_play.void)
    unvoid = _write(fair_play.unvoid)
    merge = _write(fair_play.merge)
    unmerge = _write(fair_play.unmerge)
    undo = _write(fair_play.undo)
    rename = _write(upkeep.rename)
    erase = _write(upkeep.erase)
    erase_source = _write(upkeep.erase_source)
    verdicts = _read(verdicts)
    struck_games = _read(struck_games)
    verdict = _read(verdict)

    # Analysis
    rebuild = _read(rebuilding.rebuild)
    table = _read(rebuilding.table)
    diff = _read(comparing.diff)
    what_if = _read(comparing.what_if)
    backtest = _read(backtest)
    tune = _read(tuning.tune)
    predict = _read(predict)
    hindsight = _read(hindsight)
    versus = _read(versus)
    partners = _read(partners)
    suspects = _read(suspects)
    plot_rating = _read(drawing.plot_rating)
    plot_distribution = _read(drawing.plot_distribution)
    plot_hindsight = _read(drawing.plot_hindsight)
    plot_calibration = _read(drawing.plot_calibration)

    def publish(self, into: str | os.PathLike[str]) -> "Published":
        """Writes the boards and the players' pages into a folder as a static site, with only what the public may see.

        It removes those of its own files that the site no longer has, and touches no others.
        """
        from ledger.server.publishing import into_folder

        return into_folder(self, into)

    # Keys
    create_key = _keys(Keys.create)
    invite_scorer = _keys(Keys.invite_scorer)
    keys = _keys(Keys.all)
    revoke_key = _keys(Keys.revoke)
    authenticate = _keys(Keys.authenticate)
    sign_in = _keys(Keys.sign_in)
    signed_in = _keys(Keys.signed_in)
    sign_out = _keys(Keys.sign_out)
    invite = _keys(Keys.invite)
    is_invited = _keys(Keys.is_invited)
    accept_invitation = _keys(Keys.accept_invitation)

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

    imports = _read(imports)
