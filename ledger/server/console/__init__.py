"""The console: pages rendered on the server, over the same Ledger as the API. They all work with no script."""

from fastapi import FastAPI
from starlette.exceptions import HTTPException

from ledger.server.console import cases, club, desk, names, public, signing_in, verdicts
from ledger.server.console.pages import unrouted


def install(app: FastAPI) -> None:
    for module in (public, signing_in, desk, cases, verdicts, names, club):
        app.router.routes.extend(module.ROUTES)
    app.router.routes.extend(public.ASSETS)
    app.add_exception_handler(HTTPException, unrouted)
