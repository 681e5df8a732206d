"""The real command, as people and scripts call it."""

import csv
import io
import os
import pty
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import lines, match, opening, pool, run, run_json, win


@pytest.fixture
def club(ledger):
    ledger.append([pool(), win("ana", "bo", id="g1"), win("bo", "cy", "2024-03-02", id="g2")])


def test_append_counts_the_callers_events_and_a_refusal_exits_with_1():
    events = lines(pool(), win("a", "b", id="g"))
    nothing_odd = {"unrated": [], "outliers": [], "level_changes": [], "left_or_protected": []}
    assert run_json("append", "-", stdin=events) == {"appended": 2, "duplicates": 0, "position": 5} | nothing_odd
    assert run_json("append", "-", stdin=events) == {"appended": 0, "duplicates": 2, "position": 5} | nothing_odd
    refused = run("append", "-", stdin="\n" + lines(win("b", "a", id="g")), status=1)
    assert (refused.stdout, refused.stderr[:27]) == ("", "Error: line 2: id: conflict")


@pytest.mark.parametrize(
    ("call", "status", "message"),
    [
        ("leaderboard", 1, "there is no ledger at"),
        ("ban a --reason cheating", 1, "there is no ledger at"),
        ("append absent.jsonl", 1, "absent.jsonl: No such file"),
        ("tick --db no/folder/x.db", 1, "there is no folder"),
        (f"leaderboard --db {__file__}", 1, "file is not a database"),
        ("leaderboard --db mysql://user:secret@127.0.0.1/x", 1, "user:***@"),
        ("pool create p --param k", 2, "is not NAME=NUMBER"),
        ("pool create p --param k=nan", 1, "params.k: must be a finite number"),
        ("leaderboard --format xml", 2, "'xml'"),
        ("ban a", 2, "--reason"),
        ("void", 2, "give an event's id"),
    ],
)
def test_a_failure_is_one_message_and_creates_nothing(call, status, message):
    assert message in run(*call.split(), status=status).stderr
    assert list(Path().iterdir()) == []


def test_the_database_comes_from_the_option_then_the_variable(monkeypatch):
    monkeypatch.setenv("RATING_LEDGER_DB", "variable.db")
    run("init", "--timezone", "Asia/Tokyo")
    run("--db", "before.db", "init")
    run("init", "--db", f"sqlite:///{Path('url.db').absolute()}")
    assert sorted(path.name for path in Path().glob("*.db")) == ["before.db", "url.db", "variable.db"]
    assert run_json("tick", "--date", "2024-01-01") == {"day": "2024-01-01", "appended": 1, "position": 2}
    assert run_json("tick", "--date", "2024-01-01") == {"day": "2024-01-01", "appended": 0, "position": 2}


def test_the_fixed_fields_of_the_json(club):
    board, card, history = run_json("leaderboard"), run_json("player", "ana"), run_json("history", "ana")
    assert (board["as_of"][:10], board["position"]) == ("2024-03-02", 7)
    first = {"rank": 1, "player": "ana", "category": None, "rating": 1516, "deviation": None, "games": 1}
    assert board["rows"][0].items() >= first.items()
    assert (card["player"], card["status"], card["rows"][0]["pool"]) == ("ana", "active", "p")
    result = {
        "event": "g1",
        "pool": "p",
        "opponents": ["bo"],
        "score": 1,
        "expected": 0.5,
        "before": 1500,
        "after": 1516,
    }
    assert history["rows"][0].items() >= (result | {"at": "2024-03-01T00:00:00+00:00", "category": None}).items()
    ban = run_json("ban", "ana", "--reason", "cheating", "--by", "desk")
    assert ban["position"] == 8
    assert (
        ban["rows"][0].items() >= {"player": "bo", "pool": "p", "category": None, "after": 1516, "direct": True}.items()
    )
    assert run_json("verdicts")["rows"][0]["by"] == "desk"
    assert run_json("leaderboard", "--position", 7) == board
    assert run_json("audit").items() >= {"ok": True, "position": 8, "problems": []}.items()
    assert not run_json("audit", "--expect", f"8:{'0' * 64}", status=1)["ok"]


@pytest.mark.parametrize("verdict", ["ban ana --reason cheating", "void g1", "merge cy --into ana"])
def test_a_dry_run_prints_what_the_verdict_then_does(club, verdict):
    preview, real = run(*verdict.split(), "--dry-run"), run(*verdict.split())
    assert "Players who gain" in preview.stdout
    assert preview.stdout == real.stdout
    assert ("nothing was stored" in preview.stderr, "Stored at position 8" in real.stderr) == (True, True)


def test_a_table_has_20_rows_a_category_and_says_which_day_it_shows(ledger):
    ledger.append(
        [pool("csr"), *(opening(f"p{n}", 1500.5 + n, category=c) for n in range(30) for c in ("blitz", "rapid"))]
    )
    ledger.append(opening("new", 2000, 200, category="blitz"))
    ledger.tick("2025-01-01")
    table = run("leaderboard").stdout
    assert len(re.findall(r" p\d", table)) == 40
    assert ("as of 2025-01-01" in table, "--at 2024-03-01" in table) == (True, True)
    assert ["1", "p29", "1530", "100", "0", "2024-03-01"] in [line.split() for line in table.splitlines()]
    assert "30 listed, 1 unlisted" in table
    assert "2000?" in run("leaderboard", "--all").stdout
    assert len(run("leaderboard", "--format", "csv").stdout.splitlines()) == 1 + 60


@pytest.mark.parametrize(
    "command",
    [
        "player a",
        "history a",
        "explain a",
        "log",
        "verdicts",
        "pools",
        "systems",
        "rules show --pool p",
        "tournament t",
        "tournaments --pool turbo",
        "key list",
        "seal",
    ],
)
def test_every_format_has_something_to_show(ledger, command):
    entrants = [{"id": name, "votes": 10, "agreement": share} for name, share in (("a", 90), ("b", 10))]
    closing = {
        "type": "tournament",
        "id": "t",
        "pool": "turbo",
        "at": "2024-03-01",
        "format": "5min",
        "players": entrants,
    }
    ledger.append([pool("decay-elo"), pool("tsr", "turbo"), win("a", "b"), win("c", "a"), closing])
    ledger.set_rules({"k": 20}, pool="p", at="2024-03-05")
    ledger.ban("c", reason="cheating", since="2024-01-01")
    ledger.create_key("site", "service", ["p"])
    header, *rows = csv.reader(io.StringIO(run(*command.split(), "--format", "csv").stdout))
    assert rows
    assert {len(row) for row in rows} == {len(header)}
    assert run_json(*command.split())
    assert run(*command.split()).stdout.strip()


def test_users_text_stays_text(ledger, monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    ledger.append([pool(), match({"=1+1": 3, "[bold]李[/]:smile:": 2, "evil\u202e": 1})])
    table = run("leaderboard").stdout
    assert ("[bold]李[/]:smile:" in table, "evil\\u202e" in table) == (True, True)
    assert "1,'=1+1," in run("leaderboard", "--format", "csv").stdout
    ledger.ban("=1+1", reason="abuse", note="\x1b[2Jgone")
    assert "\\x1b[2Jgone" in run("verdicts").stdout


@pytest.mark.parametrize("call", ["--help", "leaderboard", "player ana", "history ana"])
def test_help_and_a_warm_read_import_nothing_heavy(club, call):
    run("leaderboard")
    command = [sys.executable, "-X", "importtime", "-m", "ledger", *call.split()]
    imported = {
        line.split()[-1]
        for line in subprocess.run(command, capture_output=True, text=True, check=True).stderr.splitlines()
    }
    assert "typer" in imported
    assert not imported & {"numba", "polars", "fastapi", "matplotlib", "ledger.reader", "ledger.writer"}
    assert call != "--help" or not imported & {"numpy", "sqlalchemy"}


def test_long_work_shows_progress_only_on_a_terminal():
    Path("games.jsonl").write_text(lines(pool(), *(win("a", "b") for _ in range(8000))))
    assert run("append", "games.jsonl", "--db", "quiet.db").stderr == ""
    screen, terminal = pty.openpty()
    command = [sys.executable, "-m", "ledger", "append", "games.jsonl"]
    subprocess.run(command, stderr=terminal, stdout=subprocess.PIPE, env=os.environ | {"TERM": "xterm"}, check=True)
    assert b"Storing events" in os.read(screen, 100_000)


def test_a_closed_pipe_is_no_error_message(ledger):
    ledger.append([pool(), *(win("a", "b") for _ in range(2000))])
    done = subprocess.run(f"{sys.executable} -m ledger export | head -n 1", shell=True, capture_output=True, text=True)
    assert (done.stdout.count("\n"), done.stderr) == (1, "")


def test_a_historys_table_has_ids_on_request(club):
    assert ("g1" in run("history", "ana").stdout, "g1" in run("history", "ana", "--ids").stdout) == (False, True)
