"""Puts the routes together, with a login in front of the API and the administration pages."""

import functools
from typing import Any

import msgspec
from flask import Flask, Response, abort, g, jsonify, request
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import HTTPException, RequestEntityTooLarge

from edgeface.errors import ConflictError, EdgefaceError, NotAllowedError, NotFoundError, PhotoError
from edgeface.store.database import StorageError
from edgeface.web.api import API
from edgeface.web.api.session import session_routes
from edgeface.web.context import Context
from edgeface.web.guards import guard, is_administration
from edgeface.web.kiosk import kiosk_routes
from edgeface.web.login import token_of_request
from edgeface.web.pages import PAGES, layout
from edgeface.web.routing import Route

MOST_UPLOAD_BYTES = 40_000_000
_STATUS = {NotAllowedError: 403, NotFoundError: 404, ConflictError: 409, StorageError: 503}


def create_app(context: Context, kiosks: Context) -> Flask:
    app = Flask(__name__)
    app.config["MAX_CONTENT_LENGTH"] = MOST_UPLOAD_BYTES
    app.url_map.strict_slashes = False
    guard(app, context.web.host_names)
    layout.install(app, context)
    app.register_blueprint(kiosk_routes(kiosks))
    app.register_blueprint(session_routes(context))
    if context.config.keeps_time:
        from edgeface.web.touch import touch_routes

        app.register_blueprint(touch_routes(context))
    for prefix, topics in (("/api", API), ("/admin", PAGES)):
        for route in (route for routes in topics for route in routes):
            path, view = prefix + route.path, functools.partial(_answer, context, route)
            app.add_url_rule(path, f"{route.method} {path}", view, methods=[route.method])

    @app.before_request
    def require_login() -> str | None:
        if request.path.startswith("/api") or is_administration():
            g.actor = context.login.actor(token_of_request())
            if g.actor is None:
                return layout.login(context) if is_administration() else abort(401, "Log in first.")
        return None

    app.register_error_handler(EdgefaceError, _refusal)
    app.register_error_handler(HTTPException, _http_error)
    return app


def _answer(context: Context, route: Route, /, **path: Any) -> ResponseReturnValue:
    answer = route.answer(context, **path)
    if isinstance(answer, Response | str):
        return answer
    return Response(msgspec.json.encode(answer), mimetype="application/json")


def _refusal(error: EdgefaceError) -> ResponseReturnValue:
    if isinstance(error, PhotoError):
        return _failure(422, str(error), reason=error.reason)
    return _failure(_STATUS.get(type(error), 400), str(error))


def _http_error(error: HTTPException) -> ResponseReturnValue:
    if isinstance(error, RequestEntityTooLarge):
        return _failure(413, f"The limit is {request.max_content_length:,} bytes.")
    if error.code == 500:
        return _failure(500, "Something went wrong inside edgeface. Its log has the details.")
    return _failure(error.code or 500, error.description or "")


def _failure(status: int, message: str, **more: str) -> ResponseReturnValue:
    if is_administration() and g.get("actor"):
        return layout.failure(status, message), status
    return jsonify(error=message, **more), status
