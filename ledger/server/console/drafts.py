"""What an admin last typed into a verdict's form, kept in a cookie until the verdict is confirmed.

So a preview has an address of its own, which Back, a reload and signing in again all return to. The note is not in that
address, since a proxy may log it.
"""

from base64 import urlsafe_b64decode, urlsafe_b64encode

import msgspec
from starlette.responses import Response

from ledger.server.console import cookies
from ledger.server.console.visit import Visit

_MOST_BYTES = 3_900  # a browser drops a cookie of over 4,096


class UnsentForm(msgspec.Struct):
    form: str  # the address of the form that it was typed into
    fields: dict[str, str]


def read(visit: Visit) -> UnsentForm:
    try:
        return msgspec.json.decode(urlsafe_b64decode(cookies.read(visit.request, "ledger_draft")), type=UnsentForm)
    except ValueError:
        return UnsentForm("", {})


def keep(visit: Visit, response: Response, draft: UnsentForm) -> bool:
    """Whether it could: a very long note does not fit."""
    value = urlsafe_b64encode(msgspec.json.encode(draft)).decode()
    if fits := len(value) <= _MOST_BYTES:
        cookies.write(visit.request, response, "ledger_draft", value)
    return fits


def forget(visit: Visit, response: Response) -> Response:
    cookies.write(visit.request, response, "ledger_draft", "")
    return response
