"""A preview says everything that will happen, and `verdict` says it again later."""

import csv
import io
import os
import pty
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest
from pytest import approx

from ledger import NotFound
from ledger.importers.options import ImportOptions
from ledger.queries.fair_play.verdicts import ban_reasons
from tests.support import draw, match, opening, pool, run, run_json, teams, win


def said(correction, *kinds):
    return [each.text for each in correction.consequences if not kinds or each.kind in kinds]


@pytest.mark.parametrize(
    ("result", "words"),
    [
        (win("Dee", "Ana"), "Dee beat Ana"),
        (match({"Ana": 7, "Dee": 11}), "Dee beat Ana 11-7"),
        (draw("Dee", "Ana"), "Dee drew with Ana"),
        (teams("ab", "cd"), "a & b beat c & d 2-1"),
        (match({"x": 1, "y": 3, "z": 2}), "y (3) won, ahead of z (2) and x (1)"),
        (win("x", "y") | {"players": [{"id": "x", "place": 2}, {"id": "y", "place": 1}]}, "y beat x"),
        (opening("Dee", 1850), "the opening of Dee at 1850"),
    ],
)
def test_a_void_says_what_it_strikes(ledger, result, words):
    ledger.append([pool(), result | {"id": "g", "at": "2024-03-08"}])
    assert said(ledger.void("g"), "strikes") == [f"Strikes: {words}, 8 March 2024, in p."]
    assert said(ledger.unvoid("g", dry_run=True), "restores", "lifts") == [
        f"Restores: {words}, 8 March 2024, in p.",
        f"No longer in force: the void of “{words}, 8 March 2024, in p” (position {ledger.position}).",
    ]


def test_an_import_is_summed_up_with_its_file(ledger):
    rows = (f"g{number},2024-0{1 + number % 6}-10,a,b" for number in range(1200))
    Path("season.csv").write_text("\n".join(["id,date,winner,loser", *rows]))
    position = ledger.import_files(["season.csv"], ImportOptions(pool="chess")).position
    assert said(ledger.void(batch=position, dry_run=True), "strikes") == [
        "Strikes 1,200 games of chess, January to June 2024, imported from season.csv."
    ]


def test_merging_a_banned_spelling_into_the_leader_says_that_it_closes_the_leader(ledger):
    ledger.append([pool(), win("Ana", "Bo", id="g1"), win("Bo", "Cy"), win("ana", "Cy")])
    ledger.ban("ana", reason="cheating")
    assert said(ledger.merge("ana", into="Ana", dry_run=True)) == [
        "Strikes: Ana beat Bo, 1 March 2024, in p.",
        "Closes the account of Ana, for cheating, through the ban of an account that is merged with it.",
        "Ana leaves the board of p (account closed).",
    ]


def test_a_merge_names_each_game_that_it_drops_and_the_ban_that_it_displaces(ledger):
    ledger.append([pool(), *(win("bo", "Bo", id=f"g{number}") for number in range(7)), win("bo", "x"), win("Bo", "y")])
    dropped = ["Drops a person who would have two seats from: bo beat Bo, 1 March 2024, in p." for n in range(7)]
    assert said(ledger.merge("bo", into="Bo", dry_run=True)) == [*dropped, "bo leaves the board of p (merged into Bo)."]
    assert said(ledger.merge("bo", into="Bo", dry_run=True, limit=0), "drops") == [
        "Drops a person who would have two seats from 7 games of p, 1 March 2024."
    ]
    first = ledger.ban("bo", reason="cheating", since="2024-06-01").position
    ledger.ban("Bo", reason="cheating")
    assert said(merged := ledger.merge("bo", into="Bo"), "lifts") == [
        f"No longer in force: the ban of bo for cheating (position {first})."
    ]
    assert said(ledger.undo(merged.position), "reinstates") == [
        f"In force again: the ban of bo for cheating (position {first})."
    ]


def test_who_leaves_the_board_and_why(ledger):
    games = win("Mal", "a"), win("Mal", "a"), win("Mal", "b"), win("b", "c"), win("c", "d"), win("c", "d")
    ledger.append([pool(min_games=2), *games])
    assert said(ledger.ban("Mal", reason="cheating"), "leaves", "closes") == [
        "Closes the account of Mal, for cheating.",
        "Mal leaves the board of p (account closed).",
        "b leaves the board of p (1 more game needed).",
        "a leaves the board of p (no rated result).",
    ]
    assert said(ledger.unban("Mal"), "joins", "opens")[:3] == [
        "Opens the account of Mal again.",
        "Mal joins the board of p (until now: account closed).",
        "b joins the board of p (until now: 1 more game needed).",
    ]


def test_past_the_limit_those_who_leave_are_counted(ledger):
    ledger.append([pool(), *(opening(f"p{number}", 2000 - number, games=1) for number in range(8))])
    assert said(ledger.void(batch=2, limit=1), "leaves") == [
        "p0, p1, p2, p3 and p4 leave the board of p (no rated result).",
        "3 more players leave the board of p.",
    ]


def test_a_ban_tells_victims_from_teammates(ledger):
    ledger.append(
        [pool(), teams("Mt", "vb"), teams("Mb", "vw"), win("v", "far"), match({"M": 3, "x": 2, "y": 1}, id="g")]
    )
    ban = ledger.ban("M", reason="cheating")
    relations = {"t": "teammate", "b": "both", "far": None} | dict.fromkeys("vwxy", "opponent")
    assert {row.player: row.relation for row in ban.rows} == relations
    assert said(ban, "teammates", "drops") == [
        "Drops the banned side from: M (3) won, ahead of x (2) and y (1), 1 March 2024, in p.",
        "What t and b won or lost as the banned player's teammate no longer counts.",
    ]
    assert {row.player: row.relation for row in ledger.unban("M").rows} == relations


def test_a_void_of_a_tally_says_so_before_and_after_its_tournament_ends(ledger):
    tally = {"type": "tally", "pool": "p", "tournament": "t", "at": "2024-03-01", "played": "e4"}
    tallies = [tally | {"id": f"m{number}", "votes": {"a": "e4", "b": "d4"}} for number in range(11)]
    ledger.append([pool("tsr"), *tallies])
    assert said(ledger.void("m0", dry_run=True)) == ["Strikes 1 tally of p."]
    ledger.append({"type": "tournament", "id": "t", "pool": "p", "format": "5min", "at": "2024-03-01", "players": []})
    assert said(ledger.void("m0"))[1] == "Counts the votes again in: a tournament of 2 players, 1 March 2024, in p."


def test_a_ring_that_was_banned_in_one_batch_is_one_figure_for_each_standing(ledger):
    ledger.append([pool(), win("x", "a"), win("y", "a")])
    ring = ledger.ban("x", "y", reason="cheating")
    other = ledger.ban("a", reason="abuse")
    for position in ring.positions:
        assert ledger.verdict(position) == ring
    assert [(row.player, row.after - row.before) for row in ring.rows] == [("a", approx(31.26, abs=0.005))]
    assert ring.subject == "the ban of x for cheating and the ban of y for cheating"
    assert ledger.verdict(other.position) == other
    with pytest.raises(NotFound, match="no verdict at position 5; that is a game event"):
        ledger.verdict(5)


@pytest.mark.parametrize(
    ("event", "subject", "after"),
    [
        (
            {"type": "season", "name": "S", "at": "2024-04-01", "keep": 0.5},
            "the season S of p, from 1 April 2024",
            1508,
        ),
        ({"type": "rerate", "params": {"k": 10}}, "the re-rating of p, by elo", 1505),
    ],
)
def test_a_season_a_re_rating_and_their_undo_are_explained_like_verdicts(ledger, event, subject, after):
    ledger.append([pool(), win("a", "b")])
    done = ledger.append(event | {"pool": "p"}, changes=True).correction
    preview, undone = ledger.undo(done.position, dry_run=True), ledger.undo(done.position)
    assert (ledger.verdict(done.position), ledger.verdict(undone.position)) == (done, undone)
    assert replace(preview, position=undone.position, positions=undone.positions, dry_run=False) == undone
    assert (done.subject, done.rows[0].after, undone.rows[0].before) == (subject, after, after)
    assert said(undone, "lifts") == [f"No longer in force: {subject} (position {done.position})."]


def test_the_commands(ledger):
    ledger.append([pool(), win("Mal", "Ana", id="g")])
    banned = run("ban", "Mal", "--reason", "cheating")
    assert banned.stdout.index("- Strikes: Mal beat Ana, 1 March 2024") < banned.stdout.index("+16.0")
    assert "To take it back: rating-ledger undo 6" in banned.stderr
    assert (
        "A duplicate: the same verdict is in force, at position 6" in run("ban", "Mal", "--reason", "cheating").stderr
    )
    assert run("verdict", 6).stdout == banned.stdout
    (row,) = csv.DictReader(io.StringIO(run("verdict", 6, "--format", "csv").stdout))
    assert (row["player"], row["before"], row["after"]) == ("Ana", "1484.0", "1500.0")
    undone = run_json("undo", 6)
    assert (undone["position"], undone["rows"][0]["after"], undone["consequences"][1]["kind"]) == (7, 1484, "opens")


def test_a_bare_unban_asks_which_and_with_no_terminal_names_the_option(ledger):
    ledger.append([pool(), win("Mal", "Ana")])
    for reason in ("cheating", "underage"):
        ledger.ban("Mal", reason=reason)
    assert "--reason" in run("unban", "Mal", status=1).stderr
    keyboard, terminal = pty.openpty()
    os.write(keyboard, b"what?\ncheating\n")
    command = [sys.executable, "-m", "ledger", "unban", "Mal"]
    asked = subprocess.run(command, stdin=terminal, capture_output=True, text=True, check=True)
    assert "Lift which? (cheating, underage, all)" in asked.stderr
    assert ledger.ask(ban_reasons, "Mal") == ["underage"]
    run("unban", "Mal", "--all")
    assert ledger.player("Mal").status == "active"


def test_the_struck_games_of_a_player_and_the_record_in_them(ledger):
    games = [win("M", "a", id="g1"), draw("a", "M", id="g2"), teams("ab", "Mc", id="g3"), win("a", "x", id="g4")]
    games += [win("a", "x", id="g5"), win("x", "a", id="g6", replaces="g5"), win("a", "A", id="g7")]
    ledger.append([pool(), *games, win("a", "M", rated=False)])
    before = ledger.position
    ledger.ban("M", reason="cheating")
    ledger.void("g4")
    ledger.merge("A", into="a")
    found = ledger.struck_games("a")
    assert [(row.event, row.partners, row.opponents, row.score, row.why) for row in found.rows] == [
        ("g1", [], ["M"], 0, "ban"),
        ("g2", [], ["M"], 0.5, "ban"),
        ("g3", ["b"], ["M", "c"], 1, "ban"),
        ("g4", [], ["x"], 1, "void"),
        ("g5", [], ["x"], 1, "replaced"),
        ("g7", [], ["a"], 1, "merge"),
    ]
    assert [row.event for row in ledger.struck_games("a", position=before).rows] == ["g5"]
    assert [row["event"] for row in run_json("history", "M", "--struck", "--limit", 2)["rows"]] == ["g2", "g3"]
    assert ["M", "p", "3", "1", "1", "1"] in map(str.split, run("versus", "a", "M", "--struck").stdout.splitlines())


@pytest.mark.parametrize("verdict", [{"type": "ban", "reason": "cheating"}, {"type": "merge", "into": "bo"}])
def test_a_verdict_on_a_guest_who_has_left_does_not_take_the_leaving_for_a_game(ledger, verdict):
    game = win("g", "ana")
    game["players"][0]["guest"] = True
    ledger.append([pool("linear"), win("bo", "cy"), game, {"type": "guest_left", "player": "g", "at": "2024-03-02"}])
    told = ledger.append(verdict | {"player": "g"}, changes=True).correction.consequences
    struck = [each.text for each in told if each.kind in ("strikes", "drops")]
    assert struck == (["Strikes: g beat ana, 1 March 2024, in p."] if verdict["type"] == "ban" else [])
