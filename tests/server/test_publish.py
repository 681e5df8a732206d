"""The static site."""

import html
import io
import posixpath
import re
import zipfile
from pathlib import Path

import pytest

from ledger import Ledger, Refused
from projections.views.standings import Standings
from tests.server.console.pages import NAMES, hidden_fields, signed_in
from tests.server.test_audience import FROM_THE_PUBLIC, _write
from tests.support import DAY, opening, pool, run_json, win


def files(folder="site"):
    return {str(file.relative_to(folder)): file.read_text() for file in Path(folder).rglob("*") if file.is_file()}


def text(page):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", page.partition("<main")[2])).split())


def page_of(name, site):
    (page,) = (page for path, page in site.items() if f"<title>{name} ·" in page and path.startswith("players/"))
    return text(page)


def test_the_command_writes_boards_and_players_whose_links_are_all_relative_and_lead_somewhere(ledger):
    ledger.append([pool(), pool("csr", "chess"), win("ana", "bo"), win("ana", "cy", pool="chess", category="blitz")])
    done = run_json("publish", "--into", "site", "--db", ledger.database.path)
    site = files()
    assert (done["position"], done["players"], done["pages"]) == (ledger.position, 3, len(site) - 2)
    assert "1 ana 1516 W 2 bo 1484 L" in text(site["index.html"])
    assert "3 players, from A to Z. A B C A ana p · 1 game 1516 B bo" in text(site["players.html"])
    assert "ana L 1 Mar 2024 Their page 0–0–1 −16.0" in page_of("bo", site)
    follow_every_link(site)


def follow_every_link(site):
    for path, page in site.items():
        assert not re.search("<form|<script", page), path
        for address in re.findall(r'(?:href|src)="([^"]+)', page):
            file, _, anchor = address.partition("#")
            target = posixpath.normpath(posixpath.join(posixpath.dirname(path), file)) if file else path
            assert target in site, (path, address)
            assert not anchor or f'id="{anchor}"' in site[target], (path, address)


def test_a_page_announces_what_a_verdict_or_a_late_result_did(ledger):
    ledger.append([pool(), win("ana", "bo", "2024-03-05"), win("cheat", "cy"), win("di", "ed")])
    ledger.ban("cheat", reason="cheating")
    ledger.append(opening("bo", 1900))
    ledger.publish("site")
    site = files()
    late = r"Rating corrected by \+13\.1 on [^.]*\. A result was recorded late"  # 32 × 10/11, where it was 16
    assert re.search(late, page_of("ana", site))
    assert "Rating corrected by +16.0" in page_of("cy", site)
    assert "corrected by" not in page_of("di", site)


def test_guests_unrated_voters_and_victims_are_listed_and_have_pages(ledger):
    voters = [{"id": name, "agreement": 50, "votes": votes} for name, votes in (("ana", 20), ("bo", 20), ("shy", 3))]
    tournament = {"type": "tournament", "id": "t1", "pool": "turbo", "format": "5min", "at": DAY, "players": voters}
    visit = win("ana", "bo", players=[{"id": "ana", "score": 1}, {"id": "visitor", "score": 0, "guest": True}])
    ledger.append([pool("linear"), pool("tsr", "turbo"), tournament, visit, win("cheat", "Émile"), win("cheat", "ana")])
    ledger.append([win("李", "typo", id="wrong"), win("李", "bo", replaces="wrong")])
    ledger.ban("cheat", reason="cheating")
    ledger.set_club("<b>Club", colour="#FFCC00")
    ledger.publish("site")
    site = files()
    follow_every_link(site)
    assert re.findall("<bdi>([^<]*)</bdi></a>", site["players.html"].partition("<main")[2]) == [
        *("ana", "bo", "Émile", "shy", "visitor", "李")
    ]
    assert "A B E S V Other" in text(site["players.html"])
    assert "Rating corrected by +21" in page_of("Émile", site)  # what a loss to an equal costs
    assert 'class="jump" href="#corrected"' in "".join(site.values())
    assert sum("--club: #ffcc00" in page for page in site.values()) == 1
    assert "<b>Club" not in "".join(site.values())


def test_any_id_has_a_file_of_its_own_on_any_disk(ledger):
    names = [*NAMES, "Ana", "ana", "ANA", "aña", "con", "index", "../../out", "a\\b", "x" * 199 + "y", "x" * 200]
    ledger.append([pool(name="../P"), *(win(name, "bo", pool="../P") for name in names)])
    assert ledger.publish("site").players == len(names) + 1
    site = files()
    assert all(re.fullmatch(r"([a-z]+/)?[a-z0-9][a-z0-9-]{0,60}\.(html|css|svg)", path) for path in site)
    assert sum(path.startswith("players/") for path in site) == len(names) + 1


def test_it_has_no_secret_in_a_page_or_a_files_name(ledger):
    _write(ledger)
    ledger.publish("site")
    site = files()
    assert any(path.startswith("tournaments/turbo-t1") for path in site)
    assert re.findall(FROM_THE_PUBLIC, " ".join([*site, *site.values()])) == []


def test_a_second_run_removes_its_own_stale_pages_and_nothing_else(ledger):
    ledger.append([pool(), *(win(name, "ana") for name in ("banned", "erased-one", "old-name", "stays"))])
    ledger.publish("site")
    first = files()
    (kept_copy,) = (page for path, page in first.items() if path.startswith("players/stays"))
    own = {"CNAME": "x", "players/notes.html": "mine", "players/ana-0123456789abcdef.html": kept_copy}
    for path, content in own.items():
        Path("site", path).write_text(content)
    ledger.ban("banned", reason="abuse")
    ledger.erase("erased-one")
    ledger.rename("old-name", "new-name")
    assert ledger.publish("site").removed == 3
    second = files()
    assert {path: second.pop(path) for path in own} == own
    assert not re.search("banned|erased-one|old-name", " ".join([*second, *second.values()]))
    ledger.publish("fresh")
    assert second == files("fresh")


@pytest.mark.parametrize("path", ["index.html", "players"])
def test_it_never_writes_over_someone_elses_file(ledger, path):
    ledger.append([pool(), win("ana", "bo")])
    Path("site").mkdir()
    Path("site", path).write_text("mine")
    with pytest.raises(Refused, match=f"site/{path} was not written by `publish`"):
        ledger.publish("site")
    assert [file.name for file in Path("site").iterdir()] == [path]
    assert files() == {path: "mine"}


def test_a_file_is_no_folder(ledger):
    ledger.append(pool())
    with pytest.raises(Refused, match="into: cannot write to"):
        ledger.publish(ledger.database.path)


def _publish_with_a_write_in_between(ledger, write):
    writes = [write]
    with Ledger(ledger.database.path) as other:
        ledger.progress = lambda task, *_: writes.pop()(other) if task == "Publishing" and writes else None
        return ledger.publish("site")


def test_every_page_is_of_one_position(ledger):
    position = ledger.append([pool(), win("ana", "bo")]).position
    assert _publish_with_a_write_in_between(ledger, lambda other: other.append(win("ana", "cy"))).position == position
    assert "Rating 1516 Rank 1st of 2 Form W Games 1 " in page_of("ana", files())


def test_someone_who_is_erased_meanwhile_is_not_published(ledger):
    ledger.append([pool(), win("forgotten", "bo")])
    _publish_with_a_write_in_between(ledger, lambda other: other.erase("forgotten"))
    assert "forgotten" not in str(files())


def test_the_boards_are_not_worked_out_again_for_each_player(ledger, monkeypatch):
    season = {"type": "season", "pool": "p", "name": "two", "at": "2024-04-01"}
    ledger.append([pool(), win("ana", "bo"), season, win("ana", "bo", "2024-04-02")])
    rankings, brought_forward = [], Standings.brought_forward
    monkeypatch.setattr(Standings, "brought_forward", lambda *given: rankings.append(1) or brought_forward(*given))
    ledger.publish("few")
    for_few = len(rankings)
    ledger.append([win(f"p{number}", "bo", day) for number in range(20) for day in ("2024-03-02", "2024-04-02")])
    ledger.publish("many")
    assert 0 < len(rankings) - for_few < for_few + 10  # for 20 more players


def test_an_admin_downloads_the_same_site_as_a_zip(closed_site, tmp_path):
    closed_site.ledger.publish(tmp_path)
    browser = signed_in(closed_site.server, closed_site.keys["admin"])
    for response in (
        browser.post("/publish", data=hidden_fields(browser.get("/publish"))),
        closed_site.admin.get("/v1/site"),
    ):
        archive = zipfile.ZipFile(io.BytesIO(response.content))
        assert {path: archive.read(path).decode() for path in archive.namelist()} == files(tmp_path)
    assert closed_site.service.get("/v1/site").status_code == 403
    assert signed_in(closed_site.server, closed_site.keys["service"]).get("/publish").status_code == 403


def test_it_has_seasons_and_display_names(ledger):
    season = {"type": "season", "pool": "p", "name": "Spring", "at": "2024-04-01", "keep": 0.5}
    ledger.append([pool(), win("u1", "u2"), season, {"type": "name", "player": "u2", "name": "Ana"}])
    ledger.publish("site")
    pages = " ".join(map(text, files().values()))
    assert "A Ana p · 1 game 1492 U u1" in pages
    assert re.search(r"The final table of “ First season ”[^Z]*? 1 u1 1516 W 1 1 Mar 2024 2 Ana 1484", pages)
    assert re.search(r"Season Champion Games Spring .*? u1 1516", pages)


@pytest.mark.parametrize("events", [[], [pool()]], ids=["no pool", "no game"])
def test_an_empty_ledger_has_a_site_too(ledger, events):
    ledger.init()
    ledger.append(events)
    assert ledger.publish("site").players == 0
    assert "index.html" in files()
