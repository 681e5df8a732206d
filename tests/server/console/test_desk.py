"""Verdicts, the log and the audit, through the desk's forms."""

import html
import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from ledger import Ledger
from ledger.importers.options import ImportOptions
from ledger.queries.fair_play.log_lines import log_lines
from ledger.queries.fair_play.verdicts import ban_reasons
from tests.server.console.pages import BROWSER, confirm, follow, hidden_fields, preview, words
from tests.support import draw, match, pool, ratings, teams, win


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
    terms = {"reason": "cheating", "since": "2024-02-01", "games": "keep_wins", "note": '<i>"x" & y'}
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
        ({"player": "ana", "reason": "abuse", "games": "refund"}, "Their games: is only for cheating"),
        ({"player": "ana", "reason": "cheating", "since": "soon"}, "Since: 'soon' is not an ISO 8601 time"),
        ({"type": "unban", "player": "ana"}, "'ana' is not banned"),
        ({"type": "void", "pool": "p", "target": "g0"}, "Result: the pool 'p' has no event 'g0'"),
        ({"type": "undo", "target": "1"}, "both events. Position 1 is a ledger event"),
        ({"type": "adjustment", "player": "nobody", "pool": "p", "points": "1"}, "no player 'nobody'"),
        ({"type": "adjustment", "player": "ana", "pool": "p", "points": "nan"}, "Points: must be"),
        ({"type": "between", "player": "ana", "opponent": "cy"}, "in which 'ana' faced 'cy'"),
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
    assert "An earlier head: must be POSITION:HASH" in audit("abc", 422)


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


def test_confirm_shows_the_new_preview_if_another_verdict_has_changed_the_consequences(site, duel):
    _, winner, loser = duel
    old = preview(site.admin, type="merge", player=loser, into=winner, note="one person")
    site.ledger.ban(loser, reason="abuse")
    new = confirm(site.admin, old)
    assert re.search(f"Nothing was stored.*“one person”.*Closes the account of {winner}", words(new))
    assert site.ledger.player(winner).status == "active"
    site.ledger.undo(site.ledger.ban("bo", reason="abuse").position)  # which changes nothing for these two
    assert "The verdict is stored" in words(confirm(site.admin, new))
    assert site.ledger.player(winner).status == "closed"


def test_back_after_a_void_shows_that_it_is_done(site, duel):
    previewed = site.admin.get(
        f"/desk/preview?type=void&pool={duel[0]}&target=g", headers=BROWSER, follow_redirects=True
    )
    confirm(site.admin, previewed)
    assert "This preview has been confirmed The void of" in words(site.admin.get(previewed.url))


def test_a_preview_says_what_each_kind_of_ban_would_cost(site, duel):
    """The winner has 16 points from the cheater, which only the exact ban takes."""
    name, winner, cheater = duel
    previewed = preview(site.admin, player=cheater, reason="cheating")
    assert re.findall(r"(\d+) players? would lose a point or more", words(previewed)) == ["1", "0", "0"]
    refund = preview(site.admin, **hidden_fields(previewed) | {"games": "refund"})
    assert "Their opponents are refunded" in words(confirm(site.admin, refund))
    assert ratings(site.ledger, name) == {winner: 1516}
    assert "is banned already, for cheating" in words(site.admin.get(f"/desk/new?player={cheater}"))
    again = preview(site.admin, player=cheater, reason="cheating")
    assert "Takes the place of an earlier ban" in words(again)
    confirm(site.admin, again)
    assert f"The ban of {cheater} for cheating superseded" in words(site.admin.get("/desk/verdicts"))


def test_a_doubles_preview_is_paged_and_filtered_and_has_each_ones_games_with_the_cheater(site):
    games = [teams(("dbl", f"mate{n}"), (f"foe{n}", f"rival{n}"), pool="doubles") for n in range(20)]
    games += [teams(*[("dbl", "main-mate"), (f"x{n}", f"y{n}")][:: (-1) ** n], pool="doubles") for n in range(4)]
    for game in games:
        for seat in game["players"]:
            seat["team"] = seat["team"][0]
    site.ledger.append([pool(name="doubles"), *games])
    first = preview(site.admin, player="dbl", reason="cheating", note="kept")
    second = follow(site.admin, first, "Next")
    assert ("1–50 of 69" in words(first), "51–69 of 69" in words(second)) == (True, True)
    mates = words(follow(site.admin, second, "Teammates"))
    assert re.findall(r"(\S+) teammate (\d+) games? with the cheater", mates)[0] == ("main-mate", "4")
    assert mates.count("with the cheater") == 21
    assert re.findall(r"(\S+) opponent 1 game against", words(site.admin.get(f"{first.url}&q=RIVAL7"))) == ["rival7"]
    assert "“kept”" in words(confirm(site.admin, second))


def test_an_adjustment_is_previewed_and_stored_once_for_each_preview(site, duel):
    name, winner, _ = duel
    fields = {"type": "adjustment", "player": winner, "pool": name, "points": "-15"}
    previewed = preview(site.admin, **fields)
    assert "goes from 1516.0 to 1501.0" in words(previewed)
    assert "The adjustment is stored" in words(confirm(site.admin, previewed))
    assert "stored already" in words(confirm(site.admin, previewed))
    stored = confirm(site.admin, preview(site.admin, **fields))
    assert ratings(site.ledger, name)[winner] == 1486
    assert re.findall(r'class="button"[^>]*>(\w+)…', stored.text.partition("<details")[2]) == ["Void", "Void"]


def test_an_import_that_was_taken_back_has_a_button_to_bring_it_back(site, tmp_path):
    (file := tmp_path / "spring.csv").write_text("date,winner,loser\n2024-03-01,ana,bo")
    site.ledger.void(batch=site.ledger.import_files([file], ImportOptions(pool="spring", system="elo")).position)
    log = site.admin.get("/desk/log?pool=spring")
    assert "The void of the import of spring.csv" in words(log)
    assert "Bring it back…" in words(log)
    previewed = follow(site.admin, site.admin.get("/manage/upload"), "Bring back…")
    assert "The unvoid of the import of spring.csv" in words(confirm(site.admin, previewed))
    assert ratings(site.ledger, "spring") == {"ana": 1516, "bo": 1484}


def test_a_player_is_renamed_and_erased_after_a_preview(site, duel):
    _, winner, loser = duel
    assert "New id: 'ana' is another player" in words(site.admin.get(f"/desk/rename?player={winner}&to=ana"), 422)
    previewed = site.admin.get(f"/desk/rename?player={winner}&to=zed&name=Zed+Doe")
    assert site.ledger.player(winner).player == winner
    site.admin.post("/desk/rename", data=hidden_fields(previewed))
    assert site.ledger.player(winner).player.in_full == "Zed Doe (zed)"

    def erase(previewed):
        return site.admin.post("/desk/erase", data=hidden_fields(previewed), follow_redirects=True)

    old = site.admin.get("/desk/erase?player=zed+doe")
    assert f"Erases “ {winner} ”, “ zed ”, “ Zed Doe ”" in words(old)
    site.ledger.merge(loser, into="zed")
    assert re.search(f"Nothing was erased.*merged with {loser}, who would be erased too", words(new := erase(old)))
    assert "The names are erased" in words(erase(new))
    assert not {"zed", loser} & set(site.ledger.player_names())
    assert "erased already" in words(erase(new), 422)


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
        "Ann first appears",
        "[erased 1] beat Ann",
        "1 vote in t1",
        "[erased 1] leaves",
        "Ann gets a display name",
        "Ann is renamed",
        "[erased 1] is erased",
        "the undo of the tick at position 12",
        "the ratings up to position 13 are sealed",
    ]
