"""Tells a turning head from a moving picture of one, by the parallax of the nose.

A sheet, however it is moved or bent, keeps one straight line through the nose; a head keeps none.
And a sheet that is flexed as it moves bulges all over, where a head bulges at the nose.
The landmarks' yaw only says when to measure. It is no evidence: the model imagines depth in a photo.
"""

from collections import deque
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Generic, Protocol, TypeVar

import cv2
import numpy as np

from edgeface.arrays import Floats, Picture, Points
from edgeface.capture.frame import Frame
from edgeface.vision.geometry import log_luma
from edgeface.vision.landmarks import NOSE, Face

_SIDE_PX, _SPAN_PX = 84, 35
_MIDDLE = (_SIDE_PX - 1) * (0.5 + 0.5j)
# Brows, eyes' corners, cheeks and mouth's corners, in spans: all but the nose.
_OUTER = np.array(
    [complex(side * x, y) for side in (-1, 1) for x, y in (
        (0.25, -0.85), (0.6, -0.85), (0.75, -0.55), (0.5, -0.5), (0.28, -0.5),
        (0.6, -0.2), (0.62, 0.15), (0.42, 0.55), (0.15, 0.7),
    )]
)  # fmt: skip
# A point just above the nose's tip, then the two ends of each of eight lines through it.
_ANGLES = np.arange(16) * np.pi / 8
_LINES = np.append(0, 0.43 * np.cos(_ANGLES) + 0.68j * np.sin(_ANGLES)) - 0.08j
_ROUND_THE_NOSE = 0.35 * np.cos(_ANGLES) + 0.5j * np.sin(_ANGLES) - 0.08j

# In spans: of the flattest line, and of the nose by itself.
_LEAST_BULGE, _LEAST_BUMP = 0.02, 0.018
_STEP_DEG = 2.0
_LEAST_TURN_DEG = 5.0
_MOST_STEPS = 11
_BACKING_COST = 3  # A turn goes one way. Over a long wandering, errors would add up to one.
# Swapping two photos makes a whole turn in one step, so the other steps must show some of it.
_LEAST_REST, _LEAST_REST_DEG = 0.008, 1.5


class Sighting(Protocol):
    frame: Frame
    face: Face


S = TypeVar("S", bound=Sighting)


@dataclass(frozen=True)
class Turn(Generic[S]):
    """A movement that only a head can make, with the sightings that it was measured on."""

    side: int  # +1 if the nose went to the picture's right, else -1.
    sightings: list[S]


class _View(Generic[S]):
    def __init__(self, sighting: S) -> None:
        self.sighting = sighting
        self._bulges: Floats | None = None

    def bulges_since(self, before: "_View[S]") -> Floats:
        """Measured once, and only if the step turns out to be part of a wide enough swing."""
        if self._bulges is None:
            self._bulges = _bulges(before.picture, self.picture, before.nose)
        return self._bulges

    @cached_property
    def picture(self) -> Picture:
        """Upright, with the light divided out, so that a moving shadow is not taken for motion."""
        place = self.sighting.face.place
        crop = place.grey_crop(self.sighting.frame.picture, _SIDE_PX, _SIDE_PX / _SPAN_PX)
        logs = cv2.GaussianBlur(log_luma(crop), (5, 5), 0.7)
        detail = logs - cv2.blur(logs, (13, 13))
        even = detail / (cv2.blur(np.abs(detail), (19, 19)) + 0.01) * 35 + 128
        return np.asarray(even.clip(0, 255), np.uint8)

    @property
    def nose(self) -> complex:
        face = self.sighting.face
        return complex(face.place.in_crop(face.points, _SIDE_PX, _SIDE_PX / _SPAN_PX)[NOSE])


class Parallax(Generic[S]):
    """Follows one face from step to step of a turn. A face that keeps still costs nothing."""

    def __init__(self) -> None:
        self._views: deque[_View[S]] = deque(maxlen=_MOST_STEPS + 1)

    def step(self, sighting: S) -> Turn[S] | None:
        """The turn that this sighting completes, if any. Whose face it is, is not checked."""
        views, view = self._views, _View(sighting)
        if not views:
            views.append(view)
            return None
        swing_deg = sighting.face.yaw_deg - views[-1].sighting.face.yaw_deg
        if abs(swing_deg) < _STEP_DEG:
            return None
        views.append(view)
        return self._turn(1 if swing_deg > 0 else -1)

    def _turn(self, side: int) -> Turn[S] | None:
        yaws = np.array([view.sighting.face.yaw_deg for view in self._views]) * side
        swings = np.diff(yaws)
        progress = np.cumsum([0, *np.where(swings < 0, swings * _BACKING_COST, swings)])
        start = int(progress.argmin())
        views, swings = list(self._views)[start:], swings[start:]
        if swings.sum() < _LEAST_TURN_DEG or swings.sum() - swings.max() < _LEAST_REST_DEG:
            return None
        steps = np.array([view.bulges_since(before) for before, view in pairwise(views)]) * side
        lines, bump, sizes = steps[:, :8].sum(axis=0), steps[:, 8].sum(), steps[:, :8].mean(axis=1)
        # Neighbouring lines are averaged, since the least of eight noisy values is mostly noise.
        flattest = (lines + np.roll(lines, 1)).min() / 2
        if flattest < _LEAST_BULGE or bump < _LEAST_BUMP or sizes.sum() - sizes.max() < _LEAST_REST:
            return None
        return Turn(side, [view.sighting for view in views])


def _bulges(before: Picture, after: Picture, nose: complex) -> Floats:
    """How far the nose went sideways, in spans: against each line's ends, then against a bent sheet."""
    flow = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
    flow.setFinestScale(0)
    flow.setGradientDescentIterations(6)
    flow.setVariationalRefinementIterations(3)
    shifts = cv2.blur(flow.calc(before, after, None), (5, 5))  # type: ignore[call-overload]
    nose = (nose - _MIDDLE) / _SPAN_PX
    points = np.concatenate([_OUTER, nose + _LINES, nose + _ROUND_THE_NOSE])
    outer, lines, ring = np.split(np.arange(len(points)), np.cumsum([len(_OUTER), len(_LINES)]))
    start = _pairs(_MIDDLE + points * _SPAN_PX)
    end = start + cv2.remap(shifts, start, None, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
    flatten = cv2.findHomography(end[:, outer], start[:, outer])[0]
    if flatten is None:
        return np.zeros(9, np.float32)
    off_flat = (cv2.perspectiveTransform(end, flatten) - start)[0, :, 0] / _SPAN_PX
    x, y = points.real, points.imag
    terms = np.column_stack([np.ones(len(x)), x, y, x * x, x * y, y * y])
    off_bent = off_flat - terms @ np.linalg.lstsq(terms[outer], off_flat[outer], rcond=None)[0]
    middle, ends = lines[0], lines[1:].reshape(2, 8)
    bulges = off_flat[middle] - off_flat[ends].mean(axis=0)
    return np.append(bulges, off_bent[middle] - off_bent[ring].mean()).astype(np.float32)


def _pairs(points: Points) -> Floats:
    return points.astype(np.complex64).view(np.float32).reshape(1, -1, 2)
