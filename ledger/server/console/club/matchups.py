"""Fair sides from those who are present. A round is all in its address, which the browser also keeps as a draft."""

from typing import Any
from urllib.parse import urlencode

from starlette.responses import Response

from ledger.application import Ledger
from ledger.queries.forecasts.balance import MAX_BALANCED
from ledger.server.console import drafts
from ledger.server.console.club import asking, forms
from ledger.server.console.club.recording import MOST_ROWS
from ledger.server.console.club.rounds import NamedSides, Round
from ledger.server.console.pages import page
from ledger.server.console.visit import LiveVisit
from ledger.text import folded
from projections.errors import Problem, Refused
from projections.systems import SYSTEMS

_DRAFT = "0" * 12  # the id under which a browser keeps its latest round
_MOST_ALIKE = 20


def _present(
    ledger: Ledger, visit: LiveVisit, known: dict[str, str | None]
) -> tuple[list[str], dict[str, dict[str, Any]]]:
    """Those who are ticked or were typed; and for each typed name that is nobody's or several's, who may be meant."""
    typed = [" ".join(name.split()) for name in (visit.get("others") or "").split(",") if name.strip()]
    if len(typed) > MAX_BALANCED:
        raise Refused(Problem(f"tick from 2 to {MAX_BALANCED} players"))
    respelt = {folded(id): id for id in known}  # a name may be mended while its round lasts
    ticked = visit.request.query_params.getlist("player")
    present = [name if name in known else respelt.get(folded(name), name) for name in ticked]
    meant = asking.meant(visit)
    doubts = {}
    for name in typed:
        found = [meant[name]] if name in meant else _bearers(ledger, name)
        if len(found) == 1:
            present += found
        else:
            doubts[name] = {"players": asking.near_names(ledger, name), "is_new": not found}
    return list(dict.fromkeys(present)), doubts


def _bearers(ledger: Ledger, typed: str) -> list[str]:
    """An id wins over a display name. Case and accents need not match."""
    players = ledger.search(typed, limit=_MOST_ALIKE)
    if typed in players:
        return [typed]
    by_id: list[str] = [player for player in players if folded(player) == folded(typed)]
    return by_id or [player for player in players if folded(player.name or player) == folded(typed)]


def _address_of(visit: LiveVisit, round: Round) -> str:
    terms = {"category": round.category, "context": round.context, "sides": visit.get("sides")}
    address = visit.url("/matchups", pool=round.pool, round=round.position, **terms)
    return f"{address}&{urlencode({'player': round.players}, doseq=True)}"


def _games(visit: LiveVisit, round: Round, *, has_teams: bool) -> list[dict[str, Any]]:
    if visit.get("sides") == "1" or not has_teams:
        games = round.singles()
    else:
        games = round.doubles() if visit.get("sides") == "doubles" else [round.teams(visit.number("sides") or 2)]
    asked = [{"sides": sides, "neutral": True, "context": round.context} for sides in games]
    found = round.ledger.forecast(asked, **round.where)
    tags = dict.fromkeys(found.newcomers, "new player") | dict.fromkeys(found.closed, "account closed")
    return [
        {"sides": sides, "forecast": forecast, "tags": tags, "result": result, "record": _wins(visit, round, sides)}
        for sides, forecast, result in zip(games, found.rows, round.results(games), strict=True)
    ]


def _wins(visit: LiveVisit, round: Round, sides: NamedSides) -> list[str]:
    """For each side, the form that records its win, and then leads back to the round."""
    if not visit.may_record or len(sides) > MOST_ROWS:
        return []
    terms = {"pool": round.pool, "category": round.category, "context": round.context}
    filled_in = (_form_for([side, *(other for other in sides if other is not side)]) for side in sides)
    return [visit.url("/record", **terms, **fields, next=_address_of(visit, round)) for fields in filled_in]


def _form_for(sides: NamedSides) -> dict[str, Any]:
    """The first side has won. Of three or more, the others' places have yet to be chosen."""
    rows = max(map(len, sides))
    if len(sides) > 2 or rows > MOST_ROWS:
        fields: dict[str, Any] = {f"place_{row}": " & ".join(side) for row, side in enumerate(sides, 1)}
        fields |= {f"rank_{row}": "?" for row in range(2, len(sides) + 1)}
        return fields | {"mode": "finish", "rows": len(sides)}
    fields = {f"winner_{row}": name for row, name in enumerate(sides[0], 1)}
    fields |= {f"loser_{row}": name for row, name in enumerate(sides[1], 1)}
    is_uneven = len(sides[0]) != len(sides[1])  # on purpose, so it is not asked about
    return fields | (
        {"mode": "doubles", "rows": rows, "short_team": is_uneven or None} if rows > 1 else {"mode": "singles"}
    )


def _read(ledger: Ledger, visit: LiveVisit) -> dict[str, Any]:
    pools, pool = forms.pools_of_games(ledger, visit.get("pool"))
    if pool is None:
        return {"pool": None}
    names = forms.players_in(ledger, [pool])
    has_teams = SYSTEMS[pool.system].rates_teams
    present = visit.request.query_params.getlist("player")
    rules = ledger.rules(pool.pool)
    values: dict[str, Any] = {"games": [], "doubts": {}, "address": None, "refusal": None}
    try:
        present, values["doubts"] = _present(ledger, visit, names)
        if visit.get("sides") and not values["doubts"]:
            position = visit.number("round") or rules.position
            round = Round(ledger, present, pool.pool, position, visit.get("category"), visit.get("context"))
            values |= {"games": _games(visit, round, has_teams=has_teams), "address": _address_of(visit, round)}
    except Refused as refusal:
        values["refusal"] = refusal
    playing = {name for game in values["games"] for side in game["sides"] for name in side}
    values["resting"] = [name for name in present if playing and name not in playing]
    strangers = [name for name in present if name not in names]
    names |= dict.fromkeys(strangers) | ledger.display_names(strangers)
    values |= {"names": names, "present": present, "contexts": rules.contexts}
    return values | {"pools": pools, "pool": pool, "has_teams": has_teams}


async def matchups(visit: LiveVisit) -> Response:
    values = await visit.run(lambda ledger: _read(ledger, visit), "costly" if visit.get("round") else "match")
    if values["pool"] is None:
        return visit.render("club/no_pool")
    kept = drafts.read(visit, _DRAFT)
    pools = [each.pool for each in values["pools"]]
    asks_for_nothing = visit.request.query_params.keys() <= {"pool"}
    if asks_for_nothing and kept.get("pool") in pools and visit.get("pool") in (None, kept["pool"]):
        return visit.redirect(f"{visit.url('/matchups')}?{kept.get('query')}")
    # A browser is sent to the round's own address, so that Back and a reload show the same round.
    if values["address"] and not visit.get("round") and "text/html" in visit.request.headers.get("accept", ""):
        return visit.redirect(values["address"])
    response = visit.render("club/matchups", 422 if values["refusal"] else 200, **values)
    fields = values["address"] and {"pool": values["pool"].pool, "query": values["address"].partition("?")[2]}
    if visit.get("afresh") or (fields and not drafts.keep(visit, response, _DRAFT, fields, owner="")):
        drafts.remove(visit, response, _DRAFT)
    return response


ROUTES = [page("/matchups", matchups, "key")]
