"""Two sides: what is at stake between them, and two players' record."""

from dataclasses import dataclass
from datetime import datetime
from typing import TYPE_CHECKING, Annotated, Any

from fastapi import Query, Request, Response

from ledger.application import Ledger
from ledger.server.auth import caller_of, needs, new_router
from ledger.server.lanes import lane_for
from ledger.server.problems import answer
from ledger.server.routes.parameters import Category, Pool, When

if TYPE_CHECKING:
    from ledger.reports.report import Report

router = new_router("Matchups")


@dataclass(slots=True)
class Stake:
    player: str
    opponent: str
    category: str | None
    rating: float
    deviation: float | None
    expected: float | None
    win: float
    draw: float
    loss: float
    side: int
    win_chance: float | None
    draw_chance: float | None
    loss_chance: float | None
    first_chance: float | None


@dataclass(slots=True)
class Prediction:
    as_of: datetime | None
    position: int
    pool: str
    newcomers: list[str]
    closed: list[str]
    rows: list[Stake]


def _about(report: "Report", *names: str) -> dict[str, Any]:
    return {name: report.about[name] for name in ("as_of", "position", *names)}


@router.get("/v1/pools/{pool}/predict", **needs("reader", Prediction))
async def predict(
    request: Request,
    pool: Pool,
    first: Annotated[str, Query(description="White, or at home. A team is like `ana & bo`.", examples=["ana"])],
    second: Annotated[str, Query(examples=["bo"])],
    when: When,
    category: Category = None,
    neutral: Annotated[bool, Query(description="Neither has the first move, or is at home.")] = False,
) -> Response:
    """Each player's expected score and chances. `win`, `draw` and `loss` are the rating points that each would pay."""

    def read(ledger: Ledger) -> Prediction:
        found = ledger.predict(first, second, pool=pool, category=category, neutral=neutral, **when)
        return Prediction(
            **_about(found, "pool", "newcomers", "closed"), rows=[Stake(**row) for row in found.to_dicts()]
        )

    return answer(await caller_of(request).read(lane_for(when), read))
