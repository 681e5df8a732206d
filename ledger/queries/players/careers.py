"""A player's rating after each of their results, as columns to draw from."""

from datetime import tzinfo
from typing import NamedTuple

from ledger.queries.players.tracks import tracks_of
from ledger.queries.question import question
from ledger.snapshots import Snapshots, number_of
from projections.records import Array


class Career(NamedTuple):
    """One standing. The arrays are in order of play."""

    category: str | None
    zone: tzinfo
    positions: Array
    moments: Array
    ratings: Array


@question("admin")
def careers(snapshots: Snapshots, player: str, pool: str) -> list[Career]:
    """One for each category of the pool in which the player has a result."""
    with snapshots.take() as snapshot:
        return [
            Career(
                category=track.ratings.system.category_name(track.category),
                zone=snapshot.state.zone,
                positions=track.results["position"],
                moments=track.results["at"],
                ratings=track.postings["rating"],
            )
            for track in tracks_of(snapshot, number_of(snapshot, player), pool)
        ]
