"""Giving a verdict: the form, a preview, the confirmation, and what it did. An undo is a verdict too."""

from hashlib import sha256
from typing import Any

import orjson
from starlette.responses import Response

from ledger.application import Ledger
from ledger.server.console.pages import page
from ledger.server.console.visit import Visit
from ledger.writer import Batch
from projections.errors import NotFound, Problem, Refused
from projections.views.correction import Correction

ROWS = 50
_FIELDS = {
    "ban": ("player", "reason", "since", "keep_wins"),
    "unban": ("player",),
    "void": ("pool", "target", "batch"),
    "unvoid": ("pool", "target", "batch"),
    "merge": ("player", "into"),
    "unmerge": ("player",),
}


def _kind(visit: Visit) -> str:
    if (kind := visit.get("type") or "ban") not in _FIELDS:
        raise Refused(Problem(f"must be one of {', '.join(_FIELDS)}", "type"))
    return kind


def _event(visit: Visit) -> dict[str, Any]:
    typed = {"batch": visit.number("batch"), "keep_wins": bool(visit.get("keep_wins"))}
    fields = {name: typed.get(name, visit.get(name)) for name in (*_FIELDS[_kind(visit)], "note")}
    return {"type": _kind(visit)} | {name: value for name, value in fields.items() if value}


async def form(visit: Visit, refusal: Refused | None = None) -> Response:
    pools = await visit.run(lambda ledger: ledger.pools(), "read")
    problems = refusal.problems if refusal else ()
    return visit.render("desk/form", 422 if refusal else 200, kind=_kind(visit), pools=pools, problems=problems)


async def preview(visit: Visit) -> Response:
    event = _event(visit)

    def rehearse(ledger: Ledger) -> tuple[Correction, str]:
        # The same verdict, previewed twice with no other in between, gets one id, and so is stored once.
        id = f"desk-{sha256(orjson.dumps([event, len(ledger.verdicts().rows)])).hexdigest()[:20]}"
        (outcome,) = ledger.append_each([Batch([event], changes=True, limit=ROWS)], dry_run=True)
        if isinstance(outcome, Refused):
            raise outcome
        assert outcome.correction
        return outcome.correction, id

    try:
        correction, id = await visit.run(rehearse, "desk")
    except Refused as refusal:
        return await form(visit, refusal)
    return visit.render("desk/preview", event=event, id=id, correction=correction)


async def confirm(visit: Visit) -> Response:
    event, by = _event(visit) | {"id": visit.need("id")}, visit.key.name if visit.key else None

    def record(ledger: Ledger) -> tuple[int, int]:
        receipt = ledger.append(event, by=by)
        return receipt.appended, next(row.position for row in ledger.verdicts().rows if row.id == event["id"])

    try:
        appended, position = await visit.run(record, "desk")
    except Refused as refusal:
        return await form(visit, refusal)
    return visit.redirect(visit.url("/desk/verdict", at=position, stored="now" if appended else "before"))


async def verdict(visit: Visit) -> Response:
    position = visit.number("at")
    docket = await visit.run(lambda ledger: ledger.verdicts(), "read")
    if (row := next((row for row in docket.rows if row.position == position), None)) is None:
        raise NotFound("there is no verdict at that position")
    correction = await visit.run(lambda ledger: ledger.verdict(row.position, limit=ROWS), "desk")
    return visit.render("desk/verdict", verdict=row, correction=correction)


async def docket(visit: Visit) -> Response:
    rows = (await visit.run(lambda ledger: ledger.verdicts(), "read")).rows[::-1]
    return visit.render("desk/verdicts", rows=rows, offset=visit.offset(ROWS), size=ROWS)


ROUTES = [
    page("/desk/new", form, "admin"),
    page("/desk/new", form, "admin", "POST"),  # back from a preview, with the note kept out of the address
    page("/desk/preview", preview, "admin", "POST"),
    page("/desk/confirm", confirm, "admin", "POST"),
    page("/desk/verdict", verdict, "admin"),
    page("/desk/verdicts", docket, "admin"),
]
