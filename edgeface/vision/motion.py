"""The motion gate: where has the scene changed since the detector last looked?"""

from collections.abc import Iterable

import cv2
import numpy as np

from edgeface.arrays import Picture
from edgeface.capture.frame import grey
from edgeface.vision.geometry import Box, Placement, log_luma, shrink

_COLUMNS, _ROWS = 48, 36
_CHANGE = 0.12  # In log luma, so that a dim scene is watched as keenly as a bright one.
_NOISE_LEVELS = 6  # In the dark, a sensor's noise alone would pass for that much change.
_MARGIN_CELLS = 4  # Only a part of a head may have moved, and the detector needs all of it.


class Glimpse:
    """A picture as a few cells of brightness."""

    def __init__(self, picture: Picture) -> None:
        self.height, self.width = picture.shape[:2]
        self.levels = grey(shrink(picture, _COLUMNS, _ROWS))
        self.logs = log_luma(self.levels)


class Change:
    def __init__(self, before: Glimpse, now: Glimpse) -> None:
        self._changed = cv2.absdiff(now.logs, before.logs) > _CHANGE
        self._changed &= cv2.absdiff(now.levels, before.levels) > _NOISE_LEVELS
        self._across, self._down = _COLUMNS / now.width, _ROWS / now.height

    def outside(self, ignored: Iterable[Box], least_cells: int) -> Box | None:
        """A box round all that changed elsewhere, or None if too little did."""
        elsewhere = self._changed.astype(np.uint8)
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
