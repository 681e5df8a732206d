"""Routes for the pages that any reader may see, and for the style sheet, the icon and the script."""

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from ledger.pages import assets, players
from ledger.pages.public import PAGES
from ledger.server.console.pages import page

_HEADERS = {"Cache-Control": "public, max-age=31536000, immutable", "X-Content-Type-Options": "nosniff"}


def _serving(path: str, content: bytes, media_type: str) -> Route:
    async def asset(request: Request) -> Response:
        request.scope["route"] = route  # for the log and the metrics
        return Response(content, headers=_HEADERS, media_type=media_type)

    route = Route(path, asset)
    return route


ROUTES = [
    *(page(path, each.handler, "reader") for path, each in PAGES.items()),
    page("/search", players.search, "reader"),
]
ASSETS = [
    _serving("/static/console.css", assets.STYLE, "text/css"),
    _serving("/static/icon.svg", assets.ICON, "image/svg+xml"),
    _serving("/static/club.js", assets.SCRIPT, "text/javascript"),
]
