"""One picture, and what every source of pictures offers."""

from collections.abc import Callable
from functools import cached_property
from typing import Protocol

import cv2

from edgeface.arrays import Picture


class Frame:
    """The loop runs on luma. Colour is made only when enrolment or SFace asks for it."""

    def __init__(self, luma: Picture, colour: Callable[[], Picture], time_s: float = 0.0) -> None:
        self.luma = luma
        self.time_s = time_s  # Monotonic for a camera; the position in the recording for a file.
        self._colour = colour

    @classmethod
    def of(cls, picture: Picture, time_s: float = 0.0) -> "Frame":
        """From a grey or a BGR picture."""
        if picture.ndim == 2:
            return cls(picture, lambda: cv2.cvtColor(picture, cv2.COLOR_GRAY2BGR), time_s)
        return cls(cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY), lambda: picture, time_s)

    @cached_property
    def bgr(self) -> Picture:
        return self._colour()


class EndOfVideo(Exception):  # noqa: N818
    pass


class Source(Protocol):
    @property
    def is_live(self) -> bool: ...

    def now_s(self) -> float:
        """The present, on the frames' clock."""

    def read(self, not_before_s: float) -> Frame | None:
        """The first frame from that time on, or None if a camera gave none for a moment.

        Frames before it are never converted. A recording raises EndOfVideo after its last.
        """

    def close(self) -> None: ...
