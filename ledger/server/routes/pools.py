"""Pools, with their rules, seasons, leaderboards and tournaments."""

from dataclasses import dataclass, replace
from typing import Annotated

from fastapi import Path, Query, Request, Response

from ledger.application import Ledger
from ledger.server import limits
from ledger.server.auth import caller_of, needs, new_router
from ledger.server.lanes import lane_for
from ledger.server.problems import answer
from ledger.server.routes.parameters import Category, Limit, Offset, Pool, When
from projections.systems.turbo.table import TournamentTable
from projections.views.catalogue import PoolInfo, PoolRules, SystemInfo
from projections.views.leaderboard import Leaderboard
from projections.views.seasons import SeasonList

router = new_router("Pools")


@dataclass(slots=True)
class Pools:
    total: int
    rows: list[PoolInfo]


@dataclass(slots=True)
class Systems:
    rows: list[SystemInfo]


@router.get("/v1/pools", **needs("public", Pools))
async def pools(request: Request, when: When, limit: Limit = limits.DEFAULT_PAGE, offset: Offset = 0) -> Response:
    """Each pool, with its system and its size."""
    found = await caller_of(request).read(lane_for(when), lambda ledger: ledger.pools(**when))
    return answer(Pools(len(found), found[offset : offset + limit]))


@router.get("/v1/pools/{pool}/rules", **needs("public", PoolRules))
async def rules(
    request: Request, pool: Pool, when: When, limit: Limit = limits.DEFAULT_PAGE, offset: Offset = 0
) -> Response:
    """The parameters in force, and the dated list of changes."""
    found = await caller_of(request).read(lane_for(when), lambda ledger: ledger.rules(pool, **when))
    return answer(replace(found, rows=found.rows[offset : offset + limit]))


@router.get("/v1/pools/{pool}/leaderboard", **needs("public", Leaderboard))
async def leaderboard(
    request: Request,
    pool: Pool,
    when: When,
    category: Category = None,
    all: Annotated[bool, Query(description="Add the unlisted, with `rank` null.")] = False,
    limit: Limit = limits.DEFAULT_PAGE,
    offset: Offset = 0,
    around: Annotated[str | None, Query(description="Centre the page on this player.")] = None,
    season: Annotated[str | None, Query(description="That season's last board, as corrected.")] = None,
    as_seen: Annotated[bool, Query(description="With `season`: as people saw it then.")] = False,
) -> Response:
    """The ranking. `limit` and `offset` count within each category. To page, pass the first page's `position`."""

    def read(ledger: Ledger) -> Leaderboard:
        return ledger.leaderboard(
            pool,
            category=category,
            all=all,
            limit=limit,
            offset=offset,
            around=around,
            season=season,
            as_seen=as_seen,
            **when,
        )

    return answer(await caller_of(request).read("costly" if as_seen else lane_for(when), read))


@router.get("/v1/pools/{pool}/seasons", **needs("public", SeasonList))
async def seasons(
    request: Request, pool: Pool, when: When, limit: Limit = limits.DEFAULT_PAGE, offset: Offset = 0
) -> Response:
    """Each season's dates, games and champion, oldest first."""
    found = await caller_of(request).read("costly", lambda ledger: ledger.seasons(pool, **when))
    return answer(replace(found, rows=found.rows[offset : offset + limit]))


@router.get("/v1/pools/{pool}/tournaments/{id}", **needs("public", TournamentTable))
async def tournament(
    request: Request,
    pool: Pool,
    id: Annotated[str, Path(description="The tournament's id.")],
    when: When,
    limit: Limit = limits.DEFAULT_PAGE,
    offset: Offset = 0,
) -> Response:
    """A Turbo tournament's table."""

    def read(ledger: Ledger) -> TournamentTable:
        return ledger.tournament(id, pool=pool, limit=limit, offset=offset, **when)

    return answer(await caller_of(request).read(lane_for(when, "table"), read))


@router.get("/v1/systems", **needs("reader", Systems))
async def systems() -> Response:
    """The rating systems, with their parameters and defaults."""
    return answer(Systems(Ledger.systems()))
