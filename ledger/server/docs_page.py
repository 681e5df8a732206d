"""/docs: the API's reference as a page, in Swagger UI. Its files come from the package `fastapi-offline`."""

import re
from base64 import b64encode
from hashlib import sha256
from importlib.resources import files

from fastapi.openapi.docs import get_swagger_ui_html
from starlette.requests import Request
from starlette.responses import FileResponse, Response
from starlette.routing import Route

from ledger.server.service import service_of

_SCRIPT = "swagger-ui-bundle.js"
_STYLE = "swagger-ui.css"
# An admin may type a key into this page, so the browser is told to load nothing from elsewhere, and send nothing there.
_POLICY = (
    "default-src 'self'; script-src 'self' 'sha256-{}'; style-src 'self' 'unsafe-inline'; img-src 'self' data:;"
    " base-uri 'none'; frame-ancestors 'none'"
)


async def _page(request: Request) -> Response:
    prefix = service_of(request).prefix
    response = get_swagger_ui_html(
        openapi_url=f"{prefix}/openapi.json",
        title="API · Rating Ledger",
        swagger_js_url=f"{prefix}/static/{_SCRIPT}",
        swagger_css_url=f"{prefix}/static/{_STYLE}",
        swagger_favicon_url=f"{prefix}/static/icon.svg",
        swagger_ui_parameters={"validatorUrl": None, "defaultModelsExpandDepth": 0},
    )
    (inline_script,) = re.findall(rb"<script>(.*?)</script>", response.body, re.DOTALL)
    response.headers["Content-Security-Policy"] = _POLICY.format(b64encode(sha256(inline_script).digest()).decode())
    return response


async def _file(request: Request) -> Response:
    name = request.scope["path"].removeprefix("/static/")
    return FileResponse(str(files("fastapi_offline") / "static" / name))


ROUTES = [Route("/docs", _page), Route(f"/static/{_SCRIPT}", _file), Route(f"/static/{_STYLE}", _file)]
