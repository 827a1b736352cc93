"""Turns, mirrors and cuts frames as the config says."""

import cv2

from edgeface.arrays import Picture
from edgeface.capture.frame import Frame, Source
from edgeface.config import CameraConfig

_ROTATIONS = {90: cv2.ROTATE_90_CLOCKWISE, 180: cv2.ROTATE_180, 270: cv2.ROTATE_90_COUNTERCLOCKWISE}


class Aimed:
    """A source whose pictures are aimed when they are first asked for."""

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
        # Turning moves every pixel, which is cheaper in grey. A region alone costs nothing.
        is_turned = self._config.rotate or self._config.mirror
        aimed = Frame(
            lambda: self._aim(frame.luma if is_turned else frame.given),
            lambda: self._aim(frame.bgr),
            frame.time_s,
        )
        aimed.is_still, aimed.key_in_s, aimed.meter = frame.is_still, frame.key_in_s, frame.meter
        return aimed

    def close(self) -> None:
        self._source.close()

    def _aim(self, picture: Picture) -> Picture:
        config = self._config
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
