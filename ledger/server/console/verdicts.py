"""Giving a verdict: the form, a preview, the confirmation, and what it did. An undo is a verdict too."""

from hashlib import sha256
from typing import Any

import orjson
from starlette.responses import Response

from ledger.application import Ledger
from ledger.corrections.correction import Correction
from ledger.queries.fair_play.log_lines import log_lines
from ledger.queries.players.search import Typed, typed_player
from ledger.server.console import cookies, drafts
from ledger.server.console.desk import desk_page
from ledger.server.console.pages import page
from ledger.server.console.visit import LiveVisit
from ledger.writer import Batch
from projections.errors import Problem, Refused

ROWS = 50
_FIELDS = {
    "ban": ("player", "reason", "since", "keep_wins"),
    "unban": ("player", "reason"),
    "void": ("pool", "target", "batch", "with_edits"),
    "unvoid": ("pool", "target", "batch"),
    "merge": ("player", "into"),
    "unmerge": ("player",),
    "undo": ("target",),
}


def _kind(visit: LiveVisit) -> str:
    if (kind := visit.get("type") or "ban") not in _FIELDS:
        raise Refused(Problem(f"must be one of {', '.join(_FIELDS)}", "type"))
    return kind


def _terms(visit: LiveVisit) -> dict[str, str]:
    """The form's fields as they were typed, but for the note."""
    kind = _kind(visit)
    return {"type": kind} | {name: value for name in _FIELDS[kind] if (value := visit.get(name))}


def _with_note(visit: LiveVisit) -> dict[str, str]:
    return _terms(visit) | ({"note": note} if (note := visit.get("note")) else {})


def _event(visit: LiveVisit) -> dict[str, Any]:
    event: dict[str, Any] = _with_note(visit)
    for name in event.keys() & {"batch", "target" if event["type"] == "undo" else None}:
        event[name] = visit.number(name)
    for name in event.keys() & {"keep_wins", "with_edits"}:
        event[name] = True
    if event["type"] == "unban" and event.get("reason") == "all":
        event["all"] = bool(event.pop("reason"))
    return event


async def form(visit: LiveVisit) -> Response:
    """A browser is first sent to an address of this form's own. So Back finds its draft, and another tab does not."""
    if not visit.get("draft") and "text/html" in visit.request.headers.get("accept", ""):
        return visit.redirect(visit.here(draft=drafts.id_of(visit)))
    return await _form(visit)


async def _form(visit: LiveVisit, refusal: Refused | None = None, names: dict[str, Typed] | None = None) -> Response:
    kind, pools = _kind(visit), await visit.run(lambda ledger: ledger.pools(), "read")
    target = visit.get("target") if kind == "undo" else None
    positions = [int(target)] if target and target.isdecimal() and len(target) <= 9 else []
    undone = await visit.run(lambda ledger: ledger.ask(log_lines, positions), "read")
    values = {"kind": kind, "pools": pools, "undone": undone, "names": names or {}, "draft": drafts.id_of(visit)}
    return await desk_page(
        visit, "form", 422 if refusal else 200, problems=refusal.problems if refusal else (), **values
    )


def _with_draft(visit: LiveVisit, path: str, **query: str) -> Response | None:
    """Keeps the form as a draft, and goes to a page that shows it. None if it is too long to keep."""
    id = drafts.id_of(visit)
    response = visit.redirect(visit.url(path, **query, draft=id))
    return response if drafts.keep(visit, response, id, _with_note(visit), cookies.mark_of(visit.key)) else None


async def send(visit: LiveVisit) -> Response:
    return _with_draft(visit, "/desk/preview", **_terms(visit)) or await preview(visit)


async def edit(visit: LiveVisit) -> Response:
    return _with_draft(visit, "/desk/new", type=_kind(visit)) or await _form(visit)


async def preview(visit: LiveVisit) -> Response:
    """The address says what is previewed. Its draft adds the note, unless it has since become another verdict."""
    if visit.is_restored:
        query = visit.request.query_params
        is_same = all((visit.form.get(name) or None) == query.get(name) for name in ("type", *_FIELDS[_kind(visit)]))
        visit.form = visit.form if is_same else {}
    names: dict[str, Typed] = {}

    def rehearse(ledger: Ledger) -> tuple[Correction, str]:
        for field in _terms(visit).keys() & {"player", "into"}:
            names[field] = ledger.ask(typed_player, visit.need(field))
        visit.form = {**visit.form, **{field: typed.name for field, typed in names.items()}}
        # The same verdict, previewed twice with no other in between, gets one id, and so is stored once.
        id = f"desk-{sha256(orjson.dumps([_event(visit), len(ledger.verdicts().rows)])).hexdigest()[:20]}"
        return _correction(ledger, _event(visit)), id

    try:
        correction, id = await visit.run(rehearse, "desk")
    except Refused as refusal:
        return await _form(visit, refusal, names)
    draft = drafts.id_of(visit)
    address = visit.url("/desk/preview", **_terms(visit), draft=draft)
    values = {"fields": _with_note(visit), "id": id, "correction": correction, "names": names}
    return await desk_page(visit, "preview", address=address, draft=draft, **values)


def _correction(ledger: Ledger, event: dict[str, Any]) -> Correction:
    (outcome,) = ledger.writer.append_each([Batch([event], changes=True, limit=ROWS)], dry_run=True)
    if isinstance(outcome, Refused):
        raise outcome
    assert outcome.correction
    return outcome.correction


async def confirm(visit: LiveVisit) -> Response:
    event, by = _event(visit) | {"id": visit.need("id")}, visit.key.name if visit.key else None

    def record(ledger: Ledger) -> tuple[int, str]:
        if stored := ledger.append(event, by=by).undoable:
            return stored[0], "now"
        retried = [row.position for row in ledger.verdicts().rows if row.id == event["id"]]
        return retried[0] if retried else _correction(ledger, event).position, "before"

    try:
        position, stored = await visit.run(record, "desk")
    except Refused as refusal:
        return await _form(visit, refusal)
    return drafts.forget(visit, visit.redirect(visit.url("/desk/verdict", at=position, stored=stored)))


async def verdict(visit: LiveVisit) -> Response:
    """Also of a season, a re-rating or a change of rules."""
    if (position := visit.number("at")) is None:
        raise Refused(Problem("is missing", "at"))

    def read(ledger: Ledger) -> dict[str, Any]:
        correction = ledger.verdict(position, limit=ROWS)
        (event,), (line,) = ledger.log(after=position - 1, limit=1).rows, ledger.ask(log_lines, [position])
        return {"correction": correction, "event": event, "line": line}

    return await desk_page(visit, "verdict", **await visit.run(read, "desk"))


async def verdict_list(visit: LiveVisit) -> Response:
    rows = (await visit.run(lambda ledger: ledger.verdicts(), "read")).rows[::-1]
    offset = visit.offset(ROWS)
    shown = [row.position for row in rows[offset : offset + ROWS]]
    lines = {line.position: line for line in await visit.run(lambda ledger: ledger.ask(log_lines, shown), "read")}
    return await desk_page(visit, "verdicts", rows=rows, lines=lines, offset=offset, size=ROWS)


ROUTES = [
    page("/desk/new", form, "admin"),
    page("/desk/new", edit, "admin", "POST"),
    page("/desk/preview", send, "admin", "POST"),
    page("/desk/preview", preview, "admin"),
    page("/desk/confirm", confirm, "admin", "POST"),
    page("/desk/verdict", verdict, "admin"),
    page("/desk/verdicts", verdict_list, "admin"),
]
