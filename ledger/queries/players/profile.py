"""A player's card, with one of their standings in full."""

import math
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple, Unpack

import numpy as np

from ledger.arguments import check_page, pool_name
from ledger.queries.boards.trends import Trend, trends_of
from ledger.queries.players.card import Card, CardRow, card_of
from ledger.queries.players.curve import Point, curve
from ledger.queries.players.history import History, history_of
from ledger.queries.players.tracks import tracks_of
from ledger.queries.question import question
from ledger.snapshots import AsOf, Snapshots, number_of, person_of
from projections.recorded.timeline import GAME, NO_TEAM, PLAYED
from projections.views.ratings import Ratings, Track
from projections.views.snapshot import PlayerId, Snapshot
from projections.views.standings import Standings
from projections.views.wording import whole

# A statement replays the pool once for each verdict, and makes a line for each of the player's games.
_QUICK_REPLAYS, _QUICK_LINES = 3_000_000, 10_000


class NextTier(NamedTuple):
    name: str
    points: int  # that the rating, as it is shown, still lacks
    percent: float | None  # of the way there from the present tier, if that has a lower end


@dataclass(slots=True)
class PlaceInPool:
    """Where a standing is in its pool."""

    listed: int  # how many have a rank in its category
    trend: Trend
    tiers: dict[str, float]  # the lowest first
    next_tier: NextTier | None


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
    place: PlaceInPool | None = None
    record: tuple[int, int, int] | None = None  # wins, draws and losses, if every game was of two sides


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
        return _profile(snapshot.sharing(), number_of(snapshot, player), pool_name(pool), category, limit, offset)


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
    is_quick = quick and games <= _QUICK_LINES
    place = _place(track, row)
    return Profile(own, row, curve(track), results, is_quick, in_teams, last_played, starts, place, _record(track))


def _place(track: Track, own: CardRow) -> PlaceInPool:
    standings = track.ratings.snapshot.shared(Standings, track.ratings.pool)
    row = standings.rows_of(int(track.postings["player"][-1]))[track.category]
    (trend,) = trends_of(standings, [row], [own.rank])
    listed = len(standings.listed_ratings(track.category))
    # A tier has to be earned, so to someone who still lacks games, points would promise too much.
    next_tier = _next_tier(standings.tiers, own.rating) if own.rank or own.level else None
    return PlaceInPool(listed, trend, standings.tiers, next_tier)


def _next_tier(tiers: dict[str, float], rating: float) -> NextTier | None:
    shown = int(whole(rating))
    lower = -math.inf
    for name, begins in tiers.items():
        if begins > shown:
            percent = None if lower == -math.inf else 100 * (shown - lower) / (begins - lower)
            return NextTier(name, math.ceil(begins) - shown, percent)
        lower = begins
    return None


def _record(track: Track) -> tuple[int, int, int] | None:
    games = track.postings[track.results["kind"] == GAME]
    if not len(games) or (games["sides"] > 2).any():
        return None
    scores = games["score"]
    return int((scores > 0.5).sum()), int((scores == 0.5).sum()), int((scores < 0.5).sum())


@dataclass(slots=True)
class HeadToHead:
    opponent: PlayerId
    games: History


@question("public")
def head_to_head(
    snapshots: Snapshots,
    player: str,
    opponent: str,
    *,
    pool: str,
    category: str | None = None,
    limit: int = 25,
    offset: int = 0,
    **when: Unpack[AsOf],
) -> HeadToHead:
    """A page of a player's rated games against another. The cost follows the player's games, not the pool's."""
    check_page(limit, offset)
    with snapshots.take(**when) as snapshot:
        own, other = person_of(snapshot, player), person_of(snapshot, opponent)
        games = history_of(snapshot, own, pool_name(pool), category, opponent=other, limit=limit, offset=offset)
        return HeadToHead(snapshot.player(other), games)
