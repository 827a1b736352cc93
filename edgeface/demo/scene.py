"""A stand-in for a camera: photographs of faces that walk up to a doorway and leave."""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import cv2
import numpy as np

from edgeface.arrays import Picture
from edgeface.capture.frame import EndOfVideo, Frame

WIDTH, HEIGHT, FPS = 640, 480, 30
_HEAD = np.array([92, 112])
_FIGURE = np.array([260, 360])
_HEAD_CORNER = np.array([84, 10])


def photo_path(subject: int, number: int) -> Path:
    return Path(__file__).parent / "faces" / f"s{subject}-{number}.png"


@dataclass(frozen=True)
class Appearance:
    subject: int
    photo: int
    start_s: float
    end_s: float
    x: float = 0.5  # Where they stand, as a share of the width.
    zoom: float = 2.0


class Scene:
    def __init__(
        self, cast: Sequence[Appearance], length_s: float, real_time: bool = False
    ) -> None:
        self.is_live = real_time
        self._cast = cast
        self._length_s = length_s
        self._number = -1
        self._began_s = time.monotonic() if real_time else 0.0

    def now_s(self) -> float:
        return self._began_s + self._number / FPS

    def read(self, not_before_s: float) -> Frame | None:
        earliest_s = max(not_before_s, time.monotonic() if self.is_live else 0) - self._began_s
        self._number = max(self._number + 1, math.ceil(earliest_s * FPS))
        if self.is_live:
            time.sleep(max(self.now_s() - time.monotonic(), 0))
        elif self.now_s() >= self._length_s:
            raise EndOfVideo
        return Frame.of(self.draw(self._number / FPS % self._length_s), self.now_s())

    def close(self) -> None:
        pass

    def draw(self, time_s: float) -> Picture:
        picture = _doorway()
        for who in self._cast:
            if who.start_s <= time_s < who.end_s:
                since_s = time_s - who.start_s
                zoom = who.zoom * (1 - 0.3 * max(1 - since_s / 0.8, 0) ** 2)
                head = np.array([who.x * WIDTH + 10 * math.sin(since_s * 1.7), HEIGHT * 0.42])
                anchor = _HEAD_CORNER + _HEAD / 2
                matrix = cv2.getRotationMatrix2D(anchor.tolist(), 3 * math.sin(since_s * 1.1), zoom)
                matrix[:, 2] += head - anchor
                figure, alpha = (
                    cv2.warpAffine(layer, matrix, (WIDTH, HEIGHT))
                    for layer in _figure(who.subject, who.photo)
                )
                picture = cv2.blendLinear(figure, picture, alpha, 1 - alpha)
        return picture


@cache
def _doorway() -> Picture:
    wall = np.linspace(95, 60, HEIGHT)[:, None] + np.zeros(WIDTH)
    wall[30:, 150:490] *= 0.62
    wall[30:, 140:150] = wall[30:, 490:500] = wall[20:30, 140:500] = 125
    return cv2.GaussianBlur(wall.astype(np.uint8), (0, 0), 4)


@cache
def _figure(subject: int, number: int) -> tuple[Picture, Picture]:
    """A head on plain shoulders, and how opaque each pixel is."""
    photo = cv2.imread(str(photo_path(subject, number)), cv2.IMREAD_GRAYSCALE)
    assert photo is not None
    left, top = _HEAD_CORNER.tolist()
    right, bottom = (_FIGURE - _HEAD - _HEAD_CORNER).tolist()
    padded = cv2.copyMakeBorder(photo, top, bottom, left, right, cv2.BORDER_REPLICATE)
    head, body = np.zeros((2, *padded.shape), np.float32)
    cv2.ellipse(head, (left + 46, top + 55), (45, 58), 0, 0, 360, 1, -1)
    cv2.ellipse(body, (left + 46, top + 245), (105, 135), 0, 0, 360, 1, -1)
    head, body = cv2.GaussianBlur(head, (0, 0), 2), cv2.GaussianBlur(body, (0, 0), 1.5)
    return (padded * head + 24 * (1 - head)).astype(np.uint8), np.maximum(head, body)
