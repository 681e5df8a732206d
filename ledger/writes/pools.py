"""Creating pools, and changing their rules."""

from collections.abc import Mapping

from ledger.admission.text import When
from ledger.writer import Batch, Receipt, Writer


def create_pool(writer: Writer, pool: str, system: str, params: Mapping[str, float] | None = None) -> Receipt:
    """A new pool, rated by this system. Parameters that are left out have their defaults."""
    return writer.append_built(Batch([{"type": "pool", "pool": pool, "system": system, "params": dict(params or {})}]))


def set_rules(
    writer: Writer,
    params: Mapping[str, float],
    *,
    pool: str | None = None,
    at: When | None = None,
    note: str | None = None,
) -> Receipt:
    """Changes parameters from a moment on, by default now. Earlier results keep their rules."""
    event = {"type": "rules", "pool": writer.only_pool(pool), "params": dict(params), "at": at, "note": note}
    return writer.append_built(Batch([event]))
