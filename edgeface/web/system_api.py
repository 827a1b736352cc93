"""The API for the log, the camera, the door and the daemon's health."""

import shutil
import tempfile
from datetime import date
from importlib.metadata import version

import msgspec
from flask import Blueprint, Response, jsonify, request, send_file

from edgeface.access.terminal import missing_proof
from edgeface.admin.reports import ATTENDANCE, attendance, csv_lines, event_filter, events_csv
from edgeface.store.accounts import FIRST_ADMINISTRATOR
from edgeface.store.audit import Audit
from edgeface.store.clock import Clock
from edgeface.store.history import EventFilter, History
from edgeface.store.people import People
from edgeface.vision.hints import hints
from edgeface.web.context import Context
from edgeface.web.kiosk import picture
from edgeface.web.reasons import WHY
from edgeface.web.requests import body, page_size, whole_number


class _Backup(msgspec.Struct, forbid_unknown_fields=True):
    passphrase: str = ""


class _Password(msgspec.Struct, forbid_unknown_fields=True):
    password: str


def log_routes(context: Context) -> Blueprint:
    routes, history = Blueprint("log", __name__), History(context.database)

    def wanted() -> EventFilter:
        get, types = request.args.get, request.args.getlist("type")
        return event_filter(
            People(context.database), get("person"), types, get("since"), get("until")
        )

    def download(lines: object, name: str) -> Response:
        context.admin.note_export(name)
        headers = {"Content-Disposition": f"attachment; filename={name}.csv"}
        return Response(lines, mimetype="text/csv", headers=headers)  # type: ignore[arg-type]

    @routes.get("/events")
    def events() -> Response:
        limit = page_size()
        page = history.newest(wanted(), limit, whole_number("before", 0))
        listed = [msgspec.to_builtins(e) | {"why": WHY.get(e.reason or "")} for _, e in page]
        return jsonify(events=listed, before=page[-1][0] if page and len(page) == limit else None)

    @routes.get("/audit")
    def audit() -> Response:
        context.admin.require_everything()
        limit, get = page_size(), request.args.get
        page = Audit(context.database).newest(limit, get("before"), get("subject"))
        before = page[-1].id if page and len(page) == limit else None
        return jsonify(entries=msgspec.to_builtins(page), before=before)

    @routes.get("/events.csv")
    def export() -> Response:
        return download(events_csv(event for _, event in history.oldest_first(wanted())), "events")

    @routes.get("/attendance.csv")
    def daily_attendance() -> Response:
        today = date.today().isoformat()
        get = request.args.get
        days = event_filter(People(context.database), None, [], get("since") or today, get("until"))
        return download(csv_lines(ATTENDANCE, attendance(history, days)), "attendance")

    return routes


def system_routes(context: Context) -> Blueprint:
    routes, config, database = Blueprint("system", __name__), context.config, context.database
    clock = Clock(database, config.timezone)

    @routes.get("/health")
    def health() -> Response:
        station = context.station
        faults, door = station.faults.active, station.config.door
        if door and (problem := missing_proof(door, context.models.has_sface, True, database)):
            faults.setdefault("door", problem)
        return jsonify(
            device=station.name,
            stations=list(context.stations),
            version=version("edgeface"),
            faults=faults,
            people=People(database).count(),
            matchers=[matcher.name for matcher in context.models.matchers],
            broker=config.mqtt.url is not None,
            door=door is not None,
            clock=f"{clock.now():%Y-%m-%d %H:%M %Z}",
            clock_trusted_by=clock.trusted_by(),
            free_mb=shutil.disk_usage(config.data_dir).free // 10**6,
        )

    @routes.get("/camera.jpg")
    def camera() -> Response:
        return picture(context)

    @routes.get("/camera")
    def camera_hints() -> Response:
        visit, frame = context.station.state.nearest, context.station.view.frame
        if visit:
            return jsonify(hints(visit.frame.luma, visit.face))
        return jsonify(hints(frame.luma, None) if frame else {})

    @routes.post("/door/unlock")
    def unlock() -> Response:
        context.station.unlock(context.admin.actor)
        return jsonify(unlocked=True)

    @routes.post("/clock/confirm")
    def confirm_clock() -> Response:
        context.admin.confirm_clock()
        return jsonify(clock_trusted_by=clock.trusted_by())

    @routes.post("/backup")
    def backup() -> Response:
        passphrase = body(_Backup).passphrase
        file = tempfile.TemporaryFile(dir=config.data_dir)  # noqa: SIM115 (the response closes it)
        context.admin.back_up(file, passphrase or None)
        file.seek(0)
        name = f"{config.device}-{date.today()}.edgeface"
        return send_file(file, "application/octet-stream", as_attachment=True, download_name=name)

    @routes.put("/password")
    def change_password() -> Response:
        admin = context.admin
        name = admin.actor.name if admin.actor.via == "web" else FIRST_ADMINISTRATOR
        admin.accounts.set_password(body(_Password).password, name)
        return jsonify(password="set")

    return routes
