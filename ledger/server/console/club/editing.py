"""Editing a game: a row for each seat, and all else as it was."""

import secrets
from typing import Any

from starlette.responses import Response

from ledger.application import Ledger
from ledger.server.console import drafts
from ledger.server.console.club import forms
from ledger.server.console.club.recording import answers, ask_about, game_id
from ledger.server.console.pages import page
from ledger.server.console.visit import LiveVisit
from ledger.writes.typed_games import NewPlayers, OddDate
from projections.errors import NotFound, Problem, Refused, SharedName

MOST_SEATS = 200  # a form with more would be over the limit on forms


def _game(ledger: Ledger, visit: LiveVisit) -> dict[str, Any]:
    rows = ledger.log(pool=visit.need("pool"), id=visit.need("game"), types=["game"], limit=1).rows
    if not rows:
        raise NotFound("there is no such game")
    if len(rows[0]["players"]) > MOST_SEATS:
        raise Refused(Problem(f"a game of over {MOST_SEATS} players is corrected in its file, or through the API"))
    return rows[0]


def _outcome_of(game: dict[str, Any]) -> str:
    return "score" if "score" in game["players"][0] else "place"


async def form(visit: LiveVisit, refusal: Refused | None = None) -> Response:
    def read(ledger: Ledger) -> dict[str, Any]:
        game = _game(ledger, visit)
        _, pool = forms.pools_of_games(ledger, game["pool"])
        assert pool
        return {"game": game, "pool": pool, "names": forms.players_in(ledger, [pool]), "today": ledger.today()}

    values = await visit.run(read, "read")
    values |= {"outcome": _outcome_of(values["game"]), "nonce": visit.form.get("nonce") or secrets.token_hex()}
    return visit.render("club/edit", 422 if refusal else 200, refusal=refusal, **values)


def _seats(visit: LiveVisit, game: dict[str, Any]) -> list[dict[str, Any]]:
    """A row whose name was cleared is left out."""
    outcome, seats = _outcome_of(game), []
    for number, seat in enumerate(game["players"], 1):
        if (name := visit.form.get(f"player_{number}", "")).strip():
            if (value := forms.decimal_in(visit, f"outcome_{number}", outcome)) is None:
                raise Refused(Problem(f"is missing for {name}", outcome))
            seats.append(seat | {"id": name, outcome: value})
    return seats


async def save(visit: LiveVisit) -> Response:
    if visit.get("change"):
        return await form(visit)
    game = await visit.run(lambda ledger: _game(ledger, visit), "read")
    day, category = visit.get("played"), visit.get("category")
    changed: dict[str, Any] = {
        "at": None if day == game["at"].date().isoformat() else day,
        "category": None if category == game.get("category") else category,
    }
    try:
        seats = _seats(visit, game)
        id = game_id(visit, seats, changed)
        options = changed | answers(visit)
        await visit.write(lambda ledger: ledger.edit_game(game["id"], seats, pool=game["pool"], id=id, **options))
    except (NewPlayers, SharedName, OddDate) as question:
        return await ask_about(visit, question, [field for field in visit.form if field.startswith("player_")])
    except Refused as refusal:
        return await form(visit, refusal)
    return drafts.forget(visit, visit.redirect(visit.url("/record", pool=game["pool"], game=id, edited=1)))


ROUTES = [page("/record/edit", form, "admin"), page("/record/edit", save, "admin", "POST")]
