"""Tables that are known by their shape. All are made up, and `|` stands for the end of a line."""

import pytest

from ledger import Refused


@pytest.fixture
def sheet(read):
    return lambda text, **options: read(text.replace("|", "\n"), date="2026-03-01", **options)


@pytest.mark.parametrize(
    ("text", "orders"),
    [
        ("1st,2nd,3rd,4th|Ivy,Jon,Kit,Lou|Kit,Ivy,,", ["Ivy > Jon > Kit > Lou", "Kit > Ivy"]),
        ("3rd,2nd,1st|Ivy,Jon,Kit", ["Kit > Jon > Ivy"]),
        ("Race,Winner,Runner-up,Third|Hill,Ivy,Jon,Kit", ["Ivy > Jon > Kit"]),
        ("Track,Ivy Place,Jon Place,Kit Place|Bay,2,DNF,1|Bay,DNR,1,2", ["Kit > Ivy > Jon", "Jon > Kit"]),
        ("Ivy's score,Jon's score,Kit's score|5,9,|4,4,1", ["Jon > Ivy", "Ivy = Jon > Kit"]),
        ("Home,Away,Game 1,Game 2,Game 3|Ivy,Jon,11-2,9-11,9-11", ["Jon > Ivy"]),
        ("Home,Away,Home set 1,Home set 2,Away set 1,Away set 2|Ivy,Jon,4,3,6,6", ["Jon > Ivy"]),
        ("Player A,Player B,Legs A,Legs B|Ivy,Jon,1,3", ["Jon > Ivy"]),
        ("Who won,Who lost|Ivy,Jon", ["Ivy > Jon"]),
        ("gold_1,gold_2,teal_1,teal_2,gold_goals,teal_goals|Ivy,Jon,Kit,Lou,3,5", ["Kit & Lou > Ivy & Jon"]),
        (
            "ID,Owner,Elo,Match,Place|a,Ivy,990,1,2|b,Jon,970,1,1|a,Ivy,980,2,1|b,Jon,985,2,2",
            ["Jon > Ivy", "Ivy > Jon"],
        ),
        ("Home,Away,Result,Time|Ivy,Jon,0-2,19", ["Jon > Ivy"]),
        ("Game,Team,Player,Result|1,x,Ivy,W|1,x,Jon,W|1,x,,W|1,y,Kit,L|1,y,,L", ["Ivy & Jon > Kit"]),
        ("Game,Player,Score|1,Ivy,3|1,Jon,4|1,Total,7", ["Jon > Ivy"]),
        ("Game,Player,Score|Rummy,Ivy,3|Rummy,Jon,4|Rummy,Ivy,9|Rummy,Jon,4", ["Jon > Ivy", "Ivy > Jon"]),
        ("Race,Driver,Time|1,Ivy,+2.5|1,Jon,31:44.7|1,Kit,+1:02.0", ["Jon > Ivy > Kit"]),
        ("P1,P2,P3,Winner|Ivy,Jon,Kit,Jon", ["Jon > Ivy = Kit"]),
        ("Player 1,Player 2,Opponent 1,Opponent 2,Result|Ivy,Jon,Kit,Lou,L", ["Kit & Lou > Ivy & Jon"]),
        ("Winner,Score,Second,Score,Third,Score|Ivy,9,Jon,8,Kit,7", ["Ivy > Jon > Kit"]),
        ("Match,Home score,Away score|Ivy - Jon,0,1", ["Jon > Ivy"]),
        (",Al (1),Al (2)|Al (1),X,0|Al (2),1,X", ["Al (2) > Al (1)"]),
        ("Ivy Score,Jon Score,Kit Score|2,1,0|0,3,1", ["Ivy > Jon > Kit", "Jon > Kit > Ivy"]),
        ("Ivy Score,Jon Score,Kit Score|50,40,0|,33,45", ["Ivy > Jon > Kit", "Kit > Jon"]),
        ("Ivy Score,Jon Score|21,0", ["Ivy > Jon"]),
        (
            "P1,P2,P3,P4,Score 1,Score 2,Score 3,Score 4|Ivy,Jon,Kit,Lou,9,9,6,6|Ivy,Jon,Kit,Lou,9,8,6,6",
            ["Ivy = Jon > Kit = Lou", "Ivy > Jon > Kit = Lou"],
        ),
        (",Ivy,Jon|Ivy,**,01|Jon,10,**", ["Jon > Ivy", "Ivy > Jon"]),
    ],
)
def test_layouts(sheet, text, orders):
    found = sheet(text)
    assert (found.orders, found.problems) == (orders, [])


@pytest.mark.parametrize(
    "text",
    [
        ",Ivy,Jon,Kit|Ivy,X,1,0|Jon,0,X,1|Kit,1,0,X",
        "No,Name,1,2,3,Points|1,Ivy,*,1,0,1|2,Jon,0,*,1,1|3,Kit,1,0,*,1",
        ",Ivy,Jon,Kit|Ivy,,W,L|Jon,,,W|Kit,,,",
        ",Ivy,Jon,Kit,Total|Ivy,,3-1,2-3,1|Jon,1-3,,3-0,1|Kit,3-2,0-3,,1",
        ",Ivy,Jon,Kit|Ivy,,21,15|Jon,18,,21|Kit,21,9,",
    ],
)
def test_cross_tables(sheet, text):
    found = sheet(text)
    assert (found.orders, found.problems) == (["Ivy > Jon", "Kit > Ivy", "Jon > Kit"], [])


@pytest.mark.parametrize(
    "text",
    [
        "Blue,Red,Result|Ivy,Jon,10-4|Kit,Lou,3-10",
        "Blue,Red,Score 1,Score 2|Ivy,Jon,10,4|Kit,Lou,3,10",
        "Blue,Red,Winner|Ivy,Jon,1|Kit,Lou,2",
        "Blue,Red,Winner|Ivy,Jon,B|Kit,Lou,R",
        "Black,White,Score|Ivy,Jon,40-24|Kit,Lou,20-44",
        "Black,White,Result|Ivy,Jon,0-1|Kit,Lou,1-0",
        "Black,White,Result|Ivy,Jon,B+R|Kit,Lou,W+3.5",
        "Red,White,Winner|Ivy,Jon,Red|Kit,Lou,White",
        "Stripes,Solids,Winner|Ivy,Jon,Stripes|Kit,Lou,Solids",
        "Player 1,Player 2,Winner|Ivy,Jon,A|Kit,Lou,B",
        "Player 1,Player 2,Result|Ivy,Jon,1|Kit,Lou,-1",
        "Player 1,Player 2,Result 1,Result 2|Ivy,Jon,W,L|Kit,Lou,L,W",
        "Player,Opponent,Result|Ivy,Jon,W 3-1|Kit,Lou,lost to",
        "Player,Opponent,Colour,Winner|Ivy,Jon,black,black|Kit,Lou,black,white",
        "Team,Opponent,Venue,Result|Ivy,Jon,Away,A|Kit,Lou,Away,H",
    ],
)
def test_a_mark_means_the_side_that_the_table_gives_it(sheet, text):
    found = sheet(text)
    assert (found.orders, found.problems) == (["Ivy > Jon", "Lou > Kit"], [])


@pytest.mark.parametrize(
    "written", ["14 mars 2026", "14. März 2026", "14 de marzo de 2026", "Sat Mar 14 2026 01:00:00 GMT+0100 (CET)"]
)
def test_dates_in_other_words(read, written):
    assert read(f"Date,Winner,Loser\n{written},Ivy,Jon").times == ["2026-03-14"]


def test_a_date_and_a_game_that_are_written_once_for_their_seats(sheet):
    found = sheet("Date,Game,Player,Score|2026-03-07,Rummy,Ivy,5|,,Jon,7|2026-03-14,Go,Ivy,2|,,Kit,1", fill_dates=True)
    assert (found.orders, found.times) == (["Jon > Ivy", "Ivy > Kit"], ["2026-03-07", "2026-03-14"])


def test_a_player_whose_column_holds_remarks_is_not_dropped(sheet):
    found = sheet("Ivy Place,Jon Place,Kit Place|ill,1,2|ill,2,1|1,2,3")
    assert (found.orders, len(found.problems)) == (["Ivy > Jon > Kit"], 2)


def test_the_halves_of_a_cross_table_must_agree(sheet):
    assert sheet(",Ivy,Jon|Ivy,X,1|Jon,1,X").problems == ["r.csv: line 2: 'Ivy' has 1 against 'Jon', who has 1"]


def test_sets_in_columns_are_stored_as_sets_in_one_cell_are(sheet):
    in_columns = sheet("Winner,Loser,Set 1,Set 2,Set 3|Ivy,Jon,6-4,3-6,6-2")
    assert in_columns.events == sheet("Winner,Loser,Score|Ivy,Jon,6-4 3-6 6-2").events
    assert (in_columns.games, in_columns.events[0]["margin"]) == ([("Ivy", 2, "Jon", 1)], 3)


@pytest.mark.parametrize("finishers", ["2..4", "2..", "2-4", "2,3,4"])
def test_a_field_of_several_columns(sheet, finishers):
    assert sheet("x,Ivy,Jon,Kit|x,Kit,Ivy,", columns={"finishers": finishers}).orders == [
        "Ivy > Jon > Kit",
        "Kit > Ivy",
    ]


def test_dates_as_headings(read):
    found = read("Winner,Loser\n14 March 2026\nIvy,Jon\nKit,Jon\n21 March 2026\nJon,Ivy")
    assert found.times == ["2026-03-14", "2026-03-14", "2026-03-21"]


@pytest.mark.parametrize(
    "text", ['{"players": [{"id": 1}], "plays": []}', '{\n "plays": []\n}', '{"plays": [{"a": 1}]}']
)
def test_other_json_is_told_which_shapes_can_be_read(read, text):
    with pytest.raises(Refused, match="JSON can be read in two shapes"):
        read(text, "r.json")


@pytest.mark.parametrize(
    ("text", "orders"),
    [
        ("P1,P2,Winner,Score 1,Score 2|Ivy,Jon,0,2,0|Kit,Lou,1,1,2", ["Ivy > Jon", "Lou > Kit"]),
        ("P1,P2,Winner,Score 1,Score 2|Ivy,Jon,1,2,0|Kit,Lou,0,1,2", ["Ivy > Jon", "Lou > Kit"]),
        (
            "P1,P2,Winner,Score 1,Score 2|Ivy,Jon,0,2,0|Kit,Lou,1,1,2|Ivy,Kit,2,1,1",
            ["Ivy > Jon", "Lou > Kit", "Ivy = Kit"],
        ),
        ("P1,P2,set winner,Score 1,Score 2|Ivy,Jon,1,0,2|Kit,Lou,0,-2,-2", ["Jon > Ivy", "Kit > Lou"]),
        ("Home,Away,Home score,Away score,home_win|Ivy,Jon,3,1,1|Kit,Lou,1,1,0", ["Ivy > Jon", "Kit = Lou"]),
        ("Home,Away,Home score,Away score,Toss winner|Ivy,Jon,3,1,Jon|Kit,Lou,0,1,Kit", ["Ivy > Jon", "Lou > Kit"]),
        ("P1,P2,Score 1,Score 2|Ivy,Jon,1,-1|Kit,Lou,-1,1", ["Ivy > Jon", "Lou > Kit"]),
        ("P1,P2,Score 1,Score 2|Ivy,Jon,2,-4|Kit,Lou,-1,0", ["Ivy > Jon", "Lou > Kit"]),
        ("Game,Player,Rank,Winner|1,Ivy,0,false|1,Jon,0,true|2,Ivy,1,true|2,Jon,0,false", ["Jon > Ivy", "Ivy > Jon"]),
        ("Game,Player,Score,Game winner|1,Ivy,9,Jon|1,Jon,9,Jon", ["Jon > Ivy"]),
        ("Game,Player,Team,Winner|1,Ivy,0,0|1,Jon,1,0|2,Ivy,0,1|2,Jon,1,1", ["Ivy > Jon", "Jon > Ivy"]),
        ("Player 2,Player 1,Score 1,Score 2|Ivy,Jon,3,1", ["Jon > Ivy"]),
        ("Player 2,Player 1,Score,Winner|Ivy,Jon,3-1,Jon", ["Jon > Ivy"]),
        ("Player 2,Player 1,Result|Ivy,Jon,1|Ivy,Jon,2", ["Jon > Ivy", "Ivy > Jon"]),
        ("Winner,Loser,Referee,Note|Ivy,Jon,Kit,close|Kit,Jon,Ivy,", ["Ivy > Jon", "Kit > Jon"]),
    ],
)
def test_what_the_other_columns_settle_is_no_question(sheet, text, orders):
    found = sheet(text)
    assert (found.orders, found.problems) == (orders, [])


def test_one_row_that_an_unused_winner_column_contradicts_is_bad(load):
    rows = ["2026-03-01,Ivy,Jon,2,1,Ivy", "2026-03-02,Kit,Jon,2,1,Jon"]
    with pytest.raises(Refused, match="line 3: Match winner: says that another side won"):
        load(rows, header="Date,P1,P2,Score 1,Score 2,Match winner")


@pytest.mark.parametrize("winners", [("Ivy", "Ivy", "Ivy", "Kit"), ("1", "2", "1", "2")])
def test_the_winner_of_a_match_may_lose_one_of_its_maps(load, winners):
    maps = ["Dust,Ivy,Jon,16,4", "Mill,Jon,Ivy,16,9", "Yard,Ivy,Jon,16,9", "Dust,Jon,Kit,2,16"]
    rows = [f"2026-03-01,{row},{winner}" for row, winner in zip(maps, winners, strict=True)]
    assert load(rows, header="date,map,team_1,team_2,score_1,score_2,match_winner").appended == 4
