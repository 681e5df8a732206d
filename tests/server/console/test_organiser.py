"""An organiser's everyday jobs: editing, rounds, and taking things back. Forms are sent as a browser would."""

import html
import re
from datetime import timedelta

import pytest

from tests.server.console.pages import signed_in, words
from tests.server.console.test_club import games, record, send, upload
from tests.support import opening, pool, ratings, teams, win

JARGON = re.compile(r"\b(position|batch|Gaussian|seeded start|[a-z]+_[a-z]+)\b")


@pytest.fixture
def own(site, request):
    """The name of a new elo pool on the shared site."""
    site.ledger.append(pool(name=(name := request.node.name.replace("_", " "))))
    return name


def as_filled_in(form):
    """What a browser would send of the visible boxes and lists."""
    fields = dict(
        re.findall(r'<input (?:type="(?:number|date)" )?(?:step="any" )?name="(\w+)" value="([^"]*)"', form.text)
    )
    for name, options in re.findall(r'<select name="(\w+)"(.*?)</select>', form.text, re.DOTALL):
        fields[name] = (re.search(r'value="([^"]*)" selected', options) or re.search(r'value="([^"]*)"', options))[1]
    return {name: html.unescape(value) for name, value in fields.items()}


def edit(site, pool, **changes):
    """Of the pool's latest game."""
    form = site.admin.get("/record/edit", params={"pool": pool, "game": site.ledger.games(pool).rows[0].id})
    return send(site.admin, form, "/record/edit", **as_filled_in(form) | changes)


def latest(site, pool):
    return site.ledger.games(pool).rows[0]


def link(page, label):
    return html.unescape(re.search(f'href="([^"]*)"[^>]*aria-label="{label}', page.text)[1])


def test_mending_a_name_in_edit_renames_the_player_and_stores_no_game(site, own):
    site.ledger.append([win("jose maria", "u-17", pool=own), win("JoseMaria2", "other one", "2024-02-01", pool=own)])
    site.ledger.set_name("u-17", "zoe")
    assert "Nothing was changed" in words(edit(site, own))
    assert "Renamed" in words(edit(site, own, player_1="José  María ", player_2="Zoë"))
    assert (latest(site, own).result, len(games(site.ledger, own))) == ("José María beat Zoë", 2)
    assert {"José María", "u-17"} < ratings(site.ledger, own).keys()
    assert "Corrected" in words(edit(site, own, player_1="José maría", score_1="3", score_2="1"))
    assert latest(site, own).result == "José maría beat Zoë 3-1"


def test_the_links_of_a_game_that_was_edited_or_voided_since_say_so(site, own):
    site.ledger.append([win("ana", "bo", pool=own, id="void"), win("ana", "bo", pool=own, id="edited")])
    site.ledger.void("void", pool=own)
    edit(site, own, score_1="11", score_2="7")
    for path in ("/record/edit", "/record/void"):
        for game, heading in (("void", "This game is void already"), ("edited", "This game was edited already")):
            assert words(site.admin.get(path, params={"pool": own, "game": game}), 422).startswith(heading)


def test_names_are_offered_in_order_of_the_alphabet_whatever_their_accents(site, own):
    site.ledger.append([win("Zed", "Émile", pool=own), win("dee", "Fay", pool=own)])
    page = site.admin.get("/matchups", params={"pool": own, "afresh": 1})
    assert "Who is here? dee Émile Fay Zed" in words(page)


def test_a_spelling_that_is_another_players_id_means_that_player(site, own):
    site.ledger.append([win("KIM", "bo", "2024-02-01", pool=own), win("kim", "bo", pool=own)])
    assert "Corrected" in words(edit(site, own, player_1="KIM"))
    assert ratings(site.ledger, own).keys() == {"KIM", "bo"}


def test_edit_gives_a_score_to_a_game_that_had_none_and_keeps_its_winner(site, own):
    record(site.admin, own, winner_1="ana", loser_1="bo")
    assert "scores and the places disagree" in words(edit(site, own, score_1="7", score_2="11"), 422)
    assert "is missing for bo" in words(edit(site, own, score_1="11"), 422)
    edit(site, own, score_1="11", score_2="7")
    assert latest(site, own).result == "ana beat bo 11-7"
    edit(site, own, score_1="5")
    assert latest(site, own).result == "bo beat ana 7-5"
    edit(site, own, score_1="", score_2="")
    assert latest(site, own).result == "bo beat ana"


def test_edit_adds_and_removes_players_and_keeps_what_is_known_of_the_others(site, own):
    game = win("ana", "bo", pool=own)
    game["players"][1]["left"] = True
    site.ledger.append(game)
    asked = edit(site, own, extra_1="cy", extra_2="wes & Newcomer")
    assert "Nobody is called Newcomer" in words(asked)
    send(site.admin, asked, "/record/edit", add="1", change="")
    assert latest(site, own).result == "ana & cy beat bo & wes & Newcomer"
    edit(site, own, player_4="", player_5="", extra_3="bea", score_3="0")
    sides = [[(seat.player, seat.left) for seat in side.players] for side in latest(site, own).sides]
    assert sides == [[("ana", False), ("cy", False)], [("bo", True)], [("bea", False)]]
    assert "needs two sides" in words(edit(site, own, player_2="", player_4=""), 422)


def test_edit_keeps_the_fields_that_it_has_no_box_for_while_they_make_sense(site, own):
    game = teams("ab", "cd", pool=own, context="clay", margin=3.5, weight=1.7)
    game["players"] = [seat | {"party": seat["team"], "left": seat["id"] == "c"} for seat in game["players"]]
    site.ledger.append(game)

    def stored():
        game = latest(site, own)
        seats = [(seat.player, seat.party, seat.left) for side in game.sides for seat in side.players]
        return game.context, game.margin, game.weight, seats

    edit(site, own, player_1="ana")
    seats = [("ana", "ab", False), ("b", "ab", False), ("c", "cd", True), ("d", "cd", False)]
    assert stored() == ("clay", 3.5, 1.7, seats)
    edit(site, own, player_1="c", player_2="d", player_3="ana", player_4="b")
    assert stored() == ("clay", None, 1.7, seats[2:] + seats[:2])
    edit(site, own, player_1="ana", player_3="c")
    assert stored()[3] == [("ana", None, False), ("d", "cd", False), ("c", None, True), ("b", "ab", False)]


def test_doubles_with_a_name_left_out_asks_first_and_record_then_opens_on_doubles(site, own):
    assert "Winners" not in words(site.admin.get("/record", params={"pool": own}))
    asked = record(site.admin, own, "doubles", winner_1="ana", winner_2="bo", loser_1="cy")
    assert ("This is 2 against 1" in words(asked), games(site.ledger, own)) == (True, [])
    send(site.admin, asked, "/record", short_team="1", change="")
    assert "Recorded" in words(record(site.admin, own, "doubles", winner_1="ana & bo", loser_1="cy", loser_2="wes"))
    opened = words(site.admin.get("/record", params={"pool": own}))
    assert re.search("Winners.*Recent games.*ana & bo beat cy & wes.*ana & bo beat cy", opened)


def test_an_order_of_finish_has_ties_and_teams(site, own):
    site.ledger.append(win("Brighton & Hove", "ana", pool=own))
    names = {"place_1": "ana & bo", "place_2": "cy", "place_3": "brighton & hove & wes", "place_4": "bea"}
    record(site.admin, own, "finish", **names, rank_3="2", rank_4="3")
    sides = [(side.place, [seat.player for seat in side.players]) for side in latest(site, own).sides]
    assert sides == [(1, ["ana", "bo"]), (2, ["cy"]), (2, ["Brighton & Hove", "wes"]), (4, ["bea"])]
    assert "same place twice" in words(site.admin.get("/record", params={"pool": own}))


def test_record_and_edit_give_a_context_where_the_pool_has_some(site, own):
    assert "Surface" not in words(site.admin.get("/record", params={"pool": own}))
    site.ledger.create_pool("courts", "bayes", contexts=["clay", "grass"])
    assert '"clay" selected' in record(site.admin, "courts", winner_1="ana", loser_1="bo", context="clay").text
    for context in ("grass", ""):
        edit(site, "courts", context=context)
        assert latest(site, "courts").context == (context or None)
    assert not JARGON.search(words(site.admin.get("/manage/pool", params={"pool": "courts"})))


def test_a_recent_game_is_voided_once_and_brought_back(site, own):
    site.ledger.append(win("ana", "bo", pool=own))
    scorer = signed_in(site.server, site.ledger.create_key("lists games", "scorer"))
    assert "Void" not in words(scorer.get("/record/games", params={"pool": own}))
    preview = site.admin.get(link(site.admin.get("/record/games", params={"pool": own}), "Void: ana beat bo"))
    assert not JARGON.search(words(preview))
    done, _ = (send(site.admin, preview, "/record/void") for _ in range(2))
    assert ("Voided: ana beat bo" in words(done), ratings(site.ledger, own)) == (True, {})
    assert "counts again" in words(send(site.admin, done, "/record/void"))
    assert ratings(site.ledger, own) == {"ana": 1516, "bo": 1484}


def test_a_round_of_doubles_stays_as_it_is_while_its_results_are_recorded(site, own):
    """1 + 4 against 2 + 3 is the fairest at each table. The result at the first would reorder all four."""
    strengths = {f"d{number}": 1600 - 3 * number for number in range(1, 10)}
    site.ledger.append([opening(name, rating, pool=own) for name, rating in strengths.items()])
    scorer = signed_in(site.server, site.ledger.create_key("at the tables", "scorer", [own]))
    scorer.headers["accept"], scorer.follow_redirects = "text/html", True
    round = scorer.get("/matchups", params={"pool": own, "player": list(strengths), "sides": "doubles"})
    tables = r"Table 1 .*win d1 d4 .*win d2 d3 (.*)Table 2 .*win d5 d8 .*win d6 d7 .*d9 sits this round out"
    assert re.search(tables, words(round))
    form = scorer.get(link(round, "d2 and d3 won"))
    for again in (send(scorer, form, "/record", **as_filled_in(form)), scorer.get("/matchups")):
        assert "Recorded: d2 & d3 beat d1 & d4" in re.search(tables, words(again))[1]
        assert again.text.count(" checked") == 9
    following = words(scorer.get("/matchups", params={"pool": own, "player": list(strengths), "sides": "doubles"}))
    assert ("Recorded" in following, "d4 sits this round out" in following) == (False, True)  # who has just played
    scorer.get("/matchups", params={"afresh": 1})
    assert " checked" not in scorer.get("/matchups").text


def test_matchups_ask_about_a_mistyped_name_and_record_three_sides(site, own):
    site.ledger.append([opening(name, 1500, pool=own) for name in ("Rosalind", "t2", "t3", "t4", "t5")])
    query = {"pool": own, "player": ["t2", "t3", "t4", "t5"], "others": "Rosalnd, Xavi", "sides": 3}
    asked = words(site.admin.get("/matchups", params=query))
    assert ("Nobody is called Rosalnd yet. I meant Rosalind" in asked, "chance" in asked) == (True, False)
    round = site.admin.get("/matchups", params=query | {"meant:Rosalnd": "Rosalind", "meant:Xavi": "Xavi"})
    form = site.admin.get(link(round, '[^"]*Xavi[^"]* won'))
    fields = as_filled_in(form) | {"add": "1"}
    assert "Choose a place for" in words(send(site.admin, form, "/record", **fields), 422)
    after = words(send(site.admin, form, "/record", **fields | {"rank_2": "3", "rank_3": "2"}))
    assert ("Recorded" in after, "Xavi new player" in after) == (True, True)
    order = [" & ".join(seat.player for seat in side.players) for side in latest(site, own).sides]
    assert order == [fields["place_1"], fields["place_3"], fields["place_2"]]


def test_a_season_is_set_for_later_and_taken_back_and_an_empty_pool_removed(site, own):
    where, later = {"pool": own}, site.ledger.today() + timedelta(30)
    preview = site.admin.get("/manage/pool/season", params=where | {"name": "Next", "begins": later, "keep": 0})
    settings = send(site.admin, preview, "/manage/pool/season")
    assert f"Next Begins on {later.day} " in words(settings)
    taken = site.admin.get("/manage/pool/season", params=where | {"name": "Next"})
    assert "season called 'Next' already" in words(taken, 422)
    taking_back = site.admin.get(link(settings, "Take back Next"))
    for _ in range(2):
        assert "taken back" in words(send(site.admin, taking_back, "/manage/pool/season/take-back"))
    assert [row.season for row in site.ledger.seasons(own).rows] == ["first"]
    refused = send(site.admin, settings, "/manage/pool/rules", param_min_games="-1")
    others = map(site.admin.get, ("/manage", "/manage/new-pool", "/manage/backup", "/manage/keys", "/publish"))
    for page in (preview, settings, taken, taking_back, refused, *others):
        assert not JARGON.search(words(page, page.status_code))

    site.ledger.append(win("ana", "bo", pool=own, id="g"))
    site.ledger.start_season("Now", pool=own)
    assert "Remove" not in words(site.admin.get("/manage/pool", params=where))
    assert "has results" in words(send(site.admin, settings, "/manage/pool/remove"), 422)
    site.ledger.void("g", pool=own)
    for _ in range(2):
        assert "The pool is removed" in words(send(site.admin, settings, "/manage/pool/remove"))
    assert own not in [each.pool for each in site.ledger.pools()]


def test_the_results_that_were_downloaded_upload_as_the_same_games(site, own):
    site.ledger.create_pool("first home", "elo")
    site.ledger.add_game("=Ola & Bye", "ana & bo", score="11-7", pool="first home")
    sheet = site.admin.get("/manage/backup/results", params={"pool": "first home"}).content
    assert "Nothing in this file is new" in words(upload(site.admin, "first home", sheet))
    send(site.admin, upload(site.admin, own, sheet), "/manage/upload", confirm="1")
    assert latest(site, own).result == "=Ola & Bye beat ana & bo 11-7"


def test_only_an_admin_downloads(site):
    for path in ("ledger", "results?pool=p", "table?pool=p"):
        statuses = [client.get(f"/manage/backup/{path}").status_code for client in (site.nobody, site.service)]
        assert statuses == [303, 403]
