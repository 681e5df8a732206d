"""Postings: a standing after each result. All rating state lives here."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from projections.engine.by_key import NOBODY, NONE, ByKey, keys_of
from projections.engine.latest import Latest
from projections.recorded.segments import BLOCK_ROWS, Rows, Shelf, in_memory
from projections.records import Array, Record, copied, joined, read_only, record_type, union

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
UNRATED_SEAT = record_type([("index", "i8"), ("player", "i4")])


@dataclass(frozen=True, eq=False)
class Journal:
    postings: Rows
    latest: Latest
    # For each season that a later result follows, the last posting of each standing that has one in it; by season,
    # and then by key. So a past season's board needs no pass over the postings.
    closings: Rows
    unrated: Rows  # the seats whose postings are blank. Each of the others is on a standing's chain

    @staticmethod
    def empty(posting: np.dtype[Any], shelf: Shelf = in_memory) -> "Journal":
        none = Rows.empty(posting, shelf)
        return Journal(none, Latest.empty(none), none, Rows.empty(UNRATED_SEAT, shelf))

    def closing(self, season: int) -> "Journal":
        """Ends a season: adds to `closings` the last posting of everyone who played in it."""
        closings = self.closings
        for part in self.latest.parts():
            closings = closings.extended(part.take(np.flatnonzero(part["season"] == season)))
        return replace(self, closings=closings)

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
        latest = self._rewound(index) if index > len(self.postings) // 2 else self._summed_up(index)
        unrated = self.unrated.first(self.unrated.count_up_to("index", index - 1))
        return Journal(self.postings.first(index), latest, self.closings, unrated)

    def settled_at(self, cut: int) -> "Journal":
        """The same journal, in which the postings before this index are the settled ones."""
        if cut == self.latest.settled.cut:
            return self
        earlier = self.before(cut).latest.settling(ByKey(self.postings.tail[:0]), cut)
        return replace(self, latest=earlier.after(self.postings.slice(cut)))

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
        blank = self.unrated.counts_up_to("index", np.delete(indices, rated)) - 1
        unrated = self.unrated.replaced(blank, with_new_numbers(self.unrated.take(blank)))

        def moved(wanted: Array) -> ByKey:
            return ByKey.cancelling(union(keys_of(was[wanted])), was.dtype).overlaid(ByKey.last_in(now[wanted]))

        latest = self.latest
        cut = latest.settled.cut
        latest = replace(latest, settled=latest.settled.changed(moved(was["index"] < cut), cut))
        latest = latest.updated(moved(was["index"] >= cut))
        return Journal(self.postings.replaced(indices[rated], now), latest, closings, unrated)

    def chain(self, latest: Record, since: int = 0) -> Array:
        """One standing's postings from the index `since` up to this one, oldest first."""
        parts = [self.postings.tail[:0]]
        index = int(latest["index"]) if latest["player"] != NOBODY else NONE
        while index >= since:
            block = self.postings.block(index // BLOCK_ROWS)
            start = index - index % BLOCK_ROWS
            offsets = []
            previous = block["previous"]
            while index >= max(start, since):
                offsets.append(index - start)
                index = previous.item(index - start)
            parts.append(block.take(offsets[::-1]))
        return joined(parts[::-1])

    def _summed_up(self, index: int) -> Latest:
        # A posting is the last of its standing unless a later one leads back to it.
        is_last = np.zeros(index, bool)
        for part in self.postings.parts(0, index):
            is_rated = part["player"] != NOBODY
            previous = part["previous"][is_rated]
            is_last[part["index"][is_rated]] = True
            is_last[previous[previous != NONE]] = False
        lasts = self.postings.take(np.flatnonzero(is_last))
        lasts = read_only(lasts.take(np.argsort(keys_of(lasts))))
        return Latest.empty(self.postings.first(0)).settling(ByKey(lasts), index)

    def _rewound(self, index: int) -> Latest:
        settled = self.latest.settled
        if index >= settled.cut:
            return self.latest.updated(self._undoing(index, len(self.postings), back_to=settled.cut))
        return Latest.of(settled.changed(self._undoing(index, settled.cut, back_to=0), index), self.postings.tail[:0])

    def _undoing(self, start: int, stop: int, *, back_to: int) -> ByKey:
        """For each standing that was posted to in a stretch, its posting before. One before `back_to` is cancelled."""
        keys = []
        previous = []
        for part in self.postings.parts(start, stop):
            is_first = (part["previous"] < start) & (part["player"] != NOBODY)
            keys.append(keys_of(part)[is_first])
            previous.append(part["previous"][is_first])
        order = np.argsort(joined(keys))
        indices = joined(previous)[order]
        is_kept = indices >= back_to
        kept = ByKey(read_only(self.postings.take(indices[is_kept])))
        return kept.overlaid(ByKey.cancelling(joined(keys)[order[~is_kept]], self.postings.dtype))
