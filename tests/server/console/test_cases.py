"""Working a case at the desk, in a real Chromium."""

import re

from playwright.sync_api import expect

from tests.server.console.test_desk_browser import press, sign_in
from tests.support import opening, pool, win


def test_from_the_suspects_to_the_games_and_each_verdict(page, site):
    ledger, names = site.ledger, ("booster", "feeder")
    ledger.append([pool("glicko2", "fed"), *(opening(name, 1500, 60, pool="fed") for name in names)])
    ledger.append([*(win(*names, pool="fed") for _ in range(30)), win("other", "booster", pool="fed")])
    page.set_viewport_size({"width": 320, "height": 640})
    page.goto(f"{site.server.url}/desk")
    sign_in(page, site.keys["admin"])
    row = page.locator("article").filter(has=page.get_by_role("heading", name="booster"))
    expect(row).to_contain_text(re.compile("fed new.*Scored 30 of 30 against feeder", re.DOTALL))

    def open_the_case():
        page.goto(f"{site.server.url}/desk")
        press(page, "See the games of booster", "link")
        if (evidence := page.get_by_role("link", name="Fed by one opponent")).count():
            page.goto(site.server.url + evidence.get_attribute("href"))

    def give(action, note=""):
        press(page, action, "link")
        page.get_by_label("Note").fill(note)
        press(page, "Preview")
        assert page.evaluate("document.documentElement.scrollWidth") == 320
        press(page, "Confirm")

    open_the_case()
    expect(page.locator("circle.exhibit")).to_have_count(30)
    expect(page.locator("#games tbody tr")).to_have_count(30)
    expect(page.locator(".feeders")).to_contain_text("Scored 0 of 30 in these games")
    assert page.evaluate("document.documentElement.scrollWidth") == 320

    give("Clear…", "coach and pupil")
    page.goto(f"{site.server.url}/desk")
    expect(row).to_have_count(0)
    expect(page.locator("#cleared")).to_contain_text(re.compile("By the-admin on .*: “coach and pupil”"))
    give("Undo…")

    open_the_case()
    give("Void the games with feeder…")
    assert ledger.player("booster").rows[0].games == 1
    give("Undo all 30…")

    open_the_case()
    press(page, "Ban with the feeders…", "link")
    page.get_by_label("Note").fill("a ring")
    press(page, "Preview")
    press(page, "Preview: Refund their opponents")
    press(page, "Confirm")
    bans = ledger.verdicts().rows[-2:]
    assert [(ban.player, ban.refund, ban.note) for ban in bans] == [(name, True, "a ring") for name in names]
