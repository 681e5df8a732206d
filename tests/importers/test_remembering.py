"""Next week's file needs no answers."""

import pytest

from ledger import Refused
from ledger.importers.options import ImportOptions
from ledger.importers.questions import Question
from tests.importers.test_tables import SHEET, workbook


@pytest.fixture
def send(ledger, write):
    def send(name, text, **options):
        content = text.replace("|", "\n") if isinstance(text, str) else text
        return ledger.import_files([write(name, content)], ImportOptions(pool="p", **options))

    return send


@pytest.mark.parametrize(
    ("first", "options", "second", "example"),
    [
        (
            "Tag,Eins,Zwei|14/03/2026,Ivy,Jon",
            {"columns": {"date": "Tag", "winner": "Zwei", "loser": "Eins"}},
            "Zwei,Eins,Tag|Kit,Lou,01/04/2026",
            "Kit beat Lou, 1 April 2026",
        ),
        (
            "2026-03-14,Ivy,Jon,Kit",
            {"columns": {"date": "1", "finishers": "2..4"}},
            "2026-03-21,Lou,Kit,Jon,Ivy",
            "Lou won, ahead of Kit, Jon and Ivy, 21 March 2026",
        ),
        (
            "Date,Ivy,Jon|2026-03-14,70,72",
            {"columns": {"each_score": "Ivy,Jon"}, "low_wins": True},
            "Date,Jon,Kit|2026-03-21,75,71",
            "Kit beat Jon, 21 March 2026",
        ),
        (
            "Date,P1,P2,Winner|2026-03-14,Ivy,Jon,0|,Ivy,Jon,1",
            {"flag_means": "second", "fill_dates": True},
            "Date,P1,P2,Winner|2026-03-21,Kit,Lou,1|,Kit,Jon,1",
            "Lou beat Kit, 21 March 2026",
        ),
    ],
)
@pytest.mark.parametrize("name", ["spring.csv", "other.csv"])
def test_a_table_like_an_earlier_one_is_read_in_the_same_way(ledger, send, first, options, second, example, name):
    send("spring.csv", first, **options)
    summary = send(name, second)
    assert summary.files[0].example == example
    assert any("--forget-reading" in remark for remark in summary.remarks())
    assert ledger.audit().ok


def test_a_reading_goes_when_it_is_forgotten_or_its_import_is_taken_back(ledger, send):
    columns = {"date": "Tag", "winner": "Zwei", "loser": "Eins"}
    batch = send("a.csv", "Tag,Eins,Zwei|2026-03-14,Ivy,Jon", columns=columns).position
    with pytest.raises(Question, match="not recognised"):
        send("a.csv", "Tag,Eins,Zwei|2026-03-21,Ivy,Jon", forget_reading=True)
    assert send("a.csv", "Date,Winner,Loser|2026-03-21,Kit,Jon").files[0].example.startswith("Kit beat Jon")
    ledger.void(batch=batch)
    with pytest.raises(Question, match="not recognised"):
        send("a.csv", "Tag,Eins,Zwei|2026-03-28,Ivy,Jon")


def test_the_order_of_dates_holds_for_one_series_of_files_unless_a_file_proves_the_other(send):
    send("week 1.csv", "Date,Winner,Loser|01/02/2026,Ivy,Jon", date_order="day-first")
    assert send("week 2.csv", "Date,Winner,Loser|08/02/2026,Kit,Jon").files[0].first.month == 2
    with pytest.raises(Question, match="day-first or month-first"):
        send("visitors.csv", "Date,Winner,Loser|03/04/2026,Ivy,Lou")
    assert send("week 3.csv", "Date,Winner,Loser|03/04/2026,Lou,Jon|03/14/2026,Lou,Kit").files[0].first.month == 3


def test_the_encoding_and_the_sheet_are_remembered(send):
    send("march.csv", "Date,Winner,Loser\n2026-03-14,Zoë,Jon".encode("cp1252"), encoding="cp1252")
    april = "Date,Winner,Loser\n2026-04-14,René,Jon".encode("cp1252")
    with pytest.raises(Refused, match="--encoding"):
        send("visitors.csv", april)
    assert send("april.csv", april).files[0].example.startswith("René beat Jon")
    send("club.xlsx", workbook(Now=SHEET[:3], Old=SHEET), sheets=["Now"])
    assert send("club.xlsx", workbook(Now=SHEET, Old=SHEET)).appended == 1


def test_ids_stay_in_use_and_give_display_names(ledger, send):
    header = "Date,Winner,Winner id,Loser,Loser id"
    send("a.csv", f"{header}|2026-03-14,Sam,7,Jon,8|2026-03-15,Jon,8,Sam,9", player_ids="use")
    assert send("b.csv", f"{header}|2026-03-21,Kit,10,Sam,9").files[0].example == "Kit beat Sam, 21 March 2026"
    board = {row.player: row.player.name for row in ledger.leaderboard(all=True).rows}
    assert board == {"7": "Sam", "8": "Jon", "9": "Sam", "10": "Kit"}


def test_the_log_keeps_no_header(ledger, send):
    send("a.csv", "Date,Ivy,Jon,Kit|2026-03-14,1,2,5", columns={"each_place": "Ivy,Jon", "unused": "Kit"})
    (event,) = (line for line in ledger.export() if b'"topic":"import"' in line)
    assert not any(name in event for name in (b"Ivy", b"Jon", b"Kit"))


def test_a_file_that_turns_to_ids_is_not_counted_twice(ledger, send):
    first = "Date,Winner,Winner id,Loser,Loser id|2026-03-14,Sam,7,Jon,8"
    send("a.csv", first)
    with pytest.raises(Question, match=r"it looks like a\.csv"):
        send("a.csv", f"{first}|2026-03-15,Jon,8,Sam,9", player_ids="use")
    other = send("b.csv", first.replace("03-14,Sam,7", "03-21,Kit,10"), player_ids="use")
    assert other.look_alikes == [("8", "Jon")]
