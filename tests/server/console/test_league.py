"""What the pages tell a league's players: form, movement, tiers, scores, champions and corrections."""

import html
import re

import pytest

from ledger.audience import seen_by
from ledger.pages.charts import rating_chart
from ledger.pages.rendering import ordinal
from ledger.queries.boards.overview import overview
from ledger.queries.players import profile, recent_corrections
from ledger.queries.players.lost_standings import lost_standings
from tests.server.console.pages import hidden_fields, words
from tests.support import DAY, draw, loss, match, opening, pool, standing, teams, win


def text(site, address):
    return words(site.nobody.get(address))


def add(site, name, events, system="elo", **fields):
    site.ledger.append([pool(system, name) | fields, *(event | {"pool": name} for event in events)])


def season(name, at, **terms):
    return {"type": "season", "pool": "p", "name": name, "at": at, **terms}


def link(response, words):
    return html.unescape(re.search(f'href="([^"]*)"[^>]*>(<bdi>)?{words}', response.text)[1])


def moves(ledger):
    found = ledger.ask(overview)
    return {row.player: "new" if t.is_new else t.climbed for row, t in zip(found.board.rows, found.trends, strict=True)}


def test_form_is_the_seasons_latest_five_games_and_an_adjustment_is_none(ledger):
    games = [win("a", "b"), win("a", "b"), loss("a", "b"), draw("a", "b"), win("a", "b"), loss("a", "b")]
    ledger.append([pool(), *games, {"type": "adjustment", "pool": "p", "player": "a", "points": 99, "at": DAY}])
    ledger.append([season("two", "2024-04-01"), win("a", "b", "2024-04-02")])
    for name, scores in (("first", [1, 0, 0.5, 1, 0]), ("two", [1])):
        trend = ledger.ask(overview, season=name).trends[0]
        assert [game.score for game in trend.form] == scores
        assert trend.season_games == (6 if name == "first" else 1)


def test_movement_is_against_the_corrected_board_of_seven_days_before(ledger):
    ledger.append([pool(), opening("a", 1600), opening("b", 1590), opening("c", 1000)])
    assert moves(ledger) == {"a": 0, "b": 0, "c": 0}
    ledger.append([win("b", "a", "2024-03-08"), opening("d", 1200, at="2024-03-08")])
    assert moves(ledger) == {"b": 1, "a": -1, "d": "new", "c": -1}
    ledger.append(opening("e", 1100))  # which is late, and so was there a week ago
    assert moves(ledger) == {"b": 1, "a": -1, "d": "new", "e": -1, "c": -1}
    ledger.tick("2024-03-15")
    assert set(moves(ledger).values()) == {0}


def test_neither_movement_nor_the_latest_results_tell_of_a_closed_account(site, ledger):
    ledger.append([pool(), opening("top", 2000), opening("a", 1600), opening("b", 1500), win("top", "b", "2024-03-08")])
    assert moves(ledger) == {"top": 0, "a": 0, "b": 0}
    ledger.ban("top", reason="abuse")
    assert moves(ledger) == moves(seen_by(ledger, "public")) == {"a": 0, "b": 0}
    for address in ("/", "/results?pool=p", "/results?pool=p&date=2024-03-02&view=seen"):
        assert not re.search("closed account|cheat|rude", text(site, address))
    assert "This account is closed" in text(site, "/versus?pool=p&id=cy&opponent=rude")


def test_the_front_page_has_the_season_the_leader_all_champions_and_the_latest_results(site):
    games = [win("fp-a", "fp-b"), win("fp-c", "fp-d"), season("Summer", "2024-04-01", keep=0)]
    add(site, "front", [*games, match({"fp-b": 7, "fp-d": 11}, "2024-04-02", context="Hall")])
    page = " ".join(text(site, f"/?page={number}") for number in (1, 2))
    assert "front Summer 1 fp-d 1516 W 2 fp-b 1484 L Champions, First season: fp-a and fp-c" in page
    assert "2 Apr 2024 · front · Hall fp-d +16.0 11 fp-b −16.0 7" in page
    assert "fp-a and fp-c 1516, a shared title" in text(site, "/seasons?pool=front")


def test_a_seasons_first_day_says_why_nobody_has_a_rank_with_one_number(site):
    games = [win("fd-a", "fd-b"), season("Summer", "2024-04-01", placements=1)]
    add(site, "first-day", games, params={"min_games": 4})
    page = text(site, "/leaderboard?pool=first-day")
    assert "The season has just begun, and the top spot is open. Play 1 game in it to get a rank." in page
    assert "fd-a Needs 3 more games 1516 0 " in page
    assert standing(site.ledger, "fd-a").unlisted == "3 more games"


def test_a_players_page_leads_with_rating_rank_tier_and_the_distance_to_the_next(site):
    add(site, "tiers", [win("ti-a", "ti-b")], tiers={"Low": 1400, "Middle": 1500, "High": 1600})
    page = site.nobody.get("/player?id=ti-a")
    assert words(page).startswith("ti-a tiers Rating 1516 Rank 1st of 2 Tier Middle 84 points to High Form W")
    assert 'width="16.0%"' in page.text
    assert all(f'id="{anchor}"' in page.text for anchor in re.findall('href="#([^"]+)', page.text))
    steps = re.findall(r'tier step-(\d)"[^>]*>(.*?)<bdi>(\w+)', site.nobody.get("/rules?pool=tiers").text)
    assert [(step, bars.count("ahead"), name) for step, bars, name in steps] == [
        *(("4", 0, "High"), ("2", 1, "Middle"), ("1", 2, "Low"))
    ]


@pytest.mark.parametrize("tab", ["statement", "results"])
def test_results_have_the_stored_score_or_the_place(site, tab):
    a, b, c = (f"{name}-{tab}" for name in "abc")
    add(site, f"scores-{tab}", [match({b: 11, a: 7}), match({b: 30, a: 20, c: 10})])
    page = text(site, f"/player?id={a}&tab={tab}")
    assert f"2 2nd of 3 against {b}, {c}" in page
    assert f"L 7-11 {b}" in page
    assert "Form L 2 " in page
    assert not re.search(r"Score|Draw| D ", page)


def test_a_large_score_is_shown_in_full_everywhere(site):
    add(site, "pinball", [match({"pi-a": 12_345_678, "pi-b": 7_000_000})])
    assert site.ledger.games("pinball").rows[0].result == "pi-a beat pi-b 12345678-7000000"
    assert "W 12345678-7000000 pi-b" in text(site, "/player?id=pi-a")


def test_ordinals():
    assert [ordinal(number) for number in (1, 2, 3, 4, 11, 12, 13, 21, 112, 1003)] == [
        *("1st", "2nd", "3rd", "4th", "11th", "12th", "13th", "21st", "112th", "1,003rd")
    ]


def test_an_opponent_leads_to_the_games_against_them_and_not_those_beside_them(site):
    games = [match({"α": 2, "β": 1}), match({"α": 0, "β": 3}), match({"α": 5, "γ": 4}), teams("αβ", "γδ")]
    add(site, "rivals", games)
    opponents = site.nobody.get("/player?id=α").text.partition('id="opponents"')[2]
    page = text(site, html.unescape(re.search('href="([^"]*)"><bdi>β', opponents)[1]))
    assert "α against β Won 1 Drawn 0 Lost 1 2 games since 1 Mar 2024" in page
    assert re.findall(r"([WL] \S+ β) 1 Mar", page) == ["L 0-3 β", "W 2-1 β"]
    assert "γ" not in page


def test_leavers_protection_adjustments_and_contexts(site):
    game = teams("εζ", "ηθ", context="Dunes")
    game["players"][2]["left"] = True
    penalty = {"type": "adjustment", "player": "η", "points": -15, "at": DAY, "note": "secret-note"}
    games = [game, penalty, win("θ", "ε", context="Harbour")]
    add(site, "arena", games, "bayes", contexts=["Harbour", "Dunes"], params={"min_games": 0})
    for tab in ("statement", "results"):
        assert re.search("Adjustment 1 Mar 2024 −15.0 .* Dunes left", text(site, f"/player?id=η&tab={tab}"))
        page = text(site, f"/player?id=θ&tab={tab}")
        assert re.search(r"Dunes protected, as a teammate left: \d+\.\d points spared", page)
        assert "Strongest Harbour" in page
    assert "secret" not in text(site, "/player?id=η&tab=results")
    assert "η left , θ protected" in text(site, "/results?pool=arena&context=Dunes")
    board = text(site, link(site.nobody.get("/leaderboard?pool=arena"), "Harbour"))
    assert re.findall(r"(\S) \d+ ±\d+ ([WL ]+) 1 ", board) == [("θ", "W"), ("ε", "L")]


def test_a_recent_correction_is_announced_and_its_ring_leads_to_its_line(site):
    add(site, "robbed", [loss("ro-victim", "ro-cheat"), win("ro-victim", "ro-other")])
    site.ledger.ban("ro-cheat", reason="cheating")
    site.ledger.append([draw("ro-victim", "ro-other", "2024-03-02", pool="robbed") for _ in range(25)])
    page = site.nobody.get("/player?id=ro-victim")
    assert words(page).startswith("Rating corrected by +15.3 on ")  # 1516, where it was 1484 + 32 × 0.523
    ring = html.unescape(re.search('class="jump" href="([^"]*)"', page.text)[1])
    assert ring.endswith("page=2#line-25")
    assert re.search('class="line correction" id="line-25"', site.nobody.get(ring).text)
    assert link(page, "See the correction").endswith("page=2#line-25")
    assert "corrected by" not in text(site, "/player?id=ana")  # whose correction is of 2024
    site.ledger.unban("ro-cheat")
    site.ledger.ban("ro-cheat", reason="cheating")
    assert "corrected by +15.3" in text(site, "/player?id=ro-victim")


def test_a_late_result_is_announced_too_and_the_link_leads_to_the_announced_line(site):
    add(site, "late", [win("la-a", "la-b", "2024-03-05"), draw("la-b", "la-c", "2024-03-06")])
    site.ledger.append(opening("la-b", 1900, pool="late"))
    page = text(site, "/player?id=la-a")  # whose win is now worth 32 × 10/11, and not 16
    assert re.match(r"Rating corrected by \+13\.1 on [^.]*\. A result was recorded late", page)
    assert "Correction after a late result" in page

    add(site, "later", [win("lb-a", "lb-b", "2024-03-05"), loss("lb-a", "lb-cheat", "2024-03-06")])
    site.ledger.ban("lb-cheat", reason="cheating")
    site.ledger.append(draw("lb-a", "lb-c", "2024-03-07", pool="later"))
    site.ledger.append(opening("lb-b", 1900, pool="later"))
    response = site.nobody.get("/player?id=lb-a")
    assert re.match(r"Rating corrected by \+16\.7 .* Also corrected: later by \+\S+ for late results", words(response))
    assert link(response, "See the correction").endswith("#line-2")  # under the late correction and the draw


def test_on_a_busy_pool_a_visitor_waits_only_for_the_verdicts_that_bear_on_the_player(ledger, monkeypatch):
    monkeypatch.setattr(profile, "_QUICK_REPLAYS", 0)
    monkeypatch.setattr(recent_corrections, "_BUSY_REPLAYS", 0)
    ledger.append([pool(), loss("victim", "cheat"), loss("other", "crook"), win("lucky", "b", id="g"), win("y", "z")])
    ledger.append([win("mistyped", "c", id="h"), win("twin", "d"), win("main", "e", id="own")])
    ledger.ban("cheat", reason="cheating")
    ledger.void("g")
    ledger.ban("crook", reason="cheating")
    ledger.append(win("meant", "c", replaces="h"))
    public, question = seen_by(ledger, "public"), recent_corrections.recent_corrections
    assert not public.ask(profile.profile, "victim").quick_statement
    assert public.ask(question, "y") == []
    for name, change in (("victim", 16), ("lucky", -16), ("other", 16), ("mistyped", -16)):
        assert public.ask(question, name) is None
        assert [each.change for each in public.ask(question, name, may_replay=True)] == [change]
    assert [[each.change for each in public.ask(question, name)] for name in ("victim", "meant")] == [[16], [16]]
    ledger.merge("twin", into="main")
    (merged,) = public.ask(question, "main", may_replay=True)
    assert merged.change == pytest.approx(15.26, abs=0.01)  # a second win, from 1516: 32 × 0.477


def test_someone_who_never_had_a_rating_has_lost_none(ledger):
    ledger.append([pool(), win("cheat", "early")])
    ledger.ban("cheat", reason="cheating")
    ledger.append(win("cheat", "late"))
    assert [len(ledger.ask(lost_standings, name, may_replay=True)) for name in ("early", "late")] == [1, 0]


def test_a_correction_lists_all_the_results_that_it_removed(site):
    add(site, "farmed", [*(loss("fa-victim", "fa-cheat") for _ in range(22)), win("fa-victim", "fa-other")])
    site.ledger.ban("fa-cheat", reason="cheating")
    page = text(site, "/player?id=fa-victim")
    assert ("Removed 22 results" in page, page.count("Removed the loss")) == (True, 22)


def test_a_past_season_as_seen_then_says_so_and_leads_back(site):
    add(site, "seen", [win("se-cheat", "se-a"), win("se-a", "se-b"), season("Two", "2024-04-01")])
    before = site.ledger.position
    site.ledger.ban("se-cheat", reason="cheating")
    for query in (f"position={before}", f"date={site.ledger.today()}&view=seen"):
        response = site.reader.get(link(site.reader.get(f"/leaderboard?pool=seen&{query}"), "First season"))
        assert "every later correction" not in words(response)
        assert ("1 se-cheat" in words(response)) == query.startswith("position")
        assert link(response, "Back to the latest") == "/leaderboard?pool=seen"
        corrected = words(site.reader.get(link(response, "Show it as corrected")))
        assert re.search("with every later correction.* 1 se-a 1516", corrected)


def test_the_public_pages_have_no_jargon(site):
    add(site, "plain", [win("pl-a", "pl-b")], "bayes")
    addresses = [
        "/",
        "/?page=2",
        "/player?id=wes",
        "/player?id=pl-a",
        f"/player?id=ana&position={site.ledger.position}",
    ]
    addresses += [f"/{page}?pool=plain" for page in ("leaderboard", "results", "seasons", "all-time")]
    for address in addresses:
        assert not re.search("(?i)gaussian|seeded|min_games|position|batch", text(site, address)), address
    assert "Gaussian filter" in text(site, "/rules?pool=plain")


def test_the_organiser_names_the_club_and_the_first_season(site, page):
    form = hidden_fields(site.admin.get("/manage/club"))
    typed = {"name": "<i>Riverside", "tagline": "Tuesdays & Fridays", "colour": "#ffee00"}
    assert site.service.post("/manage/club", data=form | typed).status_code == 403
    assert "is not # and six" in words(site.admin.post("/manage/club", data=form | typed | {"colour": "red"}), 422)
    position = site.ledger.position
    for _ in range(2):
        assert site.admin.post("/manage/club", data=form | typed).status_code == 303
        site.admin.post("/manage/pool/season/name-first", data=form | {"pool": "p", "season": "2023/24"})
    assert site.ledger.position == position + 2
    assert site.nobody.get("/v1/club").json() == typed
    assert site.nobody.get("/static/console.css?colour=000000;}*{").status_code == 422

    page.goto(site.server.url)
    assert page.title() == "Tables · <i>Riverside"
    assert page.locator(".banner").inner_text().split("\n\n") == ["<i>Riverside", "Tuesdays & Fridays"]
    colours = page.locator(".banner").evaluate("e => [getComputedStyle(e).backgroundColor, getComputedStyle(e).color]")
    assert colours == ["rgb(255, 238, 0)", "rgb(0, 0, 0)"]
    assert "2023/24" in page.locator(".pool").first.inner_text()


def test_with_no_statement_a_recent_correction_still_has_its_ring(ledger):
    ledger.append([pool(), loss("victim", "cheat"), draw("victim", "b")])
    ledger.ban("cheat", reason="cheating")
    recent = ledger.ask(recent_corrections.recent_corrections, "victim", may_replay=True)
    chart = rating_chart(ledger.ask(profile.profile, "victim").curve, None, recent=recent)
    (jump,) = chart.jumps
    assert (jump.spot.x, jump.spot.point.at.date()) == (100, ledger.today())
    assert jump.change == pytest.approx(15.26, abs=0.01)  # 1500, where it was 1484 + 32 × 0.023
