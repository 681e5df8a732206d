"""Players: their cards, histories and statements, and for admins their ids."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated

from fastapi import Query, Request, Response

from ledger.application import Ledger
from ledger.server import limits
from ledger.server.auth import caller_of, needs, new_router
from ledger.server.bodies import body_of
from ledger.server.lanes import lane_for
from ledger.server.problems import answer
from ledger.server.routes.parameters import Category, Limit, Offset, OnlyPool, Player, When
from ledger.writes.upkeep import Erased, Renamed
from projections.errors import Problem, Refused
from projections.views.card import Card
from projections.views.history import History
from projections.views.statement import Statement

router = new_router("Players")
DryRun = Annotated[bool, Query(description="Check it, and change nothing.")]


@dataclass(slots=True)
class Match:
    player: str
    name: str | None  # the display name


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
    """Players whose id or display name holds the text, the closest first."""

    def read(ledger: Ledger) -> Matches:
        ids = ledger.search(q, limit=offset + limit, near=near)[offset:]
        names = ledger.display_names(ids)
        return Matches([Match(id, names.get(id)) for id in ids])

    return answer(await caller_of(request).read("costly", read))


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


@router.post("/v1/players/{id}/rename", **needs("admin", Renamed))
async def rename(
    request: Request,
    player: Player,
    to: Annotated[str, Query(description="The new id.", examples=["ana"])],
    dry_run: DryRun = False,
) -> Response:
    """Gives a player a new id. Their history stays, and so does the old id, as an alias."""
    return await _write(request, lambda ledger, by: ledger.rename(player, to, by=by, dry_run=dry_run))


@router.post("/v1/players/{id}/erase", **needs("admin", Erased))
async def erase(request: Request, player: Player, dry_run: DryRun = False) -> Response:
    """Removes a person's ids and display names for good. It cannot be undone. A dry run lists them."""
    return await _write(request, lambda ledger, by: ledger.erase(player, by=by, dry_run=dry_run))


async def _write(request: Request, write: Callable[[Ledger, str], Renamed]) -> Response:
    """A body is refused: a `dry_run` in it that went unread would erase someone."""
    caller = caller_of(request)
    key = caller.key
    assert key
    if (await body_of(request)).strip() not in (b"", b"{}"):
        raise Refused(Problem("this route takes no body; give its parameters in the query"))
    return answer(await caller.run("desk", lambda: write(caller.service.ledger, key.name)))
