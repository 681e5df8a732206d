"""The events with which a ledger's first write in a new format begins. No earlier row or hash changes."""

from collections.abc import Iterator

from projections import events
from projections.days import DAY
from projections.events.fields import FIRST_DAY
from projections.recorded.timeline import GAME
from projections.state.ledger_state import LedgerState
from projections.state.pool import Pool


def upgrade_of(state: LedgerState) -> Iterator[events.Event]:
    yield events.Settings(format=events.FORMAT_VERSION, timezone=state.timezone)
    if state.format < 3:
        yield from (_second_revision(pool) for pool in state.every_pool() if pool.system.name == "bayes")


def _second_revision(pool: Pool) -> events.RulesChange:
    """It follows the pool's latest game, so no rating moves. With no game, it holds from the beginning."""
    latest = pool.last_standing(pool.inputs.verdicts, GAME)
    return events.RulesChange(
        pool=pool.key,
        at=int(latest["at"][0]) if len(latest) else FIRST_DAY * DAY,
        day=int(latest["day"][0]) if len(latest) else FIRST_DAY,
        params={"revision": 2},
        note="The upgrade to format 3: from here on, a draw counts as half a win",
        upgrade=True,
    )
