"""What an admin looks into: the suspects, the event log and the audit."""

from typing import Any

from starlette.responses import Response

from ledger.server.console.pages import page
from ledger.server.console.visit import Visit
from ledger.server.problems import told
from projections.errors import NotFound, Refused
from projections.events import TOPICS

ROWS = 50


async def suspects(visit: Visit) -> Response:
    pools, offset = await visit.run(lambda ledger: ledger.pools(), "read"), visit.offset(ROWS)
    pool = visit.get("pool") or next((each.pool for each in sorted(pools, key=lambda each: -each.results)), None)
    evidence: dict[str, list[dict[str, Any]]] = {}
    for row in await visit.run(lambda ledger: ledger.suspects(pool).to_dicts(), "desk") if pool else []:
        evidence.setdefault(row["player"], []).append(row)
    return visit.render("desk/suspects", pools=pools, pool=pool, rows=list(evidence.items()), offset=offset, size=ROWS)


async def log(visit: Visit) -> Response:
    kind, before = visit.get("type"), visit.number("before")
    filters = {name: visit.get(name) for name in ("player", "pool", "id")}
    rows, cause = [], None
    try:
        found = await visit.run(
            lambda ledger: ledger.log(
                player=filters["player"],
                pool=filters["pool"],
                id=filters["id"],
                types=[kind] if kind else [],
                before=before,
                limit=ROWS + 1,
                latest=True,
            ),
            "desk" if kind or any(filters.values()) else "read",  # a filter may read the whole log
        )
        rows = found.rows[::-1]
    except (NotFound, Refused) as error:
        cause = told(error)
    values = {"rows": rows[:ROWS], "has_more": len(rows) > ROWS, "types": sorted(TOPICS), "cause": cause}
    return visit.render("desk/log", 422 if cause else 200, **values)


async def audit(visit: Visit) -> Response:
    """Only the form's POST runs one, since it reads the whole log."""
    result, cause = None, None
    if visit.request.method == "POST":
        try:
            result = await visit.run(lambda ledger: ledger.audit(visit.get("expect")), "audit")
        except Refused as refusal:
            cause = told(refusal)
    head = (await visit.run(lambda ledger: ledger.log(limit=1, latest=True), "read")).rows[0]
    return visit.render("desk/audit", 422 if cause else 200, head=head, result=result, cause=cause)


ROUTES = [
    page("/desk", suspects, "admin"),
    page("/desk/log", log, "admin"),
    page("/desk/audit", audit, "admin"),
    page("/desk/audit", audit, "admin", "POST"),
]
