"""A pool's standings at a snapshot's moment, as columns: who is listed, and at what rank."""

import math

import numpy as np

from projections.events.fields import FIRST_DAY
from projections.lazy import lazy
from projections.recorded.timeline import PLAYED
from projections.records import Array, union
from projections.state.pool import Pool
from projections.systems.base import Rules, rounded
from projections.systems.listing import RETIRED, listing_rules, retire_days
from projections.views.ratings import NOBODY, Ratings, key_of, keys_of
from projections.views.snapshot import Snapshot

UNRANKED = 0
_RESULTS_AT_A_TIME = 256


class Standings(Ratings):
    def __init__(self, snapshot: Snapshot, pool: Pool, only: Array | None = None) -> None:
        """With `only` some keys, the other standings are left out, and so ranks mean nothing."""
        super().__init__(snapshot, pool)
        self._only = only
        self._listed_in_contexts: dict[int, Array] = {}

    @lazy
    def rows(self) -> Array:
        """Each standing as it is at the moment, in order of key. Its `day` is still that of its last result."""
        postings = self.latest(self._only)
        return self.brought_forward(postings if self._only is None else postings[postings["player"] != NOBODY])

    @lazy
    def keys(self) -> Array:
        """A number for each row, which is the same in any snapshot, and rises from row to row."""
        return keys_of(self.rows)

    @lazy
    def _in_categories(self) -> list[Array]:
        """The rows of each category. A pass over all rows takes time, so a board makes few."""
        categories = self.rows["category"].copy()
        return [np.flatnonzero(categories == category) for category in self.categories()]

    def in_category(self, category: int, among: Array) -> Array:
        rows = self._in_categories[category]
        found: Array = rows[among[rows]]
        return found

    @lazy
    def guests(self) -> Array:
        return self.pool.players.are_guests(self.rows["player"])

    @lazy
    def closed(self) -> Array:
        return np.isin(self.rows["player"], [*self.snapshot.state.verdicts.closed, *self.snapshot.withheld])

    @lazy
    def shown(self) -> Array:
        """The rows that a leaderboard may show, listed or not."""
        return ~(self.guests | self.closed)

    @lazy
    def failed(self) -> list[Array]:
        """For each rule of listing, the rows that fail it."""
        return [*self._failed_but_for_retiring, RETIRED.fails(self.rows, self.retirement_day, self.rules)]

    @lazy
    def _failed_but_for_retiring(self) -> list[Array]:
        return [rule.fails(self.rows, self._listing_day, self.rules) for rule in listing_rules(self.system)[:-1]]

    @lazy
    def retirement_day(self) -> int:
        """The day up to which `retire_days` counts: the last on which anyone played who is otherwise listed."""
        if not retire_days(self.rules):
            return FIRST_DAY
        if self._only is None:
            return self._last_listed_day()
        # The latest results nearly always tell, which saves a pass over every standing.
        start = max(self.result_count - _RESULTS_AT_A_TIME, 0)
        day = Standings(self.snapshot, self.pool, union(keys_of(self.postings(start))))._last_listed_day()
        if not start or day >= self.pool.timeline.results[start]["day"]:
            return day
        return Standings(self.snapshot, self.pool).retirement_day

    def _last_listed_day(self) -> int:
        is_listed = self.shown & ~np.logical_or.reduce(self._failed_but_for_retiring)
        return int(self.rows["day"][is_listed].max(initial=FIRST_DAY))

    @lazy
    def _listing_day(self) -> int:
        """The day up to which `active_days` counts. A break before the next season must not cost anyone their rank."""
        if self.snapshot.ends_season and self.rules.active_days:
            first = self.pool.timeline.results.count_up_to("at", self.pool.rulebook.seasons[self.season].from_at - 1)
            for stop in range(self.result_count, first, -_RESULTS_AT_A_TIME):
                postings = self.postings(max(stop - _RESULTS_AT_A_TIME, first), stop)
                rated = self.pool.timeline.results.take(postings["result"][postings["player"] != NOBODY])
                if len(played := rated[np.isin(rated["kind"], PLAYED)]):
                    return int(played["day"][-1])
        return self.snapshot.day

    @lazy
    def listed(self) -> Array:
        listed: Array = np.logical_and.reduce([self.shown, *(~failed for failed in self.failed)])
        return listed

    @lazy
    def ranks(self) -> Array:
        """Each row's rank in its category, or UNRANKED. Equal ratings share a rank."""
        ranks = np.full(len(self.rows), UNRANKED)
        for category in self.categories():
            rows = self.by_rating(category, self.listed)
            falling = -self.rows["rating"][rows]
            ranks[rows] = falling.searchsorted(falling) + 1
        return ranks

    @lazy
    def listed_ratings(self) -> list[Array]:
        """For each category, the lowest first."""
        ratings, categories = self.rows["rating"][self.listed], self.rows["category"][self.listed]
        return [np.sort(ratings[categories == category]) for category in self.categories()]

    def listed_ratings_in(self, context: int) -> Array:
        """Those of a context's board, the lowest first."""
        if context not in self._listed_in_contexts:
            is_on_it = self.listed & (self.rows["context_games"][:, context] > 0)
            ratings = self.rows["rating"] + self.rows["offsets"][:, context]
            self._listed_in_contexts[context] = np.sort(ratings[is_on_it])
        return self._listed_in_contexts[context]

    def by_rating(self, category: int, among: Array) -> Array:
        rows = self.in_category(category, among)
        return rows[np.argsort(-self.rows["rating"][rows])]

    def rows_of(self, player: int) -> dict[int, int]:
        """The player's row in each category that has one."""
        rows = range(*self.keys.searchsorted([key_of(player, 0), key_of(player + 1, 0)]))
        return {int(self.rows["category"][row]): row for row in rows}

    def why_unlisted(self, row: int) -> str | None:
        """All that it would take to be listed."""
        if not self.shown[row]:
            return "closed" if self.closed[row] else "guest"
        unmet = [rule for rule, failed in zip(listing_rules(self.system), self.failed, strict=True) if failed[row]]
        told = [rule for rule in unmet if not rule.is_met_by_any_game] or unmet
        return "; ".join(rule.reason(self.rows[row], self.rules) for rule in told) or None

    def why_empty(self, categories: list[int]) -> str | None:
        """Why nobody is listed in these categories, or None if someone is."""
        if any(len(self.in_category(category, self.listed)) for category in categories):
            return None
        among = self.shown & np.isin(self.rows["category"], categories)
        if not among.any():
            return "Nobody has a rating yet."
        causes = []
        for rule, failed in zip(listing_rules(self.system), self.failed, strict=True):
            if count := int((failed & among).sum()):
                have = f"{count:,} of {among.sum():,} {'has' if count == 1 else 'have'}"
                causes.append(f"{have} {rule.summary(self.rows[failed & among], self.rules)}")
        return f"Nobody is listed: {', and '.join(causes)}."

    @property
    def provisional_above(self) -> float:
        """A rating with a higher deviation is shown with a question mark."""
        return float(getattr(self.rules, "provisional_above", math.inf))

    @lazy
    def tiers_reached(self) -> Array:
        """For each row, how many of `tiers` it has reached. Its level is the last of those."""
        return tiers_reached(self.pool, self.rules, self.rows)

    def levels(self, rows: Array) -> list[str | None]:
        """The name of the tier of each of these standings, if it has one."""
        names = [None, *self.tiers]
        return [names[count] for count in tiers_reached(self.pool, self.rules, rows)]


class ContextStandings(Standings):
    """The board of one context: those who have played in it, with the rating, deviation and games that they have there.

    Whether they are listed, and their tier, are as on the pool's own board.
    """

    def __init__(self, overall: Standings, context: str) -> None:
        super().__init__(overall.snapshot, overall.pool)
        self.overall, self._context = overall, overall.context(context)

    @lazy
    def overall_rows(self) -> Array:
        """For each row, its index among those of `overall`."""
        return np.flatnonzero(self.overall.rows["context_games"][:, self._context])

    @lazy
    def rows(self) -> Array:
        return self.in_context(self.overall.rows.take(self.overall_rows), self._context)

    @lazy
    def failed(self) -> list[Array]:
        return [failed[self.overall_rows] for failed in self.overall.failed]

    @lazy
    def tiers_reached(self) -> Array:
        reached: Array = self.overall.tiers_reached[self.overall_rows]
        return reached

    def levels(self, rows: Array) -> list[str | None]:
        return self.overall.levels(self.overall.rows.take(self.overall.keys.searchsorted(keys_of(rows))))

    def why_unlisted(self, row: int) -> str | None:
        return self.overall.why_unlisted(int(self.overall_rows[row]))

    def why_empty(self, categories: list[int]) -> str | None:
        if self.listed.any():
            return None
        name = self.pool.rulebook.contexts[self._context]
        return self.overall.why_empty(categories) or f"Nobody who is listed has played in {name}."


def tiers_reached(pool: Pool, rules: Rules, standings: Array) -> Array:
    """How many of the pool's tiers each standing has reached, going by its rating as it is shown.

    A tier has to be earned: a guest has none, nor has a player who lacks games or whose rating is provisional.
    But levels whose lowest has no lower end, as in `linear`, are for everyone, and a guest has the lowest.
    """
    bounds = list(pool.rulebook.tiers_under(rules).values())
    if not bounds:
        return np.zeros(len(standings), int)
    is_at_bottom = pool.players.are_guests(standings["player"]).copy()
    if bounds[0] != -math.inf:
        is_at_bottom |= standings[pool.system.counted_games] < rules.min_games
        is_at_bottom |= standings["season_games"] < rules.placements
        is_at_bottom |= standings["deviation"] > getattr(rules, "provisional_above", math.inf)
    return np.searchsorted(bounds, np.where(is_at_bottom, -math.inf, rounded(standings["rating"])), "right")
