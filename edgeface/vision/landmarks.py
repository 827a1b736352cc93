"""Marks a face's pupils, nose and mouth, and says whether there is a face at all."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from edgeface.arrays import Floats, Picture, Points
from edgeface.vision.geometry import Placement, log_luma

FACE_PX, FACE_SPANS = 48, 3.2
EYE_PX, EYE_SPANS = 32, 0.8
TURN_UNIT_DEG = 45

RIGHT_PUPIL, LEFT_PUPIL, NOSE, RIGHT_MOUTH_CORNER, LEFT_MOUTH_CORNER, MOUTH = range(6)
PUPILS_AND_MOUTH = [RIGHT_PUPIL, LEFT_PUPIL, MOUTH]

_HOPELESS = 0.05
_MOST_LOOKS = 3


@dataclass(frozen=True, slots=True)
class Face:
    points: Points  # In the order above. Right is the person's own.
    place: Placement
    presence: float = 1.0  # The chance that this is a face.
    yaw_deg: float = 0.0
    pitch_deg: float = 0.0
    doubt: float = 0.0  # The points' expected error, in spans.
    covered: float = 0.0  # The chance that a mask hides the nose and mouth.
    blurred: float = 0.0  # The chance that it is too blurred to be told from others.


def placement_of(points: Points) -> Placement:
    right, left, _, _, _, mouth = points.tolist()
    return Placement.of(right, left, mouth)


class Landmarks:
    def __init__(
        self, face_network: Callable[[Floats], Floats], pupil_network: Callable[[Floats], Floats]
    ) -> None:
        self._face_network = face_network
        self._pupil_network = pupil_network

    def settle(self, picture: Picture, guess: Placement, within_spans: float) -> Face:
        """Mark the face near `guess`, looking again until it lies that close to the crop."""
        for _ in range(_MOST_LOOKS):
            face = self._look(picture, guess)
            shift = abs(face.place.centre - guess.centre) + abs(face.place.axis - guess.axis)
            if face.presence < _HOPELESS or shift < within_spans * guess.span:
                break
            guess = face.place
        return face

    def refine_pupils(self, picture: Picture, face: Face) -> Face:
        """Look closely at each eye. Matching needs this precision; following a face does not."""
        axis = face.place.axis
        right, left = (
            Placement(pupil, axis).grey_crop(picture, EYE_PX, EYE_SPANS)
            for pupil in face.points[:2].tolist()
        )
        eyes = log_luma(np.vstack([right, left[:, ::-1]])).reshape(2, 1, EYE_PX, EYE_PX)
        (right_x, right_y), (left_x, left_y) = self._pupil_network(eyes).tolist()
        points = face.points.copy()
        points[RIGHT_PUPIL] += complex(right_x, right_y) * axis
        points[LEFT_PUPIL] += complex(-left_x, left_y) * axis
        return replace(face, points=points, place=placement_of(points))

    def _look(self, picture: Picture, guess: Placement) -> Face:
        crop = log_luma(guess.grey_crop(picture, FACE_PX, FACE_SPANS))
        output = self._face_network(crop[None, None])[0].astype(np.float64)
        points = guess.centre + guess.axis * output[:12].view(np.complex128)
        yaw, pitch, log_doubt, presence, covered, blurred = output[12:].tolist()
        return Face(
            points,
            placement_of(points),
            _probability(presence),
            yaw * TURN_UNIT_DEG,
            pitch * TURN_UNIT_DEG,
            math.exp(log_doubt),
            _probability(covered),
            _probability(blurred),
        )


def _probability(logit: float) -> float:
    return (1 + math.tanh(logit / 2)) / 2
