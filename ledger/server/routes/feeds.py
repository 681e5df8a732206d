"""The feeds: the log, the standings that have changed, and the corrections. Each page links to the next, for ever."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Any, TypeVar
from urllib.parse import urlencode

from fastapi import Query, Request, Response

from ledger.application import Ledger
from ledger.queries.boards.changes import FeedRow, SeasonNews
from ledger.queries.fair_play.corrections import CorrectionRow
from ledger.server import limits
from ledger.server.auth import Caller, caller_of, needs, new_router
from ledger.server.connection import while_connected
from ledger.server.problems import answer
from ledger.server.routes.parameters import Offset, Position
from projections.events.fields import MAX_POSITION

router = new_router("Feeds")
After = Annotated[int, Query(ge=0, le=MAX_POSITION, description="The position that the caller has reached.")]
PageSize = Annotated[int, Query(ge=1, le=limits.PAGE, description="The most rows.")]
Wait = Annotated[
    float, Query(ge=0, le=limits.WAIT_SECONDS, description="With nothing new, wait this many seconds for news.")
]


@dataclass(slots=True)
class EventsPage:
    position: int  # the last event of this page
    end: int  # of the log
    more: bool
    next: str
    rows: list[dict[str, Any]]


@dataclass(slots=True)
class ChangesPage:
    as_of: datetime | None
    after: int
    position: int
    total: int
    more: bool
    next: str
    rows: list[FeedRow]
    seasons: list[SeasonNews]  # for each pool that is now in another season
    left_out: list[str]  # the pools whose plug-in is missing or has changed


@dataclass(slots=True)
class CorrectionsPage:
    position: int  # every correction up to here has been given in full
    more: bool
    next: str
    rows: list[CorrectionRow]
    left_out: list[str]  # pools that were then rated by a plug-in which they have left


Page = TypeVar("Page", EventsPage, ChangesPage, CorrectionsPage)


@router.get("/v1/events", **needs("admin", EventsPage))
async def log(request: Request, after: After = 0, limit: PageSize = limits.DEFAULT_PAGE, wait: Wait = 0) -> Response:
    """The log in order of position, with names and times spelt out. Follow `next`."""

    def read(ledger: Ledger) -> EventsPage:
        page = ledger.log(after=after, limit=limit)
        last = page.rows[-1]["position"] if page.rows else after
        link = _link(request, after=last, limit=limit, wait=wait)
        return EventsPage(last, page.position, last < page.position, link, page.rows)

    return answer(await _with_news(caller_of(request), read, wait))


@router.get("/v1/changes", **needs("reader", ChangesPage))
async def changes(
    request: Request,
    after: After = 0,
    limit: PageSize = limits.DEFAULT_PAGE,
    wait: Wait = 0,
    position: Position = None,
    offset: Offset = 0,
    total: Annotated[int | None, Query(ge=0, description="As on the first page. `next` fills it in.")] = None,
) -> Response:
    """The standings that differ from those at position `after`, whatever moved them. Follow `next`."""

    def read(ledger: Ledger) -> ChangesPage:
        start = offset
        feed = ledger.changes(after, position=position, limit=limit, offset=offset)
        if total not in (None, feed.total):  # an erasure since the first page took rows away, and shifted the rest
            start = 0
            feed = ledger.changes(after, position=position, limit=limit)
        if more := start + limit < feed.total:
            place = {"after": after, "position": feed.position, "offset": start + limit, "total": feed.total}
        else:
            place = {"after": feed.position}
        link = _link(request, **place, limit=limit, wait=wait)
        return ChangesPage(
            feed.as_of, after, feed.position, feed.total, more, link, feed.rows, feed.seasons, feed.left_out
        )

    return answer(await _with_news(caller_of(request), read, 0 if position or offset else wait))


@router.get("/v1/corrections", **needs("reader", CorrectionsPage))
async def corrections(
    request: Request,
    after: After = 0,
    limit: PageSize = limits.DEFAULT_PAGE,
    wait: Wait = 0,
    pool: Annotated[str | None, Query(description="Only this pool.")] = None,
    offset: Offset = 0,
) -> Response:
    """Whose rating each verdict, replacement, undo and re-rating moved. It never names the accused. Follow `next`."""

    def read(ledger: Ledger) -> CorrectionsPage:
        page = ledger.corrections(after, pool=pool, limit=limit, offset=offset)
        link = _link(request, after=page.position, offset=page.offset, pool=pool, limit=limit, wait=wait)
        return CorrectionsPage(page.position, page.more, link, page.rows, page.left_out)

    return answer(await _with_news(caller_of(request), read, wait))


async def _with_news(caller: Caller, read: Callable[[Ledger], Page], wait: float) -> Page:
    deadline = time.monotonic() + wait
    log_watch = caller.service.log_watch
    while True:
        page = await caller.read("feed", read)
        has_news = page.rows or page.more or getattr(page, "seasons", None)
        if has_news or log_watch.stopping or (left := deadline - time.monotonic()) <= 0:
            return page
        async with while_connected(caller.request):
            await log_watch.wait(caller.key, page.position, left)
        await caller.identify()  # the key may have been revoked in the meantime


def _link(request: Request, **query: float | str | None) -> str:
    given = {name: value for name, value in query.items() if value or name == "after"}
    given |= {name: f"{value:.10g}" for name, value in given.items() if isinstance(value, float)}
    return f"{caller_of(request).service.prefix}{request.scope['path']}?{urlencode(given)}"
