"""Two sides: what is at stake between them, and two players' record."""

from dataclasses import dataclass
from datetime import datetime
from typing import TYPE_CHECKING, Annotated, Any

from fastapi import Query, Request, Response

from ledger.application import Ledger
from ledger.server import limits
from ledger.server.auth import caller_of, needs, new_router
from ledger.server.lanes import lane_for
from ledger.server.problems import answer
from ledger.server.routes.parameters import Category, Limit, Offset, OnlyPool, Player, Pool, When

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


@dataclass(slots=True)
class _Record:
    pool: str
    games: int
    wins: int
    draws: int
    losses: int
    score: float
    expected: float | None
    change: float
    first: datetime
    last: datetime


@dataclass(slots=True)
class Record(_Record):
    opponent: str


@dataclass(slots=True)
class PartnerRecord(_Record):
    partner: str


@dataclass(slots=True)
class PartnerRecords:
    as_of: datetime | None
    position: int
    player: str
    total: int
    rows: list[PartnerRecord]


@dataclass(slots=True)
class Records:
    as_of: datetime | None
    position: int
    player: str
    total: int
    rows: list[Record]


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


@router.get("/v1/players/{id}/versus", **needs("reader", Records))
async def versus(
    request: Request,
    player: Player,
    when: When,
    opponent: Annotated[str | None, Query(description="Only this opponent.", examples=["bo"])] = None,
    pool: OnlyPool = None,
    category: Category = None,
    limit: Limit = limits.DEFAULT_PAGE,
    offset: Offset = 0,
) -> Response:
    """The player's record in rated games, by pool and opponent, the most games first."""

    def read(ledger: Ledger) -> Records:
        found = ledger.versus(player, opponent, pool=pool, category=category, **when)
        rows = [Record(**row) for row in found.slice(offset, limit).to_dicts()]
        return Records(**_about(found, "player"), total=len(found), rows=rows)

    return answer(await caller_of(request).read(lane_for(when), read))


@router.get("/v1/players/{id}/partners", **needs("reader", PartnerRecords))
async def partners(
    request: Request,
    player: Player,
    when: When,
    pool: OnlyPool = None,
    category: Category = None,
    limit: Limit = limits.DEFAULT_PAGE,
    offset: Offset = 0,
) -> Response:
    """The player's record in rated games beside each teammate, the most games first."""

    def read(ledger: Ledger) -> PartnerRecords:
        found = ledger.partners(player, pool=pool, category=category, **when)
        rows = [PartnerRecord(**row) for row in found.slice(offset, limit).to_dicts()]
        return PartnerRecords(**_about(found, "player"), total=len(found), rows=rows)

    return answer(await caller_of(request).read(lane_for(when), read))
