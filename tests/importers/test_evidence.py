"""Who won, by all that a row says. The tables are made up, in the shapes of published ones."""

import pytest

from ledger import Refused
from ledger.importers.options import ImportOptions
from ledger.importers.questions import Question
from tests.importers.club import table
from tests.support import ratings


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("Away,Score,Home,Score", "Ashby,80,Brill,101"),
        ("Start (ET),Visitor/Neutral,PTS,Home/Neutral,PTS,,,Notes", "8:00p,Ashby,80,Brill,101,Box Score,OT,"),
        ("Visitor/Neutral,PTS,Home/Neutral,PTS.1", "Ashby,80,Brill,101"),
        ("Away,Score,Score,Home", "Ashby,80,101,Brill"),
        ("Team,Score,Team,Score", "Brill,101,Ashby,80"),
        ("Winner/tie,,Loser/tie,Pts,Pts", "Brill,@,Ashby,101,80"),
        ("Home,Home 1,Home 2,Away,Away 1,Away 2,Home score,Away score", "Brill,50,51,Ashby,40,40,101,80"),
        ("Team,Opponent,Venue,Result,GF,GA", "Ashby,Brill,Away,L,80,101"),
        ("Team,Opponent,Venue,Result,GF,GA", "Brill,Ashby,Mill Road,W,101,80"),
    ],
)
def test_each_score_belongs_to_its_name(read, header, row):
    assert read(table(header, row)).games == [("Brill", 101, "Ashby", 80)]


@pytest.mark.parametrize(
    ("header", "row", "order"),
    [
        ("Player 1,Player 2,Score 1,Score 2,Winner", "Ada,Bex,80,80,Bex", "Bex > Ada"),
        ("Player 1,Player 2,Score 1,Score 2,Winner", "Ada,Bex,68,72,Ada", "Ada > Bex"),
        ("Player 1,Player 2,Score,Winner", "Ada,Bex,6-4 7-6(3),Bex", "Bex > Ada"),
        ("Home,Away,Result,Winner", "Ada,Bex,1-1,Bex", "Bex > Ada"),
        ("Winner,Loser,Winner score,Loser score", "Ada,Bex,2,2", "Ada > Bex"),
        ("Winner/tie,Loser/tie,Pts,Pts", "Ada,Bex,20,20", "Ada = Bex"),
        ("Winner,Loser,Score", "Ada,Bex,6-4 4-6 RET", "Ada > Bex"),
        ("Team 1,Team 2,Result,Winner", "Ada,Bex,normal,Bex", "Bex > Ada"),
        ("Team 1,Team 2,Result,Winner", "Ada,Bex,tie,Bex", "Bex > Ada"),
        ("Team 1,Team 2,Result,Winner", "Ada,Bex,tie,NA", "Ada = Bex"),
        ("Team 1,Team 2,Result", "Ada,Bex,Bex won by 5 wickets", "Bex > Ada"),
        ("Team,Opponent,Result,GF,GA", "Ada,Bex,D,2 (4),2 (3)", "Ada = Bex"),
        ("Player,Opponent,Won", "Ada,Bex,false", "Bex > Ada"),
        ("model_a,model_b,winner", "Ada,Bex,tie (bothbad)", "Ada = Bex"),
        ("model_a,model_b,winner", "Ada,Bex,model_b", "Bex > Ada"),
        ("model_a,model_b,winner_model_a,winner_model_b,winner_tie", "Ada,Bex,0,1,0", "Bex > Ada"),
        ("EVENT,BOUT,OUTCOME", "Night 3: Cas vs. Dov,Ada vs. Bex,L/W", "Bex > Ada"),
        ("R_fighter,B_fighter,Winner", "Ada,Bex,Blue", "Bex > Ada"),
        ("Player 1,Score 1,Player 2,Score 2,Player 3,Score 3,Winner", "Ada,9,Bex,4,Cas,9,Cas", "Cas > Ada > Bex"),
        ("Player 1,Place 1,Player 2,Place 2,Player 3,Place 3", "Ada,2,Bex,3,Cas,1", "Cas > Ada > Bex"),
    ],
)
def test_a_game_in_one_row(read, header, row, order):
    found = read(table(header, row))
    assert (found.orders, found.problems) == ([order], [])


@pytest.mark.parametrize(
    ("header", "rows", "order"),
    [
        ("Score,Place", ["68,1", "72,2", "90,3"], "Ada > Bex > Cas"),
        ("Score,Place", ["80,1", "80,2", "60,3"], "Ada > Bex > Cas"),
        ("Position,Points", ["1,10", "2,6", "3,0", "4,0"], "Ada > Bex > Cas > Dov"),
        ("Pos,Time", ["DNF,", "2,1:31:02.5", "1,1:30:59", "DSQ,"], "Cas > Bex > Ada = Dov"),
        ("Place", ["T2", "1", "=2", "Ret"], "Bex > Ada = Cas > Dov"),
        ("Place,Score", ["1,5", ",2", ",3"], "Ada > Cas > Bex"),
        ("Time", ["21:04", "19:58", "DNF", "1:02:00"], "Bex > Ada > Dov > Cas"),
        ("Result", ["2nd", "1st", "3rd"], "Bex > Ada > Cas"),
        ("Score,Result", ["68,Win", "72,Loss", "70,Loss"], "Ada > Cas > Bex"),
        ("Score,Winner", ["9,", "9,x", "4,"], "Bex > Ada > Cas"),
        ("Winner", ["Bex", "Bex", "Bex"], "Bex > Ada = Cas"),
        ("Score,Position", ["3,Guard", "9,Centre"], "Bex > Ada"),
        ("Team,Place", ["x,1", "y,2", "x,3", "z,4"], "Ada > Bex > Cas > Dov"),
    ],
)
def test_a_row_for_each_seat(read, header, rows, order):
    found = read(seats(header, *rows))
    assert (found.orders, found.problems) == ([order], [])


def seats(header, *rows):
    named = zip(("Ada", "Bex", "Cas", "Dov"), rows, strict=False)
    return table(f"Game,Player,{header}", *(f"g1,{name},{row}" for name, row in named))


def test_scores_that_fit_the_places_are_kept_and_others_are_counted(read):
    assert read(seats("Score,Place", "90,1", "72,2")).games == [("Ada", 90, "Bex", 72)]
    assert read(seats("Score,Place", "80,1", "80,2")).notes == {}
    assert read(seats("Score,Place", "68,1", "72,2")).notes == {
        "Decided by the places, though the scores say otherwise": 1
    }


def test_where_only_some_scores_run_the_other_way_those_rows_are_bad(read):
    sound = ["A,B,3,0,A"] * 8
    found = read(table("P1,P2,Score 1,Score 2,Winner", "A,B,3,1,A", "A,B,3,1,B", "A,B,0,2,B", "A,B,2,1,draw", *sound))
    assert found.lines == [2, 4, *range(6, 14)]
    assert found.problems[0].startswith("r.csv: line 3: Winner: says the opposite of the scores")
    assert "line 5: Winner: the scores differ" in found.problems[1]
    rows = ["1,A,9,Win", "1,B,2,Loss", "2,A,1,Win", "2,B,2,Loss", "3,A,1,Loss", "3,B,2,Win"]
    assert "line 4: Result: says the opposite" in read(table("Game,Player,Score,Result", *rows)).problems[0]
    assert "disagrees with Result" in read(table("White,Black,Result,Winner", "A,B,1-0,B")).problems[0]


def test_level_scores_need_a_winner_who_played(read):
    assert "'Bxe' is not a result" in read(table("P1,P2,Score 1,Score 2,Winner", "Ada,Bex,1,1,Bxe")).problems[0]


def test_a_number_beside_level_scores_makes_no_winner_by_mistake(read):
    header = "Home,Away,Home score,Away score,Result"
    assert read(table(header, "A,B,14,17,-3", "A,B,20,20,0")).orders == ["B > A", "A = B"]
    assert read(table(header, "A,B,3,0,2", "A,B,1,1,1", "A,B,0,1,0")).orders == ["A > B", "A = B", "B > A"]
    assert "a loss or a draw" in read(table(header, "A,B,3,0,1", "A,B,1,1,0")).problems[0]


def test_low_wins(read):
    assert read(seats("Score", "72", "68", "DNF", "72"), low_wins=True).orders == ["Bex > Ada = Dov > Cas"]
    assert read(table("P1,P2,Result", "A,B,72-68", "A,B,W", "A,B,70-70"), low_wins=True).orders == [
        "B > A",
        "A > B",
        "A = B",
    ]


def test_sets(read):
    found = read(table("P1,P2,Result", 'Ana,Bo,"11-9, 8-11, 11-7"', "Ana,Bo,7-6(4) 2-6 [8-10]"))
    assert found.games == [("Ana", 2, "Bo", 1), ("Ana", 1, "Bo", 2)]


def test_a_game_that_was_called_off_is_unfinished(read):
    assert read(table("Team 1,Team 2,Result,Winner", "A,B,no result,", "A,B,NC/NC,")).skipped == {"unfinished": 2}


@pytest.mark.parametrize(
    ("text", "orders"),
    [
        (seats("Result", "1", "2", "3"), ["Ada > Bex > Cas", "Cas > Bex > Ada"]),
        (seats("Place", "1", "0", "2"), ["Bex > Ada > Cas", "Ada > Cas > Bex"]),
        (seats("Rank,Score", "14,1", "90,3"), ["Ada > Bex", "Bex > Ada"]),
        (table("Away,Home,Score", "A,B,80-101"), ["B > A", "A > B"]),
        (table("Away,Home,Score 1,Score 2", "A,B,80,101"), ["B > A", "A > B"]),
        (table("Winner,Loser,Loser", "A,B,C"), ["A > B", "A > C"]),
        (table("P1,P2,P3,P4,Score 1,Score 2", "A,B,C,D,10,8"), ["A & B > C & D", "A & C > B & D"]),
        (table("Winner,Loser", "A & B,C & D", "E,F", "F,E"), ["A & B > C & D", "A & B > C & D"]),
    ],
)
def test_each_answer_settles_its_question(read, text, orders):
    with pytest.raises(Question) as asked:
        read(text)
    assert [read(text, answer=answer).orders[0] for answer in asked.value.answers] == orders
    assert all(next(answer.arguments()) in str(asked.value) for answer in asked.value.answers)


def test_the_name_of_what_was_played_is_no_id(read):
    plays = ["14,Ada,10", "14,Bex,7", "14,Cas,5", "21,Ada,4", "21,Bex,10"]
    found = read("\n".join(["Game,Date,Player,Score", *(f"Harbour,2026-03-{play}" for play in plays)]))
    assert (found.orders, found.ids) == (["Ada > Bex > Cas", "Bex > Ada"], [None, None])


@pytest.mark.parametrize(
    "rounds",
    [
        ["Q1", "Q2", "R128", "R64", "R32", "R16", "QF", "SF", "BR", "F"],
        ["RR", "Round of 16", "Quarterfinals", "Semi-final", "The Final"],
        ["R2", "R15", "R16", "R17"],
        ["Matchweek 9", "Matchweek 10"],
    ],
)
def test_rounds_are_rated_in_the_order_of_play(read, rounds):
    for listed in (rounds, rounds[::-1]):
        found = read(table("Winner,Loser,Round", *(f"Ada,{name},{name}" for name in listed)))
        assert [players[1] for players in found.frame.sort("round")["players"]] == rounds


def test_the_length_of_a_game_is_no_clock_and_no_time_of_day(read):
    tennis = table("winner_name,loser_name,minutes", "Ada,Bex,94")
    found = read(tennis, uses_clocks=False)
    assert ("clock" not in found.events[0], found.understood["not used"]) == (True, "minutes")
    with pytest.raises(Question, match="minutes: what does this column hold"):
        read(tennis)
    assert read(table("Bout,Outcome,Time", "A vs. B,W/L,4:48", "C vs. D,W/L,5:00")).times == ["2026-03-14"] * 2


@pytest.mark.parametrize("clock", ["10+5", "as long as it takes"])
def test_a_clock_that_cannot_be_read_matters_only_to_a_pool_that_uses_clocks(read, clock):
    found = read(table("White,Black,Result,Clock", f"A,B,1-0,{clock}"), uses_clocks=False)
    assert (found.orders, list(found.notes.values())) == (["A > B"], [1])


BOTH_SIDES = [
    "Date,Venue,Result,GF,GA,Opponent,Team",
    "2026-03-14,Home,W,2,0,Brill,Ashby",
    "2026-03-21,Away,D,1,1,Corve,Ashby",
    "2026-03-14,Away,L,0,2,Ashby,Brill",
    "2026-03-28,Home,W,3,1,Corve,Brill",
    "2026-03-21,Home,D,1,1,Ashby,Corve",
    "2026-03-28,Away,L,1,3,Brill,Corve",
]


def test_games_that_are_listed_from_both_sides_count_once(read):
    games = [("Ashby", 2, "Brill", 0), ("Corve", 1, "Ashby", 1), ("Brill", 3, "Corve", 1)]
    found = read("\n".join(BOTH_SIDES))
    assert (found.games, found.skipped) == (games, {"listed from both sides": 3})
    with pytest.raises(Question, match="'Corve Utd' and 'Corve'"):
        read("\n".join(BOTH_SIDES).replace(",Corve,", ",Corve Utd,"))
    with pytest.raises(Question, match="line 5: 4 of the 5 rows") as asked:
        read(partly := "\n".join(BOTH_SIDES[:-1]))
    once, twice = (read(partly, answer=answer).games for answer in asked.value.answers)
    assert (once, len(twice)) == (games, 5)


def test_two_sides_that_mirror_each_other_in_every_row_are_a_question(read):
    text = table("P1,P2,Result", "A,B,W", "B,A,L", "C,A,W", "A,C,L")
    with pytest.raises(Question, match="every game seems to be listed from both sides") as asked:
        read(text)
    assert [len(read(text, answer=answer).games) for answer in asked.value.answers] == [2, 4]
    assert len(read(text.replace("A,C,L", "A,C,W")).games) == 4


def test_a_joined_name_that_meets_no_other_in_its_games_is_one_name(read):
    found = read(table("Game,Team,Score", "1,Salt & Pepper,4", "1,Owls,3", "2,Salt & Pepper,1", "2,Owls,2"))
    assert found.games[0] == ("Salt & Pepper", 4, "Owls", 3)


def test_marks_and_scores_are_no_names(read):
    header = "match_id,team_name,opponent_name,home_team,away_team,goals_for,goals_against,result"
    found = read(table(header, "m1,Ashby,Brill,0,1,2,0,win", "m1,Brill,Ashby,1,0,0,2,lose"))
    assert found.games == [("Brill", 0, "Ashby", 2)]
    for rows in (["A,B,1,0,win", "B,A,0,1,win"], ["A,B,2,2,draw", "B,A,3,1,win"]):
        with pytest.raises(Refused, match="not names; say where the names are with --column player1="):
            read(table("Us,Them,Home,Away,Result", *rows), skip_invalid=True)


def test_a_column_that_is_of_no_use_is_listed_or_if_named_refused(read):
    text = table("White,Black,Result,Rank", "A,B,1-0,4")
    assert read(text).understood["not used"] == "Rank"
    with pytest.raises(Refused, match="Rank: cannot be used as place"):
        read(text, columns={"place": "Rank"})


def test_a_score_of_no_player_is_refused(read):
    with pytest.raises(Refused, match="Score 3: is the score of no player"):
        read(table("Player 1,Player 2,Score 1,Score 2,Score 3", "A,B,11,9,11"))


def test_a_game_that_places_decide_is_rated_so_and_known_again(ledger, load):
    rows, header = ["2026-03-14,Ada,Bex,80,80,Bex"], "Date,P1,P2,Score 1,Score 2,Winner"
    load(rows, header=header)
    assert ratings(ledger) == {"Bex": 1516, "Ada": 1484}
    assert load(rows, header=header).duplicates == 1


def test_the_summary_gives_a_game_in_words(ledger, write):
    def example(text):
        return ledger.import_files([write("r.csv", text)], ImportOptions(pool="p", dry_run=True)).files[0].example

    assert example(table("Away,Score,Home,Score", "Ashby,80,Brill,101")) == (
        "Brill beat Ashby 101-80, at home, 14 March 2026"
    )
    assert example(table("White,Black,Result", "A,B,=", "A,B,0-1")) == "B beat A, as Black, 14 March 2026"
    assert example(seats("Place", "2", "1", "3")) == "Bex won, ahead of Ada and Cas, 14 March 2026"


@pytest.mark.parametrize(("yes", "no"), [("1,0", "0,0"), ("1.00E+00", "0.00E+00"), ("１", "０")])
def test_home_and_away_flags_are_no_names_however_their_digits_are_written(read, yes, no):
    rows = [f"2024-01-01;Ana;Bo;{yes};{no};W", f"2024-01-02;Ana;Cy;{no};{yes};L"]
    found = read("\n".join(["date;team;opponent;home;away;result", *rows]))
    assert found.games == [("Ana", 1, "Bo", 0), ("Cy", 1, "Ana", 0)]


def test_a_home_flag_that_cannot_be_read_makes_its_row_bad_and_not_neutral(read):
    rows = ["2024-01-01,Ana,Bo,1,0,W", "2024-01-02,Ana,Cy,#REF!,0,L", "2024-01-03,Ana,Di,0,1,L"]
    found = read("\n".join(["date,team,opponent,home,away,result", *rows]))
    assert found.problems == ["r.csv: line 3: home: '#REF!' is neither yes nor no"]


@pytest.mark.parametrize(
    ("text", "given", "orders"),
    [
        ("P1,P2,Winner|Ana,Dee,D|Bo,Ana,B|Bo,Ana,draw", {}, "Dee > Ana; Bo > Ana; Bo = Ana"),
        ("White,Black,Winner|Ana Lee,Bo Ray,BR|Ana Lee,Cy,A.L.", {}, "Bo Ray > Ana Lee; Ana Lee > Cy"),
        ("Player A,Player B,Winner|Bo,Ana,B|Cy,Di,A", {}, "Ana > Bo; Cy > Di"),
        ("Player A,Player B,Score A,Score B,Winner|Bo,Ana,3,1,B", {}, "Bo > Ana"),
        ("Player A,Player B,Score A,Score B,Winner|Bo,Ana,1,3,B", {}, "Ana > Bo"),
        ("Away,Home,Away score,Home score,Winner|Ana,Bo,3,1,1|Cy,Di,0,2,2", {}, "Ana > Bo; Di > Cy"),
        ("Away,Home,Score,Winner|Ana,Bo,3-1,1|Cy,Di,0-2,2", {"score_order": "away-first"}, "Ana > Bo; Di > Cy"),
        ("Race,Name,Result,Points|1,Ana,12:51,8|1,Bo,11:58,10|1,Cy,DNF,0", {}, "Bo > Ana > Cy"),
        ("Game,Name,Result|1,Ana,754|1,Bo,700", {}, "Ana > Bo"),
        ("Date,Home,Away,Score|,Ana,Bo,0-0|2199-01-01,Cy,Ana,0-0", {}, "Ana = Bo"),
        ("Home,Away,Score|Ana,Bo,2-1|Bo,Cy,3-0|Bo,Ana,4-1|Cy,Ana,0-0", {}, "Ana > Bo; Bo > Cy; Bo > Ana; Cy = Ana"),
        ("P1,P2,Score,Result|Ana,Bo,11-4,W|Cy,Ana,0-0,draw", {}, "Ana > Bo; Cy = Ana"),
        ("Winner,Loser|Alex (1),Alex (2)", {}, "Alex (1) > Alex (2)"),
        ("P1,P2,Winner|Ana (1510),Bo,Ana|Bo,Ana (1520),Ana (1520)", {"seeds": "drop"}, "Ana > Bo; Ana > Bo"),
        ("Team,Opponent,Venue,Result|Ana,Bo,Away,W 2-1", {}, "Ana > Bo"),
        ("Race,Name,Position,Score|1,Ana,12,90|1,Bo,40,70", {}, "Ana > Bo"),
    ],
)
def test_a_table_that_can_mean_only_one_thing_raises_no_question(read, text, given, orders):
    found = read(text.replace("|", "\n"), date="2026-03-01", **given)
    assert ("; ".join(found.orders), found.problems) == (orders, [])


def test_a_letter_that_could_be_an_initial_or_a_draw_makes_its_row_bad(load):
    with pytest.raises(Refused, match="line 2: Winner: 'D' could mean two things"):
        load(["Ana,Dee,D", "Ana,Bo,D", "Ana,Bo,B"], header="P1,P2,Winner", date="2026-03-01")


@pytest.mark.parametrize(
    ("header", "cells"),
    [
        ("Prize won", ["1", "1", "0", "0"]),
        ("Cup winner", ["no"] * 4),
        ("Winning colour", ["red", "red", "blue", "blue"]),
        ("Man of the match", ["Cy", "Ana", "Di", "Bo"]),
        ("Notes", ["default rules", "", "", ""]),
        ("Wins 1,Wins 2", ["5,2", "5,2", "1,4", "1,4"]),
    ],
)
def test_a_column_about_something_else_raises_no_question(read, header, cells):
    games = ["Ana,Bo,3,1", "Cy,Di,0,2", "Ana,Cy,2,1", "Di,Ana,1,3"]
    rows = [f"{game},{cell}" for game, cell in zip(games, cells, strict=True)] * 2
    found = read("\n".join([f"P1,P2,Score 1,Score 2,{header}", *rows]), date="2026-03-01")
    assert found.orders == ["Ana > Bo", "Di > Cy", "Ana > Cy", "Ana > Di"] * 2
