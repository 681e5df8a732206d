"""The club's forms, sent as a browser with no script would send them."""

import html
import re
from pathlib import Path
from types import SimpleNamespace

import pytest

from ledger import Ledger
from ledger.server import limits
from ledger.server.console import club
from ledger.store import batch_writer
from tests.importers.test_choosing_rules import HEADER, season
from tests.server.console.pages import hidden_fields, signed_in, words
from tests.server.test_midnight import CLOCK_FROM_FILE, set_clock
from tests.serving import Server, eventually
from tests.support import opening, pool, ratings, win

AMBIGUOUS = b"date,winner,loser\n01/02/2024,Ana,Bo\n03/04/2024,Ana,Cy\n"
FORMS = [route.path for route in club.ROUTES if "POST" in route.methods and not route.path.startswith("/welcome")]


@pytest.fixture
def own(site, request):
    """A new elo pool on the shared site."""
    site.ledger.append(pool(name=request.node.name))
    return request.node.name


def send(client, form, action, **fields):
    return client.post(action, data=hidden_fields(form) | fields, follow_redirects=True)


def record(client, pool, mode="singles", **fields):
    return send(client, client.get("/record", params={"pool": pool, "mode": mode}), "/record", **fields)


def upload(client, pool, content, name="results.csv"):
    fields = hidden_fields(client.get("/manage/upload")) | {"pool": pool}
    return client.post("/manage/upload", data=fields, files={"file": (name, content)})


def answer(client, question, words):
    value = re.search(f'name="answer" value="([^"]*)">[^<]*{words}', question.text, re.IGNORECASE)[1]
    return send(client, question, "/manage/upload", answer=html.unescape(value))


def games(ledger, pool):
    return ledger.log(pool=pool, types=["game"]).rows


def link_in(server):
    return re.search(r"/welcome\?code=\S+", server.log)[0]


def test_an_invitation_expires_and_ends_with_any_admins_key(ledger, monkeypatch):
    code, began = ledger.api_keys.invite(60), batch_writer.now()
    assert ledger.api_keys.is_invited(code)
    assert ledger.api_keys.signed_in(code) is None
    with monkeypatch.context() as patch:
        patch.setattr(batch_writer.time, "time_ns", lambda: (began + 61_000_000) * 1000)
        assert ledger.api_keys.accept_invitation(code, "mine") is None
    ledger.create_key("organiser", "admin")
    assert (ledger.api_keys.accept_invitation(code, "mine"), ledger.api_keys.invite(60)) == (None, None)
    ledger.revoke_key("organiser")
    assert not ledger.api_keys.is_invited(code)
    assert (
        ledger.api_keys.authenticate(ledger.api_keys.accept_invitation(ledger.api_keys.invite(60), "mine")).name
        == "organiser-2"
    )


def test_a_session_is_no_invitation(ledger):
    assert not ledger.api_keys.is_invited(
        ledger.api_keys.sign_in(ledger.api_keys.authenticate(ledger.create_key("r", "reader")), 60)
    )


def test_a_zone_that_is_still_in_yesterday_takes_back_the_servers_tick(ledger, monkeypatch):
    monkeypatch.setattr(batch_writer.time, "time_ns", lambda: 1709348400 * 10**9)  # 2 March 2024, 03:00 UTC
    ledger.tick(seal=True)
    ledger.init("America/Los_Angeles")
    ledger.append(pool())
    ledger.add_game("a", "b")
    assert str(ledger.leaderboard().as_of.date()) == "2024-03-01"
    assert ledger.audit().ok


@pytest.mark.parametrize("kind", club.new_pool.KINDS.values())
def test_after_one_game_both_players_are_on_the_board_of_each_kind_of_pool(ledger, kind):
    ledger.create_pool("p", kind.system, kind.params)
    ledger.add_game("a", "b", category="blitz")
    assert [(row.rank, row.player) for row in ledger.leaderboard().rows] == [(1, "a"), (2, "b")]


@pytest.mark.parametrize("path", FORMS)
def test_a_form_needs_its_role_its_token_and_its_origin(site, path):
    token = hidden_fields(site.admin.get("/"))
    assert site.nobody.post(path).headers["location"].startswith("/sign-in")
    for client in [site.reader] if path == "/record" else [site.reader, site.service]:
        assert "this page needs" in words(client.post(path, data=hidden_fields(client.get("/"))), 403).lower()
    for fields, origin in (({"token": "x"}, "same-origin"), (token, "same-site")):
        assert "another site" in words(site.admin.post(path, data=fields, headers={"Sec-Fetch-Site": origin}), 403)


def test_a_scorer_records_in_its_own_pools_and_cannot_edit(site, own):
    scorer = signed_in(site.server, site.ledger.create_key("scorer", "service", [own, "not-yet"]))
    form = scorer.get("/record")
    done = send(scorer, form, "/record", winner_1="ana", loser_1="bo", replaces="g1")
    assert "ana 1500 → 1516 +16.0 bo 1500 → 1484 −16.0" in words(done)
    assert "Edit" not in words(done)
    assert [(game["by"], game.get("replaces")) for game in games(site.ledger, own)] == [("scorer", None)]
    assert "limited to" in words(send(scorer, form, "/record", pool="p", winner_1="ana", loser_1="bo"), 403)
    assert "crowd" not in words(send(scorer, form, "/record", pool="not-yet", winner_1="ana", loser_1="bo"), 404)
    assert scorer.get("/record", params={"pool": "p", "game": "g1"}).status_code == 404


def test_the_same_form_twice_stores_one_game_and_a_rematch_another(site, own):
    form = site.admin.get("/record", params={"pool": own})
    first, second = (send(site.admin, form, "/record", winner_1="ana", loser_1="bo") for _ in range(2))
    assert (first.url, len(games(site.ledger, own))) == (second.url, 1)
    send(site.admin, second, "/record", winner_1="ana", loser_1="bo")
    assert len(games(site.ledger, own)) == 2


def test_a_refused_result_keeps_what_was_typed(site, own):
    refused = record(site.admin, own, winner_1="ana", loser_1="<b>o", score="7-11")
    assert "says that the loser won" in words(refused, 422)
    assert 'value="&lt;b&gt;o"' in refused.text
    assert "Category: is needed" in words(record(site.admin, "chess", winner_1="wes", loser_1="bea"), 422)


def test_a_shared_name_a_new_name_and_an_outlying_date_are_each_asked_about(site, own):
    site.ledger.append(win("sam-1", "sam-2", pool=own))
    for id in ("sam-1", "sam-2"):
        site.ledger.set_name(id, "Samira")
    asked = record(site.admin, own, winner_1="samira", loser_1="Quentin", played="2004-03-01")
    assert "I meant Samira (sam-1) I meant Samira (sam-2)" in words(asked)
    asked = send(site.admin, asked, "/record", change="", **{"meant:samira": "sam-2"})
    assert "Nobody is called Quentin" in words(asked)
    asked = send(site.admin, asked, "/record", add="1", change="")
    assert "1 Mar 2004 is over a year from the rest" in words(asked)
    assert len(games(site.ledger, own)) == 1
    assert "Recorded for 1 Mar 2004" in words(send(site.admin, asked, "/record", odd_date="1", change=""))


def test_an_order_of_finish_skips_spare_rows_and_can_have_more(site, own):
    longer = record(site.admin, own, "finish", place_1="ana", more="1")
    assert games(site.ledger, own) == []
    send(site.admin, longer, "/record", place_1="ana", place_3="bo", place_6="cy")
    assert ratings(site.ledger, own) == {"ana": 1516, "bo": 1500, "cy": 1484}


def test_an_edit_is_stored_once_and_a_stale_one_is_refused(site, own):
    site.ledger.append(win("ana", "bo", pool=own, id="g"))
    form = site.admin.get("/record/edit", params={"pool": own, "game": "g"})
    fields = {"player_1": "ana", "score_1": "0", "player_2": "cy", "score_2": "1", "played": "2024-03-01"}
    for _ in range(2):
        assert "Corrected for 1 Mar 2024" in words(send(site.admin, form, "/record/edit", **fields))
    assert "was edited already" in words(send(site.admin, form, "/record/edit", **fields | {"score_1": "1"}), 422)
    assert (ratings(site.ledger, own), len(games(site.ledger, own))) == ({"cy": 1516, "ana": 1484}, 2)


def test_a_pools_page_finds_better_rules_and_adopts_them_once_after_a_preview(site, own):
    assert "Find the best rules" in words(site.admin.get("/manage/pool", params={"pool": own}))
    assert "too few games to tell" in words(site.admin.get("/manage/pool/tune", params={"pool": own}))
    site.ledger.append(opening("A", 1500, at="1999-01-01", pool=own))  # which leaves only the pool's own system to try
    read = upload(site.admin, own, "\n".join([HEADER, *season(1000, 0.8)]).encode(), name=f"{own}.csv")
    assert "Find better ones" in words(send(site.admin, read, "/manage/upload", confirm="1"))
    before = site.ledger.position
    preview = site.admin.get("/manage/pool/tune", params={"pool": own})
    assert ("Who would move" in words(preview), site.ledger.position) == (True, before)
    for _ in range(2):
        assert "rated by the new rules" in words(send(site.admin, preview, "/manage/pool/tune"))
    assert site.ledger.position == before + 1
    assert site.ledger.rules(own).params["advantage"] == pytest.approx(241, abs=40)  # 400 × log₁₀(0.8 ÷ 0.2)


def test_an_upload_can_make_a_new_pool_with_the_rules_that_suit_it(site, own):
    fields = hidden_fields(site.admin.get("/manage/upload")) | {"pool": own, "new_pool": "made by an upload"}
    content = b"date,winner,loser\n2024-01-02,ana,bo\n"
    read = site.admin.post("/manage/upload", data=fields, files={"file": ("few.csv", content)})
    assert "Chose elo, the usual default" in words(read)
    send(site.admin, read, "/manage/upload", confirm="1")
    assert ratings(site.ledger, "made by an upload") == {"ana": 1516, "bo": 1484}


def test_tiers_rules_and_a_season_are_each_stored_once(site, own):
    site.ledger.append(win("ana", "bo", pool=own))
    form, before = site.admin.get("/manage/pool", params={"pool": own}), site.ledger.position
    preview = site.admin.get("/manage/pool/season", params={"pool": own, "name": "Spring", "keep": "0.5"})
    assert "ana 1516 → 1508" in words(preview)
    assert site.ledger.position == before
    for _ in range(2):
        send(site.admin, form, "/manage/pool/tiers", tier_1="Gold", from_1="1505", tier_2="", from_2="")
        send(site.admin, form, "/manage/pool/rules", param_k="20", param_start="1500")
        assert "The season is saved" in words(send(site.admin, preview, "/manage/pool/season"))
    assert [row["by"] for row in site.ledger.log(after=before).rows] == ["the-admin"] * 3
    rules = site.ledger.rules(own)
    assert (rules.tiers, rules.params["k"], ratings(site.ledger, own)["ana"]) == ({"Gold": 1505}, 20, 1508)
    assert "is not a number" in words(send(site.admin, form, "/manage/pool/rules", param_k="nan"), 422)


def test_a_key_is_shown_once_and_revoked_but_never_ones_own(site, own):
    form = site.admin.get("/manage/keys")
    made = send(site.admin, form, "/manage/keys", name="Tuesday", role="service", pool_1=own)
    secret = re.search(r"rl_[\w-]+", made.text)[0]
    assert site.ledger.api_keys.authenticate(secret).pools == [own]
    assert secret not in send(site.admin, form, "/manage/keys/revoke", key="Tuesday").text + site.server.log
    assert site.ledger.api_keys.authenticate(secret) is None
    assert "signed in with that key" in words(send(site.admin, form, "/manage/keys/revoke", key="the-admin"), 422)


def test_a_files_fault_offers_the_setting_that_mends_it(site, own):
    refused = upload(site.admin, own, b"date,winner,loser\n2024-03-01,ana,bo\n2024-03-02,ana,cy\nsoon,bo,cy\n")
    assert "leave such rows out with “Leave out bad rows”" in words(refused, 422)
    assert "--" not in words(refused, 422)
    preview = send(site.admin, refused, "/manage/upload", skip_invalid="on", confirm="1")  # not what that page showed
    assert "Add 2 games" in words(preview)
    assert games(site.ledger, own) == []
    for _ in range(2):
        send(site.admin, preview, "/manage/upload", skip_invalid="on", confirm="1")
    assert [game["by"] for game in games(site.ledger, own)] == ["the-admin"] * 2


@pytest.mark.parametrize("size", [limits.UPLOAD_BYTES + 1, limits.UPLOAD_FORM_BYTES])
def test_a_file_over_the_stated_limit_is_refused(site, size):
    assert "At most 20 MB" in words(site.admin.get("/manage/upload"))
    assert "at most 20 MB" in words(upload(site.admin, "p", bytes(size)), 413)


@pytest.mark.parametrize("fields", [{"content": "é"}, {"content": "eJw="}, {"options": "["}, {"answer": '{"x": 1}'}])
def test_a_damaged_upload_form_is_refused(site, own, fields):
    assert "damaged" in words(send(site.admin, upload(site.admin, own, AMBIGUOUS), "/manage/upload", **fields), 422)


def test_matchups_are_the_fairest_and_need_a_key(site, own):
    strengths = {"m1": 1900, "m2": 1700, "m3": 1690, "m4": 1490, "m5": 1480}
    site.ledger.append([opening(name, rating, pool=own) for name, rating in strengths.items()])
    query = {"pool": own, "player": ["m1", "m2", "m3"], "others": " M4"}
    teams = words(site.reader.get("/matchups", params=query | {"sides": 2}))
    assert re.search(r"(\d+)% chance to win m1 m4 \1% chance to win m2 m3", teams)
    pairs = words(site.reader.get("/matchups", params=query | {"sides": 1, "others": "m4, m5"}))
    assert re.search(r"win m2 \d+% chance to win m3 .*win m4 \d+% chance to win m5 .*m1 sits this round out", pairs)
    site.ledger.set_name("m4", "Émile")
    site.ledger.ban("m5", reason="abuse")
    query = {"pool": own, "sides": 3, "others": "emile, m5, m99", "meant:m99": "m99"}
    three = words(site.reader.get("/matchups", params=query))
    assert all(each in three for each in ("finish first Émile", "m5 account closed", "m99 new player"))
    assert site.nobody.get("/matchups").status_code == 303


@pytest.fixture
def two_servers(postgres, tmp_path):
    """On PostgreSQL, a minute before midnight in Tokyo, with one browser's cookies for both."""
    set_clock(tmp_path, "2024-05-02T23:59:00+09:00")
    (temporary := tmp_path / "temporary").mkdir()
    db, options = postgres.new_database(), {"program": ("-c", CLOCK_FROM_FILE), "env": {"TMPDIR": str(temporary)}}
    with Server(db, "--create", **options) as first, Server(db, **options) as second, Ledger(db) as ledger:
        one, two = first.client(), second.client()
        two.cookies.jar = one.cookies.jar
        yield SimpleNamespace(one=one, two=two, link=link_in(first), ledger=ledger, temporary=temporary, first=first)


def test_a_clubs_evening_on_postgres_across_two_servers_and_a_midnight(two_servers, tmp_path):
    one, two, ledger, link = two_servers.one, two_servers.two, two_servers.ledger, two_servers.link
    stranger = two_servers.first.client()
    strangers_form, form = stranger.get(link), two.get(link)
    setup = {"timezone": "Asia/Tokyo", "kind": "singles", "pool": "Club"}
    assert "unknown time zone" in words(send(one, form, "/welcome", **setup | {"timezone": "Mars"}), 422)
    click = one.build_request("POST", "/welcome", data=hidden_fields(form) | setup)
    answers = [one.send(click).text for _ in range(2)]  # a double click
    assert all("pool%3DClub%26mode%3Dsingles" in answer for answer in answers)
    keys = {re.search(r"rl_\w+", answer)[0] for answer in answers}
    assert [ledger.api_keys.authenticate(key).name for key in keys] == ["organiser"]
    assert len(ledger.keys()) == 1
    assert "no longer works" in words(send(stranger, strangers_form, "/welcome", **setup), 403)

    form = two.get("/record")
    game = {"winner_1": "Ana", "loser_1": "Bo", "played": "2024-05-02", "add": "1"}
    send(one, form, "/record", **game)
    late_form = one.get("/record")
    set_clock(tmp_path, "2024-05-03T00:00:30+09:00")
    send(two, form, "/record", **game)
    done = send(two, late_form, "/record", **game)
    assert "Recorded for 2 May 2024" in words(done)
    assert "Ana 1516 → 1531" in words(done)  # 32 × 0.454 more
    assert 'name="played" value="2024-05-03"' in done.text
    assert [str(game["at"].date()) for game in games(ledger, "Club")] == ["2024-05-02"] * 2

    preview = answer(two, upload(one, "Club", AMBIGUOUS), "day")
    assert list(Path(two_servers.temporary).iterdir()) == []
    assert "Added 2 games" in words(send(one, preview, "/manage/upload", confirm="1"))
    assert str(games(ledger, "Club")[-1]["at"].date()) == "2024-04-03"
    assert eventually(lambda: "Cy" in words(two.get("/leaderboard")))
    assert ledger.audit().ok
