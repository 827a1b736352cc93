"""The screen at the door."""

from pathlib import Path
from typing import Any

import msgspec
from flask import Blueprint, Response, current_app, jsonify

from edgeface.config import read_toml
from edgeface.errors import EdgefaceError
from edgeface.runtime.state import AttemptState, VisitState
from edgeface.store.people import People
from edgeface.web.context import Context
from edgeface.web.guards import require_this_machine
from edgeface.web.requests import body


class _Pin(msgspec.Struct):
    pin: str


def load_texts(file: Path | None) -> dict[str, str]:
    texts = read_toml(Path(__file__).with_name("texts.toml"))
    own = read_toml(file) if file else {}
    for key, text in own.items():
        if key not in texts or not isinstance(text, str):
            raise EdgefaceError(f"{file}: {key} must be text, under one of: {', '.join(texts)}.")
    return texts | own


def picture(context: Context) -> Response:
    jpeg = context.station.view.jpeg()
    return Response(jpeg, mimetype="image/jpeg") if jpeg else Response(status=204)


def kiosk_routes(context: Context) -> Blueprint:
    routes, texts = Blueprint("kiosk", __name__), load_texts(context.web.texts_file)
    routes.before_request(require_this_machine)

    @routes.get("/")
    def page() -> Response:
        return current_app.send_static_file("kiosk.html")

    @routes.get("/kiosk/texts")
    def all_texts() -> Response:
        return jsonify(texts)

    @routes.get("/kiosk/frame.jpg")
    def frame() -> Response:
        return picture(context)

    @routes.get("/kiosk/state")
    def state() -> Response:
        context.station.view.kiosk_called()
        return jsonify(_screen(context) | {"flip": not context.station.config.camera.mirror})

    @routes.post("/kiosk/pin")
    def pin() -> Response:
        typed, door = body(_Pin).pin, context.station.door
        return jsonify(taken=bool(door and door.access.enter_pin(typed)))

    return routes


def _screen(context: Context) -> dict[str, Any]:
    """Which screen, with the keys of its two lines of text."""
    station = context.station
    state = station.state
    visit, attempt, waiting = state.nearest, state.attempt, state.awaiting_pin
    if waiting:
        title = "pin_again" if waiting.wrong_pins else "pin"
        return {
            "screen": "pin",
            "title": title,
            "round": f"{waiting.visit} {waiting.wrong_pins}",
        }
    if visit is None:
        return {
            "screen": "idle",
            "title": "camera" if "camera" in station.faults.active else "idle",
        }
    if visit.has_verdict and not visit.person:
        return {"screen": "unknown", "title": "unknown", "note": "try_again"}
    person = People(context.database).with_id(visit.person) if visit.person else None
    if attempt and attempt.outcome not in (None, "granted"):
        return {"screen": "denied", "title": "denied", "note": attempt.outcome}
    # A name is shown only to the face that earned it.
    name = person.name if person and visit.is_same_face else None
    if attempt:
        return _door_screen(attempt, visit, name)
    if name and not station.door:
        return {"screen": "greeting", "title": "greeting", "note": "checked_in", "name": name}
    return {"screen": "looking", "title": visit.flaw or "looking"}


def _door_screen(attempt: AttemptState, visit: VisitState, name: str | None) -> dict[str, Any]:
    if attempt.outcome:
        lines = (
            {"title": "granted", "note": "unlocked", "name": name}
            if name
            else {"title": "unlocked"}
        )
        return {"screen": "granted", **lines}
    if not attempt.needs_turn:
        return {"screen": "looking", "title": visit.flaw or "looking"}
    direction = attempt.direction
    return {
        "screen": "turn",
        "title": f"turn_{direction}" if direction else "turn",
        "side": direction,
    }
