"""A display name works wherever a player is shown or typed. An id wins over it, and a shared one is a question."""

import json
import re
from pathlib import Path

import pytest
from typer.testing import CliRunner

from ledger import NotFound, Refused
from ledger.audience import seen_by
from ledger.cli.main import app
from tests.server.console.pages import words
from tests.serving import Server
from tests.support import match, pool, run, win


@pytest.fixture
def named(ledger):
    doubles = match({}, players=[{"id": f"u{n}", "team": str(n < 3), "score": int(n < 3)} for n in range(1, 5)])
    ledger.append([pool(), win("u1", "u2"), win("u1", "u3"), win("u4", "u1"), doubles])
    for id, name in {"u1": "Ben", "u2": "Zoë", "u3": "Sam", "u4": "Sam"}.items():
        ledger.set_name(id, name)
    return ledger


def command(*arguments):
    return CliRunner().invoke(app, arguments, catch_exceptions=False).stdout


def test_a_read_and_a_verdict_take_a_display_name(named):
    assert (named.player("Ben").player, named.history("Zoë").total) == ("u1", 2)
    assert named.versus("Ben", "Zoë").select("opponent", "wins").rows() == [("u2", 1)]
    preview = named.ban("Ben", reason="cheating", dry_run=True)
    assert preview.subject == "the ban of Ben for cheating"
    assert {row.player.shown for row in preview.rows} == {"Zoë", "Sam (u3)", "Sam (u4)"}


def test_an_id_wins_over_a_name(named):
    named.append(win("Ben", "u2"))
    assert named.player("Ben").player == "Ben"
    assert named.player("u1").player.shown == "Ben (u1)"


def test_a_name_that_two_have_is_a_question_until_they_are_one(named):
    with pytest.raises(Refused, match="2 players are called 'Sam'; give one's id: u3, u4"):
        named.ban("Sam", reason="abuse")
    assert named.merge("u4", into="u3").subject == "the merge of Sam (u4) into Sam"
    assert named.player("Sam").player == "u3"


def test_an_event_and_an_erasure_go_by_ids_alone(named):
    named.append(win("Zoë", "u1"))
    assert named.history("u2").total == 2
    with pytest.raises(NotFound):
        named.erase("Ben")
    assert "Ben is the display name of u1" in run("erase", "Ben", status=1).stderr
    assert named.player("u1").name == "Ben"


def test_an_answers_player_can_be_sent_again(named):
    first, second = (row.player for row in named.leaderboard(limit=2).rows)
    assert named.append(win(first, second, id=first)).appended == 1


def test_the_public_learns_nothing_from_a_closed_or_merged_namesake(named):
    before = named.position
    named.ban("u4", reason="abuse")
    named.merge("u2", into="u3")
    public = seen_by(named, "public")
    assert (public.player("Sam").player, public.player("u3").player.shown) == ("u3", "Sam")
    opponents = [row.opponents[0].shown for row in public.history("u1", position=before).rows[:3]]
    assert opponents == ["Sam", "Sam", "closed account"]
    with pytest.raises(NotFound):
        public.player("Zoë")


def test_a_command_takes_a_name_and_offers_a_near_one(named):
    assert "Zoë (u2)" in run("partners", "Ben").stdout
    assert "there is no player 'Zoe'; did you mean 'Zoë'?" in run("player", "Zoe", status=1).stderr


def test_a_teammates_name_may_have_an_ampersand(named):
    named.set_name("u2", "Tom & Jerry")
    assert named.predict("Ben & Tom & Jerry", "u3 and u4")["player"].to_list() == ["u1", "u2", "u3", "u4"]
    split = command("balance", "Ben", "Tom & Jerry", "u3", "u4", "--together", "Tom & Jerry & u4", "--format", "json")
    assert sorted(json.loads(split)["sides"]) == [["u1", "u3"], ["u2", "u4"]]


def test_the_log_a_plot_and_an_analysis_have_the_names(named):
    assert "Ben (u1) 1, Zoë (u2) 0" in command("log")
    assert json.loads(command("partners", "Ben", "--format", "json"))["names"] == {"u1": "Ben", "u2": "Zoë"}
    named.plot_rating(["Zoë", "u3"], "ratings.svg")
    assert all(name in Path("ratings.svg").read_text(encoding="utf-8") for name in ("Zoë", "Sam (u3)"))


def test_a_page_shows_an_id_only_where_two_names_clash(named):
    with Server(named.database.path, "--public") as server:
        client = server.client()
        assert sorted(re.findall(r"\bu\d\b", words(client.get("/leaderboard")))) == ["u3", "u4"]
        page = words(client.get("/player", params={"id": "Ben", "opponent": "zoe"}))
        opponents = page.rpartition("Opponents")[2]
        assert ("Zoë" in opponents, "Sam" in opponents) == (True, False)
        assert client.get("/player?id=Sam", follow_redirects=False).headers["location"] == "/search?q=Sam"
