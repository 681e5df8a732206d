"""Voiding a game, taking back a season and removing an empty pool: each with a preview, and then the confirmation."""

from typing import Any

from starlette.responses import Response

from ledger.application import Ledger
from ledger.server.console.club import forms
from ledger.server.console.pages import page
from ledger.server.console.visit import LiveVisit
from projections.errors import NotFound, Problem, Refused


async def preview_void(visit: LiveVisit) -> Response:
    def rehearse(ledger: Ledger) -> dict[str, Any]:
        game = ledger.game(visit.need("game"), pool=visit.need("pool"))
        if game.struck in ("void", "replaced"):
            raise Refused(Problem(f"that game is {'void' if game.struck == 'void' else 'corrected'} already"))
        correction = ledger.void(visit.need("game"), pool=game.pool, dry_run=True, limit=forms.ROWS)
        return {"game": game, "correction": correction}

    return visit.render("club/void", **await visit.write(rehearse, "desk"))


async def void(visit: LiveVisit) -> Response:
    """Also brings back a game that was voided by mistake. A double click finds that there is nothing left to do."""
    id, pool = visit.need("game"), visit.need("pool")

    def store(ledger: Ledger) -> None:
        is_void = ledger.game(id, pool=pool).struck == "void"
        if is_void == bool(visit.get("bring_back")):
            (ledger.unvoid if is_void else ledger.void)(id, pool=pool, limit=0)

    await visit.write(store, "desk")
    return visit.redirect(visit.url("/record/games", pool=pool, game=id))


def _beginning_of_season(ledger: Ledger, visit: LiveVisit) -> int | None:
    """The position of the event that began it."""
    rows = ledger.seasons(visit.need("pool")).rows
    return next((row.position for row in rows if row.season == visit.need("season")), None)


async def preview_season(visit: LiveVisit) -> Response:
    def rehearse(ledger: Ledger) -> dict[str, Any]:
        if (position := _beginning_of_season(ledger, visit)) is None:
            raise NotFound("there is no such season to take back")
        return {"correction": ledger.undo(position, dry_run=True, limit=forms.ROWS)}

    return visit.render("club/take_back_season", **await visit.write(rehearse, "desk"))


async def take_back_season(visit: LiveVisit) -> Response:
    def store(ledger: Ledger) -> None:
        if position := _beginning_of_season(ledger, visit):  # or else it is a double click
            ledger.undo(position, limit=0)

    await visit.write(store, "desk")
    return visit.redirect(visit.url("/manage/pool", pool=visit.need("pool"), saved="taken back"))


async def remove_pool(visit: LiveVisit) -> Response:
    def store(ledger: Ledger) -> None:
        if any(each.pool == visit.need("pool") for each in ledger.pools()):  # or else it is a double click
            ledger.undo(ledger.rules(visit.need("pool")).rows[0].position, limit=0)

    await visit.write(store, "desk")
    return visit.redirect(visit.url("/manage", removed=1))


ROUTES = [
    page("/record/void", preview_void, "admin"),
    page("/record/void", void, "admin", "POST"),
    page("/manage/pool/season/take-back", preview_season, "admin"),
    page("/manage/pool/season/take-back", take_back_season, "admin", "POST"),
    page("/manage/pool/remove", remove_pool, "admin", "POST"),
]
