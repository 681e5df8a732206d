"""A player's card, with one of their standings in full."""

from dataclasses import dataclass, field
from datetime import datetime
from types import SimpleNamespace
from typing import Unpack

import numpy as np

from ledger.arguments import check_page, pool_name
from ledger.queries.players.card import Card, CardRow, card_of
from ledger.queries.players.curve import Point, curve
from ledger.queries.players.history import History, history_of
from ledger.queries.players.tracks import tracks_of
from ledger.queries.question import question
from ledger.snapshots import AsOf, Snapshots, number_of
from projections.recorded.timeline import NO_TEAM, PLAYED
from projections.views.ratings import NOBODY, Ratings, key_of
from projections.views.snapshot import Snapshot

# A statement replays the pool once for each verdict, and makes a line for each of the player's games.
_QUICK_REPLAYS, _QUICK_LINES = 3_000_000, 10_000


@dataclass(slots=True)
class Profile:
    card: Card
    standing: CardRow | None  # the one that the rest is of
    curve: list[Point]
    history: History | None
    quick_statement: bool  # whether a statement would take no more than a second or two
    has_partners: bool = False
    last_played: datetime | None = None  # an opening is no game
    season_starts: dict[str, datetime] = field(default_factory=dict)  # in the standing's pool, by name


@question("public")
def profile(
    snapshots: Snapshots,
    player: str,
    *,
    pool: str | None = None,
    category: str | None = None,
    limit: int = 25,
    offset: int = 0,
    **when: Unpack[AsOf],
) -> Profile:
    """The card, with the curve and a page of the history of one standing: of those asked for, the most played."""
    check_page(limit, offset)
    with snapshots.take(**when) as snapshot:
        return _profile(snapshot, number_of(snapshot, player), pool_name(pool), category, limit, offset)


def _profile(
    snapshot: Snapshot, player: int, pool: str | None, category: str | None, limit: int, offset: int
) -> Profile:
    if pool is not None:
        Ratings(snapshot, snapshot.state.pool(pool)).categories(category)  # refuses what does not exist
    own = card_of(snapshot, player)
    rows = [row for row in own.rows if pool in (None, row.pool) and category in (None, row.category) and not row.seeded]
    row = max(rows, key=lambda row: row.games, default=None)
    pools = snapshot.state.pools.values() if row is None else [snapshot.state.pool(row.pool)]
    quick = len(snapshot.state.decisions.rulings) * sum(len(each.timeline) for each in pools) <= _QUICK_REPLAYS
    if row is None:
        return Profile(own, None, [], None, quick)
    (track,) = tracks_of(snapshot, player, row.pool, row.category)
    results = history_of(snapshot, player, row.pool, row.category, limit=limit, offset=offset)
    games = sum(each.games for each in own.rows if each.pool == row.pool)
    seats = track.ratings.pool.timeline.seats.take(track.postings["index"])
    played = track.results["at"][np.isin(track.results["kind"], PLAYED)]
    last_played = snapshot.time(played[-1]) if len(played) else None
    in_teams = bool((seats["team"] != NO_TEAM).any())
    seasons = track.ratings.pool.rulebook.seasons[1 : track.ratings.season + 1]
    starts = {season.name: snapshot.time(season.from_at) for season in seasons}
    return Profile(own, row, curve(track), results, quick and games <= _QUICK_LINES, in_teams, last_played, starts)


@dataclass(slots=True)
class LostStanding:
    """One in which verdicts have left no result, so that it is no longer on the card."""

    pool: str
    category: str | None
    rating: float  # with which the player would begin again


@question("public")
def lost_standings(snapshots: Snapshots, player: str, **when: Unpack[AsOf]) -> list[LostStanding]:
    """The pools and categories in which verdicts took all of the player's results. Each still has a statement."""
    with snapshots.take(**when) as snapshot:
        return _lost_standings(snapshot, number_of(snapshot, player))


def _lost_standings(snapshot: Snapshot, player: int) -> list[LostStanding]:
    verdicts, lost = snapshot.state.verdicts, []
    person = verdicts.person_of(player)
    for pool in snapshot.state.pools.values() if snapshot.state.decisions.rulings else ():
        ratings, system = Ratings(snapshot, pool), pool.system
        empty = np.flatnonzero(ratings.latest(key_of(person, np.array(ratings.categories())))["player"] == NOBODY)
        if not len(empty):
            continue
        for category in sorted(_categories_with_a_verdict(ratings, person).intersection(empty.tolist())):
            rating = system.shown(ratings.start(person, category).rating)
            lost.append(LostStanding(pool.name, system.category_name(category), rating))
    return lost


def _categories_with_a_verdict(ratings: Ratings, person: int) -> set[int]:
    """Those in which one of the person's results is struck, or has a seat that a ban or a merge may have dropped."""
    verdicts, timeline, book = ratings.snapshot.state.verdicts, ratings.pool.timeline, ratings.pool.rulebook
    seats = ratings.pool.seats_of(np.array(verdicts.accounts_of(person)))
    seats = seats[seats < timeline.first_seat(ratings.result_count)]
    unrated = timeline.results.take(timeline.results_with(seats[ratings.postings_at(seats)["player"] == NOBODY]))
    categories = set()
    for result in unrated[~unrated["unrated"]]:
        players = timeline.seats_at(result)["player"].tolist()
        is_judged = any(verdicts.governing(player) or player in verdicts.merges for player in players)
        if is_judged or verdicts.is_struck(result["position"]):
            # Outside compiled code, a record's `base` is NumPy's own attribute, and not the clock's.
            game = SimpleNamespace(**{name: result[name] for name in result.dtype.names})
            categories.add(ratings.system.category_of(game, book.of_result(result)))
    return categories
