"""How many games and tournaments a pool has. Most pages ask, so what a sealed segment holds is worked out once."""

from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from projections.recorded import segments
from projections.recorded.segments import Rows, Segment
from projections.recorded.timeline import PLAYED
from projections.recorded.verdicts import Verdicts
from projections.records import Array


class Played(NamedTuple):
    results: int
    ends: list[int]  # the moments of the first and the last, if there are any


class _Contents(NamedTuple):
    played: Played  # if none is struck
    positions: tuple[int, int]  # the lowest and the highest


_contents: WeakKeyDictionary[Segment, _Contents] = WeakKeyDictionary()


def played_among(results: Rows, count: int, verdicts: Verdicts) -> Played:
    """Of the first `count` results, those that are not struck."""
    whole = count // segments.SEGMENT_ROWS
    parts = [_played_in_segment(segment, verdicts) for segment in results.sealed[:whole]]
    parts.append(_played_in(results.slice(whole * segments.SEGMENT_ROWS, count), verdicts))
    ends = [moment for part in parts for moment in part.ends]
    return Played(sum(part.results for part in parts), ends[:1] + ends[-1:])


def _played_in_segment(segment: Segment, verdicts: Verdicts) -> Played:
    if segment not in _contents:
        results = segment()
        span = int(results["position"].min()), int(results["position"].max())
        _contents[segment] = _Contents(_played_in(results, Verdicts()), span)
    played, positions = _contents[segment]
    is_touched = verdicts.void.has_any(*positions) or verdicts.replaced.has_any(*positions)
    return _played_in(segment(), verdicts) if is_touched else played


def _played_in(results: Array, verdicts: Verdicts) -> Played:
    moments = results["at"][np.isin(results["kind"], PLAYED) & ~verdicts.are_struck(results["position"])]
    return Played(len(moments), moments[:1].tolist() + moments[-1:].tolist())
