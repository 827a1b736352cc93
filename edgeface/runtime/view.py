"""The newest frame, for whoever is watching. The loop only drops it off; viewers pay for encoding."""

import math
import threading
import time

import cv2

from edgeface.capture.frame import Frame
from edgeface.vision.geometry import shrink

FRAME_EVERY_S = 0.045
_WATCHED_FOR_S = 2.0
_BORROWED_FOR_S = 4.0
_WIDEST_PX = 800


class LiveView:
    """Also a frame source, so that enrolment can use the camera while the daemon holds it."""

    is_live = True

    def __init__(self) -> None:
        self.frame: Frame | None = None
        self._changed = threading.Condition()
        self._watched_s = self._kiosk_s = self._borrowed_s = -math.inf
        self._encoded: tuple[Frame | None, bytes] = (None, b"")

    @property
    def is_watched(self) -> bool:
        return time.monotonic() - self._watched_s < _WATCHED_FOR_S

    @property
    def is_borrowed(self) -> bool:
        return time.monotonic() - self._borrowed_s < _BORROWED_FOR_S

    def borrow(self) -> None:
        """For aiming or enrolling: faces are neither named nor refused, until the calls stop."""
        self._borrowed_s = time.monotonic()

    def has_kiosk(self) -> bool:
        return time.monotonic() - self._kiosk_s < _WATCHED_FOR_S

    def kiosk_called(self) -> None:
        self._kiosk_s = time.monotonic()

    def offer(self, frame: Frame) -> None:
        with self._changed:
            self.frame = frame
            self._changed.notify_all()

    def now_s(self) -> float:
        return time.monotonic()

    def read(self, not_before_s: float) -> Frame | None:
        """The next frame, never one from before the call."""
        self._watched_s = time.monotonic()
        with self._changed:
            old = self.frame
            is_new = self._changed.wait_for(
                lambda: self.frame and self.frame is not old and self.frame.time_s >= not_before_s,
                1,
            )
            return self.frame if is_new else None

    def jpeg(self) -> bytes | None:
        frame = self.read(-math.inf)
        if frame is None:
            return None
        source, content = self._encoded
        if source is not frame:
            picture, (height, width) = frame.bgr, frame.bgr.shape[:2]
            if width > _WIDEST_PX:
                picture = shrink(picture, _WIDEST_PX, height * _WIDEST_PX // width)
            content = cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, 78])[1].tobytes()
            self._encoded = frame, content
        return content

    def close(self) -> None:
        pass
