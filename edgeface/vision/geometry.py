"""Where a face lies in a picture, and upright crops of it.

Points are complex numbers, so one multiplication both turns and scales them.
"""

from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from edgeface.arrays import Floats, Picture, Points
from edgeface.capture.frame import grey

FACE_WIDTH_SPANS = 2.2
FACE_HEIGHT_SPANS = 2.9
_EYES_PER_MOUTH_DROP = 0.9
_LOG_LUMA = np.log((np.arange(256) + 12) / 112).astype(np.float32)


class Box(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float

    def slices(self, across: float = 1, down: float = 1) -> tuple[slice, slice]:
        """The rows and columns that it touches, in a picture scaled by those factors."""
        return (
            slice(max(int(self.top * down), 0), max(int(self.bottom * down) + 1, 0)),
            slice(max(int(self.left * across), 0), max(int(self.right * across) + 1, 0)),
        )


@dataclass(frozen=True, slots=True)
class Placement:
    """A face's position, size and roll."""

    centre: complex  # Halfway from the eyes' midpoint to the mouth.
    axis: complex  # Points from the person's right eye to their left; its length is the span.

    @classmethod
    def of(cls, right_eye: complex, left_eye: complex, mouth: complex) -> "Placement":
        between = (right_eye + left_eye) / 2
        across = left_eye - right_eye
        drop = (mouth - between) * -1j * _EYES_PER_MOUTH_DROP
        # A turn shortens one of the two lengths and a nod the other; the longer one stays true.
        span = max(abs(across), abs(drop), 1e-3)
        direction = (across + drop) or 1
        return cls(complex(between + mouth) / 2, complex(direction / abs(direction) * span))

    @property
    def span(self) -> float:
        """About the distance between the pupils, had the face looked straight ahead."""
        return abs(self.axis)

    def box(self) -> tuple[float, float, float, float]:
        width, height = self.span * FACE_WIDTH_SPANS, self.span * FACE_HEIGHT_SPANS
        middle = self.centre - 0.2j * self.axis
        return middle.real - width / 2, middle.imag - height / 2, width, height

    def around(self, reach_spans: float) -> Box:
        x, y, reach = self.centre.real, self.centre.imag, reach_spans * self.span
        return Box(x - reach, y - reach, x + reach, y + reach)

    def spans_from(self, other: "Placement") -> float:
        return abs(self.centre - other.centre) / max(self.span, other.span)

    def in_crop(self, points: Points, side_px: int, spans: float) -> Points:
        """Where the points land in the same `crop`."""
        return (points - self.centre) / self.axis * (side_px / spans) + (side_px - 1) * (0.5 + 0.5j)

    def crop(self, picture: Picture, side_px: int, spans: float) -> Picture:
        """An upright square, `spans` wide, around the centre."""
        return sample_square(picture, self.centre, self.axis * spans / side_px, side_px)

    def grey_crop(self, picture: Picture, side_px: int, spans: float) -> Picture:
        return grey(self.crop(picture, side_px, spans))


def sample_square(picture: Picture, centre: complex, step: complex, side_px: int) -> Picture:
    """A square whose neighbouring pixels lie `step` apart in the picture."""
    # Oversampling stops a large face from aliasing, at a cost that ignores the picture's size.
    stride_px = abs(step)
    factor = 1 if stride_px < 1.4 else 2 if stride_px < 4 else 4
    step /= factor
    side = side_px * factor
    origin = centre - step * (side - 1) * (0.5 + 0.5j)
    matrix = np.array([[step.real, -step.imag, origin.real], [step.imag, step.real, origin.imag]])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    square = cv2.warpAffine(
        picture, matrix, (side, side), flags=flags, borderMode=cv2.BORDER_REPLICATE
    )
    while square.shape[0] > side_px:
        square = halve(square)
    return square


def halve(picture: Picture) -> Picture:
    height, width = picture.shape[0] // 2, picture.shape[1] // 2
    even = picture[: height * 2, : width * 2]
    return cv2.resize(even, (width, height), interpolation=cv2.INTER_AREA)


def shrink(picture: Picture, width: int, height: int) -> Picture:
    """A small copy, at a cost that follows its own size rather than the picture's."""
    return halve(cv2.resize(picture, (width * 2, height * 2), interpolation=cv2.INTER_LINEAR))


def log_luma(luma: Picture) -> Floats:
    """What every model sees: on this scale a change of light is close to a plain offset."""
    return np.asarray(cv2.LUT(luma, _LOG_LUMA), np.float32)
