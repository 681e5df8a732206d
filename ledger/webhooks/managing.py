"""Adding, listing, testing and removing webhooks. No route does this, so no key can aim a server at an address."""

import re
import secrets
from base64 import b64encode
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from itertools import count
from urllib.parse import urlsplit

import orjson

from ledger.admission.commands import refuse
from ledger.admission.text import id_for
from ledger.arguments import pool_names
from ledger.corrections.entries import CorrectionCause, verdicts_after
from ledger.queries.fair_play.corrections import CorrectionRow
from ledger.store.batch_writer import now
from ledger.store.recorder import Recorder
from ledger.store.webhooks import StoredWebhook, WebhookRecorder
from ledger.writer import Writer
from projections.days import datetime_of
from projections.errors import LedgerError, NotFound, Unavailable, suggest
from projections.state.ledger_state import LedgerState
from projections.views.snapshot import PlayerId

MOST_WEBHOOKS = 100
_LONGEST_URL = 2_000


@dataclass(frozen=True, slots=True)
class NewWebhook:
    name: str
    secret: str = field(repr=False)
    position: int  # it gets the corrections after this one


@dataclass(frozen=True, slots=True)
class Webhook:
    name: str
    url: str
    pools: list[str]  # empty for all
    created: datetime
    position: int  # every correction up to here has been delivered
    behind: int  # the verdicts, of any pool, that it has yet to pass
    waiting_since: datetime | None  # when the oldest of those was recorded
    failures: int  # since the last delivery
    error: str | None  # of the last failure


def add(
    writer: Writer, url: str, *, name: str | None = None, pools: Sequence[str] = (), after: int | None = None
) -> NewWebhook:
    """From now on, a server that runs on this ledger posts its `corrections` to the URL.

    `after` is a position from which to start instead, and `pools` leaves the others out. The answer has the `secret`
    that signs the messages, which is not shown again.
    """
    _check_url(url)
    pools = pool_names(pools)
    with writer.beside_the_log() as transaction:
        state = transaction.lagging_state
        for pool in pools:
            state.recorded_pool(pool)
        if after is not None and not 0 <= after <= state.position:
            refuse("after", f"must be from 0 to {state.position}, the end of the log")
        recorder = WebhookRecorder(transaction.session)
        webhook = StoredWebhook(
            id=secrets.token_hex(8),
            name=_free_name(name, [each.name for each in recorder.all()]),
            url=url,
            secret=f"whsec_{b64encode(secrets.token_bytes(32)).decode()}",
            pools_json=orjson.dumps(pools).decode(),
            created=now(),
            position=state.position if after is None else after,
        )
        recorder.add(webhook)
    return NewWebhook(webhook.name, webhook.secret, webhook.position)


def _check_url(url: str) -> None:
    """No refusal repeats it, since it may hold a token."""
    if not re.fullmatch(f"[!-~]{{1,{_LONGEST_URL}}}", url):
        refuse("url", f"must be 1 to {_LONGEST_URL:,} characters of ASCII, with no spaces; percent-encode any others")
    try:
        parts = urlsplit(url)
        is_sound = parts.scheme in ("http", "https") and (parts.hostname or "").encode("idna") and parts.port != 0
    except ValueError:
        is_sound = False
    if not is_sound:
        refuse("url", "must be http:// or https:// and a host, such as https://game.example/hooks/ratings")
    if "@" in parts.netloc:
        refuse("url", "cannot have a user or a password; the signature shows that a message is from the ledger")


def _free_name(name: str | None, taken: list[str]) -> str:
    if len(taken) >= MOST_WEBHOOKS:
        raise LedgerError(f"a ledger has at most {MOST_WEBHOOKS} webhooks; remove one first")
    if name is None:
        return next(free for number in count(1) if (free := f"webhook-{number}") not in taken)
    if (name := id_for("name", name)) in taken:
        refuse("name", f"there is a webhook named {name!r} already")
    return name


def listed(writer: Writer) -> list[Webhook]:
    """The webhooks, oldest first and without their secrets, and how far behind each is."""
    session = writer.database.session()
    stored = WebhookRecorder(session).all()
    return [status_of(webhook, writer.current(), Recorder(session)) for webhook in stored]


def status_of(webhook: StoredWebhook, state: LedgerState, log: Recorder) -> Webhook:
    waiting = list(verdicts_after(state, webhook.position))
    oldest = log.head_at(waiting[0].position) if waiting else None
    return Webhook(
        name=webhook.name,
        url=webhook.url,
        pools=webhook.pools,
        created=datetime_of(webhook.created, UTC),
        position=webhook.position,
        behind=len(waiting),
        waiting_since=datetime_of(oldest.recorded, UTC) if oldest else None,
        failures=webhook.failures,
        error=webhook.error,
    )


def send_sample(writer: Writer, name: str) -> int:
    """Posts one made-up row, whose position is 0, from this process. Returns the status, or raises on a failure."""
    from ledger.webhooks.posting import Message, Post

    webhook = _named(writer, name)
    pool = [*webhook.pools, *writer.current().pools, "sample"][0]
    row = CorrectionRow(
        0, CorrectionCause("ban", "cheating"), PlayerId("sample-player"), pool, None, 1484.0, 1500.0, True
    )
    return Post(webhook, Message(f"test_{secrets.token_hex(16)}", datetime.now(UTC), {"rows": [row]})).send()


def wait_for(writer: Writer, name: str, *, timeout: float = 60) -> None:
    """Waits until a server has delivered every correction that is recorded by now. Raises Unavailable if none has."""
    webhook = _named(writer, name)
    last = max((verdict.position for verdict in verdicts_after(writer.current(), webhook.position)), default=None)
    try:
        WebhookRecorder(writer.database.session()).wait(webhook.id, last, timeout)
    except TimeoutError:
        cause = _named(writer, name).error or "is a server running?"
        raise Unavailable(f"the webhook {name!r} is still behind after {timeout:g} s: {cause}") from None


def remove(writer: Writer, name: str) -> None:
    """What it has not delivered is dropped. A message that is on its way may still arrive."""
    WebhookRecorder(writer.database.session()).remove(_named(writer, name).id)


def _named(writer: Writer, name: str) -> StoredWebhook:
    webhooks = {webhook.name: webhook for webhook in WebhookRecorder(writer.database.session()).all()}
    if (name := id_for("name", name)) not in webhooks:
        raise NotFound(f"there is no webhook named {name!r}{suggest(name, webhooks)}")
    return webhooks[name]
