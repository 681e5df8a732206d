"""Who sees what, and what guards the forms."""

import re
import sqlite3
from contextlib import closing

import pytest

from ledger.server.console import desk, public, verdicts
from tests.server.console.pages import hidden_fields, preview, signed_in, words
from tests.serving import eventually

OPEN = [route.path for route in public.ROUTES]
DESK = [(min(route.methods), route.path) for route in (*desk.ROUTES, *verdicts.ROUTES)]


def test_without_public_every_page_needs_a_key(closed_site):
    for path in OPEN:
        response = closed_site.server.client().get(path)
        assert (response.status_code, response.headers["location"].partition("?")[0]) == (303, "/sign-in")
    for key in closed_site.keys.values():
        assert "ana" in words(signed_in(closed_site.server, key).get("/leaderboard?pool=club"))


@pytest.mark.parametrize(("method", "path"), DESK)
def test_the_desk_is_for_admins(site, method, path):
    assert site.nobody.request(method, path).headers["location"].startswith("/sign-in?next=")
    for client in (site.reader, site.service):
        response = client.request(method, path, data=hidden_fields(client.get("/")))
        assert "needs an admin's key" in words(response, 403)


def test_the_public_learns_nothing_of_a_ban_but_that_the_account_is_closed(site):
    pages = ["/", "/leaderboard?pool=p&all=1", "/leaderboard?pool=p&q=e", "/rules?pool=p"]
    pages += [f"/player?id={name}&tab={tab}" for name in ("ana", "cheat", "rude") for tab in ("statement", "results")]
    for address in pages:
        assert not re.search("secret|cheating|abuse|ban of|/desk", site.nobody.get(address).text), address
        assert not re.search("secret|/desk", site.reader.get(address).text), address
    for name in ("cheat", "rude"):
        assert words(site.nobody.get(f"/player?id={name}")) == f"{name} This account is closed. Go to the tables"
    assert "“secret-note”" in words(site.admin.get("/desk/verdicts"))
    assert "Ban cheat for cheating, by secret-judge" in words(site.admin.get("/player?id=cheat"))


def test_a_limited_key_sees_its_own_pools(site):
    client = signed_in(site.server, site.ledger.create_key("limited", "service", ["crowd"]))
    assert re.findall('aria-label="Leaderboard of ([^"]*)', client.get("/").text) == ["crowd"]
    assert "no pool 'p'" in words(client.get("/leaderboard?pool=p"), 404)
    assert "No rated results" in words(client.get("/player?id=ana"))


def test_revoking_a_key_ends_its_sessions(site):
    key = site.ledger.create_key("leaver", "admin")
    client = signed_in(site.server, key)
    previewed = preview(client, player="bo", reason="abuse")
    assert "The ban of bo for abuse" in words(previewed)
    site.ledger.revoke_key("leaver")
    assert client.post("/desk/confirm", data=hidden_fields(previewed)).headers["location"].startswith("/sign-in")
    assert site.ledger.player("bo").status == "active"
    again = client.post("/sign-in", data=hidden_fields(client.get("/sign-in")) | {"key": key})
    assert "unknown or revoked" in words(again, 403)
    assert key not in again.text + site.server.log


def test_signing_out_ends_the_session_on_the_server(site):
    client = signed_in(site.server, site.keys["admin"])
    copy = {"Cookie": f"ledger_session={client.cookies['ledger_session']}"}
    assert site.server.client().get("/desk/log", headers=copy).status_code == 200
    preview(client, player="bo", reason="abuse", note="a private note")
    assert any(name.startswith("ledger_draft") for name in client.cookies)
    client.post("/sign-out", data=hidden_fields(client.get("/")))
    assert set(client.cookies) == {"ledger_form"}
    assert site.server.client().get("/desk/log", headers=copy).status_code == 303


def test_a_session_does_not_open_the_api(site):
    assert site.admin.get("/v1/verdicts").status_code == 401


@pytest.mark.parametrize("path", ["/sign-in", "/sign-out", *(path for method, path in DESK if method == "POST")])
def test_a_form_needs_its_own_token_and_origin(site, path):
    client, stranger = (signed_in(site.server, site.keys["admin"]) for _ in range(2))
    own, other = (hidden_fields(each.get(path if path == "/sign-in" else "/"))["token"] for each in (client, stranger))
    fields = {"key": site.keys["admin"], "id": "x", "player": "bo", "reason": "abuse"}
    for token, origin in (("", "same-origin"), ("é", "same-origin"), (other, "same-origin"), (own, "same-site")):
        response = client.post(path, data=fields | {"token": token}, headers={"Sec-Fetch-Site": origin})
        assert "from another site" in words(response, 403)
    assert site.ledger.player("bo").status == "active"


@pytest.mark.parametrize("address", ["//x.invalid", "/\\x.invalid", "/\t/x.invalid", "https://x.invalid", "/?\r\nA: b"])
def test_signing_in_never_leads_off_the_site(site, address):
    client = site.server.client()
    fields = hidden_fields(client.get("/sign-in")) | {"key": site.keys["reader"], "next": address}
    assert client.post("/sign-in", data=fields).headers["location"] == "/"


def test_signing_in_returns_to_the_page_that_was_asked_for(site):
    client = site.server.client()
    form = client.get("/desk/log?player=a%2Fb%3Fc%23d", follow_redirects=True)
    response = client.post("/sign-in", data=hidden_fields(form) | {"key": f" {site.keys['admin']} "})
    assert response.headers["location"] == "/desk/log?player=a%2Fb%3Fc%23d"


@pytest.mark.parametrize("scheme", ["http", "https"])
def test_the_cookie_is_httponly_samesite_and_over_https_secure(site, scheme):
    client, headers = site.server.client(), {"X-Forwarded-Proto": scheme}
    form = client.get("/sign-in", headers=headers)
    headers["Cookie"] = form.headers["set-cookie"].partition(";")[0]
    response = client.post("/sign-in", data=hidden_fields(form) | {"key": site.keys["admin"]}, headers=headers)
    cookie, *attributes = response.headers["set-cookie"].split("; ")
    assert {"HttpOnly", "SameSite=lax"} <= set(attributes)
    assert ("Secure" in attributes) == cookie.startswith("__Host-") == (scheme == "https")
    assert site.keys["admin"] not in cookie


@pytest.mark.parametrize("address", ["/", "/player?id=ana", "/player?id=nobody", "/nowhere", "/sign-in"])
def test_pages_forbid_scripts_and_with_a_key_are_never_cached(site, address):
    policy = site.nobody.get(address).headers["content-security-policy"]
    assert {"default-src 'none'", "frame-ancestors 'none'", "form-action 'self'"} <= set(policy.split("; "))
    assert not re.search("script|unsafe", policy)
    assert site.reader.get(address).headers["cache-control"] == "no-store"


def test_pages_are_not_in_the_apis_description(site):
    assert not {*OPEN, "/desk", "/sign-in"} & site.nobody.get("/openapi.json").json()["paths"].keys()


def test_signing_out_works_while_the_database_is_locked(site):
    client = signed_in(site.server, site.keys["admin"])
    session, fields = client.cookies["ledger_session"], hidden_fields(client.get("/"))
    with closing(sqlite3.connect(site.ledger.database.path, isolation_level=None)) as other:
        other.execute("BEGIN IMMEDIATE")
        assert client.post("/sign-out", data=fields).status_code == 303
        assert "ledger_session" not in client.cookies
        assert site.server.client().get("/desk", headers={"Cookie": f"ledger_session={session}"}).status_code == 303
    eventually(lambda: site.ledger.api_keys.signed_in(session) is None, "the other servers to be told")


@pytest.mark.parametrize("cookie_is_kept", [True, False])
def test_signing_out_of_a_session_that_has_ended(site, cookie_is_kept):
    client = signed_in(site.server, site.keys["admin"])
    fields = hidden_fields(client.get("/"))
    site.ledger.api_keys.sign_out(client.cookies["ledger_session"])
    if not cookie_is_kept:
        client.cookies.clear()
    assert "Latest results" in words(client.post("/sign-out", data=fields, follow_redirects=True))
    assert "ledger_session" not in client.cookies
