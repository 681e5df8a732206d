"""A player's card, with one of their standings in full."""

from dataclasses import dataclass

from projections.views.card import Card, CardRow, card
from projections.views.curve import Point, curve
from projections.views.history import History, history, tracks_of
from projections.views.snapshot import Snapshot
from projections.views.standings import Standings

# A statement replays the pool once for each verdict, and makes a line for each of the player's games.
_QUICK_REPLAYS, _QUICK_LINES = 3_000_000, 10_000


@dataclass(slots=True)
class Profile:
    card: Card
    standing: CardRow | None  # the one that the rest is of
    curve: list[Point]
    history: History | None
    quick_statement: bool  # whether a statement would take no more than a second or two


def profile(
    snapshot: Snapshot, player: int, pool: str | None, category: str | None, *, limit: int, offset: int
) -> Profile:
    """Of the standings that `pool` and `category` leave, the one with the most games. `offset` is from the latest."""
    if pool is not None:
        Standings(snapshot, snapshot.state.pool(pool)).categories(category)  # refuses what does not exist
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
    return Profile(own, row, curve(track), results, quick and games <= _QUICK_LINES)
