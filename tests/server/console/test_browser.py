"""The console in a real Chromium."""

import re

from playwright.sync_api import expect

from ledger.pages.publishing import into_folder
from ledger.reader import Reader
from ledger.snapshots import only_pools
from tests.server.console.pages import NAMES
from tests.serving import Server
from tests.support import pool, ratings, win


def sign_in(page, key):
    page.get_by_role("link", name="Sign in").click()
    page.get_by_label("Key").fill(key)
    page.get_by_role("button", name="Sign in").click()


def find(page, name):
    page.get_by_label("Find a player").fill(name)
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", level=1)).to_have_text(name)


def test_a_ban_is_previewed_confirmed_seen_and_undone(page, ledger):
    ledger.append([pool(), win("ana", "bo", "2024-03-01"), win("cheat", "ana", "2024-03-02")])
    key, before = ledger.create_key("moderator", "admin"), ratings(ledger)
    rows, standing, line = page.locator("tbody tr"), page.locator(".own-rating"), page.locator("polyline.line")
    with Server(ledger.database.path, "--public") as server:
        page.goto(server.url)
        page.get_by_role("link", name="Leaderboard of p").click()
        expect(rows).to_contain_text(["cheat", "ana", "bo"])
        page.get_by_text("Look at an earlier day").click()
        page.get_by_label("Day", exact=True).fill("2024-03-02")
        page.get_by_role("button", name="Show").click()
        page.get_by_role("button", name="A day earlier").click()
        expect(page).to_have_url(re.compile("date=2024-03-01"))
        expect(rows).to_have_text([re.compile(r"1\s+ana\s+1516"), re.compile(r"2\s+bo\s+1484")])

        find(page, "ana")
        page.get_by_role("link", name="Back to the latest").first.click()
        expect(standing).to_have_text("1499")  # 1516 − 32 × 0.523
        drawn = line.get_attribute("points")
        page.locator("summary", has_text="cheat").click()
        expect(page.locator(".line[open] dd")).to_have_text(["1516.00", "0.523", "Loss", "1499.26"])

        page.locator(".line[open]").get_by_role("link", name="cheat").click()
        sign_in(page, key)
        page.get_by_role("link", name="Ban…").click()
        page.get_by_label("Note").fill("engine use")
        page.get_by_role("button", name="Preview").click()
        expect(rows).to_have_text([re.compile(r"ana.*1499\.3\s+1516\.0\s+\+16\.7", re.S)])
        page.get_by_role("button", name="Edit").click()
        expect(page.get_by_label("Note")).to_have_value("engine use")
        page.get_by_role("button", name="Preview").click()
        expect(page.get_by_role("button", name="Confirm")).to_be_visible()
        assert ledger.verdicts().rows == []
        page.get_by_role("button", name="Confirm").click()
        expect(page.get_by_role("status")).to_have_text("The verdict is stored.")

        rows.get_by_role("link", name="ana").click()
        expect(standing).to_have_text("1516")
        assert line.get_attribute("points") != drawn
        expect(page.locator(".jump text")).to_have_text("+16.7")
        expect(page.locator(".line summary").first).to_have_text(
            re.compile(r"Correction\s*ban of an account.*\+16\.7", re.S)
        )
        expect(page.locator(".line summary").nth(1)).to_contain_text("no longer counts")

        page.get_by_role("link", name="Fair play").click()
        page.get_by_role("link", name="Verdicts").click()
        page.get_by_role("link", name="Undo…").click()
        page.get_by_role("button", name="Preview").click()
        expect(rows).to_contain_text(["−16.7"])
        page.get_by_role("button", name="Confirm").click()
        expect(page.get_by_role("status")).to_have_text("The verdict is stored.")
        find(page, "ana")
        expect(standing).to_have_text("1499")
        assert line.get_attribute("points") == drawn

        page.get_by_role("button", name="Sign out").click()
        expect(page.get_by_role("link", name="Sign in")).to_be_visible()
    assert ratings(ledger) == before
    given = [(row.type, row.by, row.note) for row in ledger.verdicts().rows]
    assert given == [("ban", "moderator", "engine use"), ("undo", "moderator", None)]


def test_any_id_has_pages_that_links_reach(page, site):
    page.set_viewport_size({"width": 360, "height": 700})
    heading = page.locator("h1 bdi")

    def follow(link):
        page.goto(link.evaluate("link => link.href"))  # as the browser resolves it, and quicker than a click

    def arrives(path, name):
        assert f"/{path}?" in page.url
        assert heading.text_content() == name
        assert page.evaluate("document.documentElement.scrollWidth") == 360

    for number, name in enumerate(NAMES, 6):
        page.goto(f"{site.server.url}/?page={number // 12 + 1}")
        follow(page.locator(".pool h2 a").nth(number % 12))
        arrives("leaderboard", name)
        follow(page.get_by_role("link", name="Tournaments"))
        arrives("tournaments", name)
        follow(page.locator("tbody a"))
        arrives("tournament", name)
        follow(page.locator("tbody a").first)
        arrives("player", name)


def test_every_page_fits_a_phone_in_both_themes(page, site):
    page.set_viewport_size({"width": 320, "height": 640})
    page.goto(site.server.url)
    sign_in(page, site.keys["admin"])
    expect(page.get_by_role("button", name="Sign out")).to_be_visible()
    paths = ["/", "/leaderboard?pool=chess&all=1&date=2024-03-02", "/rules?pool=p", "/tournament?pool=turbo&id=t1"]
    paths += ["/player?id=ana", "/player?id=wes", "/player?id=cheat", "/player?id=fay", "/search?q=n", "/sign-in"]
    paths += ["/results?pool=p", "/all-time?pool=p", "/versus?pool=p&id=ana&opponent=bo", "/manage/club"]
    site.ledger.append([pool(name="tiered") | {"tiers": {"W" * 200: 0}}, win("t-1", "t-2", pool="tiered")])
    paths += ["/leaderboard?pool=tiered", "/player?id=t-1"]
    paths += ["/tournaments?pool=turbo", "/desk", "/desk/new", "/desk/verdicts", "/desk/log", "/desk/audit"]
    # A card hides what overflows it, so each is measured as well as the page.
    widest = "Math.max(...[...document.querySelectorAll('html, .card')].map(e => e.scrollWidth - e.clientWidth))"
    for path in paths:
        page.goto(site.server.url + path)
        assert page.evaluate(widest) == 0, path
    for scheme, is_light in (("light", True), ("dark", False)):
        page.emulate_media(color_scheme=scheme)
        red = int(re.findall(r"\d+", page.evaluate("getComputedStyle(document.body).backgroundColor"))[0])
        assert (red > 128) == is_light


def test_the_keyboard_reaches_the_charts_values_and_a_results_arithmetic(page, site):
    page.goto(f"{site.server.url}/player?id=bo")
    page.keyboard.press("Tab")
    expect(page.get_by_role("link", name="Skip to the content")).to_be_in_viewport()
    page.keyboard.press("Enter")
    values = []
    for _ in range(20):  # through the player's board, the jump links, the chart and the tabs
        page.keyboard.press("Tab")
        for probe in page.locator(".probe:focus").all():
            expect(probe).to_have_css("opacity", "1")
            values.append(probe.text_content())
        if page.evaluate("document.activeElement.tagName") == "SUMMARY":
            break
    assert values == ["1500 · 1 Mar 2024", "1484 · 1 Mar 2024"]
    page.keyboard.press("Enter")
    expect(page.locator(".line[open] dd")).to_have_text(["1500.00", "0.500", "Loss", "1484.00"])


def test_a_published_site_works_from_a_disk(browser, site, tmp_path):
    into_folder(Reader(site.ledger.snapshots.seen_through(only_pools(["p"]))), tmp_path / "any where")
    page = browser.new_page(viewport={"width": 320, "height": 640})
    page.goto((tmp_path / "any where/index.html").as_uri())
    page.get_by_role("link", name="Leaderboard of p").click()
    page.get_by_role("link", name="ana").click()
    expect(page.locator(".own-rating")).to_have_text("1516")
    expect(page.locator(".hero")).to_have_css("border-radius", "12px")
    assert page.evaluate("document.querySelector('.brand img').naturalWidth") > 0
    assert page.evaluate("document.compatMode") == "CSS1Compat"
    page.close()
