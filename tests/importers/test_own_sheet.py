"""The results sheet imports again as the same games."""

import csv
import io
from pathlib import Path

import pytest

from ledger import Ledger, Refused
from ledger.importers.options import ImportOptions, Upload
from tests.support import pool, ratings, win

AWKWARD = ["=1+1", "'=1+1", "-", "bye", "NN", "Ana & Bo", " x ", "007", "'t Hooft", "ana", "ANA", 'a,"b"', "#N/A", "李"]
_OF_THE_LOG = ("position", "recorded", "by", "hash", "replaces", "pool")


def game(id, *seats, at="2024-03-02T19:30:12.123456Z", **more):
    return {"type": "game", "id": id, "pool": "p", "at": at, "players": list(seats), **more}


@pytest.fixture
def club(ledger):
    ledger.init("Europe/Warsaw")
    ledger.append(pool("bayes"))
    ledger.append(win(name, "cy", id=f"{number}") for number, name in enumerate(AWKWARD))
    red = [{"id": "cy", "team": "red", "score": 9, "party": "1"}, {"id": "di", "team": "red", "score": 9, "left": True}]
    ledger.append(
        [
            game("teams", red[0], {"id": "ed", "score": 11.5, "share": 0.5}, red[1], context="Clay", margin=-3),
            game("=tie", *({"id": id, "place": place} for id, place in (("cy", 2), ("di", 1), ("ed", 2))), weight=2),
            game("old", {"id": "cy", "score": -1}, {"id": "ed", "score": 1.234}, at="1858-01-01", neutral=True),
            win("cy", "ed", id="casual", rated=False, clock={"base": 180, "increment": 2}),
            win("cy", "ed", id="variant", variant="Chess 960"),
        ]
    )
    ledger.set_name("cy", "@Cyril")
    return ledger


def sheet_of(ledger):
    return b"".join(ledger.results_sheet("p"))


def imported(ledger, content, **options):
    return ledger.import_files([Upload("results.csv", content)], ImportOptions(pool="p", system="bayes", **options))


def games_in(ledger):
    rows = ledger.log(types=["game"]).rows
    return {row["id"]: {field: value for field, value in row.items() if field not in _OF_THE_LOG} for row in rows}


def test_an_empty_ledger_gets_the_same_games_and_the_same_ledger_none(club):
    content = sheet_of(club)
    cells = [cell for row in csv.reader(io.StringIO(content.decode("utf-8-sig"))) for cell in row]
    assert {cell for cell in cells if cell.startswith(("=", "+", "-", "@"))} == {"-1", "-3"}
    with Ledger("new.db") as new:
        imported(new, content)
        assert games_in(new) == games_in(club)
        assert new.display_names(["cy", "di"]) == {"cy": "@Cyril"}
        for ledger in (new, club):
            before = ledger.position
            assert (imported(ledger, content).duplicates, ledger.position) == (len(AWKWARD) + 5, before)


def test_imported_edited_void_merged_and_erased_games_are_not_doubled(ledger):
    ledger.append(pool("bayes"))
    Path("a.csv").write_text("date,winner,loser\n" + "2024-01-01,ana,bo\n" * 2 + "2024-01-01,bo,gone\n2024-01-02,al,cy")
    Path("b.csv").write_text("id,date,winner,loser\ng1,2024-01-03,ana,cy\n")
    ledger.import_files(["a.csv", "b.csv"])
    Path("b.csv").write_text("id,date,winner,loser\ng1,2024-01-03,cy,ana\n")
    ledger.import_files(["b.csv"], ImportOptions(amend=True))
    ledger.append([win("ana", "bo", id="edited"), win("ana", "bo", id="void")])
    ledger.edit_game("edited", [{"id": "ana", "score": 3}, {"id": "cy", "score": 11}])
    ledger.void("void")
    ledger.merge("al", into="ana")
    erased = ledger.erase("gone").player
    content, before = sheet_of(ledger), ledger.position
    assert (imported(ledger, content).duplicates, ledger.position) == (6, before)
    with Ledger("new.db") as new:
        assert [imported(new, content).appended for _ in range(2)] == [6, 0]
        found = ratings(new)
        assert {name: found[name] for name in ("ana", "bo", "cy")} == {
            name: rating for name, rating in ratings(ledger).items() if name != erased
        }
        assert erased.strip("[]").capitalize() in found
    for name in (b"zed", b"yan"):  # a correction in the sheet, of a game whose id an import generated
        assert imported(ledger, content.replace(b",bo,", b",%b," % name, 1), amend=True).replaced == 1


def test_a_guest_stays_one_and_so_their_game_still_rates_nobody(ledger):
    visit = game("visit", {"id": "visitor", "guest": True, "score": 11}, {"id": "ana", "score": 2})
    ledger.append([pool("bayes"), win("ana", "bo"), visit])
    with Ledger("new.db") as new:
        imported(new, sheet_of(ledger))
        assert new.player("visitor").status == "guest"
        assert ratings(new) == ratings(ledger)


def test_a_sheet_that_a_spreadsheet_saved_again_is_the_same(club):
    rows = list(csv.reader(io.StringIO(sheet_of(club).decode("utf-8-sig"))))
    for row in rows[1:]:
        year, month, day = row[1].split("-")
        row[1], row[6] = f"{day}.{month}.{year}", row[6].replace("11.5", "11,5")
    saved = io.StringIO()
    csv.writer(saved, delimiter=";").writerows(
        [["Our results"], [cell.upper() for cell in rows[0]], *rows[1:], [""] * len(rows[0])]
    )
    assert imported(club, saved.getvalue().encode(), date_order="day-first").duplicates == len(AWKWARD) + 5


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [(b",11.5,", b",,", "every player of a game a score"), (b",11.5,", b",lots,", "Score: 'lots'")],
)
def test_a_damaged_row_is_named(club, old, new, cause):
    with Ledger("new.db") as empty, pytest.raises(Refused, match=cause):
        imported(empty, sheet_of(club).replace(old, new))
    assert not Path("new.db").exists()


def test_a_long_sheet_is_read(ledger):
    """At this length, work that grows with rows times games overflows Polars."""
    rows = (f"g{game},2024-03-01,,p{seat},,{seat},,," for game in range(50_000) for seat in range(2))
    content = "\n".join(["Game ID,Date,Time,Player,Display name,Score,Place,Team,Neutral", *rows])
    assert imported(ledger, content.encode(), dry_run=True).appended == 50_000


def test_the_table_has_only_the_columns_that_say_something(ledger):
    ledger.append([pool(), win("=ana", "bo")])
    assert b"".join(ledger.table_sheet()).decode("utf-8-sig").splitlines() == [
        "Rank,Player,Rating,Games,Last played",
        "1,'=ana,1516,1,2024-03-01",
        "2,bo,1484,1,2024-03-01",
    ]
