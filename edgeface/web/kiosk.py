"""The routes of the screen at the door."""

import time
import zlib
from datetime import datetime

import msgspec
from flask import Blueprint, Response, current_app, jsonify, request

from edgeface.hardware.keypad import Key
from edgeface.runtime.station import Station
from edgeface.store.people import People
from edgeface.web.context import Context
from edgeface.web.guards import require_this_machine
from edgeface.web.requests import body
from edgeface.web.screens import Screen, Screens
from edgeface.web.texts import Texts

# A cue is timed, so the page's request waits here for a change, instead of asking now and then.
_LONGEST_WAIT_S, _LOOK_EVERY_S = 0.8, 0.02


class _Press(msgspec.Struct):
    key: Key
    round: str = ""


class _Scene(msgspec.Struct):
    screen: Screen
    face: (
        list[int] | None
    )  # The picture's width and height, then the attended face's x, y and span.
    flip: bool
    utc_offset_s: float


def kiosk_routes(context: Context) -> Blueprint:
    routes, texts = Blueprint("kiosk", __name__), Texts(context.web)
    routes.before_request(require_this_machine)

    @routes.get("/")
    def page() -> Response:
        return current_app.send_static_file("kiosk.html")

    @routes.get("/kiosk/texts")
    def own_texts() -> Response:
        """Those that the page needs by itself."""
        own = {key: texts.say(key) for key in ("offline", "erase", "enter")}
        return jsonify(own | {"language": texts.language, "contact": context.web.contact})

    @routes.get("/kiosk/frame.jpg")
    def frame() -> Response:
        jpeg = context.station.view.jpeg()
        return Response(jpeg, mimetype="image/jpeg") if jpeg else Response(status=204)

    @routes.get("/kiosk/state")
    def state() -> Response:
        """At once, unless it is still the one whose ETag is given as `?after=`."""
        station, until_s = context.station, time.monotonic() + _LONGEST_WAIT_S
        station.view.kiosk_called()
        while True:
            shown = station.state
            scene = msgspec.json.encode(_scene(context, station, texts))
            tag = str(zlib.crc32(scene))
            if tag != request.args.get("after") or time.monotonic() > until_s:
                return Response(scene, mimetype="application/json", headers={"ETag": tag})
            while station.state is shown and time.monotonic() <= until_s:
                time.sleep(_LOOK_EVERY_S)

    @routes.post("/kiosk/key")
    def key() -> Response:
        press, door = body(_Press), context.station.door
        if door:
            door.press(press.key, press.round)
        return Response(status=204)

    return routes


def _scene(context: Context, station: Station, texts: Texts) -> _Scene:
    state, face = station.state, None
    screens = Screens(state, texts, People(context.database), context.web.contact)
    screen = screens.screen(station.faults.active, station.view.is_borrowed)
    if station.checkin:
        from edgeface.web.checkin_screens import with_checkin

        screen = with_checkin(
            screen, state.receipt, station.config, texts, People(context.database)
        )
    if state.nearest:
        height, width = state.nearest.frame.given.shape[:2]
        place = state.nearest.face.place
        face = [width, height, *map(round, (place.centre.real, place.centre.imag, place.span))]
    offset = datetime.now().astimezone(context.config.zone).utcoffset()
    flip = not station.config.camera.mirror
    return _Scene(screen, face, flip, offset.total_seconds() if offset else 0)
