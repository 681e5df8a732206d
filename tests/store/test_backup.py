"""Backups that miss nothing, and files that only their owner can read."""

import gzip
import io
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from ledger import Ledger, LedgerError, Refused
from tests.postgres import execute
from tests.server.calls import ok, post, problem
from tests.serving import Server, eventually, patched
from tests.support import pool, ratings, run_json, win


@pytest.fixture
def open_umask():
    before = os.umask(0o022)
    yield
    os.umask(before)


def modes():
    return {str(path): path.stat().st_mode & 0o777 for path in Path().rglob("*") if path.is_file()}


def test_a_backup_has_what_is_still_in_the_write_ahead_log_and_the_keys(ledger):
    ledger.append(pool())
    key = ledger.create_key("k", "admin")
    ledger.append(win("a", "b"))
    assert Path("ledger.db-wal").stat().st_size
    made = run_json("backup")
    with Ledger(made["file"]) as copy:
        assert (made["position"], ratings(copy)) == (5, {"a": 1516, "b": 1484})
        assert copy.api_keys.authenticate(key).name == "k"
        assert copy.append(win("a", "b")).position == 6
    for taken in (made["file"], "ledger.db"):
        with pytest.raises(LedgerError, match="replaces nothing"):
            ledger.backup(taken)
    with pytest.raises(LedgerError, match="there is no folder backups"):
        ledger.backup("backups/")


@pytest.mark.parametrize("name", ["copy.db", "copy.jsonl.gz"])
def test_restore_reads_either_kind_of_backup_also_into_a_ledger_that_was_only_started(ledger, name):
    ledger.append([pool(), win("a", "b")])
    assert run_json("backup", name)["position"] == 5
    with Ledger("new.db") as new:
        new.init("Asia/Tokyo")
        new.tick(seal=True)
        key = new.create_key("k", "admin")
        assert run_json("restore", name, "--db", "new.db") == {"position": 5}
        assert (new.audit().head, ratings(new)) == (ledger.audit().head, {"a": 1516, "b": 1484})
        assert new.api_keys.authenticate(key).name == "k"
    with pytest.raises(Exception, match="append-only"):
        execute("new.db", "DELETE FROM ledger_events")


def test_a_damaged_backup_or_a_bomb_is_refused_and_leaves_the_ledger_as_it_was(ledger):
    ledger.append([pool(), win("a", "b")])
    packed, copy = b"".join(ledger.export(compress=True)), Path(ledger.backup("copy.db").file).read_bytes()
    causes = {
        packed[:-9]: "cut short",
        packed[:-8] + bytes(8): "cannot be unpacked",  # its checksum
        gzip.compress(bytes(30 << 20)): "over 300 times its size",
        gzip.compress(b"\n" * (30 << 20)): "not a whole line",
        copy[:5000]: "damaged",
        Path("ledger.db").read_bytes(): "may lack its latest results",
        b"": "cut short",
    }
    with Ledger("new.db") as new:
        new.init("Asia/Tokyo")
        head = new.audit().head
        for content, cause in causes.items():
            with pytest.raises(Refused, match=cause):
                new.restore(io.BytesIO(content))
        assert new.audit().head == head


def test_a_server_whose_terminal_closes_leaves_all_in_one_file():
    with Ledger() as ledger:
        key = ledger.create_key("k", "admin")
    in_a_terminal = patched("import signal; signal.signal(signal.SIGHUP, signal.SIG_DFL)")  # even under nohup
    with Server("ledger.db", program=in_a_terminal) as server:
        position = ok(post(server.client(key), [pool(), win("a", "b")]))["position"]
        server.process.send_signal(signal.SIGHUP)
        assert server.process.wait(60) == 0
    with Ledger(shutil.copy("ledger.db", "copy.db")) as copy:
        assert copy.position == position


def test_health_fails_once_a_newer_release_has_upgraded_the_ledger(ledger):
    ledger.append(pool())
    with Server("ledger.db") as server:
        client = server.client()
        ok(client.get("/healthz"))
        upgrade = "position + 1, 'ledger', '', NULL, recorded + 1, 'x', '{\"format\":99}', 'hash'"
        execute("ledger.db", f"INSERT INTO ledger_events SELECT {upgrade} FROM ledger_events ORDER BY 1 DESC LIMIT 1")
        eventually(lambda: client.get("/healthz").status_code != 200)
        assert "cannot use its ledger" in problem(client.get("/healthz"), 503)["detail"]
        eventually(lambda: "needs a newer rating-ledger" in server.log)


def test_a_new_ledger_and_all_that_comes_from_it_are_private(open_umask, ledger):
    ledger.append([pool(), win("a", "b")])
    ledger.snapshots.warm()
    ledger.backup("backup.db")
    ledger.backup("backup.gz")
    for into in ("ratings.db", "tables", "standings.csv"):
        ledger.rebuild(into)
    with Path("export.jsonl").open("wb") as file:
        subprocess.run([sys.executable, "-m", "ledger", "export"], stdout=file, check=True)
    assert {"ledger.db", "ledger.db-wal", "ledger.db-shm", "ledger.db-cache", "standings.csv"} < modes().keys()
    assert modes() == dict.fromkeys(modes(), 0o600)
    Path("standings.csv").chmod(0o644)
    ledger.rebuild("standings.csv")
    assert modes()["standings.csv"] == 0o644
