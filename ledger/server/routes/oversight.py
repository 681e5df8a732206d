"""About the service itself: its rating systems, the audit, health and metrics."""

from dataclasses import dataclass
from typing import Annotated, Literal

from fastapi import Query, Request, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest

from ledger.application import Ledger
from ledger.custody import Audit
from ledger.queries.boards.pools import SystemInfo
from ledger.server.auth import caller_of, needs, new_router
from ledger.server.lanes import SIZES
from ledger.server.problems import answer
from ledger.server.service import service_of
from projections.errors import Unavailable

router = new_router("Oversight")


@dataclass(slots=True)
class Systems:
    rows: list[SystemInfo]


@dataclass(slots=True)
class Health:
    status: Literal["ok"]


@router.get("/v1/systems", **needs("reader", Systems))
async def systems() -> Response:
    """The rating systems, with their parameters and defaults."""
    return answer(Systems(Ledger.systems()))


@router.get("/v1/audit", **needs("admin", Audit))
async def audit(
    request: Request,
    expect: Annotated[str | None, Query(description="POSITION:HASH, the `head` of an earlier audit.")] = None,
) -> Response:
    """Proves the log and this server's ratings. It reads the whole log. A failed audit is 200, with `ok` false."""
    return answer(await caller_of(request).read("audit", lambda ledger: ledger.audit(expect)))


@router.get("/healthz", **needs("none", Health))
async def health(request: Request) -> Response:
    """200 while the database answers and its log can be read. It reports the latest check, and so never waits."""
    watch = service_of(request).log_watch
    if not watch.database_up:
        raise Unavailable("the database does not answer")
    if not watch.can_read_log:
        raise Unavailable("this server cannot use its ledger; its log has the cause")
    return answer(Health("ok"))


@router.get("/metrics", response_class=PlainTextResponse, **needs("reader"))
async def metrics(request: Request) -> Response:
    """In Prometheus's text format."""
    service = service_of(request)
    own = service.metrics
    own.position.set(service.log_watch.position)
    own.waiting.labels("write").set(service.writer.unanswered)
    own.waiting.labels("news").set(len(service.log_watch.waiters))
    own.set_webhooks(service.webhook_sender.webhooks)
    for lane in SIZES:
        own.waiting.labels(lane).set(service.lanes.calls(lane))
    return Response(generate_latest(own.registry), media_type=CONTENT_TYPE_PLAIN_0_0_4)
