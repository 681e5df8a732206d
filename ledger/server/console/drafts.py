"""Drafts: what was typed into a form and is not stored yet. Back, a reload and signing in again all find it.

Each draft is a cookie of its own, with a random id. A page whose address has `draft=ID` is filled in from it. So two
tabs never share one, and a note is in no address, where a proxy might log it.
"""

import re
import secrets
from base64 import urlsafe_b64decode, urlsafe_b64encode
from collections.abc import Mapping

import msgspec
from starlette.responses import Response

from ledger.server.console import cookies
from ledger.server.console.visit import LiveVisit

_MOST_BYTES = 3_900  # of one draft: a browser drops a cookie of over 4,096
_ALL_BYTES = 6_000  # of all of them: many proxies refuse a header of over 8,192
_NAME_BYTES = 50
_ID = re.compile("[0-9a-f]{12}")


class _UnsentForm(msgspec.Struct):
    owner: str  # the mark of the admin who typed it. Empty for a game, which is nobody's secret
    fields: dict[str, str]


def id_of(visit: LiveVisit) -> str:
    """Of the draft that this request belongs to, or else a new one."""
    id = visit.get("draft") or ""
    return id if _ID.fullmatch(id) else secrets.token_hex(6)


def read(visit: LiveVisit, id: str | None = None) -> dict[str, str]:
    """The fields of a draft, by default the address's. There are none if it is gone, or is another admin's."""
    stored = cookies.read_each(visit.request, "ledger_draft").get(id or visit.get("draft") or "")
    return _fields_for(visit, stored) if stored else {}


def _fields_for(visit: LiveVisit, stored: str) -> dict[str, str]:
    try:
        draft = msgspec.json.decode(urlsafe_b64decode(stored), type=_UnsentForm)
    except ValueError:
        return {}
    return draft.fields if draft.owner in ("", cookies.mark_of(visit.key)) else {}


def keep(visit: LiveVisit, response: Response, id: str, fields: Mapping[str, str], owner: str) -> bool:
    """Whether it could: a very long note does not fit. The oldest drafts make room."""
    value = urlsafe_b64encode(msgspec.json.encode(_UnsentForm(owner, dict(fields)))).decode()
    if len(value) > _MOST_BYTES:
        return False
    cookies.write(visit.request, response, "ledger_draft", value, id)
    size = len(value)
    for other, stored in reversed(cookies.read_each(visit.request, "ledger_draft").items()):
        size += 0 if other == id else len(stored) + _NAME_BYTES
        if size > _ALL_BYTES and other != id:
            remove(visit, response, other)
    return True


def forget(visit: LiveVisit, response: Response) -> Response:
    """This request's draft, once it is stored."""
    if visit.get("draft"):
        remove(visit, response, id_of(visit))
    return response


def forget_all(visit: LiveVisit, response: Response, *, but_own: bool = False) -> None:
    """So that the next person at this browser finds no note."""
    for id, stored in cookies.read_each(visit.request, "ledger_draft").items():
        if not (but_own and _fields_for(visit, stored)):
            remove(visit, response, id)


def remove(visit: LiveVisit, response: Response, id: str) -> None:
    if _ID.fullmatch(id):
        cookies.write(visit.request, response, "ledger_draft", "", id)
