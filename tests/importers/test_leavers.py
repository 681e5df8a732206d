"""`left`, `party` and `protected` in a table with a row for each seat."""

import pytest

from ledger import Conflict, Refused
from tests.importers.club import changed, counts, table
from tests.support import ratings

HEADER = "Date,Match,Team,Player,Score,Left,Party"
SEATS = [f"2024-01-05,m1,{seat}" for seat in ("red,a,9,,", "blue,c,13,no,duo 1", "red,b,9,yes,", "blue,d,13,,duo 1")]


def test_a_leaver_loses_and_the_teammate_is_protected_unless_they_are_a_party(ledger, load):
    load(SEATS, header=HEADER)
    assert ratings(ledger) == {"a": 1500, "b": 1484, "c": 1516, "d": 1516}
    together = changed(changed(SEATS, 0, "9,,", "9,,2"), 2, "yes,", "yes,2")
    with pytest.raises(Conflict, match="changed in party"):
        load(together, header=HEADER)
    load(together, header=HEADER, amend=True)
    assert ratings(ledger) == {"a": 1484, "b": 1484, "c": 1516, "d": 1516}
    assert counts(load(together[::-1], header=HEADER)) == (0, 1)


def test_each_seat_keeps_its_own_values(read):
    (game,) = read("\n".join([HEADER, *SEATS])).events
    seats = [(seat["id"], seat["left"], seat.get("party")) for seat in game["players"]]
    assert seats == [("a", False, None), ("b", True, None), ("c", False, "duo 1"), ("d", False, "duo 1")]
    (game,) = read(table("Game,Player,Partner,Score,Protected", "g,a,b,1,yes", "g,c,d,2,")).events
    assert [seat["protected"] for seat in game["players"]] == [True, True, False, False]


def test_a_games_rows_may_spell_its_map_and_a_party_differently(read):
    rows = ["g,x,a,1,Duo,Harbour", "g,x,b,1,duo,harbour.", "g,y,c,2,,HARBOUR"]
    (game,) = read(table("Game,Team,Player,Score,Party,Map", *rows)).events
    assert (game["context"], [seat.get("party") for seat in game["players"]]) == ("Harbour", ["Duo", "Duo", None])


def test_a_file_that_was_read_without_them_is_a_duplicate_until_it_is_amended(ledger, load):
    load(SEATS, header=HEADER, columns={"left": "", "party": ""})
    summary = load(SEATS, header=HEADER, forget_reading=True)
    assert (counts(summary), summary.unfilled, ratings(ledger)["a"]) == ((0, 1), {"left": 1, "party": 1}, 1484)
    load(SEATS, header=HEADER, amend=True, forget_reading=True)
    assert ratings(ledger)["a"] == 1500


@pytest.mark.parametrize(
    ("header", "columns"),
    [
        ("Left,Right,Winner", {}),
        ("Red corner,Blue corner,Winner", {"left": "Red corner", "right": "Blue corner"}),
        ("Red corner,Right,Winner", {"left": "Red corner"}),
    ],
)
def test_left_and_right_still_name_two_sides(read, header, columns):
    assert read(table(header, "Ana,Bo,Bo"), columns=columns).games == [("Ana", 0, "Bo", 1)]


def test_columns_that_mean_something_else_are_not_used(read):
    found = read(table("Game,Player,Score,Left,Party", "g,a,310,7,Green", "g,b,290,12,Green", "g,c,200,0,Blue"))
    assert found.events[0]["players"][0] == {"id": "a", "score": 310}
    assert set(found.understood["not used"].split(", ")) == {"Left", "Party"}


def test_what_the_pool_refuses_names_the_line_and_the_field(load):
    with pytest.raises(Refused, match=r"line 2: players\[2\]\.party: a party is on one side"):
        load(changed(SEATS, 0, "9,,", "9,,duo 1"), header=HEADER)
    with pytest.raises(Refused, match=r"line 2: players\[1\]\.left: csr"):
        load(["2024-01-05,m1,,a,1,no,", "2024-01-05,m1,,b,0,yes,"], header=HEADER, system="csr")
