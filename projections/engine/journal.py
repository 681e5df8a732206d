"""Postings: a standing after each result. All rating state lives here."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from projections.engine.latest import NOBODY, NONE, Latest, keys_of
from projections.recorded.segments import SEGMENT_ROWS, Rows, Shelf, in_memory
from projections.records import Array, Record, copied, joined, union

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
    ("spared", "f8"),  # the points of a fall that were given back; under 0, those of a rise that were withheld
    ("player", "i4"),
    ("day", "i4"),  # of the last game or opening
    ("as_of", "i4"),  # the day of its own result, which is later than `day` only in an adjustment's
    ("games", "i4"),
    ("season_games", "i4"),
    ("season", "i4"),  # how many seasons had begun
    ("sides", "i4"),  # how many were rated in its result
    ("category", "i1"),
    ("spared_for", "i1"),  # an index of protection.SPARED_FOR
]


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
        """Ends a season: adds to `closings` the last posting of everyone who played in it."""
        latest = self.latest.all
        return replace(self, closings=self.closings.extended(latest.take(np.flatnonzero(latest["season"] == season))))

    def reopening(self, season: int) -> "Journal":
        """Drops the closings of this season and later ones, which are to be replayed."""
        return replace(self, closings=self.closings.first(self.closings.count_up_to("season", season - 1)))

    def closings_of(self, first: int, last: int) -> Array:
        """The closings of the seasons from `first` to `last`."""
        return self.closings.slice(*(self.closings.count_up_to("season", season) for season in (first - 1, last)))

    def before(self, index: int) -> "Journal":
        """The journal as it was before the posting at `index`. It reads the shorter side of that cut."""
        if index >= len(self.postings):
            return self
        rewinds = index > len(self.postings) // 2
        latest = self._rewound(index) if rewinds else self._summed_up(index)
        return replace(self, postings=self.postings.first(index), latest=latest)

    def renumbered(self, indices: Array, old: Array, new: Array) -> "Journal":
        """Changes players' numbers from `old` to `new`, which are both sorted. `indices` has all of their postings."""

        def with_new_numbers(postings: Array) -> Array:
            postings = copied(postings)
            postings["player"] = new[old.searchsorted(postings["player"])]
            return postings

        postings = self.postings.take(indices)
        rated = np.flatnonzero(postings["player"] != NOBODY)
        was = postings.take(rated)
        now = with_new_numbers(was)
        closed = self.closings.indices_where(lambda rows: np.isin(rows["player"], was["player"]))
        closings = self.closings.replaced(closed, with_new_numbers(self.closings.take(closed)))
        latest = self.latest.without(union(keys_of(was))).after(now)
        return Journal(self.postings.replaced(indices[rated], now), latest, closings)

    def chain(self, latest: Record, since: int = 0) -> Array:
        """One standing's postings from the index `since` up to this one, oldest first."""
        parts = [self.postings.tail[:0]]
        index = int(latest["index"]) if latest["player"] != NOBODY else NONE
        while index >= since:
            start = max(index - index % SEGMENT_ROWS, since)
            segment = self.postings.slice(start, index + 1)
            offsets = []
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
        firsts = (part.take(np.flatnonzero((part["previous"] < index) & (part["player"] != NOBODY))) for part in parts)
        return self.latest.rewound(joined(list(firsts)), self.postings)
