"""Who may call what. Every route of the API states its role, and the key is checked before anything else is read."""

import asyncio
from collections.abc import Callable, Coroutine
from dataclasses import dataclass
from inspect import iscoroutinefunction
from typing import Any, Literal, TypeVar, get_origin, get_type_hints
from urllib.parse import unquote

from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.dependencies.utils import get_flat_params
from fastapi.params import Query
from fastapi.routing import APIRoute

from ledger.application import Ledger
from ledger.queries.question import types_in
from ledger.server.connection import while_connected
from ledger.server.lanes import Lane
from ledger.server.problems import problem_for
from ledger.server.service import Service, service_of
from ledger.store.keys import Key, Role
from projections.errors import Forbidden, Problem, Refused, Unavailable, suggest

T = TypeVar("T")
RouteAccess = Role | Literal["none", "public"]  # "public" is a reader, or with --public anyone


@dataclass(slots=True)
class Caller:
    request: Request
    service: Service
    secret: str | None
    key: Key | None = None

    async def identify(self) -> None:
        """Asks the database, so a key that was revoked on any server fails."""
        if (secret := self.secret) is None:
            return
        service = self.service
        # A key that has been seen before has its own share, so a flood of wrong keys cannot shut it out.
        self.key = await service.lanes.run(
            "quick", service.known_keys.get(secret), lambda: service.ledger.api_keys.authenticate(secret)
        )
        if self.key is None:
            raise self.turned_away()
        service.known_keys[secret] = self.key

    def turned_away(self) -> HTTPException:
        self.service.known_keys.pop(self.secret or "", None)
        cause = "this needs a key, as `Authorization: Bearer KEY`"
        return HTTPException(
            401, cause if self.secret is None else "the key is unknown or revoked", {"WWW-Authenticate": "Bearer"}
        )

    def require(self, access: RouteAccess) -> None:
        if self.key is None:
            if not (access == "public" and self.service.public):
                raise self.turned_away()
        elif access not in ("none", "public") and not self.key.has(access):
            raise Forbidden(Problem(f"this needs the role {access}, and the key {self.key.name!r} is {self.key.role}"))

    async def read(self, lane: Lane, function: Callable[[Ledger], T]) -> T:
        """Runs a read on the ledger as this caller may see it."""
        ledger = self.service.ledger_for(self.key)
        return await self.run(lane, lambda: function(ledger))

    async def run(self, lane: Lane, function: Callable[[], T]) -> T:
        """Within this caller's share of the lane, and not at all if they hang up before its turn."""
        async with while_connected(self.request):
            return await self.service.lanes.run(lane, self.key, function)


def caller_of(request: Request) -> Caller:
    caller: Caller = request.scope["caller"]
    return caller


class GuardedRoute(APIRoute):
    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        described = self.openapi_extra or {}
        handle = super().get_route_handler()
        access = described["x-role"]
        if get_type_hints(self.endpoint) == {"request": Request, "return": Response} and iscoroutinefunction(
            self.endpoint
        ):
            handle = self.endpoint  # FastAPI has nothing to read or serialise for it
        queries = [param for param in get_flat_params(self.dependant) if isinstance(param.field_info, Query)]
        lists = [param.alias for param in queries if _is_list(param.field_info.annotation)]
        known = [param.alias for param in queries]
        known += [parameter["name"] for parameter in described.get("parameters", ())]

        async def guarded(request: Request) -> Response:
            try:
                if access == "none":
                    return await handle(request)
                request.scope["caller"] = caller = Caller(request, service_of(request), _secret_of(request))
                if access == "scorer" and (key := caller.service.known_keys.get(caller.secret or "")):
                    # The writer checks the key again before it stores anything.
                    caller.key = key
                    try:
                        return await admitted(request, caller)
                    except Exception:
                        await caller.identify()  # a revoked key gets 401, whatever else is wrong
                        raise
                await caller.identify()
                return await admitted(request, caller)
            except asyncio.CancelledError:  # it outlasted the time that a stop allows
                return problem_for(Unavailable("the server is stopping"))
            except Exception as error:
                return problem_for(error)

        async def admitted(request: Request, caller: Caller) -> Response:
            request.scope["key_name"] = caller.key and caller.key.name
            caller.require(access)
            if request.scope["query_string"]:
                _check_query(request, known, lists)
            request.scope["path_params"] = {name: unquote(value) for name, value in request.path_params.items()}
            return await handle(request)

        async def shared(request: Request) -> Response:
            """What anyone may read with no key, a script on any site may read."""
            response = await guarded(request)
            if service_of(request).public and "authorization" not in request.headers:
                response.headers["Access-Control-Allow-Origin"] = "*"
            return response

        return shared if access == "public" else guarded


def _is_list(annotation: Any) -> bool:
    return any(get_origin(kind) is list for kind in types_in(annotation))


def _secret_of(request: Request) -> str | None:
    scheme, _, secret = request.headers.get("authorization", "").partition(" ")
    return secret.strip() if scheme.lower() == "bearer" else None


def _check_query(request: Request, known: list[str], lists: list[str]) -> None:
    """A misspelt `dry_run` must not store the events, nor a misspelt `at` give today's ratings."""
    for name in request.query_params:
        if name not in known:
            raise Refused(Problem(f"unknown parameter{suggest(name[:60], known)}", name[:60]))
        if name not in lists and len(request.query_params.getlist(name)) > 1:
            raise Refused(Problem("is given twice", name))


def new_router(tag: str) -> APIRouter:
    return APIRouter(route_class=GuardedRoute, tags=[tag])


def needs(access: RouteAccess, model: Any = None, **openapi: Any) -> dict[str, Any]:
    """The options of a route. Its `model` only describes the answer, which is serialised as it is."""
    security: list[dict[str, list[str]]] = [] if access == "none" else [{"key": []}]
    return {"response_model": model, "openapi_extra": {"x-role": access, "security": security} | openapi}
