"""The list of imports."""

from dataclasses import dataclass
from datetime import datetime
from typing import Unpack

from ledger.queries.parameters import OnlyPool
from ledger.queries.question import question
from ledger.snapshots import AsOf, Snapshots, names_in
from projections import events
from projections.days import datetime_of


@dataclass(slots=True)
class ImportRow:
    position: int
    recorded: datetime
    by: str
    pool: str
    source: str | None  # its name, unless that was erased
    digest: str
    first: datetime | None  # the file's first result
    last: datetime | None
    added: int  # games or openings
    replaced: int
    voided: int
    restored: int
    stands: bool
    take_back: str | None  # the command, while it stands. Files that were imported together go back together


@dataclass(slots=True)
class Imports:
    position: int
    total: int
    rows: list[ImportRow]


@question("admin", route="/v1/imports", command="imports")
def imports(snapshots: Snapshots, pool: OnlyPool = None, **when: Unpack[AsOf]) -> Imports:
    """What each imported file did, oldest first, and whether that stands.

    A `void` with its position as `batch` takes one back.
    """
    with snapshots.take(**when) as snapshot:
        state = snapshot.state
        pools = [state.pool(pool)] if pool else [*state.pools.values(), *state.undone_pools.values()]
        keys = {each.key for each in pools}
        found = [each for each in state.decisions.all if isinstance(each, events.Import) and each.pool in keys]
        names = {row.position: row.name for row in names_in(snapshot).labels_at([each.position for each in found])}

    def row_of(event: events.Import) -> ImportRow:
        stands = event.position not in state.decisions.taken_back and event.pool not in state.undone_pools
        return ImportRow(
            position=event.position,
            recorded=datetime_of(event.recorded, state.zone),
            by=event.by,
            pool=events.pool_name(event.pool),
            source=names.get(event.position),
            digest=event.digest,
            first=None if event.since is None else datetime_of(event.since, state.zone),
            last=None if event.until is None else datetime_of(event.until, state.zone),
            added=event.added,
            replaced=event.replaced,
            voided=event.voided,
            restored=event.restored,
            stands=stands,
            take_back=f"rating-ledger void --batch {event.position}" if stands else None,
        )

    return Imports(state.position, len(found), [row_of(event) for event in found])
