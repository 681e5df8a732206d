"""A batch, of one event or a million, and reading it a chunk at a time."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, groupby, islice
from typing import Any, Literal, NamedTuple

from ledger.admission.commands import Clock, read_command
from ledger.admission.game_runs import read_run
from ledger.store.recorder import Recorder
from projections import events
from projections.errors import Conflict, Problem, Refused
from projections.events.runs import Games
from projections.recorded.decisions import Decisions

CHUNK = 8_000
_READ_AS_A_RUN = 16  # games, or more
MAX_PROBLEMS = 20
WellFormed = events.Event | Games[str]  # a command whose form is checked
CORRECTIONS = events.Verdict | events.Season | events.Rerate
_CORRECTING = {topic for topic, kind in events.TOPICS.items() if issubclass(kind, CORRECTIONS)}
MOST_HELD = 20_000  # events of a stream or an import, which are kept in case they must be admitted again


class MoveFilter(NamedTuple):
    """Which of a correction's moves become its rows."""

    name: str | None = None  # a part of the player's id or display name
    relation: Literal["opponent", "teammate"] | None = None  # to a cheater
    offset: int = 0


EVERY_MOVE = MoveFilter()


class Overtaken(Conflict):
    """Something was decided after the position at which a batch was previewed."""


@dataclass(frozen=True)
class Batch:
    """One caller's events, of which all are stored or none, and what the caller wants in the receipt."""

    events: Iterable[Any]
    by: str | None = None
    changes: bool = False  # whether to work out the receipt's `changes` and `correction`
    limit: int | None = None  # on the rows of the correction
    notable_changes: bool = False  # for a few results, work out `changes` where there are tiers, leavers or protection
    total: int | None = None  # how many events there are, for a progress bar
    pools: Sequence[str] = ()  # those of a limited key
    moves: MoveFilter = EVERY_MOVE
    previewed_at: int | None = None  # a position. If a verdict or a rule has come since, the batch is refused

    @property
    def can_be_repeated(self) -> bool:
        """Whether it can be admitted again after a rehearsal."""
        is_short = isinstance(self.events, Sequence) and len(self.events) <= MOST_HELD
        return is_short or self.has_corrections

    @property
    def has_corrections(self) -> bool:
        """Whether it has a verdict, a season or a re-rating. A stream cannot be looked into, and counts as not."""
        sent = self.events if isinstance(self.events, Sequence) else ()
        return any(isinstance(each, dict) and str(each.get("type")) in _CORRECTING for each in sent)

    def check_preview(self, decisions: Decisions) -> None:
        if self.previewed_at is not None and decisions.all and decisions.all[-1].position > self.previewed_at:
            raise Overtaken(Problem("something else was decided since the preview"))

    def read(self, sent: Any, clock: Clock) -> WellFormed:
        return read_command(sent, clock)


@dataclass(frozen=True, kw_only=True)
class ImportBatch(Batch):
    """What an import sends. Its receipt says nothing of single results, since there may be millions."""

    check: Callable[[Recorder], None]  # runs first, under the write lock, and may refuse the batch

    def read(self, sent: Any, clock: Clock) -> WellFormed:
        """The importer has checked the form of the commands that it built itself."""
        return sent if isinstance(sent, events.Event | Games) else read_command(sent, clock)


def held_if_few(commands: Iterable[Any]) -> Iterable[Any]:
    """A short stream as a list, so that it can be read twice."""
    if isinstance(commands, Sequence):
        return commands
    remaining = iter(commands)
    first = list(islice(remaining, MOST_HELD + 1))
    return first if len(first) <= MOST_HELD else chain(first, remaining)


def chunks_of(commands: Iterable[Any]) -> Iterator[list[Any]]:
    """An import's games come in runs already, and each is a chunk."""
    for are_runs, own in groupby(commands, lambda sent: type(sent) is Games):
        if are_runs:
            yield from ([games] for games in own)
        else:
            while chunk := list(islice(own, CHUNK)):
                yield chunk


def read_chunk(chunk: list[Any], first_line: int, clock: Clock, batch: Batch) -> list[WellFormed]:
    """Checks the form of each command. A refusal lists the chunk's first faults, and not just one."""
    commands: list[WellFormed] = []
    problems: list[Problem] = []
    for line, sent in _with_runs_read(chunk, first_line, clock):
        try:
            commands.append(sent.games if type(sent) is _ReadRun else batch.read(sent, clock))
        except Refused as refusal:
            problems += (replace(problem, line=line) for problem in refusal.problems)
            if len(problems) >= MAX_PROBLEMS:
                break
    if problems:
        raise Refused(*problems)
    return _in_runs(commands)


class _ReadRun(NamedTuple):
    games: Games[str]


def _with_runs_read(chunk: list[Any], line: int, clock: Clock) -> Iterator[tuple[int, Any]]:
    """What was sent, with its line. Many sound games of one pool in a row come as one item."""
    for pool, own in groupby(chunk, _pool_of_game):
        alike = list(own)
        if pool and len(alike) >= _READ_AS_A_RUN and (games := read_run(alike, clock)):
            yield line, _ReadRun(games)
        else:
            yield from enumerate(alike, line)
        line += len(alike)


def _pool_of_game(sent: Any) -> str | None:
    is_game = type(sent) is dict and sent.get("type") == "game" and type(sent.get("pool")) is str
    return sent["pool"] if is_game else None


def _in_runs(commands: list[Any]) -> list[WellFormed]:
    """Joins the games of one pool that follow one another into one command."""
    runs: list[WellFormed] = []
    for pool, own in groupby(commands, lambda sent: sent.pool if type(sent) is events.Game else None):
        alike = list(own)
        runs += alike if pool is None else [Games.of(alike)]
    return runs
