"""The date and the view go from page to page, and never into the future."""

import html
import re
from datetime import UTC, datetime

import pytest
from playwright.sync_api import expect

from tests.server.console.pages import hidden_fields, words

THEN = "date=2024-03-02&view=seen"


@pytest.mark.parametrize("path", ["/?", "/leaderboard?pool=p&", "/player?id=ana&", "/rules?pool=p&", "/search?q=n&"])
def test_every_link_and_search_keeps_the_date_and_the_view(site, path):
    response = site.reader.get(path + THEN)
    links = re.findall(r'<a [^>]*?href="(/[^"]*)"[^>]*>(.*?)</a>', response.text, re.DOTALL)
    assert len(links) > 3
    always_of_today = {"Back to the latest", "Matchups"}
    assert {text for address, text in links if THEN not in html.unescape(address)} <= always_of_today
    assert hidden_fields(response).items() >= {"date": "2024-03-02", "view": "seen"}.items()


@pytest.mark.parametrize("address", ["/leaderboard?pool=p&", "/player?id=ana&"])
def test_an_arrow_takes_the_view_that_is_chosen(site, page, address):
    page.goto(f"{site.server.url}{address}date=2024-03-03")
    page.get_by_label("As seen then").check()
    page.get_by_role("button", name="A day earlier").click()
    expect(page.get_by_text("As people saw it on 2 Mar 2024").first).to_be_visible()
    assert page.url.endswith(THEN)
    page.get_by_label("Day", exact=True).fill("2024-03-01")
    page.get_by_label("Day", exact=True).press("Enter")
    expect(page.get_by_text("As people saw it on 1 Mar 2024").first).to_be_visible()


def test_there_is_no_future(site):
    for query in ("date=2999-01-01", f"date={datetime.now(UTC).date()}&step=30"):
        before = datetime.now(UTC).date()
        response = site.nobody.get(f"/leaderboard?pool=p&view=seen&{query}", follow_redirects=True)
        assert str(before) <= response.url.params["date"] <= str(datetime.now(UTC).date())
        assert 'aria-label="30 days later" disabled' in response.text
    assert "Step: must be one of" in words(site.nobody.get("/?date=2024-03-01&step=9"), 422)


def test_a_wrong_date_is_not_handed_on(site):
    assert '<a class="brand" href="/">' in site.nobody.get("/?date=soon").text
