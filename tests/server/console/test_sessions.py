"""Drafts, invitations, and forms that outlive their session."""

import html
import re

import pytest

from ledger.store import batch_writer
from tests.server.console.pages import hidden_fields, preview, signed_in, words
from tests.support import pool

BROWSER = {"Accept": "text/html"}


def submit(client, page, action, **fields):
    """Sends the page's form whose address begins with `action`, and follows where that leads."""
    address = html.unescape(re.search(f'action="({action}[^"]*)"', page.text)[1])
    return client.post(address, data=hidden_fields(page) | fields, headers=BROWSER, follow_redirects=True)


def open_page(client, address):
    return client.get(address, headers=BROWSER, follow_redirects=True)


def end_session(site, client):
    site.ledger.api_keys.sign_out(client.cookies["ledger_session"])
    del client.cookies["ledger_session"]


def test_each_tab_has_a_draft_of_its_own(site):
    admin = signed_in(site.server, site.keys["admin"])
    forms = [open_page(admin, "/desk/new?type=ban&player=bo") for _ in range(2)]
    typed = [{"player": "bo", "note": "first-note"}, {"player": "cy", "note": "second-note"}]
    previews = [
        submit(admin, form, "/desk/preview", reason="abuse", **own) for form, own in zip(forms, typed, strict=True)
    ]
    for form, previewed, own in zip(forms, previews, typed, strict=True):
        assert own["note"] in words(admin.get(previewed.url))
        assert re.findall(r'name="(?:player|note)" value="([^"]*)"', admin.get(form.url).text) == list(own.values())
    fresh = open_page(admin, "/desk/new?type=ban&player=bo")
    assert re.findall(r'name="(?:player|note)" value="([^"]*)"', fresh.text) == ["bo", ""]


def test_old_drafts_make_room_for_new_ones(site):
    admin = signed_in(site.server, site.keys["admin"])
    for letter in "abcd":
        previewed = preview(admin, player="bo", reason="abuse", note=letter * 2000)
    assert "d" * 2000 in previewed.text
    assert len(previewed.request.headers["cookie"]) < 7000


@pytest.mark.parametrize("is_same_admin", [True, False])
def test_a_verdict_whose_session_has_ended_waits_for_its_own_admin_alone(site, is_same_admin):
    admin = signed_in(site.server, site.keys["admin"])
    form = open_page(admin, "/desk/new?type=ban")
    end_session(site, admin)
    asked = submit(admin, form, "/desk/preview", player="bo", reason="abuse", note="unsent-note")
    key = site.keys["admin"] if is_same_admin else site.ledger.create_key("next-admin", "admin")
    back = submit(admin, asked, "/sign-in", key=key)
    assert ["unsent-note" in back.text, 'value="abuse" checked' in back.text] == [is_same_admin] * 2
    assert any(name.startswith("ledger_draft") for name in admin.cookies) == is_same_admin
    assert submit(admin, form, "/desk/preview", player="bo", reason="abuse").status_code == (
        200 if is_same_admin else 403
    )


def test_a_game_that_is_sent_after_the_session_has_ended_survives_signing_in(site):
    site.ledger.append(pool(name="late"))
    key = site.ledger.create_key("late-scorer", "scorer")
    scorer = signed_in(site.server, key)
    form = scorer.get("/record?pool=late")
    scorer.cookies.clear()
    game = {"winner_1": "ana", "loser_1": "bo", "score": "11-7", "played": "2024-03-02"}
    back = submit(scorer, submit(scorer, form, "/record", **game), "/sign-in", key=key)
    assert "not recorded yet" in words(back)
    assert dict(re.findall(r'name="(winner_1|loser_1|score|played)" value="([^"]*)"', back.text)) == game
    assert site.ledger.log(pool="late", types=["game"]).rows == []
    assert "ana 1500 → 1516" in words(submit(scorer, back, "/record", **game))
    assert "not recorded yet" not in words(scorer.get(back.url))


def test_signing_out_works_in_a_tab_of_an_earlier_session(site):
    client = signed_in(site.server, site.keys["admin"])
    older_tab = client.get("/")
    submit(client, older_tab, "/sign-out")
    submit(client, client.get("/sign-in"), "/sign-in", key=site.keys["reader"])
    session = client.cookies["ledger_session"]
    assert submit(client, older_tab, "/sign-out").status_code == 200
    assert site.ledger.api_keys.signed_in(session) is None


@pytest.mark.parametrize(
    ("headers", "warns"),
    [
        ({}, False),
        ({"X-Forwarded-For": "192.0.2.7"}, True),
        ({"Host": "club.example"}, True),
        ({"Host": "club.example", "X-Forwarded-For": "192.0.2.7", "X-Forwarded-Proto": "https"}, False),
    ],
)
def test_the_sign_in_page_warns_of_plain_http_from_another_machine(site, headers, warns):
    assert ("sent in clear" in words(site.server.client().get("/sign-in", headers=headers))) == warns


def test_a_scorers_link_works_once_and_its_key_is_shown_until_it_is_saved(site):
    form = site.admin.get("/manage/keys")
    made, reloaded = (
        submit(site.admin, form, '/manage/keys(?=")', name="Friday", role="invite", pool_1="p") for _ in "12"
    )
    link = re.search(r"http://\S+/welcome\?code=\w+", made.text)[0]
    assert link in reloaded.text
    scorer, stranger = site.server.client(), site.server.client()
    welcome, strangers_welcome = scorer.get(link), stranger.get(link)
    pages = [submit(scorer, welcome, "/welcome"), submit(scorer, welcome, "/welcome"), scorer.get(link)]
    (secret,) = {re.search(r"rl_\w+", page.text)[0] for page in pages}
    key = site.ledger.api_keys.authenticate(secret)
    assert (key.name, key.role, key.pools, key.invited) == ("Friday", "scorer", ["p"], False)
    assert "no longer works" in words(submit(stranger, strangers_welcome, "/welcome"), 403)
    assert "Record a result" in words(open_page(scorer, re.search('href="(/welcome/saved[^"]*)"', pages[0].text)[1]))
    assert "no longer works" in words(scorer.get(link), 403)
    assert "no longer works" in words(submit(scorer, welcome, "/welcome"), 403)


def test_a_scorers_link_ends_after_a_week_or_with_its_key(ledger, monkeypatch):
    kept, revoked = (ledger.invite_scorer(name) for name in ("kept", "revoked"))
    ledger.revoke_key("revoked")
    assert (ledger.api_keys.accept_invitation(revoked, "mine"), ledger.api_keys.authenticate(kept)) == (None, None)
    began = batch_writer.now()
    for days, is_good in ((6, True), (8, False)):
        monkeypatch.setattr(batch_writer.time, "time_ns", lambda days=days: began * 1000 + days * 86_400 * 10**9)
        assert bool(ledger.api_keys.invited_scorer(kept)) == is_good
