"""The log as an `eventsourcing` application, used through that library's own classes."""

import subprocess
import sys
from pathlib import Path

import pytest
from eventsourcing.popo import POPOTrackingRecorder
from eventsourcing.projection import ApplicationSubscription, Projection, ProjectionRunner
from eventsourcing.utils import get_topic

from ledger import Ban, EventLog, Game, Ledger, LedgerError
from tests.postgres import execute
from tests.serving import eventually
from tests.support import pool, win

FOLLOWER = """if True:
    import sys
    from eventsourcing.projection import Projection, ProjectionRunner
    from eventsourcing.sqlite import SQLiteTrackingRecorder
    from ledger import EventLog, Game

    class Games(SQLiteTrackingRecorder):
        def construct_create_table_statements(self):
            return [*super().construct_create_table_statements(), "CREATE TABLE IF NOT EXISTS games (id)"]

    class CopyGames(Projection):
        topics = ("game",)

        def process_event(self, event, tracking):
            assert isinstance(event, Game) and tracking.notification_id == event.position
            with self.view.datastore.transaction(commit=True) as cursor:
                self.view._insert_tracking(cursor, tracking)
                cursor.execute("INSERT INTO games VALUES (?)", [event.id])

    env = {"RATING_LEDGER_DB": sys.argv[1], "PERSISTENCE_MODULE": "eventsourcing.sqlite", "SQLITE_DBNAME": "mine.db"}
    with ProjectionRunner(application_class=EventLog, projection_class=CopyGames, view_class=Games, env=env) as runner:
        print("following", flush=True)
        runner.run_forever()
"""


def copied():
    return [id for (id,) in execute(Path("mine.db"), "SELECT id FROM games ORDER BY rowid")]


def test_a_runner_follows_the_log_and_resumes_after_a_kill_with_nothing_missed_or_doubled(db):
    with Ledger(db) as ledger:
        ledger.append(pool())
        sent = 0
        for _ in range(3):
            with subprocess.Popen([sys.executable, "-c", FOLLOWER, db], stdout=subprocess.PIPE) as follower:
                try:
                    assert follower.stdout.readline() == b"following\n"
                    eventually(lambda sent=sent: len(copied()) >= sent, "what was left at the kill")
                    assert copied() == [str(number) for number in range(sent)]
                    ledger.append(win("a", f"b{number}", id=number) for number in range(sent, sent + 300))
                    eventually(lambda sent=sent: len(copied()) > sent, "a new game")
                    sent += 300
                finally:
                    follower.kill()


def test_a_subscription_gives_typed_events_of_the_topics_asked_for(db):
    with Ledger(db, by="site") as ledger:
        ledger.append([pool(), win("a", "b", id="g")])
        topics = [get_topic(Game), get_topic(Ban)]
        with EventLog(env={"RATING_LEDGER_DB": db}) as log, ApplicationSubscription(log, 2, topics) as subscription:
            game, tracking = next(subscription)
            assert (type(game), game.id, game.by, game.scores, tracking.notification_id) == (
                Game,
                "g",
                "site",
                (1, 0),
                5,
            )
            assert log.names(game.players) == {1: "a", 2: "b"}
            ledger.ban("b", reason="abuse")
            assert next(subscription)[0].reason == "abuse"


def test_the_applications_other_methods_work_or_refuse_in_words(ledger, monkeypatch):
    ledger.append([pool(), win("a", "b", id="g")])
    monkeypatch.setenv("PERSISTENCE_MODULE", "eventsourcing.postgres")  # meant for a read model, and not for the log
    with EventLog() as log:
        assert [item.topic for item in log.notification_log["4,9"].items] == ["player", "game"]
        (game,) = log.events.get("ledger", desc=True, limit=1)
        assert log.mapper.to_domain_event(log.mapper.to_stored_event(game)).players == (1, 2)
        assert log.repository.get("ledger", projector_func=lambda _, events: len(list(events))) == 5
        for write in (log.save, lambda game: log.events.put([game])):
            with pytest.raises(LedgerError, match=r"checked and chained.*Ledger\.append"):
                write(game)
        with pytest.raises(LedgerError, match="holds no snapshots"):
            log.take_snapshot("ledger")
    assert ledger.position == 5


def test_it_creates_no_ledger():
    with pytest.raises(LedgerError, match="there is no ledger at"):
        EventLog(env={"RATING_LEDGER_DB": "absent.db"})
    assert list(Path().iterdir()) == []


class Seen(Projection):
    topics = ("game",)

    def process_event(self, event, tracking):
        self.view.games = [*getattr(self.view, "games", []), event.id]
        self.view.insert_tracking(tracking)


def runner_on(db):
    env = {"RATING_LEDGER_DB": str(db)}
    return ProjectionRunner(application_class=EventLog, projection_class=Seen, view_class=POPOTrackingRecorder, env=env)


def catch_up(runner):
    runner.wait(runner.app.recorder.max_notification_id(), timeout=30)
    return getattr(runner.projection.view, "games", [])


def test_a_runner_of_some_topics_catches_up_whatever_the_last_event_is(ledger):
    ledger.append(pool())
    with runner_on(ledger.database.path) as runner:
        assert catch_up(runner) == []
        ledger.append([win("a", "b", id="g"), {"type": "ban", "player": "a", "reason": "abuse"}])
        assert catch_up(runner) == ["g"]


def test_a_runner_outlasts_a_restart_of_postgresql(postgres, caplog):
    with Ledger(db := postgres.new_database()) as ledger:
        ledger.append([pool(), win("a", "b", id="g")])
        with runner_on(db) as runner:
            assert catch_up(runner) == ["g"]
            postgres.crash()
            try:
                eventually(lambda: "Waiting for the database" in caplog.text)
            finally:
                postgres.start()
            ledger.append(win("a", "b", id="h"))
            assert catch_up(runner) == ["g", "h"]
