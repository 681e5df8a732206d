"""Recording a result: singles, doubles or an order of finish."""

import secrets
from contextlib import suppress
from hashlib import sha256
from typing import Any

import orjson
from starlette.responses import Response

from ledger.application import Ledger
from ledger.queries.boards.game_rows import GameRow
from ledger.server import event_permissions
from ledger.server.console import drafts, signing_in
from ledger.server.console.club import asking, forms
from ledger.server.console.pages import page
from ledger.server.console.visit import LiveVisit
from ledger.server.service import service_of
from ledger.writes.typed_names import names_in_box
from projections.errors import Conflict, Problem, Refused
from projections.systems import SYSTEMS
from projections.systems.base import System

MOST_ROWS = 30  # places in an order of finish, or players on a side
_FIRST_ROWS = {"singles": 1, "doubles": 2, "finish": 4}
_RECENT_GAMES = 5


def _modes_of(system: System) -> list[str]:
    offered = {"singles": True, "doubles": system.rates_teams, "finish": system.max_seats > 2}
    return [mode for mode, is_offered in offered.items() if is_offered]


def _shape_of(game: GameRow) -> tuple[str, int]:
    """The kind of form that would record such a game, and its number of rows."""
    if len(game.sides) > 2:
        return "finish", max(len(game.sides), _FIRST_ROWS["finish"])
    largest = max(len(side.players) for side in game.sides)
    return "doubles" if largest > 1 else "singles", largest


def _fields(visit: LiveVisit, mode: str, usual_rows: int | None = None) -> list[list[str]]:
    """The names of the form's fields for players: a list for each side."""
    rows = 1 if mode == "singles" else visit.number("rows") or usual_rows or _FIRST_ROWS[mode]
    numbers = range(1, min(rows + (2 if visit.get("more") else 0), MOST_ROWS) + 1)
    if mode == "finish":
        return [[f"place_{number}"] for number in numbers]
    return [[f"{side}_{number}" for number in numbers] for side in ("winner", "loser")]


def _mode(visit: LiveVisit, usual: str = "singles") -> str:
    if (mode := visit.get("mode") or usual) not in _FIRST_ROWS:
        raise Refused(Problem(f"must be one of {', '.join(_FIRST_ROWS)}", "mode"))
    return mode


async def form(visit: LiveVisit, refusal: Refused | None = None) -> Response:
    def read(ledger: Ledger) -> dict[str, Any]:
        pools, pool = forms.pools_of_games(ledger, visit.get("pool"))
        if pool is None:
            return {"pool": None}
        game = visit.get("game")
        rules = ledger.rules(pool.pool)
        return {
            "pools": pools,
            "pool": pool,
            "today": ledger.today(),
            "names": forms.players_in(ledger, [pool, *(each for each in pools if each is not pool)]),
            "has_advantage": bool(rules.params.get("advantage")),
            "contexts": rules.contexts,
            "recorded": ledger.game(game, pool=pool.pool) if game else None,
            "recent": ledger.games(pool.pool, limit=_RECENT_GAMES).rows,
        }

    values = await visit.run(read, "read")
    if values["pool"] is None:
        return visit.render("club/no_pool")
    modes = _modes_of(SYSTEMS[values["pool"].system])
    last_mode, last_rows = _shape_of(values["recent"][0]) if values["recent"] else ("singles", 1)
    mode = asked if (asked := _mode(visit, last_mode)) in modes else "singles"
    sides = _fields(visit, mode, last_rows if mode == last_mode else None)
    values |= {"modes": modes, "mode": mode, "sides": sides, "most_rows": MOST_ROWS}
    values |= {"nonce": visit.form.get("nonce") or secrets.token_hex()}
    return visit.render("club/record", 422 if refusal else 200, refusal=refusal, **values)


def game_id(visit: LiveVisit, *content: object) -> str:
    """The same for the same form with the same content, so that a double click or a reload stores one game."""
    return f"game-{sha256(orjson.dumps([visit.need('nonce'), *content])).hexdigest()[:16]}"


def _in_order_of_finish(visit: LiveVisit, rows: list[list[str]]) -> tuple[list[list[str]], list[int]]:
    """The sides of the rows that are filled in, and their places. Those with equal places tie."""
    filled = [(forms.place_in(visit, row, side) or row, side) for row, side in enumerate(rows, 1) if side]
    filled.sort(key=lambda pair: pair[0])
    return [side for _, side in filled], forms.ranked([place for place, _ in filled])


def _store(ledger: Ledger, visit: LiveVisit, mode: str) -> str:
    """Returns the game's id."""
    assert visit.key
    sides = [
        [name for field in side for name in names_in_box(ledger.writer, visit.form.get(field, ""))]
        for side in _fields(visit, mode)
    ]
    options: dict[str, Any] = {"score": (visit.get("score") or "").strip(), "draw": bool(visit.get("draw"))}
    if mode == "finish":
        sides, options["places"] = _in_order_of_finish(visit, sides)
    first = {"winner": sides[:1], "loser": sides[1:2]}.get(visit.get("first") or "")
    options["first"] = first[0][0] if first and first[0] else None
    options |= {"category": visit.get("category"), "context": visit.get("context"), "at": visit.get("played")}
    id = game_id(visit, sides, options)
    options |= {"pool": visit.need("pool"), "id": id, "pools": visit.key.pools}
    is_short = mode == "doubles" and min(map(len, sides)) < max(2, *map(len, sides))
    if is_short and all(sides) and not visit.get("short_team"):
        raise asking.ShortTeam(sides)
    with suppress(Conflict):  # the id says that it is the same game, sent again after midnight
        ledger.add_game(*sides, **options, **asking.answers(visit))
    return id


async def record(visit: LiveVisit) -> Response:
    key = visit.key
    pool = visit.need("pool")
    mode = _mode(visit)
    assert key
    await event_permissions.check_events(service_of(visit.request), key, [{"type": "game", "pool": pool}])
    await visit.run(lambda ledger: ledger.rules(pool), "read")  # so that a wrong name shows only the key's own pools
    if visit.get("more") or visit.get("change"):
        return await form(visit)
    try:
        id = await visit.write(lambda ledger: _store(ledger, visit, mode))
    except asking.DOUBTS as question:
        return await asking.ask_about(visit, question)
    except Refused as refusal:
        return await form(visit, refusal)
    if visit.get("next"):  # the round of Matchups that the game is from
        return drafts.forget(visit, visit.redirect(signing_in.next_address(visit)))
    kept = {name: visit.get(name) for name in ("category", "context", "rows")}
    # A past day that was chosen stays for the next game. One that was only today's when the form was opened does not.
    kept["played"] = None if visit.get("played") == visit.get("today") else visit.get("played")
    return drafts.forget(visit, visit.redirect(visit.url("/record", pool=pool, mode=mode, game=id, **kept)))


async def recent_games(visit: LiveVisit) -> Response:
    def read(ledger: Ledger) -> dict[str, Any]:
        pools, pool = forms.pools_of_games(ledger, visit.get("pool"))
        if pool is None:
            return {"pool": None}
        struck = visit.get("game")
        offset = visit.offset(forms.ROWS)
        return {
            "pools": pools,
            "pool": pool,
            "games": ledger.games(pool.pool, limit=forms.ROWS, offset=offset),
            "offset": offset,
            "size": forms.ROWS,
            "changed": ledger.game(struck, pool=pool.pool) if struck else None,
        }

    values = await visit.run(read, "read")
    return visit.render("club/games", **values) if values["pool"] else visit.render("club/no_pool")


ROUTES = [
    page("/record", form, "scorer"),
    page("/record", record, "scorer", "POST"),
    page("/record/games", recent_games, "scorer"),
]
