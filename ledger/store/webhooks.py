"""The table of webhooks: where each leads, its secret, and how far it has got. It is no part of the log.

A ledger has no such table until it has a webhook. Each update is one statement, so that no append waits for long.
"""

from dataclasses import astuple, dataclass, field

import msgspec
from eventsourcing.persistence import IntegrityError, Tracking, TrackingRecorder
from sqlalchemy import bindparam, delete, select, update

from ledger.store import schema
from ledger.store.errors import Damaged
from ledger.store.inserts import columns_of
from ledger.store.recorder import Recorded
from ledger.store.schema import WEBHOOKS
from ledger.store.session import Session, typed
from ledger.store.statements import PreparedSql

_column = WEBHOOKS.c
_IS_THIS = _column.id == bindparam("webhook")
_ALL = PreparedSql(select(WEBHOOKS).order_by(_column.created))
_ONE = PreparedSql(select(WEBHOOKS).where(_IS_THIS))
_REMOVE = PreparedSql(delete(WEBHOOKS).where(_IS_THIS))
_DELIVERED = update(WEBHOOKS).where(_IS_THIS).values(failures=0, error=bindparam("no_error"))
_PASS = PreparedSql(
    _DELIVERED.where(_column.position < bindparam("reached")).values(position=bindparam("reached"), rows_sent=0)
)
_PASS_ROWS = PreparedSql(
    _DELIVERED.where(_column.position == bindparam("reached"), _column.rows_sent < bindparam("rows")).values(
        rows_sent=bindparam("rows")
    )
)
_FAIL = PreparedSql(update(WEBHOOKS).where(_IS_THIS).values(failures=_column.failures + 1, error=bindparam("cause")))


@dataclass(frozen=True)
class StoredWebhook:
    """A row of the table."""

    id: str  # random, since a name may be used again
    name: str
    url: str = field(repr=False)  # which may hold a token
    secret: str = field(repr=False)
    pools_json: str
    created: Recorded
    position: int  # every correction up to here has been delivered
    rows_sent: int = 0  # and this many rows of the next
    failures: int = 0  # since the last delivery
    error: str | None = None  # of the last failure

    @property
    def pools(self) -> list[str]:
        """Empty for all."""
        try:
            return msgspec.json.decode(self.pools_json, type=list[str])
        except msgspec.DecodeError as error:
            raise Damaged("a webhook's list of pools cannot be read") from error


class WebhookRecorder(TrackingRecorder):
    """To `eventsourcing`, each webhook is a follower of the log, named by the webhook's id. None ever goes back."""

    def __init__(self, session: Session) -> None:
        self._session = session

    def all(self) -> list[StoredWebhook]:
        """Oldest first."""
        return self._selected(_ALL) if self._session.has_table(WEBHOOKS) else []

    def get(self, id: str) -> StoredWebhook | None:
        return next(iter(self._selected(_ONE, webhook=id)), None)

    def add(self, webhook: StoredWebhook) -> None:
        """Inside a write transaction."""
        if not self._session.has_table(WEBHOOKS):
            schema.create(self._session, WEBHOOKS)
        self._session.insert(WEBHOOKS, columns_of([astuple(webhook)]))

    def remove(self, id: str) -> None:
        self._session.run(_REMOVE, webhook=id)

    def max_tracking_id(self, application_name: str) -> int | None:
        webhook = self.get(application_name)
        return webhook.position if webhook else None

    def insert_tracking(self, tracking: Tracking) -> None:
        """Notes that every correction up to a position has been delivered."""
        if self.has_tracking_id(tracking.application_name, tracking.notification_id):
            raise IntegrityError(f"the webhook has passed position {tracking.notification_id} already")
        self._session.run(_PASS, webhook=tracking.application_name, reached=tracking.notification_id, no_error=None)

    def note_rows_sent(self, tracking: Tracking, rows: int) -> None:
        """For the correction that follows the tracked position, if it takes several messages."""
        place = {"webhook": tracking.application_name, "reached": tracking.notification_id}
        self._session.run(_PASS_ROWS, **place, rows=rows, no_error=None)

    def note_failure(self, id: str, cause: str) -> None:
        self._session.run(_FAIL, webhook=id, cause=cause)

    def _selected(self, statement: PreparedSql, **values: object) -> list[StoredWebhook]:
        rows = self._session.run(statement, **values)
        kinds = tuple[str, str, str, str, str, Recorded, int, int, int, str | None]
        return [StoredWebhook(*row) for row in typed(rows, kinds, WEBHOOKS)]
