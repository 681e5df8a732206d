"""What every page passes through: who may see it, the check on forms, and errors as pages."""

from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Literal

from starlette.datastructures import FormData, UploadFile
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Route

from ledger.audience import Withheld
from ledger.server import limits
from ledger.server.console import cookies
from ledger.server.console.visit import Visit
from ledger.server.problems import problem_for, told
from projections.errors import Forbidden, LedgerError, NotFound, Problem

Access = Literal["anyone", "reader", "key", "service", "admin"]  # with --public, anyone is a reader
Handler = Callable[[Visit], Awaitable[Response]]
_TITLES = {403: "Not allowed", 404: "Not found", 500: "Something went wrong", 503: "The ledger is busy"}


def page(path: str, handler: Handler, access: Access, method: Literal["GET", "POST"] = "GET") -> Route:
    async def endpoint(request: Request) -> Response:
        request.scope["route"] = route  # for the log and the metrics: FastAPI notes only its own kind of route
        visit = Visit(request)
        try:
            await visit.identify()
            if visit.key is None and access != "anyone" and not (access == "reader" and visit.may_read):
                way_back = visit.here() if method == "GET" else visit.get("back") or visit.url(f"/{path.split('/')[1]}")
                return visit.redirect(visit.url("/sign-in", next=way_back))
            if access == "admin" and not visit.is_admin:
                raise Forbidden(Problem("this page needs an admin's key"))
            if access == "service" and not visit.may_record:
                raise Forbidden(Problem("this page needs the key of a scorer (a service) or an admin"))
            if method == "POST":
                await read_form(visit, "ledger_form" if path in ("/sign-in", "/welcome") else "ledger_session")
            elif access == "reader" and (address := await visit.settle_date()):
                return visit.redirect(address)
            return await handler(visit)
        except Exception as error:
            return error_page(visit, error)

    route = Route(path, endpoint, methods=[method])
    return route


async def read_form(visit: Visit, cookie: cookies.Cookie) -> None:
    with suppress(ClientDisconnect):
        form = await (_with_file(visit) if visit.path == limits.UPLOAD_PATH else visit.request.form(max_files=0))
        visit.form = {name: value for name, value in form.items() if isinstance(value, str)}
    if not cookies.is_own_form(visit.request, cookies.read(visit.request, cookie), visit.form.get("token", "")):
        raise Forbidden(Problem("the form has expired, or is from another site; go back, reload it and try again"))


async def _with_file(visit: Visit) -> FormData:
    """The one form that may be large. A browser always says how large."""
    if int(visit.request.headers.get("content-length", limits.UPLOAD_FORM_BYTES + 1)) > limits.UPLOAD_FORM_BYTES:
        raise HTTPException(413, f"a file may have at most {limits.UPLOAD_BYTES >> 20} MB")
    form = await visit.request.form(max_files=1, max_part_size=limits.UPLOAD_FORM_BYTES)
    if isinstance(file := form.get("file"), UploadFile):
        visit.upload = file.filename or "", await file.read()
    await form.close()
    return form


def error_page(visit: Visit, error: Exception) -> Response:
    if isinstance(error, Withheld):
        return visit.render("withheld", player=error.player, status=error.status)
    if isinstance(error, NotFound) and visit.as_seen:
        return visit.render("unseen", 404)
    problem = problem_for(error)  # which also logs what is our own fault
    if isinstance(error, LedgerError):
        cause = told(error)
    else:
        cause = error.detail if isinstance(error, HTTPException) else "the server's log has the cause"
    title = _TITLES.get(problem.status_code, "That cannot be done")
    response = visit.render("error", problem.status_code, title=title, cause=cause, status=problem.status_code)
    response.headers.update(
        {name: problem.headers[name] for name in ("Retry-After", "Allow") if name in problem.headers}
    )
    return response


async def unrouted(request: Request, error: Exception) -> Response:
    visit = Visit(request)
    with suppress(LedgerError):
        await visit.identify()
    missing = isinstance(error, HTTPException) and error.status_code == 404
    return error_page(visit, HTTPException(404, "there is no page at this address") if missing else error)
