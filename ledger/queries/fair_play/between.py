"""Voiding the games in which two players were opponents."""

from typing import Any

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


@question("admin")
def voids_between(
    snapshots: Snapshots, player: str, opponent: str, *, since: When | None = None, pool: str | None = None
) -> list[dict[str, Any]]:
    """The events that would strike each standing game in which any accounts of these two were on different sides."""
    with snapshots.take() as snapshot:
        state = snapshot.state
        one, other = (np.array(state.verdicts.accounts_of(person_of(snapshot, name))) for name in (player, opponent))
        if one[0] == other[0]:
            raise Refused(Problem(f"needs two players, and {player!r} and {opponent!r} are one", "between"))
        start = None if since is None else moment_to_read("since", since, state.zone, end_of_day=False)
        voids = []
        for each in state.pools.values() if pool is None else [state.recorded_pool(pool_name(pool))]:
            games = _as_opponents(each, one, other)
            games = games if start is None else games[games["at"] >= start]
            positions = games["position"][~state.verdicts.are_struck(games["position"])].tolist()
            stamps = snapshot.labels.stamps(positions)
            voids += [{"type": "void", "pool": each.name, "target": stamps[position].id} for position in positions]
    if not voids:
        which = "".join([f" in {pool}" if pool else "", f" since {since}" if since else ""])
        raise Refused(Problem(f"no game stands in which {player!r} faced {opponent!r}{which}", "between"))
    return voids


def _as_opponents(pool: Pool, one: Array, other: Array) -> Array:
    timeline = pool.timeline
    results = timeline.results.take(union(timeline.results_with(pool.seats_of(one))))
    games: Array = results[results["kind"] == GAME]
    return games[are_opponents(timeline, games, one, other)] if len(games) else games
