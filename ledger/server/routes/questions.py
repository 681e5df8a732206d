"""A route for each question that declares one, with the parameters, role, lane and answer that it declares."""

import inspect
from dataclasses import fields, replace
from typing import Annotated, Any, get_origin

from fastapi import APIRouter, Path, Query, Request, Response
from pydantic import create_model

from ledger.application import Ledger
from ledger.queries.question import QUESTIONS, REQUIRED, Parameter, Question
from ledger.server import limits
from ledger.server.auth import GuardedRoute, caller_of, needs
from ledger.server.problems import answer
from ledger.server.routes.parameters import Limit, Offset, Player, Pool, When

_PLAYERS = "/v1/players/{id}"


def router() -> APIRouter:
    routes = APIRouter(route_class=GuardedRoute)
    for question in QUESTIONS.values():
        if question.route:
            routes.add_api_route(
                question.route,
                _endpoint(question),
                name=question.name,
                description=inspect.getdoc(question.function),
                tags=[question.subject.replace("_", " ").capitalize()],
                **needs(question.role, _model(question)),
            )
    return routes


def _endpoint(question: Question) -> Any:
    async def endpoint(request: Request, **given: Any) -> Response:
        arguments = question.arguments_from(given) | given.get("when", {})

        def read(ledger: Ledger) -> Response:
            found = ledger.ask(question.function, **arguments)
            return answer(_page(question, found, given["limit"], given["offset"]) if _is_cut(question) else found)

        return await caller_of(request).read(question.lane_for(arguments), read)

    taken = {"request": (Request, REQUIRED)} | {each.name: _declared(question, each) for each in question.parameters}
    if _is_cut(question):
        taken["offset"] = Offset, 0
    if _is_cut(question) or question.pages_itself:
        taken["limit"] = Limit, limits.DEFAULT_PAGE
    if question.is_timed:
        taken["when"] = When, REQUIRED
    keyword = inspect.Parameter.KEYWORD_ONLY
    parameters = [inspect.Parameter(name, keyword, annotation=kind, default=d) for name, (kind, d) in taken.items()]
    endpoint.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    return endpoint


def _declared(question: Question, parameter: Parameter) -> tuple[Any, Any]:
    """The annotation and the default that FastAPI needs."""
    name, kind, default, about = parameter
    assert question.route
    if name == "player" and question.route.startswith(_PLAYERS):
        return Player, REQUIRED
    examples = None if about.example is None else [about.example]
    terms: dict[str, Any] = {"description": about.help, "examples": examples, "ge": about.least, "le": about.most}
    if f"{{{name}}}" in question.route:
        return Pool if name == "pool" else Annotated[kind, Path(**terms)], REQUIRED
    return Annotated[kind, Query(alias=about.query, **terms)], default


def _is_cut(question: Question) -> bool:
    return question.row_type is not None and not question.pages_itself


def _model(question: Question) -> Any:
    if get_origin(question.answer_type) is list:
        return create_model(question.name.title().replace("_", ""), total=int, rows=question.answer_type)
    return question.answer_type


def _page(question: Question, found: Any, limit: int, offset: int) -> Any:
    if isinstance(found, list):
        return {"total": len(found), "rows": found[offset : offset + limit]}
    if not question.report:
        return replace(found, rows=found.rows[offset : offset + limit])
    whole = found.plain_about() | {"total": len(found), "rows": found.slice(offset, limit).to_dicts()}
    return {field.name: whole.get(field.name) for field in fields(question.report)}
