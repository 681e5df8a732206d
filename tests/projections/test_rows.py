"""The containers under the ledger's state, against plain lists and sets."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from projections.recorded.positions import Positions
from projections.recorded.segments import SEGMENT_ROWS, Rows
from projections.records import record_type
from tests.support import pool, win

NUMBER = record_type([("n", "i8")])
SIZES = st.sampled_from([0, 1, 7, SEGMENT_ROWS - 1, SEGMENT_ROWS, SEGMENT_ROWS + 1, 2 * SEGMENT_ROWS + 5])


@given(st.lists(st.tuples(SIZES, SIZES), max_size=5), st.data())
def test_every_fork_keeps_its_own_rows(steps, data):
    forks = [(Rows.empty(NUMBER), np.zeros(0, int))]
    for number, (dropped, added) in enumerate(steps):
        rows, plain = forks[-1]
        kept, new = max(len(plain) - dropped, 0), number * 10**6 + np.arange(added) // 3
        forks.append((rows.first(kept).extended(new.copy().view(NUMBER)), np.append(plain[:kept], new)))
    for rows, plain in forks:
        start, stop = data.draw(SIZES), data.draw(SIZES)
        assert np.array_equal(rows.column("n"), plain)
        assert np.array_equal(rows.slice(start, stop)["n"], plain[start:stop])
        picked = np.array(data.draw(st.lists(st.integers(0, len(plain) - 1))) if len(plain) else [], int)
        assert np.array_equal(rows.take(picked)["n"], plain[picked])
        for value in (-1, 10**9, *plain[picked]):
            assert rows.count_up_to("n", value) == (plain <= value).sum()


def test_what_was_read_never_changes(ledger):
    ledger.append([pool(), win("a", "b", "2024-03-05")])
    with ledger.snapshots.take() as snapshot:
        kept = snapshot.state.pool("p").journal.postings.slice()
    del snapshot
    for day in range(1, 5):
        ledger.append(win("b", "a", f"2024-03-0{day}"), changes=True)
    assert kept["rating"].tolist() == [1516, 1484]
    with pytest.raises(ValueError, match="read-only"):
        kept["rating"] = 0


RUNS = st.tuples(st.integers(1, 20), st.integers(0, 5))


@given(st.lists(st.tuples(st.booleans(), RUNS)), RUNS)
def test_positions_are_a_set(changes, asked):
    positions, plain = Positions(), set()
    for is_added, (first, more) in changes:
        (positions.add if is_added else positions.remove)(first, first + more)
        (plain.update if is_added else plain.difference_update)(range(first, first + more + 1))
    assert set(np.flatnonzero(positions.has_each(np.arange(30)))) == plain
    first, last = asked[0], sum(asked)
    run = set(range(first, last + 1))
    assert (positions.has_all(first, last), positions.has_any(first, last)) == (run <= plain, bool(run & plain))
    assert {n for n in range(30) if n in positions ^ Positions([first, last + 1])} == plain ^ run
