"""Signing in with a key, and out."""

import re
import secrets

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from ledger.server.console import cookies, drafts
from ledger.server.console.pages import page, read_form, unrouted
from ledger.server.console.visit import Visit
from ledger.server.service import service_of
from projections.errors import LedgerError

# A browser reads `//host` and `/\host` as another site, and drops tabs and line breaks before it does.
_OWN_ADDRESS = re.compile(r"/([a-z][a-z/-]*)?(\?[!-~]*)?")


def _next(visit: Visit) -> str:
    home = visit.url("/")
    address, prefix = visit.get("next") or home, home.removesuffix("/")
    return address if address.startswith(home) and _OWN_ADDRESS.fullmatch(address.removeprefix(prefix)) else home


async def form(visit: Visit, *, refused: bool = False) -> Response:
    return keyless_form(visit, "sign_in", 403 if refused else 200, next=_next(visit), refused=refused)


def keyless_form(visit: Visit, template: str, status: int, **values: object) -> Response:
    """A form that comes before there is a session, and so has a cookie of its own for its token."""
    secret = cookies.read(visit.request, "ledger_form")
    if not re.fullmatch("[0-9a-f]{64}", secret):
        secret = secrets.token_hex(32)
    response = visit.render(template, status, token=cookies.form_token(secret), **values)
    response.headers["Cache-Control"] = "no-store"
    cookies.write(visit.request, response, "ledger_form", secret)
    return response


async def sign_in(visit: Visit) -> Response:
    key = await visit.with_keys(lambda ledger: ledger.authenticate(visit.form.get("key", "").strip()))
    if key is None:
        return await form(visit, refused=True)
    await _end_session(visit)
    session = await visit.with_keys(lambda ledger: ledger.sign_in(key, cookies.SESSION_SECONDS))
    response = visit.redirect(_next(visit))
    cookies.write(visit.request, response, "ledger_session", session)
    return response


async def sign_out(request: Request) -> Response:
    """It needs neither a session that still holds nor a database that answers, so it is not made with `page`."""
    visit = Visit(request)
    response = visit.redirect(visit.url("/"))
    if session := cookies.read(request, "ledger_session"):
        try:
            await read_form(visit, "ledger_session")
        except Exception as error:
            return await unrouted(request, error)
        try:
            await visit.identify()
            await _end_session(visit)
        except LedgerError:  # the database is out of reach
            await service_of(request).sign_outs.end(session)
        cookies.write(request, response, "ledger_session", "")
        drafts.forget(visit, response)  # or the next person at this browser would find the note
    return response


async def _end_session(visit: Visit) -> None:
    if visit.key:
        await service_of(visit.request).sign_outs.end(cookies.read(visit.request, "ledger_session"))


ROUTES = [
    page("/sign-in", form, "anyone"),
    page("/sign-in", sign_in, "anyone", "POST"),
    Route("/sign-out", sign_out, methods=["POST"]),
]
