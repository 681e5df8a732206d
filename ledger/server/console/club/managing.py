"""The list of pools, and one pool's page: its tiers, its rules, and removing it while it is empty."""

from collections.abc import Callable
from datetime import timedelta
from typing import Any

from starlette.responses import Response

from ledger.application import Ledger
from ledger.queries.boards.rules import PoolRules
from ledger.server.console.club import forms
from ledger.server.console.pages import page
from ledger.server.console.visit import LiveVisit
from projections.errors import Problem, Refused
from projections.state.rulebook import FIRST_SEASON
from projections.systems import SYSTEMS
from projections.systems.params import LISTING_PARAMS

_LABELS = {"placements": "games that it takes", "deviation": "least uncertainty", "keep": "ratings"}  # in refusals


async def pools(visit: LiveVisit) -> Response:
    found, zone = await visit.run(lambda ledger: (ledger.pools(), ledger.timezone.key), "read")
    if not found and not visit.get("removed"):
        return visit.redirect(visit.url("/manage/new-pool"))
    return visit.render("club/pools", pools=found, zone=zone, systems=SYSTEMS)


async def settings(visit: LiveVisit, refusal: Refused | None = None) -> Response:
    def read(ledger: Ledger) -> dict[str, Any]:
        rules = ledger.rules(visit.need("pool"))
        today = ledger.today()
        days = {"today": today, "year_ahead": today + timedelta(365)}
        is_empty = any(each.pool == rules.pool and not (each.results or each.players) for each in ledger.pools())
        return {"rules": rules, "is_empty": is_empty, "seasons": ledger.seasons(rules.pool).rows} | days

    values = await visit.run(read, "read")
    values |= {"system": SYSTEMS[values["rules"].system], "listing": LISTING_PARAMS, "tiers": _tiers(values["rules"])}
    values["unnamed_season"] = FIRST_SEASON
    values["labels"] = _LABELS | {each.name: each.meaning for each in values["system"].params}
    return visit.render("club/pool", 422 if refusal else 200, refusal=refusal, **values)


def _tiers(rules: PoolRules) -> dict[str, float]:
    """A system's own lowest tier has no lower end, where a pool's has to begin somewhere."""
    return {name: begins or 0 for name, begins in rules.tiers.items()}


def _typed_tiers(visit: LiveVisit) -> dict[str, float]:
    tiers: dict[str, float] = {}
    for field in (field for field in visit.form if field.startswith("tier_")):
        if not (name := visit.form[field].strip()):
            continue
        if name in tiers:
            raise Refused(Problem(f"there are two tiers called {name!r}"))
        if (begins := forms.decimal_in(visit, field.replace("tier_", "from_"), "rating")) is None:
            raise Refused(Problem(f"say at which rating {name!r} begins"))
        tiers[name] = begins
    return tiers


async def _save(visit: LiveVisit, changes: Callable[[PoolRules], dict[str, Any]], what: str) -> Response:
    def save(ledger: Ledger) -> None:
        """Only what differs, so that a double click stores one change."""
        rules = ledger.rules(visit.need("pool"))
        if changed := changes(rules):
            ledger.set_rules(pool=rules.pool, **changed)

    try:
        await visit.write(save)
    except Refused as refusal:
        return await settings(visit, refusal)
    return visit.redirect(visit.url("/manage/pool", pool=visit.need("pool"), saved=what))


async def save_tiers(visit: LiveVisit) -> Response:
    def changes(rules: PoolRules) -> dict[str, Any]:
        tiers = _typed_tiers(visit)
        return {} if tiers == _tiers(rules) else {"tiers": tiers}

    return await _save(visit, changes, "tiers")


async def save_rules(visit: LiveVisit) -> Response:
    def changes(rules: PoolRules) -> dict[str, Any]:
        typed = {name: forms.decimal_in(visit, f"param_{name}", name) for name in rules.params}
        params = {name: value for name, value in typed.items() if value not in (None, rules.params[name])}
        return {"params": params} if params else {}

    return await _save(visit, changes, "rules")


async def remove_pool(visit: LiveVisit) -> Response:
    def store(ledger: Ledger) -> None:
        if any(each.pool == visit.need("pool") for each in ledger.pools()):  # or else it is a double click
            ledger.undo(ledger.rules(visit.need("pool")).rows[0].position, limit=0)

    await visit.write(store, "desk")
    return visit.redirect(visit.url("/manage", removed=1))


ROUTES = [
    page("/manage", pools, "admin"),
    page("/manage/pool", settings, "admin"),
    page("/manage/pool/remove", remove_pool, "admin", "POST"),
    page("/manage/pool/tiers", save_tiers, "admin", "POST"),
    page("/manage/pool/rules", save_rules, "admin", "POST"),
]
