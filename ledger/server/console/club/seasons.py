"""Starting a season and taking one back, each with a preview of whom it moves; and naming the first."""

from typing import Any

from starlette.responses import Response

from ledger.application import Ledger
from ledger.corrections.correction import Correction
from ledger.queries.boards.seasons import season_names
from ledger.server.console.club import forms
from ledger.server.console.club.managing import settings
from ledger.server.console.pages import page
from ledger.server.console.visit import LiveVisit
from projections.errors import NotFound, Problem, Refused
from projections.state.rulebook import FIRST_SEASON


def _start(ledger: Ledger, visit: LiveVisit, *, dry_run: bool) -> Correction:
    terms: dict[str, Any] = {name: forms.decimal_in(visit, name) for name in ("keep", "placements", "deviation")}
    day = visit.get("begins")
    at = None if day == ledger.today().isoformat() else day  # today's earlier games stay in the old season
    name = visit.need("name").strip()
    if any(row.season == name for row in ledger.seasons(visit.need("pool")).rows):
        raise Refused(Problem(f"there is a season called {name!r} already", "name"))
    return ledger.start_season(name, pool=visit.need("pool"), at=at, dry_run=dry_run, limit=forms.ROWS, **terms)


async def preview(visit: LiveVisit) -> Response:
    """A GET, so that Back and a new sign-in both return to it."""
    try:
        correction = await visit.write(lambda ledger: _start(ledger, visit, dry_run=True), "desk")
    except Refused as refusal:
        return await settings(visit, refusal)
    return visit.render("club/season", correction=correction, terms=dict(visit.request.query_params))


async def confirm(visit: LiveVisit) -> Response:
    def start(ledger: Ledger) -> None:
        # The preview refuses a name that is in use, so here it is a double click.
        if all(row.season != visit.need("name").strip() for row in ledger.seasons(visit.need("pool")).rows):
            _start(ledger, visit, dry_run=False)

    try:
        await visit.write(start, "desk")
    except Refused as refusal:
        return await settings(visit, refusal)
    return visit.redirect(visit.url("/manage/pool", pool=visit.need("pool"), saved="season"))


def _beginning_of_season(ledger: Ledger, visit: LiveVisit) -> int | None:
    """The position of the event that began it."""
    rows = ledger.seasons(visit.need("pool")).rows
    return next((row.position for row in rows if row.season == visit.need("season")), None)


async def preview_taking_back(visit: LiveVisit) -> Response:
    def rehearse(ledger: Ledger) -> dict[str, Any]:
        if (position := _beginning_of_season(ledger, visit)) is None:
            raise NotFound("there is no such season to take back")
        return {"correction": ledger.undo(position, dry_run=True, limit=forms.ROWS)}

    return visit.render("club/take_back_season", **await visit.write(rehearse, "desk"))


async def take_back(visit: LiveVisit) -> Response:
    def store(ledger: Ledger) -> None:
        if position := _beginning_of_season(ledger, visit):  # or else it is a double click
            ledger.undo(position, limit=0)

    await visit.write(store, "desk")
    return visit.redirect(visit.url("/manage/pool", pool=visit.need("pool"), saved="taken back"))


async def name_first(visit: LiveVisit) -> Response:
    def store(ledger: Ledger) -> None:
        name = visit.form.get("season", "").strip() or FIRST_SEASON
        if name != ledger.ask(season_names, visit.need("pool"))[0]:  # or else it is a double click
            ledger.name_first_season(name, pool=visit.need("pool"))

    try:
        await visit.write(store)
    except Refused as refusal:
        return await settings(visit, refusal)
    return visit.redirect(visit.url("/manage/pool", pool=visit.need("pool"), saved="season"))


ROUTES = [
    page("/manage/pool/season", preview, "admin"),
    page("/manage/pool/season", confirm, "admin", "POST"),
    page("/manage/pool/season/take-back", preview_taking_back, "admin"),
    page("/manage/pool/season/take-back", take_back, "admin", "POST"),
    page("/manage/pool/season/name-first", name_first, "admin", "POST"),
]
