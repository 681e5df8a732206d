"""Corrections, partners and opponents on a player's page."""

import html
import re

from ledger.queries.players.account import account
from tests.server.console.pages import words
from tests.support import DAY, loss, opening, pool, win


def text(site, address):
    return words(site.nobody.get(address))


def test_a_rating_that_a_ban_emptied_keeps_a_tile_that_agrees_with_its_statement(site):
    chess = {"pool": "emptied"}
    site.ledger.append([pool("csr", "emptied"), opening("victim", 1394, 60, category="blitz", games=40, **chess)])
    site.ledger.append(loss("victim", "only-foe", clock={"base": 900, "increment": 0}, **chess))
    site.ledger.ban("only-foe", reason="cheating")
    site.ledger.append(opening("victim", 1423, 60, "2024-03-05", category="blitz", games=40, **chess))
    page = site.nobody.get("/player?id=victim")
    assert "emptied rapid 1423 No game counts · see the correction" in words(page)
    statement = text(site, html.unescape(re.search(r'class="standing lost" href="([^"#]*)', page.text)[1]))
    assert re.search(r"Starting rating \S* ?1423 .* Removed the loss of 1 Mar 2024 .* 1394 ", statement)
    rows = [row for row in site.ledger.explain("victim").rows if row.category == "rapid"]
    assert round(sum(row.change for row in rows), 6) == 1423


def test_small_corrections_are_folded_and_each_says_how_it_came(site):
    here, strangers = {"pool": "folding"}, [f"stranger{number}" for number in range(25)]
    site.ledger.append([pool(name="folding"), *(win(name, "go-between", **here) for name in strangers)])
    site.ledger.append(win("sufferer", "go-between", "2024-03-02", **here))
    site.ledger.append([loss("sufferer", "crook", day, **here) for day in ("2024-03-03", "2024-03-04")])
    for name in ("crook", *strangers):
        site.ledger.ban(name, reason="cheating")
    for client in (site.nobody, site.reader, site.admin):
        page = client.get("/player?id=sufferer")
        folded, real = re.findall(r'<details class="line correction.*?</details>', page.text, re.DOTALL)
        assert "25 small corrections Came through an opponent’s rating" in words(page)
        assert folded.count("<li>") == 25
        assert ("/desk/verdict" in folded) == (client is site.admin)
        assert "Removed 2 results" in real
        assert re.findall(r"<li>(.*?)</li>", real) == [f"Removed the loss of {day} Mar 2024" for day in (4, 3)]
        assert not re.search("crook|stranger", folded + real)
    assert site.ledger.ask(account, "sufferer").lines[0].row.after == 1516


def test_a_result_that_is_brought_back_and_a_change_of_rules_say_so(ledger):
    ledger.append([pool(), win("ana", "bo", id="g1"), win("ana", "cy", "2024-03-05")])
    ledger.void("g1")
    ledger.unvoid("g1")
    ledger.append({"type": "rerate", "pool": "p", "params": {"k": 10}})
    found = {name: [row for row in ledger.explain(name).rows if row.kind == "correction"] for name in ("ana", "cy")}
    (game,) = (row["position"] for row in ledger.log(id="g1").rows)
    assert [(row.removed, row.added) for row in found["ana"]] == [([game], []), ([], [game]), ([], [])]
    assert [row.through for row in found["ana"]] == [None, None, None]
    assert [row.through for row in found["cy"]] == ["opponent", "opponent", None]


def test_one_opponent_can_be_looked_up(site):
    foes = [*(f"foe{number:02}" for number in range(40)), "zoë Far"]
    site.ledger.append([pool(name="many"), *(win("busy-one", name, pool="many") for name in foes)])
    assert "zoë Far 1–0–0" not in text(site, "/player?id=busy-one")
    filtered = text(site, "/player?id=busy-one&opponent=zoefar")
    assert re.findall(r"\S+ 1–0–0", filtered) == ["Far 1–0–0"]
    assert "No opponent has “x” in their name" in text(site, "/player?id=busy-one&opponent=x")


def test_partners_stand_apart_from_opponents(site):
    sides = {"d-ana": "red", "d-bo": "red", "d-cy": "blue", "d-di": "blue"}
    seats = [{"id": name, "team": team, "score": int(team == "red")} for name, team in sides.items()]
    game = {"type": "game", "id": "d1", "pool": "doubles", "at": DAY, "players": seats}
    site.ledger.append([pool(name="doubles"), game])
    for tab in ("statement", "results"):
        page = text(site, f"/player?id=d-ana&tab={tab}")
        assert "W d-cy, d-di with d-bo" in page
        assert re.search(r"Partners .* d-bo 1–0–0 \+16.0 Opponents .* d-cy 1–0–0 \+8.0 d-di 1–0–0 \+8.0 Look", page)
    assert "Partners" not in text(site, "/player?id=ana")


def test_an_opening_is_not_the_last_game(site):
    assert "Last played Not yet" in text(site, "/player?id=lin")
    assert "Last played 1 Mar 2024" in text(site, "/player?id=wes")


def test_near_names_are_offered(site):
    assert "Did you mean one of these? newer" in text(site, "/search?q=newwer")
    assert "Did you mean one of these? ana" in words(site.nobody.get("/player?id=ANA"), 404)
    assert "cheat" not in text(site, "/search?q=cheet")
