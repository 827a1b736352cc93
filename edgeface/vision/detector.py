"""Proposes places that may hold a face. The models that follow have the last word on each."""

import cmath
import functools
import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from edgeface.arrays import Floats, Picture
from edgeface.capture.frame import grey
from edgeface.vision.geometry import Box, Placement, halve, log_luma, shrink

CELL_PX = 8
SMALLEST_SPAN_PX = 4.2
LARGEST_SPAN_PX = 10.0
GUTTER_LUMA = 100
DOOR_RANGE = 0.1  # The smallest face of someone at the door, as a share of the frame's height.
_SMALLEST_USABLE_PX = 64  # A head whose span is just too small to be named.
LEAST_SCORE = 0.1
MOST_PROPOSALS = 64
_HEAD_SPANS = 4.4  # From the chin to the top of the forehead in a long face, and a little more.
_SMALLEST_LEVEL_PX = 10
_WIDEST_LEVEL_PX = 2048


def usable_range(picture: Picture) -> float:
    """The smallest face to search video for, as a share of the height: any that could be named."""
    return min(DOOR_RANGE, _SMALLEST_USABLE_PX / len(picture))


@dataclass(frozen=True, slots=True)
class _Level:
    x: int
    y: int
    width: int
    height: int


class Detector:
    """The network knows one octave of sizes, so it is shown a pyramid laid out on one sheet."""

    def __init__(self, network: Callable[[Floats], Floats]) -> None:
        self._network = network

    def search(
        self,
        picture: Picture,
        smallest_face: float = DOOR_RANGE,
        window: Box | None = None,
        least_score: float = LEAST_SCORE,
    ) -> list[Placement]:
        """Likely faces, best first. `smallest_face` is a share of the whole picture's height."""
        height, width = picture.shape[:2]
        scale = SMALLEST_SPAN_PX * _HEAD_SPANS / (smallest_face * height)
        scale = min(scale, _WIDEST_LEVEL_PX / max(height, width))
        if window is None:
            return self._propose(picture, scale, least_score)
        rows, columns = window.slices()
        corner = complex(columns.start, rows.start)
        found = self._propose(picture[rows, columns], scale, least_score)
        return [Placement(place.centre + corner, place.axis) for place in found]

    def _propose(self, picture: Picture, scale: float, least_score: float) -> list[Placement]:
        height, width = picture.shape[:2]
        levels, sheet_shape = _lay_out(round(width * scale), round(height * scale))
        if not levels:
            return []
        planes = self._network(log_luma(_draw_sheet(picture, levels, sheet_shape))[None, None])[0]
        rows, columns = np.nonzero(planes[0] >= _logit(least_score))
        cells = zip(
            planes[:, rows, columns].T.tolist(), columns.tolist(), rows.tolist(), strict=True
        )
        found: list[Placement] = []
        for (_, dx, dy, log_span, roll), column, row in sorted(cells, reverse=True):
            on_sheet = Placement(
                complex(column + dx, row + dy) * CELL_PX,
                cmath.exp(complex(log_span, roll)) * CELL_PX,
            )
            place = _to_picture(on_sheet, levels, width, height)
            if place and not any(_same(place, other) for other in found):
                found.append(place)
                if len(found) == MOST_PROPOSALS:
                    break
        return found


def _logit(probability: float) -> float:
    return math.log(probability / (1 - probability))


def _same(one: Placement, other: Placement) -> bool:
    return one.spans_from(other) < 0.5 and 0.67 < one.span / other.span < 1.5


@functools.lru_cache(maxsize=8)
def _lay_out(width: int, height: int) -> tuple[tuple[_Level, ...], tuple[int, int]]:
    """The largest level on the left, and the others in a column beside it."""
    levels: list[_Level] = []
    x = y = 0
    while min(width, height) >= _SMALLEST_LEVEL_PX:
        levels.append(_Level(x, y, width, height))
        x, y = (x, y + height + CELL_PX) if x else (width + CELL_PX, 0)
        width, height = width // 2, height // 2
    bottom = max((level.y + level.height for level in levels), default=0)
    right = max((level.x + level.width for level in levels), default=0)
    return tuple(levels), (bottom + CELL_PX // 2, right + CELL_PX // 2)


def _draw_sheet(picture: Picture, levels: tuple[_Level, ...], shape: tuple[int, int]) -> Picture:
    sheet = np.full(shape, GUTTER_LUMA, np.uint8)
    picture = grey(shrink(picture, levels[0].width, levels[0].height))
    for level in levels:
        sheet[level.y : level.y + level.height, level.x : level.x + level.width] = picture
        picture = halve(picture)
    return sheet


def _to_picture(
    on_sheet: Placement, levels: tuple[_Level, ...], width: int, height: int
) -> Placement | None:
    for octave, level in enumerate(levels):
        at = on_sheet.centre - complex(level.x, level.y) + (0.5 + 0.5j)
        if 0 <= at.real <= level.width and 0 <= at.imag <= level.height:
            across, down = width / levels[0].width, height / levels[0].height
            centre = complex(at.real * across, at.imag * down) * 2**octave - (0.5 + 0.5j)
            return Placement(centre, on_sheet.axis * down * 2**octave)
    return None
