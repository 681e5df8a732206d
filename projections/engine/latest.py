"""The latest posting of each standing."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from projections.lazy import lazy
from projections.recorded.segments import Rows
from projections.records import Array, as_bytes, copied, find, read_only

NONE = -1
NOBODY = 0  # players are numbered from 1
MAX_CATEGORIES = 64
FEW_POSTINGS = 256  # for each append to copy
UNSETTLED_SEATS = 4_096  # at least. A result that is late by no more needs no old posting from the disk


def key_of(player: Any, category: Any) -> Any:
    """A standing's number, or an array of them. Keys are in order of player and then of category."""
    return np.int64(MAX_CATEGORIES) * player + category


def keys_of(postings: Array) -> Array:
    keys: Array = key_of(postings["player"], postings["category"])
    return keys


@dataclass(frozen=True, eq=False)
class _ByKey:
    """Postings of distinct standings, in order of key."""

    rows: Array

    def __len__(self) -> int:
        return len(self.rows)

    @lazy
    def keys(self) -> Array:
        return keys_of(self.rows)

    def only(self, wanted: Array) -> "_ByKey":
        return self if wanted.all() else _ByKey(read_only(self.rows.take(np.flatnonzero(wanted))))

    def without(self, keys: Array) -> "_ByKey":
        is_kept = np.ones(len(self), bool)
        is_kept[find(keys, self.keys)[1]] = False
        return self.only(is_kept)

    def overlaid(self, newer: "_ByKey") -> "_ByKey":
        if not len(newer) or not len(self):
            return newer if len(newer) else self
        is_known, known_at = find(newer.keys, self.keys)
        if is_known.all():
            rows = copied(self.rows)
            keys = self.keys
        else:
            places = self.keys.searchsorted(added := newer.keys[~is_known])
            keys = np.insert(self.keys, places, added)
            rows = self.rows.take(np.insert(np.arange(len(self)), places, 0))
            known_at = keys.searchsorted(newer.keys)
        as_bytes(rows)[known_at] = as_bytes(newer.rows)
        both = _ByKey(read_only(rows))
        vars(both)["keys"] = keys
        return both


@dataclass(frozen=True, eq=False)
class Latest:
    """The latest posting of each standing, in three levels, of which a newer one overrides an older one.

    An append copies only the newest level, which is small.
    """

    _settled: _ByKey
    _recent: _ByKey
    _newest: _ByKey

    @staticmethod
    def of(postings: Array) -> "Latest":
        """Builds it from postings that are in order of key."""
        return Latest(_ByKey(read_only(postings)), none := _ByKey(postings[:0].copy()), none)

    @lazy
    def all(self) -> Array:
        """Every standing's latest posting, in order of key."""
        return self._settled.overlaid(self._recent.overlaid(self._newest)).rows

    def get(self, keys: Array) -> Array:
        """Copies the postings of these keys. A key that has no standing gets a blank one."""
        rows = np.zeros(len(keys), self._settled.rows.dtype)
        for level in filter(len, (self._settled, self._recent, self._newest)):
            found, indices = find(keys, level.keys)
            as_bytes(rows)[found] = as_bytes(level.rows)[indices]
        return rows

    def updated(self, postings: Array) -> "Latest":
        """Returns a copy in which these postings are the latest. They must be in order of key."""
        newest = self._newest.overlaid(_ByKey(read_only(postings)))
        none = _ByKey(postings[:0].copy())
        if len(newest) <= max(FEW_POSTINGS, 3 * math.isqrt(len(self._recent))):
            return Latest(self._settled, self._recent, newest)
        recent = self._recent.overlaid(newest)
        unsettled = max(UNSETTLED_SEATS, len(self._settled) // 64)
        if len(recent) <= 2 * unsettled:
            return Latest(self._settled, recent, none)
        if len(postings) > 2 * unsettled:  # after a long replay, a board is to find them all in one place
            return Latest(self._settled.overlaid(recent), none, none)
        is_old = recent.rows["index"] < recent.rows["index"].max() - unsettled
        return Latest(self._settled.overlaid(recent.only(is_old)), recent.only(~is_old), none)

    def after(self, postings: Array) -> "Latest":
        """Like `updated`, for a stretch of the journal, in which a standing may have several postings."""
        latest_first = np.flatnonzero(postings["player"] != NOBODY)[::-1]
        _, lasts = np.unique(keys_of(postings)[latest_first], return_index=True)
        return self.updated(postings.take(latest_first[lasts]))

    def without(self, keys: Array) -> "Latest":
        return Latest(self._settled.without(keys), self._recent.without(keys), self._newest.without(keys))

    def rewound(self, firsts: Array, postings: Rows) -> "Latest":
        """Goes back to before a cut in the journal. `firsts` has each standing's first posting after the cut."""
        order = np.argsort(keys_of(firsts))
        keys = keys_of(firsts)[order]
        previous = firsts["previous"][order]
        found, indices = find(keys, self._settled.keys)
        settled_at = np.full(len(keys), NONE)
        settled_at[found] = self._settled.rows["index"][indices]
        fetched = _ByKey(read_only(postings.take(previous[(previous != settled_at) & (previous != NONE)])))
        recent = self._recent.without(keys).overlaid(self._newest.without(keys))
        if not (is_too_new := settled_at > previous).any():
            return Latest(self._settled, recent, fetched)
        settled = self._settled.without(keys[is_too_new & (previous == NONE)]).overlaid(fetched)
        return Latest(settled, recent, _ByKey(firsts[:0].copy()))
