"""The club's name, line of text and colour."""

from starlette.responses import Response

from ledger.application import Ledger
from ledger.pages.colours import USUAL_COLOUR
from ledger.server.console.pages import page
from ledger.server.console.visit import LiveVisit
from projections.errors import Refused


async def form(visit: LiveVisit, refusal: Refused | None = None) -> Response:
    return visit.render("club/identity", 422 if refusal else 200, refusal=refusal, usual_colour=USUAL_COLOUR)


async def save_club(visit: LiveVisit) -> Response:
    def save(ledger: Ledger) -> None:
        """Only what differs, so that a double click stores one change."""
        typed = {field: visit.form.get(field, "").strip() for field in ("name", "tagline", "colour")}
        if typed["colour"] == USUAL_COLOUR:
            typed["colour"] = ""
        club = ledger.club()
        if changed := {field: text for field, text in typed.items() if text != (getattr(club, field) or "")}:
            ledger.set_club(**changed)

    try:
        await visit.write(save)
    except Refused as refusal:
        return await form(visit, refusal)
    return visit.redirect(visit.url("/manage/club", saved=1))


ROUTES = [page("/manage/club", form, "admin"), page("/manage/club", save_club, "admin", "POST")]
