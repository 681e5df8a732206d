"""Only an admin may see or try an id that an import generated.

Such an id is a hash of the players' names and the result, so it would confirm a guess at a name that has been erased.
Everyone else knows the event as `@` and its position, like one that was sent with no id.
"""

from collections.abc import Collection
from typing import Any

from msgspec.structs import replace

from ledger.store.names import Names
from ledger.store.recorder import END, LogRow, Recorder
from projections.events.generated_ids import is_generated
from projections.views.snapshot import Snapshot, Stamp


def names_without_generated_ids(snapshot: Snapshot) -> Names:
    assert isinstance(snapshot.labels, Names)
    names = Names(snapshot.labels.session)
    names.log = _MaskedLog(names.session)
    return names


class _MaskedLog(Recorder):
    """It gives out no generated id, and finds nothing by one."""

    def with_ids(self, pool: str, ids: Collection[str]) -> list[LogRow]:
        return super().with_ids(pool, _without_generated(ids))

    def positions_of(self, pool: str, ids: Collection[str]) -> list[int]:
        return super().positions_of(pool, _without_generated(ids))

    def at_positions(self, positions: Collection[int]) -> list[LogRow]:
        return [replace(row, id=_shown(row.id, row.position)) for row in super().at_positions(positions)]

    def rows(self, after: int = 0, last: int = END, **filters: Any) -> list[LogRow]:
        rows = [] if is_generated(filters.get("id")) else super().rows(after, last, **filters)
        return [replace(row, id=_shown(row.id, row.position)) for row in rows]

    def stamps(self, positions: Collection[int]) -> dict[int, Stamp]:
        stamps = super().stamps(positions)
        return {position: stamp._replace(id=_shown(stamp.id, position)) for position, stamp in stamps.items()}


def _shown(id: str | None, position: int) -> str | None:
    return f"@{position}" if is_generated(id) else id


def _without_generated(ids: Collection[str]) -> list[str]:
    return [id for id in ids if not is_generated(id)]
