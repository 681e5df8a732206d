"""What a matchmaker asks: some players' ratings, forecasts of many games, and the fairest split."""

from collections.abc import Callable
from typing import Annotated, Any

from fastapi import Query, Request, Response

from ledger.application import Ledger
from ledger.entrants import check_fields
from ledger.reads.matchups import MAX_BALANCED, MAX_GAMES, MAX_RATINGS
from ledger.server import limits
from ledger.server.auth import caller_of, needs, new_router
from ledger.server.bodies import body_of, json_in
from ledger.server.lanes import lane_for
from ledger.server.problems import answer
from ledger.server.routes.parameters import Pool, When
from ledger.snapshots import AsOf
from projections.views.forecasts import Balance, Forecasts, PlayerRatings

router = new_router("Matchups")

_NEEDED_CATEGORY = "Needed in a pool that has categories."
_IDS = {"type": "array", "items": {"type": "string"}}
_NEUTRAL = {"type": "boolean", "description": "The first of two sides has no advantage."}
_CATEGORY = {"type": "string", "description": _NEEDED_CATEGORY}


def _object(**properties: Any) -> dict[str, Any]:
    """The schema of an object whose first property is required."""
    required = list(properties)[:1]
    return {"type": "object", "properties": properties, "required": required, "additionalProperties": False}


_GAME = _object(sides={"type": "array", "items": _IDS | {"minItems": 1}, "minItems": 2}, neutral=_NEUTRAL)
_GAMES = _object(games={"type": "array", "items": _GAME, "maxItems": MAX_GAMES}, category=_CATEGORY)
_SPLIT = _object(
    players=_IDS | {"minItems": 2, "maxItems": MAX_BALANCED},
    sides={"type": "integer", "minimum": 2, "maximum": MAX_BALANCED, "default": 2},
    together={"type": "array", "items": _IDS, "description": "Parties, each of which stays on one side."},
    neutral=_NEUTRAL,
    category=_CATEGORY,
)


def _body(schema: dict[str, Any], **example: Any) -> dict[str, Any]:
    return {"required": True, "content": {"application/json": {"schema": schema, "example": example}}}


@router.get("/v1/pools/{pool}/ratings", **needs("reader", PlayerRatings))
async def ratings(
    request: Request,
    pool: Pool,
    player: Annotated[list[str], Query(description=f"Up to {MAX_RATINGS:,} times.", examples=[["ana", "bo"]])],
    when: When,
    category: Annotated[str | None, Query(description=_NEEDED_CATEGORY, examples=["blitz"])] = None,
) -> Response:
    """These players' ratings, in the order asked. An id that is not known is a newcomer."""

    def read(ledger: Ledger) -> PlayerRatings:
        return ledger.ratings_of(player, pool=pool, category=category, **when)

    return answer(await caller_of(request).read(lane_for(when), read))


@router.post(
    "/v1/pools/{pool}/predict",
    **needs("reader", Forecasts, requestBody=_body(_GAMES, games=[{"sides": [["ana"], ["bo"]]}], category="blitz")),
)
async def forecast(request: Request, pool: Pool, when: When) -> Response:
    """Each side's expected score in each game, and for two sides the first one's chances. It stores nothing."""

    def read(ledger: Ledger, asked: dict[str, Any]) -> Forecasts:
        return ledger.forecast(pool=pool, **asked, **when)

    return await _answer_to_body(request, when, _GAMES, read)


@router.post(
    "/v1/pools/{pool}/balance",
    **needs("reader", Balance, requestBody=_body(_SPLIT, players=["ana", "bo"], category="blitz")),
)
async def balance(request: Request, pool: Pool, when: When) -> Response:
    """The fairest split of the players into sides, which keeps each party together. It stores nothing."""

    def read(ledger: Ledger, asked: dict[str, Any]) -> Balance:
        return ledger.balance(pool=pool, **asked, **when)

    return await _answer_to_body(request, when, _SPLIT, read)


async def _answer_to_body(
    request: Request, when: AsOf, schema: dict[str, Any], read: Callable[[Ledger, dict[str, Any]], object]
) -> Response:
    body = await body_of(request)

    def work(ledger: Ledger) -> Response:
        check_fields(None, sent := json_in(body), schema["properties"])
        given = {name: value for name, value in sent.items() if value is not None}
        return answer(read(ledger, dict.fromkeys(schema["required"]) | given))

    # Few calls may wait in the costly lane, which bounds the memory that large bodies hold.
    return await caller_of(request).read(lane_for(when, "match" if len(body) <= limits.FORM_BYTES else "costly"), work)
