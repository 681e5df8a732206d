"""Results that are dated over a year from all others in their pool. The year is then often mistyped."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import date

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
        # By pool and day, the id and the moment of that day's one result. None if it has several, or an opening.
        self._pools: defaultdict[str, dict[int, tuple[str, int] | None]] = defaultdict(dict)

    def add(self, result: events.Tournament | events.Opening) -> None:
        days = self._pools[result.pool]
        is_alone = result.day not in days and isinstance(result, events.Tournament)
        days[result.day] = (str(result.id), result.at) if is_alone else None

    def add_games(self, games: Games) -> None:
        days = self._pools[games.pool]
        for day, id, at in zip(games.days, games.ids, games.moments, strict=True):
            days[day] = None if day in days else (id, at)

    def outliers(self, state: LedgerState, verdicts: Verdicts) -> list[Outlier]:
        """`state` has the earlier results, and `verdicts` are as the batch leaves them."""
        found = []
        for key, results in self._pools.items():
            days, pool = sorted(results), state.pool_with_key(key)
            for index, day in enumerate(days):
                if (result := results[day]) is None:
                    continue
                (id, at), neighbours = result, days[max(index - 1, 0) : index] + days[index + 1 : index + 2]
                if any(abs(other - day) <= YEAR for other in neighbours):
                    continue
                if pool and _has_result(pool, verdicts, at - YEAR * DAY, at + YEAR * DAY):
                    continue
                if neighbours or (pool and _has_result(pool, verdicts, ALWAYS, NEVER)):
                    found.append(Outlier(id, events.pool_name(key), date_of(day)))
        return found


def _has_result(pool: Pool, verdicts: Verdicts, since: int, until: int) -> bool:
    """Whether one stands between two moments. The latest nearly always settles it, so it is looked at alone first."""
    results, last = pool.timeline.results, pool.timeline.last_turn
    if last and since <= last.at <= until and not (pool.departures or verdicts.is_struck(last.position)):
        return True
    stop = results.count_up_to("at", until)
    parts = results.parts(results.count_up_to("at", max(since - 1, ALWAYS)), stop)
    return any(((rows["kind"] != GUEST_LEFT) & ~verdicts.are_struck(rows["position"])).any() for rows in parts)
