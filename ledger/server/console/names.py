"""Renaming a player, and erasing one. Each preview is a GET, so that Back and a new sign-in return to it."""

from typing import Any

from starlette.responses import Response

from ledger.admission.text import id_for
from ledger.application import Ledger
from ledger.queries.players.search import player_meant, typed_player
from ledger.server.console.desk import desk_page
from ledger.server.console.pages import page
from ledger.server.console.proposals import digest
from ledger.server.console.visit import LiveVisit
from ledger.writer import Batch
from ledger.writes.upkeep import Erased
from projections.errors import NotFound, Problem, Refused, UnknownPlayer
from projections.views.snapshot import PlayerId


async def forms(visit: LiveVisit, error: Refused | NotFound | None = None) -> Response:
    problems = error.problems if isinstance(error, Refused) else [Problem(str(error), "player")] if error else []
    near = []
    if isinstance(error, UnknownPlayer):
        near = (await visit.ask(typed_player, visit.need("player"))).others
    return await desk_page(visit, "names", 422 if error else 200, problems=problems, near=near)


def _typed(ledger: Ledger, visit: LiveVisit) -> PlayerId:
    return ledger.ask(player_meant, ledger.ask(typed_player, id_for("player", visit.need("player"))).name)


def _rename(ledger: Ledger, visit: LiveVisit, player: PlayerId, *, dry_run: bool) -> dict[str, Any]:
    """Gives the id and the display name that are new. Both are checked before either is stored."""
    to, name = (id_for(field, text) if (text := (visit.get(field) or "").strip()) else None for field in ("to", "name"))
    if not (to or name):
        raise Refused(Problem("give a new display name, a new id, or both"))
    naming = [{"type": "name", "player": str(player), "name": name}] if name else []
    if naming:
        ledger.writer.append_built(Batch(naming), dry_run=True)
    if to:
        ledger.rename(player, to, dry_run=dry_run)
    if name and not dry_run:
        ledger.set_name(player, name)
    return {"to": to if to != player else None, "name": name if name != player.name else None}


async def preview_rename(visit: LiveVisit) -> Response:
    def rehearse(ledger: Ledger) -> dict[str, Any]:
        player = _typed(ledger, visit)
        return _rename(ledger, visit, player, dry_run=True) | {"player": player}

    try:
        return await desk_page(visit, "rename", **await visit.write(rehearse, "desk"))
    except (Refused, NotFound) as error:
        return await forms(visit, error)


async def rename(visit: LiveVisit) -> Response:
    def store(ledger: Ledger) -> str:
        player = ledger.ask(player_meant, visit.need("player"))
        return str(_rename(ledger, visit, player, dry_run=False)["to"] or player)

    try:
        return visit.redirect(visit.url("/desk/names", renamed=await visit.write(store, "desk")))
    except (Refused, NotFound) as error:
        return await forms(visit, error)


def _digest_of(plan: Erased) -> str:
    """The placeholder is in it, so a new player who has taken the id since is not erased unseen."""
    return digest([plan.player, plan.names, plan.other_accounts, plan.banned_for])


async def preview_erase(visit: LiveVisit) -> Response:
    def rehearse(ledger: Ledger) -> dict[str, Any]:
        player = _typed(ledger, visit)
        plan = ledger.erase(player, dry_run=True)
        return {"player": player, "plan": plan, "shown": _digest_of(plan)}

    try:
        return await desk_page(visit, "erase", **await visit.write(rehearse, "desk"))
    except (Refused, NotFound) as error:
        return await forms(visit, _perhaps_erased(error))


async def erase(visit: LiveVisit) -> Response:
    player = visit.need("player")

    def store(ledger: Ledger) -> Erased | None:
        return ledger.erase(player) if _digest_of(ledger.erase(player, dry_run=True)) == visit.need("shown") else None

    try:
        erased = await visit.write(store, "desk")
    except (Refused, NotFound) as error:
        return await forms(visit, _perhaps_erased(error))
    if erased is None:
        return visit.redirect(visit.url("/desk/erase", player=player, changed=1))
    return visit.redirect(visit.url("/desk/names", erased=erased.player))


def _perhaps_erased(error: Refused | NotFound) -> Refused | NotFound:
    """After Back or a double click, nothing is left to tell an erased name from one that never was."""
    return UnknownPlayer(error.name, ", or the name is erased already") if isinstance(error, UnknownPlayer) else error


ROUTES = [
    page("/desk/names", forms, "admin"),
    page("/desk/rename", preview_rename, "admin"),
    page("/desk/rename", rename, "admin", "POST"),
    page("/desk/erase", preview_erase, "admin"),
    page("/desk/erase", erase, "admin", "POST"),
]
