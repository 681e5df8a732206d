"""Verdicts, the log and the audit, through the desk's forms."""

import html
import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from ledger import Ledger
from ledger.queries.fair_play.log_lines import log_lines
from ledger.queries.fair_play.verdicts import ban_reasons
from tests.server.console.pages import confirm, hidden_fields, preview, words
from tests.support import draw, match, opening, pool, ratings, win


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
    assert hidden_fields(form)["type"] == "undo"
    return confirm(site.admin, preview(site.admin, **hidden_fields(form)))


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
    late = confirm(site.admin, old)
    assert "has since been taken back. It is not in force" in words(late)
    assert not re.search(r'class="(notice|tag) good"', late.text)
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
    assert "Scored 30 of 30 against feeder" in words(response)
    assert "/desk/new?type=ban&amp;player=booster" in response.text
    assert "Nobody’s results stand out" in words(site.admin.get("/desk?pool=p"))


def test_the_log_pages_back_through_every_match(site):
    address, seen = "/desk/log?pool=crowd&type=opening", []
    while address:
        response = site.admin.get(address)
        seen += re.findall(r"opening of (n\d{3})", words(response))
        address = next(map(html.unescape, re.findall(r'rel="next" href="([^"]*)"', response.text)), None)
    assert seen == [f"n{number:03}" for number in reversed(range(120))]
    assert "no player 'nobody'" in words(site.admin.get("/desk/log?player=nobody"), 422)


def test_the_audit_shows_its_head_and_checks_an_earlier_one(site):
    form, head = site.admin.get("/desk/audit"), site.ledger.audit().head
    assert head in words(form)

    def audit(expect, status=200):
        return words(site.admin.post("/desk/audit", data=hidden_fields(form) | {"expect": expect}), status)

    assert re.search("The audit passed.*No earlier head was given", audit(""))
    assert re.search("The audit passed.*The head that you kept is in the log", audit(f"Head: {head}"))
    failed = audit("1:" + "0" * 64)
    assert re.search("The audit failed.*was rewritten", failed)
    assert (head in failed, "Keep this line" in failed) == (False, False)
    assert "must be POSITION:HASH" in audit("abc", 422)


def test_undo_takes_back_only_the_one_of_two_bans(site, duel):
    _, winner, _ = duel
    cheating, _ = (confirm(site.admin, preview(site.admin, player=winner, reason=r)) for r in ("cheating", "underage"))
    assert f"Keeps the account of {winner} closed, for being underage" in words(undo(site, cheating))
    assert site.ledger.ask(ban_reasons, winner) == ["underage"]


def test_a_ban_that_another_admin_has_given_is_a_duplicate(site, duel):
    _, winner, _ = duel
    previewed = preview(site.admin, player=winner, reason="abuse")
    site.ledger.ban(winner, reason="abuse")
    assert "stored already" in words(confirm(site.admin, previewed))
    assert "in force already, so there is nothing to store" in words(preview(site.admin, player=winner, reason="abuse"))
    assert len(bans_of(site, winner)) == 1


def test_a_note_stays_out_of_the_address_and_one_too_long_for_a_cookie_is_kept_too(site):
    for note in ("short-note", "李" * 2000):
        previewed = preview(site.admin, player="ana", reason="abuse", note=note)
        assert (hidden_fields(previewed)["note"], "note" in str(previewed.url)) == (note, False)


def test_case_accents_and_spaces_do_not_matter_and_near_names_are_offered(site):
    site.ledger.append(
        [pool(name="near"), win("José Raúl", "Twin", pool="near"), win("twin", "José Raúl", pool="near")]
    )
    assert hidden_fields(preview(site.admin, player=" jose raul ", reason="abuse"))["player"] == "José Raúl"
    assert "Besides twin there is Twin" in words(preview(site.admin, player="twin", reason="abuse"))
    assert "Did you mean Twin twin" in words(preview(site.admin, player="TWIN", reason="abuse"), 422)
    assert "Did you mean José Raúl" in words(preview(site.admin, type="merge", player="twin", into="Jose Rual"), 422)
    assert "José Raúl beat Twin" in words(site.admin.get("/desk/log?player=jose+raul"))


def test_the_log_marks_what_is_void_and_has_the_day_played_and_the_batch(site):
    site.ledger.append(pool(name="marked"))
    last = site.ledger.append([win("ana", "bo", "2024-02-03", pool="marked", id=id) for id in ("m1", "m2")]).position
    void = site.ledger.void("m1", pool="marked").position
    response = site.admin.get("/desk/log?pool=marked&id=m1")
    assert "ana beat bo void marked Played 3 Feb 2024" in words(response)
    assert f"in the batch of positions {last - 1} to {last}" in words(response)
    assert re.findall(r'class="button"[^>]*>(\w+)…', response.text.partition("<details")[2]) == ["Restore"]
    assert f"{void} The void of “ana beat bo, 3 February 2024, in marked”" in words(
        site.admin.get("/desk/log?pool=marked")
    )
    assert "bo 3 Feb 2024 · marked 1 void" in words(site.admin.get("/desk/struck?player=ana&opponent=bo"))


def test_every_kind_of_event_has_a_line_of_words():
    with Ledger("ledger.db") as ledger:
        visitor = match({}, players=[{"id": "g", "score": 1, "guest": True}, {"id": "a", "score": 0}])
        tally = {"type": "tally", "id": "m", "pool": "t", "tournament": "t1", "played": "e4", "votes": {"a": "e4"}}
        ledger.append([pool(), pool("tsr", "t"), visitor, tally, {"type": "guest_left", "player": "g"}])
        ledger.append({"type": "name", "player": "a", "name": "Ann"})
        ledger.rename("a", "b")
        ledger.erase("g")
        ledger.undo(ledger.tick("2024-03-05").position)
        ledger.seal()
        lines = ledger.ask(log_lines, range(1, 100))
    assert [(line.words, line.status) for line in lines if line.status] == [("5 March 2024 begins", "taken back")]
    assert [line.words for line in lines if not line.status] == [
        "days follow UTC",
        "the pool p",
        "the pool t",
        "[erased 1] first appears",
        "b first appears",
        "[erased 1] beat b",
        "1 vote in t1",
        "[erased 1] leaves",
        "b gets a display name",
        "b is renamed",
        "[erased 1] is erased",
        "the undo of the tick at position 12",
        "the ratings up to position 13 are sealed",
    ]
