"""Logging in and out: the only requests that need no login."""

import msgspec
from flask import Blueprint, Response, jsonify, request

from edgeface.store.accounts import FIRST_ADMINISTRATOR
from edgeface.web.context import Context
from edgeface.web.login import COOKIE, token_of_request
from edgeface.web.requests import body


class Credentials(msgspec.Struct):
    """`code` is the set-up code, while there is no administrator yet."""

    password: str
    name: str = FIRST_ADMINISTRATOR
    code: str = ""


def session_routes(context: Context) -> Blueprint:
    routes, login = Blueprint("session", __name__), context.login

    @routes.get("/session")
    def state() -> Response:
        is_logged_in = bool(login.actor(token_of_request()))
        return jsonify(logged_in=is_logged_in, needs_setup=login.needs_setup)

    @routes.post("/session")
    def log_in() -> Response:
        given = body(Credentials)
        tokens = login.log_in(request.remote_addr or "", given.name, given.password, given.code)
        response = jsonify(token=tokens.bearer)
        response.set_cookie(
            COOKIE, tokens.cookie, httponly=True, samesite="Strict", secure=request.is_secure
        )
        return response

    @routes.delete("/session")
    def log_out() -> Response:
        login.log_out(token_of_request())
        response = jsonify(logged_in=False)
        response.delete_cookie(COOKIE)
        return response

    return routes
