"""Reader: the half of a Ledger that answers questions. Pages, and callers who are not admins, get only this half.

To add a read, write a question in `ledger.queries`, and add its line here.
"""

from collections.abc import Callable
from functools import wraps
from typing import Concatenate, Generic, ParamSpec, TypeVar
from zoneinfo import ZoneInfo

from ledger.exports import drawing, rebuilding, sheets
from ledger.queries.analysis import comparing, tuning
from ledger.queries.analysis.backtest import backtest
from ledger.queries.boards.changes import changes
from ledger.queries.boards.club import club
from ledger.queries.boards.games import game, games
from ledger.queries.boards.leaderboard import leaderboard
from ledger.queries.boards.pools import pools, systems
from ledger.queries.boards.rules import rules
from ledger.queries.boards.seasons import seasons
from ledger.queries.boards.tournaments import tournament, tournaments
from ledger.queries.fair_play.cases import case, cases
from ledger.queries.fair_play.corrections import corrections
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
from ledger.snapshots import Snapshots
from ledger.store.forking import no_fork

Owner = TypeVar("Owner")
Part = TypeVar("Part")
Arguments = ParamSpec("Arguments")
Answer = TypeVar("Answer")


class MethodOver(Generic[Owner, Part]):
    """Makes a method out of a function whose first parameter is one of its owner's parts.

    The method has the function's docstring, and its signature without that parameter.
    """

    def __init__(self, part_of: Callable[[Owner], Part]) -> None:
        self._part_of = part_of

    def __call__(
        self, function: Callable[Concatenate[Part, Arguments], Answer]
    ) -> Callable[Concatenate[Owner, Arguments], Answer]:
        @wraps(function)
        def method(owner: Owner, /, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Answer:
            with no_fork:
                return function(self._part_of(owner), *args, **kwargs)

        return method


_read = MethodOver["Reader", Snapshots](lambda reader: reader.snapshots)


class Reader:
    def __init__(self, snapshots: Snapshots) -> None:
        self.snapshots: Snapshots = snapshots

    def exists(self) -> bool:
        """Whether anything has been recorded."""
        return self.snapshots.database.exists()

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
        return self.snapshots.ask(question, *args, **kwargs)

    # The log
    today = _read(Snapshots.today)
    clock_fault = _read(Snapshots.clock_fault)
    log = _read(log)
    imports = _read(imports)

    # Ratings
    leaderboard = _read(leaderboard)
    seasons = _read(seasons)
    player = _read(card)
    history = _read(history)
    games = _read(games)
    game = _read(game)
    explain = _read(statement)
    tournaments = _read(tournaments)
    tournament = _read(tournament)
    changes = _read(changes)
    search = _read(search)
    display_names = _read(display_names)
    player_names = _read(player_names)
    club = _read(club)
    pools = _read(pools)
    rules = _read(rules)
    systems = staticmethod(systems)

    # Matchmaking
    ratings_of = _read(ratings_of)
    forecast = _read(forecast)
    balance = _read(balance)

    # Fair play
    verdicts = _read(verdicts)
    cases = _read(cases)
    case = _read(case)
    struck_games = _read(struck_games)
    verdict = _read(verdict)
    corrections = _read(corrections)

    # Analysis
    rebuild = _read(rebuilding.rebuild)
    table = _read(rebuilding.table)
    results_sheet = _read(sheets.results_sheet)
    table_sheet = _read(sheets.table_sheet)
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
