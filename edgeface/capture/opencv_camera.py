"""USB cameras and RTSP streams, through OpenCV."""

import re

import cv2

from edgeface.capture.frame import Frame
from edgeface.config import CameraConfig
from edgeface.errors import EdgefaceError

_TIMEOUT_MS = 5000


class OpenCVCamera:
    def __init__(self, address: str, config: CameraConfig) -> None:
        self._name = without_credentials(address)
        if "://" in address:
            # With the backend left to OpenCV, a failed open prints the password.
            timeouts = [cv2.CAP_PROP_OPEN_TIMEOUT_MSEC, _TIMEOUT_MS]
            timeouts += [cv2.CAP_PROP_READ_TIMEOUT_MSEC, _TIMEOUT_MS]
            # Each further decoding thread holds back one more frame.
            single_thread = [cv2.CAP_PROP_N_THREADS, 1]
            self._capture = cv2.VideoCapture(address, cv2.CAP_FFMPEG, timeouts + single_thread)
            advice = "Check the address, the password and the network."
        else:
            self._capture = cv2.VideoCapture(address, cv2.CAP_V4L2)
            self._capture.set(cv2.CAP_PROP_FRAME_WIDTH, config.width)
            self._capture.set(cv2.CAP_PROP_FRAME_HEIGHT, config.height)
            self._capture.set(cv2.CAP_PROP_FPS, config.fps)
            advice = "Check that it is plugged in, not in use, and that you are in the group video."
        if not self._capture.isOpened():
            raise EdgefaceError(f"The camera {self._name} does not open. {advice}")

    def grab(self) -> None:
        if not self._capture.grab():
            raise EdgefaceError(f"The camera {self._name} stopped sending frames.")

    def retrieve(self, time_s: float) -> Frame:
        decoded, bgr = self._capture.retrieve()
        if not decoded:
            raise EdgefaceError(f"The camera {self._name} sent a frame that cannot be decoded.")
        return Frame.of(bgr, time_s)

    def close(self) -> None:
        self._capture.release()


def without_credentials(address: str) -> str:
    """Just the scheme and the host: some cameras take their password in the path or the query."""
    return re.sub(r"://(?:.*@)?([^/?]*).*", r"://\1", address, flags=re.DOTALL)
