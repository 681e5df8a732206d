"""The console's cookies, and the token that shows a form to come from one of our pages."""

import hmac
import re
import secrets
from hashlib import sha256
from typing import Literal

from starlette.requests import Request
from starlette.responses import Response

from ledger.server.service import service_of
from ledger.store.keys import Key

Cookie = Literal[
    "ledger_session",
    "ledger_form",  # the browser's own secret for tokens. It outlasts sessions, so that a form in an older tab works
    "ledger_welcome",  # the secret from which an invitation's key follows, until its owner has saved that key
    "ledger_draft",  # one for each draft
]
SESSION_SECONDS = 12 * 60 * 60
_FORM_SECONDS = 365 * 24 * 60 * 60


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


def secret_in(request: Request, cookie: Cookie) -> str:
    """The random secret that this cookie holds, or else a new one for it."""
    secret = read(request, cookie)
    return secret if re.fullmatch("[0-9a-f]{64}", secret) else secrets.token_hex(32)


def read_each(request: Request, cookie: Cookie) -> dict[str, str]:
    """Those that were written with an id, by that id. A browser sends the oldest first."""
    stem = f"{_name(request, cookie)}_"
    return {name.removeprefix(stem): value for name, value in request.cookies.items() if name.startswith(stem)}


def write(request: Request, response: Response, cookie: Cookie, value: str, id: str = "") -> None:
    """An empty value removes it."""
    name = _name(request, cookie) + (id and f"_{id}")
    seconds = _FORM_SECONDS if cookie == "ledger_form" else SESSION_SECONDS
    path = service_of(request).prefix or "/"
    response.set_cookie(
        name, value, seconds if value else 0, path=path, secure=request.url.is_secure, httponly=True, samesite="lax"
    )


def form_token(secret: str, key: Key | None) -> str:
    """A proof that the form was given to this browser, and a mark of whose page it was."""
    return f"{hmac.new(secret.encode(), b'form', 'sha256').hexdigest()}.{mark_of(key)}"


def mark_of(key: Key | None) -> str:
    return sha256(key.name.encode()).hexdigest()[:16] if key else ""


def mark_in(token: str) -> str:
    return token.partition(".")[2]


def is_same_origin(request: Request) -> bool:
    """SameSite lets through another port or subdomain, so the browser's word on the origin counts too."""
    return request.headers.get("sec-fetch-site", "same-origin") in ("same-origin", "none")


def is_own_form(request: Request, token: str) -> bool:
    secret = read(request, "ledger_form")
    proof = token.removesuffix(mark_in(token))
    return (
        is_same_origin(request)
        and bool(secret)
        and hmac.compare_digest(form_token(secret, None).encode(), proof.encode())
    )
