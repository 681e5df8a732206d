"""How many games and tournaments a pool has. Most pages ask, so it goes by the summaries of sealed segments."""

from typing import NamedTuple

import numpy as np

from projections.recorded import segments
from projections.recorded.timeline import PLAYED, Timeline
from projections.recorded.verdicts import Verdicts
from projections.records import Array


class Played(NamedTuple):
    results: int
    ends: list[int]  # the moments of the first and the last, if there are any


def played_among(timeline: Timeline, count: int, verdicts: Verdicts) -> Played:
    """Of the first `count` results, those that are not struck."""

    def moments_in(segment: int) -> Array:
        start = segment * segments.SEGMENT_ROWS
        results = timeline.results.slice(start, min(start + segments.SEGMENT_ROWS, count))
        moments: Array = results["at"][np.isin(results["kind"], PLAYED) & ~verdicts.are_struck(results["position"])]
        return moments

    whole = timeline.summaries[: count // segments.SEGMENT_ROWS]
    is_touched = np.zeros(len(whole), bool)
    for struck in (verdicts.void, verdicts.replaced):
        is_touched |= struck.has_any_of_each(whole["lowest"], whole["highest"])
    counts = np.append(whole["played"], 0)
    for segment in (*np.flatnonzero(is_touched), len(whole)):
        counts[segment] = len(moments_in(segment))
    if not len(filled := np.flatnonzero(counts)):
        return Played(0, [])
    return Played(int(counts.sum()), [int(moments_in(filled[end])[end]) for end in (0, -1)])
