"""The screen at the door."""

from pathlib import Path
from typing import Any

import msgspec
from flask import Blueprint, Response, current_app, jsonify

from edgeface.access.attempts import Attempt
from edgeface.config import read_toml
from edgeface.errors import EdgefaceError
from edgeface.identity.visits import Visit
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
    jpeg = context.view.jpeg()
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
        context.view.kiosk_called()
        return jsonify(_screen(context) | {"flip": not context.config.camera.mirror})

    @routes.post("/kiosk/pin")
    def pin() -> Response:
        typed = body(_Pin).pin
        return jsonify(taken=bool(context.door and context.door.access.enter_pin(typed)))

    return routes


def _screen(context: Context) -> dict[str, Any]:
    """Which screen, with the keys of its two lines of text."""
    waiting = context.door.access.awaiting_pin if context.door else None
    if waiting:
        title = "pin_again" if waiting.wrong_pins else "pin"
        return {
            "screen": "pin",
            "title": title,
            "round": f"{waiting.visit.id} {waiting.wrong_pins}",
        }
    visit = context.visits.nearest()
    if visit is None:
        return {
            "screen": "idle",
            "title": "camera" if "camera" in context.faults.active else "idle",
        }
    if visit.verdict and not visit.person:
        return {"screen": "unknown", "title": "unknown", "note": "try_again"}
    person = People(context.database).with_id(visit.person) if visit.person else None
    attempt = context.door.access.attempts.get(visit.id) if context.door else None
    if attempt and attempt.outcome not in (None, "granted"):
        return {"screen": "denied", "title": "denied", "note": attempt.outcome}
    # A name is shown only to the face that earned it.
    name = person.name if person and _is_same_face(visit) else None
    if attempt:
        return _door_screen(attempt, name)
    if name and not context.door:
        return {"screen": "greeting", "title": "greeting", "note": "checked_in", "name": name}
    return {"screen": "looking", "title": visit.flaw or "looking"}


def _is_same_face(visit: Visit) -> bool:
    return visit.same_face and visit.track is not None


def _door_screen(attempt: Attempt, name: str | None) -> dict[str, Any]:
    if attempt.outcome:
        lines = (
            {"title": "granted", "note": "unlocked", "name": name}
            if name
            else {"title": "unlocked"}
        )
        return {"screen": "granted", **lines}
    if not attempt.challenge.needs_turn:
        return {"screen": "looking", "title": attempt.visit.flaw or "looking"}
    direction = attempt.challenge.direction
    return {
        "screen": "turn",
        "title": f"turn_{direction}" if direction else "turn",
        "side": direction,
    }
