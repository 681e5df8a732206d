"""The ladder from the command line, over HTTP and in the console."""

import csv
import json

import pytest
from typer.testing import CliRunner

from ledger import Ledger
from ledger.cli.main import app
from scripts.simulate import simulate_teams
from tests.server.calls import ok, post, problem
from tests.server.console.pages import words
from tests.serving import Server
from tests.support import lines, pool, ratings, run, win


def cli(*arguments, stdin=None):
    done = CliRunner().invoke(app, list(map(str, arguments)), input=stdin, catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return done.stdout


def said(*arguments, **options):
    return " ".join(cli(*arguments, **options).split())


def test_a_ladder_is_run_from_the_command_line():
    cli("pool", "create", "p", "--tier", "Gold=1510", "--tier", "Silver=1490")
    told = said("append", "-", stdin=lines(win("u1", "u2")))
    assert "u1 moves up to Gold in p. u2 moves down out of Silver in p." in told
    cli("name", "u1", "=Ana()")
    start = ("season", "start", "spring", "--at", "2024-04-01", "--keep", 0.5, "--placements", 2)
    assert "The champion of the season first in p becomes =Ana()." in said(*start, "--dry-run")
    position = json.loads(cli(*start, "--format", "json"))["position"]
    assert "first 2024-04-01 1 =Ana() (u1) 1516 spring 2024-04-01 still running 0" in said("season", "list")
    assert "Nobody is listed: 2 of 2 have yet to finish the season's 2 placement games." in said("leaderboard")
    assert "1 u1 =Ana() 1516 1 2024-03-01 Gold" in said("leaderboard", "--season", "first")
    rows = csv.DictReader(cli("leaderboard", "--season", "first", "--as-seen", "--format", "csv").splitlines())
    assert [row["name"] for row in rows] == ["'=Ana()", ""]
    card = said("player", "u1")
    assert card.startswith("=Ana() (u1, active)")
    assert card.endswith("p first 1 1 of 2 1516 Gold")
    assert "=Ana() (u1) 0 0.50 1500.0 -16.0 1484.0 2024-04-01 (the season spring begins)" in said("history", "u2")
    cli("undo", position)
    assert "=Ana() (u1) 1516.0 1510.0 -6.0" in said("rerate", "--param", "k=20", "--note", "calmer")
    cli("rules", "set", "--tier", "Top=1505")
    rules = said("rules", "show")
    assert all(part in rules for part in ("Tiers: Top from 1505", "Rated anew from the start", "elo k=20", "calmer"))
    cli("rules", "set", "--no-tiers")
    assert "Tiers:" not in said("rules", "show")


def test_tune_adopts_what_it_finds_in_one_event_that_can_be_undone(ledger):
    ledger.append([pool(k=1), *simulate_teams(300, 10, team_size=1).events("p")])
    end, before = ledger.position, ratings(ledger)
    preview = json.loads(cli("tune", "--param", "k", "--adopt", "--dry-run", "--format", "json"))
    assert (preview["params"]["k"] > 1, preview["adopted"]["moved"], ledger.position) == (True, 10, end)
    imagined = dict(ledger.what_if(params=preview["params"]).select("player", "what_if_rating").rows())
    assert "Players who gain" in said("tune", "--param", "k", "--adopt")
    assert (ratings(ledger), ledger.position) == (imagined, end + 1)
    cli("undo", end + 1)
    assert ratings(ledger) == before


@pytest.mark.parametrize("system", [[], ["--system", "glicko2"]])
def test_tune_adopts_nothing_that_it_measured_as_worse(ledger, system):
    """One player always wins, so tuning learns to be sure. In the games held out, the other does."""
    games = [win(*("ab" if day <= 24 else "ba"), f"2024-03-{day:02}", neutral=True) for day in range(1, 28)]
    ledger.append([pool(k=1), *games])
    end = ledger.position
    refused = run("tune", *system, "--split", "2024-03-25", "--adopt", "--format", "json")
    assert "Nothing was adopted: the tuned rules forecast the games held out worse than the pool's" in refused.stderr
    assert (json.loads(refused.stdout)["adopted"], ledger.position) == (None, end)
    assert "rating-ledger rerate" not in run("tune", *system, "--split", "2024-03-25").stdout


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """The cheater won the first season, ahead of u1, and was banned in the second."""
    with Ledger(tmp_path_factory.mktemp("ladder") / "site.db") as ledger:
        ledger.append([pool() | {"tiers": {"<Gold> bad": 1510}}, pool(name="other"), win("far", "u2", pool="other")])
        ledger.append([win("cheat", "x"), win("cheat", "y"), win("u1", "u2")])
        ledger.set_name("u1", "<i>Ana</i>")
        ledger.start_season("spring", pool="p", at="2024-04-01", keep=0.5)
        ledger.append(win("u1", "u3", "2024-04-02"))
        ledger.ban("cheat", reason="cheating")
        keys = {"admin": ledger.create_key("boss", "admin"), "limited": ledger.create_key("game", "service", ["p"])}
        with Server(ledger.database.path, "--public") as server:
            yield ledger, {role: server.client(key) for role, key in (keys | {"public": None}).items()}


def test_past_seasons_over_http(site):
    _, clients = site
    rows = ok(clients["public"].get("/v1/pools/p/seasons"))["rows"]
    assert [(row["season"], row["champion"], row["name"]) for row in rows] == [
        ("first", "u1", "<i>Ana</i>"),
        ("spring", None, None),
    ]

    def leader(role, **query):
        return ok(clients[role].get("/v1/pools/p/leaderboard", params={"season": "first", **query}))["rows"][0][
            "player"
        ]

    assert (leader("admin"), leader("admin", as_seen=True), leader("public", as_seen=True)) == ("u1", "cheat", "u1")
    problem(clients["public"].get("/v1/pools/p/leaderboard?season=winter"), 404)
    assert [news["season"] for news in ok(clients["limited"].get("/v1/changes"))["seasons"]] == ["spring"]
    assert ok(clients["limited"].get("/v1/players?q=ana"))["rows"] == [{"player": "u1", "name": "<i>Ana</i>"}]


def test_the_console_shows_seasons_tiers_and_names_as_text(site):
    public = site[1]["public"]
    board = public.get("/leaderboard?pool=p&season=first")
    assert "1 <i>Ana</i> <Gold> bad 1516" in words(board)
    assert "with every later correction. Show it as seen then" in words(board)
    assert "<i>" not in board.text
    assert "<bdi>&lt;Gold&gt; bad</bdi>" in board.text
    assert "First season The start to 1 Apr 2024 <i>Ana</i> 1516 1" in words(public.get("/seasons?pool=p"))
    page = words(public.get("/player?id=u1"))
    # 1508 beats 1500: 32 × 0.4885 = 15.6
    assert "spring 1 game, 1–0–0, peak 1524 1 1524 First season <Gold> bad 1 game 1 of 2 1516" in page
    assert "The season spring begins" in page
    assert "<i>Ana</i>" in words(public.get("/player?id=u3"))
    assert "<Gold> bad 1510" in words(public.get("/rules?pool=p"))


def test_a_limited_key_names_only_players_with_no_result_elsewhere(site):
    ledger, clients = site

    def name(player):
        return post(clients["limited"], {"type": "name", "player": player, "name": "Given"})

    for player in ("u2", "far"):
        assert "no result outside its pools" in problem(name(player), 403)["detail"]
    for player in ("y", "not-seen-yet"):
        ok(name(player))
    assert ledger.display_names(["u2", "far", "y", "not-seen-yet"]) == {"y": "Given", "not-seen-yet": "Given"}


def test_an_append_over_http_says_who_moves_up(site):
    changes = ok(post(site[1]["limited"], win("n1", "n2", "2024-04-03"), dry_run=True))["changes"]
    assert [(change["level"], change["level_change"]) for change in changes] == [("<Gold> bad", "up"), (None, None)]


def test_only_an_admin_renames_and_erases_and_a_dry_run_changes_nothing(site):
    ledger, clients = site
    admin, end = clients["admin"], ledger.append({"type": "name", "player": "a/b", "name": "Leaver"}).position
    for path in ("/v1/players/a%2Fb/rename?to=c", "/v1/players/a%2Fb/erase"):
        problem(clients["limited"].post(path), 403)
        problem(clients["public"].post(path), 401)
    assert ok(admin.post("/v1/players/a%2Fb/rename?to=c&dry_run=true"))["player"] == "c"
    assert ok(admin.post("/v1/players/a%2Fb/erase?dry_run=true"))["names"] == ["a/b", "Leaver"]
    problem(admin.post("/v1/players/a%2Fb/erase?dryrun=true"), 422)
    problem(admin.post("/v1/players/a%2Fb/erase", json={"dry_run": True}), 422)
    problem(admin.post("/v1/players/a%2Fb/rename?to=u1"), 422)
    assert ledger.position == end
    ok(admin.post("/v1/players/a%2Fb/rename?to=c"))
    assert ledger.player("c").name == "Leaver"
    placeholder = ok(admin.post("/v1/players/c/erase"))["player"]
    assert (ledger.player(placeholder).name, ledger.search("Leaver")) == (None, [])
    assert [row["by"] for row in ledger.log(after=end).rows] == ["boss", "boss"]
