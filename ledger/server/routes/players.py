"""The search for a player, and for admins a change of their ids and verdicts on many games at once."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import Path, Query, Request, Response

from ledger.application import Ledger
from ledger.corrections.correction import Correction
from ledger.server import limits
from ledger.server.auth import caller_of, needs, new_router
from ledger.server.bodies import body_of
from ledger.server.problems import answer
from ledger.server.routes.parameters import Limit, Offset, PlayerInPath, with_plus
from ledger.writes.upkeep import Erased, Renamed
from projections.errors import Problem, Refused
from projections.events.fields import MAX_POSITION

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
        found = ledger.search(q, limit=offset + limit, near=near)[offset:]
        return Matches([Match(player, player.name) for player in found])

    return answer(await caller_of(request).read("costly", read))


@router.post("/v1/players/{id}/rename", **needs("admin", Renamed))
async def rename(
    request: Request,
    player: PlayerInPath,
    to: Annotated[str, Query(description="The new id.", examples=["ana"])],
    dry_run: DryRun = False,
) -> Response:
    """Gives a player a new id. Their history stays, and so does the old id, as an alias."""
    return await _write(request, lambda ledger, by: ledger.rename(player, to, by=by, dry_run=dry_run))


@router.post("/v1/players/{id}/erase", **needs("admin", Erased))
async def erase(request: Request, player: PlayerInPath, dry_run: DryRun = False) -> Response:
    """Removes a person's ids and display names for good, with those of merged accounts. It cannot be undone.

    A banned player's id is then free to play again. To look first, read a dry run's `other_accounts` and `banned_for`.
    """
    return await _write(request, lambda ledger, by: ledger.erase(player, by=by, dry_run=dry_run))


@router.post("/v1/players/{id}/void", **needs("admin", Correction))
async def void_between(
    request: Request,
    player: PlayerInPath,
    opponent: Annotated[str, Query(description="The other player.", examples=["bo"])],
    since: Annotated[str | None, Query(description="Spare the games before then.")] = None,
    pool: Annotated[str | None, Query(description="Only in this pool.")] = None,
    note: Annotated[str | None, Query(description="Why. It is stored for good.")] = None,
    dry_run: DryRun = False,
    limit: Limit = limits.DEFAULT_PAGE,
) -> Response:
    """Strikes all the games in which the two were opponents, as one batch."""
    which: dict[str, Any] = {"between": (player, opponent), "since": with_plus(since), "pool": pool}
    return await _write(
        request, lambda ledger, by: ledger.void(**which, note=note, by=by, dry_run=dry_run, limit=limit)
    )


@router.post("/v1/verdicts/{position}/undo", tags=["Fair play"], **needs("admin", Correction))
async def undo_batch(
    request: Request,
    position: Annotated[int, Path(description="Of any one of them.", ge=1, le=MAX_POSITION)],
    note: Annotated[str | None, Query(description="Why. It is stored for good.")] = None,
    dry_run: DryRun = False,
    limit: Limit = limits.DEFAULT_PAGE,
) -> Response:
    """Takes back a verdict and all that were given with it, such as the voids of the games between two players."""
    return await _write(
        request, lambda ledger, by: ledger.undo(batch=position, note=note, by=by, dry_run=dry_run, limit=limit)
    )


async def _write(request: Request, write: Callable[[Ledger, str], Renamed | Correction]) -> Response:
    """A body is refused: a `dry_run` in it that went unread would erase someone."""
    caller = caller_of(request)
    key = caller.key
    assert key
    if (await body_of(request)).strip() not in (b"", b"{}"):
        raise Refused(Problem("this route takes no body; give its parameters in the query"))
    return answer(await caller.run("desk", lambda: write(caller.service.ledger, key.name)))
