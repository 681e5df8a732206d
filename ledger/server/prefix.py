"""Serving under a path such as /ratings, behind a proxy that takes that path off the requests or leaves it on.

Routes never see the prefix. Whatever writes an address puts it back.
"""

import re
from collections.abc import Collection

from starlette.types import Scope

from projections.errors import Problem, Refused

_FORM = re.compile(r"(/[A-Za-z0-9_~-][A-Za-z0-9._~-]*)*")


def checked(prefix: str) -> str:
    """With a slash at the start and none at the end. The root is the empty text."""
    path = f"/{prefix.strip('/')}".rstrip("/")
    if not _FORM.fullmatch(path):
        raise Refused(Problem("must be a path of letters, digits and dashes, such as /ratings", "prefix"))
    return path


class Prefix:
    def __init__(self, path: str, routes: Collection[str]) -> None:
        first = path.split("/")[1] if path else None
        if any(route.startswith(f"/{first}/") for route in routes):
            # With /desk, nothing would say whether /desk/log had lost its prefix already.
            raise Refused(Problem(f"cannot start with /{first}, as some of the server's own addresses do", "prefix"))
        self._path, self._is_a_route = path, path in routes

    def take_off(self, scope: Scope) -> None:
        if not self._path:
            return
        if scope["path"].startswith(f"{self._path}/") or (scope["path"] == self._path and not self._is_a_route):
            scope["path"] = scope["path"].removeprefix(self._path) or "/"
            scope["raw_path"] = scope["raw_path"].removeprefix(self._path.encode()) or b"/"
