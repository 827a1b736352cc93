"""One picture, and what every source of pictures offers."""

from collections.abc import Callable
from functools import cached_property
from typing import Protocol

import cv2

from edgeface.arrays import Picture

# Past this, taking each crop in colour costs less than making all of the picture grey.
_MOST_PIXELS_MADE_GREY = 600_000
MOST_PIXELS = 36_000_000  # Above 8K video.


def grey(picture: Picture) -> Picture:
    return picture if picture.ndim == 2 else cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY)


def full_range(luma: Picture) -> Picture:
    """From video levels, which have black at 16 and white at 235."""
    return cv2.addWeighted(luma, 255 / 219, luma, 0, -16 * 255 / 219)


class Frame:
    """A picture as its source gave it, grey or BGR. The other forms are made on demand."""

    # The stream says that nothing has moved, and the picture is decoded only if it is asked for.
    is_still = False
    # It may equal the last though the sensor works, as between a stream's key frames.
    may_repeat = False
    # How soon the next key frame is expected. To wait for it saves decoding all that comes between.
    key_in_s = 0.0
    # Takes the brightness of the nearest face, where the camera can expose for it.
    meter: Callable[[float], None] | None = None

    def __init__(
        self,
        given: Picture | Callable[[], Picture],
        colour: Callable[[], Picture],
        time_s: float = 0.0,
    ) -> None:
        self.time_s = time_s  # Monotonic for a camera; the position in the recording for a file.
        self._given = given
        self._colour = colour

    @classmethod
    def of(cls, picture: Picture, time_s: float = 0.0) -> "Frame":
        """From a grey or a BGR picture."""
        if picture.ndim == 2:
            return cls(picture, lambda: cv2.cvtColor(picture, cv2.COLOR_GRAY2BGR), time_s)
        return cls(picture, lambda: picture, time_s)

    @property
    def given(self) -> Picture:
        given = self._given
        if callable(given):
            self._given = given = given()
        return given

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

        Frames before it are never converted. After its last, a recording raises EndOfVideo, or
        EdgefaceError if it was damaged.
        """

    def close(self) -> None: ...
