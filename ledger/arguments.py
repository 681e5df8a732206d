"""Checks of the arguments that many of a Ledger's methods take."""

from collections.abc import Iterable, Mapping
from typing import Any

from ledger.admission.commands import refuse
from ledger.admission.text import When, id_for, moment_to_read
from projections.errors import NotFound, Problem, Refused, suggest
from projections.events.columns import code_of
from projections.views.contexts import has_context, recent_contexts
from projections.views.snapshot import Snapshot


def check_page(limit: int | None, offset: int = 0) -> None:
    for field, value in (("limit", limit), ("offset", offset)):
        if value is not None and value < 0:
            raise Refused(Problem("cannot be negative", field))


def pool_name(pool: str | None) -> str | None:
    return None if pool is None else id_for("pool", pool)


def pool_names(pools: Iterable[str]) -> list[str]:
    """Each once, in order. A text is one name, and not its letters."""
    return sorted({id_for("pool", pool) for pool in ([pools] if isinstance(pools, str) else pools)})


def context_code(snapshot: Snapshot, pool: str | None, context: str | None) -> int | None:
    """What a timeline has for the games of this context. The pool, or with none any pool, must know it."""
    if context is None:
        return None
    name = id_for("context", context)
    pools = list(snapshot.state.pools.values()) if pool is None else [snapshot.state.pool(pool_name(pool))]
    if not any(has_context(each, name) for each in pools):
        known = {other for each in pools for other in recent_contexts(snapshot, each)}
        where = "" if pool is None else f" in {pools[0].name!r}"
        raise NotFound(f"no game{where} has the context {name!r}{suggest(name, sorted(known))}")
    return code_of(name)


def start_moment(snapshot: Snapshot, field: str, when: When | None) -> int | None:
    """Where a stretch of time begins: a bare date is the start of its day."""
    return None if when is None else moment_to_read(field, when, snapshot.state.zone, end_of_day=False)


def check_fields(field: str | None, given: Any, known: Iterable[str]) -> None:
    if not isinstance(given, dict | Mapping):
        refuse(field, "must be a JSON object")
    for name in given:
        if name not in known:
            shown = str(name)[:60]
            refuse(f"{field}.{shown}" if field else shown, f"unknown field{suggest(shown, sorted(known))}")
