"""Routes for the pages that any reader may see, and for the style sheet, the icon and the script."""

from collections.abc import Callable

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from ledger.pages import assets, players
from ledger.pages.public import PAGES
from ledger.server.console.pages import page
from projections.errors import Refused

_HEADERS = {"Cache-Control": "public, max-age=31536000, immutable", "X-Content-Type-Options": "nosniff"}


def _serving(path: str, content_in: Callable[[str | None], bytes], media_type: str) -> Route:
    async def asset(request: Request) -> Response:
        request.scope["route"] = route  # for the log and the metrics
        try:
            content = content_in(request.query_params.get("colour"))
        except Refused as refusal:
            raise HTTPException(422, str(refusal)) from None
        return Response(content, headers=_HEADERS, media_type=media_type)

    route = Route(path, asset)
    return route


ROUTES = [
    *(page(path, each.handler, "reader") for path, each in PAGES.items()),
    page("/search", players.search, "reader"),
    page("/versus", players.versus, "reader"),
]
ASSETS = [
    _serving("/static/console.css", assets.style, "text/css"),
    _serving("/static/icon.svg", assets.icon, "image/svg+xml"),
    _serving("/static/club.js", lambda colour: assets.SCRIPT, "text/javascript"),
]
