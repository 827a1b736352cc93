"""Puts the routes together, with a login in front of everything under /api/."""

import msgspec
from flask import Blueprint, Flask, Response, abort, g, jsonify, request
from werkzeug.exceptions import HTTPException, RequestEntityTooLarge

from edgeface.errors import ConflictError, EdgefaceError, NotAllowedError, NotFoundError, PhotoError
from edgeface.store.accounts import FIRST_ADMINISTRATOR
from edgeface.store.database import StorageError
from edgeface.web.context import Context
from edgeface.web.guards import guard
from edgeface.web.kiosk import kiosk_routes
from edgeface.web.login import COOKIE, Login
from edgeface.web.people_api import enrolment_routes, people_routes
from edgeface.web.requests import body
from edgeface.web.system_api import log_routes, system_routes

MOST_UPLOAD_BYTES = 40_000_000
_STATUS = {NotAllowedError: 403, NotFoundError: 404, ConflictError: 409, StorageError: 503}


class _Credentials(msgspec.Struct):
    password: str
    name: str = FIRST_ADMINISTRATOR
    code: str = ""


def create_app(context: Context) -> Flask:
    app, login = Flask(__name__), Login(context.config, context.database)
    app.config["MAX_CONTENT_LENGTH"] = MOST_UPLOAD_BYTES
    guard(app, context.web.host_names)
    app.register_blueprint(kiosk_routes(context))
    app.register_blueprint(_session_routes(login))
    for routes in (people_routes, enrolment_routes, log_routes, system_routes):
        app.register_blueprint(routes(context), url_prefix="/api")

    @app.before_request
    def require_login() -> None:
        if request.path.startswith("/api"):
            g.actor = login.actor(_token()) or abort(401, "Log in first.")

    @app.get("/admin")
    def admin_page() -> Response:
        return app.send_static_file("admin.html")

    app.register_error_handler(EdgefaceError, _refusal)
    app.register_error_handler(HTTPException, _http_error)
    return app


def _token() -> str:
    scheme, _, token = request.headers.get("Authorization", "").partition(" ")
    return token if scheme.lower() == "bearer" else request.cookies.get(COOKIE, "")


def _session_routes(login: Login) -> Blueprint:
    routes = Blueprint("session", __name__)

    @routes.get("/session")
    def state() -> Response:
        return jsonify(logged_in=bool(login.actor(_token())), needs_setup=login.needs_setup)

    @routes.post("/session")
    def log_in() -> Response:
        given = body(_Credentials)
        token = login.log_in(request.remote_addr or "", given.name, given.password, given.code)
        response = jsonify(token=token)
        response.set_cookie(
            COOKIE, token, httponly=True, samesite="Strict", secure=request.is_secure
        )
        return response

    @routes.delete("/session")
    def log_out() -> Response:
        login.log_out(_token())
        response = jsonify(logged_in=False)
        response.delete_cookie(COOKIE)
        return response

    return routes


def _refusal(error: EdgefaceError) -> tuple[Response, int]:
    if isinstance(error, PhotoError):
        return jsonify(error=str(error), reason=error.reason), 422
    return jsonify(error=str(error)), _STATUS.get(type(error), 400)


def _http_error(error: HTTPException) -> tuple[Response, int]:
    if isinstance(error, RequestEntityTooLarge):
        return jsonify(error=f"The limit is {request.max_content_length:,} bytes."), 413
    return jsonify(error=error.description), error.code or 500
