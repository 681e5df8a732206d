"""A pool's seasons, with their dates, games and champions."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Annotated, Unpack

import numpy as np

from ledger.admission.text import id_for
from ledger.arguments import pool_name
from ledger.queries.parameters import OnePool
from ledger.queries.question import Input, question
from ledger.snapshots import AsOf, Snapshots
from projections.errors import NotFound, Problem, Refused, suggest
from projections.recorded.timeline import PLAYED
from projections.records import Array
from projections.state.pool import Pool
from projections.state.rulebook import FIRST_SEASON
from projections.views.printing import Printed
from projections.views.ratings import MAX_CATEGORIES, NOBODY, Ratings
from projections.views.seasons import at_end_of, last_board, winners_of
from projections.views.snapshot import PlayerId, Snapshot
from projections.views.standings import Standings

_RESULTS_AT_A_TIME = 100_000


@dataclass(slots=True)
class SeasonRow:
    """One season. In a system with categories, there is a row for each that has games or a champion."""

    season: str
    category: str | None
    began: datetime | None  # None for the first season
    ended: datetime | None  # when the next began
    games: int  # the games or tournaments that are rated
    listed: int
    champion: PlayerId | None  # first on the last board, once the season has ended
    name: str | None  # the champion's display name
    rating: float | None
    shared_with: list[PlayerId]  # others with the very same rating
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


SeasonName = Annotated[str | None, Input("That season's last board, as corrected.", "NAME")]
AsSeen = Annotated[bool, Input("With a season: as people saw it then.", is_costly=True)]


@question("public", route="/v1/pools/{pool}/seasons", command="season list", lane="costly")
def seasons(snapshots: Snapshots, pool: OnePool = None, **when: Unpack[AsOf]) -> SeasonList:
    """Each season's dates, games and champion, oldest first."""
    with snapshots.take(**when) as snapshot:
        return seasons_of(snapshot, snapshot.state.pool(pool_name(pool)))


@question("public")
def season_names(snapshots: Snapshots, pool: str | None = None, **when: Unpack[AsOf]) -> list[str]:
    """Those of the seasons that have begun, oldest first. Unlike `seasons`, it reads no rating."""
    with snapshots.take(**when) as snapshot:
        return names_of_seasons(snapshot, snapshot.state.pool(pool_name(pool)))


@dataclass(slots=True)
class Title:
    season: str
    champions: list[PlayerId]


@question("public")
def last_title(snapshots: Snapshots, pool: str, *, category: str | None, **when: Unpack[AsOf]) -> Title | None:
    """Who won the latest season that has ended, if anyone did. Unlike `seasons`, it counts no games."""
    with snapshots.take(**when) as snapshot:
        found = snapshot.state.pool(pool_name(pool))
        if not (running := found.rulebook.season_at(snapshot.moment)):
            return None
        board = last_board(snapshot, found, running - 1)
        winners = winners_of(board, board.categories(category)[0])["player"].tolist()
        return Title(board.season_name, sorted(snapshot.players(winners).values())) if winners else None


@contextmanager
def season_snapshot(
    snapshots: Snapshots, pool: str | None, season: str | None, as_seen: bool, when: AsOf
) -> Iterator[Snapshot]:
    """The snapshot at the end of a season, if one is named. `as_seen`, it has only what was known when that ended."""
    if as_seen and season is None:
        raise Refused(Problem("needs a `season`", "as_seen"))
    with snapshots.take(**when) as snapshot:
        if season is None:
            yield snapshot
            return
        found = snapshot.state.pool(pool_name(pool))
        number = number_of_season(snapshot, found, id_for("season", season))
        last = at_end_of(snapshot, found, number)
        if last is snapshot or not as_seen:
            yield last
            return
        following = found.rulebook.seasons[number + 1]
        entered = snapshot.labels.stamps([following.position])[following.position].recorded
        known_at = snapshot.time(max(entered, following.from_at))  # it may have been entered ahead of its day
    with snapshots.take(known_at=known_at) as then:
        yield replace(then, at=last.at, ends_season=True)


def names_of_seasons(snapshot: Snapshot, pool: Pool) -> list[str]:
    """Those that have begun, oldest first."""
    book = pool.rulebook
    return [season.name for season in book.seasons[: book.season_at(snapshot.moment) + 1]]


def number_of_season(snapshot: Snapshot, pool: Pool, name: str) -> int:
    if name == FIRST_SEASON:
        return 0
    names = names_of_seasons(snapshot, pool)
    for season in _to_come(snapshot, pool):
        if season.season == name:
            raise NotFound(f"the season {name!r} is still to come: it begins on {season.began:%Y-%m-%d}")
    if name not in names:
        raise NotFound(f"the pool {pool.name!r} has no season {name!r}{suggest(name, names)}")
    return names.index(name)


def seasons_of(snapshot: Snapshot, pool: Pool) -> SeasonList:
    rows = []
    first_result = 0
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
        results = ratings.pool.timeline.results.slice(start, stop)
        postings = ratings.postings(start, stop)
        rated = np.flatnonzero(postings["player"] != NOBODY)
        firsts = rated[np.diff(postings["result"][rated], prepend=-1) > 0]  # one seat of each rated result
        is_played = np.isin(results["kind"][postings["result"][firsts] - start], PLAYED)
        counts += np.bincount(postings["category"][firsts[is_played]], minlength=MAX_CATEGORIES)
    return counts


def _row(snapshot: Snapshot, board: Standings, category: int, games: int) -> SeasonRow:
    book = board.pool.rulebook
    season = book.seasons[board.season]
    has_ended = board.season < book.season_at(snapshot.moment)
    event = next((each for each in book.season_starts if each.position == season.position), None)
    winners = winners_of(board, category) if has_ended else board.take([])
    champions = sorted(snapshot.players(winners["player"].tolist()).values())
    return SeasonRow(
        season=season.name,
        category=board.system.category_name(category),
        began=snapshot.time(event.at) if event else None,
        ended=snapshot.time(book.seasons[board.season + 1].from_at) if has_ended else None,
        games=games,
        listed=len(board.in_category(category, board.listed)),
        champion=champions[0] if champions else None,
        name=champions[0].name if champions else None,
        rating=board.system.shown(winners["rating"][0]) if champions else None,
        shared_with=champions[1:],
        position=event.position if event else None,
        keep=event.keep if event else None,
        deviation=event.deviation if event else None,
        placements=event.placements if event else None,
    )
