"""The state machine: seeded random runs over every system and type of event. See tests/machine/.

A run that fails prints what it sent. INVARIANT_RUNS=100 searches longer, and INVARIANT_SEED=7 begins at that seed.
"""

import os
from collections import Counter
from contextlib import closing

import pytest

from ledger.store import batch_writer
from projections.events import TOPICS
from projections.systems import SYSTEMS
from tests.machine.machine import Clock, Machine
from tests.machine.tiny import make_segments_tiny

RUNS = int(os.environ.get("INVARIANT_RUNS", "4"))
FIRST_SEED = int(os.environ.get("INVARIANT_SEED", "0"))
SPARE_RUNS = 30  # taken only until all that is wanted has come up
STEPS = 50
MEET_EVERY_EVENT = ("elo", "bayes", "tsr")  # it takes many runs, and most events mean the same in every system


def run(system, seed, folder):
    print(f"\nThe run of {system} with seed {seed}")
    folder.mkdir()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(batch_writer, "time", clock := Clock())
        if seed % 2:
            make_segments_tiny(patch)
        with closing(Machine(system, seed, folder, clock)) as machine:
            machine.run(STEPS)
    return machine.seen


def wanted(system):
    """What the runs of each system must come upon, so that no check passes for want of cases."""
    comparisons = {"a ledger that never had it", "a ledger that never had the cheater"}
    if system not in MEET_EVERY_EVENT:
        return comparisons
    topics = set(TOPICS) - ({"tally", "tournament"} if SYSTEMS[system].rates_games else set())
    topics -= {"club", "first_season"}  # which are only names, and bear on no rating
    others = {"a listed player", "an unlisted player", "a segment in the cache", "void of a batch", "unvoid of a batch"}
    others |= {"a rating in a context"} if SYSTEMS[system].has_contexts else set()
    return topics | comparisons | others


@pytest.mark.parametrize("system", SYSTEMS)
@pytest.mark.timeout(60 * (RUNS + SPARE_RUNS))
def test_invariants(system, tmp_path):
    seen = Counter()
    for count, seed in enumerate(range(FIRST_SEED, FIRST_SEED + RUNS + SPARE_RUNS), 1):
        seen += run(system, seed, tmp_path / str(seed))
        if count >= RUNS and wanted(system) <= set(seen):
            break
    assert wanted(system) <= set(seen)
