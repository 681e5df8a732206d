"""A player's games in a few figures each, with no names: for their form, and their meetings with each opponent."""

from dataclasses import dataclass
from datetime import date

import numpy as np

from ledger.arguments import pool_name
from ledger.queries.players.outcomes import outcomes_of, scores_in
from ledger.queries.players.tracks import meetings, tracks_of
from ledger.queries.question import question
from ledger.snapshots import Snapshots, number_of
from projections.days import date_of
from projections.recorded.timeline import GAME
from projections.records import Array
from projections.views.ratings import Ratings


@dataclass(slots=True)
class PlayedGame:
    day: date
    score: float  # this and the rest are as in a history
    scores: list[float] | None
    place: int
    side_count: int


def played_in(ratings: Ratings, postings: Array) -> list[PlayedGame]:
    """For postings of games."""
    timeline = ratings.pool.timeline
    results = timeline.results.take(postings["result"])
    outcomes = outcomes_of(timeline, results, postings)
    return [
        PlayedGame(date_of(day), score, scores_in(outcome), int(outcome["place"]), int(outcome["side_count"]))
        for day, score, outcome in zip(results["day"].tolist(), postings["score"].tolist(), outcomes, strict=True)
    ]


@question("public")
def latest_meetings(
    snapshots: Snapshots, player: str, *, pool: str, category: str | None, limit: int, opponents: list[str]
) -> dict[str, list[PlayedGame]]:
    """For each of these opponents, by id, the player's latest games against them, the latest first."""
    with snapshots.take() as snapshot:
        (track,) = tracks_of(snapshot, number_of(snapshot, player), pool_name(pool), category)
        met = meetings(track, np.flatnonzero(track.results["kind"] == GAME))
        met = met[~met["is_partner"]][::-1]
        ids = snapshot.labels.names(set(met["person"].tolist()))
        steps: dict[str, list[int]] = {id: [] for id in opponents}
        for person, step in met[["person", "step"]].tolist():
            if ids[person] in steps and len(steps[ids[person]]) < limit:
                steps[ids[person]].append(step)
        wanted = sorted(set().union(*steps.values()))
        games = dict(zip(wanted, played_in(track.ratings, track.postings.take(wanted)), strict=True))
        return {id: [games[step] for step in own] for id, own in steps.items()}
