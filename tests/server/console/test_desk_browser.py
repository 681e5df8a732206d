"""The desk in a real Chromium."""

import time

from playwright.sync_api import expect

from tests.serving import Server
from tests.support import pool, teams, win


def sign_in(page, key):
    page.get_by_label("Key").fill(key)
    press(page, "Sign in")


def press(page, name, role="button"):
    with page.expect_navigation():
        page.get_by_role(role, name=name, exact=True).click()


def test_a_form_is_kept_across_back_a_reload_and_the_end_of_a_session(page, ledger):
    ledger.append([pool(), teams("Mt", "vw"), win("M", "Capablanca")])
    key = ledger.create_key("first", "admin")
    with Server(ledger.database.path) as server:
        page.goto(f"{server.url}/desk/new?type=ban")
        sign_in(page, key)
        page.get_by_label("Player", exact=True).fill("m ")
        page.get_by_label("Note").fill("engine use")
        page.keyboard.press("Enter")
        expect(page.locator(".consequences")).to_contain_text("What t won or lost as the banned player's teammate")
        expect(page.locator("tbody .tag.warm")).to_have_text(["teammate"])
        page.go_back()
        expect(page.get_by_label("Note")).to_have_value("engine use")
        press(page, "Preview")
        press(page, "Capablanca", "link")
        page.go_back()
        page.reload()
        press(page, "Edit")
        press(page, "Preview")
        page.go_back()
        expect(page.get_by_label("Player", exact=True)).to_have_value("M")
        press(page, "Preview")
        expect(page.get_by_role("button", name="Confirm")).to_be_visible()

        page.context.clear_cookies(name="ledger_session")
        press(page, "Confirm")
        sign_in(page, key)
        press(page, "Confirm")
        expect(page.get_by_role("status")).to_have_text("The verdict is stored.")
        assert [(row.player, row.note, row.by) for row in ledger.verdicts().rows] == [("M", "engine use", "first")]
        page.goto(f"{server.url}/desk/new?type=ban")
        expect(page.get_by_label("Note")).to_have_value("")


def test_the_desk_says_that_the_clock_was_wrong_and_repairs_it(page, ledger, monkeypatch):
    ledger.append(pool())
    key, ahead = ledger.create_key("admin", "admin"), time.time_ns() + 3650 * 86_400 * 10**9
    with monkeypatch.context() as patch:
        patch.setattr(time, "time_ns", lambda: ahead)
        ledger.tick()
        ledger.append(win("ana", "bo", None))
    with Server(ledger.database.path) as server:
        page.goto(f"{server.url}/desk/verdicts")
        sign_in(page, key)
        expect(page.get_by_role("alert")).to_contain_text("The clock and the log disagree")
        page.get_by_role("link", name="repair the clock").click()
        expect(page.locator(".decision")).to_contain_text("takes back 1 tick")
        press(page, "Confirm")
        expect(page.get_by_role("status")).to_have_text("The clock is repaired.")
        expect(page.get_by_role("alert")).to_have_count(0)
        expect(page.locator("summary")).to_contain_text(["ana beat bo"])
