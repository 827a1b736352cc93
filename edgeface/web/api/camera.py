"""The live camera: its picture, and advice on mounting it."""

import math
from typing import Annotated

import cv2
import msgspec
from flask import Response

from edgeface.arrays import Picture
from edgeface.vision.finder import FaceFinder
from edgeface.vision.hints import hints
from edgeface.web.api.answers import Jpeg, jpeg
from edgeface.web.context import Context
from edgeface.web.routing import Routes

_TURNS = {90: cv2.ROTATE_90_CLOCKWISE, 180: cv2.ROTATE_180, 270: cv2.ROTATE_90_COUNTERCLOCKWISE}

routes = Routes("Camera")

Advice = Annotated[dict[str, str | None], msgspec.Meta(description="What to mend; null is good.")]


@routes("GET", "/camera.jpg", "people", at_a_station=True)
def picture(context: Context) -> Jpeg:
    """The next frame, or 204 if none comes within a second."""
    content = context.station.view.jpeg()
    return jpeg(content) if content else Response(status=204)


@routes("GET", "/camera", "people", at_a_station=True)
def advice(context: Context) -> Advice:
    """Advice on aim, light and focus. Empty if no frame comes within a second."""
    frame, finder = context.station.view.read(-math.inf), context.models.finder
    if frame is None:
        return {}
    face = max(finder.in_frame(frame.picture), key=lambda f: f.place.span, default=None)
    found = hints(frame.luma, face)
    if face is None and (turn := _turn_to_a_face(finder, frame.luma)):
        camera = context.station.config.camera
        degrees = (camera.rotate + (-turn if camera.mirror else turn)) % 360
        how = "upside down" if turn == 180 else "on its side"
        found["aim"] = f"The picture is {how}. Set rotate to {degrees} in the camera's settings."
    return found


@routes("POST", "/camera/aim", at_a_station=True)
def aim(context: Context) -> Advice:
    """The same advice, and for the next 4 s no face is named or refused at this camera."""
    view = context.station.view
    if not view.is_borrowed:
        context.admin.note_if_possible("camera.aim", {"station": (None, context.station.name)})
    view.borrow()
    return advice(context)


def _turn_to_a_face(finder: FaceFinder, luma: Picture) -> int | None:
    """Clockwise, in degrees."""
    return next((d for d, turn in _TURNS.items() if finder.in_frame(cv2.rotate(luma, turn))), None)
