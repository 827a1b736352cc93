"""The routes of a check-in's screen: own corrections, requests to enrol, and administration.

They answer only on the device, and only at a station that keeps time.
"""

import threading
from datetime import datetime
from typing import Literal

import msgspec
from flask import Blueprint, Response, abort, current_app, g, jsonify, request
from werkzeug.exceptions import Unauthorized

from edgeface.access.checkin_point import Choice
from edgeface.admin import offline
from edgeface.admin.actor import Actor
from edgeface.admin.service import Admin
from edgeface.errors import PhotoError
from edgeface.gallery.enrolment import Capture
from edgeface.gallery.requests import RequestRefusedError, Requests
from edgeface.store.names import clean_name
from edgeface.web.api.session import Credentials
from edgeface.web.api.timesheets import Period, period
from edgeface.web.context import Context
from edgeface.web.guards import require_this_machine
from edgeface.web.login import token_of_request
from edgeface.web.requests import body
from edgeface.web.texts import Texts

_APPLICANT = Actor("kiosk", "web", "people")
_PUBLIC_TEXTS = (
    *("erase", "enter", "enrol_title", "enrol_agree", "enrol_decline", "enrol_name", "enrol_look"),
    *("enrol_take", "enrol_sent", "enrol_back", "enrol_close", "enrol_space"),
)


class _Correction(msgspec.Struct):
    token: str
    choice: Choice


class _Request(msgspec.Struct):
    name: str
    consent: str  # As it was shown.


class _Time(msgspec.Struct):
    time: str


class _Export(Period):
    kind: Literal["csv", "xlsx"] = "xlsx"


class _Passphrase(msgspec.Struct):
    passphrase: str


def touch_routes(context: Context) -> Blueprint:
    routes = Blueprint("touch", __name__, url_prefix="/kiosk/touch")

    @routes.before_request
    def only_here() -> None:
        require_this_machine()
        if not context.station.config.keeps_time:
            abort(404, "Nobody checks in at this station.")

    routes.register_blueprint(_open_routes(context))
    routes.register_blueprint(_administrators_routes(context))
    return routes


def _open_routes(context: Context) -> Blueprint:
    routes, texts, capturing = Blueprint("open", __name__), Texts(context.web), threading.Lock()

    def consent() -> str:
        checkin = context.station.config.checkin
        return checkin.consent if checkin else ""

    @routes.get("/admin")
    @routes.get("/enrol")
    def page() -> Response:
        return current_app.send_static_file("checkin/touch.html")

    @routes.post("/choice")
    def correct_own_entry() -> Response:
        given, station = body(_Correction), context.station
        if point := station.checkin:
            station.send(lambda now_s: point.choose(given.token, given.choice, now_s))
        return Response(status=204)

    @routes.post("/hold")
    def hold() -> Response:
        """Each second that the page is open, so that whoever works at it is not checked in or out."""
        context.station.view.borrow()
        context.station.view.kiosk_called()  # The screen for cues is only busy, not lost.
        return jsonify(
            needs_setup=context.login.needs_setup,
            consent=consent(),
            flip=not context.station.config.camera.mirror,
            texts={key: texts.say(key) for key in _PUBLIC_TEXTS} | {"language": texts.language},
        )

    @routes.post("/session")
    def log_in() -> Response:
        """With no cookie, which would outlast the page."""
        given, address = body(Credentials), request.remote_addr or ""
        try:
            tokens = context.login.log_in(address, given.name, given.password, given.code)
        except Unauthorized as refusal:  # To the page, 401 means a session that has ended.
            abort(403, refusal.description)
        return jsonify(token=tokens.bearer)

    @routes.post("/request")
    def ask_to_enrol() -> Response:
        given = body(_Request)
        name, applicant = (
            clean_name(given.name),
            Admin(context.config, context.database, _APPLICANT),
        )
        requests = Requests(applicant, context.models, context.gallery)
        if not consent() or given.consent != consent() or not requests.has_room():
            abort(409, texts.say("enrol_refused"))
        try:
            with capturing:
                probes = Capture(context.models).run(context.station.view, lambda _: None)
            requests.make(name, consent(), probes)
        except PhotoError:
            abort(422, texts.say("enrol_no_face"))
        except RequestRefusedError:
            abort(409, texts.say("enrol_refused"))
        return jsonify(sent=True)

    return routes


def _administrators_routes(context: Context) -> Blueprint:
    routes, clock = Blueprint("administrators", __name__), context.clock

    @routes.before_request
    def require_login() -> None:
        g.actor = context.login.actor(token_of_request()) or abort(401, "Log in first.")

    @routes.get("/summary")
    def summary() -> Response:
        station, now = context.station, clock.now()
        waiting = Requests(context.admin, context.models, context.gallery).waiting()
        return jsonify(
            now=f"{now:%Y-%m-%dT%H:%M}",
            zone=context.config.timezone or f"{now:%Z}",
            clock=_in_words(now),
            clock_trusted_by=clock.trusted_by(),
            may_do_everything=g.actor.role == "everything",
            face_needs_pin=not context.models.has_sface,
            flip=not station.config.camera.mirror,
            faults=list(station.faults.active.values()),
            requests=[{"person": person.id, "name": person.name} for person in waiting],
        )

    @routes.post("/clock")
    def set_clock() -> Response:
        offline.set_clock(context.admin, body(_Time).time)
        points = filter(None, (station.checkin for station in context.stations.values()))
        in_doubt = [each for point in points for each in point.in_doubt.copy()]
        return jsonify(
            clock=_in_words(clock.now()), moved=offline.move_entries(context.admin, in_doubt)
        )

    @routes.post("/timesheet")
    def write_timesheet() -> Response:
        given = body(_Export)
        return jsonify(
            file=offline.timesheet_to_stick(context.admin, period(context, given), given.kind)
        )

    @routes.post("/backup")
    def write_backup() -> Response:
        return jsonify(file=offline.backup_to_stick(context.admin, body(_Passphrase).passphrase))

    return routes


def _in_words(now: datetime) -> str:
    return f"{now:%a} {now.day} {now:%b %Y %H:%M}"
