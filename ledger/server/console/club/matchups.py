"""Fair sides from those who are present."""

from typing import Any

from starlette.responses import Response

from ledger.application import Ledger
from ledger.queries.boards.pools import PoolInfo
from ledger.queries.forecasts.balance import MAX_BALANCED
from ledger.server.console.club import forms
from ledger.server.console.club.recording import MOST_ROWS
from ledger.server.console.pages import page
from ledger.server.console.visit import LiveVisit
from ledger.text import folded
from projections.errors import Problem, Refused, SharedName
from projections.systems import SYSTEMS


def _present(visit: LiveVisit, known: dict[str, str | None]) -> list[str]:
    """Those who are ticked, and those who were typed."""
    typed = [name.strip() for name in (visit.get("others") or "").split(",") if name.strip()]
    ticked = visit.request.query_params.getlist("player")
    return list(dict.fromkeys([*ticked, *(_meant(name, known) for name in typed)]))


def _meant(typed: str, known: dict[str, str | None]) -> str:
    """An id wins over a display name. Case and accents need not match."""
    if typed in known:
        return typed
    ids = [id for id in known if folded(id) == folded(typed)]
    ids = ids or [id for id, name in known.items() if name and folded(name) == folded(typed)]
    if len(ids) > 1:
        raise SharedName(typed, ids)
    return ids[0] if ids else typed


def _teams(ledger: Ledger, visit: LiveVisit, players: list[str], where: dict[str, Any]) -> list[list[list[str]]]:
    return [ledger.balance(players, sides=visit.number("sides") or 2, neutral=True, **where).sides]


def _pairs(ledger: Ledger, players: list[str], where: dict[str, Any]) -> list[list[list[str]]]:
    """Neighbours in rating play each other. With an odd number, the one sits out without whom the gaps are least."""
    rows = sorted(ledger.ratings_of(players, **where).rows, key=lambda row: -row.rating)
    choices = [rows[:out] + rows[out + 1 :] for out in range(0, len(rows), 2)] if len(rows) % 2 else [rows]
    best = min(choices, key=lambda left: sum(a.rating - b.rating for a, b in zip(left[::2], left[1::2], strict=True)))
    return [[[a.player], [b.player]] for a, b in zip(best[::2], best[1::2], strict=True)]


def _games(ledger: Ledger, visit: LiveVisit, pool: PoolInfo, players: list[str]) -> list[dict[str, Any]]:
    if not 2 <= len(players) <= MAX_BALANCED:
        raise Refused(Problem(f"tick from 2 to {MAX_BALANCED} players"))
    where: dict[str, Any] = {"pool": pool.pool, "category": visit.get("category")}
    is_singles = visit.get("sides") == "1" or not SYSTEMS[pool.system].rates_teams
    games = _pairs(ledger, players, where) if is_singles else _teams(ledger, visit, players, where)
    found = ledger.forecast([{"sides": sides, "neutral": True} for sides in games], **where)
    tags = dict.fromkeys(found.newcomers, "new player") | dict.fromkeys(found.closed, "account closed")
    return [
        {"sides": sides, "forecast": forecast, "tags": tags, "record": _way_to_record(visit, pool, sides)}
        for sides, forecast in zip(games, found.rows, strict=True)
    ]


def _way_to_record(visit: LiveVisit, pool: PoolInfo, sides: list[list[str]]) -> list[str]:
    """For each of two sides, the form that records its win."""
    if len(sides) != 2 or not visit.may_record or (rows := max(map(len, sides))) > MOST_ROWS:
        return []
    addresses = []
    for winners, losers in (sides, sides[::-1]):
        names = {f"winner_{number}": name for number, name in enumerate(winners, 1)}
        names |= {f"loser_{number}": name for number, name in enumerate(losers, 1)}
        shape = {"mode": "doubles", "rows": rows} if rows > 1 else {}
        addresses.append(visit.url("/record", pool=pool.pool, category=visit.get("category"), **shape, **names))
    return addresses


async def matchups(visit: LiveVisit) -> Response:
    def read(ledger: Ledger) -> dict[str, Any]:
        pools, pool = forms.pools_of_games(ledger, visit.get("pool"))
        if pool is None:
            return {"pool": None}
        names = forms.players_in(ledger, [pool])
        present = visit.request.query_params.getlist("player")
        games = []
        refusal = None
        try:
            present = _present(visit, names)
            games = _games(ledger, visit, pool, present) if visit.get("sides") else []
        except Refused as error:
            refusal = error
        playing = {name for game in games for side in game["sides"] for name in side}
        resting = [name for name in present if games and name not in playing]
        names |= {name: None for name in present if name not in names}
        values = {"names": names, "present": present, "games": games, "resting": resting, "refusal": refusal}
        return values | {"pools": pools, "pool": pool, "has_teams": SYSTEMS[pool.system].rates_teams}

    values = await visit.run(read, "match")
    if values["pool"] is None:
        return visit.render("club/no_pool")
    return visit.render("club/matchups", 422 if values["refusal"] else 200, **values)


ROUTES = [page("/matchups", matchups, "key")]
