"""What FastAPI cannot infer for /openapi.json: the events, the keys, the errors and the examples."""

from typing import Any

from fastapi import FastAPI
from pydantic import TypeAdapter

from ledger.admission.schema import event_schemas
from ledger.server import limits
from ledger.server.problems import PROBLEM_JSON, ProblemDetails

DESCRIPTION = """Post a result, and get the new ratings in the answer.

Each operation's `x-role` is the least role that may call it: each of reader, scorer, service and admin includes
those before it. `public` is a reader, or anyone if the server runs with --public."""
_SCHEMAS = "#/components/schemas/"
_SEATS = [{"id": "ana", "score": 1}, {"id": "bo", "score": 0}]
_GAME = {"type": "game", "id": "g1", "pool": "chess", "clock": {"base": 300, "increment": 0}, "players": _SEATS}
_EXAMPLES = {
    "a pool and its first game": [{"type": "pool", "pool": "chess", "system": "csr"}, _GAME],
    "a game": _GAME | {"id": "g2", "at": "2026-03-01T18:00:00Z"},
    "a ban": {"type": "ban", "player": "ana", "reason": "cheating", "note": "engine use"},
}
_EVENT = {"$ref": f"{_SCHEMAS}Event"}
EVENTS_BODY = {
    "required": True,
    "content": {
        "application/json": {
            "schema": {"oneOf": [_EVENT, {"type": "array", "items": _EVENT, "maxItems": limits.EVENTS}]},
            "examples": {name: {"value": value} for name, value in _EXAMPLES.items()},
        }
    },
}
_CHANGE = {"player": "ana", "pool": "club", "category": None, "before": 1500, "after": 1516}
_STANDING = {"player": "ana", "category": None, "rating": 1516, "deviation": None, "games": 1}
_ANSWERS = {
    "Change": _CHANGE | {"deviation": None, "event": "g1", "current": 1516},
    "Move": _CHANGE | {"direct": True, "rank_before": 2, "rank_after": 1},
    "BoardRow": _STANDING
    | {"rank": 1, "provisional": False, "level": None, "unlisted": None, "last_played": "2026-03-01"},
    "FeedRow": _STANDING | {"number": 1, "pool": "club", "listed": True, "removed": False},
    "Cause": {"line": 2, "field": "players[0].score", "cause": "must be a finite number"},
}
_ERRORS = {
    "401": "The key is missing, unknown or revoked.",
    "403": "The key may not do this.",
    "404": "There is no such pool, player, category or tournament.",
    "422": "Refused. `errors` names each place and cause.",
    "503": "The database is locked, full or down, or too many requests are waiting. See Retry-After.",
}
_BODY_ERRORS = {"408": "The body did not arrive in time.", "413": "The body or the batch is too large."}
_WRITE_ERRORS = {"409": "An id is already in use, with other content."}


def complete(app: FastAPI) -> None:
    """Fills in the document that the app keeps and serves."""
    document = app.openapi()
    components = document["components"]
    schemas = components["schemas"]
    details = TypeAdapter(ProblemDetails).json_schema(ref_template=_SCHEMAS + "{model}")
    sendable = event_schemas()
    added = details.pop("$defs") | {"ProblemDetails": details} | sendable
    assert not added.keys() & schemas.keys(), "two classes have one name, so one's schema would replace the other's"
    schemas |= added
    schemas["Event"] = {"oneOf": [{"$ref": f"{_SCHEMAS}{name}"} for name in sendable]}
    del schemas["HTTPValidationError"], schemas["ValidationError"]
    for name, example in _ANSWERS.items():
        schemas[name]["examples"] = [example]
    components["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}
    problem = {PROBLEM_JSON: {"schema": {"$ref": f"{_SCHEMAS}ProblemDetails"}}}
    for operations in document["paths"].values():
        for method, operation in operations.items():
            for status, meaning in _errors_of(method, operation).items():
                operation["responses"][status] = {"description": meaning, "content": problem}
            if operation["x-role"] == "public" and app.state.public:
                operation["security"].append({})


def _errors_of(method: str, operation: dict[str, Any]) -> dict[str, str]:
    if operation["x-role"] == "none":
        return {"503": _ERRORS["503"]}
    if method != "post":
        return _ERRORS
    return _ERRORS | _BODY_ERRORS | (_WRITE_ERRORS if operation["x-role"] == "scorer" else {})
