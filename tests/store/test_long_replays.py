"""A verdict's replay runs outside the write lock, and a history that outgrows memory goes to disk."""

import os
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Event

import pytest
from pytest import approx

from ledger import Ledger, Refused, custody, rehearsal, writer
from ledger.store import segments
from projections.engine.segments import SEGMENT_ROWS
from projections.state import pool as pool_module
from tests.serving import PATIENCE
from tests.support import pool, ratings, win


@pytest.fixture
def replays(monkeypatch):
    """Makes every ledger count as large, and notes how many results each replay rates."""
    monkeypatch.setattr(rehearsal, "LONG_SEATS", 0)
    monkeypatch.setattr(writer, "SHARED_SEATS", 0)
    sizes, replay = [], pool_module.replay

    def noting(inputs, journal, start):
        sizes.append(len(inputs.timeline) - start)
        return replay(inputs, journal, start)

    monkeypatch.setattr(pool_module, "replay", noting)
    return sizes


def during_the_replay(monkeypatch, verdict, meanwhile):
    """Holds a verdict at the end of its replay until `meanwhile` has returned, and gives the verdict's answer."""
    replayed, go_on, rate_all = Event(), Event(), writer.rate_all

    def pausing(state):
        seats = rate_all(state)
        if state.decisions.rulings:
            replayed.set()
            assert go_on.wait(PATIENCE)
        return seats

    monkeypatch.setattr(writer, "rate_all", pausing)
    with ThreadPoolExecutor() as threads:
        answer = threads.submit(verdict)
        try:
            assert replayed.wait(PATIENCE)
            meanwhile()
        finally:
            go_on.set()
        return answer.result()


HISTORY = [pool(), win("cheat", "a", "2024-03-02"), *(win(f"x{n}", f"y{n}", "2024-03-03") for n in range(100))]


def test_appends_go_on_while_a_ban_replays_and_its_answer_is_still_exact(db, monkeypatch, replays):
    with Ledger(db, lock_timeout=1) as ledger, Ledger(db, lock_timeout=1, use_cache=False) as other:
        ledger.append(HISTORY)

        def meanwhile():
            assert ledger.append(win("a", "b", "2024-03-04"), changes=True).changes[0].before == 1484
            other.append(win("cheat", "c", "2024-03-05"))
            replays.clear()

        answer = during_the_replay(monkeypatch, lambda: ledger.ban("cheat", reason="cheating"), meanwhile)
        assert max(replays) == 2  # only the games that came in the meantime
        moves = {row.player: (row.before, row.after) for row in answer.rows}
        expected = {"a": (1500.74, 1516), "b": (1483.26, 1484), "c": (1484.74, 1500)}
        assert moves == {player: approx(move, abs=0.005) for player, move in expected.items()}
        assert ledger.audit().ok


def test_a_late_game_during_the_replay_is_not_missed(ledger, monkeypatch, replays):
    ledger.append(HISTORY)
    late = win("y7", "x7", "2024-03-01")
    during_the_replay(monkeypatch, lambda: ledger.ban("cheat", reason="cheating"), lambda: ledger.append(late))
    assert ratings(ledger)["x7"] == approx(1484 + 17.47, abs=0.005)
    assert ledger.audit().ok


def test_a_verdict_is_checked_again_after_its_replay(ledger, monkeypatch, replays):
    ledger.append([*HISTORY, win("a", "b", id="g")])
    with pytest.raises(Refused, match="was replaced"):
        during_the_replay(monkeypatch, lambda: ledger.void("g"), lambda: ledger.append(win("b", "a", replaces="g")))


def test_another_process_takes_a_long_replay_from_the_cache(ledger, replays):
    ledger.append(HISTORY)
    with Ledger() as server:
        assert ratings(server)["a"] == 1484
        ledger.ban("cheat", reason="cheating")
        replays.clear()
        assert ("a" in ratings(server), replays) == (False, [])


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
        ledger.warm()
        assert nameless_files() == []
        assert [row.after for row in ledger.history("a1").rows] == [1516]


@pytest.mark.skipif(not Path("/proc/self/fd").is_dir(), reason="it needs Linux's /proc")
def test_an_audit_frees_the_disk_of_one_replay_before_it_begins_the_next(monkeypatch):
    with Ledger() as ledger:
        ledger.append([pool(), *(win("a", "b") for _ in range(SEGMENT_ROWS + 1))])
        ledger.seal()
        ledger.warm()
        monkeypatch.setattr(segments, "MEMORY_BYTES", 0)
        in_use, advanced = [], custody.advanced

        def noting(*arguments):
            in_use.append(nameless_files())
            return advanced(*arguments)

        monkeypatch.setattr(custody, "advanced", noting)
        assert ledger.audit().ok
        assert in_use == [[], []]
