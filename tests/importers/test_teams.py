import pytest

from ledger import Refused
from ledger.importers.options import ImportOptions
from ledger.importers.questions import Question
from tests.importers.club import counts, table


@pytest.mark.parametrize(
    "lines",
    [
        *(["Winner,Loser", f"Ana{joint}Bo,Cy{joint}Di"] for joint in (" & ", "/", " / ", "+", " and ")),
        ["Team 1,Team 2,Winner", "Cy & Di,Ana & Bo,Bo & Ana"],
        ["winner1_id,winner1_name,winner2_id,winner2_name,loser1_name,loser2_name", "1,Ana,2,Bo,Cy,Di"],
        ["w_player1,w_p1_age,w_player2,l_player1,l_player2", "Ana,30,Bo,Cy,Di"],
        ["Winner,Winner partner,Loser,Loser partner", "Ana,Bo,Cy,Di"],
        ["Winner,Winner 2,Loser,Loser 2", "Ana,Bo,Cy,Di"],
        ["red1,red2,red3,blue1,blue2,blue3,winner", "Cy,Di,,Ana,Bo,,blue"],
        ["red_attack,red_defense,blue_attack,blue_defense,red_score,blue_score", "Ana,Bo,Cy,Di,10,6"],
        ["Player 1,Partner 1,Player 2,Partner 2,Score 1,Score 2", "Ana,Bo,Cy,Di,10,6"],
        ["Player 1a,Player 1b,Player 2a,Player 2b,Score", "Ana,Bo,Cy,Di,10-6"],
        ["Team A Player 1,Team A Player 2,Team B Player 1,Team B Player 2,Winner", "Cy,Di,Ana,Bo,Team B"],
        ["Player,Partner,Opponent 1,Opponent 2,Result", "Cy,Di,Ana,Bo,L"],
        ["Game,Team,Player,Score", "1,red,Ana,10", "1,blue,Cy,6", "1,RED,Bo,10", "1,blue,Di,6"],
        ["Game,Side,Player,Score,Result", "1,red,Ana,7,W", "1,red,Bo,1,W", "1,blue,Cy,9,L", "1,blue,Di,2,L"],
        ["Game,Team,Player,Winner", "1,red,Ana,red", "1,red,Bo,red", "1,blue,Cy,red", "1,blue,Di,red"],
        ["Game,Team,Player,Score", "1,red,Ana,10", "1,red,Bo,", "1,blue,Cy,6", "1,blue,Di,"],
        ["Game,Player,Place", "1,Cy & Di,2", "1,Ana & Bo,1"],
    ],
)
def test_doubles_in_their_usual_shapes(read, lines):
    found = read(table(*lines))
    assert (found.orders, found.problems) == (["Ana & Bo > Cy & Di"], [])
    assert found.frame["teams"].to_list() == [list("1122")]


def test_singles_and_teams_of_any_size_share_a_file(read):
    found = read(table("Winner,Loser", "Ana & Bo,Cy & Di", "Ana,Cy", '"Ana, Bo and Ed",Cy'))
    assert found.frame["teams"].to_list() == [list("1122"), None, list("1112")]
    assert found.frame["scores"].to_list() == [[1, 1, 0, 0], [1, 0], [1, 1, 1, 0]]


@pytest.mark.parametrize(
    "rows",
    [
        ["Trinidad and Tobago,Bosnia & Herzegovina"],
        ["Brighton & Hove,Ashby", "Bodø/Glimt,Brill", "Texas A&M,Alabama A&M"],
    ],
)
def test_a_name_that_only_looks_like_a_pair_stays_whole(read, rows):
    assert [f"{game[0]},{game[2]}" for game in read(table("Winner,Loser", *rows)).games] == rows


@pytest.mark.parametrize("rows", [["Ana & Bo,Cy", "Ana,Cy"], ["acme/alder-7b,acme/birch-13b"]])
def test_where_a_name_could_be_either_it_is_a_question(read, rows):
    with pytest.raises(Question, match=r"(?s)line 2: is .* a team, or one name.*--joined-names whole"):
        read(table("Winner,Loser", *rows))


def test_fixed_pairs_are_one_player_when_both_columns_are_named(read):
    found = read(table("Won,Lost", "Ana / Bo,Cy / Di"), columns={"winner": "Won", "loser": "Lost"})
    assert (found.games, list(found.notes.values())) == ([("Ana / Bo", 1, "Cy / Di", 0)], [1])


def test_no_partner_is_dropped_in_silence(read):
    with pytest.raises(Refused, match="Their partner: seems to name partners"):
        read(table("Winner,Loser,Their partner", "Ana,Cy,Di"))
    with pytest.raises(Refused, match="Partner: seems to name partners"):
        read(table("Winner,Loser,Partner", "Ana,Cy,Di"))
    with pytest.raises(Refused, match="Their partner: seems to name partners"):
        read(table("Winner,Winner partner,Loser,Their partner", "Ana,Bo,Cy,Di"))


def test_bad_teams(read):
    assert "'Ana' sits twice" in read(table("Winner,Loser", "Ana & Bo,Cy & Ana")).problems[0]
    rows = ["1,x,Ana,3", "1,x,Bo,3", "1,y,Cy,1", "1,y,Di,1", "2,x,Ana,3", "2,x,Bo,2", "2,y,Cy,1", "2,y,Di,1"]
    assert read(table("Game,Team,Player,Score", *rows)).problems == [
        "r.csv: line 6: Team: teammates have different scores or places"
    ]
    with pytest.raises(Question, match="--column team="):
        read(table("Game,Team,Player,Score", "1,x,Ana,3", "1,x,Bo,2", "1,y,Cy,1", "1,y,Di,0"))


def test_teams_and_places_are_stored_and_known_again(ledger, write):
    rows = ["1,x,Ana,2", "1,x,Bo,2", "1,y,Cy,1", "1,y,Di,1", "1,z,Ed,2", "2,,Ana,DNF", "2,,Cy,1"]
    files = [write("r.csv", table("Game,Team,Player,Place", *rows))]
    summary = ledger.import_files(files, ImportOptions(pool="p"))
    seats = [(seat["id"], seat["team"], seat["place"]) for seat in summary.files[0].sample[0]["players"]]
    assert seats == [("Ana", "1", 2), ("Bo", "1", 2), ("Cy", "2", 1), ("Di", "2", 1), ("Ed", "3", 2)]
    assert (counts(summary), counts(ledger.import_files(files))) == ((2, 0), (0, 2))
    with pytest.raises(Refused, match="line 2: csr rates no teams"):
        ledger.import_files(files, ImportOptions(pool="chess", system="csr"))


def test_weights_and_shares(read):
    rows = ["1,x,Ana,3,,2", "1,x,Bo,3,50%,2", "1,y,Cy,1,,2"]
    (event,) = read(table("Game,Team,Player,Score,Share,Weight", *rows)).events
    assert event["weight"] == 2
    assert [(seat["team"], seat["share"]) for seat in event["players"]] == [("1", 1), ("1", 0.5), ("2", 1)]
    assert read(table("Winner,Loser,Weight", "A,B,155")).understood["not used"] == "Weight"
    assert "at most 10" in read(table("Winner,Loser,Weight", "A,B,1", "A,B,2", "A,B,20")).problems[0]
