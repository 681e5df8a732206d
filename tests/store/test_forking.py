"""A Ledger on both sides of a fork."""

import multiprocessing
import threading
from contextlib import contextmanager

import pytest

from ledger import Ledger, LedgerError
from ledger.store import forking
from tests.postgres import execute
from tests.support import pool, standing, win

FORK = multiprocessing.get_context("fork")


@contextmanager
def child(work):
    process = FORK.Process(target=work)
    process.start()
    try:
        yield
        process.join(60)
        assert process.exitcode == 0
    finally:
        process.kill()


def stored_games(db):
    return execute(db, "SELECT count(*) FROM ledger_events WHERE topic = 'game'")[0][0]


def play(ledger, name, games):
    for number in range(games):
        assert ledger.append(win(name, "rival", id=f"{name}{number}")).appended == 1


def test_a_child_appends_after_its_parent_has_closed(db):
    ledger, closed = Ledger(db), FORK.Event()
    ledger.append(pool())
    ledger.leaderboard()
    with child(lambda: closed.wait() and play(ledger, "a", 20)):
        ledger.close()
        closed.set()
    assert stored_games(db) == 20


def test_parent_and_children_write_at_once_inside_a_snapshot(db):
    with Ledger(db) as ledger:
        ledger.append([pool(), win("x", "y")])
        with (
            ledger.snapshots.take() as snapshot,
            child(lambda: play(ledger, "a", 10)),
            child(lambda: (play(ledger, "b", 10), ledger.close())),
        ):
            play(ledger, "c", 10)
            assert snapshot.name(1) == "x"
        assert standing(ledger, "rival").games == 30
        assert ledger.audit().ok


def test_a_fork_waits_for_what_other_threads_hold(db):
    with Ledger(db) as ledger:
        ledger.append([pool(), win("x", "y")])
        stop, acknowledged = threading.Event(), []

        def keep(call):
            while not stop.is_set():
                call()

        calls = [lambda: acknowledged.append(ledger.append(win("x", "y"))), ledger.leaderboard, ledger.leaderboard]
        threads = [threading.Thread(target=keep, args=[call]) for call in calls]
        for thread in threads:
            thread.start()
        try:
            for name in "abcde":
                with child(lambda name=name: (play(ledger, name, 1), ledger.leaderboard())):
                    pass
        finally:
            stop.set()
            for thread in threads:
                thread.join()
        assert stored_games(db) == 1 + len(acknowledged) + 5
        assert ledger.audit().ok


def refused(ledger):
    with pytest.raises(LedgerError, match="forked in the middle"):
        ledger.append(win("c", "d"))
    ledger.close()


@pytest.mark.usefixtures("streaming")
def test_a_fork_inside_a_write_spares_the_write(db):
    def events():
        yield win("a", "b")
        with child(lambda: refused(ledger)):
            yield win("a", "b")

    with Ledger(db) as ledger:
        ledger.append(pool())
        assert ledger.append(events()).appended == 2
    assert stored_games(db) == 2


@pytest.mark.usefixtures("streaming")
def test_a_fork_does_not_wait_for_ever(ledger, monkeypatch):
    monkeypatch.setattr(forking, "PATIENCE", 0.05)
    inside, forked = threading.Event(), threading.Event()

    def events():
        inside.set()
        forked.wait()
        yield pool()

    (thread := threading.Thread(target=ledger.append, args=[events()])).start()
    inside.wait()
    with child(lambda: refused(ledger)):
        forked.set()
    thread.join()
    assert [each.pool for each in ledger.pools()] == ["p"]
