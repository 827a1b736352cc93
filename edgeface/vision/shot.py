"""One face in one frame, ready for a matcher, and whether it is good enough to be named."""

import math
from functools import cached_property
from typing import Literal

import numpy as np

from edgeface.arrays import Picture, Points
from edgeface.capture.frame import Frame
from edgeface.vision.geometry import Placement
from edgeface.vision.landmarks import PUPILS_AND_MOUTH, Face

UPRIGHT_PX = 88
UPRIGHT_SPAN_PX = 24
UPRIGHT_CENTRE = (UPRIGHT_PX - 1) * (0.5 + 0.5j)
_SIDES = np.s_[24:64, 26:44], np.s_[24:64, 44:62]  # Brows to lips.

Flaw = Literal[
    "too_small", "cut_off", "too_dark", "too_bright", "covered", "turned_away", "blurred", "unclear"
]

ADVICE: dict[Flaw, str] = {
    "too_small": "the face is too small; come closer",
    "cut_off": "part of the face is outside the picture",
    "too_dark": "the face is too dark; add light",
    "too_bright": "the face is washed out by light",
    "covered": "the nose and mouth are covered",
    "turned_away": "the face is turned away; look at the camera",
    "blurred": "the face is blurred; hold still",
    "unclear": "the face is partly hidden or in shadow",
}

LEAST_SPAN_PX = 15
MOST_YAW_DEG = 48
_MOST_PITCH_DEG = 40
_LEAST_LIGHT = 22
_MOST_DOUBT_SPANS = 0.07
_MOST_LIGHT = 245


class Shot:
    def __init__(self, frame: Frame, face: Face) -> None:
        self.frame = frame
        self.face = face

    @cached_property
    def upright(self) -> Picture:
        return self.face.place.grey_crop(
            self.frame.picture, UPRIGHT_PX, UPRIGHT_PX / UPRIGHT_SPAN_PX
        )

    @property
    def upright_points(self) -> Points:
        return self.face.place.in_crop(self.face.points, UPRIGHT_PX, UPRIGHT_PX / UPRIGHT_SPAN_PX)

    @property
    def yaw_deg(self) -> float:
        return self.face.yaw_deg

    def by_eyes(self, below_spans: float, behind_spans: float = 0.0) -> Placement:
        """Placed by the pupils alone, as the papers do, round a point that far from their middle."""
        right, left = self.face.points[:2].tolist()
        yaw = math.radians(min(max(self.yaw_deg, -MOST_YAW_DEG), MOST_YAW_DEG))
        axis = (left - right) / math.cos(yaw)
        return Placement(
            (right + left) / 2 + axis * complex(-behind_spans * math.sin(yaw), below_spans), axis
        )

    def head(self, side_px: int, spans: float) -> Picture:
        """An upright square round the middle of the head, which stays put as the head turns."""
        return self.by_eyes(0.15, behind_spans=1.0).grey_crop(self.frame.picture, side_px, spans)

    @cached_property
    def flaw(self) -> Flaw | None:
        face = self.face
        if face.place.span < LEAST_SPAN_PX:
            return "too_small"
        height, width = self.frame.picture.shape[:2]
        points = face.points[PUPILS_AND_MOUTH].tolist()
        if not all(0 <= point.real < width and 0 <= point.imag < height for point in points):
            return "cut_off"
        # Each side by itself: people lit from one side only look much alike.
        sides = np.sort(np.reshape([self.upright[side] for side in _SIDES], (2, -1)))
        if sides[:, sides.shape[1] * 3 // 5].min() < _LEAST_LIGHT:
            return "too_dark"
        if sides[:, sides.shape[1] // 4].min() > _MOST_LIGHT:
            return "too_bright"
        if abs(face.yaw_deg) > MOST_YAW_DEG or abs(face.pitch_deg) > _MOST_PITCH_DEG:
            return "turned_away"
        if face.blurred > 0.5:
            return "blurred"
        if face.covered > 0.5:
            return "covered"
        return "unclear" if face.doubt > _MOST_DOUBT_SPANS else None
