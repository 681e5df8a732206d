"""Results that are dated over a year from the rest of their pool. The year is then often mistyped.

A mistake is seldom alone, so results are judged in clusters: those that follow one another within a year.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date

from ledger.store.batch_writer import now
from projections import events
from projections.days import date_of, day_of
from projections.events.runs import Games
from projections.recorded.timeline import GUEST_LEFT
from projections.recorded.verdicts import Verdicts
from projections.state.ledger_state import LedgerState
from projections.state.pool import Pool

YEAR = 366  # days
_RECENT = 7  # days. Play that resumes after a long pause is no mistake
_ESTABLISHED = 10  # stored results, from which a cluster is taken to be meant
_MOST_LISTED = 100  # results of one cluster
_MOST_NAMED = 3
_ROWS_AT_ONCE = 256
_FAR = 1_000_000  # days, which is beyond any date


@dataclass(slots=True)
class Outlier:
    event: str
    pool: str
    day: date


def outliers_in_words(outliers: Sequence[Outlier]) -> Iterator[str]:
    """A remark for each cluster."""
    clusters: list[list[Outlier]] = []
    for outlier in outliers:
        last = clusters[-1][-1] if clusters else None
        if not last or last.pool != outlier.pool or (outlier.day - last.day).days > YEAR:
            clusters.append([])
        clusters[-1].append(outlier)
    for cluster in clusters:
        first, last = cluster[0], cluster[-1]
        named = ", ".join(outlier.event for outlier in cluster[:_MOST_NAMED])
        if (others := len(cluster) - _MOST_NAMED) > 0:
            named += f" and {'at least ' if len(cluster) >= _MOST_LISTED else ''}{others} more"
        verb = "is" if len(cluster) == 1 else "are"
        days = first.day if first.day == last.day else f"{first.day} to {last.day}"
        yield f"{named} {verb} dated {days}, over a year from the rest of {first.pool}. Is that right?"


@dataclass(slots=True)
class _Cluster:
    first: int  # day
    last: int
    size: int = 0


class DaysPlayed:
    """The days of a batch's new results. It keeps only the first few of a day, however many the day has."""

    def __init__(self) -> None:
        # Ids by pool and day. An opening counts, but has None, since it is often dated long before the games.
        self._pools: defaultdict[str, defaultdict[int, list[str | None]]] = defaultdict(lambda: defaultdict(list))

    def add(self, result: events.Tournament | events.Opening) -> None:
        if len(ids := self._pools[result.pool][result.day]) < _MOST_LISTED:
            ids.append(result.id if isinstance(result, events.Tournament) else None)

    def add_games(self, games: Games) -> None:
        days = self._pools[games.pool]
        for day, id in zip(games.days, games.ids, strict=True):
            if len(ids := days[day]) < _MOST_LISTED:
                ids.append(id)

    def outliers(self, state: LedgerState, verdicts: Verdicts) -> list[Outlier]:
        """`state` has the earlier results, and `verdicts` are as the batch leaves them."""
        found = []
        for key, ids in self._pools.items():
            if _goes_on_from(state.pool_with_key(key), verdicts, min(ids), max(ids)):
                continue
            today = day_of(now(), state.zone)
            clusters = _clusters({day: len(own) for day, own in ids.items()})
            for cluster in clusters:
                if _is_odd(cluster, clusters, state.pool_with_key(key), verdicts, today):
                    results = [(day, id) for day in range(cluster.first, cluster.last + 1) for id in ids.get(day, ())]
                    own = [Outlier(id, events.pool_name(key), date_of(day)) for day, id in results if id]
                    found += own[:_MOST_LISTED]
        return found


def _goes_on_from(pool: Pool | None, verdicts: Verdicts, first: int, last: int) -> bool:
    """Whether all these days are near the pool's latest results, as nearly all are. It spares a closer look."""
    if pool is None or pool.inputs.verdicts is not verdicts or len(days := pool.latest_days) < _ESTABLISHED:
        return False
    return last - YEAR <= days[-_ESTABLISHED] and days[-1] <= first + YEAR


def _clusters(counts: Mapping[int, int]) -> list[_Cluster]:
    """From the number of results on each day."""
    clusters: list[_Cluster] = []
    for day in sorted(counts):
        if not clusters or day - clusters[-1].last > YEAR:
            clusters.append(_Cluster(day, day))
        clusters[-1].last = day
        clusters[-1].size += counts[day]
    return clusters


def _is_odd(cluster: _Cluster, clusters: list[_Cluster], pool: Pool | None, verdicts: Verdicts, today: int) -> bool:
    """Whether the pool has a larger cluster of stored results elsewhere, or the batch has one that is as large."""
    if cluster.size >= _MOST_LISTED and cluster.last - cluster.first > YEAR:
        return False  # more than one mistyped year would explain
    first, last = cluster.first, cluster.last
    while True:  # it grows by all that is within a year of it, stored or new
        if today - last <= _RECENT:
            return False
        stored = _stored_days(pool, verdicts, first - YEAR, last + YEAR, _ESTABLISHED)
        if len(stored) >= _ESTABLISHED:
            return False
        joined = [each for each in clusters if each.last >= first - YEAR and each.first <= last + YEAR]
        days = [*stored, joined[0].first, joined[-1].last]
        if (min(days), max(days)) == (first, last):
            break
        first = min(days)
        last = max(days)
    latest = _stored_days(pool, verdicts, -_FAR, _FAR, _ROWS_AT_ONCE)
    stored_elsewhere = _clusters(Counter(day for day in latest if not first <= day <= last))
    if any(each.size > len(stored) for each in stored_elsewhere):
        return True
    size = len(stored) + sum(each.size for each in joined)
    return any(each.size >= size for each in clusters if each not in joined)


def _stored_days(pool: Pool | None, verdicts: Verdicts, first: int, last: int, most: int) -> list[int]:
    """The days of up to `most` results that stand between two days. It begins at the latest, which are in memory."""
    if pool is None:
        return []
    days: list[int] = []
    stop = pool.timeline.results.count_up_to("day", last)
    while stop and len(days) < most:
        rows = pool.timeline.results.slice(max(stop - _ROWS_AT_ONCE, 0), stop)
        stands = (rows["kind"] != GUEST_LEFT) & ~verdicts.are_struck(rows["position"])
        days += rows["day"][stands & (rows["day"] >= first)].tolist()
        stop = stop - len(rows) if rows["day"][0] >= first else 0
    return days[:most]
