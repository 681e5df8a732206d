"""Signing in with a key, and out."""

import re

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from ledger.server.console import cookies, drafts
from ledger.server.console.pages import page, read_own_form, unrouted
from ledger.server.console.visit import LiveVisit
from ledger.server.service import service_of
from projections.errors import LedgerError

# A browser reads `//host` and `/\host` as another site, and drops tabs and line breaks before it does.
_OWN_ADDRESS = re.compile(r"/([a-z][a-z/-]*)?(\?[!-~]*)?")


def next_address(visit: LiveVisit) -> str:
    """The page that the request asks to go to next, if it is one of ours."""
    home = visit.url("/")
    address = visit.get("next") or home
    prefix = home.removesuffix("/")
    return address if address.startswith(home) and _OWN_ADDRESS.fullmatch(address.removeprefix(prefix)) else home


async def form(visit: LiveVisit, *, refused: bool = False) -> Response:
    address = next_address(visit)
    return visit.render(
        "sign_in", 403 if refused else 200, next=address, refused=refused, has_draft="draft=" in address
    )


async def sign_in(visit: LiveVisit) -> Response:
    key = await visit.with_keys(lambda ledger: ledger.api_keys.authenticate(visit.form.get("key", "").strip()))
    if key is None:
        return await form(visit, refused=True)
    await _end_session(visit)
    visit.key = key
    return await begin_session(visit, visit.redirect(next_address(visit)))


async def begin_session(visit: LiveVisit, response: Response) -> Response:
    """For the visit's key."""
    key = visit.key
    assert key
    session = await visit.with_keys(lambda ledger: ledger.api_keys.sign_in(key, cookies.SESSION_SECONDS))
    cookies.write(visit.request, response, "ledger_session", session)
    drafts.forget_all(visit, response, but_own=True)
    return response


async def sign_out(request: Request) -> Response:
    """It needs neither a session that still holds nor a database that answers, so it is not made with `page`."""
    visit = LiveVisit(request)
    response = visit.redirect(visit.url("/"))
    if session := cookies.read(request, "ledger_session"):
        try:
            await read_own_form(visit)
        except Exception as error:
            return await unrouted(request, error)
        try:
            await visit.identify()
            await _end_session(visit)
        except LedgerError:  # the database is out of reach
            await service_of(request).sign_outs.end(session)
        cookies.write(request, response, "ledger_session", "")
    if cookies.is_same_origin(request):
        cookies.write(request, response, "ledger_welcome", "")
        drafts.forget_all(visit, response)
    return response


async def _end_session(visit: LiveVisit) -> None:
    if visit.key:
        await service_of(visit.request).sign_outs.end(cookies.read(visit.request, "ledger_session"))


ROUTES = [
    page("/sign-in", form, "anyone"),
    page("/sign-in", sign_in, "anyone", "POST"),
    Route("/sign-out", sign_out, methods=["POST"]),
]
