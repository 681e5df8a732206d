"""The latest posting of each standing up to some place in the journal: in order of key, and in sealed segments."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import reduce
from typing import NamedTuple

import numpy as np

from projections.background import made_ahead
from projections.engine.by_key import ByKey, keys_of
from projections.lazy import lazy
from projections.recorded.segments import BLOCK_ROWS, SEGMENT_ROWS, Rows
from projections.records import Array, groups, union

HELD_WHOLE = 32  # segments. For up to this many, an append finds its standings in memory
_MERGED_FROM = 8  # changes are merged at once if there is one for this many stored standings


@dataclass(frozen=True, eq=False)
class Stored:
    rows: Rows
    bounds: Array  # the first key of each block, so that a search reads just one

    @property
    def is_large(self) -> bool:
        return len(self.rows.sealed) > HELD_WHOLE

    def fill(self, keys: Array, found: Array) -> None:
        """Copies the postings of those keys that it has to their places in `found`."""
        if not self.is_large:
            self._whole.fill(keys, found)
            return
        blocks = np.maximum(self.bounds.searchsorted(keys, "right") - 1, 0)
        for block, places in groups(blocks):
            ByKey(self.rows.block(block)).fill(keys[places], found, places)

    def before(self, key: int) -> "Stored":
        """Without the segment in which this key belongs, and all later ones."""
        segments = max(int(keys_of(self.rows.heads).searchsorted(key, "right")) - 1, 0)
        rows = self.rows.first(segments * SEGMENT_ROWS)
        return Stored(rows, self.bounds[: len(rows) // BLOCK_ROWS])

    def extended(self, parts: Iterable[ByKey]) -> "Stored":
        rows = self.rows
        bounds = [self.bounds]
        for part in parts:
            bounds.append(keys_of(part.rows[-len(rows) % BLOCK_ROWS :: BLOCK_ROWS]))
            rows = rows.extended(part.rows)
        return Stored(rows, np.concatenate(bounds))

    @lazy
    def _whole(self) -> ByKey:
        return ByKey(self.rows.slice())


class _Changed(NamedTuple):
    earlier: "Settled"
    changes: ByKey


class Settled:
    """Writing every segment anew takes long in a large pool. So a few changes wait until the cache is next saved."""

    def __init__(self, cut: int, contents: Stored | _Changed) -> None:
        self.cut = cut  # the index of the first posting that it leaves out
        self._contents = contents

    @staticmethod
    def empty(none: Rows) -> "Settled":
        return Settled(0, Stored(none, np.zeros(0, np.int64)))

    def __len__(self) -> int:
        """About how many standings it has."""
        return len(self._levels()[0].rows)

    @property
    def is_large(self) -> bool:
        return self._levels()[0].is_large

    def changed(self, changes: ByKey, cut: int) -> "Settled":
        """A posting whose index is NONE removes its standing."""
        later = Settled(cut, _Changed(self, changes))
        if _MERGED_FROM * sum(map(len, later._levels()[1])) > len(later):
            later.stored()
        return later

    def stored(self) -> Stored:
        """Merges the changes that wait, once, for every state that shares them."""
        contents = self._contents
        if isinstance(contents, _Changed):
            stored, levels = self._levels()
            lowest = min((int(level.keys[0]) for level in levels if len(level)), default=None)
            if lowest is not None:
                kept = stored.before(lowest)
                stored = kept.extended(_overlaid(contents.earlier.parts(start=len(kept.rows)), contents.changes))
            self._contents = contents = stored
        return contents

    def fill(self, keys: Array, found: Array) -> None:
        stored, levels = self._levels()
        stored.fill(keys, found)
        for level in levels:
            level.fill(keys, found)

    def parts(self, *newer: ByKey, start: int = 0) -> Iterator[ByKey]:
        """Its standings with these laid over them, in order of key, a segment or two at a time."""
        stored, levels = self._levels()
        changes = reduce(ByKey.overlaid, [*levels, *newer], ByKey(stored.rows.tail[:0]))
        parts = stored.rows.parts(start)
        return _overlaid(map(ByKey, made_ahead(parts) if stored.is_large else parts), changes)

    @lazy
    def players(self) -> Array:
        """All who have a standing, in order."""
        return union(np.zeros(0, np.int32), *(union(part.rows["player"]) for part in self.parts()))

    def _levels(self) -> tuple[Stored, list[ByKey]]:
        """What is stored, and the changes since, oldest first."""
        levels: list[ByKey] = []
        contents = self._contents
        while isinstance(contents, _Changed):
            levels.insert(0, contents.changes)
            contents = contents.earlier._contents
        return contents, levels


def _overlaid(parts: Iterable[ByKey], changes: ByKey) -> Iterator[ByKey]:
    for part in parts:
        while len(part):
            last_key = part.keys[-1]
            if len(changes) > SEGMENT_ROWS:
                last_key = min(last_key, changes.keys[SEGMENT_ROWS])
            old, part = part.split_after(last_key)
            new, changes = changes.split_after(last_key)
            merged = old.overlaid(new)
            yield merged.present() if new.cancels else merged
    for start in range(0, len(changes), SEGMENT_ROWS):
        yield ByKey(changes.rows[start : start + SEGMENT_ROWS]).present()
