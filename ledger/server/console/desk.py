"""What an admin looks into: struck games, the event log, the audit and the clock."""

from typing import Any

from starlette.responses import Response

from ledger.admission.text import id_for
from ledger.application import Ledger
from ledger.queries.fair_play.log_lines import log_lines
from ledger.queries.players.search import typed_player
from ledger.server.console.pages import page
from ledger.server.console.visit import LiveVisit
from ledger.server.problems import told
from projections.errors import NotFound, Refused
from projections.events import TOPICS

ROWS = 50


async def desk_page(visit: LiveVisit, template: str, status: int = 200, /, **values: Any) -> Response:
    fault = await visit.run(lambda ledger: ledger.clock_fault(), "quick")
    return visit.render(f"desk/{template}", status, clock_fault=fault, **values)


async def struck(visit: LiveVisit) -> Response:
    player = visit.need("player")
    opponent = visit.get("opponent")
    offset = visit.offset(ROWS)
    found = await visit.run(lambda ledger: ledger.struck_games(player, opponent, limit=ROWS, offset=offset), "desk")
    return await desk_page(visit, "struck", found=found, offset=offset, size=ROWS)


async def log(visit: LiveVisit) -> Response:
    kind, pool, id, player = (visit.get(name) for name in ("type", "pool", "id", "player"))
    values: dict[str, Any] = {"rows": [], "lines": [], "typed": None, "cause": None, "types": sorted(TOPICS)}

    def read(ledger: Ledger) -> None:
        values["typed"] = typed = ledger.ask(typed_player, id_for("player", player)) if player else None
        filters: dict[str, Any] = {
            "player": typed and typed.name,
            "pool": pool,
            "id": id,
            "types": [kind] if kind else [],
        }
        values["rows"] = ledger.log(**filters, before=visit.number("before"), limit=ROWS + 1, latest=True).rows[::-1]
        values["lines"] = ledger.ask(log_lines, [row["position"] for row in values["rows"][:ROWS]])[::-1]

    try:
        await visit.run(read, "desk" if kind or pool or id or player else "read")  # a filter may read the whole log
    except (NotFound, Refused) as error:
        values["cause"] = told(error)
    return await desk_page(visit, "log", 422 if values["cause"] else 200, **values)


async def audit(visit: LiveVisit) -> Response:
    """Only the form's POST runs one, since it reads the whole log."""
    result, cause = None, None
    if visit.request.method == "POST":
        try:
            result = await visit.run(lambda ledger: ledger.audit(visit.get("expect")), "audit")
        except Refused as refusal:
            cause = f"an earlier head: {refusal.problems[0].cause}"
    head = (await visit.run(lambda ledger: ledger.log(limit=1, latest=True), "read")).rows[0]
    return await desk_page(visit, "audit", 422 if cause else 200, head=head, result=result, cause=cause)


async def clock(visit: LiveVisit) -> Response:
    """It shows what a repair would do, and its form makes one."""
    by = visit.key.name if visit.key else None
    dry_run = visit.request.method == "GET"

    def read(ledger: Ledger) -> dict[str, Any]:
        repair = ledger.repair_clock(dry_run=dry_run, by=by) if ledger.clock_fault() else None
        return {
            "repair": repair,
            "lines": ledger.ask(log_lines, [row["position"] for row in repair.rows[:ROWS]] if repair else []),
        }

    return await desk_page(visit, "clock", **await visit.run(read, "desk"))


ROUTES = [
    page("/desk/struck", struck, "admin"),
    page("/desk/log", log, "admin"),
    page("/desk/audit", audit, "admin"),
    page("/desk/audit", audit, "admin", "POST"),
    page("/desk/clock", clock, "admin"),
    page("/desk/clock", clock, "admin", "POST"),
]
