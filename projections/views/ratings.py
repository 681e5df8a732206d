"""A pool's ratings at a snapshot's moment. Views and reports read the journal through this class alone."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from types import SimpleNamespace
from typing import Any, NamedTuple, Self

import numpy as np

from projections.days import start_of
from projections.engine.by_key import MAX_CATEGORIES, NOBODY, NONE, key_of, keys_of
from projections.engine.forward import forward_in
from projections.engine.journal import Journal
from projections.engine.latest import Latest
from projections.engine.protection import SPARED_FOR
from projections.errors import NotFound, suggest
from projections.lazy import lazy
from projections.records import Array, Record, copied, joined, spans, union
from projections.state.pool import Pool
from projections.state.rulebook import Rulebook
from projections.views.snapshot import Snapshot

__all__ = ["MAX_CATEGORIES", "NOBODY", "NONE", "SPARED_FOR", "Drift", "Ratings", "Track", "drifts", "key_of", "keys_of"]


class Track(NamedTuple):
    """One standing's postings, oldest first, with the result of each."""

    ratings: "Ratings"
    category: int
    postings: Array
    results: Array


class Drift(NamedTuple):
    """A change of rating with no result behind it: a stretch of decay, or a new season."""

    at: int
    before: float
    after: float
    days: int | None = None
    season: Any = None  # one of Rulebook.seasons


class _Columns:
    """Some rows, with each field as a column. A field is copied out when it is first used."""

    __slots__ = ("__dict__", "_own", "_rows")

    def __init__(self, rows: Array, own: Array) -> None:
        self._rows = rows
        self._own = slice(None) if own.all() else own

    def __getattr__(self, name: str) -> Array:
        if name not in (self._rows.dtype.names or ()):
            raise AttributeError(name)
        column: Array = self._rows[name][self._own].copy().T  # transposed, an offset is a column like any other
        vars(self)[name] = column
        return column

    def write_back(self) -> None:
        for name, values in vars(self).items():
            self._rows[name][self._own] = np.transpose(values)


class Ratings:
    """A posting is a standing as a result left it. `brought_forward` gives it as it is at the moment."""

    def __init__(self, snapshot: Snapshot, pool: Pool) -> None:
        self.snapshot = snapshot
        self.pool = pool
        self.system = pool.system
        self.season = pool.rulebook.season_at(snapshot.moment)
        self.result_count = pool.timeline.results.count_up_to("at", snapshot.moment)

    @lazy
    def rules(self) -> Any:
        """The parameters and tiers in force, and the season's `placements`."""
        book = self.pool.rulebook
        return SimpleNamespace(**vars(book.at(self.snapshot.moment)), placements=book.seasons[self.season].placements)

    @property
    def season_name(self) -> str:
        name: str = self.pool.rulebook.seasons[self.season].name
        return name

    @lazy
    def tiers(self) -> dict[str, float]:
        return self.pool.rulebook.tiers_under(self.rules)

    def categories(self, name: str | None = None) -> list[int]:
        if name is None:
            return list(range(len(self.system.categories) or 1))
        if name not in self.system.categories:
            hint = suggest(name, self.system.categories)
            raise NotFound(f"the pool {self.pool.name!r} has no category {name!r}{hint}")
        return [self.system.categories.index(name)]

    def latest(self, keys: Array) -> Array:
        """The last posting of each of these standings, or a blank one where there is none."""
        return self._journal.latest.get(keys)

    @property
    def is_large(self) -> bool:
        """Whether the standings are too many to copy at once."""
        return self._journal.latest.is_large

    def in_parts(self) -> Iterator[Array]:
        """Every standing as it is at the moment, in order of key: in a large pool, a few thousand at a time."""
        return map(self.brought_forward, self._journal.latest.parts())

    def count_players(self) -> int:
        """How many have a standing, apart from the accounts that the snapshot withholds."""
        return self._journal.latest.count_players(but=np.array(list(self.snapshot.withheld), np.int32))

    def latest_in_season(self) -> Array:
        """The last posting of each standing that has one in the season."""
        if self._is_at_a_closing:
            return self.pool.journal.closings_of(self.season, self.season)
        return joined([part[part["season"] == self.season] for part in self._journal.latest.parts()])

    def track(self, person: int, category: int, since: int = 0) -> Track:
        """From the result with the index `since` on."""
        latest = self.latest(np.array([key_of(person, category)]))[0]
        postings = self._journal.chain(latest, self.pool.timeline.first_seat(since) if since else 0)
        return Track(self, category, postings, self.pool.timeline.results.take(postings["result"]))

    def postings(self, start: int = 0, stop: int | None = None) -> Array:
        """One for each seat of the results from the index `start` up to `stop`. An unrated seat's is blank."""
        first_seat = self.pool.timeline.first_seat
        return self.pool.journal.postings.slice(
            first_seat(start), first_seat(self.result_count if stop is None else stop)
        )

    def postings_in_parts(self) -> Iterator[Array]:
        """All up to the moment, a segment at a time."""
        return self.pool.journal.postings.parts(0, self.pool.timeline.first_seat(self.result_count))

    def postings_of(self, results: Array) -> Array:
        """The same for any results."""
        return self.postings_at(spans(results["first"], results["count"]))

    def postings_at(self, seats: Array) -> Array:
        """The same for any seats, by their index in the timeline."""
        return self.pool.journal.postings.take(seats)

    def brought_forward(self, postings: Array) -> Array:
        """These postings after the idle days and the seasons that lie between each and the moment."""
        if self.system.age is None and not self.season:
            return postings
        bring_forward = forward_in(self.system, self.system.age_board or self.system.age)
        rows = copied(postings)
        calendar = self.pool.rulebook.calendar
        for season in union(postings["season"]).tolist():
            own = postings["season"] == season
            columns: Record = _Columns(rows, own)
            bring_forward(columns, columns.as_of.astype(int), season, self.snapshot.day, self.season, calendar)
            columns.write_back()
        return rows

    def context(self, name: str) -> int:
        """The index of a context that the pool lists."""
        contexts = self.pool.rulebook.contexts
        if name not in contexts:
            hint = suggest(name, contexts) or (f"; it lists {', '.join(contexts)}" if contexts else "")
            raise NotFound(f"the pool {self.pool.name!r} has no ratings for the context {name!r}{hint}")
        return contexts.index(name)

    def in_context(self, standings: Array, context: int) -> Array:
        """These standings, with the `rating`, `deviation` and `games` that they have in a context.

        Whoever has not played in it has their own rating, and is less sure by `context_deviation`.
        """
        rows = copied(standings)
        games = standings["context_games"][:, context]
        variances = np.where(games, standings["offset_variances"][:, context], self.rules.context_deviation**2)
        rows["rating"] += standings["offsets"][:, context]
        rows["deviation"] = np.sqrt(standings["deviation"] ** 2 + variances)
        rows["games"] = games
        return rows

    def rating_on(self, posting: Record, day: int, season: int) -> float:
        """What one posting's rating has become by a later day and season."""
        return carried(
            self.pool.rulebook, float(posting["rating"]), int(posting["as_of"]), int(posting["season"]), day, season
        )

    def start(self, player: int, category: int, others: Array | None = None) -> Record:
        """The standing with which a player who has none would come to a first game.

        `others` has their posting in each category, by default the latest.
        """
        standing = np.zeros(1, self.pool.rulebook.posting)[0]
        standing.player, standing.category = player, category
        standing.day = standing.as_of = self.snapshot.day
        self.system.begin(standing, self.rules)
        if self.system.categories:
            if others is None:
                others = self.latest(key_of(player, np.array(self.categories())))
            self.system.seed(standing, self.brought_forward(others), self.rules)
        return standing

    def at_each(self, moments: Sequence[int]) -> Iterator[Self]:
        """The ratings at each of these rising moments, from one pass over the journal."""
        latest = Journal.empty(self.pool.rulebook.posting).latest
        done = 0
        for moment in moments:
            then = type(self)(replace(self.snapshot, at=moment), self.pool)
            if then.result_count == len(self.pool.timeline):
                yield then
                continue
            latest = latest.after(self.postings(done, then.result_count))
            done = then.result_count
            vars(then)["_journal"] = replace(self.pool.journal, latest=latest)
            yield then

    def deviation(self, deviation: float) -> float | None:
        return float(deviation) if self.system.has_deviation else None

    @lazy
    def _is_at_a_closing(self) -> bool:
        """Whether the next result belongs to a later season."""
        book, timeline = self.pool.rulebook, self.pool.timeline
        if self.season + 1 == len(book.seasons) or self.result_count == len(timeline):
            return False
        return book.season_at(timeline.results[self.result_count]["at"]) > self.season

    @lazy
    def _journal(self) -> Journal:
        """The journal up to the moment."""
        if self._is_at_a_closing:
            journal = self.pool.journal
            none = Latest.empty(journal.postings.first(0))
            return replace(journal, latest=none.after(journal.closings_of(0, self.season)))
        return self.pool.journal.before(self.pool.timeline.first_seat(self.result_count))


def carried(rulebook: Rulebook, rating: float, since: int, season: int, day: int, to_season: int) -> float:
    system = rulebook.system
    if system.age is None and season == to_season:
        return rating
    standing = SimpleNamespace(rating=rating, deviation=1.0, season=season, offsets=[])
    forward_in(system, system.age)(standing, since, season, day, to_season, rulebook.calendar)
    return float(standing.rating)


def drifts(
    snapshot: Snapshot, rulebook: Rulebook, rating: float, since: int, day: int, seasons: Sequence[int]
) -> list[Drift]:
    """What moves a rating from the day `since` to a later `day`, on the way through these seasons."""
    found = []
    for number in (*seasons, None):
        until = day if number is None else rulebook.seasons[number].from_day
        if (decayed := carried(rulebook, rating, since, 0, until, 0)) != rating:
            found.append(Drift(start_of(until, snapshot.state.zone), rating, decayed, days=until - since))
        rating = decayed
        since = max(since, until)
        if number is not None:
            rating = carried(rulebook, decayed, since, number - 1, since, number)
            season = rulebook.seasons[number]
            found.append(Drift(season.from_at, decayed, rating, season=season))
    return found
