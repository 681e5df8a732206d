"""One request for a page: for what, and as of when."""

import datetime as dt
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar, Concatenate, ParamSpec, TypeVar

from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response

from ledger.admission.text import FIRST_YEAR, LAST_YEAR
from ledger.pages import assets
from ledger.pages.rendering import templates
from ledger.queries.boards.club import ClubDetails
from ledger.queries.question import QUESTIONS, QuestionLane
from ledger.reader import Reader
from ledger.snapshots import AsOf, Snapshots
from ledger.store.keys import Key
from projections.errors import Problem, Refused

T = TypeVar("T")
P = ParamSpec("P")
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


@dataclass
class Visit(ABC):
    request: Request
    key: Key | None = None
    form: Mapping[str, str] = field(default_factory=dict)
    today: dt.date | None = None  # known on the pages that can show a past date, and on no others
    club: ClubDetails = field(default_factory=ClubDetails)  # blank for a visitor who may read nothing
    is_live: ClassVar[bool] = False  # a published site is not: it has no forms, dates or statements

    @abstractmethod
    async def run(self, function: Callable[[Reader], T], lane: QuestionLane | None = None) -> T:
        """Calls the ledger, as this visitor may see it."""

    @abstractmethod
    def url(self, path: str, /, **query: Any) -> str:
        """The address of a route. Every link, form and redirect gets its address here."""

    @property
    def is_admin(self) -> bool:
        return self.key is not None and self.key.has("admin")

    @property
    def may_record(self) -> bool:
        return self.key is not None and self.key.has("scorer")

    @property
    def may_read(self) -> bool:
        return True

    async def ask(self, question: Callable[Concatenate[Snapshots, P], T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        """Asks a question in its own lane."""
        return await self.run(
            lambda ledger: ledger.ask(question, *args, **kwargs), QUESTIONS[question].lane_for(kwargs)
        )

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

    def asset(self, name: str) -> str:
        """The address of the style sheet or the icon, in the club's colour."""
        return self.url(f"/static/{name}", v=assets.VERSION, colour=(self.club.colour or "")[1:].lower())

    def link(self, path: str, /, **query: Any) -> str:
        """Another page, at the same point in time."""
        return self.url(path, **self.times | query)

    def here(self, **changes: Any) -> str:
        """This page, with some of its query changed."""
        return self.url(self.path, **dict(self.request.query_params) | changes)

    def render(self, template: str, status: int = 200, /, **values: Any) -> Response:
        page = templates.get_template(f"{template}.html").render(visit=self, **values)
        return HTMLResponse(page, status, _HEADERS | {"Cache-Control": "no-store" if self.key else "no-cache"})

    def redirect(self, address: str) -> Response:
        """To an address from `url`, `link` or `here`."""
        return RedirectResponse(address, 303, _HEADERS | {"Cache-Control": "no-store"})
