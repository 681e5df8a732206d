"""Sizes at which a few games reach the code that a million would."""

from ledger.store import follower, rehearsal
from projections.engine import journal, latest, settled
from projections.recorded import segments, timeline
from projections.state import pool, replay, revision


def make_segments_tiny(patch):
    """So that a few games are sealed, saved in the cache's files, replayed in several stretches, and rehearsed."""
    for module in (segments, settled, timeline):
        patch.setattr(module, "SEGMENT_ROWS", 4)
    patch.setattr(revision, "_MERGED_AT_ONCE", 8)
    for module in (segments, settled, journal, pool):
        patch.setattr(module, "BLOCK_ROWS", 2)
    patch.setattr(latest, "FEW_POSTINGS", 2)
    patch.setattr(settled, "HELD_WHOLE", 1)
    patch.setattr(settled, "_MERGED_FROM", 1)
    patch.setattr(timeline, "_SETTLING_STEP", 1)
    patch.setattr(replay, "STRETCH_SEATS", 7)
    patch.setattr(rehearsal, "LONG_SEATS", 6)
    patch.setattr(rehearsal, "SHARED_SEATS", 20)
    patch.setattr(follower, "PAGE_EVENTS", 25)
