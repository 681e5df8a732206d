"""One request to the console: who asks, and the lanes in which their work runs."""

import datetime as dt
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from ipaddress import ip_address
from typing import Any, ClassVar, TypeVar
from urllib.parse import urlencode

from starlette.responses import Response

from ledger.admission.text import FIRST_YEAR
from ledger.application import Ledger
from ledger.pages.visit import Visit
from ledger.server.connection import while_connected
from ledger.server.console import cookies
from ledger.server.lanes import Lane
from ledger.server.service import service_of
from projections.errors import LedgerError, Problem, Refused
from projections.progress import Progress, silent

T = TypeVar("T")
_STEPS = ("-30", "-1", "1", "30")  # days


def is_this_machine(host: str | None) -> bool:
    try:
        return ip_address((host or "").removeprefix("::ffff:")).is_loopback
    except ValueError:
        return host == "localhost"


@dataclass
class LiveVisit(Visit):
    is_live: ClassVar[bool] = True
    upload: tuple[str, bytes] | None = None  # the name and content of a file

    @property
    def may_read(self) -> bool:
        return self.key is not None or service_of(self.request).public

    @property
    def token(self) -> str:
        return cookies.form_token(self._form_secret, self.key)

    @cached_property
    def _form_secret(self) -> str:
        return cookies.secret_in(self.request, "ledger_form")

    @property
    def is_restored(self) -> bool:
        """Whether the page's form is filled in from a draft."""
        return self.request.method == "GET" and bool(self.form)

    @property
    def is_in_clear(self) -> bool:
        """Whether what is typed here crosses a network with no encryption."""
        hosts = self.request.url.hostname, self.request.client and self.request.client.host
        return not (self.request.url.is_secure or all(map(is_this_machine, hosts)))

    async def identify(self) -> None:
        """Asks the database each time, so revoking a key ends its sessions on every server."""
        session = cookies.read(self.request, "ledger_session")
        if session and session not in service_of(self.request).sign_outs:
            self.key = await self.with_keys(lambda ledger: ledger.api_keys.signed_in(session))
            self.request.scope["key_name"] = self.key and self.key.name
        if self.may_read:
            with suppress(LedgerError):  # the page itself says what is wrong, if it needs the ledger
                self.club = await self.with_keys(lambda ledger: ledger.club())

    async def run(self, function: Callable[[Ledger], T], lane: Lane | None = None) -> T:
        """Calls the ledger, as this visitor may see it, off the event loop."""
        service = service_of(self.request)
        ledger = service.ledger_for(self.key)
        usual: Lane = "read" if all(value is None for value in self.when.values()) else "costly"
        async with while_connected(self.request):
            return await service.lanes.run(lane or usual, self.key, lambda: function(ledger))

    async def write(self, function: Callable[[Ledger], T], lane: Lane = "form", progress: Progress = silent) -> T:
        """Calls the whole ledger in this visitor's name. The caller has checked that their key may do this."""
        assert self.key
        service = service_of(self.request)
        ledger = service.ledger.acting_as(self.key.name, progress)
        return await service.lanes.run(lane, self.key, lambda: function(ledger))

    async def with_keys(self, function: Callable[[Ledger], T]) -> T:
        """For signing in and out, and the frame of a page. It has the whole ledger, whoever the visitor is."""
        service = service_of(self.request)
        return await service.lanes.run("quick", self.key, lambda: function(service.ledger))

    async def settle_date(self) -> str | None:
        """Where to go instead, if one of the date control's arrows was pressed, or the day has not come yet."""
        asked = self.date
        step = self.get("step")
        self.today = today = await self.run(lambda ledger: ledger.today(), "quick")
        if not asked or (step is None and asked <= today):
            return None
        if step not in (None, *_STEPS):
            raise Refused(Problem(f"must be one of {', '.join(_STEPS)}", "step"))
        day = min(max(asked + dt.timedelta(int(step or 0)), dt.date(FIRST_YEAR, 1, 1)), today)
        return self.here(date=day, step=None)

    def url(self, path: str, /, **query: Any) -> str:
        """Under the server's prefix. Ids go in the query: in a path, browsers and proxies rewrite `..` and `%2F`."""
        given = {name: value for name, value in query.items() if value not in (None, "")}
        return service_of(self.request).prefix + (f"{path}?{urlencode(given)}" if given else path)

    def render(self, template: str, status: int = 200, /, **values: Any) -> Response:
        response = super().render(template, status, **values)
        if "_form_secret" in vars(self):  # the page has a form
            response.headers["Cache-Control"] = "no-store"
            cookies.write(self.request, response, "ledger_form", self._form_secret)
        if template.startswith("club/"):  # the only pages with a script
            response.headers["Content-Security-Policy"] += "; script-src 'self'"
        return response
