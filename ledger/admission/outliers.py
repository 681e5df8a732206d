"""Results that are dated over a year from all others in their pool. The year is then often mistyped."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import date
from itertools import groupby

from projections import events
from projections.days import DAY, date_of
from projections.events.runs import Games
from projections.state.ledger_state import LedgerState
from projections.state.pool import Pool
from projections.state.timeline import GUEST_LEFT
from projections.state.verdicts import ALWAYS, NEVER, Verdicts

YEAR = 366  # days


@dataclass(slots=True)
class Outlier:
    event: str
    pool: str
    day: date

    def __str__(self) -> str:
        return f"{self.event} is dated {self.day}, over a year from every other result in {self.pool}. Is that right?"


class DaysPlayed:
    """The days of a batch's new results. It keeps one entry for a day, however many results the day has."""

    def __init__(self) -> None:
        self._pools: defaultdict[str, dict[int, events.Dated | None]] = defaultdict(dict)  # None: several on that day

    def add(self, result: events.Dated) -> None:
        days = self._pools[result.pool]
        days[result.day] = None if result.day in days or isinstance(result, events.Opening) else result

    def add_games(self, games: Games) -> None:
        days, start = self._pools[games.pool], 0
        for day, own in groupby(games.days):
            count = len(list(own))
            days[day] = None if day in days or count > 1 else games.game(start)
            start += count

    def outliers(self, state: LedgerState, verdicts: Verdicts) -> list[Outlier]:
        """`state` has the earlier results, and `verdicts` are as the batch leaves them."""
        found = []
        for key, results in self._pools.items():
            days, pool = sorted(results), state.pool_with_key(key)
            for index, day in enumerate(days):
                neighbours = days[max(index - 1, 0) : index] + days[index + 1 : index + 2]
                if (result := results[day]) is None or any(abs(other - day) <= YEAR for other in neighbours):
                    continue
                if pool and _has_result(pool, verdicts, result.at - YEAR * DAY, result.at + YEAR * DAY):
                    continue
                if neighbours or (pool and _has_result(pool, verdicts, ALWAYS, NEVER)):
                    found.append(Outlier(str(result.id), events.pool_name(key), date_of(day)))
        return found


def _has_result(pool: Pool, verdicts: Verdicts, since: int, until: int) -> bool:
    """Whether one stands between two moments. The latest nearly always settles it, so it is looked at alone first."""
    results = pool.timeline.results
    if not (stop := results.count_up_to("at", until)) or (latest := results[stop - 1])["at"] < since:
        return False
    if latest["kind"] != GUEST_LEFT and not verdicts.is_struck(latest["position"]):
        return True
    parts = results.parts(results.count_up_to("at", since), stop)
    return any(((rows["kind"] != GUEST_LEFT) & ~verdicts.are_struck(rows["position"])).any() for rows in parts)
