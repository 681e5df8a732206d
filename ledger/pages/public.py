"""The pages that both the console and a published site have."""

from collections.abc import Awaitable, Callable
from typing import NamedTuple

from starlette.responses import Response

from ledger.pages import all_time, boards, players
from ledger.pages.visit import Visit


class Page(NamedTuple):
    folder: str  # of a published site
    handler: Callable[[Visit], Awaitable[Response]]
    fields: tuple[str, ...]  # of the query. A published link loses the others, so the files are not too many


PAGES = {
    "/": Page("pools", boards.front, ("page",)),
    "/leaderboard": Page("boards", boards.leaderboard, ("pool", "category", "context", "season", "all", "page")),
    "/results": Page("boards", boards.results, ("pool", "context")),
    "/all-time": Page("boards", all_time.peaks, ("pool", "category", "page")),
    "/seasons": Page("boards", boards.seasons, ("pool",)),
    "/rules": Page("rules", boards.rules, ("pool", "page")),
    "/tournaments": Page("tournaments", boards.tournaments, ("pool", "page")),
    "/tournament": Page("tournaments", boards.tournament, ("pool", "id", "page")),
    "/player": Page("players", players.player, ("id", "pool", "category")),
}
