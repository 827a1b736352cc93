"""Advice on aim, light and focus, for whoever mounts the camera."""

import numpy as np

from edgeface.arrays import Picture
from edgeface.vision.geometry import Placement
from edgeface.vision.landmarks import Face

_DARK, _BRIGHT = 45, 215
_GOOD_SPAN_PX = 30


def light_problem(luma: Picture) -> str | None:
    level = float(np.median(luma[::8, ::8]))
    if level < _DARK:
        return "The picture is dark. Add a light, or use an infrared camera with its own."
    return (
        "The picture is washed out. Turn the camera away from the light."
        if level > _BRIGHT
        else None
    )


def skin_level(picture: Picture, place: Placement) -> float:
    return float(_skin(picture, place).mean())


def hints(luma: Picture, face: Face | None) -> dict[str, str | None]:
    """For each of aim, light and focus: what to mend, or None if it is good."""
    if face is None:
        waiting = "Stand where visitors will stand."
        return {"aim": waiting, "light": light_problem(luma), "focus": waiting}
    focus = "The face is blurred. Clean the lens and set its focus." if face.blurred > 0.3 else None
    return {"aim": _aim(luma, face), "light": _light(luma, face), "focus": focus}


def _aim(luma: Picture, face: Face) -> str | None:
    height, width = luma.shape
    place = face.place
    if place.span < _GOOD_SPAN_PX:
        return "The face is small. Move the camera closer, or raise its resolution."
    if abs(face.pitch_deg) > 20 or abs(face.yaw_deg) > 25:
        return "The face is seen at an angle. Mount the camera at eye height, facing the visitor."
    if max(abs(place.centre.real / width - 0.5), abs(place.centre.imag / height - 0.5)) > 0.3:
        return "The face is near the edge. Aim the camera so that it is in the middle."
    return None


def _light(luma: Picture, face: Face) -> str | None:
    skin = _skin(luma, face.place)
    if skin.mean() < np.median(luma[::8, ::8]) * 0.45:
        return "The face is lit from behind. Light it from the front, or face away from the window."
    return light_problem(skin)


def _skin(picture: Picture, place: Placement) -> Picture:
    return place.grey_crop(picture, 32, 1.6)
