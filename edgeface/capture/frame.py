"""One picture, and what every source of pictures offers."""

from collections.abc import Callable
from functools import cached_property
from typing import Protocol

import cv2

from edgeface.arrays import Picture

# Past this, taking each crop in colour costs less than making all of the picture grey.
_MOST_PIXELS_MADE_GREY = 600_000


def grey(picture: Picture) -> Picture:
    return picture if picture.ndim == 2 else cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY)


class Frame:
    """A picture as its source gave it, grey or BGR. The other forms are made on demand."""

    def __init__(self, given: Picture, colour: Callable[[], Picture], time_s: float = 0.0) -> None:
        self.given = given
        self.time_s = time_s  # Monotonic for a camera; the position in the recording for a file.
        self._colour = colour

    @classmethod
    def of(cls, picture: Picture, time_s: float = 0.0) -> "Frame":
        """From a grey or a BGR picture."""
        if picture.ndim == 2:
            return cls(picture, lambda: cv2.cvtColor(picture, cv2.COLOR_GRAY2BGR), time_s)
        return cls(picture, lambda: picture, time_s)

    @property
    def picture(self) -> Picture:
        """The form that is cheapest to take crops from."""
        height, width = self.given.shape[:2]
        return self.given if height * width > _MOST_PIXELS_MADE_GREY else self.luma

    @cached_property
    def luma(self) -> Picture:
        return grey(self.given)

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
