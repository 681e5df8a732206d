"""A pool's standings at a snapshot's moment, as columns: who is listed, and at what rank."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np

from projections.events.fields import FIRST_DAY
from projections.lazy import lazy
from projections.recorded.timeline import PLAYED
from projections.records import Array, Record, joined, union
from projections.state.pool import Pool
from projections.systems.base import ListingRule, Rules, rounded
from projections.systems.listing import RETIRED, listing_rules, retire_days
from projections.views.ratings import NOBODY, Ratings, key_of, keys_of
from projections.views.snapshot import Snapshot

UNRANKED = 0
_RESULTS_AT_A_TIME = 256
_OVERVIEW = ("player", "category", "rating", "day")  # the fields that every board reads


class _Overview(NamedTuple):
    columns: dict[str, Array]
    failed: list[Array]  # for each rule of listing but the last


class Standings(Ratings):
    def __init__(self, snapshot: Snapshot, pool: Pool, only: Array | None = None) -> None:
        """With `only` some keys, the other standings are left out, and so ranks mean nothing."""
        super().__init__(snapshot, pool)
        self._only = only
        self._listed_in_categories: dict[int, Array] = {}
        self._listed_in_contexts: dict[int, Array] = {}

    @property
    def is_large(self) -> bool:
        return self._only is None and super().is_large

    @lazy
    def rows(self) -> Array:
        """Each standing as it is at the moment, in order of key. Its `day` is still that of its last result.

        In a large pool this is a gigabyte. `column` and `take` give what most questions need.
        """
        if self._only is None:
            return joined(list(self.in_parts()))
        postings = self.latest(self._only)
        return self.brought_forward(postings[postings["player"] != NOBODY])

    def column(self, name: str) -> Array:
        """One field of all `rows`. Any that is not in the overview takes a pass of its own."""
        return self._overview.columns[name] if name in _OVERVIEW else self._gathered([itemgetter(name)])[0]

    def take(self, rows: Sequence[int] | Array) -> Array:
        """Some of the `rows`."""
        if not self.is_large:
            return self.rows.take(np.array(rows, int))
        return self.brought_forward(self.latest(key_of(self.column("player")[rows], self.column("category")[rows])))

    @lazy
    def _overview(self) -> _Overview:
        rules = listing_rules(self.system)[:-1]
        tests = [partial(self._fails, rule) for rule in rules]
        found = self._gathered([*map(itemgetter, _OVERVIEW), *tests])
        return _Overview(dict(zip(_OVERVIEW, found, strict=False)), found[len(_OVERVIEW) :])

    def _fails(self, rule: ListingRule, rows: Array) -> Array:
        return rule.fails(rows, self._listing_day, self.rules)

    def _gathered(self, readers: Sequence[Callable[[Array], Array]]) -> list[Array]:
        """What each reader makes of all `rows`, in one pass. A large pool's are never all in memory."""
        if not self.is_large:
            return [np.array(read(self.rows)) for read in readers]
        most = min(len(self.pool.timeline.seats), len(self.pool.players.everyone) * len(self.categories()))
        none = np.zeros(0, self.pool.rulebook.posting)
        columns = [np.empty(most, read(none).dtype) for read in readers]  # room costs no memory until it is used
        size = 0
        for part in self.in_parts():
            for column, read in zip(columns, readers, strict=True):
                column[size : size + len(part)] = read(part)
            size += len(part)
        return [column[:size] for column in columns]

    @lazy
    def keys(self) -> Array:
        """A number for each row, which is the same in any snapshot, and rises from row to row."""
        keys: Array = key_of(self.column("player"), self.column("category"))
        return keys

    def in_category(self, category: int, among: Array) -> Array:
        return np.flatnonzero(among & (self.column("category") == category))

    def count_in(self, category: int, among: Array) -> int:
        return int(np.count_nonzero(among & (self.column("category") == category)))

    @lazy
    def guests(self) -> Array:
        return self.pool.players.are_guests(self.column("player"))

    @lazy
    def closed(self) -> Array:
        return np.isin(self.column("player"), [*self.snapshot.state.verdicts.closed, *self.snapshot.withheld])

    @lazy
    def shown(self) -> Array:
        """The rows that a leaderboard may show, listed or not."""
        return ~(self.guests | self.closed)

    @lazy
    def failed(self) -> list[Array]:
        """For each rule of listing, the rows that fail it."""
        days = self.column("day").view([("day", np.int32)])
        return [*self._overview.failed, RETIRED.fails(days, self.retirement_day, self.rules)]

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
        is_listed = self.shown & ~np.logical_or.reduce(self._overview.failed)
        return int(self.column("day")[is_listed].max(initial=FIRST_DAY))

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
        ranks = np.full(len(self.listed), UNRANKED, np.int32)
        for category in self.categories():
            rows = self.in_category(category, self.listed)
            rows = rows[np.argsort(self.column("rating")[rows])]
            rising = self.column("rating")[rows]
            ranks[rows] = rank_among(rising, rising)
        return ranks

    def ranks_of(self, rows: Sequence[int]) -> list[int | None]:
        """Those of some rows of one category, with None for the unlisted. It takes a fraction of the time."""
        if not (is_listed := self.listed[rows]).any():
            return [None] * len(rows)
        ranks = rank_among(self.listed_ratings(self.column("category")[rows[0]]), self.column("rating")[rows])
        return [rank or None for rank in (ranks * is_listed).tolist()]

    def listed_ratings(self, category: int) -> Array:
        """Those of a category's board, the lowest first."""
        if category not in self._listed_in_categories:
            ratings = self.column("rating")[self.in_category(category, self.listed)]
            self._listed_in_categories[category] = np.sort(ratings)
        return self._listed_in_categories[category]

    def listed_ratings_in(self, context: int) -> Array:
        """Those of a context's board, the lowest first."""
        if context not in self._listed_in_contexts:
            is_on_it = self.listed & (self.rows["context_games"][:, context] > 0)
            ratings = self.rows["rating"] + self.rows["offsets"][:, context]
            self._listed_in_contexts[context] = np.sort(ratings[is_on_it])
        return self._listed_in_contexts[context]

    def rows_of(self, player: int) -> dict[int, int]:
        """The player's row in each category that has one."""
        rows = range(*self.column("player").searchsorted(np.array([player, player + 1], np.int32)))
        return {int(self.column("category")[row]): row for row in rows}

    def why_unlisted(self, row: int, standing: Record) -> str | None:
        """All that it would take to be listed. `standing` is that row."""
        if not self.shown[row]:
            return "closed" if self.closed[row] else "guest"
        unmet = [rule for rule, failed in zip(listing_rules(self.system), self.failed, strict=True) if failed[row]]
        enough_games, placed, *_ = listing_rules(self.system)
        if enough_games in unmet and placed in unmet:  # each game counts toward both, so the larger number says it all
            games, season_games = standing[self.system.counted_games], standing["season_games"]
            needs_more_in_all = self.rules.min_games - games > self.rules.placements - season_games
            unmet.remove(placed if needs_more_in_all else enough_games)
        told = [rule for rule in unmet if not rule.is_met_by_any_game] or unmet
        return "; ".join(rule.reason(standing, self.rules) for rule in told) or None

    def why_empty(self, categories: list[int]) -> str | None:
        """Why nobody is listed in these categories, or None if someone is."""
        if any(self.count_in(category, self.listed) for category in categories):
            return None
        among = self.shown & np.isin(self.column("category"), categories)
        if not among.any():
            return "Nobody has a rating yet."
        causes = []
        for rule, failed in zip(listing_rules(self.system), self.failed, strict=True):
            if count := int((failed & among).sum()):
                have = f"{count:,} of {among.sum():,} {'has' if count == 1 else 'have'}"
                those: Any = _Fields(self, failed & among)
                causes.append(f"{have} {rule.summary(those, self.rules)}")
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


@dataclass
class _Fields:
    """Some rows of a board, for a rule's summary. Only the fields that it reads are fetched."""

    standings: Standings
    among: Array

    def __getitem__(self, name: str) -> Array:
        values: Array = self.standings.column(name)[self.among]
        return values


class ContextStandings(Standings):
    """The board of one context: those who have played in it, with the rating, deviation and games that they have there.

    Whether they are listed, and their tier, are as on the pool's own board.
    """

    is_large = False

    def __init__(self, overall: Standings, context: str) -> None:
        super().__init__(overall.snapshot, overall.pool)
        self.overall = overall
        self._context = overall.context(context)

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

    def why_unlisted(self, row: int, standing: Record) -> str | None:
        row = int(self.overall_rows[row])
        return self.overall.why_unlisted(row, self.overall.rows[row])

    def why_empty(self, categories: list[int]) -> str | None:
        if self.listed.any():
            return None
        name = self.pool.rulebook.contexts[self._context]
        return self.overall.why_empty(categories) or f"Nobody who is listed has played in {name}."


def rank_among(rising: Array, ratings: Array | float) -> Array:
    """The rank that a rating has among those of a board, or that each of several has."""
    ranks: Array = len(rising) + 1 - rising.searchsorted(ratings, "right")
    return ranks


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
