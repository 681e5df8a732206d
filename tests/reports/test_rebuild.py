import csv
from pathlib import Path

import polars as pl
import pytest
import sqlalchemy
from polars.testing import assert_frame_equal

from ledger import Ledger, LedgerError, NotFound, Refused
from ledger.exports.tables import SCHEMAS, USUAL_TABLES, Tables
from ledger.store.urls import url_of
from tests.postgres import execute
from tests.support import pool, win

RATINGS = "SELECT player, rating FROM standings ORDER BY rank"
AFTER_ONE = [("ana", 1516), ("bo", 1484)]


@pytest.fixture(autouse=True)
def _games(ledger):
    ledger.append([pool(), win("ana", "bo", "2024-03-01"), win("bo", "cy", "2024-03-02")])


def files():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file() and "ledger.db" not in path.name}


def fail_at_games(monkeypatch):
    def fail(*_):
        raise OSError("No space left on device")

    monkeypatch.setattr(Tables, "_games", fail)


def test_a_database_gets_exactly_the_tables(ledger, db):
    ledger.append(win('Żółć, "李"', "'); DROP TABLE games; --", "2024-03-02T10:00:00.25"))
    ledger.ban("cy", reason="cheating", since="2024-01-01", note="two\nlines\n\\.\n")
    done = ledger.rebuild(db)
    assert (done.position, done.events) == (ledger.position, ledger.position)
    assert [(each.table, each.rows) for each in done.tables] == list(zip(USUAL_TABLES, (4, 4, 3, 1, 0), strict=True))
    engine = sqlalchemy.create_engine(url_of(db))
    with engine.connect() as connection:
        for name in USUAL_TABLES:
            table = sqlalchemy.Table(name, sqlalchemy.MetaData(), autoload_with=connection)
            rows = [tuple(row) for row in connection.execute(table.select())]
            assert pl.DataFrame(rows, SCHEMAS[name], orient="row").equals(ledger.table(name))
    engine.dispose()


def test_a_second_run_replaces_its_own_tables_and_nothing_else(ledger, db):
    execute(db, "CREATE TABLE mine (x integer)", "INSERT INTO mine VALUES (7)")
    ledger.rebuild(db)
    execute(db, "CREATE VIEW top AS SELECT player FROM standings WHERE rank = 1")
    ledger.rebuild(db, at="2024-03-01")
    assert execute(db, RATINGS) == AFTER_ONE
    assert execute(db, "SELECT x, player, (SELECT count(*) FROM games) FROM mine, top") == [(7, "ana", 1)]


@pytest.mark.parametrize(
    "statements",
    [
        ["DROP TABLE games", "CREATE TABLE Games (x integer)"],
        ["DROP TABLE games", "CREATE VIEW games AS SELECT 1 AS x"],
        ["ALTER TABLE games RENAME TO old", "CREATE TABLE games AS SELECT * FROM old"],
        ["ALTER TABLE games ADD COLUMN remark text"],
    ],
)
def test_a_table_that_is_someone_else_s_is_refused(ledger, db, statements):
    ledger.rebuild(db, at="2024-03-01")
    execute(db, *statements)
    with pytest.raises(Refused, match="table games that rebuild did not make"):
        ledger.rebuild(db)
    assert execute(db, RATINGS) == AFTER_ONE


def test_a_failure_leaves_the_database_as_it_was(ledger, db, monkeypatch):
    ledger.rebuild(db, at="2024-03-01", tables="standings")
    fail_at_games(monkeypatch)
    with pytest.raises(OSError, match="No space"):
        ledger.rebuild(db)
    assert execute(db, RATINGS) == AFTER_ONE
    execute(db, "CREATE TABLE postings (x integer)")


def test_no_ledger_is_a_target(ledger, db):
    with Ledger(db) as other:
        other.append([pool(), win("a", "b", id="g")])
        assert other.table("games")["event"].to_list() == ["g"]
        for source in (ledger, other):
            with pytest.raises(Refused, match="ledger"):
                source.rebuild(db)


@pytest.mark.parametrize(
    "into",
    [
        "ledger.db",
        "folder/../ledger.db",
        "soft.db",
        "hard.db",
        "soft.csv",
        "ledger.db/",
        "ledger.db-cache",
        "sqlite:///ledger.db",
        "sqlite:///ledger.db-wal",
        "sqlite:///ledger.db-journal",
        "sqlite+pysqlite:///ledger.db-cache",
        "sqlite:///file:ledger%2Edb-cache?uri=true",
    ],
)
def test_the_ledger_s_files_are_refused_in_any_spelling(ledger, into):
    Path("folder").mkdir()
    Path("hard.db").hardlink_to("ledger.db")
    for link in ("soft.db", "soft.csv"):
        Path(link).symlink_to("ledger.db")
    with pytest.raises(Refused, match="is the ledger"):
        ledger.rebuild(into)
    assert ledger.audit().ok


def test_parquet_files_hold_exactly_the_tables(ledger):
    ledger.rebuild("out[1]/", at="2024-03-01")
    ledger.rebuild("out[1]")
    assert sorted(path.name for path in Path("out[1]").glob("[!.]*")) == sorted(
        f"{name}.parquet" for name in USUAL_TABLES
    )
    for name in USUAL_TABLES:
        assert_frame_equal(pl.read_parquet(f"out[1]/{name}.parquet", glob=False), ledger.table(name))


def test_a_name_stays_text_in_a_spreadsheet(ledger):
    ledger.append([pool(name="low", start=0), win("=1+1", "@bo", pool="low", id="-7")])
    ledger.rebuild("r.csv", tables=["standings", "games"], pool="low")
    standings, games = (list(csv.DictReader(Path(n).read_text().splitlines())) for n in ("r.csv", "r-games.csv"))
    assert [(row["player"], row["rating"]) for row in standings] == [("'=1+1", "16.0"), ("'@bo", "-16.0")]
    assert (games[0]["event"], games[0]["player1"], games[0]["at"]) == ("'-7", "'=1+1", "2024-03-01T00:00:00Z")


@pytest.mark.parametrize("name", ["games.csv", "postings.csv"])
def test_a_file_that_is_someone_else_s_or_was_edited_is_refused(ledger, name):
    ledger.rebuild("out", files="csv", tables="standings, postings", at="2024-03-01")
    with Path("out", name).open("a") as file:
        file.write("my own line\n")
    before = files()
    with pytest.raises(Refused, match=f"{name} exists, and rebuild did not make it"):
        ledger.rebuild("out", files="csv")
    assert files() == before


@pytest.mark.parametrize("into", ["old/", "new/", "new.csv", "new.db"])
def test_a_failure_leaves_no_file_behind_and_changes_none(ledger, into, monkeypatch):
    ledger.rebuild("old/", at="2024-03-01")
    before = files()
    fail_at_games(monkeypatch)
    with pytest.raises(OSError, match="No space"):
        ledger.rebuild(into)
    assert files() == before
    assert not Path("new").exists()


def test_it_shows_what_was_known_at_a_position(ledger):
    seen = ledger.position
    ledger.ban("cy", reason="cheating")
    ledger.rebuild("now.db")
    assert execute("now.db", RATINGS) == AFTER_ONE
    assert ledger.rebuild("then.db", position=seen).events == seen
    assert [player for player, _ in execute("then.db", RATINGS)] == ["ana", "bo", "cy"]


@pytest.mark.parametrize(
    ("into", "options", "cause"),
    [
        ("r.db", {"tables": "standing"}, "did you mean 'standings'"),
        ("r.db", {"tables": ""}, "no table"),
        ("r.db", {"tables": "games", "every": "day"}, "only to the tables standings and contexts"),
        ("r.db", {"every": "monthly"}, "did you mean 'month'"),
        ("r.db", {"pool": "q"}, "no pool 'q'"),
        ("r.db", {"at": "yesterday"}, "ISO 8601"),
        ("r.db", {"files": "csv"}, "for a folder"),
        ("r.xlsx", {}, "none of these"),
        ("no/such/r.db", {}, "no folder"),
        ("sqlite://", {}, "in memory"),
        ("sqlite://host/r.db", {}, "URL cannot be used"),
        ("~no-such-user/r.db", {}, "home directory"),
        ("r.db", {"every": "day", "since": "2030-01-01"}, "after the last board"),
        ("nonsense://x/y", {}, "no driver"),
        ("notes.db", {}, "not a database"),
    ],
)
def test_a_wrong_call_says_why_and_writes_nothing(ledger, into, options, cause):
    Path("notes.db").write_text("These are notes, and long enough to be no database. " * 5)
    before = files()
    with pytest.raises(LedgerError, match=cause):
        ledger.rebuild(into, **options)
    assert files() == before


def test_with_no_ledger_it_creates_nothing():
    with Ledger("absent.db") as absent, pytest.raises(NotFound, match="no ledger"):
        absent.rebuild("r.db")
    assert not files()
