"""Which files a published site has: the front page, and whatever its links lead to."""

import re
from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass
from hashlib import sha256
from typing import Any, NamedTuple, TypeVar
from urllib.parse import urlencode

from starlette.requests import Request

from ledger.pages import assets
from ledger.pages.public import PAGES
from ledger.pages.visit import Visit
from ledger.queries.players.directory import MainRating, directory
from ledger.queries.question import QuestionLane
from ledger.reader import Reader
from ledger.snapshots import AsOf
from ledger.text import folded
from projections.progress import Progress

T = TypeVar("T")
_ROWS = 1_000  # on a page of a table, so that the browser's own search does for most
_SLUG_LENGTH = 40


class SiteFile(NamedTuple):
    path: str  # from the site's root
    content: bytes


_DIRECTORY = "players.html"
_NO_LETTER = "Other"
FOLDERS = sorted({"static", *(kind.folder for kind in PAGES.values())})


class Site:
    def __init__(self, public: Reader, progress: Progress) -> None:
        self.ledger, self._progress = public, progress
        self.club = public.club()
        self._assets = _assets((self.club.colour or "")[1:].lower())
        self.players = public.ask(directory)
        self._main_standings = {str(each.player): _query_for(each.main) for each in self.players if each.main}
        self._paths: dict[Hashable, str] = {}
        self._waiting: deque[_StaticVisit] = deque()

    @property
    def page_count(self) -> int:
        return len(self._paths) + 1  # and the directory

    def files(self) -> Iterator[SiteFile]:
        yield from self._assets.values()
        self.path_of("/", {})
        yield SiteFile(_DIRECTORY, self._directory())
        while self._waiting:
            visit = self._waiting.popleft()
            yield SiteFile(visit.file, _page(visit))
            self._progress("Publishing", len(self._paths) - len(self._waiting), len(self._paths))

    def _directory(self) -> bytes:
        """All the players, in place of a search."""
        visit = _StaticVisit(_request("/search", ""), club=self.club, site=self, file=_DIRECTORY)
        by_initial = defaultdict(list)
        for each in sorted(self.players, key=lambda each: (folded(each.player.shown), each.player)):
            by_initial[_initial(each.player.shown)].append(each)
        letters = sorted(by_initial.items(), key=lambda pair: (pair[0] == _NO_LETTER, pair[0]))
        return bytes(visit.render("directory", letters=letters, total=len(self.players)).body)

    def path_of(self, route: str, query: dict[str, Any]) -> str:
        """The file that stands for an address. A page that is new to the site joins the queue."""
        if route in self._assets:
            return self._assets[route].path
        if route == "/search":
            return _DIRECTORY
        given = {name: str(query[name]) for name in PAGES[route].fields if query.get(name) not in (None, "")}
        named_by = given
        if route == "/player":
            given, named_by = self._player(given)
        key = route, *named_by.items()
        if key not in self._paths:
            self._paths[key] = path = _file_name(route, named_by)
            self._waiting.append(_StaticVisit(_request(route, urlencode(given)), club=self.club, site=self, file=path))
        return self._paths[key]

    def _player(self, query: dict[str, str]) -> tuple[dict[str, str], dict[str, str]]:
        """The page's query, and what its file is named by. A player's main standing goes by their id alone."""
        name = query["id"]
        main = {"id": name} | self._main_standings.get(name, {})
        return (main, {"id": name}) if query in (main, {"id": name}) else (query, query)


def _assets(colour: str) -> dict[str, SiteFile]:
    """By route."""
    version = assets.VERSION + colour
    return {
        "/static/console.css": SiteFile(f"static/console-{version}.css", assets.style(colour)),
        "/static/icon.svg": SiteFile(f"static/icon-{version}.svg", assets.icon(colour)),
    }


def _query_for(main: MainRating) -> dict[str, str]:
    return {"pool": main.pool, "category": main.category} if main.category else {"pool": main.pool}


def _initial(name: str) -> str:
    """Only alphabets with capitals have letters in the index. Other scripts would fill it with thousands."""
    first = folded(name)[:1]
    return first.upper() if first.upper() != first else _NO_LETTER


def _file_name(route: str, query: dict[str, str]) -> str:
    """Some plain letters for people, and a digest that keeps `Ana` from `ana` on any disk.

    Both come from nothing but what the page itself shows.
    """
    if route == "/" and not query:
        return "index.html"
    words = " ".join(name if name == "all" else value for name, value in query.items()).split()
    slug = "-".join(re.findall("[a-z0-9]+", " ".join(map(folded, words))))[:_SLUG_LENGTH].rstrip("-")
    digest = sha256(f"{route}?{urlencode(query)}".encode()).hexdigest()[:16]
    return f"{PAGES[route].folder}/{slug or 'page'}-{digest}.html"


def _request(route: str, query: str) -> Request:
    return Request({"type": "http", "method": "GET", "path": route, "query_string": query.encode(), "headers": []})


@dataclass(kw_only=True)
class _StaticVisit(Visit):
    site: Site
    file: str

    async def run(self, function: Callable[[Reader], T], lane: QuestionLane | None = None) -> T:
        return function(self.site.ledger)

    def page_size(self, usual: int) -> int:
        return _ROWS

    def when_at(self, position: int) -> AsOf:
        return {}

    def url(self, path: str, /, **query: Any) -> str:
        """Relative, and to a file, so that the site works under any path and with no server at all."""
        return "../" * self.file.count("/") + self.site.path_of(path, query)


def _page(visit: _StaticVisit) -> bytes:
    """A handler waits for nothing but `visit.run`, which here answers at once, so it needs no event loop."""
    try:
        next(PAGES[visit.path].handler(visit).__await__())
    except StopIteration as done:
        return bytes(done.value.body)
    raise RuntimeError(f"the page {visit.path} waited for something")
