"""What an append answers."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from ledger.admission.admitted import MOST_LISTED, Admitted
from ledger.admission.batch import Batch
from ledger.admission.outliers import Outlier
from ledger.corrections.correction import Correction, correction
from ledger.store.database import Database
from ledger.store.names import Names
from ledger.store.transaction import Transaction
from projections import events
from projections.errors import Refused
from projections.state.ledger_state import LedgerState
from projections.views.changes import (
    Change,
    SentResult,
    Unrated,
    changes_by,
    unrated_among,
    unrated_in_runs,
    with_leavers,
)
from projections.views.snapshot import Labels, Snapshot, Stamp


@dataclass(slots=True)
class Receipt:
    appended: int
    duplicates: int
    position: int  # the end of the log; after a dry run, as it remains
    changes: list[Change] = field(default_factory=list)
    correction: Correction | None = None  # of a batch with a verdict, season, re-rating, replacement or late tally
    unrated: list[Unrated] = field(default_factory=list)  # the batch's games that are stored, but rate nobody
    outliers: list[Outlier] = field(default_factory=list)  # its results that are dated far from all others
    undoable: list[int] = field(default_factory=list)  # the positions of its events that `undo` takes


def receipts_for(
    batches: Sequence[Batch],
    outcomes: Sequence[Admitted | Refused],
    state: Callable[[], LedgerState],
    labels: Labels,
    position: int,
    *,
    dry_run: bool,
) -> list[Receipt | Refused]:
    """The batches of one commit share one new state and one replay."""
    admitted = [(batch, each) for batch, each in zip(batches, outcomes, strict=True) if isinstance(each, Admitted)]
    sent = [result for _, each in admitted for result in each.results]
    changes, unrated = {}, {}
    if sent:
        snapshot = Snapshot(state(), labels)
        changes = changes_by(snapshot, [result for pair in admitted for result in _to_rate(*pair, snapshot.state)])
        unrated = unrated_among(snapshot.state, [result for result in sent if result.turn.position not in changes])

    def receipt(batch: Batch, own: Admitted) -> Receipt:
        made = Receipt(own.appended, own.duplicates, position, outliers=own.outliers)
        made.undoable = [] if dry_run else own.undoable
        for result in own.results:
            made.changes += changes.get(result.turn.position, ()) if batch.changes or batch.notable_changes else ()
            made.unrated += [unrated[result.turn.position]] if result.turn.position in unrated else ()
        if own.runs:
            made.unrated += unrated_in_runs(state(), own.runs)
        if own.states:
            made.correction = correction(
                *own.states, labels, dry_run=dry_run, limit=batch.limit, among=batch.moves, only_pools=batch.pools
            )
        elif own.repeats and batch.changes:
            made.correction = Correction(
                own.repeats, dry_run, 0, 0, 0, 0, [], [], duplicate=True, positions=[own.repeats]
            )
        return made

    return [
        each if isinstance(each, Refused) else receipt(batch, each)
        for batch, each in zip(batches, outcomes, strict=True)
    ]


def _to_rate(batch: Batch, own: Admitted, state: LedgerState) -> list[SentResult]:
    """The results whose `changes` the caller wants."""
    if batch.changes:
        return own.results
    if not batch.notable_changes or own.runs or len(own.results) > MOST_LISTED:
        return []
    tiered = {pool.key for pool in state.pools.values() if pool.rulebook.has_tiers}
    unusual = with_leavers(state, own.results)
    return [result for result in own.results if result.pool in tiered or result.turn.position in unusual]


class DryRunNames:
    """The Labels of a dry run, which outlive its transaction, so that its replay need not hold the write lock."""

    def __init__(self, database: Database, transaction: Transaction, newcomers: range) -> None:
        self._database = database
        self._names = transaction.names.names(newcomers)

    def names(self, players: Iterable[int]) -> Mapping[int, str]:
        old = [player for player in players if player not in self._names]
        return self._names | (Names(self._database.session()).names(old) if old else {})

    def display_names(self, players: Iterable[int]) -> Mapping[int, str]:
        return Names(self._database.session()).display_names(players) if self._database.exists() else {}

    def bearers(self, names: Collection[str]) -> Mapping[str, Mapping[int, str]]:
        return Names(self._database.session()).bearers(names) if names else {}

    def stamps(self, positions: Iterable[int]) -> Mapping[int, Stamp]:
        """Only of events that were stored before."""
        return Names(self._database.session()).stamps(positions) if self._database.exists() else {}

    def games(self, positions: Iterable[int]) -> Mapping[int, events.Game]:
        return Names(self._database.session()).games(positions)

    def sources(self, positions: Iterable[int]) -> Mapping[int, str]:
        return Names(self._database.session()).sources(positions)
