"""The web application: the API and the console over one Ledger."""

from importlib.metadata import version
from typing import Any

from fastapi import FastAPI, Request, Response
from starlette.exceptions import HTTPException
from starlette.routing import Route

from ledger.application import Ledger
from ledger.server import console, docs_page, openapi
from ledger.server.console import publishing
from ledger.server.middleware import Middleware, Prefix, checked_prefix, is_api
from ledger.server.problems import problem_for
from ledger.server.routes import events, feeds, oversight, players, questions
from ledger.server.service import Service


def create_app(ledger: Ledger, *, public: bool, prefix: str = "") -> FastAPI:
    prefix = checked_prefix(prefix)
    service = Service(ledger, public=public, prefix=prefix)
    app = FastAPI(
        title="Rating Ledger",
        version=version("rating-ledger"),
        description=openapi.DESCRIPTION,
        servers=[{"url": prefix}] if prefix else None,
        lifespan=service.running,
        docs_url=None,  # FastAPI's own two pages load their scripts from other hosts
        redoc_url=None,
        redirect_slashes=False,
        telemetry={"tracing": False, "metrics": False, "logs": False},  # its spans would hold URLs, and so names
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.ledger, app.state.public, app.state.lanes, app.state.service = ledger, public, service.lanes, service
    for module in (events, feeds, players, oversight, publishing):
        app.include_router(module.router)
    app.include_router(questions.router())
    openapi.complete(app)
    console.install(app)
    app.router.routes.extend(publishing.ROUTES)
    app.router.routes.extend(docs_page.ROUTES)
    _answer_unrouted_calls(app)
    paths = [*app.openapi()["paths"], *(route.path for route in app.routes if isinstance(route, Route))]
    # Around FastAPI's own layers, where add_middleware would put it inside three of them.
    app.middleware_stack = Middleware(
        app.build_middleware_stack(), service.metrics, Prefix(prefix, paths), events.APPEND
    )
    return app


def _answer_unrouted_calls(app: FastAPI) -> None:
    """A wrong path or method gets a problem in the API, and the console's own page anywhere else."""
    as_page: Any = app.exception_handlers[HTTPException]

    @app.exception_handler(HTTPException)
    async def unrouted(request: Request, error: HTTPException) -> Response:
        if not is_api(request.scope["path"]):
            page: Response = await as_page(request, error)
            return page
        if error.status_code == 404:
            error = HTTPException(404, "there is no such route; /openapi.json lists them. In an id, write / as %2F")
        elif operations := app.openapi()["paths"].get(getattr(request.scope.get("route"), "path", None)):
            allowed = ", ".join(sorted(operations)).upper()  # the router would name only the first route of the path
            error = HTTPException(405, f"this route takes {allowed}", {"Allow": allowed})
        return problem_for(error)
