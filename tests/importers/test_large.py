"""Files of many blocks, and pools of many games."""

import polars as pl
import pytest

from ledger.importers.files import sources
from ledger.importers.stored import Stored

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
