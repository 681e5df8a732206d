"""`add_game`, `edit_game` and the command `add`."""

import os
import pty
import subprocess
import sys

import pytest

from ledger.writes.typed_games import NeedsCategory, NewPlayers
from projections.errors import Refused, SharedName
from tests.support import pool, ratings, run, run_json, win


@pytest.fixture
def club(ledger):
    ledger.append(pool())
    return ledger


def last_game(ledger):
    return ledger.log(types=["game"], latest=True, limit=1).rows[0]


@pytest.mark.parametrize(
    ("score", "draw", "points"),
    [
        ("11-7", False, [11, 7]),
        (" 11 – 7 ", False, [11, 7]),
        ("3:0", False, [3, 0]),
        ("2½-1½", False, [2.5, 1.5]),
        ("½-½", True, [0.5, 0.5]),
        ("9-11, 11-8 11-7", False, [2, 1]),
    ],
)
def test_a_score_is_read_as_people_write_it(club, score, draw, points):
    club.add_game("Ana", "Bo", score=score, draw=draw)
    assert [seat["score"] for seat in last_game(club)["players"]] == points


@pytest.mark.parametrize(
    ("sides", "options", "cause"),
    [
        (("Ana", "Bo"), {"score": "7-11"}, "says that the loser won"),
        (("Ana", "Bo"), {"score": "6-4 2-6 1-6"}, "says that the loser won"),
        (("Ana", "Bo"), {"score": "2-2"}, "has no winner"),
        (("Ana", "Bo"), {"score": "2-1", "draw": True}, "is not a draw"),
        (("Ana", "Bo"), {"score": "11-7-3"}, "is not a score"),
        (("Ana", "Bo"), {"score": "Cy"}, "is not a score"),
        (("Ana", "ana "), {}, "against themselves"),
        (("Ana", []), {}, "two sides"),
        (("Ana", "Bo"), {"first": "Cy"}, "not in this game"),
        (("Ana", "Bo"), {"at": "2999-01-01"}, "has not begun"),
    ],
)
def test_what_contradicts_itself_is_refused_before_any_question(club, sides, options, cause):
    with pytest.raises(Refused, match=cause):
        club.add_game(*sides, new_players=False, **options)
    assert club.player_names() == []


def test_only_a_lone_ampersand_makes_a_team_and_not_in_a_known_name(club):
    club.append(win("Brighton & Hove", "Texas A&M"))
    club.add_game("Trinidad and Tobago", "Brighton & Hove")
    club.add_game("Ana & Bo", "Texas A&M & Di")
    assert club.player_names() == ["Brighton & Hove", "Texas A&M", "Trinidad and Tobago", "Ana", "Bo", "Di"]
    assert [seat["team"] for seat in last_game(club)["players"]] == ["1", "1", "2", "2"]


def test_an_order_of_finish(club):
    club.add_game("Ana", "Bo", "Cy")
    assert ratings(club) == {"Ana": 1516, "Bo": 1500, "Cy": 1484}


def test_a_known_name_is_found_in_any_case_and_a_new_one_can_be_asked_about(club):
    club.append([win("José", "Bo"), win("bo", "José")])
    with pytest.raises(NewPlayers) as question:
        club.add_game("jose ", " Cy  Young", new_players=False)
    assert question.value.names == ["Cy Young"]
    assert [row.player for row in club.add_game("jose ", "Bo ", new_players=False).changes] == ["José", "Bo"]
    with pytest.raises(Refused, match="give one's id: Bo, bo"):
        club.add_game("José", "BO")


def test_a_display_name_means_its_player_but_an_id_wins_and_a_shared_name_is_a_question(club):
    club.append([win("u1", "u2"), win("u3", "u4"), win("Di", "u5")])
    for id, name in {"u1": "Ben", "u2": "Di", "u3": "Sam", "u4": "sam", "u5": "Ben"}.items():
        club.set_name(id, name)
    club.merge("u5", into="u1")
    receipt = club.add_game("ben", "Di", new_players=False)
    assert ([row.player for row in receipt.changes], receipt.new_players) == (["u1", "Di"], [])
    with pytest.raises(SharedName, match="called 'Sam'; give one's id: u3, u4"):
        club.add_game("Ben & Sam", "Di")
    assert [row.player for row in club.add_game("Sam", "Di", meant={"Sam": "u4"}).changes] == ["u4", "Di"]


def test_the_known_names_for_which_a_new_one_may_be_a_slip(club):
    club.append([win("Ana", "Lucy"), win("Team 1", "Capablanca, José"), win("u1", "Lucy")])
    club.set_name("u1", "Benjamin")
    near = {"Anna": ["Ana"], "Benjamn": ["Benjamin"], "Capablanka": ["Capablanca, José"], "Cy": [], "Team 2": []}
    with pytest.raises(NewPlayers) as question:
        club.add_game(*near, new_players=False)
    assert question.value.near == near


def test_a_script_needs_yes_for_a_near_name_or_an_outlying_date_and_is_told_who_is_new(club):
    end = club.append(win("Ana", "Bo")).position
    assert "(there is 'Ana'). Add a new player? There is no terminal" in run("add", "Anna", "Bo", status=1).stderr
    refused = run("add", "Ana", "Bo", "--date", "2004-03-01", status=1).stderr
    assert "2004-03-01 is over a year from the rest of p" in refused
    assert ("--yes" in refused, club.position) == (True, end)
    done = run("add", "Anna", "Bo", "--date", "2004-03-01", "--yes")
    assert "Anna is a new player." in done.stdout
    assert "is dated 2004-03-01" in done.stderr


def test_the_winner_is_white_only_if_that_is_said(ledger):
    ledger.append(pool("csr"))
    with pytest.raises(NeedsCategory):
        ledger.add_game("a", "b")
    winners = [
        ledger.add_game("a", "b", category="blitz", first=first, dry_run=True).changes[seat].after
        for first, seat in (("a", 0), (None, 0), ("b", 1))
    ]
    assert winners[0] == pytest.approx(1651.602, abs=0.001)  # the published case
    assert winners[0] < winners[1] < winners[2]


def test_a_game_of_a_past_day_comes_after_that_days_others(club):
    club.append(win("Ana", "Bo", "2024-03-01T20:00"))
    assert club.add_game("Bo", "Ana", at="2024-03-01").changes[0].before == 1484
    assert str(last_game(club)["at"].date()) == "2024-03-01"


def test_an_edit_keeps_what_it_does_not_name(club):
    club.append(win("Ana", "Bo", "2024-03-01T20:00", id="g", weight=2, clock={"base": 60, "increment": 0}))
    club.edit_game("g", [{"id": "ana", "score": 0}, {"id": "Bo", "score": 1}], id="h")
    assert ratings(club) == {"Bo": 1532, "Ana": 1468}
    assert (last_game(club)["at"].hour, last_game(club)["clock"]["base"]) == (20, 60)
    assert club.game("g").unrated == "it was replaced"
    assert [(row.player, row.after) for row in club.game("h").rows] == [("Ana", 1468), ("Bo", 1532)]


def test_with_no_terminal_the_command_goes_ahead_or_names_the_option(club):
    answer = run_json("add", "Ana & Bo", "Cy & Di", "11-7")
    nothing_odd = {
        "unrated": [],
        "outliers": [],
        "level_changes": [],
        "left_or_protected": [],
        "new_players": ["Ana", "Bo", "Cy", "Di"],
    }
    assert answer == {"appended": 1, "duplicates": 0, "position": club.position} | nothing_odd
    assert ratings(club) == {"Ana": 1516, "Bo": 1516, "Cy": 1484, "Di": 1484}
    assert "+0.0" in run("add", "ana", "bo", "--draw").stdout
    club.append(pool("csr", "chess"))
    assert "--category" in run("add", "Ana", "Bo", "--pool", "chess", status=1).stderr


@pytest.mark.parametrize(("typed", "games"), [("rapid\ny\n", 2), ("rapid\nn\n", 1)])
def test_at_a_terminal_it_asks_for_the_category_and_about_a_new_player(ledger, typed, games):
    ledger.append([pool("csr"), win("Anna", "Bo", category="blitz")])
    ours, theirs = pty.openpty()
    os.write(ours, typed.encode())
    done = subprocess.run([sys.executable, "-m", "ledger", "add", "Ana", "Bo"], stdin=theirs, capture_output=True)
    os.close(ours)
    os.close(theirs)
    assert b"Nobody is called 'Ana' (there is 'Anna')" in done.stderr
    assert ledger.pools()[0].results == games
