"""Starting a season: a preview of whom it moves, and the confirmation."""

from typing import Any

from starlette.responses import Response

from ledger.application import Ledger
from ledger.corrections.correction import Correction
from ledger.server.console.club import forms
from ledger.server.console.club.managing import settings
from ledger.server.console.pages import page
from ledger.server.console.visit import LiveVisit
from projections.errors import Problem, Refused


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


ROUTES = [page("/manage/pool/season", preview, "admin"), page("/manage/pool/season", confirm, "admin", "POST")]
