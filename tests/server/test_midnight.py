"""The tick and the seal."""

import time
from datetime import date, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from ledger import Ledger
from ledger.server.midnight import until_next_day
from projections.days import day_number, moment_of
from tests.postgres import connect
from tests.server.calls import metric, ok, problem
from tests.serving import Server, eventually
from tests.support import opening, pool

CLOCK_FROM_FILE = (
    "import pathlib, time; time.time_ns = lambda: int(pathlib.Path('clock').read_text());"
    " import ledger.__main__ as m; m.start()"
)


def set_clock(folder, moment):
    (folder / "next").write_text(str(moment_of(datetime.fromisoformat(moment)) * 1000))
    (folder / "next").replace(folder / "clock")


def days(ledger):
    rows = ledger.log(types=["tick", "seal"]).rows
    return [f"{row['type']} {row.get('day') or row['id'][6:16]}" for row in rows]


def test_two_servers_make_one_tick_and_one_seal_even_if_midnight_finds_the_database_locked(tmp_path, monkeypatch):
    set_clock(tmp_path, "2024-03-02T23:59:59.9+09:00")
    monkeypatch.setattr(time, "time_ns", lambda: int((tmp_path / "clock").read_text()))
    options = {"program": ("-c", CLOCK_FROM_FILE)}
    with Ledger(db := tmp_path / "ledger.db") as ledger:
        ledger.init("Asia/Tokyo")
        ledger.append([pool("decay-elo"), opening("a", 500)])
        key = ledger.create_key("k", "reader")
        with Server(db, "--lock-timeout=0.1", **options) as one, Server(db, "--lock-timeout=0.1", **options) as two:
            assert days(ledger) == ["tick 2024-03-02", "seal 2024-03-02"]
            set_clock(tmp_path, "2024-03-03T23:59:59.9+09:00")
            eventually(lambda: all('"day":"2024-03-03"' in server.log for server in (one, two)))
            (holder := connect(db)).execute("BEGIN IMMEDIATE")
            set_clock(tmp_path, "2024-03-04T00:00:00+09:00")
            eventually(lambda: all("the tick failed" in server.log for server in (one, two)))
            holder.close()
            eventually(lambda: all('"day":"2024-03-04"' in server.log for server in (one, two)))
            assert days(ledger)[2:] == ["tick 2024-03-03", "seal 2024-03-03", "tick 2024-03-04", "seal 2024-03-04"]
            assert ok(two.client(key).get("/v1/players/a"))["rows"][0]["rating"] == 500 - 3 * 2
        assert ledger.audit().ok


def test_a_running_server_reports_a_wrong_clock_and_goes_on_after_the_repair_in_a_new_zone(tmp_path, monkeypatch):
    set_clock(tmp_path, "2034-03-01T10:00Z")
    monkeypatch.setattr(time, "time_ns", lambda: int((tmp_path / "clock").read_text()))
    with Ledger(db := tmp_path / "ledger.db") as ledger:
        key = ledger.create_key("k", "admin")
        with Server(db, program=("-c", CLOCK_FROM_FILE)) as server:
            client = server.client(key)
            set_clock(tmp_path, "2024-03-01T20:00Z")
            eventually(lambda: metric(client, "ledger_clock_fault") and "the clock and the log disagree" in server.log)
            ledger.repair_clock()
            eventually(lambda: days(ledger)[2:] == ["tick 2024-03-01", "seal 2024-03-01"])
            assert metric(client, "ledger_clock_fault") == 0
            ledger.init("Asia/Tokyo")
            eventually(lambda: days(ledger)[4:] == ["tick 2024-03-02", "seal 2024-03-02"])
        assert ledger.audit().ok


def test_a_server_creates_no_ledger_and_takes_up_one_that_appears(tmp_path):
    with Server(db := tmp_path / "later.db", "--public") as server:
        ok(server.client().get("/healthz"))
        assert problem(server.client().get("/v1/pools"), 404)["detail"] == "nothing has been recorded yet"
        assert "key create" in server.log
        assert not db.exists()
        with Ledger(db) as ledger:
            ledger.init("Europe/Warsaw")
            eventually(lambda: len(days(ledger)) == 2)
        assert ok(server.client().get("/v1/pools")) == {"total": 0, "rows": []}


@pytest.mark.parametrize(
    ("zone", "day", "now", "hours"),
    [
        ("UTC", date(2024, 3, 1), "2024-03-01T18:00Z", 6),
        ("Europe/Warsaw", date(2024, 3, 31), "2024-03-31T00:00+01:00", 23),
        ("Europe/Warsaw", date(2024, 10, 27), "2024-10-27T00:00+02:00", 25),
        ("America/Santiago", date(2024, 9, 7), "2024-09-07T23:00-04:00", 1),  # 24:00 is 01:00
        ("America/Santiago", date(2024, 4, 6), "2024-04-06T23:00-03:00", 2),  # 24:00 is 23:00 again
        ("America/Havana", date(2024, 11, 2), "2024-11-02T23:00-04:00", 1),  # midnight comes twice
    ],
)
def test_the_next_day_begins_whatever_the_clocks_do(zone, day, now, hours):
    moment = moment_of(datetime.fromisoformat(now))
    assert until_next_day(day_number(day), moment, ZoneInfo(zone)) == timedelta(hours=hours)
