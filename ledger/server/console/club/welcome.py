"""The page behind a one-time link: the one that `serve --create` prints for the first admin, or a scorer's.

Only its form uses the link up, so a link preview cannot. The new key follows from the link and a secret in a cookie, so
this browser, and no other, can show it again until its owner says that it is saved.
"""

from starlette.responses import Response

from ledger.application import Ledger
from ledger.keys import FIRST_ADMIN, secret_from
from ledger.server.console import cookies, signing_in
from ledger.server.console.club import new_pool
from ledger.server.console.pages import page
from ledger.server.console.visit import LiveVisit
from projections.errors import Refused


async def form(visit: LiveVisit, refusal: Refused | None = None) -> Response:
    code = visit.get("code") or ""
    own_secret = cookies.secret_in(visit.request, "ledger_welcome")
    secret = secret_from(own_secret, code)
    if visit.key and visit.key == await visit.with_keys(lambda ledger: ledger.api_keys.authenticate(secret)):
        return visit.render("club/first_key", secret=secret, address=visit.url("/record"))
    if scorer := await visit.with_keys(lambda ledger: ledger.api_keys.invited_scorer(code)):
        response = visit.render("club/welcome", scorer=scorer, is_first=False, refusal=None)
    elif choices := await visit.with_keys(lambda ledger: ledger.api_keys.is_invited(code) and new_pool.choices(ledger)):
        response = visit.render("club/welcome", 422 if refusal else 200, scorer=None, refusal=refusal, **choices)
    else:
        return visit.render("club/spent_link", 403)
    cookies.write(visit.request, response, "ledger_welcome", own_secret)
    return response


async def accept(visit: LiveVisit) -> Response:
    code = visit.get("code") or ""
    if not (own_secret := cookies.read(visit.request, "ledger_welcome")):
        return await form(visit)

    def set_up(ledger: Ledger) -> str | None:
        """The pool comes first, so that a mistake in the form does not cost the link."""
        if "pool" in visit.form and ledger.api_keys.is_invited(code):
            new_pool.create(ledger.acting_as(FIRST_ADMIN), visit)
        return ledger.api_keys.accept_invitation(code, own_secret)

    try:
        secret = await visit.with_keys(set_up)
    except Refused as refusal:
        return await form(visit, refusal)
    key = await visit.with_keys(lambda ledger: ledger.api_keys.authenticate(secret)) if secret else None
    if key is None:
        return visit.render("club/spent_link", 403)
    visit.key = key
    address = new_pool.next_page(visit) if "pool" in visit.form else visit.url("/record")
    return await signing_in.begin_session(visit, visit.render("club/first_key", secret=secret, address=address))


async def saved(visit: LiveVisit) -> Response:
    response = visit.redirect(signing_in.next_address(visit))
    cookies.write(visit.request, response, "ledger_welcome", "")
    return response


ROUTES = [
    page("/welcome", form, "anyone"),
    page("/welcome", accept, "anyone", "POST"),
    page("/welcome/saved", saved, "anyone"),
]
