import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from projections.engine.segments import Tape
from projections.records import record_type, records

ROW = record_type([("position", "i4"), ("flag", "?")])


def rows(values):
    return records(((value, True) for value in values), ROW)


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(st.lists(st.tuples(st.integers(0, 30), st.integers(0, 12), st.booleans(), st.booleans())))
def test_no_fork_or_settling_changes_a_tape_that_is_still_held(steps):
    tape, values, held, count = Tape.empty(ROW), [], [], 0
    for drop, added, settle, hold in steps:
        keep, new = max(len(values) - drop, 0), list(range(count, count := count + added))
        tape, values = tape.fork(keep, rows(new)), values[:keep] + new
        if settle:
            tape = tape.settled()
        if hold:
            held = [*held[-1:], (tape, values)]
        for each, expected in [*held, (tape, values)]:
            assert each.slice()["position"].tolist() == expected
            assert each.take(np.arange(len(expected))[::-1])["position"].tolist() == expected[::-1]
            assert each.count_up_to("position", count // 2) == sum(value <= count // 2 for value in expected)
        del each


def test_a_fork_settles_in_place_once_the_old_tape_is_let_go():
    old = Tape.of(rows(range(100))).settled()
    memory, fork = old.shared, old.fork(90, rows([7, 8]))
    assert len(fork.settled().tail) == 2
    del old
    assert len(fork.settled().tail) == 0
    assert np.shares_memory(fork.settled().shared, memory)
