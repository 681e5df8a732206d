"""The server under a path prefix, and what other origins may read."""

import html
import re
from pathlib import Path
from types import SimpleNamespace

import pytest

from ledger import Ledger
from ledger.server import console
from ledger.server.app import create_app
from projections.errors import Refused
from tests.server.console.pages import hidden_fields, words
from tests.serving import Server
from tests.support import pool, win

PREFIX = "/club/ratings"


@pytest.fixture(scope="module")
def prefixed(tmp_path_factory):
    with Ledger(tmp_path_factory.mktemp("prefix") / "site.db") as ledger:
        ledger.append([pool(), win("ana", "a/b"), win("cheat", "ana")])
        ledger.ban("cheat", reason="cheating")
        key = ledger.create_key("admin", "admin")
        with Server(ledger.database.path, "--public", "--prefix", "club/ratings/") as server:
            yield SimpleNamespace(server=server, ledger=ledger, key=key)


def _sign_in(prefixed, client, **fields):
    form = hidden_fields(client.get(f"{PREFIX}/sign-in"))
    return client.post(f"{PREFIX}/sign-in", data=form | {"key": prefixed.key} | fields)


def test_no_template_writes_an_address_by_hand():
    for template in Path(console.__file__).with_name("templates").rglob("*.html"):
        assert not re.findall(r'(?:href|src|action)="/[^"]*', template.read_text()), f"use visit.url in {template.name}"


def test_every_address_on_every_page_is_under_the_prefix(prefixed):
    client = prefixed.server.client()
    assert _sign_in(prefixed, client).headers["location"] == f"{PREFIX}/"
    waiting, seen = [f"{PREFIX}/"], set()
    while waiting:
        address = waiting.pop()
        if (path := address.partition("?")[0]) in seen:
            continue
        seen.add(path)
        response = client.get(address, follow_redirects=True)
        assert response.status_code == 200, address
        if response.headers["content-type"].startswith("text/html"):
            found = re.findall(r'(href|src|action)="([^"#][^"]*)"', response.text)
            assert [each for _, each in found if not each.startswith(f"{PREFIX}/")] == [], address
            waiting += [html.unescape(each) for kind, each in found if kind != "action"]
    assert {f"{PREFIX}{path}" for path in ("/player", "/desk/log", "/static/console.css")} <= seen


@pytest.mark.parametrize("arrives", [PREFIX, ""], ids=["left on", "taken off"])
def test_the_proxy_may_take_the_prefix_off_or_not(prefixed, arrives):
    client, admin = prefixed.server.client(), prefixed.server.client(prefixed.key)
    assert "Latest results" in words(client.get(arrives or "/"))
    assert client.get(f"{arrives}/v1/players/a%2Fb").json()["player"] == "a/b"
    assert client.get(f"{arrives}/desk").headers["location"] == f"{PREFIX}/sign-in?next=%2Fclub%2Fratings%2Fdesk"
    assert client.get(f"{arrives}/openapi.json").json()["servers"] == [{"url": PREFIX}]
    for feed in ("events", "changes"):
        link = admin.get(f"{arrives}/v1/{feed}?limit=1").json()["next"]
        assert link.startswith(f"{PREFIX}/v1/{feed}?")
        assert admin.get(link).json()["rows"]


def test_the_cookie_and_the_way_back_stay_under_the_prefix(prefixed):
    for asked, gone_to in {f"{PREFIX}/desk": f"{PREFIX}/desk", "/other-site": f"{PREFIX}/"}.items():
        response = _sign_in(prefixed, prefixed.server.client(), next=asked)
        assert response.headers["location"] == gone_to
        assert f"Path={PREFIX};" in response.headers["set-cookie"]
    secure = prefixed.server.client().get("/sign-in", headers={"X-Forwarded-Proto": "https"})
    assert secure.headers["set-cookie"].startswith("__Secure-ledger_form.club.ratings=")


@pytest.mark.parametrize("prefix", ["https://example.org/x", "/a b", "/a/../b", "/v1", "/desk/mine"])
def test_a_prefix_that_cannot_work_is_refused(prefixed, prefix):
    with pytest.raises(Refused, match=r"^prefix: "):
        create_app(prefixed.ledger, public=True, prefix=prefix)


def test_other_origins_may_read_only_what_needs_no_key(prefixed, closed_site):
    def allowed(client, path):
        return client.get(path, headers={"Origin": "https://club.example"}).headers.get("access-control-allow-origin")

    nobody, admin = prefixed.server.client(), prefixed.server.client(prefixed.key)
    for path in ("/v1/pools", "/v1/pools/p/leaderboard", "/v1/players/ana", "/v1/players/unknown"):
        assert (allowed(nobody, path), allowed(admin, path), allowed(closed_site.nobody, path)) == ("*", None, None)
    for path in ("/v1/events", "/v1/players/ana/statement", "/metrics", "/", "/sign-in"):
        assert (allowed(nobody, path), allowed(admin, path)) == (None, None)
