"""The latest posting of each standing."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain

import numpy as np

from projections.engine.by_key import NOBODY, NONE, ByKey
from projections.engine.settled import Settled
from projections.lazy import lazy
from projections.recorded.segments import Rows
from projections.records import Array, as_bytes, find, joined, read_only, union

FEW_POSTINGS = 256  # for each append to copy


@dataclass(frozen=True, eq=False)
class Latest:
    """The latest posting of each standing, in three levels, of which a newer one overrides an older one.

    Nearly all of a large pool's are `settled`. The other two levels have the postings from its cut on, in memory.
    An append copies only the newest, which is small. A late result changes those two alone.
    """

    settled: Settled
    _recent: ByKey
    _newest: ByKey

    @staticmethod
    def empty(none: Rows) -> "Latest":
        return Latest.of(Settled.empty(none), none.tail)

    @staticmethod
    def of(settled: Settled, unsettled: Array) -> "Latest":
        return Latest(settled, ByKey(unsettled), ByKey(unsettled[:0].copy()))

    @property
    def is_large(self) -> bool:
        """Whether its standings are too many to copy at once."""
        return self.settled.is_large

    @lazy
    def unsettled(self) -> ByKey:
        """The latest of the postings from the cut on."""
        return self._recent.overlaid(self._newest).present()

    def parts(self) -> Iterator[Array]:
        """Every standing's latest posting, in order of key: in a large pool, a few thousand at a time."""
        return chain([self._newest.rows[:0]], self._parts()) if self.is_large else iter([self._whole])

    def get(self, keys: Array) -> Array:
        """Copies the postings of these keys. A key that has no standing gets a blank one."""
        rows = np.zeros(len(keys), self._newest.rows.dtype)
        self._recent.fill(keys, rows)
        self._newest.fill(keys, rows)
        if len(missing := np.flatnonzero((rows["player"] == NOBODY) | (rows["index"] == NONE))):
            older = np.zeros(len(missing), rows.dtype)
            self.settled.fill(keys[missing], older)
            as_bytes(older)[older["index"] == NONE] = bytes(rows.itemsize)
            as_bytes(rows)[missing] = as_bytes(older)
        return rows

    def count_players(self, but: Array) -> int:
        """How many have a standing, apart from these."""
        groups = self.settled.players, self._unsettled_players
        return sum(len(players) - int(find(but, players)[0].sum()) for players in groups)

    def updated(self, postings: ByKey) -> "Latest":
        """Returns a copy in which these postings are the latest. One that cancels brings back the settled one."""
        newest = self._newest.overlaid(postings)
        if len(newest) <= max(FEW_POSTINGS, 3 * math.isqrt(len(self._recent))):
            return Latest(self.settled, self._recent, newest)
        return Latest(self.settled, self._recent.overlaid(newest), ByKey(newest.rows[:0].copy()))

    def after(self, postings: Array) -> "Latest":
        """Like `updated`, for a stretch of the journal."""
        return self.updated(ByKey.last_in(postings))

    def settling(self, postings: ByKey, cut: int) -> "Latest":
        """Like `updated`, and then every standing is settled. `cut` is the end of the journal."""
        settled = self.settled.changed(self.unsettled, cut).changed(postings, cut)
        return Latest.of(settled, self._newest.rows[:0])

    def _parts(self) -> Iterator[Array]:
        return (part.rows for part in self.settled.parts(self.unsettled))

    @lazy
    def _whole(self) -> Array:
        return read_only(joined([self._newest.rows[:0], *self._parts()]))

    @lazy
    def _unsettled_players(self) -> Array:
        """Those who have no settled standing."""
        players = union(self.unsettled.rows["player"])
        others: Array = players[~find(players, self.settled.players)[0]]
        return others
