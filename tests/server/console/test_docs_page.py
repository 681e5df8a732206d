"""/docs, in a real browser. The fixture `page` fails on an error, or on a request to another host."""

from playwright.sync_api import expect

from tests.serving import Server


def test_the_reference_loads_under_a_prefix_and_can_call_the_api(page, ledger):
    ledger.create_key("reader", "reader")
    with Server(ledger.database.path, "--prefix", "/club") as server:
        page.goto(f"{server.url}/club/docs")
        expect(page.get_by_text("Post a result, and get the new ratings")).to_be_visible()
        page.get_by_role("link", name="/healthz").click()
        page.get_by_role("button", name="Try it out").click()
        with page.expect_response("**/club/healthz") as answer:
            page.get_by_role("button", name="Execute").click()
        assert answer.value.json() == {"status": "ok"}
