"""Keeps a camera drained on a thread, so that the frame handed over is always the newest."""

import threading
import time
from collections.abc import Callable
from contextlib import closing
from typing import Protocol

import numpy as np

from edgeface.arrays import Picture
from edgeface.capture.frame import Frame
from edgeface.errors import EdgefaceError, explain
from edgeface.faults import Faults

SILENT_S = 6.0
FROZEN_S = 8.0
RETRY_S = 1.0
_RETRY_FACTORS = (1, 1, 2, 4)  # Of RETRY_S, by the failures in a row.
_REWORD_AFTER_S = 600.0
_PATIENCE_S = 0.25


class Camera(Protocol):
    """Opening and every method raise EdgefaceError when the camera fails."""

    def grab(self) -> None:
        """Wait for the next frame, doing as little with it as possible."""

    def retrieve(self, time_s: float) -> Frame | None:
        """The frame last grabbed, or None if it is late or cannot be decoded."""

    def close(self) -> None: ...


class LiveSource:
    """Reports a camera that is missing, silent or frozen as a fault, and opens it again."""

    is_live = True

    def __init__(self, open_camera: Callable[[], Camera], faults: Faults) -> None:
        self._open_camera = open_camera
        self._faults = faults
        self._changed = threading.Condition()
        self._wanted_from_s: float | None = None
        self._frame: Frame | None = None
        self._grabbed_s = self._altered_s = self.now_s()
        self._samples: Picture = np.empty(0)
        self._failures = 0
        self._said_s: dict[str, float] = {}
        self._closed = threading.Event()
        self._thread = threading.Thread(target=self._keep_open, name="camera", daemon=True)
        self._thread.start()

    def now_s(self) -> float:
        return time.monotonic()

    def read(self, not_before_s: float) -> Frame | None:
        with self._changed:
            self._frame, self._wanted_from_s = None, not_before_s
            self._changed.wait_for(lambda: self._frame is not None, _PATIENCE_S)
            frame, self._wanted_from_s = self._frame, None
        # A driver can block for good, so the thread cannot be left to report this.
        if frame is None and self.now_s() - self._grabbed_s > SILENT_S and not self._said_s:
            self._report("The camera sends no frames.")
        return frame

    def close(self) -> None:
        self._closed.set()
        self._thread.join(timeout=3)

    def _keep_open(self) -> None:
        while not self._closed.is_set():
            try:
                with closing(self._open_camera()) as camera:
                    self._drain(camera)
            except Exception as error:  # Whatever a driver raises, the camera is opened again.
                self._report(explain(error, "The camera"))
                self._closed.wait(RETRY_S * _RETRY_FACTORS[: self._failures + 1][-1])
                self._failures += 1

    def _report(self, message: str) -> None:
        """A camera that fails in two ways by turns must not fill the log."""
        now_s = self.now_s()
        said_s = {text: at for text, at in self._said_s.items() if now_s - at < _REWORD_AFTER_S}
        if message not in said_s:
            self._said_s = said_s | {message: now_s}
            self._faults.report("camera", message)

    def _drain(self, camera: Camera) -> None:
        opened_s = self.now_s()
        while not self._closed.is_set():
            camera.grab()
            self._grabbed_s = now_s = self.now_s()
            wanted_from_s = self._wanted_from_s
            if wanted_from_s is None or now_s < wanted_from_s:
                continue
            frame = camera.retrieve(now_s)
            if frame is None:
                continue
            is_due = self._altered_s < opened_s or now_s - self._altered_s > FROZEN_S / 8
            if is_due and not frame.may_repeat:
                self._watch_for_freezing(frame, opened_s)
            with self._changed:
                # One frame for each request: the next would be decoded for nobody.
                self._frame, self._wanted_from_s = frame, None
                self._changed.notify()

    def _watch_for_freezing(self, frame: Frame, opened_s: float) -> None:
        """A working sensor's noise alters some pixels, unless it is too dark to see anything."""
        before, self._samples = self._samples, frame.given[::16, ::16].copy()
        if not np.array_equal(before, self._samples) or before.max() < 20:
            self._altered_s, self._failures, self._said_s = frame.time_s, 0, {}
            self._faults.clear("camera")
        elif frame.time_s - max(self._altered_s, opened_s) > FROZEN_S:
            raise EdgefaceError("The camera repeats one frozen picture.")
