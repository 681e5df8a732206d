"""Creating a pool, from what is played in it."""

from collections.abc import Mapping
from functools import cache
from typing import NamedTuple
from zoneinfo import available_timezones

from starlette.responses import Response

from ledger.admission.text import id_for
from ledger.application import Ledger
from ledger.server.console.pages import page
from ledger.server.console.visit import LiveVisit
from projections.errors import Problem, Refused


class PoolKind(NamedTuple):
    title: str
    examples: str
    system: str
    params: Mapping[str, float]  # such that a player is on the board after one game
    mode: str  # of the form that records a result


KINDS = {
    "singles": PoolKind("One against one", "Table tennis, chess, squash, darts, pool", "elo", {}, "singles"),
    "doubles": PoolKind("Doubles or teams", "Padel, table football, five-a-side", "bayes", {"min_games": 0}, "doubles"),
    "finish": PoolKind("Several players at once", "Board games, races, poker", "bayes", {"min_games": 0}, "finish"),
    "chess": PoolKind(
        "Chess at several speeds",
        "Separate ratings for blitz, rapid and so on",
        "csr",
        {"provisional_above": 350},
        "singles",
    ),
}


@cache
def time_zones() -> list[str]:
    """Those that are named after a place, and UTC."""
    return ["UTC", *sorted(zone for zone in available_timezones() if "/" in zone and not zone.startswith("Etc/"))]


def create(ledger: Ledger, visit: LiveVisit) -> None:
    """Sets the time zone, if the form asked for it, and creates the pool."""
    name = id_for("name", (visit.get("pool") or "").strip())
    kind = KINDS.get(visit.get("kind") or "")
    if visit.get("kind") == "other":
        kind = PoolKind("", "", visit.need("system"), {}, "singles")
    if kind is None:
        raise Refused(Problem("choose what is played"))
    # The same pool again is a double click, and is stored once.
    if any(each.pool == name and (each.results or each.system != kind.system) for each in ledger.pools()):
        raise Refused(Problem(f"there is a pool called {name!r} already", "name"))
    if "timezone" in visit.form:
        ledger.init(visit.need("timezone"))
    ledger.create_pool(name, kind.system, kind.params)


def next_page(visit: LiveVisit) -> str:
    """Where the form leads: to recording the first game, or to the rules of a system that was chosen by name."""
    name = (visit.get("pool") or "").strip()
    if kind := KINDS.get(visit.get("kind") or ""):
        return visit.url("/record", pool=name, mode=kind.mode)
    return visit.url("/manage/pool", pool=name)


def choices(ledger: Ledger) -> dict[str, object]:
    """For the form. Only the first pool comes with the question of the time zone."""
    is_first = not ledger.pools()
    zone = ledger.timezone.key
    zones = sorted({zone, *time_zones()}) if is_first else []
    return {"kinds": KINDS, "systems": ledger.systems(), "is_first": is_first, "zones": zones, "zone": zone}


async def form(visit: LiveVisit, refusal: Refused | None = None) -> Response:
    return visit.render("club/new_pool", 422 if refusal else 200, refusal=refusal, **await visit.run(choices, "read"))


async def submit(visit: LiveVisit) -> Response:
    try:
        await visit.write(lambda ledger: create(ledger, visit))
    except Refused as refusal:
        return await form(visit, refusal)
    return visit.redirect(next_page(visit))


ROUTES = [page("/manage/new-pool", form, "admin"), page("/manage/new-pool", submit, "admin", "POST")]
