"""A video file, read as fast as it can be decoded and timed by its own timestamps."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Protocol

import cv2

from edgeface.capture.frame import EndOfVideo, Frame
from edgeface.errors import EdgefaceError

_USUAL_FPS = 25
_MOST_BROKEN_FRAMES = 300
_H264_AND_H265 = {cv2.VideoWriter.fourcc(*tag) for tag in ("h264", "hevc")}


class _Recording(Protocol):
    def stamps_s(self, frame_s: float) -> Iterator[float | None]:
        """Steps to each picture in turn, and gives its time if it has one."""

    def frame(self, time_s: float) -> Frame | None: ...

    def is_damaged(self) -> bool: ...

    def close(self) -> None: ...


class VideoFile:
    """Reads all that can be read of a damaged file, and says so at its end."""

    is_live = False

    def __init__(self, path: Path) -> None:
        if not path.is_file():
            raise EdgefaceError(
                f"There is no video file {path}. A source is picamera, /dev/videoN, "
                "an rtsp:// or http:// address, or a video file."
            )
        self._path = path
        capture = cv2.VideoCapture(str(path.absolute()), cv2.CAP_FFMPEG)
        fps = capture.get(cv2.CAP_PROP_FPS)
        self._frame_s = 1 / (fps if fps > 0 else _USUAL_FPS)
        self._recording: _Recording = _OpenCVRecording(capture, path)
        # PyAV takes 12 MB, so it is loaded only where it saves decoding.
        if capture.get(cv2.CAP_PROP_FOURCC) in _H264_AND_H265:
            from edgeface.capture.h264_file import H264Recording

            capture.release()
            self._recording = H264Recording(path)
        self._stamps_s = self._recording.stamps_s(self._frame_s)
        self._time_s = -math.inf
        self._waiting = self._advance()
        if not self._waiting:
            self.close()
            raise EdgefaceError(f"{path} is damaged, or is not a video.")

    def now_s(self) -> float:
        return self._time_s

    def read(self, not_before_s: float) -> Frame | None:
        while not self._waiting or self._time_s < not_before_s:
            self._waiting = self._advance()
            if not self._waiting:
                raise self._ending()
        self._waiting = False
        return self._recording.frame(self._time_s)

    def close(self) -> None:
        self._recording.close()

    def _advance(self) -> bool:
        for stamp_s in self._stamps_s:
            # Raw streams have no timestamps, and joined files start theirs again.
            if stamp_s is None or stamp_s <= self._time_s:
                stamp_s = max(self._time_s + self._frame_s, 0)
            self._time_s = stamp_s
            return True
        return False

    def _ending(self) -> Exception:
        if not self._recording.is_damaged():
            return EndOfVideo()
        return EdgefaceError(
            f"{self._path} is cut short or damaged, so visits may have been missed. "
            f"It was read up to {self._time_s:.1f} s."
        )


class _OpenCVRecording:
    def __init__(self, capture: cv2.VideoCapture, path: Path) -> None:
        self._capture = capture
        self._path = path
        self._count = 0
        self._has_stumbled = False

    def stamps_s(self, frame_s: float) -> Iterator[float | None]:
        misses = 0  # A frame that cannot be decoded looks like the end, but has more after it.
        while misses < _MOST_BROKEN_FRAMES:
            if not self._capture.grab():
                misses += 1
                continue
            self._has_stumbled |= misses > 0
            self._count, misses = self._count + 1, 0
            yield self._capture.get(cv2.CAP_PROP_POS_MSEC) / 1000

    def frame(self, time_s: float) -> Frame | None:
        decoded, bgr = self._capture.retrieve()
        return Frame.of(bgr, time_s) if decoded else None

    def is_damaged(self) -> bool:
        if self._has_stumbled or self._count >= self._capture.get(cv2.CAP_PROP_FRAME_COUNT):
            return self._has_stumbled
        # That count is often only an estimate, so the packets have the last word.
        from edgeface.capture.packets import is_damaged

        return is_damaged(self._path)

    def close(self) -> None:
        self._capture.release()
