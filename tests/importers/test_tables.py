import io
from datetime import UTC, date, datetime, time
from zoneinfo import ZoneInfo

import pandas as pd
import polars as pl
import pytest
import xlsxwriter

from ledger.importers.options import ImportOptions
from projections.errors import Refused

CLEAN = "date,white,black,result\n2024-03-01,Ana,Bo,1-0\n2024-03-15,Bo,Cy,1/2-1/2\n"
GAMES = [("Ana", 1, "Bo", 0), ("Bo", 0.5, "Cy", 0.5)]
TIMES = ["2024-03-01", "2024-03-15"]


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        *(CLEAN.replace(",", separator) for separator in (";", "\t", "|", ", ", " , ", ",\xa0")),
        "sep=;\n" + CLEAN.replace(",", ";"),
        '\ufeff"Club, winter";;\r\n\r\n' + CLEAN.replace(",", ";").replace("\n", "\r\n"),
        CLEAN.replace("date,white,black,result", "DATE, White Player ,Black_Name,Result (1-0)"),
        CLEAN.replace("\n", ",,\n,,,\n \n"),
        CLEAN.replace("Ana", ' "Ana"').replace("1-0", '"1-0" '),
        CLEAN.replace("1-0\n", "1-0\nRound 2\n---,---,---,---\ndate,white,black,result\n") + "Total,,,2\n",
        CLEAN.replace("white,black", "Player 1,Player 2"),
        "date,winner,loser,draw\n2024-03-01,Ana,Bo,no\n2024-03-15,Bo,Cy,yes\n",
        "date,winner,loser,result\n2024-03-01,Ana,Bo,won\n2024-03-15,Bo,Cy,draw\n",
        "date,player a,player b,winner\n2024-03-01,Ana,Bo,A\n2024-03-15,Bo,Cy,tie\n",
        "date,p1,p2,winner\n2024-03-01,Ana,Bo,ana\n2024-03-15,Bo,Cy,Draw\n",
        "date;home;away;home score;away score\n2024-03-01;Ana;Bo;1,0;0\n2024-03-15;Bo;Cy;0,5;½\n",
        "date,home,score,score,away\n2024-03-01,Ana,1,0,Bo\n2024-03-15,Bo,.5,0.50,Cy\n",
        "date,player,opponent,colour,result\n2024-03-01,Bo,Ana,black,L\n2024-03-15,Bo,Cy,white,D\n",
        "game,date,player,score\n1,2024-03-01,Ana,1\n2,2024-03-15,Bo,0.5\n1,,Bo,0\n2,2024-03-15,Cy,0.5\n",
        "game id,date,name,color,result\n1,2024-03-01,Bo,b,loss\n1,,Ana,w,win\n2,2024-03-15,Bo,w,=\n2,,Cy,b,=\n",
    ],
)
def test_a_table_as_people_save_it(read, text):
    found = read(text)
    assert (found.games, found.times, found.problems) == (GAMES, TIMES, [])


@pytest.mark.parametrize(
    ("scores", "results"),
    [
        ((1, 0), ["1-0", "1 – 0", "1:0", "1", "1,0", "W", "White wins", "Ana", "1.0-0.0"]),
        ((0, 1), ["0-1", "0", "Loss", "black", "BO"]),
        ((0.5, 0.5), ["½-½", "½", "1/2", "0,5", "0.5-0.5", "0,5:0,5", "Draw", "=", "X", "draw."]),
        ((2.5, 1.5), ["2½-1½", "2,5 - 1,5"]),
        ((-3, -10), ["-3:-10", "−3 - −10"]),
    ],
)
def test_results(read, scores, results):
    found = read("date;white;black;result\n" + "".join(f"2024-03-01;Ana;Bo;{result}\n" for result in results))
    assert found.games == [("Ana", scores[0], "Bo", scores[1])] * len(results)


def test_a_two_is_the_second_player_unless_it_may_be_points(read):
    table = "date,home,away,result\n2024-03-01,Ana,Bo,2\n2024-03-01,Ana,Bo,{}\n"
    assert read(table.format("X")).games == [("Ana", 0, "Bo", 1), ("Ana", 0.5, "Bo", 0.5)]
    assert "line 2: result: '2' is not a result" in read(table.format("0")).problems[0]


def test_nil_nil_is_a_draw_but_in_chess(read):
    assert read("date,home,away,result\n2024-03-01,Ana,Bo,0-0").games == [("Ana", 0, "Bo", 0)]
    assert read("date,white,black,result\n2024-03-01,Ana,Bo,0-0").skipped == {"forfeit": 1}


def test_rows_with_nothing_to_rate(read):
    rows = ["2999-01-01,Ana,Bo,", "2024-03-01,Ana,Bo,NA", "2024-03-01,Ana,,bye", "2024-03-01,Ana,BYE,1-0"]
    found = read("\n".join(["date,white,black,result", *rows, "2024-03-01,Ana,Bo,+:-", "2024-03-01,?,Bo,1-0"]))
    assert (found.skipped, found.problems) == ({"unfinished": 2, "bye": 2, "forfeit": 1, "unknown player": 1}, [])


def test_each_bad_row_is_named_by_its_line(read):
    text = f"""Results
date,home,away,home_score,away_score,neutral,note
2024-03-01,Ana,Bo,1,0,no,"two
lines"
2024-02-30,Ana,Bo,1,0,no

2024-03-01,Ana,Ana,1,0,no
2024-03-01,Ana,,1,0,no
2024-03-01,Ana,Bo,inf,0,no
2024-03-01,Ana,Bo,1,,no
2024-03-01,Ana,Bo,1,0,maybe
2024-03-01,Lee,Ana,Bo,1,0,no,fine
2999-03-01,Ana,Bo,1,0,no
2024-03-01,#REF!,Bo,1,0,no
2024-03-01,A\x1b[0m,Bo,1,0,no
2024-03-01,{"x" * 201},Bo,1,0,no
2024-03-01,Ana,Bo,"1,234",0,no
"""
    found = read(text)
    causes = {5: "not a date", 7: "against themselves", 8: "names no player", 9: "not a number", 10: "has no score"}
    causes |= {11: "neither yes nor no", 12: "more cells", 13: "future", 14: "error", 15: "control", 16: "longer"}
    causes |= {17: "decimal comma"}
    assert found.lines == [3]
    for problem, (line, cause) in zip(found.problems, causes.items(), strict=True):
        assert problem.startswith(f"r.csv: line {line}: ")
        assert cause in problem


def test_an_open_quote_swallows_no_rows(read):
    with pytest.raises(Refused, match="line 2: a quotation mark"):
        read(CLEAN.replace("result", "result,note").replace("1-0", '1-0,"oh'))


def dated(*dates):
    return "date;white;black;result\n" + "".join(f"{text};Ana;Bo;1-0\n" for text in dates)


@pytest.mark.parametrize(
    ("expected", "spellings"),
    [
        ("2024-03-15", ["2024/3/15", "2024.03.15", "20240315", "15/03/2024", "15.3.24", "15. 3. 2024", "45366"]),
        (
            "2024-03-15",
            ["03/15/2024", "15 March 2024", "Mar 15th, 2024", "15-Mar-24", "Fri, 15 Mar 2024", "2024-Mar-15"],
        ),
        (
            "2024-03-15 18:30:00",
            ["2024-03-15T18:30:00Z", "2024-03-15 18:30", "3/15/2024 6:30 PM", "1710527400", "45366 18:30"],
        ),
        ("2024-03-15 18:30:00", ["2024-03-16T00:00:00+05:30", "2024-03-15 13:30:00 -0500", "1710527400000"]),
        ("2024-03-01", ["2024-03", "March 2024"]),
    ],
)
def test_dates(read, expected, spellings):
    assert read(dated(*spellings)).times == [expected] * len(spellings)
    assert [read(dated(text)).times for text in spellings] == [[expected]] * len(spellings)


def test_the_order_of_day_and_month_is_proved_or_asked_for(read):
    assert read(dated("01/02/2024", "13/02/2024")).times[0] == "2024-02-01"
    assert read(dated("01/02/2024", "02/13/2024")).times[0] == "2024-01-02"
    assert read(dated("01/02/2024"), date_order="month-first").times == ["2024-01-02"]
    for dates in (["01/02/2024"], ["1.2.24", "03.03.2024"], ["13/01/2024", "01/13/2024"]):
        with pytest.raises(Refused, match="--date-order"):
            read(dated(*dates))
    assert "not a date" in read(dated("2024-03-01", "01-02-03")).problems[0]


def test_times_with_no_offset_are_in_the_ledgers_zone(read):
    text = dated("2024-07-01", "2024-01-01 12:00", "2024-01-01T12:00Z", "2024-10-27 02:30")
    expected = ["2024-06-30 22:00:00", "2024-01-01 11:00:00", "2024-01-01 12:00:00", "2024-10-27 00:30:00"]
    assert read(text, zone=ZoneInfo("Europe/Warsaw")).times == expected


def test_a_file_may_have_a_zone_of_its_own(read):
    assert read(dated("2024-07-01 12:00"), timezone="Asia/Tokyo").times == ["2024-07-01 03:00:00"]
    with pytest.raises(Refused, match="--timezone: unknown time zone 'Asia/Tokio'; did you mean 'Asia/Tokyo'"):
        read(CLEAN, timezone="Asia/Tokio")


def with_column(header, cell):
    return f"date,white,black,result,{header}\n2024-03-01,Ana,Bo,1-0,{cell}\n"


def test_what_a_time_column_holds(read):
    assert read(with_column("time", "7:05 pm")).times == ["2024-03-01 19:05:00"]
    assert read(with_column("time", "45:10")).times == ["2024-03-01"]
    assert read(with_column("time", "3+2"), clock_unit="minutes").events[0]["clock"] == {"base": 180, "increment": 2}


@pytest.mark.parametrize(
    ("header", "cell", "options"),
    [
        ("clock", "5+3", {"clock_unit": "minutes"}),
        ("clock", "300+3", {"clock_unit": "seconds"}),
        ("time_control", "300+3", {}),
        ("Time control (min)", "5|3", {}),
        ("clock", "5 min + 3 sec", {}),
        ("base_seconds,increment", "300,3", {}),
    ],
)
def test_clocks(read, header, cell, options):
    assert read(with_column(header, cell), **options).events[0]["clock"] == {"base": 300, "increment": 3}


def test_a_clocks_unit_is_never_guessed(read):
    with pytest.raises(Refused, match=r"(?s)line 2: clock: .*--clock-unit"):
        read(with_column("clock", "300+3"))
    with pytest.raises(Refused, match="--clock-unit"):
        read(with_column("TimeControl", "180+2"))
    assert "clock" not in read(with_column("clock", "300+3"), columns={"clock": ""}).events[0]


def test_a_category_column_may_be_about_something_else(read):
    assert read(with_column("category", "Blitz")).events[0]["category"] == "blitz"
    assert read(with_column("category", "Under 12")).understood["not used"] == "category"


def test_neutral(read):
    assert read(with_column("Neutral", "TRUE")).events[0]["neutral"]
    assert "neutral" not in read(with_column("Neutral", "FALSE")).events[0]
    assert read("date,winner,loser\n2024-03-01,Ana,Bo").events[0]["neutral"]


def test_columns_by_header_and_by_number(read):
    german = CLEAN.replace("date,white,black,result", "Tag,Weiß,Schwarz,Ausgang")
    with pytest.raises(Refused, match=r"(?s)'Tag', 'Weiß'.* not recognised.*--column"):
        read(german)
    assert read(german, columns={"date": "tag", "white": "Weiß", "player2": "Schwarz", "result": "4"}).games == GAMES
    numbers = {"date": "1", "white": "2", "black": "3", "result": "4", "clock": ""}
    for text in (german, CLEAN, CLEAN.partition("\n")[2]):
        found = read(text, columns=numbers)
        assert (found.games, found.problems) == (GAMES, [])
    with pytest.raises(Refused, match="no column 'Schwartz'; did you mean 'Schwarz'"):
        read(german, columns={"black": "Schwartz"})
    with pytest.raises(Refused, match="unknown field 'reslt'; did you mean 'result'"):
        read(german, columns={"reslt": "4"})


def test_more_than_two_players(read):
    wide = (
        "date,player1,score1,player2,score2,player3,score3\n2024-03-01,Ana,300,Bo,280,Cy,410\n2024-03-02,Ana,1,Bo,2,,"
    )
    assert read(wide).games == [("Ana", 300, "Bo", 280, "Cy", 410), ("Ana", 1, "Bo", 2)]
    places = "race,date,name,place\nx,2024-03-01,Ana,2nd\nx,2024-03-01,Bo,1st\nx,2024-03-01,Cy,3"
    assert read(places).orders == ["Bo > Ana > Cy"]


def test_a_bad_seat_takes_its_game_with_it(read):
    found = read("game,date,player,score\n1,2024-03-01,Ana,1\n1,2024-03-01,Bo,2\n1,2024-03-01,Cy,x\n2,2024-03-01,Ana,1")
    assert found.games == []
    assert found.problems == [
        "r.csv: line 4: score: 'x' is not a number",
        "r.csv: line 5: game: no other row has this game",
    ]


def workbook(**sheets):
    book = xlsxwriter.Workbook(buffer := io.BytesIO(), {"default_date_format": "dd/mm/yyyy"})
    for name, rows in sheets.items():
        sheet = book.add_worksheet(name)
        for number, row in enumerate(rows, 2):
            sheet.write_row(number, 1, row)
    book.close()
    return buffer.getvalue()


SHEET = [
    ["Winter league"],
    ["Date", "Time", "White", "Black", "Result"],
    [date(2024, 3, 1), time(18, 30), "Ana", 1007, 0.5],
    ["2024-03-02", None, "Bo", "Cy", "1-0"],
]


def test_excel(read):
    found = read(workbook(Notes=[["hello"]], Empty=[], Games=SHEET), "r.xlsx")
    assert found.games == [("Ana", 0.5, "1007", 0.5), ("Bo", 1, "Cy", 0)]
    assert (found.times, found.lines) == (["2024-03-01 18:30:00", "2024-03-02"], [5, 6])


def test_one_of_several_sheets_must_be_picked(read):
    book = workbook(March=SHEET, April=SHEET[:3])
    with pytest.raises(Refused, match=r"(?s)'March', 'April'.*--sheet"):
        read(book, "r.xlsx")
    assert len(read(book, "r.xlsx", sheets=["april"]).games) == 1


@pytest.mark.parametrize("error", ["#REF!", "#N/A"])
@pytest.mark.parametrize("column", [0, 2, 4])
def test_a_workbooks_error_is_a_bad_cell(read, error, column):
    book = xlsxwriter.Workbook(buffer := io.BytesIO())
    sheet = book.add_worksheet()
    sheet.write_row(0, 0, SHEET[1])
    sheet.write_row(1, 0, SHEET[3])
    sheet.write_formula(1, column, "=X1", None, error)
    book.close()
    found = read(buffer.getvalue(), "r.xlsx")
    assert found.skipped == {}
    assert found.problems[0].startswith(f"r.xlsx: line 2: {SHEET[1][column]}: '{error}'")


RECORDS = [
    '{"model_a": "alder", "model_b": "birch", "winner": "model_a", "tstamp": 1773500000.5, "turns": [{"a": 1}]}',
    '{"tstamp": 1773500100, "model_b": 7, "model_a": "birch", "winner": "tie", "judge": null}',
]


@pytest.mark.parametrize("text", ["\n".join(RECORDS), f"[{', '.join(RECORDS)}]"])
def test_flat_json_records_are_a_table(read, text):
    found = read(text, "r.jsonl")
    assert (found.orders, found.lines) == (["alder > birch", "birch = 7"], [1, 2])
    assert found.times == ["2026-03-14 14:53:20", "2026-03-14 14:55:00"]


@pytest.mark.parametrize("library", [pl, pd])
def test_a_frame_is_read_as_its_file_is(ledger, write, library):
    columns = {"date": [date(2024, 3, 1), date(2024, 3, 15), None], "white": ["Ana", "Bo", "Cy"]}
    frame = library.DataFrame(columns | {"black": ["Bo", "Cy", "Ana"], "result": [1.0, 0.5, None]})
    summary = ledger.import_frame(frame, ImportOptions(pool="p"), name="r.csv")
    assert (summary.appended, summary.skipped) == (2, {"unfinished": 1})
    assert ledger.import_files([write("r.csv", CLEAN)]).duplicates == 2


def test_parquet(read):
    at = datetime(2024, 3, 1, 18, 30, tzinfo=UTC)
    columns = {"id": [7], "played_at": [at], "home": [1.0], "away": ["Bo"], "home_score": [2], "away_score": [0.5]}
    frame = pl.DataFrame(columns | {"neutral": [True], "tags": [["a"]], "raw": [b"\xff"]})
    frame.with_columns(pl.col("played_at").dt.convert_time_zone("Asia/Tokyo")).write_parquet(buffer := io.BytesIO())
    found = read(buffer.getvalue(), "r.parquet")
    assert (found.ids, found.games, found.times) == (["7"], [("1", 2, "Bo", 0.5)], ["2024-03-01 18:30:00"])


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("r.csv", "", "is empty"),
        ("r.csv", None, "cannot be read: No such file"),
        ("r.csv", CLEAN.encode("utf-16"), "--encoding"),
        ("r.csv", CLEAN.encode("utf-16-le"), "--encoding"),
        ("r.csv", "white,black,result\nAna,Bo,1-0", "no date column"),
        ("r.csv", "name,rating\nAna,1500", "--openings"),
        ("r.csv", "date,white,white,black,result\n", "two columns"),
        ("r.csv", "," * 3000, "at most 2000 columns"),
        ("r.xlsx", CLEAN, "cannot be read as a workbook"),
        ("r.parquet", CLEAN, "cannot be read as Parquet"),
        ("r.doc", CLEAN, "--input-format"),
    ],
)
def test_files_that_cannot_be_read(read, name, content, cause):
    with pytest.raises(Refused, match=cause):
        read(content, name)


def test_a_header_alone_is_no_games(read):
    assert read("date,white,black,result\n").games == []


@pytest.mark.parametrize("other", ["950", "3,5"])
def test_a_score_that_may_have_a_thousands_point_is_not_guessed(read, other):
    header = "date;home;away;home score;away score\n"
    assert "thousands separator" in read(f"{header}2024-01-05;Ana;Bo;1.200;{other}").problems[0]
    assert read(f"{header}2024-01-05;Ana;Bo;9.875;9.5").games == [("Ana", 9.875, "Bo", 9.5)]
