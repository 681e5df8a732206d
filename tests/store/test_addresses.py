"""The ways to say where a ledger is, and connections that a server ends."""

import socket
import time
from pathlib import Path
from urllib.parse import quote

import pytest

from ledger import Ledger, LedgerError
from tests.postgres import execute
from tests.support import pool, standing, win

POSTGRES = [
    "host=127.0.0.1 port={port} dbname={name} user=ledger",
    "connect_timeout=5 user = ledger dbname='{name}' port={port} host={folder}",
    "host=127.0.0.1,127.0.0.1 port={port} dbname={name} user=ledger",
    "postgresql://ledger@127.0.0.1:{closed},127.0.0.1:{port}/{name}?target_session_attrs=read-write",
    "postgres://ledger@{quoted}:{port}/{name}",
    "postgresql:///{name}?host={folder}&port={port}&user=ledger",
    "postgresql://ledger@:{port}/{name}?host={folder}",
    "postgresql+psycopg://ledger@/{name}?host=127.0.0.1:{closed}&host=127.0.0.1:{port}",
    "postgresql://ledger:a,b%40c@127.0.0.1:{port}/{name}?options=-c+jit%3Doff",
]


@pytest.mark.parametrize("form", POSTGRES)
def test_libpqs_ways_to_name_a_database(postgres, form):
    db, folder = postgres.new_database(), str(postgres.folder)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        parts = {"port": postgres.port, "closed": closed.getsockname()[1], "name": db.rpartition("/")[2]}
        with Ledger(form.format(**parts, folder=folder, quoted=quote(folder, safe="")), use_cache=False) as ledger:
            ledger.append(pool())
    assert execute(db, "SELECT pool FROM ledger_events WHERE topic = 'pool'") == [("p",)]
    assert not list(Path().iterdir())


@pytest.mark.parametrize(
    "db",
    ["sqlite:///file:my%20club.db?uri=true", "sqlite:///file:{here}/my club.db?mode=rwc&uri=true", "file:my club.db"],
)
def test_a_sqlite_uri_is_the_file_that_it_names(db):
    with Ledger(db := db.format(here=Path.cwd())) as ledger:
        ledger.append([pool(), win("a", "b")])
    for same in (db, "my club.db"):
        with Ledger(same) as ledger:
            assert standing(ledger, "a").games == 1


def test_a_read_only_uri_takes_no_write(ledger):
    ledger.append(pool())
    with Ledger("sqlite:///file:ledger.db?mode=ro&uri=true") as reader:
        assert len(reader.pools()) == 1
        with pytest.raises(LedgerError, match="readonly"):
            reader.append(win("a", "b"))


@pytest.mark.parametrize("db", [":memory:", "sqlite://", "file::memory:", "sqlite:///file:x?mode=memory&uri=true"])
def test_a_ledger_in_memory_is_refused(db):
    with pytest.raises(LedgerError, match="in memory"):
        Ledger(db)


@pytest.mark.parametrize("db", ["host=x password='hunter2", "postgresql://me:hunter2@a,b/c?no_such_option=1"])
def test_an_address_that_cannot_be_read_shows_no_password(db):
    with pytest.raises(LedgerError, match="cannot be read") as error:
        Ledger(db)
    assert "hunter2" not in str(error.value)


def test_a_file_may_have_an_equals_sign_in_its_name():
    with Ledger("k=24.db") as ledger:
        ledger.init()
    assert Path("k=24.db").exists()


def test_a_slow_audit_outlasts_the_idle_timeout(postgres):
    db = postgres.new_database()
    execute(db, f"ALTER DATABASE {db.rpartition('/')[2]} SET idle_session_timeout = 100")
    with Ledger(db) as ledger:
        ledger.append([pool(), win("a", "b")])
        ledger.seal()
        ledger.progress = lambda *_: time.sleep(0.3)
        assert ledger.audit().ok


def test_connections_that_the_server_ended_are_replaced(postgres):
    with Ledger(db := postgres.new_database()) as ledger:
        ledger.append(pool())
        others = "datname = current_database() AND pid <> pg_backend_pid()"
        assert execute(db, f"SELECT pg_terminate_backend(pid, 10000) FROM pg_stat_activity WHERE {others}")
        assert ledger.append(win("a", "b")).appended == 1
