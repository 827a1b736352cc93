"""The Raspberry Pi camera, through picamera2."""

import contextlib
import logging
import os
import re
from collections.abc import Iterator
from typing import Any

import cv2

from edgeface.capture.exposure import FaceExposure
from edgeface.capture.frame import Frame, full_range
from edgeface.config import CameraConfig
from edgeface.errors import EdgefaceError

_TIMEOUT_S = 3.0


def load_picamera2() -> Any:
    # Both libraries would add their own lines to the log at each failed open.
    os.environ.setdefault("LIBCAMERA_LOG_LEVELS", "*:FATAL")
    try:
        from picamera2 import Picamera2
    except (ImportError, ValueError) as error:  # ValueError: built for another numpy.
        raise EdgefaceError(
            f"picamera2 does not load ({error}). Install python3-picamera2 with apt, and edgeface "
            "in an environment made with --system-site-packages that keeps the system's numpy."
        ) from error
    logging.getLogger("picamera2").setLevel(logging.CRITICAL)
    return Picamera2


def pi_cameras() -> dict[int, str]:
    """The sensor's name by picamera2's number. It also lists USB cameras, but cannot set them up."""
    with _failures("cannot be looked for"):
        listed = load_picamera2().global_camera_info()
    return {
        number: camera["Model"]
        for number, camera in enumerate(listed)
        if not re.search("/usb|-[0-9a-f]{4}:[0-9a-f]{4}$", camera["Id"])
    }


def _open(number: int) -> Any:
    """picamera2 makes a pipe first, and leaves half of it open if it then fails."""
    picamera2 = load_picamera2()
    camera = picamera2.__new__(picamera2)
    try:
        camera.__init__(number)
    except BaseException:
        if getattr(camera, "is_open", False):
            camera.close()
        elif hasattr(camera, "notifyme_w"):
            camera.notifymeread.close()
            os.close(camera.notifyme_w)
        raise
    return camera


class PiCamera:
    """The first camera on a ribbon cable."""

    def __init__(self, config: CameraConfig) -> None:
        self._request: Any = None
        self._exposure = FaceExposure()
        if not (numbers := pi_cameras()):
            raise EdgefaceError(
                "No Pi camera is attached. Check its cable, or see: edgeface cameras"
            )
        with _failures("does not open. Check its cable, and that no other program uses it"):
            self._camera = _open(min(numbers))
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
        self._can_expose = "ExposureValue" in self._camera.camera_controls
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
        luma = full_range(yuv[: self._height, :width])
        frame = Frame(luma, lambda: cv2.cvtColor(yuv, cv2.COLOR_YUV2BGR_I420)[:, :width], time_s)
        if self._can_expose:
            frame.meter = self._exposure.meter
            if (stops := self._exposure.step(time_s)) is not None:
                self._camera.set_controls({"ExposureValue": stops})
        return frame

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
