"""Reading what one game did."""

from dataclasses import dataclass
from datetime import datetime

from ledger.admission.text import id_for
from ledger.arguments import pool_name
from ledger.queries.question import question
from ledger.snapshots import Snapshots, names_in
from ledger.store.mapper import event_of
from projections import events
from projections.errors import NotFound
from projections.recorded.timeline import Turn
from projections.views.changes import Change, SentResult, changes_by, unrated_among


@dataclass(slots=True)
class GameChanges:
    id: str
    pool: str
    at: datetime
    rows: list[Change]
    unrated: str | None  # why it rates nobody


@question("reader")
def game_changes(snapshots: Snapshots, id: str, *, pool: str | None = None) -> GameChanges:
    """Who gained what by this game, with all that is known now."""
    with snapshots.take() as snapshot:
        found = snapshot.state.pool(pool_name(pool))
        row = names_in(snapshot).log.with_id(found.key, id_for("id", id))
        if not row or row.position > snapshot.state.position or not isinstance(game := event_of(row), events.Game):
            raise NotFound(f"there is no game {id!r} in {found.name!r}")
        sent = [SentResult(found.key, id, Turn(game.at, game.order or row.position, row.position))]
        rows = changes_by(snapshot, sent).get(row.position, [])
        unrated = None if rows else unrated_among(snapshot.state, sent).get(row.position)
        return GameChanges(id, found.name, snapshot.time(game.at), rows, unrated.reason if unrated else None)
