"""Working a case: the suspects of all pools, and one suspect's evidence game by game."""

from typing import Any

from starlette.responses import Response

from ledger.application import Ledger
from ledger.pages.evidence_chart import evidence_chart
from ledger.queries.fair_play.cases import CaseEvidence, case, cases
from ledger.queries.fair_play.evidence import SIGNALS
from ledger.queries.players.careers import careers
from ledger.server.console.desk import ROWS, desk_page
from ledger.server.console.pages import page
from ledger.server.console.visit import LiveVisit
from projections.views.snapshot import PlayerId

_MOST_BANNED = 100  # with one form, whose address has them all


async def suspects(visit: LiveVisit) -> Response:
    found, pool = await visit.ask(cases), visit.get("pool")
    rows = [row for row in found.rows if pool in (None, row.pool)]
    return await desk_page(visit, "suspects", cases=found, pool=pool, rows=rows, signals=SIGNALS, size=ROWS)


async def suspect(visit: LiveVisit) -> Response:
    """One piece of the evidence is shown in full: the one with that number, or else the first in the `pool`."""
    player = visit.need("player")
    pool = visit.get("pool")
    number = visit.number("evidence")

    def read(ledger: Ledger) -> dict[str, Any]:
        found = ledger.ask(case, player)
        asked = found.rows[number - 1 :] if number else [row for row in found.rows if row.pool == pool]
        if (chosen := next(iter(asked or found.rows), None)) is None:
            return {"case": found, "chosen": None}
        drawn = (evidence_chart(career, chosen.played) for career in ledger.ask(careers, player, chosen.pool))
        return {
            "case": found,
            "chosen": chosen,
            "drawings": [chart for chart in drawn if chart.marks],
            "feeders": {feeder: _record_against(feeder, chosen) for feeder in chosen.feeders},
            "accomplices": _accomplices(chosen),
        }

    return await desk_page(visit, "suspect", signals=SIGNALS, size=ROWS, **await visit.run(read, "desk"))


def _record_against(feeder: PlayerId, evidence: CaseEvidence) -> tuple[float, int]:
    """The suspect's score, and of how many games."""
    scores = [game.score for game in evidence.played if feeder in game.opponents]
    return sum(scores), len(scores)


def _accomplices(evidence: CaseEvidence) -> dict[str, str]:
    """As fields of the form for a ban."""
    return {f"also_{number}": player for number, player in enumerate(evidence.accomplices[:_MOST_BANNED], 1)}


ROUTES = [page("/desk", suspects, "admin"), page("/desk/suspect", suspect, "admin")]
