"""Verdicts, the log and the audit, through the desk's forms."""

import html
import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.server.console.pages import confirm, hidden_fields, preview, words
from tests.support import draw, opening, pool, ratings, win


@pytest.fixture
def duel(site, request):
    """A pool in which `winner` has beaten `loser` in the game `g`."""
    name = re.sub(r"\W", "", request.node.name)
    winner, loser = f"{name}-w", f"{name}-l"
    site.ledger.append([pool(name=name)])
    site.ledger.append(win(winner, loser, pool=name, id="g"))
    return name, winner, loser


def bans_of(site, player):
    return [row for row in site.ledger.verdicts().rows if (row.type, row.player) == ("ban", player)]


def undo(site, stored):
    """Follows a verdict's Undo link, and sends the form as it comes."""
    form = site.admin.get(html.unescape(re.search(r'href="([^"]*)">Undo', stored.text)[1]))
    fields = dict(re.findall(r'name="(player|target|batch)" value="([^"]*)"', form.text))
    if chosen := re.search(r'<option value="([^"]*)" selected', form.text):
        fields["pool"] = chosen[1]
    return confirm(site.admin, site.admin.post("/desk/preview", data=hidden_fields(form) | fields))


def test_confirming_twice_bans_once(site, duel):
    _, winner, _ = duel
    first, second = (preview(site.admin, player=winner, reason="cheating") for _ in range(2))
    assert not bans_of(site, winner)
    with ThreadPoolExecutor(3) as threads:
        pages = list(threads.map(lambda each: words(confirm(site.admin, each)), [first, first, second]))
    assert sorted("stored already" in page for page in pages) == [False, True, True]
    assert [row.by for row in bans_of(site, winner)] == ["the-admin"]


def test_an_old_confirmation_does_not_bring_a_lifted_ban_back_but_a_new_one_does(site, duel):
    _, winner, _ = duel
    old = preview(site.admin, player=winner, reason="cheating")
    undo(site, confirm(site.admin, old))
    assert "no longer in force" in words(confirm(site.admin, old))
    assert site.ledger.player(winner).status == "active"
    confirm(site.admin, preview(site.admin, player=winner, reason="cheating"))
    assert site.ledger.player(winner).status == "closed"


def test_a_bans_terms_reach_the_log(site, duel):
    name, winner, loser = duel
    terms = {"reason": "cheating", "since": "2024-02-01", "keep_wins": "on", "note": '<i>"x" & y'}
    previewed = preview(site.admin, player=loser, **terms)
    assert 'Only from 2024-02-01. Wins against them are kept. “<i>"x" & y”' in words(previewed)
    confirm(site.admin, previewed)
    (ban,) = bans_of(site, loser)
    assert (str(ban.since.date()), ban.keep_wins, ban.note) == ("2024-02-01", True, terms["note"])
    assert ratings(site.ledger, name) == {winner: 1516}


def test_a_whole_batch_is_voided_and_restored(site, duel):
    name, winner, loser = duel
    site.ledger.append([win(loser, winner, pool=name), win(loser, winner, pool=name)])
    before = ratings(site.ledger, name)
    stored = confirm(site.admin, preview(site.admin, type="void", batch=site.ledger.position))
    assert ratings(site.ledger, name) == {winner: 1516, loser: 1484}
    undo(site, stored)
    assert ratings(site.ledger, name) == before


@pytest.mark.parametrize("whole_batch", [False, True])
def test_a_void_of_one_game_and_its_undo(site, duel, whole_batch):
    name, winner, loser = duel
    fields = {"batch": site.ledger.position} if whole_batch else {"pool": name, "target": "g"}
    previewed = preview(site.admin, type="void", **fields)
    assert "1516.0 1500.0 −16.0" in words(previewed)
    stored = confirm(site.admin, previewed)
    assert "1516.0 1500.0 −16.0" in words(stored)
    assert ratings(site.ledger, name) == {}
    undo(site, stored)
    assert ratings(site.ledger, name) == {winner: 1516, loser: 1484}


def test_a_merge_and_its_undo(site, duel):
    name, winner, loser = duel
    site.ledger.append(draw("main", "spare", "2024-02-01", pool=name))
    previewed = preview(site.admin, type="merge", player=winner, into="main")
    assert "1500.0 1516.0 +16.0" in words(previewed)
    stored = confirm(site.admin, previewed)
    assert ratings(site.ledger, name) == {"main": 1516, "spare": 1500, loser: 1484}
    undo(site, stored)
    assert ratings(site.ledger, name)["main"] == 1500


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"player": "nobody", "reason": "cheating"}, "'nobody'"),
        ({"player": "ana", "reason": "abuse", "keep_wins": "on"}, "Keep wins: is only for cheating"),
        ({"player": "ana", "reason": "cheating", "since": "soon"}, "Since: 'soon' is not an ISO 8601 time"),
        ({"type": "unban", "player": "ana"}, "'ana' is not banned"),
        ({"type": "void", "pool": "p", "target": "g0"}, "has no event 'g0'"),
        ({"type": "merge", "player": "ana"}, "Into: is missing"),
    ],
)
def test_a_refused_verdict_returns_to_its_form(site, fields, cause):
    position = site.ledger.position
    response = preview(site.admin, note="kept", **fields)
    assert cause in words(response, 422)
    assert 'name="note" value="kept"' in response.text
    assert site.ledger.position == position


def test_the_desk_stores_verdicts_alone(site):
    assert "Type: must be one of" in words(preview(site.admin, type="guest_left", player="ana"), 422)


def test_suspects_come_with_their_evidence(site):
    openings = [opening(name, 1500, 60, pool="fed") for name in ("booster", "feeder")]
    site.ledger.append([pool("glicko2", "fed"), *openings, *(win("booster", "feeder", pool="fed") for _ in range(30))])
    response = site.admin.get("/desk?pool=fed")
    assert "Fed by one opponent Scored 30 of 30 against feeder" in words(response)
    assert "/desk/new?type=ban&amp;player=booster" in response.text
    assert "Nobody’s results stand out" in words(site.admin.get("/desk?pool=p"))


def test_the_log_pages_back_through_every_match(site):
    address, seen = "/desk/log?pool=crowd&type=opening", []
    while address:
        response = site.admin.get(address)
        seen += re.findall(r"opening (n\d{3})", words(response))
        address = next(map(html.unescape, re.findall(r'rel="next" href="([^"]*)"', response.text)), None)
    assert seen == [f"n{number:03}" for number in reversed(range(120))]
    assert "no player 'nobody'" in words(site.admin.get("/desk/log?player=nobody"), 422)


def test_the_audit_shows_its_head_and_checks_an_earlier_one(site):
    form, head = site.admin.get("/desk/audit"), site.ledger.audit().head
    assert head in words(form)

    def audit(expect, status=200):
        return words(site.admin.post("/desk/audit", data=hidden_fields(form) | {"expect": expect}), status)

    assert "The audit passed" in audit(head)
    assert re.search("The audit failed.*was rewritten", audit("1:" + "0" * 64))
    assert "must be POSITION:HASH" in audit("abc", 422)
