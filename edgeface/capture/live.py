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
_PATIENCE_S = 0.25


class Camera(Protocol):
    """Opening and every method raise EdgefaceError when the camera fails."""

    def grab(self) -> None:
        """Wait for the next frame, doing as little with it as possible."""

    def retrieve(self, time_s: float) -> Frame:
        """The frame last grabbed."""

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
        self._glimpse: Picture = np.empty(0)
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
        if frame is None and self.now_s() - self._grabbed_s > SILENT_S:
            self._faults.report("camera", "The camera sends no frames.")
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
                self._faults.report("camera", explain(error, "The camera"))
                self._closed.wait(RETRY_S)

    def _drain(self, camera: Camera) -> None:
        opened_s = self.now_s()
        while not self._closed.is_set():
            camera.grab()
            self._grabbed_s = now_s = self.now_s()
            wanted_from_s = self._wanted_from_s
            if wanted_from_s is None or now_s < wanted_from_s:
                continue
            frame = camera.retrieve(now_s)
            if self._altered_s < opened_s or now_s - self._altered_s > FROZEN_S / 8:
                self._watch_for_freezing(frame, opened_s)
            with self._changed:
                self._frame = frame
                self._changed.notify()

    def _watch_for_freezing(self, frame: Frame, opened_s: float) -> None:
        """A working sensor's noise alters some pixels, unless it is too dark to see anything."""
        before, self._glimpse = self._glimpse, frame.given[::16, ::16].copy()
        if not np.array_equal(before, self._glimpse) or before.max() < 20:
            self._altered_s = frame.time_s
            self._faults.clear("camera")
        elif frame.time_s - max(self._altered_s, opened_s) > FROZEN_S:
            raise EdgefaceError("The camera repeats one frozen picture.")
