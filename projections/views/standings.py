"""A pool's standings at a snapshot's moment, as columns: who is listed, and at what rank."""

from functools import cached_property

import numpy as np

from projections.engine.journal import NONE, Journal
from projections.errors import NotFound, suggest
from projections.records import Array, Record
from projections.state.pool import Pool
from projections.views.decay import decayed_to
from projections.views.snapshot import Snapshot

UNRANKED = 0


class Standings:
    def __init__(self, snapshot: Snapshot, pool: Pool, only: Array | None = None) -> None:
        """With `only` some keys, the other standings are left out, and so ranks mean nothing."""
        self.snapshot, self.pool, self.system, self._only = snapshot, pool, pool.system, only
        self.rules = pool.rulebook.at(snapshot.moment)
        self.result_count = pool.timeline.results.count_up_to("at", snapshot.moment)

    @cached_property
    def journal(self) -> Journal:
        """The journal up to the moment."""
        return self.pool.journal.cut(self.pool.timeline.first_seat(self.result_count))

    @cached_property
    def rows(self) -> Array:
        """Each standing's latest posting, decayed to the day, in order of player and category."""
        rows = self.journal.postings.take(self.journal.head.ravel()[self.keys])
        if self.system.decays:
            rows["rating"] = decayed_to(self.snapshot.day, rows, self.pool.rulebook)
        return rows

    @cached_property
    def keys(self) -> Array:
        """A number for each row, which is the same in any snapshot, and rises from row to row."""
        head = self.journal.head.ravel()
        if self._only is None:
            return np.flatnonzero(head != NONE)
        keys = self._only[self._only < len(head)]
        present: Array = keys[head[keys] != NONE]
        return present

    @cached_property
    def guests(self) -> Array:
        guests: Array = self.snapshot.state.roll.players["guest"][self.rows["player"] - 1]
        return guests

    @cached_property
    def closed(self) -> Array:
        return np.isin(self.rows["player"], [*self.snapshot.state.verdicts.closed, *self.snapshot.withheld])

    @cached_property
    def shown(self) -> Array:
        """The rows that a leaderboard may show, listed or not."""
        return ~(self.guests | self.closed)

    @cached_property
    def failed(self) -> list[Array]:
        """For each of the system's hurdles, the rows that fail it."""
        return [rule.fails(self.rows, self.snapshot.day, self.rules) for rule in self.system.listing_rules]

    @cached_property
    def listed(self) -> Array:
        listed: Array = np.logical_and.reduce([self.shown, *(~failed for failed in self.failed)])
        return listed

    @cached_property
    def ranks(self) -> Array:
        """Each row's rank in its category, or UNRANKED. Equal ratings share a rank."""
        ranks = np.full(len(self.rows), UNRANKED)
        for category in self.categories():
            rows = self.by_rating(category, self.listed)
            falling = -self.rows["rating"][rows]
            ranks[rows] = falling.searchsorted(falling) + 1
        return ranks

    def by_rating(self, category: int, among: Array) -> Array:
        rows = np.flatnonzero(among & (self.rows["category"] == category))
        return rows[np.argsort(-self.rows["rating"][rows])]

    def categories(self, name: str | None = None) -> list[int]:
        if name is None:
            return list(range(len(self.system.categories) or 1))
        if name not in self.system.categories:
            raise NotFound(
                f"the pool {self.pool.name!r} has no category {name!r}{suggest(name, self.system.categories)}"
            )
        return [self.system.categories.index(name)]

    def rows_of(self, player: int) -> dict[int, int]:
        """The player's row in each category that has one."""
        width = self.journal.head.shape[1]
        rows = range(*self.keys.searchsorted([player * width, (player + 1) * width]))
        return {int(self.keys[row] % width): row for row in rows}

    def why_unlisted(self, row: int) -> str | None:
        if not self.shown[row]:
            return "closed" if self.closed[row] else "guest"
        listing_rules = zip(self.system.listing_rules, self.failed, strict=True)
        return next((rule.reason(self.rows[row], self.rules) for rule, failed in listing_rules if failed[row]), None)

    def decayed(self, rating: float, since: int, until: int | None = None) -> float:
        until = self.snapshot.day if until is None else until
        return self.system.decayed(rating, since, until, self.pool.rulebook.epochs)

    def start(self, player: int, category: int) -> Record:
        """The standing with which a player who has none would come to a first game."""
        standing = np.zeros(1, self.system.posting)[0]
        standing.player, standing.category, standing.day = player, category, self.snapshot.day
        standing.player *= player < len(self.journal.head)  # number 0 has no other standings to seed from
        self.system.begin(standing, self.journal.past, self.rules)
        return standing

    def is_provisional(self, deviation: float) -> bool:
        return self.system.has_deviation and bool(deviation > self.rules.provisional_above)

    def deviation(self, deviation: float) -> float | None:
        return float(deviation) if self.system.has_deviation else None

    def level(self, rating: float, guest: bool) -> str | None:
        return self.system.level(rating, guest, self.rules) if self.system.level else None
