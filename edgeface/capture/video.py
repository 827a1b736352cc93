"""A video file, read as fast as it can be decoded and timed by its own timestamps."""

import math
from pathlib import Path

import cv2

from edgeface.capture.frame import EndOfVideo, Frame
from edgeface.errors import EdgefaceError

_USUAL_FPS = 25


class VideoFile:
    is_live = False

    def __init__(self, path: Path) -> None:
        if not path.is_file():
            raise EdgefaceError(
                f"There is no video file {path}. A source is picamera, /dev/videoN, "
                "an rtsp:// address or a video file."
            )
        self._capture = cv2.VideoCapture(str(path.absolute()), cv2.CAP_FFMPEG)
        fps = self._capture.get(cv2.CAP_PROP_FPS)
        self._frame_s = 1 / (fps if fps > 0 else _USUAL_FPS)
        self._time_s = -math.inf
        self._waiting = self._advance()
        if not self._waiting:
            raise EdgefaceError(f"{path} is damaged, or is not a video.")

    def now_s(self) -> float:
        return self._time_s

    def read(self, not_before_s: float) -> Frame | None:
        while not self._waiting or self._time_s < not_before_s:
            self._waiting = self._advance()
            if not self._waiting:
                raise EndOfVideo
        self._waiting = False
        decoded, bgr = self._capture.retrieve()
        return Frame.of(bgr, self._time_s) if decoded else None

    def close(self) -> None:
        self._capture.release()

    def _advance(self) -> bool:
        if not self._capture.grab():
            return False
        stamp_s = self._capture.get(cv2.CAP_PROP_POS_MSEC) / 1000
        # Raw streams have no timestamps, and joined files start theirs again.
        self._time_s = stamp_s if stamp_s > self._time_s else self._time_s + self._frame_s
        return True
