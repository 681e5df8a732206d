"""Players who are left over from a slip, or from an import that was taken back."""

from collections.abc import Iterable

import numpy as np

from projections.state.ledger_state import LedgerState


def leftovers_among(players: Iterable[int], state: LedgerState) -> set[int]:
    """Those who had results, all of which are struck, and of whom no verdict speaks."""
    verdicts = state.verdicts
    wanted = np.setdiff1d(np.array(list(players), int), verdicts.touched_players)
    if not (len(wanted) and (verdicts.void or verdicts.replaced)):
        return set()
    seated, standing = set[int](), set[int]()
    for pool in state.pools.values():
        if len(seats := pool.seats_of(wanted)):
            timeline = pool.timeline
            own = timeline.seats.take(seats)["player"]
            are_struck = verdicts.are_struck(timeline.results.take(timeline.results_with(seats))["position"])
            seated.update(np.unique(own).tolist())
            standing.update(np.unique(own[~are_struck]).tolist())
    return seated - standing
