"""What the public pages say."""

import html
import re
from datetime import datetime, timedelta

import pytest

from tests.server.console.pages import words
from tests.serving import Server
from tests.support import match, opening, pool, win


def text(site, address, status=200):
    return words(site.nobody.get(address, follow_redirects=True), status)


def test_the_pools_show_their_leaders(site):
    assert "1 ana 1516 W 2 cy 1500 D 3 bo 1484 L" in text(site, "/")


def test_a_day_as_corrected_and_as_people_saw_it(site):
    corrected = text(site, "/leaderboard?pool=p&date=2024-03-02")
    assert "1 ana 1516" in corrected
    assert "cheat" not in corrected
    seen = words(site.reader.get("/leaderboard?pool=p&date=2024-03-02&view=seen"))
    assert "As people saw it on 2 Mar 2024" in seen
    assert re.search(r"1 cheat 1517 W 1 2 Mar 2024 2 cy 1500 D .* 2 rude 1500 D .* 4 ana 1499 W L 2 ", seen)


def test_a_board_links_to_players_on_the_same_day(site):
    board = site.nobody.get("/leaderboard?pool=p&date=2024-03-02&view=seen").text
    assert "Rating 1499 Rank 2nd" in text(site, html.unescape(re.search(r'href="([^"]*id=ana[^"]*)"', board)[1]))


def test_a_day_before_anything_was_recorded_offers_the_corrected_view(site):
    response = site.nobody.get("/leaderboard?pool=p&date=2020-01-01&view=seen")
    assert "no record of this on 1 Jan 2020" in words(response, 404)
    assert 'href="/leaderboard?pool=p&amp;date=2020-01-01"' in response.text
    assert "Nobody has a rating here on this day" in text(site, "/leaderboard?pool=p&date=2020-01-01")


def test_paging_search_and_the_rows_around_a_player(site):
    def names(query):
        return re.findall(r"\b(\d+) (n\d{3})\b", text(site, f"/leaderboard?pool=crowd&{query}"))

    def ranked(numbers):
        return [(str(number + 1), f"n{number:03}") for number in numbers]

    assert names("page=2") == ranked(range(50, 100))
    assert names("page=3") == ranked(range(100, 120))
    assert names("q=N11") == ranked(range(110, 120))
    assert names("around=n060") == ranked(range(50, 71))
    assert "Nobody on this board has “ana”" in text(site, "/leaderboard?pool=crowd&q=ana")
    assert "ends before this page" in text(site, "/leaderboard?pool=crowd&page=9")


def test_provisional_ratings_levels_and_the_distribution(site):
    listed = text(site, "/leaderboard?pool=chess")
    assert "1 wes 1846" in listed
    assert "1652?" not in listed
    assert "Ranked 2 Unranked 2" in listed
    assert "Still settling, and needs more games 1652? ±291" in text(site, "/leaderboard?pool=chess&all=1")
    assert "is ±291; you are listed at ±110 or less, and each game lowers it" in text(site, "/player?id=new")
    assert "1 lin rook 1850" in text(site, "/leaderboard?pool=lobby&date=2024-03-02")
    assert "1880 to 1884: 4 players" in text(site, "/leaderboard?pool=crowd")


def test_a_card_with_its_floor_and_arithmetic(site):
    page = text(site, "/player?id=wes")
    assert "Peak 1846 Floor 1400" in page
    assert "bullet" not in page
    assert "How unsure it is Floor 1400" in page
    assert "Before 1843.00 Expected 0.828 Result Win After 1845.51" in page
    assert "bea 1–0–0 +2.5" in page


def test_decay_is_a_line_of_the_statement(site):
    assert "Decay 31 Mar 2024 −60 440" in text(site, "/player?id=fay&date=2024-03-31")


def test_the_results_leave_out_what_the_statement_corrects(site):
    assert "after an admin’s decision Removed the loss of 2 Mar 2024 3 Mar 2024 +16.7 1516" in text(
        site, "/player?id=ana"
    )
    assert "closed account no longer counts" in text(site, "/player?id=ana")
    assert "cheat" not in text(site, "/player?id=ana&tab=results")


def test_a_player_whose_only_game_was_struck_still_has_a_statement(site):
    site.ledger.append([pool("csr", "lone"), win("lone-1", "lone-2", pool="lone", id="only", category="rapid")])
    site.ledger.void("only", pool="lone")
    for address in ("/player?id=lone-2", "/player?id=lone-2&pool=lone"):
        assert re.search(r"Correction .* \+151\.6 1500 .* lone-1 no longer counts", text(site, address))


def test_a_game_of_several_and_a_merged_account(site):
    site.ledger.append([pool("nsa", "tiles"), match({"t-a": 400, "t-b": 300, "t-c": 200}, pool="tiles")])
    site.ledger.append(win("t-old", "t-b", "2024-03-02", pool="tiles"))
    site.ledger.merge("t-old", into="t-a")
    page = words(site.reader.get("/player?id=t-old"))
    assert "merged into t-a" in page
    assert "1st of 3 against t-b, t-c 1 Mar 2024 +15 1015" in page


def test_a_tournaments_table_and_a_pools_rules(site):
    assert "t1 10min · 1 Mar 2024" in text(site, "/tournaments?pool=turbo")
    table = text(site, "/tournament?pool=turbo&id=t1")
    assert "70.0% 20 1-0-0 1-0-0 50 1500" in table
    assert "Not rated: fewer than 10 votes" in table
    assert "3 Mar 2024 k 32 → 24" in text(site, "/rules?pool=p")
    assert "32 → 24" not in text(site, "/rules?pool=p&date=2024-03-02")


def test_search_lists_several_and_goes_to_one(site):
    assert "new chess blitz · 1 game 1652? newer chess blitz · 1 game 1348?" in text(site, "/search?q=NEW")
    assert text(site, "/search?q=żół").startswith("Żółć")
    assert "No name holds “<b>”" in text(site, "/search?q=<b>")


@pytest.mark.parametrize(
    ("address", "status", "cause"),
    [
        ("/nowhere", 404, "no page at this address"),
        ("/player", 422, "Id: is missing"),
        ("/player?id=nobody", 404, "no player 'nobody'"),
        ("/player?id=%00", 422, "control character"),
        ("/player?id=wes&pool=chess&category=blits", 404, "did you mean 'blitz'?"),
        ("/leaderboard?pool=ches", 404, "did you mean 'chess'?"),
        ("/leaderboard?pool=p&page=-1", 422, "Page: must be a whole number"),
        ("/leaderboard?pool=p&page=" + "9" * 5000, 422, "Page: must be a whole number"),
        ("/leaderboard?pool=p&date=1/2/2024", 422, "such as 2026-03-01"),
        ("/leaderboard?pool=p&date=9999-12-31&view=seen", 422, "such as 2026-03-01"),
        ("/leaderboard?pool=p&view=then", 422, "corrected or seen"),
        ("/leaderboard?pool=p&position=999999999", 422, "the end of the log"),
        ("/tournament?pool=p&id=g1", 404, "no tournament 'g1'"),
        ("/sign-out", 405, "Method Not Allowed"),
    ],
    ids=lambda value: str(value)[:45],
)
def test_a_wrong_address_gets_a_page_with_the_cause(site, address, status, cause):
    assert cause in text(site, address, status)


@pytest.mark.parametrize("query", ["date=1800-01-01", "date=9000-12-31", "page=999999999&opponents=999999999"])
def test_the_far_ends_have_pages(site, query):
    for address in (
        "/?",
        "/leaderboard?pool=fading&",
        "/player?id=fay&",
        "/player?id=ana&",
        "/tournaments?pool=turbo&",
    ):
        assert text(site, address + query)


def test_an_empty_front_page_leads_to_the_form_and_shows_no_commands(ledger):
    with Server(ledger.database.path, "--public") as server:
        first = server.client().get("/")
        assert "No results yet" in words(first)
        assert ("next=%2Frecord" in first.text, "rating-ledger" in first.text) == (True, False)
        ledger.create_pool("p", "elo")
        ledger.add_game("ana", "bo")
        assert "1 ana 1516 W 2 bo 1484 L" in words(server.client().get("/"))


def test_a_player_with_100_000_games_has_a_page_of_ordinary_size(ledger):
    times = ((datetime(2020, 1, 1) + timedelta(minutes=10 * n)).isoformat() for n in range(100_000))  # noqa: DTZ001
    games = (match({"busy": n * n % 7 % 2, f"r{n % 3000}": 0.5}, at, category="blitz") for n, at in enumerate(times))
    ledger.create_pool("p", "csr")
    ledger.append(games)
    with Server(ledger.database.path, "--public") as server:
        for query in ("", "&tab=statement", "&tab=results&page=5000"):
            response = server.client().get(f"/player?id=busy{query}")
            assert "Games 100,000" in words(response)
            assert response.text.count('<details class="line') == 20
            assert len(response.content) < 100_000


def test_every_category_counts_those_with_a_rank(site):
    settled = [opening(name, 1500, 50, pool="fresh", category="rapid") for name in ("f-1", "f-2", "f-3")]
    site.ledger.append([pool("csr", "fresh"), *settled, win("f-4", "f-5", pool="fresh", category="blitz")])
    for query in ("", "&all=1", "&category=blitz"):
        assert "Blitz 0 ranked Rapid 3 ranked" in text(site, f"/leaderboard?pool=fresh{query}")


def test_a_void_import_does_not_count(ledger):
    ledger.append([pool(), win("a", "b")])
    ledger.void(batch=ledger.append([win("c", "d", "2024-03-02"), win("c", "d", "2024-03-03")]).position)
    (info,) = ledger.pools()
    assert (info.players, info.results, info.last_result.day) == (2, 1, 1)
    assert ledger.leaderboard().last_result.day == 1
