"""The console: pages rendered on the server, over the same Ledger as the API. They all work with no script."""

from fastapi import FastAPI
from starlette.exceptions import HTTPException

from ledger.server.console import all_time, assets, boards, club, desk, players, signing_in, verdicts
from ledger.server.console.pages import unrouted


def install(app: FastAPI) -> None:
    for module in (boards, all_time, players, signing_in, desk, verdicts, club, assets):
        app.router.routes.extend(module.ROUTES)
    app.add_exception_handler(HTTPException, unrouted)
