"""Players: their cards, histories and statements."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import Query, Request, Response

from ledger.application import Ledger
from ledger.server import limits
from ledger.server.auth import caller_of, needs, new_router
from ledger.server.lanes import lane_for
from ledger.server.problems import answer
from ledger.server.routes.parameters import Category, Limit, Offset, OnlyPool, Player, When
from projections.views.card import Card
from projections.views.history import History
from projections.views.statement import Statement

router = new_router("Players")


@dataclass(slots=True)
class Match:
    player: str


@dataclass(slots=True)
class Matches:
    rows: list[Match]


@router.get("/v1/players", **needs("reader", Matches))
async def search(
    request: Request,
    q: Annotated[str, Query(description="Part of a name. Case, accents and spaces do not matter.", examples=["an"])],
    limit: Limit = 20,
    offset: Offset = 0,
    near: Annotated[bool, Query(description="Add a few names that are spelt almost like it.")] = False,
) -> Response:
    """Players whose name holds the text, the closest first."""
    names = await caller_of(request).read("costly", lambda ledger: ledger.search(q, limit=offset + limit, near=near))
    return answer(Matches([Match(name) for name in names[offset:]]))


@router.get("/v1/players/{id}", **needs("public", Card))
async def card(request: Request, player: Player, when: When, pool: OnlyPool = None) -> Response:
    """The player's standing in every pool and category. With no key, a closed or merged account has no rows."""
    caller = caller_of(request)
    return answer(await caller.read(lane_for(when), lambda ledger: ledger.player(player, pool=pool, **when)))


@router.get("/v1/players/{id}/history", **needs("public", History))
async def history(
    request: Request,
    player: Player,
    when: When,
    pool: OnlyPool = None,
    category: Category = None,
    limit: Limit = limits.DEFAULT_PAGE,
    offset: Offset = 0,
) -> Response:
    """Each rated result, oldest first. `limit` and `offset` count back from the latest."""

    def read(ledger: Ledger) -> History:
        return ledger.history(player, pool=pool, category=category, limit=limit, offset=offset, **when)

    return answer(await caller_of(request).read(lane_for(when), read))


@router.get("/v1/players/{id}/statement", **needs("reader", Statement))
async def statement(
    request: Request, player: Player, when: When, pool: OnlyPool = None, limit: Limit = limits.DEFAULT_PAGE
) -> Response:
    """Why a rating is what it is: results, decay and corrections. Only an admin is told who a verdict names."""
    caller = caller_of(request)
    return answer(await caller.read("costly", lambda ledger: ledger.explain(player, pool=pool, limit=limit, **when)))
