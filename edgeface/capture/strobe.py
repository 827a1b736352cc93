"""Leaves out the unlit frames of a camera whose infrared light is on for every other one."""

import math

import cv2

from edgeface.arrays import Picture
from edgeface.capture.frame import EndOfVideo, Frame, Source, grey
from edgeface.errors import EdgefaceError

_SIZE = 32, 24
_UNLIT_SHARE, _NOISE_LEVELS = 0.7, 8
_LEAST_DIMMED_CELLS = 8  # The lamp may reach no further than the visitor's face.
_DARK_LEVEL = 50
_PEEK_EVERY_S = 0.45
_HELD_FOR_S = 0.1
_TRIES_WHILE_STROBING = 3  # A live camera may drop the very frame that was lit.


class LitFrames:
    """A source that gives the next frame in place of one that is much dimmer than it."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self.is_live = source.is_live
        self._last: Picture | None = None
        self._held: Frame | None = None
        self._peeked_s = self._strobed_s = -math.inf

    def now_s(self) -> float:
        return self._source.now_s()

    def read(self, not_before_s: float) -> Frame | None:
        frame, self._held = self._held, None
        if not frame or frame.time_s < max(not_before_s, self.now_s() - _HELD_FOR_S):
            frame = self._source.read(not_before_s)
        if frame is None or frame.is_still:
            return frame
        cells = _cells_of(frame)
        for _ in range(self._tries(cells, frame.time_s)):
            self._peeked_s, self._held = frame.time_s, self._peek()
            if self._held and _is_dimmed(cells, brighter := _cells_of(self._held)):
                frame, cells, self._held = self._held, brighter, None
                self._strobed_s = frame.time_s
                break
        self._last = cells
        return frame

    def close(self) -> None:
        self._source.close()

    def _tries(self, cells: Picture, now_s: float) -> int:
        """How many more frames to look through for a lit one."""
        if self._last is not None and _is_dimmed(cells, self._last):
            return _TRIES_WHILE_STROBING if now_s - self._strobed_s < 1 else 1
        # A reader that takes every second frame may never meet a lit one by itself.
        return now_s - self._peeked_s >= _PEEK_EVERY_S and cv2.mean(cells)[0] < _DARK_LEVEL

    def _peek(self) -> Frame | None:
        try:
            return self._source.read(-math.inf)
        except (EndOfVideo, EdgefaceError):  # A recording ends again at the next read.
            return None


def _cells_of(frame: Frame) -> Picture:
    return grey(cv2.resize(frame.given, _SIZE, interpolation=cv2.INTER_LINEAR))


def _is_dimmed(cells: Picture, lit: Picture) -> bool:
    """Darker in places and brighter nowhere, which motion seldom is."""
    dimmed = _count_darker(cells, lit)
    return dimmed >= _LEAST_DIMMED_CELLS and _count_darker(lit, cells) * 8 <= dimmed


def _count_darker(cells: Picture, other: Picture) -> int:
    limits = cv2.addWeighted(other, _UNLIT_SHARE, other, 0, -_NOISE_LEVELS)
    return cv2.countNonZero(cv2.compare(cells, limits, cv2.CMP_LT))
