"""Giving a verdict: the form, a preview, the confirmation, and what it did. An undo or an adjustment goes the same way.

A preview's address has its terms, its draft, and as `after` the end of the log when it was opened.
"""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any, Literal

from starlette.responses import Response

from ledger.admission.batch import EVERY_MOVE, MoveFilter
from ledger.admission.text import id_for
from ledger.application import Ledger
from ledger.queries.fair_play.log_lines import log_lines
from ledger.queries.fair_play.verdicts import ban_reasons
from ledger.queries.players.search import Typed, typed_player
from ledger.server.console import cookies, drafts
from ledger.server.console.desk import desk_page
from ledger.server.console.pages import page
from ledger.server.console.proposals import KINDS_OF_BAN, ROWS, Proposal, accomplices_in, digest_of
from ledger.server.console.visit import LiveVisit
from ledger.writer import Receipt
from projections.errors import NotFound, Problem, Refused

_FORM_FIELD_OF = {"keep_wins": "games", "refund": "games", "between": "opponent", "all": "reason"}
_ADVICE_FOR_COMMANDS = re.compile(r"(,? (or )?(with|give) --|; `).*", re.DOTALL)
_RELATIONS: dict[str | None, Literal["opponent", "teammate"]] = {"opponents": "opponent", "teammates": "teammate"}


def _proposal(visit: LiveVisit) -> Proposal:
    return Proposal.of({**visit.request.query_params, **{name: value for name, value in visit.form.items() if value}})


def _is_browser(visit: LiveVisit) -> bool:
    return "text/html" in visit.request.headers.get("accept", "")


async def _end_of_log(visit: LiveVisit) -> int:
    return await visit.run(lambda ledger: ledger.position, "quick")


def _moves(visit: LiveVisit) -> MoveFilter:
    return MoveFilter(visit.get("q"), _RELATIONS.get(visit.get("only")), visit.offset(ROWS))


async def form(visit: LiveVisit) -> Response:
    """A browser is first sent to an address of this form's own. So Back finds its draft, and another tab does not."""
    if not visit.get("draft") and _is_browser(visit):
        return visit.redirect(visit.here(draft=drafts.id_of(visit)))
    return await _form(visit)


async def _form(visit: LiveVisit, refusal: Refused | None = None, names: Mapping[str, Typed] = {}) -> Response:
    terms = (proposal := _proposal(visit)).terms
    position = terms.get("target" if proposal.kind == "undo" else "batch", "")
    accomplices = accomplices_in(terms)

    def read(ledger: Ledger) -> dict[str, Any]:
        banned_for = []
        with suppress(NotFound, Refused):
            banned_for = ledger.ask(ban_reasons, terms["player"]) if "player" in terms else []
        lines = ledger.ask(log_lines, [int(position)] if position.isdecimal() and len(position) <= 9 else [])
        return {
            "pools": ledger.pools(),
            "target": next(iter(lines), None),
            "banned_for": banned_for,
            "display_names": ledger.display_names(accomplices.values()),
        }

    problems = refusal.problems if refusal else ()
    return await desk_page(
        visit,
        "form",
        422 if refusal else 200,
        kind=proposal.kind,
        draft=drafts.id_of(visit),
        names=names,
        accomplices=accomplices,
        problems=list(dict.fromkeys(map(_for_the_form, problems))),
        has_edits=any("--with-edits" in problem.cause for problem in problems),
        **await visit.run(read, "read"),
    )


def _for_the_form(problem: Problem) -> Problem:
    """A refusal names an event's field, and may say which command would help."""
    field = _FORM_FIELD_OF.get(problem.field or "", problem.field)
    return replace(problem, field=field, cause=_ADVICE_FOR_COMMANDS.sub("", problem.cause))


def _with_draft(visit: LiveVisit, path: str, **query: Any) -> Response | None:
    """Keeps the form as a draft, and goes to a page that shows it. None if it is too long to keep."""
    id = drafts.id_of(visit)
    response = visit.redirect(visit.url(path, **query, draft=id))
    return response if drafts.keep(visit, response, id, _proposal(visit).fields, cookies.mark_of(visit.key)) else None


async def send(visit: LiveVisit, *, has_changed: bool = False) -> Response:
    after = await _end_of_log(visit)
    kept = _with_draft(visit, "/desk/preview", **_proposal(visit).terms, after=after, changed=has_changed or None)
    return kept or await _preview(visit, after, has_changed=has_changed)


async def edit(visit: LiveVisit) -> Response:
    return _with_draft(visit, "/desk/new", type=_proposal(visit).kind) or await _form(visit)


async def preview(visit: LiveVisit) -> Response:
    """The address says what is previewed. Its draft adds the note, unless it has since become another verdict."""
    if visit.is_restored and Proposal.of(visit.form).terms != Proposal.of(visit.request.query_params).terms:
        visit.form = {}
    after = visit.number("after") or await _end_of_log(visit)
    if not visit.get("after") and _is_browser(visit):
        return visit.redirect(visit.here(after=after))
    return await _preview(visit, after, has_changed=bool(visit.get("changed")))


async def _preview(visit: LiveVisit, after: int, *, has_changed: bool) -> Response:
    names: dict[str, Typed] = {}
    moves = _moves(visit)

    def rehearse(ledger: Ledger) -> dict[str, Any]:
        for field in _proposal(visit).terms.keys() & {"player", "into", "opponent"}:
            names[field] = ledger.ask(typed_player, id_for(field, visit.need(field)))
        visit.form = {**visit.form, **{field: str(typed.name) for field, typed in names.items()}}
        proposal = _proposal(visit)
        if stored := proposal.stored_after(ledger, after):  # as when Back is pressed after Confirm
            return {"stored": ledger.ask(log_lines, [stored.position])[0]}
        receipt = proposal.preview(ledger, moves)
        costs = _costs(ledger, proposal, receipt) if moves == EVERY_MOVE else {}
        return {"receipt": receipt, "correction": receipt.correction, "shown": digest_of(receipt), "costs": costs}

    try:
        values = await visit.run(rehearse, "desk")
    except Refused as refusal:
        return await _form(visit, refusal, names)
    proposal = _proposal(visit)
    draft = drafts.id_of(visit)
    if "stored" in values:
        return await desk_page(visit, "confirmed", kind=proposal.kind, **values)
    address = visit.url("/desk/preview", **proposal.terms, after=after, draft=draft)
    values |= {"fields": proposal.fields, "names": names, "has_changed": has_changed and moves == EVERY_MOVE}
    return await desk_page(visit, "preview", address=address, draft=draft, after=after, size=ROWS, **values)


def _costs(ledger: Ledger, proposal: Proposal, own: Receipt) -> dict[str, int | None]:
    """For each kind of ban for cheating, how many players it would cost a point or more. None if it cannot be given."""
    if proposal.kind != "ban" or proposal.terms.get("reason") != "cheating":
        return {}
    costs: dict[str, int | None] = dict.fromkeys(KINDS_OF_BAN)
    for games in KINDS_OF_BAN:
        with suppress(Refused):  # it is milder than a ban in force
            is_own = games == proposal.terms.get("games", "exact")
            correction = (own if is_own else proposal.changed(games=games).preview(ledger)).correction
            costs[games] = correction.lost_a_point if correction and not correction.duplicate else None
    return costs


async def confirm(visit: LiveVisit) -> Response:
    proposal = _proposal(visit)
    shown = visit.need("shown")
    if (after := visit.number("after")) is None:
        raise Refused(Problem("is missing", "after"))
    try:
        stored = await visit.write(lambda ledger: proposal.store(ledger, after, shown), "desk")
    except Refused as refusal:
        return await _form(visit, refusal)
    if stored is None:
        return await send(visit, has_changed=True)
    if proposal.kind == "adjustment":
        address = visit.url("/desk/log", player=proposal.terms["player"], type="adjustment", stored=stored.when)
    else:
        address = visit.url("/desk/verdict", at=stored.position, stored=stored.when)
    return drafts.forget(visit, visit.redirect(address))


async def verdict(visit: LiveVisit) -> Response:
    """Also of a season, a re-rating or a change of rules."""
    if (position := visit.number("at")) is None:
        raise Refused(Problem("is missing", "at"))
    name, relation, offset = _moves(visit)

    def read(ledger: Ledger) -> dict[str, Any]:
        correction = ledger.verdict(position, name=name, relation=relation, limit=ROWS + 1, offset=offset)
        (event,) = ledger.log(after=position - 1, limit=1).rows
        (line,) = ledger.ask(log_lines, [position])
        return {"correction": correction, "event": event, "line": line}

    return await desk_page(visit, "verdict", size=ROWS, **await visit.run(read, "desk"))


async def verdict_list(visit: LiveVisit) -> Response:
    rows = (await visit.run(lambda ledger: ledger.verdicts(), "read")).rows[::-1]
    offset = visit.offset(ROWS)
    shown = [row.position for row in rows[offset : offset + ROWS]]
    lines = {line.position: line for line in await visit.ask(log_lines, shown)}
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
