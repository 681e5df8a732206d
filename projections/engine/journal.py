"""Postings: a standing after each result. All rating state lives here."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from projections.engine.segments import SEGMENT_ROWS, Rows, Shelf, in_memory
from projections.lazy import lazy
from projections.records import Array, Record, as_bytes, copied, find, joined, read_only

NONE = -1
NOBODY = 0  # players are numbered from 1
MAX_CATEGORIES = 8
_STRETCH = 64 * SEGMENT_ROWS

# The journal has one posting for each seat of the timeline, at the same index. A seat that is not rated leaves its
# posting blank, with the player NOBODY. A system adds fields of its own.
POSTING_FIELDS = [
    ("index", "i8"),
    ("previous", "i8"),  # the index of this standing's posting before, or NONE
    ("result", "i8"),  # its index in the timeline
    ("rating", "f8"),
    ("deviation", "f8"),  # 0 in a system that has none, like the volatility
    ("volatility", "f8"),
    ("before", "f8"),  # the rating that the player brought, after any decay or new season
    ("score", "f8"),  # 1 for a win, ½ for a draw; the mean of these against several
    ("expected", "f8"),
    ("player", "i4"),
    ("day", "i4"),
    ("games", "i4"),
    ("season_games", "i4"),
    ("season", "i4"),  # how many seasons had begun
    ("sides", "i4"),  # how many were rated in its result
    ("category", "i1"),
]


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

    @lazy
    def keys(self) -> Array:
        return keys_of(self.rows)

    def overlaid(self, newer: "_ByKey") -> "_ByKey":
        if not len(newer.rows) or not len(self.rows):
            return newer if len(newer.rows) else self
        kept = np.delete(np.arange(len(self.rows)), find(newer.keys, self.keys)[1])
        order = np.argsort(np.concatenate([self.keys[kept], newer.keys]), kind="stable")
        sources = np.concatenate([kept, len(self.rows) + np.arange(len(newer.rows))])
        return _ByKey(read_only(copied(self.rows, newer.rows).take(sources[order])))


@dataclass(frozen=True, eq=False)
class Latest:
    """The latest posting of each standing. Recent ones are held apart, so that an append need not copy them all."""

    _settled: _ByKey
    _recent: _ByKey

    @staticmethod
    def of(postings: Array) -> "Latest":
        """From postings that are in order of key."""
        return Latest(_ByKey(read_only(postings)), _ByKey(postings[:0]))

    @lazy
    def all(self) -> Array:
        """In order of key."""
        return self._settled.overlaid(self._recent).rows

    def get(self, keys: Array) -> Array:
        """A new array, with a blank posting for each key that has no standing."""
        rows = np.zeros(len(keys), self._settled.rows.dtype)
        for level in (level for level in (self._settled, self._recent) if len(level.rows)):
            found, indices = find(keys, level.keys)
            as_bytes(rows)[found] = as_bytes(level.rows.take(indices))
        return rows

    def updated(self, postings: Array) -> "Latest":
        """With these postings, which are in order of key."""
        recent = self._recent.overlaid(_ByKey(read_only(postings)))
        if len(recent.rows) <= 4 * math.isqrt(len(self._settled.rows)):
            return Latest(self._settled, recent)
        return Latest(self._settled.overlaid(recent), _ByKey(postings[:0]))

    def after(self, postings: Array) -> "Latest":
        """With the last of each standing among these postings, which are in the journal's order."""
        latest_first = np.flatnonzero(postings["player"] != NOBODY)[::-1]
        _, lasts = np.unique(keys_of(postings)[latest_first], return_index=True)
        return self.updated(postings.take(latest_first[lasts]))


@dataclass(frozen=True, eq=False)
class Journal:
    postings: Rows
    latest: Latest
    # For each season that a later result follows, the last posting of each standing that has one in it; by season,
    # and then by key. So a past season's board needs no pass over the postings.
    closings: Rows

    @staticmethod
    def empty(posting: np.dtype[Any], shelf: Shelf = in_memory) -> "Journal":
        return Journal(Rows.empty(posting, shelf), Latest.of(np.empty(0, posting)), Rows.empty(posting, shelf))

    def closing(self, season: int) -> "Journal":
        """With the closings of the season in which it ends."""
        latest = self.latest.all
        return replace(self, closings=self.closings.extended(latest.take(np.flatnonzero(latest["season"] == season))))

    def reopening(self, season: int) -> "Journal":
        """Without the closings of this season and later ones."""
        return replace(self, closings=self.closings.first(self.closings.count_up_to("season", season - 1)))

    def closings_of(self, first: int, last: int) -> Array:
        """Those of the seasons from `first` to `last`."""
        return self.closings.slice(*(self.closings.count_up_to("season", season) for season in (first - 1, last)))

    def before(self, index: int) -> "Journal":
        """The journal as it was before the posting at `index`. It reads the shorter side of that cut."""
        if index >= len(self.postings):
            return self
        rewinds = index > len(self.postings) // 2
        latest = self._rewound(index) if rewinds else self._summed_up(index)
        return replace(self, postings=self.postings.first(index), latest=latest)

    def chain(self, latest: Record, since: int = 0) -> Array:
        """One standing's postings from the index `since` up to this one, oldest first."""
        parts, index = [self.postings.tail[:0]], int(latest["index"]) if latest["player"] != NOBODY else NONE
        while index >= since:
            start = max(index - index % SEGMENT_ROWS, since)
            segment, offsets = self.postings.slice(start, index + 1), []
            previous = segment["previous"]
            while index >= start:
                offsets.append(index - start)
                index = previous.item(index - start)
            parts.append(segment.take(offsets[::-1]))
        return joined(parts[::-1])

    def _summed_up(self, index: int) -> Latest:
        latest = Latest.of(self.postings.tail[:0])
        for start in range(0, index, _STRETCH):
            latest = latest.after(self.postings.slice(start, min(start + _STRETCH, index)))
        return latest

    def _rewound(self, index: int) -> Latest:
        # Each standing that has a posting after the cut has a first one, which leads back across it.
        parts = self.postings.parts(index)
        firsts = joined([part[(part["previous"] < index) & (part["player"] != NOBODY)] for part in parts])
        is_new = firsts["previous"] == NONE
        latest = self.latest.after(self.postings.take(firsts["previous"][~is_new]))
        if not is_new.any():
            return latest
        return Latest.of(latest.all[~np.isin(keys_of(latest.all), keys_of(firsts[is_new]))])
