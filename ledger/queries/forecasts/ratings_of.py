"""Some players' ratings, for a matchmaker."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Unpack

from ledger.arguments import pool_name
from ledger.queries.forecasts.entrants import (
    NeededCategory,
    entrants_of,
    ids_in,
    in_context,
    one_category,
    standings_of,
)
from ledger.queries.parameters import OnePool
from ledger.queries.question import Input, question
from ledger.snapshots import AsOf, Snapshots
from projections.views.ratings import Ratings

MAX_RATINGS = 1_000
Context = Annotated[str | None, Input("The ratings in this context, if the pool lists it.")]
Ids = Annotated[Sequence[str], Input(f"Up to {MAX_RATINGS:,} times.", example=["ana", "bo"], query="player")]


@dataclass(slots=True)
class PlayerRating:
    player: str
    rating: float
    deviation: float | None
    games: int
    closed: bool


@dataclass(slots=True)
class PlayerRatings:
    as_of: datetime | None
    position: int
    rows: list[PlayerRating]


@question("reader", route="/v1/pools/{pool}/ratings", is_paged=False)
def ratings_of(
    snapshots: Snapshots,
    players: Ids,
    *,
    pool: OnePool = None,
    category: NeededCategory = None,
    context: Context = None,
    **when: Unpack[AsOf],
) -> PlayerRatings:
    """The standing with which each of these players would come to a game, in the order asked. An id that is not known
    is a newcomer."""
    ids = ids_in("player", players, 0, MAX_RATINGS)
    with snapshots.take(**when) as snapshot:
        ratings = Ratings(snapshot, snapshot.state.pool(pool_name(pool)))
        entrants = entrants_of(snapshot, ids)
        standings = standings_of(ratings, entrants.persons, one_category(ratings, category))
        standings = in_context(ratings, standings, context)
        rows = [
            PlayerRating(id, ratings.system.shown(rating), ratings.deviation(deviation), games, closed)
            for id, (rating, deviation, games), closed in zip(
                ids, standings[["rating", "deviation", "games"]].tolist(), entrants.are_closed.tolist(), strict=True
            )
        ]
        return PlayerRatings(snapshot.as_of, snapshot.state.position, rows)
