"""Each hint that an import prints is followed as a script's author would follow it: by adding it to the command."""

import json
import os
import re
import shlex
import subprocess
import sys
from contextlib import suppress

import pytest
from typer.testing import CliRunner

from ledger import Refused
from ledger.cli.main import app
from tests.importers.conftest import order_of

DAY = ("--date", "2026-03-01")
TWO = "Home,Away,Home score,Away score"
FOUR = "P1,P2,P3,P4,Score 1,Score 2,Score 3,Score 4"
IVY, JON = "Ivy > Jon", "Jon > Ivy"


def first_game(*arguments):
    command = ["import", "r.csv", "--pool", "p", "--dry-run", "--format", "json", *arguments]
    summary = json.loads(CliRunner().invoke(app, command, catch_exceptions=False).stdout)
    seats = summary["files"][0]["sample"][0]["players"]
    return order_of(
        [(seat["id"], seat.get("score", -seat.get("place", 0)), seat.get("team", seat["id"])) for seat in seats]
    )


def outcomes(*arguments):
    """The first game under each answer, and under each answer to the questions that follow."""
    try:
        return [first_game(*arguments)]
    except Refused as refusal:
        printed = str(refusal)
    hints = [shlex.split(line) for line in re.findall(r"(?m)^  .*?: (--.*)$", printed)]
    assert hints, printed
    assert not any(arguments[-len(hint) :] == tuple(hint) for hint in hints), "the same question came again"
    others = [argument for argument in arguments if argument != "--choose-columns"]
    return [game for hint in hints if hint != ["--choose-columns"] for game in outcomes(*others, *hint)]


@pytest.mark.parametrize(
    ("text", "given", "expected"),
    [
        # Who won
        ("P1,P2,Winner|Ivy,Jon,0|Kit,Lou,1", DAY, [JON, IVY]),
        (f"{TWO},Winner|Ivy,Jon,68,72,1|Kit,Lou,75,70,2", DAY, [IVY, JON]),
        (f"{TWO},home_win|Ivy,Jon,68,71,1|Kit,Lou,75,70,0", DAY, [IVY, IVY, JON]),
        (f"{TWO},Match winner|Ivy,Jon,3,1,Jon|Kit,Lou,1,4,Kit|Kit,Jon,0,1,Jon", DAY, [JON, IVY]),
        (f"{TWO},Winner|Ivy,Jon,3,1,Jon|Kit,Lou,1,4,Kit|Kit,Jon,0,1,Jon|Ivy,Kit,2,1,Ivy", DAY, [JON, IVY, "Jon > Kit"]),
        (f"{TWO},Shoot-out winner|Ivy,Jon,1,1,Jon", DAY, [JON, "Ivy = Jon"]),
        ("Home,Away,Winner,Home legs,Away legs|Ivy,Jon,Ivy,1,3|Kit,Lou,Kit,0,3|Kit,Jon,Jon,0,3", DAY, [JON, IVY]),
        (
            "Game,Player,Place,Winner|1,Ivy,1,no|1,Jon,2,yes|2,Ivy,2,yes|2,Jon,1,no|3,Kit,1,yes|3,Jon,2,no",
            DAY,
            [IVY, JON, "Kit > Jon"],
        ),
        (
            "Game,Player,Place,Score|1,Ivy,1,0|1,Jon,2,3|2,Ivy,2,9|2,Jon,1,4|3,Ivy,1,7|3,Jon,2,1|4,Ivy,1,6|4,Jon,2,5",
            DAY,
            [IVY, JON],
        ),
        (f"{TWO}|Ivy,Jon,0,-1|Jon,Ivy,2,1", DAY, [JON, IVY]),
        (f"{TWO},Sieger|Ivy,Jon,1,1,Jon" + "|Kit,Lou,2,0,Kit|Kit,Lou,0,2,Lou" * 4, DAY, [JON, "Ivy = Jon"]),
        ("P1,P2,Sets 1,Sets 2,Points 1,Points 2|Ivy,Jon,3,2,45,50|Kit,Lou,3,0,33,9", DAY, [IVY, JON]),
        ("P1,P2,Result,Set 1,Set 2|Ivy,Jon,2-0,4-11,5-11|Kit,Lou,2-0,4-11,5-11", DAY, [JON, IVY]),
        ("P1,P2,Time 1,Time 2|Ivy,Jon,12.5,11.9", DAY, [IVY, JON]),
        ("Team 1,Team 2,Winner|Ivy,Jon,Blue", DAY, [JON, IVY]),
        ("Player,Opponent,Colour,Result|Ivy,Jon,Black,0-1", DAY, [JON, IVY]),
        ("Winner,Loser,Notes|Ivy,Jon,Draw", DAY, ["Ivy = Jon", IVY]),
        (f"{TWO},Status|Ivy,Jon,0,0,cancelled|Ivy,Jon,2,1,over", DAY, [IVY, "Ivy = Jon"]),
        ("Game,Player,Rank,Score|1,Ivy,9,2|1,Jon,30,3|2,Kit,7,1|2,Jon,30,0|3,Lou,1,2|3,Jon,30,0", DAY, [IVY, JON]),
        (
            "Race,Name,Platz,Score" + "".join(f"|{race},Ivy,1,70|{race},Jon,2,7{race}" for race in range(1, 5)),
            DAY,
            [IVY, JON],
        ),
        (
            "P1,P1 score,P1 win,P2,P2 score,P2 win,P3,P3 score,P3 win|Ivy,1,yes,Jon,7,no,Kit,5,no",
            DAY,
            ["Ivy > Kit > Jon", "Jon > Kit > Ivy"],
        ),
        ("Player I,Player J,Winner|Jon,Ivy,I", (*DAY, "--column", "player1=1", "--column", "player2=2"), [JON, IVY]),
        ("Away,Home,Winner|Ivy,Jon,1|Kit,Lou,2", DAY, [IVY, JON]),
        ("Black,White,Winner|Ivy,Jon,1|Kit,Lou,2", DAY, [IVY, JON]),
        ("Race,Athlete,Result|1,Ivy,12.51|1,Jon,11.98", DAY, [JON, IVY]),
        ("Race,Name,Result,Points|1,Ivy,754,8|1,Jon,700,10", DAY, [JON, IVY]),
        ("P1,P2,Result 1,Result 2|Ivy,Jon,12.51,11.9", DAY, [JON, IVY]),
        (f"{TWO}|Ivy,Jon,0,0|Ivy,Jon,11,4", DAY, [IVY, "Ivy = Jon"]),
        (f"{TWO}|Ivy,Jon,0,0|Ivy,Jon,1,0" + "|Kit,Lou,0,0" * 3, DAY, [IVY, "Ivy = Jon", "Ivy = Jon"]),
        ("Player 2,Player 1,Score|Ivy,Jon,3-1", DAY, [IVY, JON]),
        ("Team B,Team A,Result|Ivy,Jon,6-1 6-2", DAY, [IVY, JON]),
        # Who played
        (f"{FOUR}|Ivy,Jon,Kit,Lou,10,10,6,6", DAY, ["Ivy & Jon > Kit & Lou", "Ivy = Jon > Kit = Lou"]),
        (f"{FOUR}|Ivy,Jon,Kit,Lou,6,10,6,10", DAY, ["Jon & Lou > Ivy & Kit", "Jon = Lou > Ivy = Kit"]),
        (
            FOUR.replace("Score", "Place") + "|Ivy,Jon,Kit,Lou,2,2,1,1",
            DAY,
            ["Kit & Lou > Ivy & Jon", "Kit = Lou > Ivy = Jon"],
        ),
        ("Ivy Score,Jon Score,Kit Score|50,40,0|0,33,45", DAY, [IVY, "Ivy > Jon > Kit"]),
        ("Ivy Place,Jon Place,Kit Place|1,2,0|0,2,1", DAY, [IVY, "Kit > Ivy > Jon", "Ivy > Jon > Kit"]),
        (",Ivy (1),Jon (2)|Ivy (1),X,1|Jon (2),0,X", DAY, [IVY, "Ivy (1) > Jon (2)"]),
        (",Jon,Ivy|[1] Ivy,1,X|[2] Jon,X,0", DAY, [IVY, "[1] Ivy > [2] Jon"]),
        ("Winner,Loser|Ivy (1),[3] Jon", DAY, [IVY, "Ivy (1) > [3] Jon"]),
        (
            'Winners,Losers|"Ivy, Jon","Kit, Lou"|"Jon, Kit","Lou, Ivy"',
            DAY,
            ["Ivy & Jon > Kit & Lou", "Ivy, Jon > Kit, Lou"],
        ),
        (
            "t1_front,t1_back,t2_front,t2_back,t1_score,t2_score|Ivy,Kit,Jon,Lou,10,6",
            DAY,
            ["Ivy & Kit > Jon & Lou", IVY],
        ),
        (
            "Game,Table,Player,Score|1,A,Ivy,9|1,A,Jon,7|1,B,Kit,4|1,B,Lou,2",
            DAY,
            [IVY, "Ivy > Jon > Kit > Lou"],
        ),
        ("Race,Class,Driver,Pos|1,A,Ivy,1|1,A,Jon,2|1,B,Kit,1|1,B,Lou,2", DAY, [IVY, "Ivy = Kit > Jon = Lou"]),
        ("Winner,Loser,Loser_B2|Ivy,Jon,Ivy2|Ivy2,Ivy,Jon", DAY, ["Ivy > Jon & Ivy2", "Ivy > Jon > Ivy2", IVY]),
        (
            "red_1,red_2,teal_1,teal_2,Result|Ivy,Kit,Jon,Lou,1-3|Kit,Lou,Ivy,Jon,2-0",
            (*DAY, "--column", "player2=teal_1"),
            ["Jon & Lou > Ivy & Kit", "Jon > Ivy & Kit"],
        ),
        (
            "2026-03-01,Ivy,Jon,Kit|2026-03-02,Kit,Ivy,Jon",
            ("--column", "winner=2", "--column", "loser=3"),
            ["Ivy > Jon > Kit", "Ivy > Jon & Kit", IVY],
        ),
        ("Winner,Winner id,Loser,Loser id|Ivy,1,Jon,2|Jon,2,Ivy,3", DAY, ["1 > 2", IVY]),
        (
            "Game,Team,Player,Result|1,Red,Ivy,W|1,<b>Red</b>,Kit,W|1,Teal,Jon,L",
            DAY,
            ["Ivy & Kit > Jon", "Ivy = Kit > Jon"],
        ),
        ("Race,Name,Surname,Place|1,Ivy,Lee,1|1,Jon,Ray,2", DAY, ["Ivy Lee > Jon Ray", IVY]),
        # When
        ("Date,Winner,Loser|01-02-24,Ivy,Jon", (), [IVY, IVY]),
        ("Date,Winner,Loser|2026-03-14,Ivy,Jon|,Jon,Ivy", (), [IVY, IVY]),
        ("Evening,Winner,Loser|2026-03-14,Ivy,Jon", (), [IVY]),
        # What the columns are
        ("Tag,Heim,Gast,Tore H,Tore G|14.03.2026,Ivy,Jon,0,1|15.03.2026,Jon,Kit,0,0", (), [JON]),
        (
            "2026-03-14,Ivy & Kit,Jon & Lou,3,1|2026-03-14,Jon & Lou,Ivy & Kit,1,3",
            (),
            ["Ivy & Kit > Jon & Lou", "Jon & Lou > Ivy & Kit"],
        ),
        (",1/20/2026,Ivy,Jon,Kit|,1/27/2026,Kit,Ivy,", (), ["Ivy > Jon > Kit"]),
        ('Date,Ivy,"Jon, Jr.",Total|2026-03-01,1,2,3|2026-03-02,2,1,3', (), ["Ivy > Jon, Jr.", "Jon, Jr. > Ivy"]),
        ("Date,Player,Score|2026-03-14,Ivy,5|2026-03-14,Jon,7|2026-03-21,Ivy,3|2026-03-21,Jon,2", (), [JON]),
        ("Partie,Wer,Punkte|1,Ivy,50|1,Jon,40|2,Ivy,30|2,Jon,45", DAY, [IVY]),
        ("Date,Winner,Loser,Score|2026-03-14,Ivy,Jon,3-1", ("--choose-columns",), [IVY]),
    ],
)
def test_every_answer_works(write, text, given, expected):
    write("r.csv", text.replace("|", "\n"))
    with pytest.raises(Refused):
        first_game(*given)
    assert outcomes(*given) == expected


@pytest.mark.parametrize(
    "text",
    [
        f"{TWO},Winner|Ivy,Jon,1,3,Ivy|Kit,Lou,3,1,Kit",
        f"{TWO},Match winner|Ivy,Jon,3,1,Jon|Kit,Lou,3,1,Kit",
        f"Map,{TWO},Match winner|Dust,Ivy,Jon,3,1,Jon|Mill,Kit,Lou,3,1,Kit",
        "Winner,Loser,Score|Ivy,Jon,2-3|Kit,Lou,3-1",
        "Player 1,Player 2,Score 1,Score 2,Score 3|Ivy,Jon,11,9,11",
        "Id,Winner,Loser|,Ivy,Jon|g2,Kit,Lou",
    ],
)
def test_the_columns_that_a_refusal_names_mend_it(write, text):
    write("r.csv", text.replace("|", "\n"))
    with pytest.raises(Refused) as refusal:
        first_game(*DAY)
    hint = re.search(r"(--column ('[^']*'|\S*) ?)+", str(refusal.value))[0]
    assert first_game(*DAY, *shlex.split(hint)) == IVY


def test_a_terminal_shows_the_rows_and_the_example_follows_the_choice(ledger, write):
    arguments = ["import", write("r.csv", "Tag,Eins,Zwei\n2026-03-14,Ivy,Jon\n2026-03-15,Jon,Kit"), "--pool", "p"]
    keyboard, terminal = os.openpty()
    os.write(keyboard, b"3\n3\n19\n2\n21\n\n")  # choose the columns; the third is the winner, and the second the loser
    done = subprocess.check_output([sys.executable, "-m", "ledger", *arguments], stdin=terminal, stderr=terminal)
    os.close(terminal)
    shown = ""
    with suppress(OSError):  # which is how a terminal ends
        while piece := os.read(keyboard, 4096):
            shown += piece.decode(errors="replace")
    os.close(keyboard)
    assert re.search(r"2\. Eins +Winner +Ivy \| Jon", shown)
    assert re.search(r"(?s)example: Ivy beat Jon.*give no game yet.*example: Jon beat Ivy", shown)
    assert "Jon beat Ivy, 14 March 2026" in done.decode()
