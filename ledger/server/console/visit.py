"""One request for a page: who asks, for what, and as of when."""

import datetime as dt
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from ipaddress import ip_address
from typing import Any, ClassVar, Concatenate, ParamSpec, TypeVar
from urllib.parse import urlencode

from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response

from ledger.admission.text import FIRST_YEAR, LAST_YEAR
from ledger.application import Ledger
from ledger.queries.question import QUESTIONS
from ledger.server.connection import while_connected
from ledger.server.console import cookies
from ledger.server.console.rendering import templates
from ledger.server.lanes import Lane, lane_for
from ledger.server.service import service_of
from ledger.snapshots import AsOf, Snapshots
from ledger.store.keys import Key
from projections.errors import Problem, Refused
from projections.progress import Progress, silent

T = TypeVar("T")
P = ParamSpec("P")
_STEPS = ("-30", "-1", "1", "30")  # days
_POLICY = (
    "default-src 'none'; style-src 'self'; img-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)
_HEADERS = {
    "Content-Security-Policy": _POLICY,
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Vary": "Cookie",
}


def is_this_machine(host: str | None) -> bool:
    try:
        return ip_address((host or "").removeprefix("::ffff:")).is_loopback
    except ValueError:
        return host == "localhost"


@dataclass
class Visit:
    request: Request
    key: Key | None = None
    form: Mapping[str, str] = field(default_factory=dict)
    today: dt.date | None = None  # known on the pages that can show a past date, and on no others
    is_live: ClassVar[bool] = True  # a published site is not: it has no forms, dates or statements
    upload: tuple[str, bytes] | None = None  # the name and content of a file

    @property
    def is_admin(self) -> bool:
        return self.key is not None and self.key.has("admin")

    @property
    def may_record(self) -> bool:
        return self.key is not None and self.key.has("scorer")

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
            self.key = await self.with_keys(lambda ledger: ledger.signed_in(session))
            self.request.scope["key_name"] = self.key and self.key.name

    async def run(self, function: Callable[[Ledger], T], lane: Lane | None = None) -> T:
        """Calls the ledger, as this visitor may see it, off the event loop."""
        service = service_of(self.request)
        ledger = service.ledger_for(self.key)
        async with while_connected(self.request):
            return await service.lanes.run(lane or lane_for(self.when), self.key, lambda: function(ledger))

    async def ask(self, question: Callable[Concatenate[Snapshots, P], T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        """Asks a question in its own lane."""
        return await self.run(
            lambda ledger: ledger.ask(question, *args, **kwargs), QUESTIONS[question].lane_for(kwargs)
        )

    async def write(self, function: Callable[[Ledger], T], lane: Lane = "form", progress: Progress = silent) -> T:
        """Calls the whole ledger in this visitor's name. The caller has checked that their key may do this."""
        assert self.key
        service = service_of(self.request)
        ledger = service.ledger.acting_as(self.key.name, progress)
        return await service.lanes.run(lane, self.key, lambda: function(ledger))

    async def with_keys(self, function: Callable[[Ledger], T]) -> T:
        """For signing in and out alone: it has the whole ledger, whoever the visitor is."""
        service = service_of(self.request)
        return await service.lanes.run("quick", self.key, lambda: function(service.ledger))

    def get(self, name: str) -> str | None:
        """A field of the form or of the query. An empty one is not given."""
        return self.form.get(name) or self.request.query_params.get(name) or None

    def need(self, name: str) -> str:
        if (value := self.get(name)) is None:
            raise Refused(Problem("is missing", name))
        return value

    def number(self, name: str) -> int | None:
        if (value := self.get(name)) is None:
            return None
        if not (value.isascii() and value.isdigit() and len(value) <= 9 and int(value)):
            raise Refused(Problem("must be a whole number from 1", name))
        return int(value)

    def page_size(self, usual: int) -> int:
        return usual

    def offset(self, size: int, name: str = "page") -> int:
        return ((self.number(name) or 1) - 1) * size

    @property
    def date(self) -> dt.date | None:
        if (value := self.get("date")) is None:
            return None
        try:
            if FIRST_YEAR <= (asked := dt.date.fromisoformat(value)).year <= LAST_YEAR:
                return asked
        except ValueError:
            pass
        raise Refused(Problem(f"must be a day from the year {FIRST_YEAR} on, such as 2026-03-01", "date"))

    @property
    def as_seen(self) -> bool:
        return self.get("view") == "seen" and self.get("date") is not None

    @property
    def when(self) -> AsOf:
        if self.get("view") not in (None, "seen", "corrected"):
            raise Refused(Problem("must be corrected or seen", "view"))
        position = self.number("position")
        return AsOf(known_at=self.date, position=position) if self.as_seen else AsOf(at=self.date, position=position)

    async def settle_date(self) -> str | None:
        """Where to go instead, if one of the date control's arrows was pressed, or the day has not come yet."""
        asked, step = self.date, self.get("step")
        self.today = today = await self.run(lambda ledger: ledger.today(), "quick")
        if not asked or (step is None and asked <= today):
            return None
        if step not in (None, *_STEPS):
            raise Refused(Problem(f"must be one of {', '.join(_STEPS)}", "step"))
        day = min(max(asked + dt.timedelta(int(step or 0)), dt.date(FIRST_YEAR, 1, 1)), today)
        return self.here(date=day, step=None)

    @property
    def times(self) -> dict[str, Any]:
        """The part of the query that links and forms hand on, so that the next page is of the same point in time."""
        if self.today is None:
            return {}
        return {"date": self.get("date"), "view": "seen" if self.as_seen else None, "position": self.get("position")}

    def when_at(self, position: int) -> AsOf:
        """For a page's further reads, so that they agree with its first."""
        return AsOf(at=None if self.as_seen else self.date, position=position)

    @property
    def path(self) -> str:
        """This page's route, which has no prefix."""
        return str(self.request.scope["path"])

    def url(self, path: str, /, **query: Any) -> str:
        """The address of a route, under the server's prefix. Every link, form and redirect gets its address here.

        Ids go in the query: in a path, browsers and proxies rewrite `..` and `%2F`.
        """
        given = {name: value for name, value in query.items() if value not in (None, "")}
        return service_of(self.request).prefix + (f"{path}?{urlencode(given)}" if given else path)

    def link(self, path: str, /, **query: Any) -> str:
        """Another page, at the same point in time."""
        return self.url(path, **self.times | query)

    def here(self, **changes: Any) -> str:
        """This page, with some of its query changed."""
        return self.url(self.path, **dict(self.request.query_params) | changes)

    def render(self, template: str, status: int = 200, /, **values: Any) -> Response:
        page = templates.get_template(f"{template}.html").render(visit=self, **values)
        response = HTMLResponse(page, status, _HEADERS | {"Cache-Control": "no-store" if self.key else "no-cache"})
        if "_form_secret" in vars(self):  # the page has a form
            response.headers["Cache-Control"] = "no-store"
            cookies.write(self.request, response, "ledger_form", self._form_secret)
        if template.startswith("club/"):  # the only pages with a script
            response.headers["Content-Security-Policy"] += "; script-src 'self'"
        return response

    def redirect(self, address: str) -> Response:
        """To an address from `url`, `link` or `here`."""
        return RedirectResponse(address, 303, _HEADERS | {"Cache-Control": "no-store"})
