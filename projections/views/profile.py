"""A player's card, with one of their standings in full."""

from dataclasses import dataclass, field
from datetime import datetime
from types import SimpleNamespace

import numpy as np

from projections.recorded.timeline import NO_TEAM, PLAYED
from projections.views.card import Card, CardRow, card
from projections.views.curve import Point, curve
from projections.views.history import History, history, tracks_of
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


def profile(
    snapshot: Snapshot, player: int, pool: str | None, category: str | None, *, limit: int, offset: int
) -> Profile:
    """Of the standings that `pool` and `category` leave, the one with the most games. `offset` is from the latest."""
    if pool is not None:
        Ratings(snapshot, snapshot.state.pool(pool)).categories(category)  # refuses what does not exist
    own = card(snapshot, player)
    rows = [row for row in own.rows if pool in (None, row.pool) and category in (None, row.category) and not row.seeded]
    row = max(rows, key=lambda row: row.games, default=None)
    pools = snapshot.state.pools.values() if row is None else [snapshot.state.pool(row.pool)]
    quick = len(snapshot.state.decisions.rulings) * sum(len(each.timeline) for each in pools) <= _QUICK_REPLAYS
    if row is None:
        return Profile(own, None, [], None, quick)
    (track,) = tracks_of(snapshot, player, row.pool, row.category)
    results = history(snapshot, player, row.pool, row.category, limit=limit, offset=offset)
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


def lost_standings(snapshot: Snapshot, player: int) -> list[LostStanding]:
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
    seats = timeline.seats_of(np.array(verdicts.accounts_of(person)))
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
