"""The games in which two players were opponents, for a void of them all."""

from dataclasses import dataclass

import numpy as np

from ledger.admission.text import When, moment_to_read
from ledger.arguments import pool_name
from ledger.queries.boards.games import are_opponents
from ledger.queries.question import question
from ledger.snapshots import Snapshots, person_of
from projections.errors import Problem, Refused
from projections.recorded.timeline import GAME
from projections.records import Array, union
from projections.state.pool import Pool


@dataclass(slots=True)
class Meeting:
    pool: str
    event: str | None
    position: int


@question("admin")
def games_between(
    snapshots: Snapshots, player: str, opponent: str, *, since: When | None = None, pool: str | None = None
) -> list[Meeting]:
    """The games in which any accounts of these two were on different sides, but for those that are void or replaced."""
    with snapshots.take() as snapshot:
        state = snapshot.state
        one, other = (np.array(state.verdicts.accounts_of(person_of(snapshot, name))) for name in (player, opponent))
        if one[0] == other[0]:
            raise Refused(Problem(f"needs two players, and {player!r} and {opponent!r} are one", "between"))
        start = None if since is None else moment_to_read("since", since, state.zone, end_of_day=False)
        found = []
        for each in state.pools.values() if pool is None else [state.recorded_pool(pool_name(pool))]:
            games = _as_opponents(each, one, other)
            games = games if start is None else games[games["at"] >= start]
            positions = games["position"][~state.verdicts.are_struck(games["position"])].tolist()
            stamps = snapshot.labels.stamps(positions)
            found += [Meeting(each.name, stamps[position].id, position) for position in positions]
        return found


def _as_opponents(pool: Pool, one: Array, other: Array) -> Array:
    timeline = pool.timeline
    results = timeline.results.take(union(timeline.results_with(pool.seats_of(one))))
    games: Array = results[results["kind"] == GAME]
    return games[are_opponents(timeline, games, one, other)] if len(games) else games
