"""Opens a source by its name, and aims it as the config says."""

import importlib.util
from pathlib import Path

import cv2

from edgeface.arrays import Picture
from edgeface.capture.frame import Frame, Source
from edgeface.capture.live import LiveSource
from edgeface.capture.opencv_camera import OpenCVCamera, without_credentials
from edgeface.capture.picamera import PiCamera, load_picamera2
from edgeface.capture.video import VideoFile
from edgeface.config import CameraConfig
from edgeface.errors import EdgefaceError
from edgeface.faults import Faults

_ROTATIONS = {90: cv2.ROTATE_90_CLOCKWISE, 180: cv2.ROTATE_180, 270: cv2.ROTATE_90_COUNTERCLOCKWISE}


def open_source(config: CameraConfig, faults: Faults) -> Source:
    name = config.source or ("picamera" if importlib.util.find_spec("picamera2") else "/dev/video0")
    source: Source
    if name == "picamera":
        load_picamera2()  # Trying again would not mend a missing library.
        source = LiveSource(lambda: PiCamera(config), faults)
    elif name.startswith(("/dev/", "rtsp://", "rtsps://")):
        source = LiveSource(lambda: OpenCVCamera(name, config), faults)
    elif "://" in name:
        raise EdgefaceError(
            f"A stream must start with rtsp://, unlike {without_credentials(name)}."
        )
    else:
        source = VideoFile(Path(name))
    if config.rotate or config.mirror or config.region:
        return _Aimed(source, config)
    return source


def _aim(picture: Picture, config: CameraConfig) -> Picture:
    if config.rotate:
        picture = cv2.rotate(picture, _ROTATIONS[config.rotate])
    if config.mirror:
        picture = cv2.flip(picture, 1)
    if config.region:
        height, width = picture.shape[:2]
        left, top, right, bottom = config.region
        rows = slice(round(top * height), round(bottom * height))
        picture = picture[rows, round(left * width) : round(right * width)]
    return picture


class _Aimed:
    def __init__(self, source: Source, config: CameraConfig) -> None:
        self._source = source
        self._config = config
        self.is_live = source.is_live

    def now_s(self) -> float:
        return self._source.now_s()

    def read(self, not_before_s: float) -> Frame | None:
        frame = self._source.read(not_before_s)
        if frame is None:
            return None
        config = self._config
        # Turning moves every pixel, which is cheaper in grey. A region alone costs nothing.
        picture = frame.luma if config.rotate or config.mirror else frame.given
        return Frame(_aim(picture, config), lambda: _aim(frame.bgr, config), frame.time_s)

    def close(self) -> None:
        self._source.close()
