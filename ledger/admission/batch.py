"""A batch, of one event or a million, and reading it a chunk at a time."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, groupby, islice
from typing import Any, NamedTuple

from ledger.admission.batch_state import BatchState
from ledger.admission.commands import Clock, read_command
from ledger.admission.lookups import Lookups
from ledger.admission.outliers import Outlier
from ledger.admission.resolve import no_pool_key
from ledger.store.batch_writer import now
from ledger.store.names import Names
from ledger.store.recorder import Recorder
from projections import events
from projections.errors import Problem, Refused
from projections.events.runs import Games
from projections.state.ledger_state import LedgerState
from projections.views.changes import SentResult

CHUNK = 2_000
MAX_PROBLEMS = 20
Read = events.Event | Games[str]  # a command whose form is checked
CORRECTIONS = events.Verdict | events.Season | events.Rerate
_CORRECTING = {topic for topic, kind in events.TOPICS.items() if issubclass(kind, CORRECTIONS)}
MOST_HELD = 20_000  # events of a stream or an import, which are kept in case they must be admitted again


@dataclass(frozen=True, slots=True)
class Batch:
    """One caller's events: all are stored, or none."""

    events: Iterable[Any]
    by: str | None = None
    changes: bool = False  # whether to work out the receipt's `changes` and `correction`
    limit: int | None = None  # on the rows of the correction
    total: int | None = None  # how many events there are, for a progress bar
    check: Callable[[Recorder], None] | None = None  # runs first, under the write lock, and may refuse the batch
    pools: Sequence[str] = ()  # those of a limited key
    is_import: bool = False  # it may hold typed commands, and its receipt does not go through the results
    has_new_games: bool = False  # their ids are not looked up, so one that is taken raises IdTaken
    known_players: Mapping[str, int] = field(default_factory=dict)  # its `check` vouches for these numbers
    levels: bool = False  # whether to work out `changes` in pools with tiers at least, if the results are few

    @property
    def can_be_repeated(self) -> bool:
        """Whether it can be admitted again after a rehearsal."""
        is_short = isinstance(self.events, Sequence) and len(self.events) <= MOST_HELD
        return is_short or self.has_corrections

    @property
    def has_corrections(self) -> bool:
        """Whether it can be told at a glance to have a verdict, a season or a re-rating."""
        sent = self.events if isinstance(self.events, Sequence) else ()
        return any(isinstance(each, dict) and str(each.get("type")) in _CORRECTING for each in sent)


@dataclass
class Admitted:
    appended: int = 0
    duplicates: int = 0
    results: list[SentResult] = field(default_factory=list)
    undoable: list[int] = field(default_factory=list)
    outliers: list[Outlier] = field(default_factory=list)
    corrects: bool = False  # it moves ratings other than by results of its own
    repeats: int | None = None  # the position of a verdict in force that it gave again
    states: tuple[LedgerState, LedgerState] | None = None  # before and after it, if it corrects and that is asked for


class ReadAhead(NamedTuple):
    commands: list[Read]
    is_undated: bool
    lookups: Lookups


def held_if_few(commands: Iterable[Any]) -> Iterable[Any]:
    if isinstance(commands, Sequence):
        return commands
    remaining = iter(commands)
    first = list(islice(remaining, MOST_HELD + 1))
    return first if len(first) <= MOST_HELD else chain(first, remaining)


def read_ahead(batches: Sequence[Batch], names: Names, current: BatchState) -> dict[int, ReadAhead]:
    """The short batches of one commit share their queries, as if they were one chunk. The key is a batch's index."""
    sizes = [len(batch.events) if isinstance(batch.events, list) else CHUNK for batch in batches]
    if len(batches) == 1 or sum(sizes) >= CHUNK:
        return {}
    clock, lookups = Clock(now(), current.state.zone), Lookups(names, {no_pool_key(batch.pools) for batch in batches})
    ahead = {}
    for index, batch in enumerate(batches):
        try:
            commands = [read_command(sent, clock) for sent in batch.events]
        except Refused:  # it and the rest are read in their turn
            break
        is_undated = any(getattr(command, "undated", False) for command in commands)
        ahead[index] = ReadAhead(_in_runs(commands), is_undated, lookups)
    lookups.fetch(list(chain.from_iterable(each.commands for each in ahead.values())), current)
    return ahead


def read_chunk(chunk: list[Any], first_line: int, clock: Clock, batch: Batch) -> list[Read]:
    commands, problems = [], list[Problem]()
    for line, sent in enumerate(chunk, first_line):
        try:
            is_read = batch.is_import and isinstance(sent, events.Event | Games)
            commands.append(sent if is_read else read_command(sent, clock))
        except Refused as refusal:
            problems += (replace(problem, line=line) for problem in refusal.problems)
            if len(problems) >= MAX_PROBLEMS:
                break
    if problems:
        raise Refused(*problems)
    return _in_runs(commands)


def chunks_of(commands: Iterable[Any]) -> Iterator[list[Any]]:
    """An import's games come in runs already, and each is a chunk."""
    for are_runs, own in groupby(commands, lambda sent: type(sent) is Games):
        if are_runs:
            yield from ([games] for games in own)
        else:
            while chunk := list(islice(own, CHUNK)):
                yield chunk


def _in_runs(commands: list[Any]) -> list[Read]:
    """With the games of one pool that follow one another as one command."""
    runs: list[Read] = []
    for pool, own in groupby(commands, lambda sent: sent.pool if type(sent) is events.Game else None):
        alike = list(own)
        runs += alike if pool is None else [Games.of(alike)]
    return runs
