"""The Raspberry Pi camera, through picamera2."""

import contextlib
from collections.abc import Iterator
from typing import Any

import cv2
import numpy as np

from edgeface.capture.frame import Frame
from edgeface.config import CameraConfig
from edgeface.errors import EdgefaceError

_TIMEOUT_S = 3.0
# Video is delivered with black at 16 and white at 235.
_FULL_RANGE = ((np.arange(256) - 16) * 255 / 219).clip(0, 255).round().astype(np.uint8)


def load_picamera2() -> Any:
    try:
        from picamera2 import Picamera2
    except (ImportError, ValueError) as error:  # ValueError: built for another numpy.
        raise EdgefaceError(
            f"picamera2 does not load ({error}). Install python3-picamera2 with apt, and edgeface "
            "in an environment made with --system-site-packages that keeps the system's numpy."
        ) from error
    return Picamera2


class PiCamera:
    def __init__(self, config: CameraConfig) -> None:
        self._request: Any = None
        with _failures("does not open. Check its cable, and that no other program uses it"):
            self._camera = load_picamera2()()
            try:
                self._start(config)
            except BaseException:
                self._camera.close()
                raise

    def _start(self, config: CameraConfig) -> None:
        controls: dict[str, float] = {"FrameRate": config.fps}
        if "LensPosition" in self._camera.camera_controls:
            controls["LensPosition"] = 1 / config.focus_m
        setup = self._camera.create_video_configuration(
            main={"size": (config.width, config.height), "format": "YUV420"},
            sensor={"output_size": self._smallest_full_view()},
            controls=controls,
            buffer_count=4,
            queue=False,
        )
        self._camera.configure(setup)
        self._width, self._height = self._camera.camera_configuration()["main"]["size"]
        self._camera.start()

    def _smallest_full_view(self) -> tuple[int, int]:
        """Left to itself, libcamera serves a small output from a cropped sensor mode."""
        modes = self._camera.sensor_modes
        widest = max(modes, key=lambda mode: (mode["crop_limits"][2:], -mode["size"][0]))
        return widest["size"][0], widest["size"][1]

    def grab(self) -> None:
        self._release()
        with _failures("stopped sending frames. Check its cable"):
            self._request = self._camera.capture_request(wait=_TIMEOUT_S)

    def retrieve(self, time_s: float) -> Frame:
        yuv = self._request.make_array("main")  # Rows are padded to the stride.
        width = self._width
        luma = cv2.LUT(yuv[: self._height, :width], _FULL_RANGE)
        return Frame(luma, lambda: cv2.cvtColor(yuv, cv2.COLOR_YUV2BGR_I420)[:, :width], time_s)

    def close(self) -> None:
        with _failures("does not close"):
            self._release()
            self._camera.cancel_all_and_flush()  # A capture that timed out would block close().
            self._camera.close()

    def _release(self) -> None:
        request, self._request = self._request, None
        if request is not None:
            request.release()


@contextlib.contextmanager
def _failures(what: str) -> Iterator[None]:
    try:
        yield
    except (RuntimeError, IndexError, OSError) as error:
        raise EdgefaceError(f"The Pi camera {what} ({error!r}).") from error
