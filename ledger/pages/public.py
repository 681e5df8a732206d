"""The pages that both the console and a published site have."""

from collections.abc import Awaitable, Callable
from typing import NamedTuple

from starlette.responses import Response

from ledger.pages import all_time, boards, players
from ledger.pages.visit import Visit


class PublicPage(NamedTuple):
    folder: str  # of a published site
    handler: Callable[[Visit], Awaitable[Response]]
    fields: tuple[str, ...]  # of the query. A published link loses the others, so the files are not too many


PAGES = {
    "/": PublicPage("pools", boards.front, ("page",)),
    "/leaderboard": PublicPage("boards", boards.leaderboard, ("pool", "category", "context", "season", "all", "page")),
    "/results": PublicPage("boards", boards.results, ("pool", "context")),
    "/all-time": PublicPage("boards", all_time.peaks, ("pool", "category", "page")),
    "/seasons": PublicPage("boards", boards.seasons, ("pool",)),
    "/rules": PublicPage("rules", boards.rules, ("pool", "page")),
    "/tournaments": PublicPage("tournaments", boards.tournaments, ("pool", "page")),
    "/tournament": PublicPage("tournaments", boards.tournament, ("pool", "id", "page")),
    "/player": PublicPage("players", players.player, ("id", "pool", "category")),
}
