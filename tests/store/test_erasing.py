"""An erasure succeeds only when the names are gone from the files."""

import os
import pty
import subprocess
import sys
from contextlib import closing

import pytest

from ledger import Ledger, Unavailable
from ledger.store.names import LabelRow, Names
from tests.postgres import connect, execute
from tests.support import pool, run, run_json, win

NAME, LABEL = "Zebedee", "Quixote"


def fill(ledger):
    ledger.append([pool(), win(NAME, "b")])
    with ledger.database.writing() as session:
        Names(session).add_labels([LabelRow(1, 1, LABEL, "salt"), LabelRow(2, None, "games.csv", "salt")])
        session.commit()


def in_the_files(postgres, db):
    execute(db, "CHECKPOINT")
    ((number,),) = execute(db, "SELECT oid FROM pg_database WHERE datname = current_database()")
    stored = b"".join(file.read_bytes() for file in (postgres.folder / f"data/base/{number}").iterdir())
    return NAME.encode() in stored or LABEL.encode() in stored


def test_labels_go_with_the_names(db):
    with Ledger(db) as ledger:
        fill(ledger)
        ledger.erase(NAME)
        assert [row.name for row in Names(ledger.database.session()).label_rows()] == ["games.csv"]


def test_a_ledger_without_the_table_of_labels_is_read_erased_and_given_one(db):
    with Ledger(db) as ledger:
        ledger.append([pool(), win(NAME, "b")])
        execute(db, "DROP TABLE ledger_labels")
        names = Names(ledger.database.session())
        assert names.label_rows() == names.labels_of([1]) == []
        ledger.erase(NAME)
        for position in (1, 2):
            with ledger.database.writing() as session:
                Names(session).upgrade_tables()
                Names(session).add_labels([LabelRow(position, 2, LABEL, "salt")])
                session.commit()
        assert names.labels_at([2]) == [(2, 2, LABEL, "salt")]


@pytest.mark.parametrize("holder", ["an older snapshot", "a write in another database"])
def test_postgresql_may_keep_deleted_rows_for(postgres, holder):
    db = postgres.new_database()
    with Ledger(db, lock_timeout=0.2) as ledger:
        fill(ledger)
        execute(db, "ANALYZE")
        with closing(connect(db if holder == "an older snapshot" else postgres.url())) as other:
            other.execute("BEGIN ISOLATION LEVEL REPEATABLE READ")
            other.execute("SELECT 1" if holder == "an older snapshot" else "CREATE TABLE scratch (x int)")
            with pytest.raises(Unavailable, match=r"may remain in the files.*older transaction.*erase '\[erased 1\]'"):
                ledger.erase(NAME)
            assert in_the_files(postgres, db)
    with Ledger(db) as ledger:
        ledger.erase("[erased 1]")
    assert not in_the_files(postgres, db)


def test_only_the_owner_can_finish_an_erasure(postgres):
    with Ledger(db := postgres.new_database()) as owner:
        fill(owner)
        execute(db, "CREATE ROLE clerk LOGIN", "GRANT ALL ON ALL TABLES IN SCHEMA public TO clerk")
        with Ledger(db.replace("ledger@", "clerk@")) as clerk, pytest.raises(Unavailable, match="role that owns"):
            clerk.erase(NAME)
        assert in_the_files(postgres, db)
        owner.erase("[erased 1]")
    assert not in_the_files(postgres, db)


def test_a_dry_run_lists_every_name_and_removes_none(ledger):
    ledger.append([pool(), win("old", "b"), win("twin", "b")])
    ledger.rename("old", "new")
    ledger.merge("twin", into="new")
    position = ledger.position
    assert run_json("erase", "new", "--dry-run")["names"] == ["old", "twin", "new"]
    assert (ledger.position, ledger.player_names()) == (position, ["new", "b", "twin"])
    run("erase", "new", "--yes")
    assert ledger.player_names() == ["b"]


@pytest.mark.parametrize(
    ("typed", "options", "erased"), [("\n", [], False), ("y\n", [], True), ("n\n", ["--yes"], True)]
)
def test_on_a_terminal_it_asks_first(ledger, typed, options, erased):
    ledger.append([pool(), win(NAME, "b")])
    keyboard, terminal = pty.openpty()
    os.write(keyboard, typed.encode())
    command = [sys.executable, "-m", "ledger", "erase", NAME, *options]
    done = subprocess.run(command, stdin=terminal, capture_output=True, text=True, timeout=60)
    os.close(keyboard)
    os.close(terminal)
    assert (f"Erase '{NAME}' for good?" in done.stderr) == (not options)
    assert (done.returncode, ledger.player_names()) == ((0, ["b"]) if erased else (1, [NAME, "b"]))
