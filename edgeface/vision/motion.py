"""The motion gate: where has the scene changed since the detector last looked?"""

from collections.abc import Iterable
from functools import cached_property

import cv2
import numpy as np

from edgeface.arrays import Picture
from edgeface.capture.frame import grey
from edgeface.vision.geometry import Box, Placement, shrink

_COLUMNS, _ROWS = 48, 36
_LARGEST_CELL_PX = 40  # In a larger one, the smallest usable face could fall between the samples.
_LEVELS = np.arange(256)
# A share of the brightness, so that a dim scene is watched as keenly as a bright one, but more
# than a sensor's noise in the dark.
_SLACK = np.maximum((_LEVELS + 12) * 0.12, 6)
_BOUNDS = [(_LEVELS + side * _SLACK).round().clip(0, 255).astype(np.uint8) for side in (-1, 1)]
_MARGIN_CELLS = 4  # Only a part of a head may have moved, and the detector needs all of it.


class MotionGrid:
    """A picture as a few cells of brightness."""

    def __init__(self, picture: Picture) -> None:
        self.height, self.width = picture.shape[:2]
        columns = max(_COLUMNS, self.width // _LARGEST_CELL_PX)
        self.levels = grey(shrink(picture, columns, max(_ROWS, self.height // _LARGEST_CELL_PX)))

    @cached_property
    def bounds(self) -> list[Picture]:
        """The least and the most that each cell can become, and still count as unchanged."""
        return [cv2.LUT(self.levels, table) for table in _BOUNDS]


class Change:
    def __init__(self, before: MotionGrid, now: MotionGrid) -> None:
        rows, columns = now.levels.shape
        if before.levels.shape == (rows, columns):
            self._changed = cv2.bitwise_not(cv2.inRange(now.levels, *before.bounds))
        else:  # The camera has come back at another size.
            self._changed = np.ones_like(now.levels)
        self._across, self._down = columns / now.width, rows / now.height

    def outside(self, ignored: Iterable[Box], least_cells: int) -> Box | None:
        """A box round all that changed elsewhere, or None if too little did."""
        elsewhere = self._changed.copy()
        for box in ignored:
            elsewhere[self._cells(box)] = 0
        if cv2.countNonZero(elsewhere) < least_cells:
            return None
        x, y, columns, rows = cv2.boundingRect(elsewhere)
        return Box(
            (x - _MARGIN_CELLS) / self._across,
            (y - _MARGIN_CELLS) / self._down,
            (x + columns + _MARGIN_CELLS) / self._across,
            (y + rows + _MARGIN_CELLS) / self._down,
        )

    def touches(self, place: Placement) -> bool:
        return bool(self._changed[self._cells(place.around(0.8))].any())

    def _cells(self, box: Box) -> tuple[slice, slice]:
        return box.slices(self._across, self._down)
