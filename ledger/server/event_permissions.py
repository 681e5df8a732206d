"""Which events a key may send."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ledger.admission.text import clean_id
from ledger.queries.boards.pools import pools_with_guests
from ledger.server.service import Service
from ledger.store.keys import Key
from projections.errors import Forbidden, Problem, Refused
from projections.events import TOPICS
from projections.events.generated_ids import is_generated

SERVICE_TYPES = {topic for topic, kind in TOPICS.items() if kind.sender == "service"}


async def check_events(service: Service, key: Key, events: Sequence[Any]) -> None:
    """What is malformed passes here, and is refused on admission."""
    if key.has("admin"):
        return
    allowed = {*SERVICE_TYPES, *key.may} if key.has("service") else {"game"}
    departure = None
    for line, event in enumerate(events, 1):
        if not isinstance(event, dict) or not isinstance(kind := event.get("type"), str) or kind not in TOPICS:
            continue
        if kind not in allowed:
            cause = f"this {key.role}'s key may send {', '.join(sorted(allowed))}, not {kind}"
            raise Forbidden(Problem(cause, "type", line))
        if kind == "void" and event.get("batch") is not None:
            raise Forbidden(Problem("only an admin may void a whole batch", "batch", line))
        if event.get("replaces") is not None:
            raise Forbidden(Problem("only an admin may replace a game", "replaces", line))
        for field in ("id", "target"):  # whether or not it is taken, which a conflict would tell
            if is_generated(event.get(field)):
                raise Forbidden(
                    Problem("has the form of the ids that imports generate, which are for admins", field, line)
                )
        if key.pools and _is_outside(event.get("pool"), key.pools):
            raise Forbidden(Problem(f"the key is limited to {', '.join(key.pools)}", "pool", line))
        if kind == "guest_left":
            departure = departure or line
    if key.pools and departure:
        reached = await service.lanes.run("read", key, lambda: service.ledger.ask(pools_with_guests))
        if not reached <= set(key.pools):
            cause = "a guest leaves every pool that rates guests, so a limited key must have them all"
            raise Forbidden(Problem(cause, "type", departure))


def _is_outside(pool: object, pools: list[str]) -> bool:
    try:
        return clean_id(pool) not in pools
    except ValueError:
        return False


def within_pools(refusal: Refused, key: Key) -> Refused:
    """A limited key may name a pool that does not exist yet. It is not told which others do."""
    if not key.pools:
        return refusal
    hidden = "there is no such pool yet"
    problems = (replace(p, cause=hidden) if p.cause.startswith("there is no pool") else p for p in refusal.problems)
    return type(refusal)(*problems)
