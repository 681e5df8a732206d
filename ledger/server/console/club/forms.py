"""What the club's forms share: numbers as typed, the choice of a pool, and the names that complete."""

import math
from collections.abc import Sequence

from ledger.application import Ledger
from ledger.queries.boards.pools import PoolInfo
from ledger.server.console.visit import LiveVisit
from ledger.text import folded
from projections.errors import Problem, Refused
from projections.systems import SYSTEMS

ROWS = 50  # of a list or a preview
MOST_NAMES = 1_000  # offered by one form; any other can be typed


def decimal_in(visit: LiveVisit, field: str, label: str | None = None) -> float | None:
    if (text := (visit.get(field) or "").strip()) == "":
        return None
    try:
        if math.isfinite(number := float(text)):
            return int(number) if number.is_integer() else number
    except ValueError:
        pass
    raise Refused(Problem(f"{text[:40]!r} is not a number", label or field))


def place_in(visit: LiveVisit, row: int, side: Sequence[str]) -> int | None:
    """The place that was chosen for the side in this row, if the form asks for one."""
    try:
        return visit.number(f"rank_{row}")
    except Refused:
        raise Refused(Problem(f"choose a place for {' & '.join(side)}")) from None


def ranked(values: Sequence[float]) -> list[int]:
    """A place for each value, the lowest first. After a tie, one is skipped: 1, 2, 2, 4."""
    return [1 + sum(other < value for other in values) for value in values]


def pools_of_games(ledger: Ledger, wanted: str | None) -> tuple[list[PoolInfo], PoolInfo | None]:
    """The pools that rate games, and the one that is wanted: by default, where the latest game was played."""
    pools = [each for each in ledger.pools() if not each.unavailable and SYSTEMS[each.system].rates_games]
    if wanted is None:
        return pools, max(pools, key=lambda each: (bool(each.last_result), each.last_result or 0), default=None)
    name = ledger.rules(wanted).pool
    if chosen := [each for each in pools if each.pool == name]:
        return pools, chosen[0]
    raise Refused(Problem(f"the pool {name!r} rates tournaments, not games"))


def players_in(ledger: Ledger, pools: list[PoolInfo]) -> dict[str, str | None]:
    """Ids with their display names, in order of the alphabet. The first pools have the first claim to the room."""
    names: dict[str, str | None] = {}
    for each in pools:
        if len(names) < MOST_NAMES:
            rows = ledger.leaderboard(each.pool, all=True, limit=MOST_NAMES - len(names)).rows
            names |= {row.player: row.name for row in rows}
    return dict(sorted(names.items(), key=lambda pair: folded(pair[1] or pair[0])))
