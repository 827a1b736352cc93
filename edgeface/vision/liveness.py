"""Tells a turning head from a moving picture of one, by the parallax of the nose.

A sheet, however it is moved or bent, keeps one straight line through the nose; a head keeps none.
Only image motion is used: a landmark model imagines depth in a tilted photo.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from edgeface.arrays import Floats, Picture
from edgeface.vision.geometry import log_luma
from edgeface.vision.landmarks import NOSE, Face

_SIDE_PX, _SPAN_PX = 128, 40
_MIDDLE = (_SIDE_PX - 1) / 2
_RING = np.exp(2j * np.pi * np.arange(16) / 16) * 20
# Brows, eyes' corners, cheeks and mouth's corners, in spans: all but the nose.
_OUTER = np.array(
    [complex(side * x, y) for side in (-1, 1) for x, y in (
        (0.25, -0.85), (0.6, -0.85), (0.75, -0.55), (0.5, -0.5), (0.28, -0.5),
        (0.6, -0.2), (0.62, 0.15), (0.42, 0.55), (0.15, 0.7),
    )]
)  # fmt: skip

THRESHOLD = 0.021  # In spans.
_FRAMES_TO_PASS = 2
_LEAST_STEPS = 3
_LARGEST_STEP = 0.6  # Of the parallax reached: swapping two photos makes it all in one step.
_MOST_MISSES = 3
_RETURN_PX = 2.0
_LEAST_CORRELATION = 0.6


@dataclass(frozen=True)
class _View:
    picture: Picture
    nose: complex


class Parallax:
    """Follows one face from a reference frame. It must be given every frame of an unbroken track."""

    def __init__(self, picture: Picture, face: Face) -> None:
        self._reference = _view(picture, face)
        self._ring = self._reference.nose + np.append(0, _RING)
        self._flow = np.zeros(len(self._ring), complex)
        self._history = [0.0]
        self._misses = 0

    @property
    def is_lost(self) -> bool:
        """The face no longer matches the reference, so nothing more can be learnt from it."""
        return self._misses > _MOST_MISSES

    def step(self, picture: Picture, face: Face) -> int:
        """+1 or -1 once the nose has moved right or left in the picture as only a head's can."""
        score = self._measure(_view(picture, face))
        if score is None:
            self._misses += 1
            return 0
        self._misses = 0
        self._history = [*self._history[-300:], score]
        return _steady_turn(self._history)

    def _measure(self, view: _View) -> float | None:
        reference = self._reference.picture
        outer = _MIDDLE * (1 + 1j) + _OUTER * _SPAN_PX
        moved, sound = _track(reference, view.picture, outer, outer, window_px=17, levels=2)
        if sound.sum() < 10:
            return None
        homography = cv2.findHomography(_pairs(outer[sound]), _pairs(moved[sound]))[0]
        if homography is None:
            return None
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        flattened = cv2.warpPerspective(view.picture, homography, reference.shape, flags=flags)
        moved, sound = _track(reference, flattened, self._ring, self._ring + self._flow, 13, 1)
        diameters = sound[1:9] & sound[9:]
        # A sheet is most often bent about the upright, so that diameter cannot be spared.
        if not (sound[0] and diameters[4] and diameters.sum() >= 5):
            return None
        if _correlation(reference, flattened, self._ring[0], moved[0]) < _LEAST_CORRELATION:
            return None
        self._flow = np.where(sound, moved - self._ring, 0)
        shift = self._flow.real
        bulges = (shift[0] - (shift[1:9] + shift[9:]) / 2)[diameters] / _SPAN_PX
        return float(max(bulges.min(), 0) + min(bulges.max(), 0))


def _steady_turn(history: list[float]) -> int:
    sign = 1 if history[-1] > 0 else -1
    scores = np.array(history) * sign
    if len(scores) <= _FRAMES_TO_PASS or scores[-_FRAMES_TO_PASS:].min() < THRESHOLD:
        return 0
    reached = float(np.median(scores[-_FRAMES_TO_PASS:]))
    start = np.flatnonzero(scores <= reached * 0.2)
    rise = (
        np.diff(np.maximum.accumulate(scores[start[-1] :])) if len(start) else np.array([reached])
    )
    return sign if len(rise) >= _LEAST_STEPS and rise.max() <= reached * _LARGEST_STEP else 0


def _view(picture: Picture, face: Face) -> _View:
    """Upright, and with the light divided out, so that a moving shadow is not taken for motion."""
    place = face.place
    logs = cv2.GaussianBlur(
        log_luma(place.grey_crop(picture, _SIDE_PX, _SIDE_PX / _SPAN_PX)), (5, 5), 0.8
    )
    detail = logs - cv2.blur(logs, (15, 15))
    picture = detail / (cv2.blur(np.abs(detail), (21, 21)) + 0.01) * 35 + 128
    nose = place.in_crop(face.points, _SIDE_PX, _SIDE_PX / _SPAN_PX)[NOSE]
    return _View(picture.clip(0, 255).astype(np.uint8), complex(nose))


def _pairs(points: Picture) -> Floats:
    return points.astype(np.complex64).view(np.float32).reshape(-1, 2)


def _track(
    before: Picture, after: Picture, points: Picture, guess: Picture, window_px: int, levels: int
) -> tuple[Picture, Picture]:
    """Where the points went, and which of them come back to where they began."""

    def follow(
        one: Picture, other: Picture, start: Floats, near: Floats
    ) -> tuple[Picture, Picture]:
        found, status, _ = cv2.calcOpticalFlowPyrLK(
            one,
            other,
            start,
            near.copy(),
            winSize=(window_px, window_px),
            maxLevel=levels,
            flags=cv2.OPTFLOW_USE_INITIAL_FLOW,
        )
        return found, status.ravel() == 1

    start = _pairs(points)
    there, went = follow(before, after, start, _pairs(guess))
    back, returned = follow(after, before, there, there - _pairs(guess - points))
    # Only sideways motion is used, and a point on the nose's bridge slides freely up and down.
    sound = went & returned & (np.abs(back - start)[:, 0] < _RETURN_PX)
    return there.view(np.complex64).ravel().astype(complex), sound


def _correlation(one: Picture, other: Picture, at: complex, other_at: complex) -> float:
    patches = [
        cv2.getRectSubPix(picture, (21, 21), (float(point.real), float(point.imag)))
        for picture, point in ((one, at), (other, other_at))
    ]
    return float(cv2.matchTemplate(patches[0], patches[1], cv2.TM_CCOEFF_NORMED)[0, 0])
