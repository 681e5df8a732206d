"""A standing's key, and postings in order of it."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from projections.lazy import lazy
from projections.records import Array, as_bytes, copied, find, read_only

NONE = -1
NOBODY = 0  # players are numbered from 1
MAX_CATEGORIES = 64


def key_of(player: Any, category: Any) -> Any:
    """A standing's number, or an array of them. Keys are in order of player and then of category."""
    return np.int64(MAX_CATEGORIES) * player + category


def keys_of(postings: Array) -> Array:
    keys: Array = key_of(postings["player"], postings["category"])
    return keys


@dataclass(frozen=True, eq=False)
class ByKey:
    """Postings of distinct standings, in order of key. One whose index is NONE cancels the one that it is laid over."""

    rows: Array

    @staticmethod
    def last_in(postings: Array) -> "ByKey":
        """From a stretch of the journal, in which a standing may have several postings."""
        latest_first = np.flatnonzero(postings["player"] != NOBODY)[::-1]
        keys, lasts = np.unique(keys_of(postings)[latest_first], return_index=True)
        return _with_keys(postings.take(latest_first[lasts]), keys)

    @staticmethod
    def cancelling(keys: Array, dtype: np.dtype[Any]) -> "ByKey":
        rows = np.zeros(len(keys), dtype)
        rows["player"], rows["category"] = np.divmod(keys, MAX_CATEGORIES)
        rows["index"] = NONE
        return _with_keys(rows, keys)

    def __len__(self) -> int:
        return len(self.rows)

    @lazy
    def keys(self) -> Array:
        return keys_of(self.rows)

    def fill(self, keys: Array, found: Array, places: Array | None = None) -> None:
        """Copies the postings of those keys that it has into `found`: to the keys' own places, or to these."""
        if len(self):
            is_known, known_at = find(keys, self.keys)
            as_bytes(found)[is_known if places is None else places[is_known]] = as_bytes(self.rows)[known_at]

    def present(self) -> "ByKey":
        """Without those that only cancel."""
        is_present = self.rows["index"] != NONE
        return self if is_present.all() else ByKey(read_only(self.rows.take(np.flatnonzero(is_present))))

    def split_after(self, key: int) -> tuple["ByKey", "ByKey"]:
        count = self.keys.searchsorted(key, "right")
        return _with_keys(self.rows[:count], self.keys[:count]), _with_keys(self.rows[count:], self.keys[count:])

    def overlaid(self, newer: "ByKey") -> "ByKey":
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
        return _with_keys(rows, keys)


def _with_keys(rows: Array, keys: Array) -> ByKey:
    """For keys that are at hand, and need not be worked out again."""
    postings = ByKey(read_only(rows))
    vars(postings)["keys"] = keys
    return postings
