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
from ledger.server.console import cookies, drafts
from ledger.server.console.visit import LiveVisit
from ledger.server.problems import problem_for, told
from projections.errors import Forbidden, LedgerError, NotFound, Problem

PageAccess = Literal["anyone", "reader", "key", "scorer", "admin"]  # with --public, anyone is a reader
Handler = Callable[[LiveVisit], Awaitable[Response]]
_TITLES = {403: "Not allowed", 404: "Not found", 500: "Something went wrong", 503: "The ledger is busy"}


def page(path: str, handler: Handler, access: PageAccess, method: Literal["GET", "POST"] = "GET") -> Route:
    async def endpoint(request: Request) -> Response:
        request.scope["route"] = route  # for the log and the metrics: FastAPI notes only its own kind of route
        visit = LiveVisit(request)
        try:
            await visit.identify()
            if visit.key is None and access != "anyone" and not (access == "reader" and visit.may_read):
                return await _to_sign_in(visit, access)
            if access == "admin" and not visit.is_admin:
                raise Forbidden(Problem("this page needs an admin's key"))
            if access == "scorer" and not visit.may_record:
                raise Forbidden(Problem("this page needs the key of a scorer or an admin"))
            if method == "POST" and path != limits.RESTORE_PATH:  # which first checks who sends it so much
                await read_own_form(visit)
                if access == "admin" and cookies.mark_in(visit.form["token"]) != cookies.mark_of(visit.key):
                    raise Forbidden(Problem("the form was opened with another key; go back, reload it and try again"))
            elif access in ("scorer", "admin"):
                visit.form = drafts.read(visit)
            elif access == "reader" and (address := await visit.settle_date()):
                return visit.redirect(address)
            return await handler(visit)
        except Exception as error:
            return error_page(visit, error)

    route = Route(path, endpoint, methods=[method])
    return route


async def _to_sign_in(visit: LiveVisit, access: PageAccess) -> Response:
    """A form whose session has ended becomes a draft, if its address names the page to go `back` to.

    After signing in, that page shows it filled in. It is never sent unseen, since it may be from another site.
    """
    if visit.request.method != "POST":
        return visit.redirect(visit.url("/sign-in", next=visit.here()))
    back = visit.get("back")
    if back and visit.path != limits.UPLOAD_PATH and cookies.is_same_origin(visit.request):
        await _read_form(visit)
        fields = dict(visit.form)
        mark = cookies.mark_in(fields.pop("token", ""))
        id = drafts.id_of(visit)
        if f"draft={id}" not in back:
            back += f"{'&' if '?' in back else '?'}draft={id}"
        response = visit.redirect(visit.url("/sign-in", next=back))
        if mark:
            drafts.keep(visit, response, id, fields, owner=mark if access == "admin" else "")
        return response
    return visit.redirect(visit.url("/sign-in", next=back or visit.url(f"/{visit.path.split('/')[1]}")))


async def _read_form(visit: LiveVisit) -> None:
    with suppress(ClientDisconnect):
        form = await (_with_file(visit) if visit.path == limits.UPLOAD_PATH else visit.request.form(max_files=0))
        visit.form = {name: value for name, value in form.items() if isinstance(value, str)}


async def read_own_form(visit: LiveVisit) -> None:
    await _read_form(visit)
    check_token(visit, visit.form.get("token", ""))


def check_token(visit: LiveVisit, token: str) -> None:
    if not cookies.is_own_form(visit.request, token):
        raise Forbidden(Problem("the form has expired, or is from another site; go back, reload it and try again"))


async def _with_file(visit: LiveVisit) -> FormData:
    """The one form that may be large. A browser always says how large."""
    if int(visit.request.headers.get("content-length", limits.UPLOAD_FORM_BYTES + 1)) > limits.UPLOAD_FORM_BYTES:
        raise HTTPException(413, f"a file may have at most {limits.UPLOAD_BYTES >> 20} MB")
    form = await visit.request.form(max_files=1, max_part_size=limits.UPLOAD_FORM_BYTES)
    if isinstance(file := form.get("file"), UploadFile):
        visit.upload = file.filename or "", await file.read()
    await form.close()
    return form


def error_page(visit: LiveVisit, error: Exception) -> Response:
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
    visit = LiveVisit(request)
    with suppress(LedgerError):
        await visit.identify()
    missing = isinstance(error, HTTPException) and error.status_code == 404
    return error_page(visit, HTTPException(404, "there is no page at this address") if missing else error)
