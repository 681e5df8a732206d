"""Files of many blocks, and pools of many games."""

import json
import tempfile

import polars as pl
import pytest

from ledger import Conflict, Ledger, Refused
from ledger.importers import importing
from ledger.importers.files import sources, spilling
from ledger.importers.options import ImportOptions
from ledger.importers.reconcile import commands
from ledger.importers.stored import StoredLedger
from projections.days import DAY
from tests.support import win

WITH_IDS = "id,date,white,black,result"


@pytest.mark.parametrize("block", [41, 64, 97, 10_000])
def test_a_table_is_the_same_wherever_its_blocks_end(read, monkeypatch, block):
    monkeypatch.setattr(sources, "BLOCK_BYTES", block)
    plain = [f"2024-01-{day:02},Ana,Bo,1-0," for day in range(1, 9)]
    quoted = '2024-01-09,"Lee, Cy",Bo,0-1,"' + "a long note\n" * 20 + '"'
    found = read("\n".join(["date,white,black,result,note", *plain, "", quoted, "2024-01-10,Di,Bo,1-0,", ""]))
    assert found.orders == ["Ana > Bo"] * 8 + ["Bo > Lee, Cy", "Di > Bo"]
    assert found.lines == [2, 3, 4, 5, 6, 7, 8, 9, 11, 32]


def test_rows_with_ids_are_compared_only_with_the_games_that_they_could_be(ledger, load):
    load([f"g{day},2024-01-{day:02},Ana,Bo,1-0" for day in range(1, 6)], header=WITH_IDS)
    load(["g2,2024-01-02,Ana,Bo,0-1"], header=WITH_IDS, amend=True)
    load(["2024-02-01,Ana,Bo,1-0"], name="other.csv", header="date,white,black,result")

    def read(*days):
        rows = pl.DataFrame({"id": [f"g{day}" for day in days], "at": [(19_722 + day) * DAY for day in days]})
        return [id[:10] for id in StoredLedger(ledger.snapshots).games("p", rows).versions["id"]]

    assert read(2, 4, 9) == ["g2", "g4", "g2~2"]
    assert read(2, 32) == ["g1", "g2", "g3", "g4", "g5", "g2~2", "2024-02-01"]  # that row may be the game with no id


def test_games_in_bulk_are_stored_as_if_each_were_sent_alone(ledger, load, monkeypatch):
    monkeypatch.setattr(commands, "CHUNK", 3)
    games = [("Ana", "Bo", 1, ""), ("Cy", "Ana", 0, ""), ("Bo", "Di", 1, ""), ("Di", "Cy", 1, "2"), ("Ed", "Bo", 0, "")]
    rows = [f"g{n},2024-01-0{n},{a},{b},{won}-{1 - won},{weight}" for n, (a, b, won, weight) in enumerate(games, 1)]
    load(rows, header=f"{WITH_IDS},weight")
    ledger.create_pool("q", "elo")
    for n, (a, b, won, weight) in enumerate(games, 1):
        game = {"type": "game", "id": f"g{n}", "pool": "q", "at": f"2024-01-0{n}", "weight": 2 if weight else None}
        ledger.append(game | {"players": [{"id": a, "score": won}, {"id": b, "score": 1 - won}]})
    stored = [row for row in map(json.loads, ledger.export()) if row.get("topic") == "game"]
    imported, sent = ([(row["id"], row["state"]) for row in stored if row["pool"] == pool] for pool in "pq")
    assert imported == sent
    assert imported[3] == ("g4", '{"at":1704326400000000,"day":19726,"players":[4,3],"scores":[1.0,0.0],"weight":2.0}')


def test_a_row_that_the_ledger_refuses_is_found_among_many(ledger, load):
    rows = [f"g{day},2024-01-{day:02},Ana,Bo,1-0" for day in range(1, 6)]
    with pytest.raises(Refused, match="line 7: id: '@12' has the form of the ids that the ledger gives"):
        load([*rows, "@12,2024-01-06,Ana,Bo,1-0", "g7,2024-01-07,Ana,Bo,1-0"], header=WITH_IDS)
    with pytest.raises(Refused, match=r"r\.csv: line 2: id: holds the control character"):
        load(["2024-02-01,Ana,Bo,1-0"], header="date,white,black,result", id_prefix="\a")


@pytest.mark.parametrize("dry_run", [False, True])
def test_an_id_that_is_taken_while_an_import_compares_is_a_conflict(db, write, monkeypatch, dry_run):
    file, append = write("r.csv", f"{WITH_IDS}\ng1,2024-01-01,Ana,Bo,1-0\ng2,2024-01-02,Ana,Bo,1-0"), importing.send
    with Ledger(db) as ledger:
        ledger.create_pool("p", "elo")

        def overtaken(*arguments):
            ledger.append(win("Cy", "Di", id="g2"))
            return append(*arguments)

        monkeypatch.setattr(importing, "send", overtaken)
        with pytest.raises(Conflict, match="line 3: id: conflict: the id 'g2' is recorded"):
            ledger.import_files([file], ImportOptions(dry_run=dry_run))
        assert [row.player for row in ledger.leaderboard().rows] == ["Cy", "Di"]


def table(header, *runs):
    """Six rows of each run, on the 13th to the 18th of a month of its own."""
    rows = [row.format(day=day, month=month) for month, row in enumerate(runs, 1) for day in range(13, 19)]
    return "\n".join([header, *rows])


ON_A_DAY = "2024-0{month}-{day}"
TABLES = {
    "alike": (table("date,white,black,result", f"{ON_A_DAY},Ana,Bo,1-0", f"{ON_A_DAY},Cy,Ana,0-1"), "Ana > Cy"),
    "a date order from the first": (
        table("date,winner,loser", "{day}/0{month}/2024,Ana,Bo", "0{month}/03/2024,Cy,Ana"),
        "Cy > Ana",
    ),
    "teams that show in the first": (
        table("date,winner,loser", f"{ON_A_DAY},Ana & Bo{{day}},Cy & Di", f"{ON_A_DAY},Ed & Fay,Gus"),
        "Ed & Fay > Gus",
    ),
    "a low score that wins in the first": (
        table(
            "date,home,away,home_score,away_score,winner", f"{ON_A_DAY},Ana,Bo,70,72,Ana", f"{ON_A_DAY},Cy,Di,75,71,"
        ),
        "Di > Cy",
    ),
    "games from both sides": (
        table("date,team,opponent,result", "2024-01-{day},Ana,Bo,W", "2024-01-{day},Bo,Ana,L"),
        "Ana > Bo",
    ),
    "ids in the first": (table(WITH_IDS, f"g{{day}},{ON_A_DAY},Ana,Bo,1-0", f",{ON_A_DAY},Cy,Di,1-0"), "Ana > Bo"),
    "bad rows in the second": (table("date,white,black,result", f"{ON_A_DAY},Ana,Bo,1-0", "x,Cy,Di,1-0"), "Ana > Bo"),
}


@pytest.mark.parametrize("kind", TABLES)
def test_a_table_of_two_pieces_is_read_as_it_is_whole(read, monkeypatch, kind):
    text, last_game = TABLES[kind]
    whole = read(text)
    monkeypatch.setattr(spilling, "MEMORY_ROWS", 11)
    in_pieces = read(text)
    assert in_pieces.orders[-1] == last_game
    assert in_pieces.frame.equals(whole.frame)
    assert (in_pieces.problems, in_pieces.skipped) == (whole.problems, whole.skipped)


@pytest.mark.parametrize("can_write", [True, False])
@pytest.mark.parametrize("days", [(1, 2, 3, 4, 5, 6, 7), (7, 6, 5, 4, 3, 2, 1), (3, 1, 7, 5, 2, 6, 4)])
def test_a_table_that_goes_to_disk_is_imported_in_order_and_once(ledger, load, monkeypatch, days, can_write):
    monkeypatch.setattr(spilling, "MEMORY_ROWS", 2)
    if not can_write:
        monkeypatch.setattr(tempfile, "tempdir", "no such folder")
    rows = [f"2024-01-0{day},Ana,Player {day},1-0" for day in days]
    assert load(rows, header="date,white,black,result", system="csr").appended == 7
    assert load(rows, header="date,white,black,result").duplicates == 7
    stored = [json.loads(row["state"]) for row in map(json.loads, ledger.export()) if row.get("topic") == "game"]
    assert [(game["day"] - 19_722, game["category"]) for game in stored] == [(day, "classical") for day in range(1, 8)]


def test_an_id_that_begins_as_a_compressed_file_does_is_found_again(load):
    rows = ["x^1,2024-01-01,Ana,Bo,1-0"]
    assert [load(rows, header=WITH_IDS).duplicates for _ in range(2)] == [0, 1]
