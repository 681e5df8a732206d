"""A target is always one state of the ledger, and loses nothing unasked."""

import signal
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import polars as pl
import pytest
import sqlalchemy

from ledger import LedgerError, Refused
from ledger.exports.tables import SCHEMAS, USUAL_TABLES
from ledger.store.urls import url_of
from tests.postgres import execute
from tests.support import pool, run, win


@pytest.fixture(autouse=True)
def _games(ledger):
    ledger.append([pool(), pool(name="=q"), win("ana", "bo"), win("cy", "Żółć 李", "2024-03-02", pool="=q")])


def in_database(db):
    engine = sqlalchemy.create_engine(url_of(db))
    tables = SCHEMAS.keys() & sqlalchemy.inspect(engine).get_table_names()
    engine.dispose()
    return {table: execute(db, f"SELECT * FROM {table}") for table in tables}


def in_files(pattern):
    read = pl.read_csv if pattern.endswith("csv") else pl.read_parquet
    frames = [read(path) for path in Path().glob(pattern)]
    return {table: frame.rows() for frame in frames for table in SCHEMAS if SCHEMAS[table].names() == frame.columns}


@pytest.fixture(params=["sqlite", "postgresql", "folder", "file"])
def target(request):
    """`into` for rebuild, and `tables()` to read back the rows of each table that is there."""
    if request.param == "folder":
        return SimpleNamespace(into="out/", tables=lambda: in_files("out/*.parquet"))
    if request.param == "file":
        return SimpleNamespace(into="out.csv", tables=lambda: in_files("out*.csv"))
    db = "out.db" if request.param == "sqlite" else request.getfixturevalue("postgres").new_database()
    return SimpleNamespace(into=db, tables=lambda: in_database(db))


def test_one_pool_does_not_delete_the_others_unless_asked(ledger, target):
    ledger.rebuild(target.into)
    before = target.tables()
    with pytest.raises(Refused, match=r"other pools \(p\), which would be lost; leave out --pool"):
        ledger.rebuild(target.into, pool="=q")
    assert target.tables() == before
    ledger.rebuild(target.into, pool="=q", replace=True)
    assert (len(before["games"]), len(target.tables()["games"])) == (2, 1)
    ledger.append(win("cy", "di", pool="=q"))
    ledger.rebuild(target.into, pool="=q")
    assert len(target.tables()["games"]) == 2


@pytest.mark.parametrize("change", ["a new game", "another date", "a new name"])
def test_tables_of_two_states_never_stand_side_by_side(ledger, target, change):
    when = {"position": ledger.rebuild(target.into).position}
    before = target.tables()
    if change == "a new game":
        when["position"] = ledger.append(win("ana", "bo")).position
    elif change == "another date":
        when["at"] = "2024-03-01"
    else:
        ledger.rename("ana", "anna")
    with pytest.raises(Refused, match=r"postings, games, verdicts, seasons in .* would be left as of another date"):
        ledger.rebuild(target.into, tables="standings", **when)
    assert target.tables() == before
    ledger.rebuild(target.into, tables="standings", replace=True, **when)
    assert target.tables().keys() == {"standings"}
    ledger.append(win("ana", "bo"))
    ledger.rebuild(target.into, tables="standings")


def test_one_table_of_the_same_state_leaves_the_others(ledger, target):
    ledger.rebuild(target.into)
    before = target.tables()
    ledger.rebuild(target.into, tables="standings", every="day")
    after = target.tables()
    assert (len(before.pop("standings")), len(after.pop("standings"))) == (4, 6)
    assert after == before


def test_a_file_is_not_overwritten_by_another_table(ledger):
    ledger.rebuild("out.csv", tables="standings,games")
    with pytest.raises(Refused, match=r"out\.csv has the table standings, which would be lost"):
        ledger.rebuild("out.csv", tables="games")
    ledger.rebuild("out.csv", tables="games,standings")
    assert sorted(path.name for path in Path().glob("out*")) == ["out-standings.csv", "out.csv"]


def test_replace_spares_a_file_that_was_edited(ledger):
    ledger.rebuild("out", files="csv")
    with Path("out/games.csv").open("a") as file:
        file.write("my own line\n")
    run("rebuild", "--into", "out", "--files", "csv", "--tables", "standings", "--replace")
    assert sorted(path.name for path in Path("out").glob("[!.]*")) == ["games.csv", "standings.csv"]


def test_the_next_run_removes_what_a_killed_one_left(ledger):
    program = """
import os, signal
from ledger import Ledger
Ledger(progress=lambda task, *_: task == "Writing games" and os.kill(os.getpid(), signal.SIGKILL)).rebuild("out/")
"""
    assert subprocess.run([sys.executable, "-c", program]).returncode == -signal.SIGKILL
    assert [path.parent.name[0] for path in Path("out").rglob("standings.parquet")] == ["."]
    ledger.rebuild("out/")
    assert {path.stem for path in Path("out").iterdir()} == {*USUAL_TABLES, ".rating-ledger-rebuild"}


def test_a_database_with_no_encoding_gets_utf8_and_one_with_too_few_letters_says_so(ledger, postgres):
    plain, latin = (postgres.new_database(f"ENCODING {name} TEMPLATE template0") for name in ("SQL_ASCII", "LATIN1"))
    for _ in range(2):
        ledger.rebuild(plain)
    assert ("Żółć 李".encode(),) in execute(plain, "SELECT player FROM standings")
    with pytest.raises(LedgerError, match=r'cannot be written: .* no equivalent in encoding "LATIN1"'):
        ledger.rebuild(latin)
