"""Who has appeared, and who is a guest."""

from dataclasses import dataclass

import numpy as np

from projections.recorded.segments import Rows
from projections.records import Array, record_type

PLAYER = record_type([("position", "i8"), ("guest", "?"), ("per_pool", "?")])
GUEST = record_type([("position", "i8"), ("player", "i4")])


@dataclass(frozen=True, eq=False)
class Players:
    """Knows who is a guest in one pool: the guests of the whole ledger, and the pool's own."""

    everyone: Rows  # a PLAYER for each number, from 1
    own_guests: Rows  # those who are guests in this pool alone

    def are_guests(self, players: Array) -> Array:
        if len(players) > len(self.everyone) // 4:  # then it is quicker to read the whole column
            guests: Array = self.everyone.column("guest")[players - 1]
        else:
            guests = self.everyone.take(players - 1)["guest"]
        return guests | np.isin(players, self.own_guests.column("player")) if len(self.own_guests) else guests

    def is_guest(self, player: int) -> bool:
        return bool(self.are_guests(np.array([player]))[0])
