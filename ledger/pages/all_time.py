"""Hindsight in the console: a pool's all-time peaks, and the curve for a player's chart."""

from contextlib import suppress
from typing import Any

from starlette.responses import Response

from ledger.pages.boards import ROWS
from ledger.pages.visit import Visit
from ledger.queries.hindsight.answers import CurveRow, is_quick_to_fit
from ledger.queries.players.profile import Profile
from ledger.reader import Reader
from projections.errors import Forbidden, Unavailable
from projections.systems import SYSTEMS


async def peaks(visit: Visit) -> Response:
    size = visit.page_size(ROWS)
    offset = visit.offset(size)

    def read(ledger: Reader) -> dict[str, Any]:
        rules = ledger.rules(visit.get("pool"), **visit.when)
        values = {"pool": rules.pool, "system": SYSTEMS[rules.system]}
        try:
            found = ledger.hindsight(rules.pool, peaks=True, category=visit.get("category"), may_lag=True, **visit.when)
        except Forbidden as refusal:  # the pool is too large, which must not stop a site from being published
            return values | {"about": None, "refusal": str(refusal)}
        return values | {"about": found.about, "rows": found.records(found.slice(offset, size)), "total": len(found)}

    return visit.render("all_time", offset=offset, size=size, **await visit.run(read, "costly"))


async def curve(visit: Visit, profile: Profile) -> list[CurveRow] | None:
    """None if it is left out for now. A page waits for a large pool's fit only when the visitor has asked for it.

    A published site has no curves, since each new game would change every player's page.
    """
    own = profile.standing
    if own is None or not visit.is_live:
        return []

    def read(ledger: Reader) -> list[CurveRow]:
        found = ledger.hindsight(
            own.pool, player=profile.card.player, category=own.category, may_lag=True, **visit.when
        )
        return [CurveRow(**row) for row in found.to_dicts()]

    if visit.get("hindsight"):
        return await visit.run(read, "costly")
    with suppress(Unavailable):  # a busy server still shows the rest
        if await visit.ask(is_quick_to_fit, own.pool):
            return await visit.run(read, "costly")
    return None
