"""Several people before one pretend camera, whose clock moves only when it is told to."""

import queue
import random
import threading
from dataclasses import dataclass, field

import cv2
import numpy as np

from edgeface.arrays import Picture
from edgeface.capture.frame import Frame
from tools.harness.members import Follower
from tools.harness.stage import EMPTY, turning

_FRONTAL_PHOTO = 2
_SHALLOWNESS = (
    1.6  # The pretend head must turn this much further than a real one, to look as turned.
)
_MOST_DEG = 39


@dataclass(eq=False)
class Walker:
    """An ORL subject, at a place across the picture, and at a share of the size of someone at the door."""

    subject: int
    name: str | None = None  # Whose prompts they obey.
    x: int = 320
    size: float = 1.0
    follower: Follower = field(default_factory=lambda: Follower(random.Random(1)))
    degrees: float = 0.0


def draw(walkers: list[Walker]) -> Picture:
    picture = EMPTY.copy()
    for walker in sorted(walkers, key=lambda walker: walker.size):
        degrees = int(np.clip(round(walker.degrees * _SHALLOWNESS / 3) * 3, -_MOST_DEG, _MOST_DEG))
        head = turning(walker.subject, degrees, _FRONTAL_PHOTO)[60:380, 210:430]
        head = cv2.resize(head, None, fx=walker.size, fy=walker.size, interpolation=cv2.INTER_AREA)
        top, left = 220 - len(head) // 2, walker.x - head.shape[1] // 2
        picture[top : top + len(head), left : left + head.shape[1]] = head
    return picture


class SteppedCamera:
    """A live source, ten frames to its second, so that a busy machine makes nobody late."""

    is_live = True

    def __init__(self) -> None:
        self._ticks = 0
        self._pictures: queue.SimpleQueue[Picture] = queue.SimpleQueue()
        self._was_taken = False
        self._dealt_with = threading.Semaphore(0)

    def show(self, picture: Picture) -> None:
        """Returns once the station has dealt with it."""
        self._pictures.put(picture)
        assert self._dealt_with.acquire(timeout=60), "The station has stopped."

    def skip(self, seconds: float) -> None:
        self._ticks += round(seconds * 10)

    def now_s(self) -> float:
        return self._ticks / 10

    def read(self, not_before_s: float) -> Frame | None:
        if self._was_taken:
            self._was_taken = False
            self._dealt_with.release()
        try:
            picture = self._pictures.get(timeout=0.05)
        except queue.Empty:
            return None
        self._ticks, self._was_taken = self._ticks + 1, True
        picture[0, 0] = self._ticks % 256  # A sensor's noise.
        return Frame.of(picture, self.now_s())

    def close(self) -> None:
        pass
