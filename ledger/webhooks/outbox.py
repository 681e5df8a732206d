"""What a webhook has still to be sent. Nothing is queued: the log is the queue, and a webhook has a place in it."""

from contextlib import suppress
from datetime import UTC
from typing import NamedTuple

from eventsourcing.persistence import IntegrityError, Tracking

from ledger.corrections.entries import entries_after
from ledger.queries.fair_play.corrections import Corrections, corrections
from ledger.snapshots import Snapshots, names_in, only_pools
from ledger.store.webhooks import StoredWebhook, WebhookRecorder
from ledger.webhooks.posting import Message
from projections.days import datetime_of

MOST_ROWS = 1_000


class Due(NamedTuple):
    page: Corrections
    message: Message | None  # None for a correction that has no rows for this webhook


def next_due(snapshots: Snapshots, webhook: StoredWebhook) -> Due | None:
    """A message has rows of one correction alone. So every try has the same rows, whatever is recorded meanwhile."""
    with snapshots.take() as snapshot:
        log = names_in(snapshot).log
        entry = next(entries_after(snapshot.state, log, webhook.position), None)
    if entry is None:
        return None
    visible = snapshots.seen_through(only_pools(webhook.pools)) if webhook.pools else snapshots
    page = corrections(visible, webhook.position, offset=webhook.rows_sent, limit=MOST_ROWS, until=entry.position)
    if not page.rows:
        return Due(page, None)
    recorded = log.stamps([entry.position])[entry.position].recorded
    # With its time, since after a backup is put back, a position may come to mean another correction.
    id = f"msg_{webhook.id}_{recorded}_{entry.position}_{webhook.rows_sent}"
    return Due(page, Message(id, datetime_of(recorded, UTC), {"rows": page.rows}))


def note_delivered(recorder: WebhookRecorder, webhook: StoredWebhook, page: Corrections) -> None:
    """Only after the receiver has answered. So a kill at any moment sends a message again, and never loses one."""
    tracking = Tracking(webhook.id, page.position)
    with suppress(IntegrityError):  # an earlier part of this correction has brought it there
        recorder.insert_tracking(tracking)
    if page.offset:
        recorder.note_rows_sent(tracking, page.offset)
