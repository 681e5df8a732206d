"""Players in a list, each with the rating in which they have the most games."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Unpack

import numpy as np

from ledger.queries.question import question
from ledger.snapshots import AsOf, Snapshots, person_of
from projections import events
from projections.errors import NotFound
from projections.recorded.positions import Positions
from projections.records import Array, union
from projections.state.pool import Pool
from projections.views.ratings import Ratings, key_of
from projections.views.snapshot import PlayerId, Snapshot
from projections.views.standings import Standings


@dataclass(slots=True)
class MainRating:
    pool: str
    category: str | None
    rating: float
    provisional: bool
    games: int


@dataclass(slots=True)
class Listing:
    player: PlayerId
    main: MainRating | None  # None if no result rates them


@question("public")
def listings(snapshots: Snapshots, players: Sequence[PlayerId], **when: Unpack[AsOf]) -> list[Listing]:
    """For the players that a search has found, in the same order."""
    with snapshots.take(**when) as snapshot:
        persons = {}
        for player in players:
            with suppress(NotFound):  # the account may have been closed at that time
                persons[player] = person_of(snapshot, player)
        ratings = _main_ratings(snapshot, union(np.array(list(persons.values()), int)))
        return [Listing(player, ratings.get(persons.get(player, 0))) for player in players]


@question("public", lane="costly")
def directory(snapshots: Snapshots) -> list[Listing]:
    """Everyone who has taken part: also guests, voters who were not rated, and those whose results were all struck."""
    with snapshots.take() as snapshot:
        ratings = _main_ratings(snapshot, None)
        numbers = set(ratings)
        for pool in _usable_pools(snapshot):
            numbers.update(_who_took_part(snapshot, pool, np.setdiff1d(pool.timeline.players, list(numbers))))
        players = snapshot.players(numbers - snapshot.withheld)
        return [Listing(player, ratings.get(number)) for number, player in players.items()]


def _usable_pools(snapshot: Snapshot) -> Iterator[Pool]:
    return (pool for pool in snapshot.state.pools.values() if not pool.system.fault)


def _main_ratings(snapshot: Snapshot, persons: Array | None) -> dict[int, MainRating]:
    """Of these persons, who are in order; or of everyone."""
    found: dict[int, MainRating] = {}
    for pool in _usable_pools(snapshot):
        categories = np.array(Ratings(snapshot, pool).categories())
        keys = None if persons is None else key_of(persons[:, None], categories).ravel()
        standings = Standings(snapshot, pool, keys)
        system = pool.system
        columns = standings.rows[["player", "category", "rating", "deviation", "games"]]
        for person, category, rating, deviation, games in columns.tolist():
            if person not in found or games > found[person].games:
                is_provisional = deviation > standings.provisional_above
                category_name = system.category_name(category)
                found[person] = MainRating(pool.name, category_name, system.shown(rating), is_provisional, games)
    return found


def _who_took_part(snapshot: Snapshot, pool: Pool, players: Array) -> list[int]:
    """Of these. A name that only a replaced game or a void import has was a mistake."""
    if not len(players):
        return []
    void_batches = Positions()
    for decision in snapshot.state.decisions.standing:
        if isinstance(decision, events.Void) and decision.whole:
            void_batches.add(decision.first, decision.last)
    timeline = pool.timeline
    seats = pool.seats_of(players)
    positions = timeline.results.take(timeline.results_with(seats))["position"]
    is_mistake = void_batches.has_each(positions) | snapshot.state.verdicts.replaced.has_each(positions)
    found: list[int] = timeline.seats.take(seats[~is_mistake])["player"].tolist()
    return found
