"""Postings: a standing after each result. All rating state lives here."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from projections.engine.compiling import compiled
from projections.engine.segments import Tape
from projections.records import Array, Record

NONE = -1

# The journal has one posting for each seat of the timeline, at the same index. A seat that is not rated leaves its
# posting blank, with player 0. A system adds fields of its own.
POSTING_FIELDS = [
    ("player", "i4"),
    ("previous", "i4"),  # this standing's posting before, or NONE
    ("result", "i4"),
    ("day", "i4"),
    ("games", "i4"),
    ("category", "i1"),
    ("rating", "f8"),
    ("deviation", "f8"),  # 0 in a system that has none, like the volatility
    ("volatility", "f8"),
    ("before", "f8"),  # the rating that the player brought, after any decay
    ("score", "f8"),  # 1 for a win, ½ for a draw; the mean of these against several
    ("expected", "f8"),
]


class Past(NamedTuple):
    """The journal as a step sees it."""

    shared: Array
    tail: Array
    head: Array


@compiled
def posting_at(past: Past, index: int) -> Record:
    split = len(past.shared)
    return past.shared[index] if index < split else past.tail[index - split]


@dataclass(frozen=True)
class Journal:
    postings: Tape
    head: Array  # [player, category]: the index of the latest posting, or NONE

    @property
    def past(self) -> Past:
        return Past(self.postings.shared, self.postings.tail, self.head)

    def head_before(self, index: int, players: int) -> Array:
        """A new head, with room for this many players, as it was before the posting at `index`."""
        head = np.empty((max(players + 1, len(self.head)), self.head.shape[1]), np.int32)
        head[: len(self.head)], head[len(self.head) :] = self.head, NONE
        for part in self.postings.parts(index):
            if len(part):
                first = part[(part["previous"] < index) & (part["player"] != 0)]
                head[first["player"], first["category"]] = first["previous"]
        return head[: players + 1]

    def cut(self, index: int) -> "Journal":
        """The journal before the posting at `index`."""
        if index >= len(self.postings):
            return self
        return Journal(self.postings.fork(index), self.head_before(index, len(self.head) - 1))

    def latest(self, player: int, category: int) -> int:
        return int(self.head[player, category]) if player < len(self.head) else NONE

    def chain(self, index: int) -> Array:
        """The indices of one standing's postings up to this one, oldest first."""
        shared, tail = self.postings.shared["previous"], self.postings.tail["previous"]
        indices = []
        while index != NONE:
            indices.append(index)
            index = shared.item(index) if index < len(shared) else tail.item(index - len(shared))
        return np.array(indices[::-1], np.int64)
