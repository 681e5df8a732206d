"""The club's name, line of text and colour, and the name of each pool's first season."""

from starlette.responses import Response

from ledger.application import Ledger
from ledger.pages.colours import USUAL_COLOUR
from ledger.queries.boards.seasons import season_names
from ledger.server.console.pages import page
from ledger.server.console.visit import LiveVisit
from projections.errors import Refused
from projections.state.rulebook import FIRST_SEASON


async def form(visit: LiveVisit, refusal: Refused | None = None) -> Response:
    def first_seasons(ledger: Ledger) -> dict[str, str]:
        pools = [each.pool for each in ledger.pools() if not each.unavailable]
        return {pool: _first_season(ledger, pool) for pool in pools}

    values = {"first_seasons": await visit.run(first_seasons, "read"), "usual_colour": USUAL_COLOUR}
    return visit.render("club/identity", 422 if refusal else 200, refusal=refusal, **values)


def _first_season(ledger: Ledger, pool: str) -> str:
    """Its name, or "" while it has none."""
    name = ledger.ask(season_names, pool)[0]
    return "" if name == FIRST_SEASON else name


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
    return visit.redirect(visit.url("/manage/club", saved="club"))


async def save_first_season(visit: LiveVisit) -> Response:
    def save(ledger: Ledger) -> None:
        pool, name = visit.need("pool"), visit.form.get("season", "").strip()
        if name != _first_season(ledger, pool):
            ledger.name_first_season(name or FIRST_SEASON, pool=pool)

    try:
        await visit.write(save)
    except Refused as refusal:
        return await form(visit, refusal)
    return visit.redirect(visit.url("/manage/club", saved="season"))


ROUTES = [
    page("/manage/club", form, "admin"),
    page("/manage/club", save_club, "admin", "POST"),
    page("/manage/club/first-season", save_first_season, "admin", "POST"),
]
