"""For admins and monitors: verdicts, the audit, health and metrics."""

from dataclasses import dataclass
from typing import Annotated, Literal

from fastapi import Path, Query, Request, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest

from ledger.application import Ledger
from ledger.custody import Audit
from ledger.reads.imports import ImportRow
from ledger.server import limits
from ledger.server.auth import caller_of, needs, new_router
from ledger.server.lanes import SIZES, lane_for
from ledger.server.problems import answer
from ledger.server.routes.parameters import Limit, Offset, OnlyPool, Player, When
from ledger.server.service import service_of
from projections.errors import Unavailable
from projections.views.correction import Correction
from projections.views.struck import StruckGames
from projections.views.verdicts import VerdictRow

router = new_router("Oversight")


@dataclass(slots=True)
class Verdicts:
    position: int
    total: int
    rows: list[VerdictRow]


@dataclass(slots=True)
class ImportsPage:
    position: int
    total: int
    rows: list[ImportRow]


@dataclass(slots=True)
class Health:
    status: Literal["ok"]


@router.get("/v1/verdicts", **needs("admin", Verdicts))
async def verdicts(request: Request, when: When, limit: Limit = limits.DEFAULT_PAGE, offset: Offset = 0) -> Response:
    """Bans, voids, merges and replacements, oldest first, and whether each is in force."""
    found = await caller_of(request).read(lane_for(when), lambda ledger: ledger.verdicts(**when))
    return answer(Verdicts(found.position, len(found.rows), found.rows[offset : offset + limit]))


@router.get("/v1/verdicts/{position}", **needs("admin", Correction))
async def verdict(
    request: Request, position: Annotated[int, Path(ge=1, le=2**31)], limit: Limit = limits.DEFAULT_PAGE
) -> Response:
    """What a past verdict, undo, season or re-rating did, and whom it moved. One batch's verdicts count as one."""
    return answer(await caller_of(request).read("desk", lambda ledger: ledger.verdict(position, limit=limit)))


@router.get("/v1/imports", **needs("admin", ImportsPage))
async def imports(
    request: Request, when: When, pool: str | None = None, limit: Limit = limits.DEFAULT_PAGE, offset: Offset = 0
) -> Response:
    """Imported files, oldest first, and whether each stands. A `void` with its position as `batch` takes one back."""
    found = await caller_of(request).read(lane_for(when), lambda ledger: ledger.imports(pool, **when))
    return answer(ImportsPage(found.position, len(found.rows), found.rows[offset : offset + limit]))


@router.get("/v1/players/{id}/struck", **needs("admin", StruckGames))
async def struck_games(
    request: Request,
    player: Player,
    when: When,
    opponent: Annotated[str | None, Query(description="Only against this opponent.", examples=["bo"])] = None,
    pool: OnlyPool = None,
    limit: Limit = limits.DEFAULT_PAGE,
    offset: Offset = 0,
) -> Response:
    """The games that verdicts keep out of a player's history, and the record in them against each opponent."""

    def read(ledger: Ledger) -> StruckGames:
        return ledger.struck_games(player, opponent, pool=pool, limit=limit, offset=offset, **when)

    return answer(await caller_of(request).read("desk", read))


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
    for lane in SIZES:
        own.waiting.labels(lane).set(service.lanes.calls(lane))
    return Response(generate_latest(own.registry), media_type=CONTENT_TYPE_PLAIN_0_0_4)
