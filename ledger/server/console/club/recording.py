"""Recording a result: singles, doubles or an order of finish."""

import secrets
from contextlib import suppress
from hashlib import sha256
from typing import Any

import orjson
from starlette.responses import Response

from ledger.application import Ledger
from ledger.server import event_permissions
from ledger.server.console import drafts
from ledger.server.console.club import forms
from ledger.server.console.pages import page
from ledger.server.console.visit import LiveVisit
from ledger.server.service import service_of
from ledger.text import folded
from ledger.writes.typed_games import NewPlayers, OddDate
from projections.errors import Conflict, Problem, Refused, SharedName
from projections.systems import SYSTEMS
from projections.systems.base import System

MOST_ROWS = 30  # places in an order of finish, or players on a side
_FIRST_ROWS = {"singles": 1, "doubles": 2, "finish": 4}
_NEAR_NAMES = 4


def _modes_of(system: System) -> list[str]:
    offered = {"singles": True, "doubles": system.rates_teams, "finish": system.max_seats > 2}
    return [mode for mode, is_offered in offered.items() if is_offered]


def _fields(visit: LiveVisit, mode: str) -> list[list[str]]:
    """The names of the form's fields for players: a list for each side, in order of finish."""
    rows = 1 if mode == "singles" else visit.number("rows") or _FIRST_ROWS[mode]
    numbers = range(1, min(rows + (2 if visit.get("more") else 0), MOST_ROWS) + 1)
    if mode == "finish":
        return [[f"place_{number}"] for number in numbers]
    return [[f"{side}_{number}" for number in numbers] for side in ("winner", "loser")]


def _mode(visit: LiveVisit) -> str:
    if (mode := visit.get("mode") or "singles") not in _FIRST_ROWS:
        raise Refused(Problem(f"must be one of {', '.join(_FIRST_ROWS)}", "mode"))
    return mode


async def form(visit: LiveVisit, refusal: Refused | None = None) -> Response:
    def read(ledger: Ledger) -> dict[str, Any]:
        pools, pool = forms.pools_of_games(ledger, visit.get("pool"))
        if pool is None:
            return {"pool": None}
        game = visit.get("game")
        return {
            "pools": pools,
            "pool": pool,
            "today": ledger.today(),
            "names": forms.players_in(ledger, [pool, *(each for each in pools if each is not pool)]),
            "has_advantage": bool(ledger.rules(pool.pool).params.get("advantage")),
            "recorded": ledger.game(game, pool=pool.pool) if game else None,
        }

    values = await visit.run(read, "read")
    if values["pool"] is None:
        return visit.render("club/no_pool")
    modes = _modes_of(SYSTEMS[values["pool"].system])
    mode = _mode(visit) if _mode(visit) in modes else "singles"
    values |= {"modes": modes, "mode": mode, "sides": _fields(visit, mode), "most_rows": MOST_ROWS}
    values |= {"nonce": visit.form.get("nonce") or secrets.token_hex()}
    return visit.render("club/record", 422 if refusal else 200, refusal=refusal, **values)


def game_id(visit: LiveVisit, *content: object) -> str:
    """The same for the same form with the same content, so that a double click or a reload stores one game."""
    return f"game-{sha256(orjson.dumps([visit.need('nonce'), *content])).hexdigest()[:16]}"


def answers(visit: LiveVisit) -> dict[str, Any]:
    """What the visitor has confirmed on the pages of `ask_about`, as options for storing the game."""
    return {"new_players": bool(visit.get("add")), "odd_date": bool(visit.get("odd_date"))}


async def ask_about(visit: LiveVisit, question: NewPlayers | SharedName | OddDate, fields: list[str]) -> Response:
    """Asks who is meant by a name in these fields, which is unknown or shared, or whether the date is right."""
    if isinstance(question, OddDate):
        return visit.render("club/question", odd_date=question, is_new=False, typed={}, others=visit.form)
    is_new = isinstance(question, NewPlayers)
    doubtful = set(map(folded, question.names if isinstance(question, NewPlayers) else [question.name]))
    typed = {field: visit.form[field] for field in fields if folded(visit.form.get(field, "")) in doubtful}

    def offer(ledger: Ledger, name: str) -> dict[str, str]:
        if isinstance(question, SharedName):
            names = ledger.display_names(question.ids)
            return {id: f"{names[id]} ({id})" if id in names else id for id in question.ids}
        return {player: player.shown for player in ledger.search(name, limit=_NEAR_NAMES, near=True)}

    offered = await visit.run(lambda ledger: {field: offer(ledger, name) for field, name in typed.items()}, "read")
    others = {field: value for field, value in visit.form.items() if field not in typed}
    return visit.render("club/question", odd_date=None, is_new=is_new, typed=typed, offered=offered, others=others)


async def record(visit: LiveVisit) -> Response:
    key, pool, mode = visit.key, visit.need("pool"), _mode(visit)
    assert key
    await event_permissions.check_events(service_of(visit.request), key, [{"type": "game", "pool": pool}])
    await visit.run(lambda ledger: ledger.rules(pool), "read")  # so that a wrong name shows only the key's own pools
    if visit.get("more") or visit.get("change"):
        return await form(visit)
    fields = _fields(visit, mode)
    sides = [[visit.form[field] for field in side if visit.form.get(field, "").strip()] for side in fields]
    sides = [side for side in sides if side or mode != "finish"]
    score, category, day = (visit.get("score") or "").strip(), visit.get("category"), visit.get("played")
    first = {"winner": sides[:1], "loser": sides[1:2]}.get(visit.get("first") or "")
    options: dict[str, Any] = {"score": score, "draw": bool(visit.get("draw")), "category": category}
    options["first"] = first[0][0] if first and first[0] else None
    id = game_id(visit, sides, options, day)
    options |= {"pool": pool, "at": day, "id": id, "pools": key.pools} | answers(visit)
    try:
        with suppress(Conflict):  # the id says that it is the same game, sent again after midnight
            await visit.write(lambda ledger: ledger.add_game(*sides, **options))
    except (NewPlayers, SharedName, OddDate) as question:
        return await ask_about(visit, question, [field for side in fields for field in side])
    except Refused as refusal:
        return await form(visit, refusal)
    # A past day that was chosen stays for the next game. One that was only today's when the form was opened does not.
    kept = {"category": category, "played": None if day == visit.get("today") else day, "rows": visit.get("rows")}
    return drafts.forget(visit, visit.redirect(visit.url("/record", pool=pool, mode=mode, game=id, **kept)))


ROUTES = [page("/record", form, "scorer"), page("/record", record, "scorer", "POST")]
