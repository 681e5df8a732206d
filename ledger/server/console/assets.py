"""The style sheets, the icon and the script. Their addresses carry a digest, so a browser may keep them for good."""

from hashlib import sha256
from pathlib import Path

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

_FOLDER = Path(__file__).with_name("static")
STYLE = b"\n".join((_FOLDER / f"{name}.css").read_bytes() for name in ("base", "parts", "charts", "club"))
ICON = (_FOLDER / "icon.svg").read_bytes()
_SCRIPT = (_FOLDER / "club.js").read_bytes()
_HEADERS = {"Cache-Control": "public, max-age=31536000, immutable", "X-Content-Type-Options": "nosniff"}
VERSION = sha256(STYLE + ICON + _SCRIPT).hexdigest()[:12]


def _serving(path: str, content: bytes, media_type: str) -> Route:
    async def asset(request: Request) -> Response:
        request.scope["route"] = route  # for the log and the metrics
        return Response(content, headers=_HEADERS, media_type=media_type)

    route = Route(path, asset)
    return route


ROUTES = [
    _serving("/static/console.css", STYLE, "text/css"),
    _serving("/static/icon.svg", ICON, "image/svg+xml"),
    _serving("/static/club.js", _SCRIPT, "text/javascript"),
]
