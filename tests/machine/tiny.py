"""Sizes at which a few games reach the code that a million would."""

from ledger.store import follower, rehearsal
from projections.engine import journal, latest
from projections.recorded import segments, timeline
from projections.state import replay, revision


def make_segments_tiny(patch):
    """So that a few games are sealed, saved in the cache's files, replayed in several stretches, and rehearsed."""
    for module in (segments, journal, timeline):
        patch.setattr(module, "SEGMENT_ROWS", 4)
    patch.setattr(revision, "_MERGED_AT_ONCE", 8)
    patch.setattr(journal, "_STRETCH", 8)
    patch.setattr(latest, "FEW_POSTINGS", 2)
    patch.setattr(latest, "UNSETTLED_SEATS", 2)
    patch.setattr(replay, "STRETCH_SEATS", 7)
    patch.setattr(rehearsal, "LONG_SEATS", 6)
    patch.setattr(rehearsal, "SHARED_SEATS", 20)
    patch.setattr(follower, "PAGE_EVENTS", 25)
