"""A standing's key, and postings in order of it."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from projections.lazy import lazy
from projections.records import Array, as_bytes, find, read_only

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

    @property
    def cancels(self) -> bool:
        return bool((self.rows["index"] == NONE).any())

    def present(self) -> "ByKey":
        """Without those that only cancel."""
        return ByKey(read_only(self.rows.take(np.flatnonzero(self.rows["index"] != NONE)))) if self.cancels else self

    def split_after(self, key: int) -> tuple["ByKey", "ByKey"]:
        count = self.keys.searchsorted(key, "right")
        return _with_keys(self.rows[:count], self.keys[:count]), _with_keys(self.rows[count:], self.keys[count:])

    def overlaid(self, newer: "ByKey") -> "ByKey":
        if not len(newer) or not len(self):
            return newer if len(newer) else self
        places = self.keys.searchsorted(newer.keys)
        is_added = self.keys.take(places, mode="clip") != newer.keys
        places += is_added.cumsum() - is_added
        is_old = np.ones(len(self) + np.count_nonzero(is_added), bool)
        is_old[places[is_added]] = False
        rows = np.empty(len(is_old), self.rows.dtype)
        keys = np.empty(len(is_old), self.keys.dtype)
        for source, where in ((self, is_old), (newer, places)):
            as_bytes(rows)[where] = as_bytes(source.rows)
            keys[where] = source.keys
        return _with_keys(rows, keys)


def _with_keys(rows: Array, keys: Array) -> ByKey:
    """For keys that are at hand, and need not be worked out again."""
    postings = ByKey(read_only(rows))
    vars(postings)["keys"] = keys
    return postings
