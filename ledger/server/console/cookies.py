"""The sign-in cookie, and the token that shows a form to come from one of our pages."""

import hmac
from typing import Literal

from starlette.requests import Request
from starlette.responses import Response

from ledger.server.service import service_of

# `ledger_form` stands in for the session on the sign-in form, which comes before there is one.
Cookie = Literal["ledger_session", "ledger_form", "ledger_draft"]
SESSION_SECONDS = 12 * 60 * 60


def _name(request: Request, cookie: Cookie) -> str:
    """Each path prefix has names of its own, so that several ledgers can share a host."""
    prefix = service_of(request).prefix
    name = cookie + prefix.replace("/", ".")
    if not request.url.is_secure:
        return name
    # No other host, not even a subdomain, can set a `__Host-` cookie. But browsers take one only for the path `/`.
    return f"__Secure-{name}" if prefix else f"__Host-{name}"


def read(request: Request, cookie: Cookie) -> str:
    return request.cookies.get(_name(request, cookie), "")


def write(request: Request, response: Response, cookie: Cookie, value: str) -> None:
    """An empty value removes it."""
    seconds, secure = SESSION_SECONDS if value else 0, request.url.is_secure
    path = service_of(request).prefix or "/"
    response.set_cookie(_name(request, cookie), value, seconds, path=path, secure=secure, httponly=True, samesite="lax")


def form_token(secret: str) -> str:
    return hmac.new(secret.encode(), b"form", "sha256").hexdigest()


def is_own_form(request: Request, secret: str, token: str) -> bool:
    """SameSite lets through another port or subdomain, so the browser's word on the origin counts too."""
    same_origin = request.headers.get("sec-fetch-site", "same-origin") in ("same-origin", "none")
    return same_origin and bool(secret) and hmac.compare_digest(form_token(secret).encode(), token.encode())
