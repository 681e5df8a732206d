"""The page behind the link that `serve --create` prints. Only its form uses the link up, so a link preview cannot."""

from starlette.responses import Response

from ledger.application import Ledger
from ledger.keys import FIRST_ADMIN
from ledger.server.console import cookies, signing_in
from ledger.server.console.club import new_pool
from ledger.server.console.pages import page
from ledger.server.console.visit import Visit
from projections.errors import Refused


async def form(visit: Visit, refusal: Refused | None = None) -> Response:
    code = visit.get("code") or ""
    choices = await visit.with_keys(lambda ledger: new_pool.choices(ledger) if ledger.is_invited(code) else None)
    if choices is None:
        return visit.render("club/spent_link", 403)
    return signing_in.keyless_form(visit, "club/welcome", 422 if refusal else 200, refusal=refusal, **choices)


async def accept(visit: Visit) -> Response:
    code, own_secret = visit.get("code") or "", cookies.read(visit.request, "ledger_form")

    def set_up(ledger: Ledger) -> tuple[str | None, str]:
        """The pool comes first, so that a mistake in the form does not cost the link."""
        address = visit.url("/record")
        if "pool" in visit.form and ledger.is_invited(code):
            address = new_pool.create(ledger.acting_as(FIRST_ADMIN), visit)
        return ledger.accept_invitation(code, own_secret), address

    try:
        secret, address = await visit.with_keys(set_up)
    except Refused as refusal:
        return await form(visit, refusal)
    key = await visit.with_keys(lambda ledger: ledger.authenticate(secret)) if secret else None
    if key is None:
        return visit.render("club/spent_link", 403)
    session = await visit.with_keys(lambda ledger: ledger.sign_in(key, cookies.SESSION_SECONDS))
    visit.key, visit.new_session = key, session
    response = visit.render("club/first_key", secret=secret, address=address)
    cookies.write(visit.request, response, "ledger_session", session)
    cookies.write(visit.request, response, "ledger_form", "")
    return response


ROUTES = [page("/welcome", form, "anyone"), page("/welcome", accept, "anyone", "POST")]
