"""A pool's seasons: their dates, their last boards and their champions."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime

import numpy as np

from projections.errors import NotFound, suggest
from projections.lazy import lazy
from projections.recorded.timeline import PLAYED
from projections.records import Array
from projections.state.pool import Pool
from projections.views.printing import Printed
from projections.views.ratings import MAX_CATEGORIES, NOBODY, Ratings
from projections.views.snapshot import Snapshot
from projections.views.standings import Standings

_RESULTS_AT_A_TIME = 100_000


@dataclass(slots=True)
class SeasonRow:
    """One season. In a system with categories, there is a row for each that has games or a champion."""

    season: str
    category: str | None
    began: datetime | None  # None for the season `first`
    ended: datetime | None  # when the next began
    games: int  # the games or tournaments that are rated
    listed: int
    champion: str | None  # first on the last board, once the season has ended
    name: str | None  # the champion's display name
    rating: float | None
    shared_with: list[str]  # others with the very same rating
    position: int | None  # of the event that began it, which `undo` takes
    keep: float | None
    deviation: float | None
    placements: int | None
    to_come: bool = False  # the ledger's day has not reached it, and `began` is when it will begin


@dataclass(slots=True, repr=False)
class SeasonList(Printed):
    pool: str
    as_of: datetime | None
    position: int
    total: int
    rows: list[SeasonRow]  # oldest first


class _Contenders(Standings):
    """Only the standings with a result in the season. Where it has placement games, nobody else can be listed."""

    @lazy
    def rows(self) -> Array:
        return self.brought_forward(self.latest_in_season())


def names_of_seasons(snapshot: Snapshot, pool: Pool) -> list[str]:
    """Those that have begun, oldest first."""
    book = pool.rulebook
    return [season.name for season in book.seasons[: book.season_at(snapshot.moment) + 1]]


def number_of_season(snapshot: Snapshot, pool: Pool, name: str) -> int:
    names = names_of_seasons(snapshot, pool)
    for season in _to_come(snapshot, pool):
        if season.season == name:
            raise NotFound(f"the season {name!r} is still to come: it begins on {season.began:%Y-%m-%d}")
    if name not in names:
        raise NotFound(f"the pool {pool.name!r} has no season {name!r}{suggest(name, names)}")
    return names.index(name)


def at_end_of(snapshot: Snapshot, pool: Pool, number: int) -> Snapshot:
    """The snapshot at a season's last moment, or as it is if the season still runs."""
    if number == pool.rulebook.season_at(snapshot.moment):
        return snapshot
    return replace(snapshot, at=pool.rulebook.seasons[number + 1].from_at - 1, ends_season=True)


def last_board(snapshot: Snapshot, pool: Pool, number: int) -> Standings:
    """A season's last ranks. It may leave out whoever had no result in the season, and is not listed."""
    view = _Contenders if pool.rulebook.seasons[number].placements else Standings
    return view(at_end_of(snapshot, pool, number), pool)


def last_boards(snapshot: Snapshot, pool: Pool) -> Iterator[Standings]:
    """Those of the seasons that have ended, oldest first."""
    return (last_board(snapshot, pool, number) for number in range(pool.rulebook.season_at(snapshot.moment)))


def seasons(snapshot: Snapshot, pool: Pool) -> SeasonList:
    rows, first_result = [], 0
    for number in range(pool.rulebook.season_at(snapshot.moment) + 1):
        board = last_board(snapshot, pool, number)
        games = _rated_games(board, first_result)
        own = [_row(snapshot, board, category, int(games[category])) for category in board.categories()]
        rows += [row for row in own if row.games or row.listed] or [replace(own[0], category=None)]
        first_result = board.result_count
    rows += _to_come(snapshot, pool)
    return SeasonList(pool.name, snapshot.as_of, snapshot.state.position, len(rows), rows)


def _to_come(snapshot: Snapshot, pool: Pool) -> Iterator[SeasonRow]:
    for season in sorted(pool.rulebook.season_starts, key=lambda season: season.at):
        if season.scheduled and season.at > snapshot.moment:
            yield SeasonRow(
                season=season.name,
                category=None,
                began=snapshot.time(season.at),
                ended=None,
                games=0,
                listed=0,
                champion=None,
                name=None,
                rating=None,
                shared_with=[],
                position=season.position,
                keep=season.keep,
                deviation=season.deviation,
                placements=season.placements,
                to_come=True,
            )


def _rated_games(ratings: Ratings, first_result: int) -> Array:
    """How many there are in each category, from this result to the moment."""
    counts = np.zeros(MAX_CATEGORIES, int)
    for start in range(first_result, ratings.result_count, _RESULTS_AT_A_TIME):
        stop = min(start + _RESULTS_AT_A_TIME, ratings.result_count)
        results, postings = ratings.pool.timeline.results.slice(start, stop), ratings.postings(start, stop)
        rated = np.flatnonzero(postings["player"] != NOBODY)
        firsts = rated[np.diff(postings["result"][rated], prepend=-1) > 0]  # one seat of each rated result
        is_played = np.isin(results["kind"][postings["result"][firsts] - start], PLAYED)
        counts += np.bincount(postings["category"][firsts[is_played]], minlength=MAX_CATEGORIES)
    return counts


def _row(snapshot: Snapshot, board: Standings, category: int, games: int) -> SeasonRow:
    book = board.pool.rulebook
    season, has_ended = book.seasons[board.season], board.season < book.season_at(snapshot.moment)
    event = next((each for each in book.season_starts if each.position == season.position), None)
    winners = _winners(board, category) if has_ended else board.rows[:0]
    ids = snapshot.labels.names(winners["player"].tolist())
    champion, *others = sorted(ids, key=ids.__getitem__) or [NOBODY]
    return SeasonRow(
        season=season.name,
        category=board.system.category_name(category),
        began=snapshot.time(event.at) if event else None,
        ended=snapshot.time(book.seasons[board.season + 1].from_at) if has_ended else None,
        games=games,
        listed=int((board.listed & (board.rows["category"] == category)).sum()),
        champion=ids.get(champion),
        name=snapshot.display_names([champion]).get(champion) if ids else None,
        rating=board.system.shown(winners["rating"][0]) if ids else None,
        shared_with=[ids[other] for other in others],
        position=event.position if event else None,
        keep=event.keep if event else None,
        deviation=event.deviation if event else None,
        placements=event.placements if event else None,
    )


def _winners(board: Standings, category: int) -> Array:
    winners: Array = board.rows[(board.ranks == 1) & (board.rows["category"] == category)]
    return winners


def champions(ratings: Ratings) -> dict[tuple[str, str | None], list[int]]:
    """The players at the top of each last board, by season and category. A tie has several, and an empty board none."""
    found = {}
    for board in last_boards(ratings.snapshot, ratings.pool):
        for category in board.categories():
            winners = _winners(board, category)["player"].tolist()
            found[board.season_name, board.system.category_name(category)] = winners
    return found
