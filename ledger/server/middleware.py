"""What every request passes through: the path prefix, the limit on forms, the metrics and the log."""

import re
import time
from collections.abc import Collection
from functools import cache

from fastapi import Request
from fastapi.routing import APIRoute
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ledger.server import limits
from ledger.server.logs import log_request
from ledger.server.metrics import Metrics
from projections.errors import Problem, Refused

_PROBES = ("/healthz", "/metrics")
_PREFIX = re.compile(r"(/[A-Za-z0-9_~-][A-Za-z0-9._~-]*)*")


def is_api(path: str) -> bool:
    return path.startswith("/v1/") or path in ("/v1", "/openapi.json", *_PROBES)


def checked_prefix(prefix: str) -> str:
    """With a slash at the start and none at the end. The root is the empty text."""
    path = f"/{prefix.strip('/')}".rstrip("/")
    if not _PREFIX.fullmatch(path):
        raise Refused(Problem("must be a path of letters, digits and dashes, such as /ratings", "prefix"))
    return path


class Prefix:
    """A path such as /ratings, behind a proxy that takes it off the requests or leaves it on.

    Routes never see it. Whatever writes an address puts it back.
    """

    def __init__(self, path: str, routes: Collection[str]) -> None:
        first = path.split("/")[1] if path else None
        if any(route.startswith(f"/{first}/") for route in routes):
            # With /desk, nothing would say whether /desk/log had lost its prefix already.
            raise Refused(Problem(f"cannot start with /{first}, as some of the server's own addresses do", "prefix"))
        self._path = path
        self._is_a_route = path in routes

    def take_off(self, scope: Scope) -> None:
        if not self._path:
            return
        if scope["path"].startswith(f"{self._path}/") or (scope["path"] == self._path and not self._is_a_route):
            scope["path"] = scope["path"].removeprefix(self._path) or "/"
            scope["raw_path"] = scope["raw_path"].removeprefix(self._path.encode()) or b"/"


class Middleware:
    def __init__(self, app: ASGIApp, metrics: Metrics, prefix: Prefix, busiest: APIRoute) -> None:
        """The `busiest` route answers its own errors, so it can go past FastAPI's layers, a sixth of its cost."""
        self._prefix = prefix
        self._busiest = busiest
        self._busiest_handler = busiest.get_route_handler()
        self._api = app
        self._console = RequestBodyLimitMiddleware(app, limits.FORM_BYTES)
        self._histogram_for = cache(metrics.requests.labels)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._api(scope, receive, send)
        self._prefix.take_off(scope)
        has_own_limit = scope["path"] in (limits.UPLOAD_PATH, limits.RESTORE_PATH)
        app: ASGIApp = self._api if has_own_limit else self._console
        began = time.perf_counter()
        status = 500
        if is_api(scope["path"]):
            # Routed as it was sent, or the player `x/history` would be the history of `x`. The route decodes its ids.
            app, scope["path"] = self._api, scope["raw_path"].decode("ascii")
            if scope["path"] == self._busiest.path and scope["method"] in (self._busiest.methods or ()):
                app = self._call_busiest

        async def noting_status(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            return await app(scope, receive, noting_status)
        finally:
            self._record(scope, status, time.perf_counter() - began)

    async def _call_busiest(self, scope: Scope, receive: Receive, send: Send) -> None:
        scope["route"] = self._busiest
        response = await self._busiest_handler(Request(scope, receive))
        await response(scope, receive, send)

    def _record(self, scope: Scope, status: int, seconds: float) -> None:
        # The route's pattern, never the URL: that may hold a name that is later erased, or a key put there by mistake.
        method = scope["method"]
        route = getattr(scope.get("route"), "path", "other")
        self._histogram_for(method, route, status).observe(seconds)
        if status != 200 or route not in _PROBES:
            fields = {"method": method, "route": route, "status": status, "ms": round(seconds * 1000, 2)}
            fields |= {"by": scope.get("key_name"), "client": (scope.get("client") or [None])[0]}
            log_request(fields)
