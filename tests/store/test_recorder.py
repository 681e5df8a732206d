"""The recorder, as `eventsourcing` uses one."""

import threading

import pytest
from eventsourcing.persistence import StoredEvent

from ledger import Ledger, LedgerError
from ledger.store.recorder import STREAM, Recorder
from tests.support import pool, win


def test_notifications_and_a_subscription_follow_the_log(db):
    with Ledger(db) as ledger:
        first = ledger.append([pool(), win("a", "b", id="g1")]).position
        log = Recorder(ledger.database.session())
        assert log.max_notification_id() == first
        assert [each.id for each in log.select_notifications(2, 2)] == [2, 3]
        assert [each.id for each in log.select_notifications(2, 9, 3, inclusive_of_start=False)] == [3]
        assert [each.row.id for each in log.select_events(STREAM, desc=True, limit=1)] == ["g1"]
        with log.subscribe(topics=["game"]) as games:
            (later := threading.Timer(0.05, ledger.append, [win("a", "c", id="g2")])).start()
            assert [next(games).row.id, next(games).row.id] == ["g1", "g2"]
            later.join()
            games.stop()
            assert list(games) == []


def test_an_event_cannot_skip_admission(ledger):
    position = ledger.init()
    with pytest.raises(LedgerError, match=r"Ledger\.append"):
        Recorder(ledger.database.session()).insert_events([StoredEvent(STREAM, position + 1, "game", b"{}")])
    assert ledger.position == position
