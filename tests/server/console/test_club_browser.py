"""From one command to a public table, in a real Chromium."""

import re
import subprocess
import sys

import httpx
import pytest
from playwright.sync_api import expect

from ledger import Ledger
from tests.server.console.test_club import AMBIGUOUS, link_in
from tests.serving import Server, patched
from tests.support import pool, ratings

# Reading waits for a file to appear, so that the test decides how long the import is.
SLOW = patched(
    "import pathlib, time, ledger.importers.reading as r",
    "read = r.read_source",
    "def slowly(*given):\n while not pathlib.Path('go').exists(): time.sleep(0.05)\n return read(*given)",
    "r.read_source = slowly",
)


def press(page, name, role="button"):
    page.get_by_role(role, name=name, exact=True).click()


def fits(page):
    return page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]


def choose_file(page):
    page.locator("[type=file]").set_input_files({"name": "old.csv", "mimeType": "text/csv", "buffer": AMBIGUOUS})


@pytest.mark.parametrize("has_script", [True, False])
def test_an_organiser_on_a_phone(browser, tmp_path, has_script):
    phone = {"viewport": {"width": 320, "height": 640}, "timezone_id": "Asia/Kolkata"}
    with (
        Server(db := tmp_path / "club.db", "--create", "--public", "--prefix", "/club") as server,
        browser.new_context(java_script_enabled=has_script, **phone) as context,
        Ledger(db) as ledger,
    ):
        context.set_default_timeout(60_000)
        page, link = context.new_page(), f"{server.url}/club{link_in(server)}"
        assert server.client().get(link).status_code == 200  # as a chat's link preview does
        page.goto(link)
        if not has_script:
            page.get_by_label("Time zone").select_option("Asia/Kolkata")
        press(page, "Create the ladder")
        key = page.locator("#secret").text_content()
        page.reload()
        expect(page.locator("#secret")).to_have_text(key)
        assert ledger.timezone.key in ("Asia/Kolkata", "Asia/Calcutta")
        press(page, "I have saved it. Continue", "link")

        page.get_by_label("Winner").fill("Anna")
        page.get_by_label("Loser").fill("Bo")
        page.get_by_label("Score").fill("11-7")
        page.keyboard.press("Enter")
        expect(page.get_by_text("Nobody is called Anna yet.")).to_be_visible()
        assert ledger.player_names() == []
        page.get_by_role("button", name="Confirm and record").dblclick()
        expect(page.get_by_role("status")).to_contain_text(re.compile(r"Anna\s+1500 → 1516\s+\+16"))
        page.reload()
        assert ratings(ledger, "Club") == {"Anna": 1516, "Bo": 1484}
        assert page.locator("#names option").count() == 2
        assert fits(page)

        page.get_by_label("Winner").fill("Ana")
        page.get_by_label("Loser").fill("bo")
        press(page, "Record")
        press(page, "Go back")
        expect(page.get_by_label("Winner")).to_have_value("Ana")
        press(page, "Record")
        page.get_by_label("I meant Anna").check()
        press(page, "Confirm and record")
        page.get_by_role("status").get_by_role("link", name="Edit").click()
        page.get_by_label("Place 2").select_option("1")
        press(page, "Save")
        expect(page.get_by_role("status")).to_contain_text("Corrected")
        assert ratings(ledger, "Club")["Anna"] == pytest.approx(1514.53, abs=0.01)  # a draw: 32 × (0.5 − 0.546)
        press(page, "All games", "link")
        assert fits(page)
        press(page, "Void: Anna drew with Bo", "link")
        press(page, "Confirm")
        expect(page.get_by_role("status")).to_be_visible()
        assert ratings(ledger, "Club") == {"Anna": 1516, "Bo": 1484}

        press(page, "Matchups", "link")
        page.get_by_label("Anna").check()
        page.get_by_label("Bo", exact=True).check()
        page.get_by_label("Anyone else").fill("Cy, Di")
        press(page, "Make fair sides")
        expect(page.get_by_text("Nobody is called Cy yet.")).to_be_visible()
        press(page, "Make fair sides")
        press(page, "Anna and Bo won", "link")
        expect(page.get_by_label("Loser 2")).to_have_value("Di")
        press(page, "Record")
        press(page, "Confirm and record")
        press(page, "Manage", "link")
        press(page, "Backup", "link")
        assert fits(page)
        with page.expect_download() as download:
            press(page, "Download a backup", "link")
        with Ledger("copy.db") as copy, download.value.path().open("rb") as file:
            assert copy.restore(file) == ledger.position
        press(page, "Matchups", "link")
        expect(page.get_by_role("status")).to_contain_text("Recorded: Anna & Bo beat Cy & Di")
        expect(page.get_by_label("Di", exact=True)).to_be_checked()

        press(page, "Sign out")
        expect(page.locator(".leaders li")).to_contain_text(["Anna", "Bo"])
        page.goto(link)
        press(page, "Sign in with a key", "link")
        page.get_by_label("Key").fill(key)
        press(page, "Sign in")
        expect(page.get_by_role("link", name="Manage")).to_be_visible()
        assert key not in server.log


def test_a_long_upload_shows_progress_asks_and_is_taken_back(page, ledger, tmp_path):
    ledger.append(pool())
    key = ledger.create_key("admin", "admin")
    with Server(ledger.database.path, program=SLOW) as server:
        page.goto(f"{server.url}/manage/upload")
        page.get_by_label("Key").fill(key)
        press(page, "Sign in")
        choose_file(page)
        page.get_by_role("button", name="Read the file").click(no_wait_after=True)
        try:
            expect(page.get_by_role("progressbar")).to_be_visible()
        finally:
            (tmp_path / "go").touch()
        page.get_by_role("button", name=re.compile("month comes first", re.IGNORECASE)).click()
        expect(page.get_by_role("progressbar")).to_have_count(0)
        expect(page.get_by_text("2 Jan 2024 to 4 Mar 2024")).to_be_visible()
        assert ratings(ledger) == {}
        press(page, "Confirm")
        press(page, "All imports", "link")
        assert ratings(ledger).keys() == {"Ana", "Bo", "Cy"}
        page.get_by_role("link", name="Take back old.csv").click()
        press(page, "Confirm")
        expect(page.get_by_role("status")).to_be_visible()
        assert ratings(ledger) == {}


def test_the_link_goes_to_standard_output_and_never_to_the_log(tmp_path):
    command = [sys.executable, "-m", "ledger", "serve", "--create", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as server:
        try:
            link = next(line for line in server.stdout if "/welcome" in line).strip()
            assert httpx.get(link, trust_env=False).status_code == 200
        finally:
            server.terminate()
        log = server.stderr.read()
    assert '"status":200' in log
    assert link.partition("=")[2] not in log
