"""What late results did to a player's ratings. The feed of corrections has no such moves, so a statement finds them."""

import numpy as np

from ledger.queries.players.bookkeeping import StatementRow
from ledger.queries.players.disturbances import RULING, disturbances
from ledger.queries.players.recent_corrections import RecentCorrection, start_of_recent_days
from ledger.queries.players.statement import statement_of
from ledger.queries.question import question
from ledger.snapshots import Snapshots, person_of
from projections.days import moment_of
from projections.views.snapshot import Snapshot

_LEAST_ANNOUNCED = 1  # points
_MOST_REPLAYED = 200_000_000  # results, by the pages of all the players together
_RESULTS_A_REPLAY = 5_000  # as many are rated in the time that it takes to begin one


@question("public")
def late_corrections(snapshots: Snapshots, player: str) -> list[RecentCorrection]:
    """Those of the last weeks, oldest first, for a published page, which has no statement.

    Each page replays for itself, so there are none where that would take all the pages minutes.
    """
    with snapshots.take() as snapshot:
        state = snapshot.state
        since = start_of_recent_days(snapshots, snapshot)
        person = person_of(snapshot, player)
        accounts = np.array(state.verdicts.accounts_of(person))
        one_replay = _RESULTS_A_REPLAY + sum(len(pool.timeline) for pool in state.pools.values())
        most_replays = _MOST_REPLAYED // (len(state.players) * one_replay)
        if not most_replays:
            return []
        seats = {pool: own for pool in state.pools.values() if len(own := pool.seats_of(accounts))}
        found, _ = disturbances(snapshot, seats, complete=False)
        stamps = snapshot.labels.stamps(each.last for each in found)
        late = [each.first for each in found if each.sort != RULING and stamps[each.last].recorded >= since]
        if not late:
            return []
        first = min(late)
        if sum(each.first >= first for each in found) > most_replays:
            return []
        rows = statement_of(snapshot, person, None, complete=False, limit=None, since=first).rows
        return to_announce(for_late_results(snapshot, rows), since)


def for_late_results(snapshot: Snapshot, rows: list[StatementRow]) -> list[StatementRow]:
    """The corrections of a statement that no decision caused."""
    decisions = {decision.position for decision in snapshot.state.decisions.all}
    return [row for row in rows if row.kind == "correction" and row.position and row.position not in decisions]


def to_announce(late: list[StatementRow], since: int) -> list[RecentCorrection]:
    return [
        RecentCorrection(row.pool, row.category, row.known, row.before, row.after, "late result")
        for row in late
        if row.known and moment_of(row.known) >= since and abs(row.change) >= _LEAST_ANNOUNCED
    ]
