"""Files of many blocks, and pools of many games."""

import json

import polars as pl
import pytest

from ledger import Conflict, Ledger, Refused
from ledger.importers import importing
from ledger.importers.files import sources
from ledger.importers.options import ImportOptions
from ledger.importers.reconcile import commands
from ledger.importers.stored import Stored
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
    read = Stored(ledger.snapshots).games("p", pl.Series(["g2", "g4", "g9"])).versions["id"].to_list()
    assert read[:3] == ["g2", "g4", "g2~2"]
    assert [id[:10] for id in read[3:]] == ["2024-02-01"]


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
    file, append = write("r.csv", f"{WITH_IDS}\ng1,2024-01-01,Ana,Bo,1-0\ng2,2024-01-02,Ana,Bo,1-0"), importing.append
    with Ledger(db) as ledger:
        ledger.create_pool("p", "elo")

        def overtaken(*arguments):
            ledger.append(win("Cy", "Di", id="g2"))
            return append(*arguments)

        monkeypatch.setattr(importing, "append", overtaken)
        with pytest.raises(Conflict, match="line 3: id: conflict: the id 'g2' is recorded"):
            ledger.import_files([file], ImportOptions(dry_run=dry_run))
        assert [row.player for row in ledger.leaderboard().rows] == ["Cy", "Di"]
