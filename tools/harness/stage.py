"""A pretend camera that a test can put people in front of, and a real daemon watching it."""

import threading
import time
from functools import cache

import cv2
import numpy as np

from edgeface.capture.frame import Frame
from edgeface.demo.scene import Appearance, Scene
from edgeface.runtime.daemon import Daemon
from edgeface.vision.finder import FaceFinder
from edgeface.vision.landmarks import NOSE
from tools.harness.clips import turned
from tools.harness.waiting import eventually

# ORL's subject numbers.
FIVE, SIX, TEN, STRANGER = 5, 6, 10, 11
EMPTY = Scene([], 1).draw(0)


@cache
def portrait(subject, photo=1, x=0.5, zoom=2.0):
    return Scene([Appearance(subject, photo, 0, 9, x, zoom)], 9).draw(1.85)


@cache
def _depth(subject, photo):
    """A round head with a nose on it."""
    [face] = FaceFinder().in_frame(portrait(subject, photo))
    span, nose = face.place.span, face.points[NOSE]
    offset = (np.arange(640) + 1j * np.arange(480)[:, None] - nose) / span
    skull = np.sqrt((1 - (offset.real / 1.4) ** 2 - (offset.imag / 2.6) ** 2).clip(0))
    bump = np.exp(-((offset.real / 0.27) ** 2) - ((offset.imag + 0.05) / 0.33) ** 2)
    return (skull - 1 + 0.4 * bump) * span, nose.real


@cache
def turning(subject, degrees, photo=1):
    """Positive is to the person's own left."""
    return turned(portrait(subject, photo), *_depth(subject, photo), degrees)


def head_turn(subject, side=1):
    return [turning(subject, side * degrees) for degrees in (0, 0, 0, *range(0, 34, 3), 33, 33)]


def film(*shots, fps=15):
    """Timed pictures from (picture, seconds) pairs, and from lists of single frames."""
    pictures = []
    for shot in shots:
        pictures += [shot[0]] * round(shot[1] * fps) if isinstance(shot, tuple) else shot
    return [(number / fps, picture) for number, picture in enumerate(pictures)]


def jpeg(picture):
    return cv2.imencode(".jpg", picture)[1].tobytes()


class Stage:
    """Plays each queued picture once, then holds the last."""

    is_live = True

    def __init__(self):
        self._queue = [EMPTY]
        self.is_hung = self.is_frozen = False
        self._count = 0

    def show(self, *pictures):
        self._queue = list(pictures)

    def now_s(self):
        return time.monotonic()

    def read(self, not_before_s):
        while self.is_hung:
            time.sleep(0.02)
        time.sleep(max(not_before_s - self.now_s(), 0.02))
        queue = self._queue
        picture = (queue.pop(0) if queue[1:] else queue[0]).copy()
        if not self.is_frozen:  # As much of a sensor's noise as tells it from a frozen one.
            self._count += 1
            picture[0, 0] = self._count % 256
        return Frame.of(picture, self.now_s())

    def close(self):
        pass


class Running:
    def __init__(self, config, stage=None):
        self.events, self.stage, self._stop = [], stage or Stage(), threading.Event()
        self.daemon = Daemon(config, self.events.append, self.stage)
        self.thread = threading.Thread(target=self._run)
        self.thread.start()

    def _run(self):
        with self.daemon:
            self.daemon.run(self._stop)

    def of(self, *types):
        return [event for event in self.events if event.type in types]

    def await_event(self, type, count=1):
        return eventually(lambda: self.of(type)[count - 1 :])[0]

    def stop(self):
        self.stage.is_hung = False
        self._stop.set()
        self.thread.join()
