"""A history that outgrows memory goes to disk."""

import os
from collections import Counter
from pathlib import Path

import pytest

from ledger import Ledger, custody
from ledger.store import segments
from projections.recorded.segments import SEGMENT_ROWS
from tests.support import pool, ratings, win


def nameless_files():
    links = (str(link.readlink()) for link in Path("/proc/self/fd").iterdir() if link.exists())
    return [link for link in links if link.startswith(os.fspath(Path.cwd())) and link.endswith("(deleted)")]


@pytest.mark.skipif(not Path("/proc/self/fd").is_dir(), reason="it needs Linux's /proc")
def test_what_does_not_fit_in_memory_goes_to_a_scratch_file_until_it_is_saved(monkeypatch):
    monkeypatch.setattr(segments, "MEMORY_BYTES", 0)
    with Ledger() as ledger:
        ledger.append([pool(), *(win(f"a{n}", f"b{n}") for n in range(SEGMENT_ROWS + 1))])
        assert Counter(ratings(ledger).values()) == {1516: SEGMENT_ROWS + 1, 1484: SEGMENT_ROWS + 1}
        assert len(nameless_files()) == 1
        ledger.snapshots.warm()
        assert nameless_files() == []
        assert [row.after for row in ledger.history("a1").rows] == [1516]


@pytest.mark.skipif(not Path("/proc/self/fd").is_dir(), reason="it needs Linux's /proc")
def test_an_audit_frees_the_disk_of_one_replay_before_it_begins_the_next(monkeypatch):
    with Ledger() as ledger:
        ledger.append([pool(), *(win("a", "b") for _ in range(SEGMENT_ROWS + 1))])
        ledger.seal()
        ledger.snapshots.warm()
        monkeypatch.setattr(segments, "MEMORY_BYTES", 0)
        in_use, advanced = [], custody.advanced

        def noting(*arguments):
            in_use.append(nameless_files())
            return advanced(*arguments)

        monkeypatch.setattr(custody, "advanced", noting)
        assert ledger.audit().ok
        assert in_use == [[], []]
