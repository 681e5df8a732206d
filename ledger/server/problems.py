"""Answers: JSON straight from the dataclasses, and errors as application/problem+json (RFC 9457)."""

from dataclasses import dataclass
from http import HTTPStatus

import orjson
from fastapi.exceptions import RequestValidationError
from pydantic import ValidationError
from starlette.exceptions import HTTPException
from starlette.responses import Response

from ledger.server import limits
from ledger.server.logs import log
from ledger.store.errors import Located
from projections.errors import Conflict, Forbidden, LedgerError, NotFound, Problem, Refused, Unavailable

PROBLEM_JSON = "application/problem+json"
_HEADERS = {"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff"}
_STATUSES = ((Forbidden, 403), (Conflict, 409), (Refused, 422), (NotFound, 404), (Unavailable, 503))


@dataclass(slots=True)
class Cause:
    line: int | None  # the event's place in its batch, from 1
    field: str | None
    cause: str


@dataclass(slots=True)
class ProblemDetails:
    type: str
    title: str
    status: int
    detail: str
    errors: list[Cause]


def answer(content: object) -> Response:
    return Response(orjson.dumps(content, option=orjson.OPT_SERIALIZE_NUMPY), 200, _HEADERS, "application/json")


def told(error: LedgerError) -> str:
    """The message for a caller, who is not to learn where the database is."""
    return error.brief if isinstance(error, Located) else str(error)


def problem_for(error: Exception) -> Response:
    headers = dict(_HEADERS)
    if isinstance(error, RequestValidationError | ValidationError):
        error = Refused(*(Problem(e["msg"].replace("Input should", "must"), str(e["loc"][-1])) for e in error.errors()))
    if isinstance(error, HTTPException):
        status, detail = error.status_code, error.detail
        headers |= error.headers or {}
    elif isinstance(error, LedgerError):
        status = next((status for kind, status in _STATUSES if isinstance(error, kind)), 500)
        detail = told(error)
        if status >= 500:
            log.error("request failed", extra={"fields": {"error": str(error)}})
    else:
        status, detail = 500, "an internal error; the server's log has the cause"
        log.error("internal error", exc_info=error)
    if status == 503:
        headers["Retry-After"] = str(limits.RETRY_AFTER_SECONDS)
    causes = [Cause(p.line, p.field, p.cause) for p in error.problems] if isinstance(error, Refused) else []
    details = ProblemDetails("about:blank", HTTPStatus(status).phrase, status, detail, causes)
    return Response(orjson.dumps(details), status, headers, PROBLEM_JSON)
