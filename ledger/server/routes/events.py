"""Posting events."""

from dataclasses import dataclass, fields
from typing import Any

from fastapi import HTTPException, Request, Response
from fastapi.routing import APIRoute
from pydantic import BaseModel, Field

from ledger.admission.outliers import Outlier
from ledger.audience import receipt_for
from ledger.corrections.consequences import Consequence
from ledger.corrections.correction import Correction, Move
from ledger.server import event_permissions, limits, openapi
from ledger.server.auth import Caller, caller_of, needs, new_router
from ledger.server.bodies import body_of, declared_size, json_in
from ledger.server.problems import answer
from ledger.server.write_queues import Requester, Revoked, Write
from ledger.writer import Batch, Receipt
from projections.errors import Refused
from projections.views.changes import Change, Unrated

router = new_router("Events")


@dataclass(slots=True)
class CorrectionCounts:
    """Of the whole correction, however few of its rows are shown."""

    moved: int
    gained: int
    lost: int
    reranked: int
    duplicate: bool  # the same verdict was in force already
    consequences: list[Consequence]  # all that it does besides moving ratings; for admins alone
    subject: str  # what was decided, in words; for admins alone
    lost_a_point: int  # the players whom it costs a point or more


@dataclass
class Acknowledgement:
    appended: int
    duplicates: int
    position: int
    dry_run: bool
    changes: list[Change | Move]
    correction: CorrectionCounts | None
    unrated: list[Unrated]  # the games that are stored, but rate nobody, and why
    outliers: list[Outlier]  # the results that are dated over a year from the rest of their pool
    undoable: list[int]  # the positions of its events that an `undo` takes


class _Options(BaseModel):
    """Read only when there is a query. FastAPI's own reading would take a tenth of every append's time."""

    dry_run: bool = Field(default=False, description="Answer as usual, and store nothing.")
    limit: int = Field(
        default=limits.DEFAULT_PAGE,
        ge=0,
        le=limits.PAGE,
        description="The most rows of a correction, the largest move first.",
    )


_NO_OPTIONS = _Options()
_PARAMETERS = [
    {"name": name, "in": "query", "description": schema["description"], "schema": schema}
    for name, schema in _Options.model_json_schema()["properties"].items()
]


@router.post("/v1/events", **needs("scorer", Acknowledgement, requestBody=openapi.EVENTS_BODY, parameters=_PARAMETERS))
async def append(request: Request) -> Response:
    """Stores one event or an array, all or nothing, and answers with the new ratings once they are durable.

    A scorer may send game. A service may also send tally, tournament, guest_left and name, and whichever of adjustment,
    opening and void its key was allowed. Neither may send `replaces`. A retry gets its changes again.
    """
    caller = caller_of(request)
    key = caller.key
    room = caller.service.waiting_room
    assert key
    options = _Options.model_validate(dict(request.query_params)) if request.scope["query_string"] else _NO_OPTIONS
    requester = Requester(key.name, options.dry_run)
    room.check(requester, declared_size(request))
    body = await body_of(request)
    with room.place(requester, len(body)):
        events = _events_in(body)
        await event_permissions.check_events(caller.service, key, events)
        batch = Batch(events, key.name, changes=True, limit=options.limit, pools=key.pools)
        try:
            receipt = await (_dry_run(caller, batch) if options.dry_run else _store(caller, batch, len(events)))
        except Refused as refusal:
            raise event_permissions.within_pools(refusal, key) from None
    return answer(_acknowledgement(receipt_for(key.role, receipt), options.dry_run))


APPEND = next(route for route in router.routes if isinstance(route, APIRoute) and route.endpoint is append)


async def _store(caller: Caller, batch: Batch, events: int) -> Receipt:
    assert caller.secret
    try:
        return await caller.service.writer.submit(Write(batch, events, caller.secret))
    except Revoked:
        raise caller.turned_away() from None


async def _dry_run(caller: Caller, batch: Batch) -> Receipt:
    """On a lane of its own, since it may replay a whole pool, and real writes must not queue behind that."""
    await caller.identify()  # the writer, which checks the key of a real write, never sees this one
    return await caller.run("dry_run", lambda: caller.service.ledger.writer.append_batch(batch, dry_run=True))


def _events_in(body: bytes) -> list[Any]:
    parsed = json_in(body)
    events = parsed if isinstance(parsed, list) else [parsed]
    if len(events) > limits.EVENTS:
        raise HTTPException(413, f"a batch may have at most {limits.EVENTS:,} events, and this has {len(events):,}")
    return events


def _acknowledgement(receipt: Receipt, dry_run: bool) -> Acknowledgement:
    correction = receipt.correction
    return Acknowledgement(
        appended=receipt.appended,
        duplicates=receipt.duplicates,
        position=receipt.position,
        dry_run=dry_run,
        changes=[*receipt.changes, *(correction.rows if correction else ())],
        correction=_counts_of(correction) if correction else None,
        unrated=receipt.unrated,
        outliers=receipt.outliers,
        undoable=receipt.undoable,
    )


def _counts_of(correction: Correction) -> CorrectionCounts:
    return CorrectionCounts(*(getattr(correction, field.name) for field in fields(CorrectionCounts)))
