"""Describes the API in OpenAPI 3.1, from the types of its routes."""

import inspect
import re
from collections.abc import Iterable
from typing import Any, get_args

import msgspec
from flask import Response

from edgeface.store.people import Person
from edgeface.store.thing import DayOrTime
from edgeface.web.api.session import Credentials
from edgeface.web.routing import Route, Routes

_REFERENCE = "#/components/schemas/{name}"
_VARIABLE = re.compile(r"<(int:)?(\w+)>")
_ABOUT = (
    "Send an API key, or a token from POST /session, as a bearer token. `x-role` is the role "
    "that a request needs. A person, a group or a door in a path is an id or a name."
)

Json = dict[str, Any]


class Failure(msgspec.Struct):
    """Any status from 400 up. A refused photo is 422, and has a `reason`."""

    error: str
    reason: str | None = None


class Token(msgspec.Struct):
    """It lasts 8 hours."""

    token: str


def describe(topics: Iterable[Routes], version: str) -> Json:
    kinds: list[Any] = []
    slots: list[Json] = []

    def schema(kind: Any) -> Json:
        """Filled in at the end, so that all the types share one set of components."""
        kinds.append(kind)
        slots.append({})
        return slots[-1]

    def content(kind: Any) -> Json:
        if get_args(kind)[:1] == (Response,):
            return {"content": {get_args(kind)[1]: {}}}
        return {"content": {"application/json": {"schema": schema(kind)}}}

    def operation(summary: str, body: Any, answer: Any) -> Json:
        responses = {
            "200": {"description": "Done."} | content(answer),
            "default": {"description": "Refused."} | content(Failure),
        }
        request = {"requestBody": {"required": True} | content(body)} if body else {}
        return {"summary": summary, "responses": responses} | request

    paths: dict[str, Json] = {
        "/session": {"post": operation("Log in.", Credentials, Token) | {"security": []}}
    }
    for routes in topics:
        for route in routes:
            summary, types = inspect.getdoc(route.view) or "", route.types
            entry = operation(summary, types.get("body"), types["return"])
            if route.upload:
                entry["requestBody"] = {"required": True, "content": {route.upload: {}}}
            entry["parameters"] = [p | {"schema": schema(kind)} for p, kind in _parameters(route)]
            if "query" in types:
                entry["description"] = inspect.getdoc(types["query"]) or ""
            entry |= {"tags": [routes.topic], "x-role": route.role, "operationId": _name(route)}
            path = "/api" + _VARIABLE.sub(r"{\2}", route.path)
            paths.setdefault(path, {})[route.method.lower()] = entry
    schemas, components = msgspec.json.schema_components(
        [*kinds, *_person_types()], ref_template=_REFERENCE, schema_hook=_day_or_time
    )
    for slot, made in zip(slots, schemas, strict=False):
        slot.update(made)
    return {
        "openapi": "3.1.0",
        "info": {"title": "edgeface", "version": version, "description": _ABOUT},
        "security": [{"token": []}],
        "paths": paths,
        "components": {
            "schemas": components,
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
    }


def _name(route: Route) -> str:
    return f"{route.view.__module__.rpartition('.')[2]}_{route.view.__name__}"


def _parameters(route: Route) -> Iterable[tuple[Json, Any]]:
    for is_number, name in _VARIABLE.findall(route.path):
        yield {"name": name, "in": "path", "required": True}, int if is_number else str
    for field in msgspec.structs.fields(route.types["query"]) if "query" in route.types else ():
        yield {"name": field.name, "in": "query", "required": field.required}, field.type
    if route.at_a_station:
        about = "One of this daemon's stations. By default, the main one."
        yield {"name": "station", "in": "query", "description": about}, str
    for name in route.headers:
        yield {"name": name, "in": "header"}, str


def _person_types() -> list[type]:
    """What `Person.public` gives, alone and after an enrolment."""
    types = {field.name: field.type for field in msgspec.structs.fields(Person)}
    shown = Person("", "").public()
    fields = [(name, types.get(name, type(value))) for name, value in shown.items()]
    more = [("added", int), ("warnings", list[str])]
    return [
        msgspec.defstruct("Person", fields, namespace={"__doc__": Person.__doc__}),
        msgspec.defstruct("Enrolled", [*fields, *more]),
    ]


def _day_or_time(kind: type) -> Json:
    if kind is not DayOrTime:
        raise NotImplementedError(kind)
    return {"type": "string", "description": "A date, or a date and time on the site's clock."}
