"""A route for each question that declares one, with the parameters, role, lane and answer that it declares."""

import inspect
from dataclasses import fields, replace
from typing import Annotated, Any, get_origin

from fastapi import APIRouter, Path, Query, Request, Response
from pydantic import TypeAdapter, create_model

from ledger.application import Ledger
from ledger.arguments import check_fields
from ledger.queries.question import QUESTIONS, REQUIRED, DeclaredQuestion, Parameter, set_parameters
from ledger.server import limits
from ledger.server.auth import GuardedRoute, caller_of, needs
from ledger.server.bodies import body_of, json_in
from ledger.server.problems import answer
from ledger.server.routes.parameters import AsOfInQuery, Limit, Offset, PlayerInPath, PoolInPath

_PLAYERS = "/v1/players/{id}"


def router() -> APIRouter:
    routes = APIRouter(route_class=GuardedRoute)
    for question in QUESTIONS.values():
        if question.route:
            routes.add_api_route(
                question.route,
                _endpoint(question),
                methods=[question.method],
                name=question.name,
                description=inspect.getdoc(question.function),
                tags=[question.subject.replace("_", " ").capitalize()],
                **needs(question.role, _model(question), **_body_schema(question)),
            )
    return routes


def _endpoint(question: DeclaredQuestion) -> Any:
    async def endpoint(request: Request, **given: Any) -> Response:
        arguments = question.arguments_from(given) | given.get("when", {})
        body = await body_of(request) if question.method == "POST" else None

        def read(ledger: Ledger) -> Response:
            found = question.ask(ledger, arguments if body is None else arguments | _arguments_in(question, body))
            if _is_cut(question):
                return answer(_page(question, found, given["limit"], given["offset"]))
            return answer(_page(question, found, len(found), 0) if question.report else found)

        # Few calls may wait in the costly lane, which bounds the memory that large bodies hold.
        lane = "costly" if len(body or b"") > limits.FORM_BYTES else question.lane_for(arguments)
        return await caller_of(request).read(lane, read)

    in_url = [each for each in question.parameters if each not in _in_body(question) and not each.about.is_local]
    taken = {"request": (Request, REQUIRED)} | {each.name: _declared(question, each) for each in in_url}
    if _is_cut(question):
        taken["offset"] = Offset, 0
    if _is_cut(question) or question.pages_itself:
        taken["limit"] = Limit, limits.DEFAULT_PAGE
    if question.is_timed:
        taken["when"] = AsOfInQuery, REQUIRED
    set_parameters(endpoint, taken)
    return endpoint


def _declared(question: DeclaredQuestion, parameter: Parameter) -> tuple[Any, Any]:
    """The annotation and the default that FastAPI needs."""
    name, kind, default, about = parameter
    assert question.route
    if name == "player" and question.route.startswith(_PLAYERS):
        return PlayerInPath, REQUIRED
    examples = None if about.example is None else [about.example]
    terms: dict[str, Any] = {"description": about.help, "examples": examples, "ge": about.least, "le": about.most}
    if f"{{{name}}}" in question.route:
        return PoolInPath if name == "pool" else Annotated[kind, Path(**terms)], REQUIRED
    return Annotated[kind, Query(alias=about.query, **terms)], default


def _in_body(question: DeclaredQuestion) -> list[Parameter]:
    return [
        each
        for each in question.parameters
        if question.method == "POST" and f"{{{each.name}}}" not in str(question.route)
    ]


def _arguments_in(question: DeclaredQuestion, body: bytes) -> dict[str, Any]:
    """A null is as good as left out. One that is needed and missing is passed as None, for the question to refuse."""
    parameters = _in_body(question)
    check_fields(None, sent := json_in(body), [each.name for each in parameters])
    return {
        each.name: sent.get(each.name)
        for each in parameters
        if each.default is REQUIRED or sent.get(each.name) is not None
    }


def _body_schema(question: DeclaredQuestion) -> dict[str, Any]:
    """As a part of the route's OpenAPI operation."""
    if not (parameters := _in_body(question)):
        return {}
    properties = {}
    for name, kind, _, about in parameters:
        declared = question.signature.parameters.get(name)
        schema = about.schema or TypeAdapter(declared.annotation if declared else kind).json_schema()
        properties[name] = {**schema, "description": about.help}
    required = [each.name for each in parameters if each.default is REQUIRED]
    schema = {"type": "object", "properties": properties, "required": required, "additionalProperties": False}
    example = {each.name: each.about.example for each in parameters if each.about.example is not None}
    return {"requestBody": {"required": True, "content": {"application/json": {"schema": schema, "example": example}}}}


def _is_cut(question: DeclaredQuestion) -> bool:
    """Whether the route cuts a page out of the whole answer."""
    return question.is_paged and question.row_type is not None and not question.pages_itself


def _model(question: DeclaredQuestion) -> Any:
    if get_origin(question.answer_type) is list:
        return create_model(question.name.title().replace("_", ""), total=int, rows=question.answer_type)
    return question.answer_type


def _page(question: DeclaredQuestion, found: Any, limit: int, offset: int) -> Any:
    if isinstance(found, list):
        return {"total": len(found), "rows": found[offset : offset + limit]}
    if not question.report:
        return replace(found, rows=found.rows[offset : offset + limit])
    whole = found.as_json(found.slice(offset, limit)) | {"total": len(found)}
    return {field.name: whole.get(field.name) for field in fields(question.report)}
