"""Creating pools, and changing how they are rated."""

from collections.abc import Mapping, Sequence
from typing import Any

from ledger.admission.text import When
from ledger.arguments import check_page
from ledger.corrections.correction import Correction
from ledger.writer import Batch, Receipt, Writer

Numbers = Mapping[str, float]


def create_pool(
    writer: Writer,
    pool: str,
    system: str,
    params: Numbers | None = None,
    *,
    tiers: Numbers | None = None,
    contexts: Sequence[str] | None = None,
) -> Receipt:
    """A new pool, rated by this system. Parameters that are left out have their defaults.

    `tiers` names bands of rating, each by the rating at which it begins: {"Silver": 1400, "Gold": 1600}.
    In `bayes`, `contexts` are the surfaces, maps or modes in which each player has a rating besides their own.
    """
    event = {"type": "pool", "pool": pool, "system": system, "params": dict(params or {}), "tiers": _copy(tiers)}
    return writer.append_built(Batch([event | {"contexts": contexts}]))


def set_rules(
    writer: Writer,
    params: Numbers | None = None,
    *,
    tiers: Numbers | None = None,
    pool: str | None = None,
    at: When | None = None,
    note: str | None = None,
    by: str | None = None,
) -> Receipt:
    """Changes parameters or tiers from a moment on, by default now. Earlier results keep their rules.

    `tiers` replaces all of them, and {} leaves none.
    """
    event = {"type": "rules", "pool": writer.only_pool(pool), "params": dict(params or {}), "tiers": _copy(tiers)}
    return writer.append_built(Batch([event | {"at": at, "note": note}], by))


def start_season(
    writer: Writer,
    name: str,
    *,
    pool: str | None = None,
    at: When | None = None,
    keep: float | None = None,
    deviation: float | None = None,
    placements: int | None = None,
    dry_run: bool = False,
    by: str | None = None,
    limit: int | None = None,
) -> Correction:
    """Begins a season, by default now, and ends the one before. It answers with whom it moves.

    Each rating keeps the part `keep` (by default 1) of its distance from the start, and a lower deviation rises to
    `deviation`. A player is listed again after `placements` games (by default 1). `at` may be a day up to a year ahead.
    """
    event = {"type": "season", "pool": writer.only_pool(pool), "name": name, "at": at}
    terms = {"keep": keep, "deviation": deviation, "placements": placements}
    return _correct(writer, event | terms, dry_run, by, limit)


def name_first_season(writer: Writer, name: str, *, pool: str | None = None, by: str | None = None) -> Receipt:
    """Names the time before any season began. `season="first"` still finds it."""
    return writer.append_built(Batch([{"type": "first_season", "pool": writer.only_pool(pool), "name": name}], by))


def rerate(
    writer: Writer,
    pool: str | None = None,
    *,
    system: str | None = None,
    params: Numbers | None = None,
    contexts: Sequence[str] | None = None,
    note: str | None = None,
    dry_run: bool = False,
    by: str | None = None,
    limit: int | None = None,
) -> Correction:
    """Rates the pool's whole history anew, exactly as `what_if` does. It answers with whom it moves.

    `contexts` replaces all that the pool lists, and [] leaves none.
    """
    event = {"type": "rerate", "pool": writer.only_pool(pool), "system": system, "params": dict(params or {})}
    return _correct(writer, event | {"contexts": contexts, "note": note}, dry_run, by, limit)


def _correct(writer: Writer, event: Mapping[str, Any], dry_run: bool, by: str | None, limit: int | None) -> Correction:
    check_page(limit)
    receipt = writer.append_built(Batch([event], by, changes=True, limit=limit), dry_run)
    assert receipt.correction
    return receipt.correction


def _copy(tiers: Numbers | None) -> dict[str, float] | None:
    return None if tiers is None else dict(tiers)
